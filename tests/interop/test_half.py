import json

import ml_dtypes
import numpy as np
import onnx
import oracle
import pytest
from converting import parsed
from onnx import TensorProto
from onnx.reference import ReferenceEvaluator
from random_models import SIZES, random_model

CHAIN = (
    "g (float[2,16] x) => (float[2,16] y) { [first] h = MatMul(x, a) [second] y = MatMul(h, b) }"
)


@pytest.mark.parametrize(
    ("flag", "dtype"), [("--fp16", np.float16), ("--bf16", ml_dtypes.bfloat16)]
)
@pytest.mark.parametrize("layout", ["--merge", "--split"])
def test_weights_are_rounded_as_numpy_does(convert, flag, dtype, layout):
    bits = np.random.default_rng(0).integers(0, 2**32, 300_001, np.uint32)
    bits[::3] &= 0xFFFF_F000  # Ties.
    bits[::9] &= 0xFFFF_8000
    values = bits.view(np.float32).copy()
    values[np.isnan(values) | (np.abs(values) > 65519)] = 65519
    values[:4] = [np.inf, -np.inf, -0.0, 2**-25]
    text = f"g (float[{values.size}] x) => (float y) {{ y = MatMul(x, w) }}"
    result = convert(parsed(text, w=values), flag, layout)
    assert result.weights["w"].tobytes() == values.astype(dtype).tobytes()


@pytest.mark.parametrize("seed", range(200, 215))
def test_random_models_compute_nearly_the_same(convert, seed):
    assert convert(random_model(seed), "--fp16").computes_the_same(2e-2, **SIZES[0])


def test_exported_models(convert, sample, decoder):
    assert convert(onnx.load(sample), "--fp16").computes_the_same(2e-2, batch=2)
    assert convert(onnx.load(decoder), "--fp16").computes_the_same(2e-2, batch=2, sequence=9)


def test_ends_keep_their_types_unless_asked(convert):
    model = parsed(CHAIN, a=(16, 16), b=(16, 16))
    assert convert(model, "--fp16").operators == {"Cast": 2, "MatMul": 2}
    result = convert(model, "--fp16", "--convert-io")
    assert result.operators == {"MatMul": 2}
    assert result.run({"x": np.ones((2, 16), np.float16)})[0].dtype == np.float16


def test_picked_nodes_and_sensitive_operators_stay(convert, refusal):
    model = parsed(CHAIN, a=(16, 16), b=(16, 16))
    weights = convert(model, "--fp16", "--keep-fp32", "second").weights
    assert (weights["a"].dtype, weights["b"].dtype) == (np.float16, np.float32)
    assert "“secnod”" in refusal(model, "--fp16", "--keep-fp32", "secnod")
    # The squares are past 65504.
    norm = """g (float[2,16] x) => (float[2,16] y) <float two = {2}> {
        h = MatMul(x, a) p = Pow(h, two) m = ReduceMean(p) r = Sqrt(m) y = Div(h, r) }"""
    result = convert(parsed(norm, a=np.eye(16, dtype=np.float32) * 900), "--fp16", "--store-shapes")
    types = {info.name: info.type.tensor_type.elem_type for info in result.model.graph.value_info}
    assert [types[name] for name in "hpmr"] == [TensorProto.FLOAT16] + [TensorProto.FLOAT] * 3


def test_values_out_of_range_are_kept_and_reported(convert):
    model = parsed(
        """g (float[1,4] x) => (float[1,4] y) <float epsilon = {1e-12}> {
            h = MatMul(x, w) masked = Add(h, mask) share = Softmax(masked)
            zero = Sub(h, h) divisor = Add(zero, epsilon) ratio = Div(zero, divisor)
                y = Add(share, ratio) }""",
        w=(4, 4),
        mask=np.full(4, np.finfo(np.float32).min),
    )
    result = convert(model, "--fp16", "--store-shapes")
    assert "Too large" in result.notes and "“mask”" in result.notes and "“epsilon”" in result.notes
    types = {info.name: info.type.tensor_type.elem_type for info in result.model.graph.value_info}
    assert types["masked"] == types["divisor"] == TensorProto.FLOAT
    assert result.weights["w"].dtype == np.float16
    assert result.computes_the_same(1e-2)
    assert "“mask”" in convert(model, "--bf16").notes


