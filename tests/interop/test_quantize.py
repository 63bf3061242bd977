"""Each scheme's result is judged by ONNX Runtime, the onnx checker and numpy."""

import collections
import json

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import oracle
import pytest
from converting import parsed
from onnx.reference import ReferenceEvaluator

# The largest relative error of one layer on normal numbers.
SCHEMES = {"int8-weights": 0.015, "int8-dynamic": 0.03, "int4-weights": 0.15, "int8": 0.05}
TARGETS = [(scheme, "onnxruntime") for scheme in SCHEMES] + [
    (scheme, "tensorrt") for scheme in ("int8", "int8-weights", "int4-weights")
]


def normal(*shape, seed=0, dtype=np.float32):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def error_of(found, expected):
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    assert found.shape == expected.shape
    return np.linalg.norm(found - expected) / np.linalg.norm(expected - expected.mean())


def output_error(result, feeds, is_fused=True):
    """Both as it is written, and as ONNX Runtime fuses it."""
    expected = oracle.session(result.source).run(None, feeds)
    fused = onnxruntime.InferenceSession(result.path).run(None, feeds)
    return max(map(error_of, result.run(feeds) + fused, expected * (2 if is_fused else 1)))


def kernels_of(result):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(result.path.with_name("optimised.onnx"))
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    onnxruntime.InferenceSession(result.path, options)
    nodes = onnx.load(options.optimized_model_filepath).graph.node
    return collections.Counter(node.op_type for node in nodes)


def types_of(result):
    return {layer["node"]: layer["type"] for layer in result.report["layers"]}


@pytest.fixture
def samples(tmp_path):
    def write(make, count=8):
        folder = tmp_path / "samples"
        folder.mkdir(exist_ok=True)
        for seed in range(count):
            np.savez(folder / f"{seed:03}.npz", **make(seed))
        return "--calibration", folder

    return write


@pytest.fixture
def quantize(convert, samples):
    """Every layer, with samples only where the scheme needs them."""

    def run(model, scheme, *flags):
        if scheme == "int8":
            flags += (*samples(lambda seed: oracle.feeds_for(model, {}, seed)), "--no-search")
        return convert(model, "--quantize", scheme, *flags)

    return run


BRANCHES = """(float[40,70] x, bool c) => (float[40,50] y) { y = If(c) <
    then_branch = a () => (float[40,50] p) { p = MatMul(x, w) },
    else_branch = b () => (float[40,50] q) { n = Neg(x) q = MatMul(n, w) }> }"""
LAYERS = {
    "odd sizes": ("(float[40,37] x) => (float[40,51] y) { y = MatMul(x, w) }", (37, 51)),
    "batched": ("(float[4,10,96] x) => (float[4,10,50] y) { y = MatMul(x, w) }", (96, 50)),
    "stack of matrices": (
        "(float[4,10,96] x) => (float[4,10,50] y) { y = MatMul(x, w) }",
        (4, 96, 50),
    ),
    "gemm": ("(float[40,70] x) => (float[40,50] y) { y = Gemm(x, w, b) }", (70, 50)),
    "turned gemm": (
        """(float[70,40] x) => (float[40,50] y) {
            y = Gemm<transA=1, transB=1, alpha=0.5, beta=3.0>(x, w, b) }""",
        (50, 70),
    ),
    "gemm without bias": (
        "(float[40,70] x) => (float[40,50] y) { y = Gemm<transB=1>(x, w) }",
        (50, 70),
    ),
    "transposed": (
        "(float[40,70] x) => (float[40,50] y) { t = Transpose(w) y = MatMul(x, t) }",
        (50, 70),
    ),
    "used twice": (
        """(float[40,70] x, float[40,70] z) => (float[40,50] y) {
            p = MatMul(x, w) q = Gemm(z, w, b) y = Add(p, q) }""",
        (70, 50),
    ),
    "used both ways": (
        """(float[40,70] x, float[40,50] z) => (float[40,50] y, float[40,70] v) {
            y = MatMul(x, w) v = Gemm<transB=1>(z, w) }""",
        (70, 50),
    ),
    "turned and read as it is": (
        """(float[40,70] x) => (float[40,50] y, float[50,70] v) {
            t = Transpose(w) y = MatMul(x, t) m = ReduceMax(x) v = Mul(w, m) }""",
        (50, 70),
    ),
    "in branches": (BRANCHES, (70, 50)),
    "bias in an Add": (
        "(float[4,10,70] x) => (float[4,10,50] y) { p = MatMul(x, w) y = Add(p, b) }",
        (70, 50),
    ),
    "weight on the left": ("(float[70,40] x) => (float[50,40] y) { y = MatMul(w, x) }", (50, 70)),
    "einsum": (
        '(float[40,70] x) => (float[40,50] y) { y = Einsum<equation="nk,ok->no">(x, w) }',
        (50, 70),
    ),
    "conv": (
        "(float[2,6,9,9] x) => (float[2,50,7,7] y) { y = Conv<group=2>(x, w, b) }",
        (50, 3, 3, 3),
    ),
    "transposed conv": (
        "(float[2,6,5,5] x) => (float[2,50,7,7] y) { y = ConvTranspose(x, w, b) }",
        (6, 50, 3, 3),
    ),
}


