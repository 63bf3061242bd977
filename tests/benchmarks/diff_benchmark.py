"""Time `diff` beside onnx.load of one of its models, and print a Markdown table."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from models import write_model
from onnx import helper, numpy_helper
from timing import ONNXSCOPE, Variant

LOAD = """
import sys, time, onnx
started = time.perf_counter()
onnx.load(sys.argv[1])
print(time.perf_counter() - started)
"""
# The status is 1, since they differ.
DIFF = '"$0" diff "$1" "$2" >/dev/null; test $? = 1'


def write_blocks(path: Path, nodes: int, prefix: str, is_alike: bool, is_edited: bool) -> Path:
    """Residual blocks of ten nodes. An edited one has a Relu more in every thousandth."""
    numbers = np.random.default_rng(0)
    made: list[onnx.NodeProto] = []
    weights = []

    def op(kind: str, *inputs: str) -> str:
        name = f"/{prefix}/layers.{len(made) // 10}/block/{kind}_{len(made)}"
        made.append(helper.make_node(kind, inputs, [name + "_output_0"], name))
        return name + "_output_0"

    x = "x"
    for block in range(nodes // 10):
        array = np.ones((8, 8), np.float32) if is_alike else numbers.random((8, 8), np.float32)
        weights.append(numpy_helper.from_array(array, f"{prefix}.{block}.weight"))
        normed = op("Div", x, op("Sqrt", op("ReduceMean", op("Mul", x, x))))
        gate = op("MatMul", normed, weights[-1].name)
        gate = op("Relu", gate) if is_edited and block % 1000 == 500 else gate
        x = op("Add", x, op("Tanh", op("Mul", op("Mul", gate, op("Sigmoid", gate)), normed)))
    made[-1].output[0] = "y"
    first, last = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 8]) for name in "xy"
    )
    graph = helper.make_graph(made, "blocks", [first], [last], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]), path)
    return path


def report(label: str, first: Path, second: Path, repeat: int) -> None:
    ours = Variant(label, ["sh", "-c", DIFF, ONNXSCOPE, first, second])
    theirs = Variant("onnx.load", [sys.executable, "-c", LOAD, first], times_itself=True)
    for variant in [ours, theirs] * (repeat + 1):
        variant.run()
    seconds, loading = (statistics.median(variant.seconds[1:]) for variant in (ours, theirs))
    print(
        f"| {label} | {seconds:.2f} | {seconds / loading:.1f}× | {ours.peak_mib:,.0f} |", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=3)
    repeat = parser.parse_args().repeat
    print("| Models | Median s | × `onnx.load` of one | Peak MiB |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        a, b = Path(scratch) / "a.onnx", Path(scratch) / "b.onnx"
        for nodes, is_alike in [(250_000, False), (62_500, True), (250_000, True)]:
            write_blocks(a, nodes, "first", is_alike, False)
            write_blocks(b, nodes, "second", is_alike, True)
            report(
                f"{nodes:,} nodes, {'identical blocks' if is_alike else 'distinct weights'}",
                a,
                b,
                repeat,
            )
        write_model(a, 40, 3072)
        with write_model(b, 40, 3072).open("r+b") as file:
            for weight in range(40):
                file.seek(weight * 4 * 3072**2 + 2**20)
                file.write(bytes(64))
        report("1440 MiB, every weight changed", a, b, repeat)


if __name__ == "__main__":
    main()