def test_a_clipped_norm_of_zero_gives_no_nan(convert):
    text = """g (float[1,4] x) => (float[1,4] y) <float least = {1e-12}> {
        r = Relu(x) n = ReduceL2(r) c = Clip(n, least) s = Shape(r) e = Expand(c, s)
        y = Div(r, e) }"""
    result = convert(parsed(text), "--fp16")
    assert result.run({"x": -np.ones((1, 4), np.float32)})[0].tolist() == [[0] * 4]


def test_a_cast_of_large_constants_stays_float32(convert):
    text = """g (float[1] x) => (float[3] y) {
        a = Cast<to = 1>(whole) b = Cast<to = 1>(wide) y = Concat<axis = 0>(x, a, b) }"""
    result = convert(parsed(text, whole=np.array([2**40]), wide=np.array([1e9])), "--fp16")
    assert "Nothing was converted" in result.notes and result.computes_the_same()


def test_existing_casts_and_fillings(convert):
    model = parsed(
        """g (float[2,4] x, bool[2,4] b, int64[4] i) =>
            (float[2,4] y, int64[2,4] whole, double[2,4] wide) {
            f = Cast<to = 1>(b) g = Cast<to = 1>(i) s = Shape(x) z = ConstantOfShape(s)
            k = Constant<value_floats = [1.0, 2.0, 3.0, 4.0]>() h = MatMul(x, w)
                like = CastLike(i, h)
            y = Sum(h, f, g, z, k, like) whole = Cast<to = 7>(f) wide = Cast<to = 11>(h) }""",
        w=(4, 4),
    )
    assert convert(model, "--fp16").computes_the_same(1e-2)


def test_subgraphs_and_functions(convert):
    model = parsed(
        """g (float[2,4] x, bool flag) => (float[2,4] y) <int64 n = {3}> {
            h = local.F(x, w)
            y = Loop(n, flag, h) <body = b (int64 i, bool c, float[2,4] s) =>
                (bool d, float[2,4] t) {
                d = Identity(c) m = MatMul(s, w) t = Add(m, h) }> }
        <domain: "local", opset_import: ["" : 18]> F (p, k) => (q) { q = MatMul(p, k) }""",
        w=(4, 4),
    )
    result = convert(model, "--fp16")
    assert result.weights["w"].dtype == np.float16
    feeds = oracle.feeds_for(model, {}) | {"flag": np.array(True)}
    np.testing.assert_allclose(
        result.run(feeds)[0], oracle.session(model).run(None, feeds)[0], rtol=2e-2
    )


def test_bfloat16_goes_only_where_the_opset_has_it(convert, refusal):
    text = "g (float[1,2,4] x) => (float[1,2,4] y) { y = Conv(x, w) }"
    result = convert(parsed(text, w=(2, 2, 1)), "--bf16")
    assert "no bfloat16 for 1 Conv" in result.notes
    assert (
        convert(parsed(text, w=(2, 2, 1)), "--bf16", "--opset=22").weights["w"].dtype
        == ml_dtypes.bfloat16
    )
    assert "opset from 13" in refusal(parsed(text, 11, w=(2, 2, 1)), "--bf16")


def in_true_half(model, feeds):
    """ONNX Runtime's CPU build would run much of it in float32."""
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(model).run(None, feeds)


def require_true_half(result, feeds, tolerance=2e-2):
    wanted = oracle.session(result.source).run(None, feeds)
    for got in (in_true_half(result.model, feeds), result.run(feeds)):
        for old, new in zip(wanted, got, strict=True):
            np.testing.assert_allclose(new, old, tolerance, tolerance, strict=True)


