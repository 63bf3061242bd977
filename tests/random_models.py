"""Seeded models that chain random operators and shape arithmetic, and that ONNX Runtime runs."""

import random

import numpy as np
import onnx
import oracle
from onnx import TensorProto, helper, numpy_helper

SIZES = [
    {"batch": 2, "height": 9, "width": 12},
    {"batch": 3, "height": 14, "width": 7},
    {"batch": 1, "height": 8, "width": 8},
]
END = 2**63 - 1


class Builder:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.nodes, self.weights = [], []
        self.count = 0

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def op(self, kind, *inputs, outputs=1, **attributes):
        names = [self.name() for _ in range(outputs)]
        self.nodes.append(helper.make_node(kind, inputs, names, f"n{self.count}", **attributes))
        return self.random.choice(names)

    def constant(self, values, dtype=np.int64):
        tensor = numpy_helper.from_array(np.asarray(values, dtype), self.name())
        if self.random.random() < 0.5:
            return self.op("Constant", value=tensor)
        self.weights.append(tensor)
        return tensor.name

    def weight(self, *shape, least=-1):
        return self.constant(self.numbers.uniform(least, 1, shape), np.float32)

    def size(self, x, axis):
        """One size of x, as a list of one."""
        shape = self.op("Shape", x)
        if self.random.random() < 0.5:
            return self.op("Gather", shape, self.constant([axis]))
        return self.op(
            "Unsqueeze", self.op("Gather", shape, self.constant(axis)), self.constant([0])
        )

    def formula(self, x, rank):
        size = self.size(x, self.random.randrange(-rank, rank))
        kind = self.random.choice(["Add", "Sub", "Mul", "Div", "Mod", "Min", "Max", None])
        return self.op(kind, size, self.constant([self.random.randint(1, 4)])) if kind else size

    def model(self, outputs):
        image = helper.make_tensor_value_info(
            "x", TensorProto.FLOAT, ["batch", 4, "height", "width"]
        )
        graph = helper.make_graph(self.nodes, "random", [image], outputs, self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)


def window(b, count):
    pick = b.random.randint
    kernel = [pick(1, 3) for _ in range(count)]
    return {
        "kernel_shape": kernel,
        "strides": [pick(1, 3) for _ in range(count)],
        "pads": [pick(0, size - 1) for size in kernel * 2],
    }


def conv(b, x, shape):
    options = window(b, len(shape) - 2)
    if b.random.random() < 0.3:
        options = {key: options[key] for key in ("kernel_shape", "strides")} | {
            "auto_pad": "SAME_UPPER"
        }
    bias = [b.weight(4)] if b.random.random() < 0.5 else []
    if b.random.random() < 0.3:
        y = b.op(
            "ConvTranspose", x, b.weight(shape[1], 4, *options["kernel_shape"]), *bias, **options
        )
    else:
        y = b.op("Conv", x, b.weight(4, shape[1], *options["kernel_shape"]), *bias, **options)
    kind = b.random.choice(["BatchNormalization", "Add", "Mul", None])
    if kind == "BatchNormalization":
        return b.op(kind, y, b.weight(4), b.weight(4), b.weight(4), b.weight(4, least=0.2))
    return b.op(kind, y, b.weight(4, *[1] * (len(shape) - 2))) if kind else y


def pool(b, x, shape):
    kind = b.random.choice(["MaxPool", "AveragePool"])
    return b.op(kind, x, ceil_mode=b.random.randint(0, 1), **window(b, len(shape) - 2))


def cut(b, x, shape):
    def bound():
        if b.random.random() < 0.3:
            return b.formula(x, len(shape))
        return b.constant([b.random.choice([0, 1, 2, 5, -1, -2, -7, END, -END])])

    axis = b.constant([b.random.randrange(-len(shape), len(shape))])
    return b.op("Slice", x, bound(), bound(), axis, b.constant([b.random.choice([1, 1, 2, -1])]))


def reshape(b, x, shape):
    parts = [
        b.random.choice([b.size(x, axis), b.constant([0])])
        for axis in range(b.random.randrange(len(shape)))
    ]
    parts += b.random.choice([[], [b.size(x, -1)], [b.constant([2])]])
    parts.insert(b.random.randint(0, len(parts)), b.constant([-1]))
    return b.op("Reshape", x, b.op("Concat", *parts, axis=0))


