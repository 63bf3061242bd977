"""Seeded graphs of mixed operators, in any opset, as a tracer writes them: full of fixed sizes.

Each step is kept only if ONNX Runtime runs it, so a step need not know where it fits.
"""

import math
import random

import numpy as np
import onnx
import oracle
from onnx import TensorProto, helper, numpy_helper

OPSETS = [7, 9, 10, 11, 12, 13, 14, 16, 17, 18, 19, 20, 21, 22, 23]
END = 2**63 - 1


class Builder:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.choice, self.between = self.random.choice, self.random.randint
        self.opset = self.choice(OPSETS)
        self.nodes, self.weights, self.count = [], [], 0
        self.shapes = {}

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def constant(self, values, dtype=None):
        array = np.asarray(values, dtype)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.weights.append(numpy_helper.from_array(array, self.name()))
        return self.weights[-1].name

    def weight(self, *shape):
        return self.constant(self.numbers.uniform(-0.7, 0.7, shape))

    def op(self, kind, *inputs, outputs=1, **attributes):
        """Named operands become attributes or inputs, as the opset has them."""
        schema = onnx.defs.get_schema(kind, self.opset)
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        formals = [formal.name for formal in schema.inputs]
        for key in [key for key in attributes if key not in schema.attributes]:
            position, given = formals.index(key), attributes.pop(key)
            names += [""] * (position + 1 - len(names))
            names[position] = given if isinstance(given, str) else self.constant(given)
        made = [self.name() for _ in range(outputs)]
        self.nodes.append(helper.make_node(kind, names, made, f"n{self.count}", **attributes))
        return made[0] if outputs == 1 else made

    def axis(self, shape):
        return self.between(-len(shape) if self.opset >= 11 else 0, len(shape) - 1)

    def size(self, x, shape, axis):
        """As a list of one: a number, or read from the value."""
        if self.random.random() < 0.5:
            return self.constant([shape[axis]])
        if self.opset >= 15 and self.random.random() < 0.5:
            return self.op("Shape", x, start=axis, end=axis + 1)
        return self.op("Gather", self.op("Shape", x), [axis])

    def other(self, shape):
        """An earlier value or a weight that broadcasts with the shape."""
        tail = [self.choice([1, size]) for size in shape[self.between(0, len(shape)) :]]
        fitting = [name for name, own in self.shapes.items() if fits(own, shape)]
        return self.choice(fitting) if self.random.random() < 0.6 else self.weight(*tail)

    def model(self, inputs, outputs):
        graph = helper.make_graph(self.nodes, "mixed", inputs, outputs, self.weights)
        opsets = [helper.make_opsetid("", self.opset)]
        version = max(4, helper.find_min_ir_version_for(opsets))
        return helper.make_model(graph, opset_imports=opsets, ir_version=version)


def fits(a, b):
    return all(1 in pair or pair[0] == pair[1] for pair in zip(a[::-1], b[::-1], strict=False))


def activation(b, x, shape):
    kind = b.choice(
        [
            "Relu",
            "Tanh",
            "Sigmoid",
            "Softplus",
            "Elu",
            "Selu",
            "Celu",
            "Erf",
            "Gelu",
            "HardSwish",
            "HardSigmoid",
            "Mish",
            "Softsign",
            "Abs",
            "Neg",
            "Sin",
            "LeakyRelu",
            "Dropout",
            "Identity",
        ]
    )
    return b.op(kind, x) if b.random.random() < 0.8 else b.op("Clip", x, min=-0.5, max=1.5)


def binary(b, x, shape):
    operands = [x, b.other(shape)]
    b.random.shuffle(operands)
    return b.op(b.choice(["Add", "Sub", "Mul", "Max", "Min", "Sum", "Mean"]), *operands)


def window(b, count):
    kernel = [b.between(1, 3) for _ in range(count)]
    pads = [b.between(0, size - 1) for size in kernel * 2]
    return {"kernel_shape": kernel, "strides": [b.between(1, 2) for _ in kernel], "pads": pads}