NUMBERS = {
    "eye": np.eye(8, dtype=np.float32),
    "last": np.array([-1]),
    "bank": (8, 8),
    "near": np.full(8, 1.0001, np.float32),
    "twenty": np.float32(20),
    "x2": np.float32(500),
    "tiny": np.float32(1e-12),
    "big": np.float32(7680),
    "half": np.float32(-0.5),
    "odd": np.float32([1, 1.1]),
    "rates": (10000 ** -(np.arange(8) / 8)).astype(np.float32),
}
NORMALISED = "r = Add(v, tiny) s = Sqrt(r) n = Div(h, s)"
FLOWS = {
    "square": f"p = Mul(h, h) v = ReduceMean(p, last) {NORMALISED}",
    "product of twins": f"a = Abs(h) b = Abs(h) p = Mul(a, b) v = ReduceSum(p, last) {NORMALISED}",
    "dot product": f'd = Einsum<equation = "bi,bi->b">(h, h) v = Unsqueeze(d, last) {NORMALISED}',
    "inverse root": "p = Mul(h, h) v = ReduceMean(p, last) i = Pow(v, half) n = Mul(h, i)",
    "filter bank": "p = Mul(h, h) m = MatMul(p, bank) n = Log(m)",
    "log of a sum": "t = Tanh(h) u = Mul(t, twenty) s = Softmax(u) "
    "n = ReduceLogSum<noop_with_empty_axes=1>(s)",
    "log of a share": "t = Tanh(h) u = Mul(t, twenty) s = Softmax(u) n = Log(s)",
    "fourier features": "a = MatMul(x, bank) n = Cos(a)",
    "fed mask": "t = Tanh(h) m = Mul(x, x2) a = Add(t, m) n = Softmax(a)",
    "unit length": "n = LpNormalization(h)",
    "offset": "s = Sigmoid(h) o = Add(s, big) n = Sub(o, big)",
    "index": """f = Cast<to = 1>(ids) r = Floor(f) i = Cast<to = 7>(r)
        e = Equal(i, ids) n = Cast<to = 1>(e)""",
    "angle": 'f = Cast<to = 1>(ids) a = Einsum<equation = "bi,i->bi">(f, rates) n = Sin(a)',
    "threshold": "o = Mul(x, near) l = Less(o, x) n = Cast<to = 1>(l)",
    "scale": 'a = Abs(odd) u = Resize(x, "", a) t = Tanh(u) n = Mul(t, rates)',
}


@pytest.mark.parametrize("case", FLOWS)
def test_what_needs_float32_keeps_it_between_half_layers(convert, case):
    text = f"""g (float[4,8] x, int64[4,8] ids) => (float[4,8] y) {{
        h = MatMul(x, eye) {FLOWS[case]} y = MatMul(n, w) }}"""
    result = convert(parsed(text, w=(8, 8), **NUMBERS), "--fp16")
    assert result.weights["w"].dtype == np.float16
    random = np.random.default_rng(0)
    x = random.normal(0, 400, (4, 8)).astype(np.float32)
    require_true_half(result, {"x": x, "ids": random.integers(2049, 9000, (4, 8))})


def test_the_features_of_a_tree_stay_exact_through_layers(convert):
    text = """g (float[n,8] x) => (float[n,8] y, float[n,8] z) { h = MatMul(x, a)
        y = ai.onnx.ml.Binarizer<threshold = 0.5>(h) z = MatMul(x, b) }"""
    model = parsed(text, a=(8, 8), b=(8, 8))
    model.opset_import.add(domain="ai.onnx.ml", version=1)
    weights = convert(model, "--fp16").weights
    assert (weights["a"].dtype, weights["b"].dtype) == (np.float32, np.float16)


def test_quantized_layers_are_left_alone(convert):
    text = """g (float[2,32] x) => (float[2,?] y) {
        q = QuantizeLinear(x, s) d = DequantizeLinear(q, s)
        v = DequantizeLinear(packed, s) [int8] h = MatMul(d, v) y = MatMul(h, w) }"""
    parts = {"s": np.float32(0.02), "packed": np.ones((32, 32), np.int8)}
    result = convert(parsed(text, w=(32, 32), **parts), "--fp16")
    assert [list(node.input) for node in result.nodes if node.name == "int8"] == [["d", "v"]]
    assert result.weights["w"].dtype == np.float16
    parts["packed"] = np.ones((32, 4096), np.int8)
    model = parsed(text.replace("MatMul(h, w)", "Mul(h, w)"), w=(2, 1), **parts)
    result = convert(model, "--fp16")
    assert result.model == model and "most weights are quantized" in result.notes


@pytest.mark.parametrize("ends", [[], ["--convert-io"]])
def test_one_half_type_becomes_the_other(convert, ends):
    text = "g (bfloat16[2,8] x) => (bfloat16[2,8] y) { h = MatMul(x, w) y = Tanh(h) }"
    weights = np.random.default_rng(0).normal(size=(8, 8)).astype(ml_dtypes.bfloat16)
    result = convert(parsed(text, w=weights), "--fp16", "--check-outputs", *ends)
    np.testing.assert_array_equal(result.weights["w"], weights.astype(np.float16), strict=True)
    kind = TensorProto.FLOAT16 if ends else TensorProto.BFLOAT16
    assert result.model.graph.output[0].type.tensor_type.elem_type == kind


