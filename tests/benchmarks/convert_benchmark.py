"""Time `convert --simplify` beside onnxslim."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import onnx
import oracle
from models import EXPORTS
from timing import ONNXSCOPE, Variant

SLIM = (
    "import contextlib, io, sys, time, onnxslim; started = time.perf_counter()\n"
    "with contextlib.redirect_stdout(io.StringIO()): onnxslim.slim(sys.argv[1], sys.argv[2])\n"
    "print(time.perf_counter() - started)"
)


def nodes_in(holder: Any) -> int:
    return sum(
        1 + sum(nodes_in(attribute.g) for attribute in node.attribute) for node in holder.node
    )


def node_count(path: Path) -> int:
    model = onnx.load(path)
    return sum(map(nodes_in, [model.graph, *model.functions]))


def slims(source: Path, target: Path) -> bool:
    """Whether onnxslim makes a model that ONNX Runtime loads."""
    if subprocess.run([sys.executable, "-c", SLIM, source, target], capture_output=True).returncode:
        return False
    try:
        oracle.session(target)
    except Exception:
        return False
    return True


def medians(variants: list[Variant], repeat: int) -> list[float]:
    for _ in range(repeat):
        for variant in variants:
            variant.run()
    return [statistics.median(variant.seconds) for variant in variants]


def print_simplify(models: list[Path], scratch: Path, repeat: int) -> None:
    print("| Model | Nodes | onnxscope | onnxslim | s | onnxslim s |\n|---|--:|--:|--:|--:|--:|")
    ours, theirs = scratch / "ours.onnx", scratch / "theirs.onnx"
    totals = [0.0, 0.0]
    for path in models:
        flags = ["--simplify", "--force", "--no-flush", "--no-history"]
        variants = [Variant("onnxscope", [ONNXSCOPE, "convert", path, "-o", ours, *flags])]
        if slims(path, theirs):
            variants.append(Variant("onnxslim", [sys.executable, "-c", SLIM, path, theirs], True))
        seconds = medians(variants, repeat)
        peer = ["breaks it", ""]
        if len(variants) > 1:
            totals = [total + part for total, part in zip(totals, seconds, strict=True)]
            peer = [f"{node_count(theirs):,}", f"{seconds[1]:.2f}"]
        counts = f"{node_count(path):,} | {node_count(ours):,} | {peer[0]}"
        print(f"| {path.stem} | {counts} | {seconds[0]:.2f} | {peer[1]} |")
    print(f"| Those that both handle | | | | {totals[0]:.2f} | {totals[1]:.2f} |")
    print(f"\n{totals[1] / totals[0]:.1f}× as fast\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="*", default=EXPORTS)
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        print_simplify(options.models, Path(name), options.repeat)


if __name__ == "__main__":
    main()