@pytest.mark.parametrize(("scheme", "target"), TARGETS)
@pytest.mark.parametrize("layer", LAYERS)
def test_every_kind_of_layer(quantize, layer, scheme, target):
    text, shape = LAYERS[layer]
    biases = {"b": normal(50)} if ", b)" in text else {}
    model = parsed("g " + text, w=normal(*shape), **biases)
    result = quantize(model, scheme, "--target", target)
    assert set(types_of(result).values()) <= {"int8", "int4"}
    floats = [array.size for array in result.weights.values() if array.dtype == np.float32]
    assert max(floats) < np.prod(shape) / 8 or (layer, scheme) == (
        "turned and read as it is",
        "int8",
    )
    for seed in (20, 21, 23):
        feeds = oracle.feeds_for(model, {}, seed)
        assert 0 < output_error(result, feeds, target != "tensorrt") < SCHEMES[scheme]


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("width", [37, 64])
def test_a_tied_embedding(convert, samples, scheme, width):
    text = f"""g (int64[2,30] ids) => (float[2,30,{width}] e, float[2,30,101] y) {{
        e = Gather(w, ids) t = Transpose(w) y = MatMul(e, t) }}"""

    def feeds(seed):
        return {"ids": np.random.default_rng(seed).integers(-101, 101, (2, 30))}

    flags = (*samples(feeds), "--no-search") if scheme == "int8" else ()
    result = convert(parsed(text, w=normal(101, width)), "--quantize", scheme, *flags)
    assert output_error(result, feeds(30)) < 1.5 * SCHEMES[scheme]
    # Simplifying, which int8 does first, folds a Transpose as small as this.
    share = 0.2 if (scheme, width) == ("int4-weights", 64) else 0.6 if scheme == "int8" else 0.45
    assert sum(len(t.raw_data) for t in result.model.graph.initializer) < share * 4 * 101 * width


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_constant_node_in_an_old_opset(quantize, scheme):
    model = parsed("g (float[40,70] x) => (float[40,50] y) { y = MatMul(x, w) }", opset=9)
    value = onnx.numpy_helper.from_array(normal(70, 50))
    model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["w"], value=value))
    result = quantize(model, scheme)
    assert "opset 9 to 13" in result.notes
    assert result.operators["Constant"] == 0
    assert 0 < output_error(result, oracle.feeds_for(model, {}, 20)) < SCHEMES[scheme]


