"""The benchmarks' models. Heavy ones are written a weight at a time, and may exceed memory."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import GraphProto, TensorProto, compose, helper

BLOCK_BYTES = 16 << 20
ROOT = Path(__file__).resolve().parents[2]
DECODER = ROOT / "docs" / "models" / "decoder32.onnx"
EXPORTS = [*sorted(DECODER.parent.glob("*.onnx")), ROOT / "resources/samples/sample-resnet.onnx"]


def field_header(number: int, length: int) -> bytes:
    header = bytearray([number << 3 | 2])
    while length >= 0x80:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*header, length])


def product_chain(count: int, width: int, operator: str) -> GraphProto:
    attributes: dict[str, Any] = {"transB": 1} if operator == "Gemm" else {}
    nodes = [
        helper.make_node(operator, [f"Y{index}", f"W{index}"], [f"Y{index + 1}"], **attributes)
        for index in range(count)
    ]
    first, last = (
        helper.make_tensor_value_info(f"Y{index}", TensorProto.FLOAT, [None, width])
        for index in (0, count)
    )
    return helper.make_graph(nodes, "chain", [first], [last])


def write_model(path: Path, count: int, width: int, operator: str = "Gemm") -> Path:
    """One file with `count` float weights of `width` x `width`, even past 2 GiB."""
    size = 4 * width * width
    headers = []
    for index in range(count):
        tensor = TensorProto(name=f"W{index}", data_type=TensorProto.FLOAT, dims=[width, width])
        start = tensor.SerializeToString() + field_header(9, size)
        headers.append(field_header(5, len(start) + size) + start)
    graph = product_chain(count, width, operator).SerializeToString()
    model = helper.make_model(
        GraphProto(), opset_imports=[helper.make_opsetid("", 18)], ir_version=9
    )
    model.ClearField("graph")

    random = np.random.default_rng(0)
    with path.open("wb") as file:
        file.write(model.SerializeToString())
        file.write(field_header(7, len(graph) + sum(map(len, headers)) + count * size) + graph)
        for header in headers:
            file.write(header)
            for done in range(0, size, BLOCK_BYTES):
                length = min(BLOCK_BYTES, size - done) // 4
                file.write(random.standard_normal(length, np.float32).data)
    return path


def write_decoders(path: Path, count: int) -> Path:
    """Copies of the exported decoder, side by side on the same inputs."""
    decoder = onnx.load(DECODER)
    model = helper.make_model(
        helper.make_graph([], "decoders", decoder.graph.input, []),
        opset_imports=decoder.opset_import,
        ir_version=decoder.ir_version,
    )
    for index in range(count):
        copy = compose.add_prefix_graph(decoder.graph, f"/{index}", rename_inputs=False)
        model.graph.node.extend(copy.node)
        model.graph.initializer.extend(copy.initializer)
        model.graph.output.extend(copy.output)
    onnx.save(model, path)
    return path
