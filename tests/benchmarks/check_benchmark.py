"""Time `check` beside onnx's checker and shape inference, and measure how many shapes it finds."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
import oracle
from models import EXPORTS, write_decoders
from onnx import helper
from timing import ONNXSCOPE, Variant

SIZES = {"batch": 2, "sequence": 11}
DEPEND_ON_DATA = {"If", "NonZero", "NonMaxSuppression", "Unique", "Compress"}
PEER = (
    "import onnx, sys, time; model = onnx.load(sys.argv[1]); started = time.perf_counter(); "
    "onnx.checker.check_model(model); onnx.shape_inference.infer_shapes(model); "
    "print(time.perf_counter() - started)"
)


def print_speed(model: Path, repeat: int) -> None:
    profile = ["--tensorrt=10.3", "--dim=batch=1:4:8", "--dim=sequence=1:64:128"]
    variants = [
        Variant("`check_model` and `infer_shapes`", [sys.executable, "-c", PEER, model], True),
        Variant("`check`", [ONNXSCOPE, "check", model]),
        Variant("`check` for TensorRT, with ranges", [ONNXSCOPE, "check", model, *profile]),
    ]
    for _ in range(repeat + 1):
        for variant in variants:
            variant.run()
    medians = [statistics.median(variant.seconds[1:]) for variant in variants]
    print("| Work | Median s | × onnx | Peak MiB |\n|---|--:|--:|--:|")
    for variant, median in zip(variants, medians, strict=True):
        ratio = median / medians[0]
        print(f"| {variant.label} | {median:.2f} | {ratio:.2f} | {variant.peak_mib:,.0f} |")


def shapes_of(path: Path, sizes: oracle.Sizes) -> Any:
    dims = [f"--dim={name}={size}" for name, size in sizes.items()]
    return json.loads(subprocess.check_output([ONNXSCOPE, "shapes", path, "--json", *dims]))


def feeds_of(model: onnx.ModelProto, report: Any) -> oracle.Arrays:
    fixed = onnx.ModelProto()
    fixed.graph.initializer.extend(onnx.TensorProto(name=t.name) for t in model.graph.initializer)
    shapes = {v["name"]: v["shape"] for v in report["values"] if v["scope"] == "main"}
    for value in model.graph.input:
        kind = value.type.tensor_type.elem_type
        fixed.graph.input.append(
            helper.make_tensor_value_info(value.name, kind, shapes.get(value.name))
        )
    return oracle.feeds_for(fixed, {})


def depending_on_data(graph: onnx.GraphProto) -> set[str]:
    names: set[str] = set()
    for node in graph.node:
        if node.op_type in DEPEND_ON_DATA or names.intersection(node.input):
            names.update(node.output)
    return names


def runs_of(model: onnx.ModelProto) -> Iterator[tuple[str, onnx.ModelProto]]:
    """The model, and each branch of its Ifs as a main graph, since a run shows no other values."""
    yield "main", model
    for place, node in enumerate(model.graph.node):
        for branch in node.attribute if node.op_type == "If" else []:
            inlined = onnx.ModelProto()
            inlined.CopyFrom(model)
            del inlined.graph.node[place:], inlined.graph.output[:], inlined.graph.value_info[:]
            inlined.graph.node.extend(branch.g.node)
            inlined.graph.initializer.extend(branch.g.initializer)
            yield f"{node.name or node.output[0]}.{branch.name}", inlined


def coverage_of(path: Path) -> list[int]:
    model = onnx.load(path)
    formulas = shapes_of(path, {})
    sizes = formulas["example_dimensions"] or {}
    sizes |= {name: size for name, size in SIZES.items() if name in sizes}
    report = shapes_of(path, sizes)
    values = [value for value in report["values"] if not value["scope"].startswith("function")]
    values += [value for call in report["calls"] for value in call["values"]]
    free = depending_on_data(model.graph)
    unshaped = [v["name"] for v in values if v["shape"] is None or None in v["shape"]]
    compared = wrong = 0
    for scope, runnable in runs_of(model):
        own = [v | {"scope": "main"} for v in report["values"] if v["scope"].endswith(scope)]
        names = {value["name"] for value in own}
        results = oracle.every_value(runnable, feeds_of(model, report))
        results = {name: result for name, result in results.items() if name in names}
        compared += len(results)
        wrong += len(oracle.compare_shapes({"values": own}, results, {})[0])
    left_aside = sum(name in free for name in unshaped)
    return [len(values), len(values) - len(unshaped), left_aside, compared, wrong]


def print_coverage(models: list[Path]) -> None:
    print("\n| Model | Values | Concrete | Depend on data | Compared | Wrong |\n|---|" + "--:|" * 5)
    for path in models:
        print(f"| {path.stem} | {' | '.join(map(str, coverage_of(path)))} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="*", default=EXPORTS, help="for the coverage")
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_speed(write_decoders(Path(scratch) / "large.onnx", 34), options.repeat)
    print_coverage(options.models)


if __name__ == "__main__":
    main()
