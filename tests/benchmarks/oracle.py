"""What onnx and ONNX Runtime make of a model, for tests and benchmarks to compare with."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper

onnxruntime.set_default_logger_severity(4)

Arrays = dict[str, Any]
Sizes = dict[str, int]


def session(model: onnx.ModelProto | Path) -> Any:
    """Nothing is optimised away."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])


def feeds_for(model: onnx.ModelProto, sizes: Sizes, seed: int = 0) -> Arrays:
    random = np.random.default_rng(seed)
    weights = {tensor.name for tensor in model.graph.initializer}
    feeds = {}
    for value in model.graph.input:
        if value.name in weights:
            continue
        kind = value.type.tensor_type
        shape = [sizes[dim.dim_param] if dim.dim_param else dim.dim_value for dim in kind.shape.dim]
        dtype = helper.tensor_dtype_to_np_dtype(kind.elem_type)
        numbers = (
            random.standard_normal(shape) if dtype.kind == "f" else random.integers(0, 2, shape)
        )
        feeds[value.name] = np.asarray(np.ones(shape) if "mask" in value.name else numbers, dtype)
    return feeds


def every_value(model: onnx.ModelProto, feeds: Arrays) -> Arrays:
    """Runs the model and returns each value of its main graph, by name."""
    opened = onnx.ModelProto()
    opened.CopyFrom(model)
    names = [name for node in model.graph.node for name in node.output if name]
    listed = {value.name for value in model.graph.output}
    opened.graph.output.extend(
        onnx.ValueInfoProto(name=name) for name in names if name not in listed
    )
    return dict(zip(names, session(opened).run(names, feeds), strict=True))


def size_at(size: int | str | None, sizes: Sizes) -> Any:
    """A number or a formula from a report. None stays None."""
    if not isinstance(size, str):
        return size
    return eval(size.replace("/", "//"), {"__builtins__": {"min": min, "max": max}}, dict(sizes))


def compare_shapes(report: Any, values: Arrays, sizes: Sizes) -> tuple[list[Any], list[str]]:
    """Returns the shapes of a report that are wrong, and the names that have no full shape."""
    given = {value["name"]: value for value in report["values"] if value["scope"] == "main"}
    wrong, unknown = [], []
    for name, array in values.items():
        if not isinstance(array, np.ndarray):
            continue
        shape = given[name]["shape"]
        if shape is None or None in shape:
            unknown.append(name)
        if shape is not None and (
            len(shape) != array.ndim
            or any(
                size_at(a, sizes) not in (None, b) for a, b in zip(shape, array.shape, strict=True)
            )
        ):
            wrong.append((name, shape, array.shape))
    return wrong, unknown