def expand(b, x, shape):
    wanted = b.op("Concat", b.formula(x, len(shape)), b.constant([-1] * len(shape)), axis=0)
    ones = b.op(
        "ConstantOfShape",
        b.op("Shape", wanted),
        value=numpy_helper.from_array(np.ones(1, np.int64)),
    )
    is_open = b.op("Equal", wanted, b.op("Mul", ones, b.constant(-1)))
    return b.op("Expand", x, b.op("Where", is_open, ones, wanted))


def positions(b, x, shape):
    limit = b.op("Squeeze", b.size(x, -1))
    steps = b.op("Cast", b.op("Range", b.constant(0), limit, b.constant(1)), to=TensorProto.FLOAT)
    return b.op("Add", x, steps)


def pad(b, x, shape):
    pads = [
        b.random.choice([b.constant([0]), b.constant([1]), b.formula(x, len(shape))]) for _ in "ab"
    ]
    return b.op("Pad", x, b.op("Concat", *pads, axis=0), "", b.constant([-1]))


def resize(b, x, shape):
    if b.random.random() < 0.5:
        scales = [1] * (len(shape) - 1) + [b.random.choice([2, 0.5, 1.5, 0.7])]
        return b.op("Resize", x, "", b.constant(scales, np.float32))
    sizes = b.op("Concat", b.op("Shape", x, end=-1), b.formula(x, len(shape)), axis=0)
    return b.op("Resize", x, "", "", sizes)


def branch(b, x, shape):
    bodies = {}
    for key in ("then_branch", "else_branch"):
        first = len(b.nodes)
        result = b.random.choice([pad, positions, rearrange])(b, x, shape)
        output = helper.make_tensor_value_info(b.op("Identity", result), TensorProto.FLOAT, None)
        bodies[key] = helper.make_graph(b.nodes[first:], key, [], [output])
        del b.nodes[first:]
    return b.op("If", b.op("Greater", b.formula(x, len(shape)), b.constant([3])), **bodies)


def linear(b, x, shape):
    return b.op("Add", b.op("MatMul", x, b.weight(shape[-1], 4)), b.weight(4))


def rearrange(b, x, shape):
    rank = len(shape)
    axis = b.random.randrange(rank)
    return b.random.choice(
        [
            lambda: b.op("Transpose", x, perm=b.random.sample(range(rank), rank)),
            lambda: b.op("Flatten", x, axis=axis),
            lambda: b.op("Concat", x, b.op("Neg", x), axis=axis),
            lambda: b.op("Split", x, outputs=2, num_outputs=2, axis=axis),
            lambda: b.op("Tile", x, b.constant([b.random.randint(1, 2) for _ in shape])),
            lambda: b.op("Unsqueeze", x, b.constant([b.random.randint(-rank - 1, rank)])),
            lambda: b.op("Squeeze", x, b.constant([axis])),
            lambda: b.op("ReduceMean", x, b.constant([axis]), keepdims=b.random.randint(0, 1)),
            lambda: b.op("Mul", x, b.constant(np.ones([1] * b.random.randint(0, 5)), np.float32)),
            lambda: b.op("Add", b.op("Relu", x), b.op("Relu", x)),
            lambda: b.op("Cast", b.op("Cast", x, to=TensorProto.DOUBLE), to=TensorProto.FLOAT),
            lambda: b.op(b.random.choice(["Identity", "Dropout", "Tanh"]), x),
        ]
    )()


STEPS = [
    conv,
    conv,
    pool,
    cut,
    cut,
    reshape,
    reshape,
    expand,
    positions,
    pad,
    resize,
    branch,
    linear,
]
STEPS += [rearrange] * 6


def random_model(seed, length=10):
    """Has the input x, of batch × 4 × height × width, and runs at each of SIZES."""
    b = Builder(seed)
    x, shape = "x", (2, 4, 9, 12)
    for _ in range(length):
        kept = len(b.nodes), len(b.weights)
        try:
            y = b.random.choice(STEPS)(b, x, shape)
            model = b.model([onnx.ValueInfoProto(name=y)])
            session = oracle.session(model)
            results = [session.run(None, oracle.feeds_for(model, sizes))[0] for sizes in SIZES]
        except Exception:
            results = []
        ranks = {result.ndim for result in results}
        if (
            len(ranks) == 1
            and ranks <= {1, 2, 3, 4, 5}
            and all(0 < r.size < 50_000 for r in results)
        ):
            x, shape = y, results[0].shape
        else:
            del b.nodes[kept[0] :], b.weights[kept[1] :]
    b.nodes.append(helper.make_node("Identity", [x], ["y"]))
    return b.model([helper.make_tensor_value_info("y", TensorProto.FLOAT, [None] * len(shape))])