@pytest.mark.parametrize(("scheme", "target"), TARGETS)
def test_float16_weights(quantize, scheme, target):
    text = "g (float16[40,70] x) => (float16[40,50] y) { y = MatMul(x, w) }"
    model = parsed(text, w=normal(70, 50, dtype=np.float16))
    result = quantize(model, scheme, "--target", target)
    feeds = oracle.feeds_for(model, {}, 20)
    assert 0 < output_error(result, feeds, target != "tensorrt") < SCHEMES[scheme]


@pytest.mark.parametrize(
    ("scheme", "target"), [("int8-weights", "onnxruntime"), ("int4-weights", "tensorrt")]
)
def test_bfloat16_weights(quantize, scheme, target):
    weight = normal(70, 50, dtype=ml_dtypes.bfloat16)
    text = "g (bfloat16[70,70] x) => (bfloat16[70,50] y) { y = MatMul(x, w) }"
    result = quantize(parsed(text, 21, w=weight), scheme, "--target", target)
    # ONNX Runtime has no such MatMul for the CPU.
    (found,) = ReferenceEvaluator(result.model).run(None, {"x": np.eye(70, dtype=weight.dtype)})
    assert 0 < error_of(found, weight) < SCHEMES[scheme]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("scheme", ["int8-weights", "int4-weights"])
def test_the_reported_error_is_that_of_the_stored_weight(convert, scheme, seed):
    random = np.random.default_rng(seed)
    depth, width = random.integers(9, 700, 2)
    weight = normal(depth, width) * np.exp(random.normal(0, 2, width)).astype(np.float32)
    weight[:, 0] = weight[: depth // 2, 1] = 0
    weight[:, 2] = np.abs(weight[:, 2]) + 1
    node = "Gemm<transB=1>" if seed % 2 else "MatMul"
    text = f"g (float[n,{depth}] x) => (float[n,{width}] y) {{ y = {node}(x, w) }}"
    flags = ("--block-size", 16 << seed % 5) if scheme == "int4-weights" else ()
    model = parsed(text, w=weight.T.copy() if seed % 2 else weight)
    result = convert(model, "--quantize", scheme, *flags)
    (stored,) = result.run({"x": np.eye(depth, dtype=np.float32)})
    assert not stored[weight == 0].any()
    error = np.linalg.norm(stored - weight) / np.linalg.norm(weight)
    assert result.report["layers"][0]["error"] == pytest.approx(error, rel=1e-3)
    errors = np.linalg.norm(stored - weight, axis=0)
    assert (errors <= SCHEMES[scheme] * 1.3 * np.linalg.norm(weight, axis=0)).all()
    assert "not measured on real data" in result.notes
    assert result.report["output_error"] is None


def test_large_weights_are_rounded_in_several_slabs(convert):
    first, second = normal(1100, 12001), normal(2100, 1100)
    text = """g (float[n,1100] x) => (float[n,12001] y, float[n,2100] z) {
        y = MatMul(x, a) z = Gemm<transB=1>(x, b) }"""
    for scheme in ("int4-weights", "int8-dynamic"):
        result = convert(parsed(text, a=first, b=second), "--quantize", scheme)
        x = normal(64, 1100)
        for found, expected in zip(result.run({"x": x}), (x @ first, x @ second.T), strict=True):
            errors = np.linalg.norm(found - expected, axis=0) / np.linalg.norm(expected, axis=0)
            assert errors.max() < SCHEMES[scheme]


TWO_LAYERS = """g (float[40,64] x) => (float[40,64] y, float[40,64] z) {
    [first] y = MatMul(x, a) [second] z = MatMul(x, b) }"""


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("spoilt", [np.nan, -np.inf])
def test_a_weight_that_is_not_finite_is_left_alone(quantize, scheme, spoilt):
    weight = normal(64, 64, seed=1)
    weight[63, 5] = spoilt
    result = quantize(parsed(TWO_LAYERS, a=normal(64, 64), b=weight), scheme)
    assert result.weights["b"].tobytes() == weight.tobytes()
    assert types_of(result)["second"] == "float32" != types_of(result)["first"]
    assert "NaN or an infinity: “b”" in result.notes


@pytest.mark.parametrize("first", SCHEMES)
def test_a_quantized_model_is_refused(quantize, refusal, first):
    once = quantize(parsed(TWO_LAYERS, a=normal(64, 64), b=normal(64, 64, seed=1)), first).model
    for again in ("int8-weights", "int4-weights"):
        assert "quantized already" in refusal(once, "--quantize", again)


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["int8"], "int8 needs samples"),
        (["int3"], "Choose one of int8, "),
        (["int4-weights", "--block-size", "48"], "Choose 16, 32"),
        (["int8-weights", "--block-size", "32"], "Only int4-weights has blocks"),
        (["int8-dynamic", "--target", "tensorrt"], "TensorRT has neither"),
        (["int4-weights", "--target", "tensorrt", "--block-size", "32"], "64 or 128"),
        (["int8-weights", "--calibrate-by", "range"], "Only int8 has ranges"),
        (["int8-weights", "--keep-fp32", "MatMul"], "Every layer is kept"),
        (["int8-weights", "--max-error", "0.1"], "measured on samples"),
        (["int8-weights", "--keep-int8", "third"], "no node or operator “third”"),
    ],
)
def test_refusals(refusal, flags, reason):
    assert reason in refusal(parsed(TWO_LAYERS, a=(64, 64), b=(64, 64)), "--quantize", *flags)


