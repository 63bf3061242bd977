"""--opset, judged by the checker, by ONNX Runtime and, where that lacks a kernel, by NumPy."""

import numpy as np
import onnx
import onnxruntime
import oracle
import pytest
from converting import parsed
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator

RANDOM = np.random.default_rng(0)
OPERANDS = {
    "one": np.array([1]),
    "two": np.array([2]),
    "back": np.array([-1]),
    "none": np.zeros(0, np.int64),
    "k": np.array(1),
    "four": np.array(4),
    "low": np.float32(-0.5),
    "empty": np.zeros(0, np.float32),
    "scales": np.float32([1, 1, 2, 2]),
    "mixed": np.float32([1, 1, 0.6, 1.75]),
    "sides": np.float32([2, 3]),
    "sizes": np.array([2, 4, 7, 9]),
    "pads": np.array([0, 0, 1, 2, 0, 0, 3, 1]),
    "ends": np.array([1, 2]),
    "rows": np.array([2, 24, 5]),
    "signal": np.array([2, 120, 1]),
    "picks": RANDOM.integers(-4, 4, (2, 3, 1)),
    "places": RANDOM.integers(-5, 5, (2, 4, 6, 3)),
    "grid": RANDOM.uniform(-2.3, 2.3, (2, 3, 4, 2)).astype(np.float32),
    "boxes": np.float32([[0.5, 1, 4, 3]]),
    "image": np.array([5, 6]),
    "block": np.array([2, 2]),
    "columns": np.array([2, 4, 30]),
    "steps": np.float32([0.01, 0.02, 0.03, 0.04]),
    "zeros": np.int8([0, 3, -3, 9]),
    "c2": (2,),
    "c4": (4,),
    "w": (5,),
}


def model_of(nodes, opset, shape="2,4,6,5"):
    used = {name: value for name, value in OPERANDS.items() if name in nodes}
    model = parsed(f"g (float[{shape}] x) => (float[] y) {{ {nodes} }}", opset, **used)
    rank = expected(model, oracle.feeds_for(model, SIZES)).ndim
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info("y", 1, [None] * rank))
    return model


def expected(model, feeds):
    try:
        return oracle.session(model).run(None, feeds)[0]
    except Exception:
        return ReferenceEvaluator(model).run(None, feeds)[0]


SIZES = {"n": 2, "h": 6, "w": 5}
AS_INTEGERS = "t = Cast<to = 7>(x) i = %s y = Cast<to = 1>(i)"
POOL = "kernel_shape = [2, 3], strides = [2, 2], pads = [0, 1, 1, 0]"
CASES = [
    (13, "y = Softmax<axis = 1>(x)"),
    (13, "s = Squeeze(x) y = LogSoftmax<axis = -2>(s)"),
    (11, "y = Hardmax(x)"),
    (11, "s = Squeeze(x) y = Softmax<axis = -2>(s)"),
    (9, "y = Upsample(x, scales)"),
    (10, "y = Resize(x, mixed)"),
    (10, 'y = Resize<mode = "linear">(x, mixed)'),
    (
        11,
        'y = Resize<coordinate_transformation_mode = "tf_half_pixel_for_nn">'
        "(x, empty, empty, sizes)",
    ),
    (18, 'y = Resize<axes = [3, 2], mode = "linear", antialias = 1>(x, "", sides)'),
    (9, "y = Pad<pads = [0, 0, 1, 0, 0, 0, 0, 2], value = 3.0>(x)"),
    (18, "y = Pad(x, ends, low, back)"),
    (19, 'y = Pad<mode = "wrap">(x, pads)'),
    (9, "y = Clip<max = 0.5>(x)"),
    (13, AS_INTEGERS % "Clip(t, k)"),
    (13, "t = Cast<to = 11>(x) l = Cast<to = 11>(low) c = Clip(t, l) y = Cast<to = 1>(c)"),
    (14, "t = Cast<to = 6>(x) i = Relu(t) y = Cast<to = 1>(i)"),
    (13, AS_INTEGERS % "Pow(t, four)"),
    (18, AS_INTEGERS % "BitwiseNot(t)"),
    (13, AS_INTEGERS % "ArgMax<axis = 2, select_last_index = 1>(t)"),
    (15, AS_INTEGERS % "Shape<start = -3, end = 3>(t)"),
    (18, "a, b, y = Split<axis = 3, num_outputs = 3>(x)"),
    (18, "y = ReduceSumSquare<noop_with_empty_axes = 1>(x, none)"),
    (18, "y = ReduceMean<keepdims = 0>(x, back)"),
    (14, "y = Trilu<upper = 0>(x, k)"),
    (13, "y = GatherND<batch_dims = 1>(x, picks)"),
    (13, "y = GatherElements<axis = 3>(x, places)"),
    (13, 'y = DepthToSpace<blocksize = 2, mode = "CRD">(x)'),
    (12, 'y = Einsum<equation = "bchw,bdhv->bvdcw">(x, x)'),
    (12, 'y = Einsum<equation = "...w,w">(x, w)'),
    (12, 'p = Einsum<equation = "bchw,bdhw->bcd">(x, x) y = Einsum<equation = "bcc->cb">(p)'),
    (17, "y = LayerNormalization(x, w, w)"),
    (23, "y = RMSNormalization(x, w)"),
    (18, "y = GroupNormalization<num_groups = 2>(x, c2, c2)"),
    (21, "y = GroupNormalization<num_groups = 2>(x, c4, c4)"),
    (20, 'g = Gelu(x) m = Mish(g) s = HardSwish(m) y = Gelu<approximate = "tanh">(s)'),
    (23, "y = Attention<is_causal = 1>(x, x, x)"),
    (22, f"y = MaxPool<{POOL}, ceil_mode = 1>(x)"),
    (17, f"y = AveragePool<{POOL}, ceil_mode = 1, count_include_pad = 1>(x)"),
    (19, f"y = AveragePool<{POOL}, ceil_mode = 1, count_include_pad = 1>(x)"),
    (19, f"y = AveragePool<{POOL}, dilations = [2, 1]>(x)"),
    (18, f"y = LpPool<{POOL}, dilations = [2, 1], p = 3>(x)"),
    (20, "y = GridSample(x, grid)"),
    (16, 'y = GridSample<padding_mode = "reflection", align_corners = 1>(x, grid)'),
    (16, 'y = GridSample<padding_mode = "reflection">(x, grid)'),
    (16, 'y = GridSample<padding_mode = "border", mode = "nearest">(x, grid)'),
    (11, "y = RoiAlign<output_height = 2, output_width = 2>(x, boxes, one)"),
    (18, "c = Reshape(x, columns) y = Col2Im<pads = [0, 1, 1, 0]>(c, image, block)"),
    (17, "s = Reshape(x, signal) y = STFT<onesided = 1>(s, four, w)"),
    (17, "s = Reshape(x, signal) f = DFT(s) y = DFT<inverse = 1>(f, four)"),
    (13, "q = QuantizeLinear(x, steps, zeros) y = DequantizeLinear(q, steps, zeros)"),
]


