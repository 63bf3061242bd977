"""Time each pass on a model and on one with ten times the nodes. Fails at 15 times as long."""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper
from timing import ONNXSCOPE, Variant

WIDTH = 64
LIMIT = 15

Parts = tuple[list[NodeProto], list[TensorProto]]


def integers(name: str, values: int | list[int]) -> TensorProto:
    return numpy_helper.from_array(np.array(values, np.int64), name)


def axes_as_attributes(count: int) -> Parts:
    """Opset 13 made inputs of these attributes."""
    kinds = ["Unsqueeze", "Squeeze"]
    return [
        helper.make_node(kinds[i % 2], [f"v{i}"], [f"v{i + 1}"], axes=[1]) for i in range(count)
    ], []


def distinct_pads(count: int) -> Parts:
    """No two of these Pads are alike, so each gets a constant of its own."""
    return [
        helper.make_node("Pad", [f"v{i}"], [f"v{i + 1}"], pads=[0] * 4, value=float(i))
        for i in range(count)
    ], []


def fixed_reshapes(count: int) -> Parts:
    nodes = [
        helper.make_node("Reshape", [f"v{i}", f"s{i % 2}"], [f"v{i + 1}"]) for i in range(count)
    ]
    return nodes, [integers("s0", [1, 2, WIDTH // 2]), integers("s1", [1, WIDTH])]


def reshapes_in_loops(count: int) -> Parts:
    """A Loop for every ten of the count, with two Reshapes in its body."""

    def value(name: str, element: int = TensorProto.FLOAT) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, element, None)

    loops = []
    for i in range(0, count, 10):
        nodes = [
            helper.make_node("Reshape", [f"v{i}", "s0"], ["halves"]),
            helper.make_node("Reshape", ["halves", "s1"], ["next"]),
            helper.make_node("Identity", ["goes"], ["again"]),
        ]
        inputs = [value("step", TensorProto.INT64), value("goes", TensorProto.BOOL)]
        body = helper.make_graph(
            nodes, "body", inputs, [value("again", TensorProto.BOOL), value("next")]
        )
        loops.append(helper.make_node("Loop", ["once", ""], [f"steps{i}"], body=body))
        loops.append(helper.make_node("Squeeze", [f"steps{i}", "first"], [f"v{i + 10}"]))
    return loops, [*fixed_reshapes(0)[1], integers("once", 1), integers("first", [0])]


def rows_of_a_table(count: int) -> Parts:
    table = np.random.default_rng(0).random((count // 2, WIDTH), np.float32)
    nodes = []
    for i in range(0, count, 2):
        nodes.append(helper.make_node("Gather", ["table", f"i{i}"], [f"row{i}"]))
        nodes.append(helper.make_node("Add", [f"v{i}", f"row{i}"], [f"v{i + 2}"]))
    indices = [integers(f"i{i}", i // 2) for i in range(0, count, 2)]
    return nodes, [numpy_helper.from_array(table, "table"), *indices]


def no_ops(count: int) -> Parts:
    kinds = ["Identity", "Tanh"]
    return [helper.make_node(kinds[i % 2], [f"v{i}"], [f"v{i + 1}"]) for i in range(count)], []


CASES: list[tuple[str, Callable[[int], Parts], int, list[str]]] = [
    ("Squeeze and Unsqueeze", axes_as_attributes, 11, ["--opset", "13"]),
    ("Pads that all differ", distinct_pads, 10, ["--opset", "13"]),
    ("Reshapes that fix the batch", fixed_reshapes, 17, ["--dynamic-batch"]),
    ("Such Reshapes in many Loops", reshapes_in_loops, 17, ["--dynamic-batch"]),
    ("Rows of one table", rows_of_a_table, 17, ["--simplify"]),
    ("Identity and Tanh", no_ops, 17, ["--simplify"]),
    ("Rows of one table", rows_of_a_table, 17, ["--fp16"]),
]


def write_chain(path: Path, parts: Parts, count: int, opset: int) -> Path:
    first, last = (
        helper.make_tensor_value_info(f"v{index}", TensorProto.FLOAT, [1, WIDTH])
        for index in (0, count)
    )
    graph = helper.make_graph(parts[0], "chain", [first], [last], parts[1])
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", opset)]), path
    )
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10_000, help="in the smaller model; tens")
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    counts = (options.nodes, 10 * options.nodes)
    print(f"| Pass | Model | {counts[0]:,} nodes, s | {counts[1]:,} nodes, s | Ratio |")
    print("|---|---|--:|--:|--:|")
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for title, make, opset, flags in CASES:
            variants = []
            for count in counts:
                source = write_chain(Path(folder) / f"{count}.onnx", make(count), count, opset)
                target = ["-o", f"{folder}/out.onnx", "--force", "--no-flush", "--no-history"]
                variants.append(Variant(title, [ONNXSCOPE, "convert", source, *target, *flags]))
            for variant in variants * options.repeat:
                variant.run()
            small, large = (statistics.median(variant.seconds) for variant in variants)
            worst = max(worst, large / small)
            figures = f"{small:.2f} | {large:.2f} | {large / small:.1f}"
            print(f"| `{' '.join(flags)}` | {title} | {figures} |")
    if worst >= LIMIT:
        sys.exit(f"A pass takes {worst:.1f} times as long for ten times the nodes.")


if __name__ == "__main__":
    main()