def test_named_layers_are_kept(quantize):
    model = parsed(TWO_LAYERS, a=normal(64, 64), b=normal(64, 64, seed=1))
    result = quantize(model, "int4-weights", "--keep-int8", "first", "--keep-fp32", "z")
    assert types_of(result) == {"first": "int8", "second": "float32"}
    assert result.weights["b"].tobytes() == normal(64, 64, seed=1).tobytes()


def test_each_call_of_a_function_is_a_layer_of_its_own(quantize):
    text = """g (float[40,64] x) => (float[40,64] y) {
        [one] h = local.F(x, a) [two] y = local.F(h, b) }
        <domain: "local", opset_import: ["" : 18]> F (x, w) => (y) { [product] y = MatMul(x, w) }"""
    model = parsed(text, a=normal(64, 64), b=normal(64, 64, seed=1))
    result = quantize(model, "int4-weights", "--keep-fp32", "b")
    assert types_of(result) == {"one/product": "int4", "two/product": "float32"}


@pytest.mark.parametrize(("bias", "is_fused"), [((1, 50), True), ((50,), True), ((40, 50), False)])
def test_a_layer_is_said_to_compute_in_integers_only_if_it_does(quantize, bias, is_fused):
    result = quantize(parsed("g " + LAYERS["gemm"][0], w=normal(70, 50), b=bias), "int8")
    assert result.report["layers"][0]["computes_in_integers"] == is_fused
    assert kernels_of(result)["QGemm"] == is_fused


def test_int8_runs_in_integer_kernels(quantize, sample):
    model = onnx.load(sample)
    for value in (*model.graph.input, *model.graph.output):
        value.type.tensor_type.shape.dim[0].dim_value = 2
    result = quantize(model, "int8")
    kernels = kernels_of(result)
    assert kernels["QLinearConv"] == result.operators["Conv"] > 2
    assert not kernels.keys() & {"Conv", "FusedConv", "Gemm", "MatMul", "BatchNormalization"}
    assert output_error(result, oracle.feeds_for(model, {}, 20)) < 0.1


@pytest.mark.parametrize("batch", ["2", "n"])
def test_a_linear_layer_runs_in_an_integer_kernel(convert, samples, batch):
    text = (
        f"g (float[{batch},9,64] x) => (float[{batch},9,50] y) {{ p = MatMul(x, w) y = Add(p, b) }}"
    )
    flags = samples(lambda seed: {"x": normal(2, 9, 64, seed=seed)})
    result = convert(parsed(text, w=normal(64, 50), b=(50,)), "--quantize", "int8", *flags)
    assert kernels_of(result)["MatMulIntegerToFloat"] == 1