def conv(b, x, shape):
    options, width = window(b, len(shape) - 2), b.choice([2, 4])
    if b.random.random() < 0.2:
        return b.op("ConvTranspose", x, b.weight(shape[1], 2, *options["kernel_shape"]), **options)
    y = b.op("Conv", x, b.weight(width, shape[1], *options["kernel_shape"]), **options)
    statistics = [b.weight(width) for _ in "abc"] + [np.full(width, 1.5)]
    return b.choice([y, b.op("BatchNormalization", y, *statistics)])


def pool(b, x, shape):
    kind, options = b.choice(["MaxPool", "AveragePool", "LpPool"]), window(b, len(shape) - 2)
    for key, value in [("ceil_mode", 1), ("count_include_pad", 1)]:
        if key in onnx.defs.get_schema(kind, b.opset).attributes and b.random.random() < 0.4:
            options[key] = value
    return b.op("GlobalAveragePool", x) if b.random.random() < 0.2 else b.op(kind, x, **options)


def product(b, x, shape):
    order = [*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]
    return b.choice(
        [
            lambda: b.op("Add", b.op("MatMul", x, b.weight(shape[-1], 4)), b.weight(4)),
            lambda: b.op("MatMul", b.weight(3, shape[-2]), x),
            lambda: b.op("MatMul", b.op("Tanh", x), b.op("Transpose", x, perm=order)),
            lambda: b.op("Gemm", x, b.weight(3, shape[1]), b.weight(3), transB=1),
            lambda: b.op("Einsum", x, b.weight(shape[-1], 2, 3), equation="...i,ijk->...kj"),
            lambda: b.op("Einsum", x, b.op("Tanh", x), equation="a...i,a...j->a...ji"),
        ]
    )()


def normalisation(b, x, shape):
    axis, channels = b.axis(shape), [b.weight(*shape[1:2]) for _ in "ab"]
    return b.choice(
        [
            lambda: b.op(b.choice(["Softmax", "LogSoftmax"]), x, axis=axis),
            lambda: b.op("LayerNormalization", x, b.weight(*shape[axis:]), axis=axis, epsilon=0.1),
            lambda: b.op("RMSNormalization", x, b.weight(shape[-1]), epsilon=0.1),
            lambda: b.op("InstanceNormalization", x, *channels, epsilon=0.1),
            lambda: b.op("GroupNormalization", x, *channels, num_groups=2, epsilon=0.1),
            lambda: b.op("CumSum", x, axis, reverse=b.between(0, 1)),
        ]
    )()


def reduction(b, x, shape):
    kind = "Reduce" + b.choice(["Sum", "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp"])
    return b.op(kind, x, axes=[b.axis(shape)], keepdims=b.between(0, 1))


def reshape(b, x, shape):
    kept = b.between(0, len(shape) - 1)
    rest, sizes = math.prod(shape[kept:]), []
    while rest > 1 and len(sizes) < 2:
        sizes.append(b.choice([n for n in range(1, rest + 1) if rest % n == 0]))
        rest //= sizes[-1]
    parts = [b.choice([b.size(x, shape, axis), [0]]) for axis in range(kept)]
    parts += [[size] for size in [*sizes, rest]]
    if b.random.random() < 0.5:
        parts[b.between(0, len(parts) - 1)] = [-1]
    return b.op("Reshape", x, b.op("Concat", *parts, axis=0))


def rearrangement(b, x, shape):
    rank, axis = len(shape), b.axis(shape)
    return b.choice(
        [
            lambda: b.op("Transpose", x, perm=b.random.sample(range(rank), rank)),
            lambda: b.op("Flatten", x, axis=axis),
            lambda: b.op("Unsqueeze", x, axes=[axis]),
            lambda: b.op("Squeeze", x, axes=[axis]),
            lambda: b.op("Squeeze", x),
            lambda: b.op("Tile", x, [b.between(1, 2) for _ in shape]),
            lambda: b.op("Expand", x, [b.choice([2, 1, n]) if n == 1 else n for n in (1, *shape)]),
            lambda: b.op("Trilu", x, b.between(-1, 1), upper=b.between(0, 1)),
            lambda: b.op("DepthToSpace", x, blocksize=2, mode=b.choice(["CRD", "DCR"])),
            lambda: b.op("SpaceToDepth", x, blocksize=2),
        ]
    )()


