"""Time models with `profile` and with ONNX Runtime in Python, and measure a run's memory."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from models import EXPORTS
from onnx import helper
from timing import ONNXSCOPE, Command, Variant

# It warms up as `profile` does.
PYTHON = """
import json, statistics, sys, time, numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = int(sys.argv[3])
session = onnxruntime.InferenceSession(sys.argv[1], options)
feeds = dict(numpy.load(sys.argv[2]))
def timed():
    started = time.perf_counter()
    session.run(None, feeds)
    return time.perf_counter() - started
warm = []
while len(warm) < 3 or sum(warm) < 0.2:
    warm.append(timed())
print(json.dumps({"median_seconds": statistics.median(timed() for _ in range(int(sys.argv[4])))}))
"""


def output_of(command: Command) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def write_inputs(model: Path, folder: Path) -> Path:
    """Those that onnxscope makes up, so that all get the same."""
    names = [each.name for each in onnxruntime.InferenceSession(model).get_inputs()]
    wanted = [f"--value={name}" for name in names]
    report = json.loads(output_of([ONNXSCOPE, "run", model, *wanted, "-o", folder, "-f", "--json"]))
    np.savez(
        folder / "in.npz", **{each["name"]: np.load(each["path"]) for each in report["values"]}
    )
    return folder / "in.npz"


def print_activation_memory() -> None:
    count = 30
    nodes = [helper.make_node("Sin", [f"v{index}"], [f"v{index + 1}"]) for index in range(count)]
    first, last = (
        helper.make_tensor_value_info(f"v{index}", onnx.TensorProto.FLOAT, [4096, 4096])
        for index in (0, count)
    )
    graph = helper.make_graph(nodes, "chain", [first], [last])
    opsets = [helper.make_opsetid("", 18)]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "chain.onnx"
        onnx.save(helper.make_model(graph, ir_version=9, opset_imports=opsets), path)
        run = Variant("`run --activations`", [ONNXSCOPE, "run", path, "--activations"])
        run.run()
    print(f"\n{run.label} on {count} values of 64 MiB peaks at {run.peak_mib:.0f} MiB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="*", default=EXPORTS)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--repeat", default="20")
    options = parser.parse_args()
    [library] = Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*")
    print(
        "| Model | Threads | Python ms | `profile` | With Python's library |\n|---|--:|--:|--:|--:|"
    )
    for model, threads in [(model, threads) for model in options.models for threads in ("1", "2")]:
        with tempfile.TemporaryDirectory() as scratch:
            inputs = write_inputs(model, Path(scratch))
            ours: Command = [
                ONNXSCOPE,
                "profile",
                model,
                "--input",
                inputs,
                "--json",
                "--threads",
                threads,
                "--repeat",
                options.repeat,
            ]
            commands: list[Command] = [
                [sys.executable, "-c", PYTHON, model, inputs, threads, options.repeat],
                ours,
                [*ours, "--runtime", library],
            ]
            rounds = [
                [json.loads(output_of(command))["median_seconds"] for command in commands]
                for _ in range(options.rounds)
            ]
        python, bundled, same = map(statistics.median, zip(*rounds, strict=True))
        ratios = f"{bundled / python:.2f}× | {same / python:.2f}×"
        print(f"| {model.stem} | {threads} | {1000 * python:.3g} | {ratios} |")
    print_activation_memory()


if __name__ == "__main__":
    main()