def test_a_pool_with_dilations_of_one(quantize):
    text = """g (float[1,8,9,9] x) => (float[1,8,8,8] y) { c = Conv(x, a)
        p = AveragePool<kernel_shape=[2,2], dilations=[1,1]>(c) y = Conv(p, b) }"""
    model = parsed(text, 19, a=normal(8, 8, 1, 1), b=normal(8, 8, 1, 1, seed=1))
    assert kernels_of(quantize(model, "int8"))["QLinearAveragePool"] == 1


@pytest.mark.parametrize("before", ["Relu", "Transpose<perm=[0,1,3,2]>"])
@pytest.mark.parametrize("step", [1, 2])
def test_a_dilated_pool_between_quantized_layers_still_runs(quantize, before, step):
    text = f"""g (float[1,8,9,9] x) => (float[1,8,h,w] y) {{ c = Conv(x, a) t = {before}(c)
        p = AveragePool<kernel_shape=[2,2], dilations=[{step},{step}]>(t) y = Conv(p, b) }}"""
    model = parsed(text, 19, a=normal(8, 8, 1, 1), b=normal(8, 8, 1, 1, seed=1))
    assert output_error(quantize(model, "int8"), {"x": normal(1, 8, 9, 9)}) < 0.1


def test_a_cache_in_float16_may_grow(convert, samples):
    text = """g (float16[1,s,32] x, float16[1,2,p,16] k, float16[1,2,p,16] v, int32[1] n, int32 t)
        => (float16[1,s,32] y, float16[1,2,t,16] keys, float16[1,2,t,16] values) { q = MatMul(x, w)
        h, ks, vs =
            com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=2>(q, x, x, k, v, n, t)
        y, keys, values =
            com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=2>(h, x, x, k, v, n, t) }"""
    model = parsed(text, w=normal(32, 32, dtype=np.float16) / 6)
    for name in ("ks", "vs"):
        model.graph.output.add().CopyFrom(model.graph.output[1])
        model.graph.output[-1].name = name
    feeds = {"x": normal(1, 1, 32, dtype="e"), "n": np.array([5], "i"), "t": np.array(6, "i")}
    feeds |= dict.fromkeys("kv", normal(1, 2, 5, 16, dtype="e"))
    result = convert(model, "--quantize", "int8", *samples(lambda _: feeds, 2))
    assert output_error(result, feeds) < 0.05


def test_recurrent_weights_are_stored_as_int8(quantize):
    text = "g (float[5,2,40] x) => (float[5,1,2,32] y) { y = LSTM<hidden_size=32>(x, w, r) }"
    model = parsed(text, w=normal(1, 128, 40) / 6, r=normal(1, 128, 32) / 6)
    result = quantize(model, "int8-weights")
    assert result.operators["DequantizeLinear"] == 2
    assert 0 < output_error(result, oracle.feeds_for(model, {})) < 0.02


def test_a_table_of_ids_stays_exact_and_is_noted(convert):
    text = """g (int64[3] i, float[3,64] x) => (int64[3,64] ids, float[3,64] y) {
        r = Gather(table, i) ids = Cast<to=7>(r) y = MatMul(x, w) }"""
    table = np.arange(6400, dtype=np.float32).reshape(100, 64)
    result = convert(parsed(text, table=table, w=normal(64, 64)), "--quantize", "int8-weights")
    assert result.weights["table"].tobytes() == table.tobytes()
    assert "25.0 KiB of floats are not quantized. They are read by “Gather”" in result.notes


