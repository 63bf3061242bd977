"""Time `check` beside onnx's checker and shape inference, and measure how many shapes it finds."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

import onnx
import oracle
from timing import ONNXSCOPE, Variant

SIZES = {"batch": 2, "sequence": 11}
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


def print_coverage(folder: Path) -> None:
    print("| Model | Values | Concrete | Compared | Wrong |\n|---|--:|--:|--:|--:|")
    for path in sorted(folder.glob("*.onnx")):
        model = onnx.load(path)
        symbols = {d.dim_param for i in model.graph.input for d in i.type.tensor_type.shape.dim}
        dims = [f"--dim={name}={size}" for name, size in SIZES.items() if name in symbols]
        report = json.loads(subprocess.check_output([ONNXSCOPE, "shapes", path, "--json", *dims]))
        values = [value for value in report["values"] if not value["scope"].startswith("function")]
        values += [value for call in report["calls"] for value in call["values"]]
        concrete = sum(value["bytes"] is not None for value in values)
        results = oracle.every_value(model, oracle.feeds_for(model, SIZES))
        wrong, _ = oracle.compare_shapes(report, results, {})
        print(f"| {path.stem} | {len(values)} | {concrete} | {len(results)} | {len(wrong)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=Path, help="a decoder with batch and sequence, to time")
    parser.add_argument("--models", type=Path, help="a folder of models, for the coverage")
    parser.add_argument("--repeat", type=int, default=5)
    options = parser.parse_args()
    if options.large:
        print_speed(options.large, options.repeat)
    if options.models:
        print_coverage(options.models)


if __name__ == "__main__":
    main()