def test_weights_that_are_listed_as_inputs(convert):
    text = "g (float[2,4] x) => (float[2,4] y) { h = Gemm(x, a, c) y = Gemm(h, b, d) }"
    model = parsed(text, a=(4, 4), b=(4, 4), c=(4,), d=(4,))
    listed = [
        onnx.helper.make_tensor_value_info(t.name, 1, t.dims) for t in model.graph.initializer
    ]
    model.graph.input.extend(listed[:1])
    result = convert(model, "--fp16")
    assert result.notes.startswith("First remove") and result.operators["Cast"] == 2
    model.graph.input.extend(listed[1:])
    result = convert(model, "--fp16")
    assert result.notes.startswith("Removed 4") and result.operators["Cast"] == 2
    assert {weight.dtype.name for weight in result.weights.values()} == {"float16"}


def test_calibration_keeps_only_the_nodes_that_need_it(convert, refusal, tmp_path):
    text = """g (float[1,4] x) => (float[1,4] y, float[1,4] z) { [plain] a = MatMul(x, u)
        [grow] b = MatMul(a, up) [shrink] c = MatMul(b, down) [after] y = MatMul(c, v)
        [cancel] z = MatMul(x, close) }"""
    eye = np.eye(4, dtype=np.float32)
    close = np.float32([[100.01, -100, 0, 0]] * 4).T.copy()
    model = parsed(text, u=eye, up=eye * 900, down=eye / 900, v=eye, close=close)
    folder, samples = tmp_path / "samples", [np.full((1, 4), n, np.float32) for n in (1, 200)]
    folder.mkdir()
    assert "has no samples" in refusal(model, "--fp16", "--calibration", folder)
    np.save(folder / "a.npy", samples[0][0])
    np.savez(folder / "b.npz", x=samples[1])
    (folder / "notes.txt").write_text("not a sample")
    result = convert(model, "--fp16", "--calibration", folder, "--check-outputs")
    kept = {name for name, weight in result.weights.items() if weight.dtype == np.float32}
    assert kept == {"up", "down", "close"} and result.report["check"]["runs"] == 2
    assert (
        "against overflow: “grow”, “shrink”" in result.notes
        and "accuracy: “cancel”" in result.notes
    )
    for x in samples:
        require_true_half(result, {"x": x}, 1e-2)
    loose = convert(model, "--fp16", "--calibration", folder, "--max-error=5")
    assert loose.weights["close"].dtype == np.float16


@pytest.mark.parametrize(("flag", "ulp"), [("--fp16", 2**-10), ("--bf16", 2**-7)])
@pytest.mark.parametrize("seed", range(4))
def test_the_check_rounds_as_the_reference_evaluator_does(
    convert, onnxscope, tmp_path, flag, ulp, seed
):
    # Each step is one rounding, and the differences of large numbers show them all.
    text = """g (float[64] x) => (float[64] y) { a = Mul(x, u) b = Add(a, v) c = Mul(b, b2)
        d = Sub(c, v) e = Abs(d) y = Div(e, u) }"""
    random = np.random.default_rng(seed)
    u, x = (random.uniform(0.5, 2, 64).astype(np.float32) for _ in "ux")
    v, b2 = random.uniform(300, 900, 64).astype(np.float32), np.ones(64, np.float32)
    result = convert(parsed(text, u=u, v=v, b2=b2), flag)
    [rounded] = in_true_half(result.model, {"x": x})
    assert np.abs(rounded - x).max() > 50 * ulp
    onnx.save(
        parsed("g (float[64] x) => (float[64] y) { y = Identity(c) }", c=rounded),
        tmp_path / "c.onnx",
    )
    np.save(tmp_path / "x.npy", x)
    flags = ["--input", tmp_path / "x.npy", "--atol=0", "--rtol=0", "--json"]
    report = json.loads(onnxscope("compare", tmp_path / "c.onnx", result.path, *flags).stdout)
    assert report["outputs"][0]["elements"] == 64
