import numpy as np
import onnx
import pytest
from converting import parsed
from random_models import SIZES, random_model

FUNCTION = '<domain: "local", opset_import: ["" : 18]>'


@pytest.mark.parametrize("seed", range(100, 130))
def test_random_models_compute_the_same(convert, seed):
    model = random_model(seed)
    result = convert(model, "--simplify")
    assert result.report["change"]["nodes"]["after"] <= result.report["change"]["nodes"]["before"]
    assert all(result.computes_the_same(**sizes) for sizes in SIZES)


def test_a_decoder_stays_dynamic_and_a_second_pass_finds_nothing(convert, decoder):
    result = convert(onnx.load(decoder), "--simplify")
    assert len(result.nodes) < 2100
    assert result.computes_the_same(batch=3, sequence=5)
    assert "nothing to simplify" in convert(result.model, "--simplify").notes


@pytest.mark.parametrize(
    ("nodes", "left"),
    [
        ("a = Identity(x) b = Dropout(a) c = Cast<to = 1>(b) y = Relu(c)", "Relu"),
        ("a = Mul(x, one) b = Add(zero, a) y = Relu(b)", "Relu"),
        ("a = Relu(x) b = Relu(x) y = Add(a, b)", "Relu Add"),
        ("a = Relu(x) y = Identity(a)", "Relu"),
        ("y = Mul(x, one)", "Identity"),
        ("dead = Tanh(x) y = Relu(x)", "Relu"),
        ("t = Transpose(w) s = Sqrt(t) y = MatMul(x, s)", "MatMul"),
        ("a = Transpose(x) b = Transpose(a) y = Relu(b)", "Relu"),
        ("a = Cast<to = 11>(x) b = Cast<to = 1>(a) y = Relu(b)", "Relu"),
        ("a = Cast<to = 10>(x) y = Cast<to = 1>(a)", "Cast Cast"),
        ("s = Shape(x) a = Flatten<axis = 0>(x) b = Reshape(a, s) y = Relu(b)", "Relu"),
        ("a = MatMul(x, w) y = Add(a, v)", "Gemm"),
        ("a = Gemm(x, w) b = Mul(a, v) y = Add(v, b)", "Gemm"),
        ("a = Gemm(x, w) b = Mul(a, v) y = MatMul(b, w)", "Gemm Mul MatMul"),
        ("a = MatMul(x, w) b = Add(a, v) y = Add(a, b)", "MatMul Add Add"),
        (
            "a = RandomUniformLike<seed = 1.0>(w) b = ReduceMax(a) c = Floor(b) y = Add(x, c)",
            "RandomUniformLike ReduceMax Floor Add",
        ),
    ],
)
def test_what_is_left(convert, nodes, left):
    text = (
        f"g (float[n,3] x) => (float[n,3] y) <float one = {{1}}, float zero = {{0}}> {{ {nodes} }}"
    )
    result = convert(parsed(text, w=(3, 3), v=(3,)), "--simplify")
    assert [node.op_type for node in result.nodes] == left.split()
    assert result.computes_the_same(n=4)


@pytest.mark.parametrize("layer", ["Conv", "ConvTranspose"])
def test_batch_norm_is_fused_into_weights_that_stay_on_disk(convert, layer):
    model = parsed(
        f"""g (float[1,40,5,5] x) => (float[1,40,?,?] y) <int64[8] pads = {{0,0,1,2,0,0,0,1}}> {{
            p = Pad(x, pads) c = {layer}(p, w) y = BatchNormalization(c, s, b, m, v) }}""",
        w=(40, 40, 5, 5),
        s=(40,),
        b=(40,),
        m=(40,),
        v=(40,),
    )
    result = convert(model, "--simplify")
    assert list(result.operators) == (["Conv"] if layer == "Conv" else ["Pad", layer])
    assert result.computes_the_same()
    assert convert(model, "--simplify", "--fp16", "--split").computes_the_same(1e-2)


def test_identical_weights_are_merged_and_lookalikes_are_not(convert):
    same = np.arange(900, dtype=np.float32).reshape(30, 30) / 900
    text = """g (float[2,30] x) => (float[2,45] y) { p = MatMul(x, a) q = MatMul(p, b)
        r = MatMul(q, c) s = MatMul(r, d) y = MatMul(s, e) }"""
    result = convert(
        parsed(text, a=same, b=same, c=same.T, d=(30, 20), e=same.reshape(20, 45)), "--simplify"
    )
    assert sorted(result.weights) == ["a", "c", "d", "e"]
    assert result.computes_the_same()