def joining(b, x, shape):
    twin = b.choice([name for name, own in b.shapes.items() if own == shape])
    filling = b.op("Concat", *[b.size(x, shape, axis) for axis in range(len(shape))], axis=0)
    part = b.choice(
        [
            lambda: twin,
            lambda: b.weight(*shape),
            lambda: b.op("Expand", b.weight(shape[-1]), filling),
            lambda: b.op("ConstantOfShape", filling),
        ]
    )()
    return b.op("Concat", part, x, axis=b.axis(shape))


def cutting(b, x, shape):
    axis = b.axis(shape)
    bounds = {"starts": [b.choice([0, 0, 1, -2])], "ends": [b.choice([1, 3, -1, END])]}
    count = {"num_outputs": 2} if b.opset >= 18 else {}
    places = b.numbers.integers(0, shape[axis], shape)
    return b.choice(
        [
            lambda: b.op("Slice", x, **bounds, axes=[axis]),
            lambda: b.op("Slice", x, [-1], [-END], [axis], [b.choice([-1, -2])]),
            lambda: b.choice(b.op("Split", x, outputs=2, axis=axis, **count)),
            lambda: b.op("Gather", x, b.choice([0, -1, [0, 0], [[0], [-1]]]), axis=axis),
            lambda: b.op("GatherElements", x, places, axis=axis),
            lambda: b.op("GatherND", x, [[0] * b.between(1, len(shape))]),
            lambda: b.op("ScatterND", x, [[0, 0]], b.weight(1, *shape[2:])),
            lambda: b.op("TopK", x, outputs=2, K=[1], axis=axis)[0],
        ]
    )()


def padding(b, x, shape):
    pads = [b.choice([0, 0, 1]) for _ in shape * 2]
    mode = b.choice(["constant", "edge", "reflect"] + ["wrap"] * (b.opset >= 19))
    return b.op("Pad", x, pads=pads, mode=mode)


def resizing(b, x, shape):
    scales = [1.0, 1.0] + [b.choice([1.0, 2.0, 1.5, 0.5]) for _ in shape[2:]]
    mode = b.choice(["nearest", "linear"])
    if b.opset < 11:
        return b.op("Upsample" if b.opset < 10 else "Resize", x, scales=scales, mode=mode)
    coordinates = b.choice(["asymmetric", "half_pixel", "align_corners"])
    options = {"mode": mode, "coordinate_transformation_mode": coordinates}
    nothing = np.zeros(0, np.float32)
    sizes = [max(1, int(size * scale)) for size, scale in zip(shape, scales, strict=True)]
    return b.op("Resize", x, nothing, *b.choice([[scales], [nothing, sizes]]), **options)


def recurrence(b, x, shape):
    kind, gates = b.choice([("LSTM", 4), ("GRU", 3), ("RNN", 1)])
    weights = [b.weight(1, 2 * gates, width) for width in (shape[2], 2)]
    state = b.choice(["", b.constant(np.full((1, shape[1], 2), 0.1))])
    return b.choice(b.op(kind, x, *weights, "", "", state, outputs=2, hidden_size=2))


def scaling_by_size(b, x, shape):
    size = b.size(x, shape, b.between(0, len(shape) - 1))
    return b.op("Div", x, b.op("Sqrt", b.op("Cast", size, to=TensorProto.FLOAT)))