@pytest.mark.parametrize(("opset", "nodes"), CASES, ids=[f"{v} {n}" for v, n in CASES])
def test_each_way_gives_the_same(convert, opset, nodes):
    for shape, targets in [("2,4,6,5", (11, 13, 21)), ("n,4,h,w", (12,))]:
        model = model_of(nodes, opset, shape)
        feeds = {"x": 3 * oracle.feeds_for(model, SIZES)["x"]}
        for target in set(targets) - {opset}:
            result = convert(model, f"--opset={target}")
            assert result.model.opset_import[0].version == target
            optimised = onnxruntime.InferenceSession(result.path).run(None, feeds)
            for [got] in (result.run(feeds), optimised):
                np.testing.assert_allclose(got, expected(model, feeds), 1e-4, 1e-3)


@pytest.mark.parametrize(
    ("opset", "nodes", "judge"),
    [
        (6, "y = PRelu(x, c4)", lambda x, c4: np.where(x < 0, x * c4[:, None, None], x)),
        (6, "y = Sub<broadcast = 1, axis = 1>(x, c4)", lambda x, c4: x - c4[:, None, None]),
        (4, "y = Reshape<shape = [4, 2, 5, 6]>(x)", lambda x, c4: x.reshape(4, 2, 5, 6)),
        (8, "y = Affine<alpha = 2.0, beta = 1.0>(x)", lambda x, c4: 2 * x + 1),
        (8, "y = Crop<border = [1, 2, 0, 1]>(x)", lambda x, c4: x[:, :, 2:-1, 1:]),
        (8, "y = ScaledTanh<alpha = 2.0, beta = 3.0>(x)", lambda x, c4: 2 * np.tanh(3 * x)),
    ],
)
def test_the_first_opsets(convert, opset, nodes, judge):
    model = parsed(f"g (float[2,4,6,5] x) => (float[?,?,?,?] y) {{ {nodes} }}", opset, c4=(4,))
    x, slopes = (
        oracle.feeds_for(model, {})["x"],
        onnx.numpy_helper.to_array(model.graph.initializer[0]),
    )
    np.testing.assert_allclose(
        convert(model, "--opset=13").run({"x": x})[0], judge(x, slopes), 1e-5, 1e-6
    )


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Round(x)",
        "s = Slice(x, back, one, two, back) y = Unsqueeze(s, back)",
        "v, i = TopK<largest = 0>(x, two) y = Identity(v)",
        "g = GreaterOrEqual(x, low) y = Where(g, x, low)",
        f"y = MaxPool<{POOL}, ceil_mode = 1>(x)",
        'y = Resize(x, "", scales)',
        "y = GatherND(x, ends)",
        AS_INTEGERS % "Mod(t, four)",
    ],
)
def test_going_below_opset_10(convert, nodes):
    model = model_of(nodes, 13)
    feeds = {"x": np.round(8 * oracle.feeds_for(model, {})["x"]) / 2}
    np.testing.assert_array_equal(convert(model, "--opset=9").run(feeds)[0], expected(model, feeds))