def test_growth_is_capped_and_quantized_weights_stay(convert):
    model = parsed(
        """g (float[600,600] x) => (float[600,600] y)
            <int64[2] size = {600, 600}, float s = {0.5}> {
            big = Expand(v, size) d = DequantizeLinear(q, s) c = Cast<to = 1>(q)
            y = Sum(x, big, d, c) }""",
        v=(600,),
        q=np.arange(600).astype(np.int8),
    )
    result = convert(model, "--simplify")
    assert list(result.operators) == ["Expand", "DequantizeLinear", "Cast", "Sum"]
    assert "too large to fold: “big”" in result.notes
    assert result.computes_the_same()


def test_a_division_by_zero_is_left_to_the_runtime(convert):
    text = """g (int64[1] x) => (int64[1] y) <int64[1] a = {1}, int64[1] z = {0}> {
        d = Div(a, z) y = Add(x, d) }"""
    assert convert(parsed(text), "--simplify").operators["Div"] == 1


def test_subgraphs_and_functions(convert):
    model = parsed(
        """g (float[n,3] x, bool flag) => (float[n,3] y) <bool yes = {1}> {
            copy = Identity(x)
            a = If(flag) <then_branch = t () => (float[n,3] o1) { u = Transpose(w)
                o1 = MatMul(copy, u) },
                          else_branch = e () => (float[n,3] o2) { o2 = MatMul(copy, w) }>
            b = If(yes) <then_branch = t () => (float[n,3] o1) { o1 = Tanh(a) },
                         else_branch = e () => (float[n,3] o2) { o2 = Erf(a) }>
            y = local.F(b) }"""
        + FUNCTION
        + """F (p) => (q) { i = Identity(p) k = Constant<value_float = 4.0>() r = Sqrt(k)
            q = Mul(i, r) }""",
        w=(3, 3),
    )
    result = convert(model, "--simplify")
    assert result.operators == {"If": 1, "MatMul": 2, "Tanh": 1, "F": 1, "Constant": 1, "Mul": 1}
    assert list(result.weights) == ["w"]
    assert all(result.computes_the_same(n=2, seed=seed) for seed in range(4))


def test_a_subgraph_that_reuses_a_name_keeps_its_own(convert):
    model = parsed(
        """g (float[2] x) => (float[2] y) <int64 n = {2}, bool yes = {1}> {
            copy = Identity(x) start = Tanh(x)
            y = Loop(n, yes, start) <body = b (int64 i, bool c, float[2] x) =>
                (bool d, float[2] z) {
                d = Identity(c) z = Add(x, copy) }> }"""
    )
    assert convert(model, "--simplify").computes_the_same()


def test_what_is_not_understood_or_can_be_fed_is_kept(convert):
    model = parsed(
        """g (float[2] x, float[2] w = {1, 2}) => (float[2] y) { a = Neg(w)
            b = com.microsoft.Gelu(a) y = Add(x, b) }"""
    )
    model.graph.node[1].MergeFromString(b"\xa2\x38\x05later")
    model.graph.node[1].metadata_props.add(key="k", value="v")
    model.graph.node.add(op_type="Relu", input=["x"], output=["dead"])
    result = convert(model, "--simplify")
    assert result.nodes == list(model.graph.node[:3])
    assert "can be overridden" in result.notes
    assert "Neg" not in convert(model, "--simplify", "--remove-initializer-inputs").operators


@pytest.mark.parametrize(
    "nodes",
    [
        'a = MaxPool<kernel_shape = [3], auto_pad = "VALID", pads = [1, 1]>(x)',
        'a = AveragePool<kernel_shape = [3], auto_pad = "VALID", pads = [2, 0]>(x)',
        'a = LpPool<kernel_shape = [2], auto_pad = "SAME_UPPER", pads = [1, 1]>(x)',
        "s = SplitToSequence<axis = 2, keepdims = 0>(x, one) a = SequenceAt(s, one)",
    ],
)
def test_a_shape_that_runtimes_dispute_is_not_folded(convert, nodes):
    text = f"g (float[1,1,5] x) => (int64[?] y) <int64 one = {{1}}> {{ {nodes} y = Shape(a) }}"
    assert convert(parsed(text), "--simplify").computes_the_same()


@pytest.mark.parametrize("later", ["t = Constant<value = float[2] {1, 2}>()", "t = Neg(w)"])
def test_a_new_initializer_is_not_hidden_by_an_earlier_subgraph(convert, later):
    text = f"""g (float[2] x, bool flag) => (float[2] y) {{
        a = If(flag) <then_branch = p () => (float[2] t) {{ t = Relu(x) }},
                      else_branch = q () => (float[2] t) {{ t = Abs(x) }}>
        {later} y = Add(a, t) }}"""
    assert list(convert(parsed(text, w=(2,)), "--simplify").weights) == ["t"]
