import ml_dtypes
import numpy as np
import onnx
import oracle
import pytest
from converting import parsed
from onnx import TensorProto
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
    text = f"g (float[{values.size}] x) => (float[{values.size}] y) {{ y = Add(x, w) }}"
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
    assert "“whole”, “wide”" in result.notes
    assert result.computes_the_same()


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
