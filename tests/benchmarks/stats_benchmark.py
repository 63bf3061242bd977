"""Time `tensors --stats` beside onnx.load and NumPy, and then the weights table."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from models import write_model
from timing import BUILD, ONNXSCOPE, Variant

NUMPY = """
import sys, time, onnx
started = time.perf_counter()
for tensor in onnx.load(sys.argv[1]).graph.initializer:
    values = onnx.numpy_helper.to_array(tensor)
    values.min(), values.max(), values.mean(), values.std()
print(time.perf_counter() - started)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="else 40 weights of 3072 x 3072 are generated")
    parser.add_argument("--repeat", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        model = options.model or write_model(Path(scratch) / "heavy.onnx", 40, 3072)
        ours = Variant("`tensors --stats`", [ONNXSCOPE, "tensors", model, "--stats"])
        theirs = Variant(
            "`onnx.load`, then min, max, mean and std",
            [sys.executable, "-c", NUMPY, model],
            times_itself=True,
        )
        for variant in [ours, theirs] * (options.repeat + 1):
            variant.run()

    print("| Work | Median s | Range s | Speed | Peak MiB |\n|---|--:|--:|--:|--:|")
    for variant in (ours, theirs):
        seconds = variant.seconds[1:]
        median = statistics.median(seconds)
        print(
            f"| {variant.label} | {median:.3f} | {min(seconds):.2f}–{max(seconds):.2f} "
            f"| {statistics.median(theirs.seconds[1:]) / median:.1f}× | {variant.peak_mib:,.0f} |"
        )
    print(flush=True)
    subprocess.run([BUILD / "tests/benchmarks/table_speed"], check=True)


if __name__ == "__main__":
    main()