def test_products_do_not_saturate(convert, samples):
    """Without VNNI, two products of 255 and 127 would not fit 16 bits."""
    text = "g (float[8,64] x) => (float[8,64] y) { y = MatMul(x, w) }"
    model = parsed(text, w=np.ones((64, 64), np.float32) * np.linspace(1, 2, 64, dtype="f"))
    feeds = {"x": np.ones((8, 64), np.float32)}
    for flags in (["int8-dynamic"], ["int8", *samples(lambda _: feeds), "--no-search"]):
        result = convert(model, "--quantize", *flags)
        assert output_error(result, feeds) < 0.01
        (codes,) = (array for array in result.weights.values() if array.ndim == 2)
        assert codes.dtype == np.uint8 or np.abs(codes).max() <= 64


@pytest.mark.parametrize("scheme", ["int8", "int8-weights", "int4-weights"])
def test_results_for_tensorrt_get_no_warning(quantize, onnxscope, sample, scheme):
    model = onnx.load(sample)
    for value in (*model.graph.input, *model.graph.output):
        value.type.tensor_type.shape.dim[0].dim_value = 2
    result = quantize(model, scheme, "--target", "tensorrt")
    report = json.loads(onnxscope("check", result.path, "--tensorrt", "11.1", "--json").stdout)
    assert [f for f in report["findings"] if f["severity"] in ("warning", "error")] == []
    points = [n.input[2] for n in result.nodes if "Linear" in n.op_type and len(n.input) > 2]
    assert points and not any(result.weights[name].any() for name in points)


def fragile_chain():
    """The third layer's input has one channel that dwarfs the others, and that it ignores."""
    weights = {f"w{i}": normal(96, 96, seed=i) / 10 for i in range(5)}
    weights["w2"][0] = 0
    loud = np.zeros(96, np.float32)
    loud[0] = 3000
    text = """g (float[20,96] x) => (float[20,96] y) {
        [l0] a = MatMul(x, w0) [l1] b = MatMul(a, w1) s = Sin(b) t = Mul(s, loud) c = Add(b, t)
        [l2] d = MatMul(c, w2) [l3] e = MatMul(d, w3) [l4] y = MatMul(e, w4) }"""
    return parsed(text, loud=loud, **weights)


@pytest.mark.parametrize("scheme", ["int8", "int8-dynamic"])
def test_the_layer_that_does_the_harm_is_found(convert, samples, scheme):
    model = fragile_chain()
    flags = ("--quantize", scheme, *samples(lambda seed: oracle.feeds_for(model, {}, seed)))
    unseen = oracle.feeds_for(model, {}, 99)
    naive = convert(model, *flags, "--no-search")
    assert output_error(naive, unseen) > 0.5
    assert "above the 0.1" in naive.notes

    result = convert(model, *flags)
    layers = result.report["layers"]
    assert [layer["node"] for layer in layers if not layer["computes_in_integers"]] == ["l2"]
    assert max(layers, key=lambda layer: layer["error"])["node"] == "l2"
    assert result.report["output_error"] == pytest.approx(output_error(result, unseen), rel=0.25)
    assert result.report["latency"]["before"] > 0 < result.report["latency"]["after"]

    strict = convert(model, *flags, "--max-error", 0.012)
    assert output_error(strict, unseen) < 0.014
    assert strict.path.stat().st_size > 1.3 * 5 * 96 * 96


@pytest.mark.parametrize("flags", [["int8-weights"], ["int4-weights", "--keep-int8", "MatMul"]])
def test_the_runtime_does_not_round_the_input_of_an_int8_weight(convert, flags):
    model = fragile_chain()
    result = convert(model, "--quantize", *flags)
    assert output_error(result, oracle.feeds_for(model, {})) < 0.03


def test_a_mask_does_not_hide_the_error(convert, samples):
    text = "g (float[40,64] x) => (float[40,64] y) { p = MatMul(x, w) y = Where(keep, p, low) }"
    model = parsed(text, w=normal(64, 64), keep=np.arange(64) % 3 > 0, low=np.float32(-1e9))
    flags = samples(lambda seed: oracle.feeds_for(model, {}, seed))
    result = convert(model, "--quantize", "int4-weights", *flags, "--no-search")
    assert result.report["output_error"] == pytest.approx(0.08, abs=0.01)