def control_flow(b, x, shape):
    def body(steps, inputs=(), before=()):
        first = len(b.nodes)
        results = [b.op("Identity", name) for name in (*before, steps())]
        kinds = [TensorProto.BOOL] * len(before) + [TensorProto.FLOAT]
        outputs = [
            helper.make_tensor_value_info(*pair, None) for pair in zip(results, kinds, strict=True)
        ]
        graph = helper.make_graph(b.nodes[first:], b.name(), inputs, outputs)
        del b.nodes[first:]
        return graph

    def round_trip(y):
        return b.op("Reshape", b.op("Tanh", b.op("Reshape", y, [shape[0], -1])), list(shape))

    if b.random.random() < 0.5:
        branches = [body(lambda: round_trip(x)), body(lambda: b.weight(*shape))]
        b.random.shuffle(branches)
        return b.op("If", "flag", then_branch=branches[0], else_branch=branches[1])
    index, goes_on, state = (b.name() for _ in "abc")
    inputs = [
        helper.make_tensor_value_info(index, TensorProto.INT64, []),
        helper.make_tensor_value_info(goes_on, TensorProto.BOOL, []),
        helper.make_tensor_value_info(state, TensorProto.FLOAT, [None] * len(shape)),
    ]
    rounds = body(lambda: round_trip(b.op("Add", state, x)), inputs, [goes_on])
    return b.op("Loop", 2, True, b.choice([x, b.weight(*shape)]), body=rounds)


def decision(b, x, shape):
    """A rounding error before it may change the result by any amount."""
    axis = b.axis(shape)
    last = {"select_last_index": 1} if b.opset >= 12 else {}
    grid = (0.05, np.uint8(128))
    return b.choice(
        [
            lambda: b.op("Where", b.op(b.choice(["Less", "GreaterOrEqual"]), x, 0.13), x, -1.0),
            lambda: b.op("Gather", x, b.op("ArgMax", x, axis=axis, **last), axis=axis),
            lambda: b.op("GatherElements", x, b.op("ArgMin", x, axis=axis), axis=axis),
            lambda: b.op("DequantizeLinear", b.op("QuantizeLinear", x, *grid), *grid),
            lambda: b.op(b.choice(["Round", "Floor", "Sign", "Hardmax"]), b.op("Add", x, 0.013)),
        ]
    )()


SMOOTH = [activation, binary, binary, conv, pool, product, product, normalisation, reduction]
SMOOTH += [reshape, reshape, rearrangement, rearrangement, joining, cutting, cutting, padding]
SMOOTH += [resizing, recurrence, scaling_by_size, control_flow]


def feeds_of(model, seed):
    return oracle.feeds_for(model, {}, seed) | {"flag": np.array(seed % 2 == 0)}


def mixed_model(seed, smooth=False, length=12):
    """Has the inputs x and flag."""
    b = Builder(seed)
    first = (b.choice([1, 1, 1, 2]), *b.choice([(4, 6, 6), (2, 5, 4), (6, 4), (1, 8), (8,)]))
    inputs = [
        helper.make_tensor_value_info("x", TensorProto.FLOAT, first),
        helper.make_tensor_value_info("flag", TensorProto.BOOL, []),
    ]
    b.shapes["x"] = first
    for _ in range(4 * length):
        kept = len(b.nodes), len(b.weights)
        x = b.choice(list(b.shapes)[-2:])
        try:
            y = b.choice(SMOOTH if smooth else [*SMOOTH, decision, decision])(b, x, b.shapes[x])
            model = b.model(inputs, [onnx.ValueInfoProto(name=y)])
            session = oracle.session(model)
            one, two = (session.run(None, feeds_of(model, n))[0] for n in (0, 1))
            is_fit = one.shape == two.shape and 0 < one.ndim < 6 and 0 < one.size < 3000
            is_fit = is_fit and max(np.abs(one).max(), np.abs(two).max()) < 50
        except Exception:
            is_fit = False
        if is_fit:
            b.shapes[y] = one.shape
        else:
            del b.nodes[kept[0] :], b.weights[kept[1] :]
        if len(b.shapes) > length:
            break
    outputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * len(b.shapes[name]))
        for name in list(b.shapes)[1:][-2:]
    ]
    return b.model(inputs, outputs)