def test_packed_weights_are_widened(convert):
    text = """g (float[2,8] x) => (float[2,3] y) {
        w = DequantizeLinear<axis = 0, block_size = 4>(q, s) y = MatMul(x, w) }"""
    model = parsed(text, 21, s=(2, 3))
    model.graph.initializer.append(
        helper.make_tensor("q", TensorProto.INT4, [8, 3], np.arange(24) % 16 - 8)
    )
    result = convert(model, "--opset=13")
    assert result.computes_the_same() and result.model.ir_version == 7
    assert "8 bits each" in result.notes and "no integer kernels" in result.notes


def test_what_differs_only_on_empty_tensors_is_said(convert):
    text = """g (float[n,m] x) => (float[m,n] y) {
        t = Transpose(x) s = Shape(%s) y = Reshape<allowzero = 1>(x, s) }"""
    assert "empty tensors" in convert(parsed(text % "t"), "--opset=13").notes
    assert "empty tensors" not in convert(parsed(text % "x"), "--opset=13").notes


def test_a_function_is_inlined_if_its_callers_decide_an_attribute(convert):
    text = """g (float[2,3,4] x) => (float[2,3,4] y) {
        a = local.F<along = 1>(x) y = local.F<along = 0>(a) }
        <domain: "local", opset_import: ["" : 18]> F <along> (p) => (q) {
            q = Softmax<axis: int = @along>(p) }"""
    result = convert(parsed(text), "--opset=12")
    assert result.computes_the_same() and "Inlined" in result.notes


@pytest.mark.parametrize("target", [12, 13, 18, 21])
def test_opsets_keep_all_that_is_not_a_node(convert, target):
    model = parsed(
        """g (float[n,1,4] x, bool flag) => (float[n,1] y) {
            [squeeze] s = Squeeze<axes = [1]>(x) soft = Softmax(s) f = local.F(soft)
            y = If(flag) <then_branch = t () => (float[n,1] a) { a = ReduceSum<axes = [1]>(f) },
                          else_branch = e () => (float[n,1] b) { b = ReduceMax<axes = [1]>(f) }> }
        <domain: "local", opset_import: ["" : 11]> F (p) => (q) {
            r = ReduceMean<axes = [0]>(p) q = Sub(p, r) }""",
        11,
    )
    model.graph.node[0].metadata_props.add(key="k", value="v")
    model.graph.input[0].doc_string = "the input"
    model.graph.quantization_annotation.add(tensor_name="s")
    result = convert(model, f"--opset={target}")
    assert (
        result.model.opset_import[0].version
        == result.model.functions[0].opset_import[0].version
        == target
    )
    assert result.nodes[0].metadata_props == model.graph.node[0].metadata_props
    assert result.model.graph.input == model.graph.input
    assert result.model.graph.quantization_annotation == model.graph.quantization_annotation
    assert result.model.ir_version == (10 if target == 21 else 8)
    assert all(result.computes_the_same(n=3, seed=seed) for seed in range(4))


def test_going_down_needs_constant_axes(convert, refusal, onnxscope, tmp_path):
    text = "g (float[1,3,1] x%s) => (float[1,3] y) { [squeeze] y = Squeeze(x, axes) }"
    assert convert(parsed(text % "", axes=np.array([2])), "--opset=11").computes_the_same()
    onnx.save(
        parsed(text % "", axes=np.array([2])),
        tmp_path / "e.onnx",
        save_as_external_data=True,
        size_threshold=0,
    )
    onnxscope("convert", tmp_path / "e.onnx", "-o", tmp_path / "old.onnx", "--opset=11")
    assert onnx.load(tmp_path / "old.onnx").graph.node[0].attribute[0].ints == [2]
    assert "“squeeze” cannot go" in refusal(parsed(text % ", int64[1] axes"), "--opset=11")
    assert "no such operator" in refusal(
        parsed("g (int32[2] x) => (int32[2] y) { y = BitwiseAnd(x, x) }"), "--opset=17"
    )


def test_a_loop_cannot_carry_a_sequence_below_opset_13(refusal):
    text = """g (float[2] x) => (float[?] y) <int64 n = {2}> { e = SequenceConstruct(x)
        [grow] all = Loop(n, "", e) <body = b (int64 i, bool c, seq(float[2]) s)
            => (bool d, seq(float[2]) t) { d = Identity(c) t = SequenceInsert(s, x) }>
        y = ConcatFromSequence<axis = 0>(all) }"""
    assert "“grow” cannot go" in refusal(parsed(text), "--opset=12")


def test_an_equivalent_that_the_target_lacks_too_is_refused(refusal):
    model = model_of("u = Cast<to = 1>(places) y = ScatterElements<axis = 3>(x, places, u)", 13)
    assert "no such operator" in refusal(model, "--opset=8")