def test_an_error_that_cannot_be_met_is_refused(refusal, samples):
    model = fragile_chain()
    flags = samples(lambda seed: oracle.feeds_for(model, {}, seed))
    assert "No layer can be" in refusal(model, "--quantize", "int8", *flags, "--max-error", 1e-6)


def test_the_error_covers_samples_that_calibration_has_not_seen(convert, samples):
    model = parsed(TWO_LAYERS, a=normal(64, 64), b=normal(64, 64, seed=1))
    flags = samples(lambda seed: {"x": normal(40, 64, seed=seed) * (30 if seed % 2 else 1)})
    assert convert(model, "--quantize", "int8", *flags, "--no-search").report["output_error"] > 0.5


def test_small_scores_beside_large_boxes_count(convert, samples):
    text = """g (float[40,64] x) => (float[128,40] y) {
        [boxes] p = MatMul(x, a) [scores] q = MatMul(x, b) j = Concat<axis=-1>(p, q)
        y = Transpose(j) }"""
    model = parsed(text, a=normal(64, 64) * 1000, b=normal(64, 64, seed=1))
    flags = ("--keep-fp32", "boxes", *samples(lambda seed: oracle.feeds_for(model, {}, seed)))
    result = convert(model, "--quantize", "int4-weights", *flags, "--max-error", 0.03)
    assert types_of(result)["scores"] == "int8"


@pytest.mark.parametrize("layer", ["Conv<group=2>", "Gemm", "Gemm<transB=1>"])
def test_biases_make_up_for_the_mean_error(convert, samples, layer):
    ones = ",1,1" if "Conv" in layer else ""
    text = f"g (float[50,64{ones}] x) => (float[50,40{ones}] y) {{ y = {layer}(x, w) }}"
    shape = (40, 32, 1, 1) if ones else (40, 64) if "transB" in layer else (64, 40)
    model = parsed(text, w=normal(*shape))

    def feeds(seed):
        return {"x": (normal(50, 64, seed=seed) + 100 * normal(64)).reshape(50, 64, *shape[2:])}

    plain = output_error(convert(model, "--quantize", "int8-weights"), feeds(99))
    result = convert(model, "--quantize", "int8-weights", *samples(feeds))
    assert error_of(result.run(feeds(99)), oracle.session(model).run(None, feeds(99))) < plain / 20


def test_ways_to_choose_a_range(convert, samples):
    model = parsed("g (float[4000,64] x) => (float[4000,64] y) { y = MatMul(x, w) }", w=(64, 64))

    def feeds(seed):
        x = np.random.default_rng(seed).uniform(0, 1, (4000, 64)).astype(np.float32)
        x[0, 0] = 50
        return {"x": x}

    def highest(how):
        flags = ("--calibrate-by", how, "--no-search", *samples(feeds, 2))
        return 255 * convert(model, "--quantize", "int8", *flags).weights["x_scale"]

    assert highest("range") == pytest.approx(50)
    assert highest("percentile") == pytest.approx(1, abs=0.06)
    # Clipping one value in 256,000 to r costs (50 - r)², and rounding the others (r / 255)² / 12.
    assert highest("least-error") == pytest.approx(50 / (1 + 256_000 / 255**2 / 12), abs=1)


def test_an_input_that_the_samples_lack(convert, refusal, samples):
    text = (
        "g (float[40,64] x, float gain) => (float[40,64] y) { s = Mul(x, gain) y = MatMul(s, w) }"
    )
    model = parsed(text, w=normal(64, 64))
    flags = ("--quantize", "int8", *samples(lambda seed: {"x": normal(40, 64, seed=seed)}))
    assert "“gain”" in refusal(model, *flags)
    result = convert(model, *flags, "--calibration-input", "gain=100")
    assert output_error(result, {"x": normal(40, 64, seed=99), "gain": np.array(100, "f")}) < 0.05
