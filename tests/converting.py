"""Converts small models that are written in ONNX's text syntax, and runs them."""

import collections
import json

import numpy as np
import onnx
import onnx.parser
import oracle
from onnx import numpy_helper


def parsed(text, opset=18, seed=0, **weights):
    """Each keyword adds an initializer: an array, or seeded floats of that shape."""
    header = f'<ir_version: 9, opset_import: ["" : {opset}, "local" : 1, "com.microsoft" : 1]>'
    model = onnx.parser.parse_model(header + text)
    random = np.random.default_rng(seed)
    for name, given in weights.items():
        array = (
            random.uniform(0.2, 1, given).astype(np.float32) if isinstance(given, tuple) else given
        )
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    return model


def sizes_of(value):
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]


def nodes_of(holder):
    for node in holder.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


class Converted:
    """The result of `onnxscope convert`, which the onnx checker must accept."""

    def __init__(self, onnxscope, folder, model, *flags):
        self.source = model
        onnx.save(model, folder / "in.onnx")
        self.path = folder / "out.onnx"
        done = onnxscope(
            "convert",
            folder / "in.onnx",
            "-o",
            self.path,
            "-f",
            "--no-flush",
            "--verify",
            "--json",
            *flags,
        )
        self.report = json.loads(done.stdout)
        self.notes = " ".join(self.report["notes"])
        onnx.checker.check_model(self.path, full_check=True)
        self.model = onnx.load(self.path)
        self.weights = {t.name: numpy_helper.to_array(t) for t in self.model.graph.initializer}
        holders = [self.model.graph, *self.model.functions]
        self.nodes = [node for holder in holders for node in nodes_of(holder)]
        self.operators = collections.Counter(node.op_type for node in self.nodes)

    def run(self, feeds):
        return oracle.session(self.path).run(None, feeds)

    def computes_the_same(self, tolerance=1e-5, seed=0, **sizes):
        feeds = oracle.feeds_for(self.source, sizes, seed)
        for old, new in zip(
            oracle.session(self.source).run(None, feeds), self.run(feeds), strict=True
        ):
            assert (old.shape, old.dtype) == (new.shape, new.dtype)
            scale = max(1, np.abs(old.astype(float)).max(initial=0))
            np.testing.assert_allclose(new, old, rtol=0, atol=tolerance * scale, equal_nan=False)
        return True
