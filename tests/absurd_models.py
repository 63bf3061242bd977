"""Seeded models whose nodes fit their schemas, with absurd attributes, shapes and operands."""

import random

import numpy as np
import onnx
from onnx import AttributeProto, TensorProto, helper, numpy_helper

NUMBERS = [0, 0, 1, 1, 1, 2, 2, 3, -1, -1, -2, 7, -100, 2**31, 2**32 + 1, 2**63 - 1, -(2**63)]
WORDS = [
    "",
    "NOTSET",
    "SAME_UPPER",
    "VALID",
    "linear",
    "forward",
    "not_larger",
    "ij,jk->ik",
    "...,",
]
TYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(bool)": np.bool_}
TYPES |= {"tensor(int32)": np.int32, "tensor(uint8)": np.uint8, "tensor(string)": np.str_}


def attribute_value(pick, kind):
    count = pick.choice([0, 1, 2, 2, 3, 4])
    body = helper.make_graph(
        [], "body", *[[onnx.ValueInfoProto(name="a")][: pick.randint(0, 1)]] * 2
    )
    return {
        AttributeProto.INT: pick.choice(NUMBERS),
        AttributeProto.INTS: pick.choices(NUMBERS[: pick.choice([8, 99])], k=count),
        AttributeProto.FLOAT: float(pick.choice(NUMBERS)),
        AttributeProto.FLOATS: [float(number) for number in pick.choices(NUMBERS, k=count)],
        AttributeProto.STRING: pick.choice(WORDS),
        AttributeProto.STRINGS: pick.choices(WORDS, k=count),
        AttributeProto.TENSOR: numpy_helper.from_array(np.ones(count, np.int64)),
        AttributeProto.GRAPH: body,
    }.get(kind)


def add_input(pick, graph, name, dtype, usual_rank):
    rank = pick.choice([usual_rank, usual_rank, 0, 1, 1, 2, 3, 4])
    if rank < 2 and dtype in (np.int64, np.float32) and pick.random() < 0.7:
        count = pick.choice([0, 1, 1, 2, 3, 4, 8]) if rank else 1
        values = np.array(pick.choices(NUMBERS[: pick.choice([10, 99])], k=count)).astype(dtype)
        graph.initializer.append(numpy_helper.from_array(values if rank else values[0], name))
        return
    sizes = pick.choices([1, 2, 2, 3, 4, 4, 0, "n", None, 2**62], k=rank)
    kind = (
        TensorProto.STRING if dtype is np.str_ else helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    )
    graph.input.append(
        helper.make_tensor_value_info(name, kind, sizes if pick.random() < 0.9 else None)
    )


def add_node(pick, graph, schema):
    node = graph.node.add(op_type=schema.name, domain=schema.domain)
    prefix, types, rank = f"n{len(graph.node)}", {}, pick.randint(1, 4)
    count = pick.randint(schema.min_input, min(schema.max_input, max(len(schema.inputs), 3)))
    for index in range(count):
        formal = schema.inputs[min(index, len(schema.inputs) - 1)]
        if formal.option.name != "Single" and pick.random() < 0.25:
            node.input.append("")
            continue
        known = [TYPES[name] for name in sorted(formal.types) if name in TYPES] or [np.float32]
        node.input.append(f"{prefix}i{index}")
        add_input(
            pick, graph, node.input[-1], types.setdefault(formal.type_str, pick.choice(known)), rank
        )
    count = pick.randint(schema.min_output, min(schema.max_output, max(len(schema.outputs), 3)))
    node.output.extend(f"{prefix}o{index}" for index in range(count))
    for name, formal in sorted(schema.attributes.items()):
        value = attribute_value(pick, int(formal.type))
        if value is not None and (formal.required or pick.random() < 0.35):
            node.attribute.append(helper.make_attribute(name, value, attr_type=int(formal.type)))


def absurd_model(seed, count):
    """The nodes are not connected, and a smaller count gives the first of the same ones."""
    pick = random.Random(seed)
    versions = {"": pick.randint(1, 26), "ai.onnx.ml": pick.randint(1, 5)}
    names = sorted(
        {(s.domain, s.name) for s in onnx.defs.get_all_schemas() if s.domain in versions}
    )
    schemas = [
        onnx.defs.get_schema(name, versions[domain], domain)
        for domain, name in names
        if onnx.defs.has(name, versions[domain], domain)
    ]
    graph = onnx.GraphProto(name="absurd")
    for _ in range(count):
        add_node(pick, graph, pick.choice(schemas))
    opsets = [helper.make_opsetid(*entry) for entry in versions.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)
