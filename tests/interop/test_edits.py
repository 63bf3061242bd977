"""Each kind of edit, judged by what ONNX Runtime computes beside NumPy."""

import numpy as np
import onnx
import onnxruntime
import oracle
import pytest
from converting import parsed, sizes_of
from numpy.testing import assert_allclose, assert_array_equal
from onnx import helper

X = np.array([[-2, 0.5, 3], [4, -1, 0]], np.float32)

CHAIN = """g (float[n,3] x) => (float[n,3] y) {
    [act] a = LeakyRelu<alpha=0.5>(x) [scale] b = Mul(a, w) [last] y = Neg(b) }"""
NESTED = """g (float[2,3] x, bool c) => (float[2,3] y) {
    [call] f = local.F<slope=0.5>(x)
    y = If(c) <then_branch = t () => (float[2,3] r) { [act] r = LeakyRelu<alpha=0.5>(f) },
               else_branch = e () => (float[2,3] r) { [act] r = LeakyRelu<alpha=0.5>(f) }> }
    <domain: "local", opset_import: ["" : 18]>
    F <slope> (p) => (q) { [inner] m = LeakyRelu<alpha: float = @slope>(p) [flip] q = Abs(m) }"""


def chain(**options):
    return parsed(CHAIN, w=np.array([1, 2, 3], np.float32), **options)


def leaky(values, slope):
    return np.where(values < 0, values * slope, values)


def attribute(node, name):
    return next(helper.get_attribute_value(each) for each in node.attribute if each.name == name)


@pytest.mark.parametrize("typed", ["0.25", " 2.5e-1 ", "[0.25]"])
def test_a_float_attribute(convert, typed):
    [y] = convert(chain(), "--set-attribute", "act", "alpha", typed).run({"x": X})
    assert_array_equal(y, -leaky(X, 0.25) * [1, 2, 3])


@pytest.mark.parametrize(
    "typed", ["2,2", "2, 2", "[2, 2]", "(2,2)", "2 2", "2x2", "2×2", "2.0,2.0"]
)
def test_a_list_changes_the_declared_shapes(convert, typed):
    model = parsed(
        """g (float[n,1,4,4] x) => (float[n,1,4,4] y) <float[n,1,4,4] p>
        { [pool] p = MaxPool<kernel_shape=[1,1]>(x) y = Relu(p) }"""
    )
    result = convert(model, "--set-attribute", "pool", "strides", typed)
    x = np.arange(16, dtype=np.float32).reshape(1, 1, 4, 4)
    assert_array_equal(result.run({"x": x})[0], x[..., ::2, ::2])
    assert sizes_of(result.model.graph.output[0]) == ["n", 1, 2, 2]


def test_negative_numbers_types_and_words(convert):
    model = parsed(
        """g (float[2,3] x) => (float[2,3] y) <int64[4] pads = {0,0,0,0}>
        { [soft] s = Softmax<axis=0>(x) [pad] p = Pad(s, pads) [cast] y = Cast<to=1>(p) }"""
    )
    flags = ["--set-attribute", "soft", "axis", "-1", "--set-attribute", "cast", "to", "float16"]
    result = convert(model, *flags, "--set-attribute", "pad", "mode", "Edge")
    [y] = result.run({"x": X})
    assert y.dtype == np.float16 and attribute(result.nodes[1], "mode") == b"edge"
    assert_allclose(y.sum(1), 1, atol=1e-3)


def test_a_swapped_symbol_is_declared_anew(convert):
    model = parsed("g (float[n,3] x) => (float[n,3] y) { [t] y = Transpose<perm=[0,1]>(x) }")
    result = convert(model, "--set-attribute", "t", "perm", "1,0")
    assert sizes_of(result.model.graph.output[0]) == [3, "n"]


def declared(result):
    return {
        each.name: sizes_of(each)
        for each in [*result.model.graph.value_info, *result.model.graph.output]
    }


def test_sizes_that_may_have_changed_are_not_left_for_a_runtime_to_fold(convert, steps):
    model = parsed(
        """g (float[2,6] x, int64[2] s) => (int64[2] y) <float[3,4] a, float[3,4] b>
        { a = Reshape(x, s) [act] b = Elu(a) y = Shape(b) }"""
    )
    doubling = {
        "insert-node": "Concat",
        "after": "x",
        "inputs": ["x", "x"],
        "attributes": {"axis": 0},
    }
    optimised = onnxruntime.InferenceSession(convert(model, *steps(doubling)).path)
    feeds = {"x": np.zeros((2, 6), np.float32), "s": np.array([-1, 4])}
    assert optimised.run(None, feeds)[0].tolist() == [6, 4]
    harmless = {"set-attribute": ["act", "alpha", 2]}, {"insert-node": "Neg", "after": "a"}
    assert declared(convert(model, *steps(*harmless)))["b"] == [3, 4]


def test_sizes_that_cannot_be_inferred_lose_their_names(convert):
    model = parsed(
        "g (float[1,1,h,w] x) => (float[1,1,h,w] y) { [p] y = MaxPool<kernel_shape=[1,1]>(x) }"
    )
    sizes = declared(convert(model, "--set-attribute", "p", "strides", "2,2"))["y"]
    assert sizes[:2] == [1, 1] and not {"h", "w"} & set(sizes)


def test_a_declaration_after_an_unknown_operator_stays(convert, steps):
    model = parsed(
        """g (float[2,3] x) => (float[2,5] y) <float[2,5] a>
        { r = Relu(x) [own] a = local.Own(r) y = Neg(a) }"""
    )
    taken = steps({"set-attribute": ["own", "k", 1]}, {"insert-node": "local.Other", "after": "r"})
    assert declared(convert(model, *taken)) == {"a": [2, 5], "y": [2, 5], "Other_output": [2, 3]}


CONV = """g (float[1,1,8,8] x) => (float[1,1,8,8] y)
    { [conv] c = Conv<kernel_shape=[3,3], pads=[1,1,1,1]>(x, w)
    [pool] y = MaxPool<kernel_shape=[1,1]>(c) }"""


def test_attributes_that_depend_on_an_edit_follow_it(convert, tmp_path):
    model = parsed(CONV, w=(1, 1, 3, 3))
    assert convert(model, "--set-attribute", "conv", "auto_pad", "SAME_UPPER").computes_the_same()
    np.save(tmp_path / "w.npy", np.ones((1, 1, 5, 5), np.float32))
    wider = convert(model, "--set-weight", f"w={tmp_path / 'w.npy'}")
    [y] = wider.run({"x": np.ones((1, 1, 8, 8), np.float32)})
    assert (y.shape, y.max()) == ((1, 1, 6, 6), 25)
    constant = parsed("g () => (float y) { [c] y = Constant<value=float {1}>() }")
    assert convert(constant, "--set-attribute", "c", "value_float", "5").run({}) == [5]


LOOP = """g (float[2] x, int64 n, bool go) => (float[2] y) {
    y = Loop(n, go, x) <body = b (int64 i, bool c, float[2] s) => (bool more, float[2] next)
        { more = Identity(c) [add] next = Add(s, x) }> }"""


@pytest.mark.parametrize(
    "text, step, message",
    [
        (CONV, {"set-attribute": ["conv", "kernel_shape", "1,1"]}, "and a weight of"),
        (CONV, {"set-attribute": ["pool", "pads", "1,1,1,1"]}, "not smaller than its kernel"),
        (
            CONV,
            {"set-operator": ["conv", "Conv"], "attributes": {"auto_pad": "VALID"}},
            "as well as",
        ),
        (LOOP, {"insert-node": "Cast", "after": "n", "attributes": {"to": 1}}, "trip count"),
        (LOOP, {"insert-node": "Cast", "after": "more", "attributes": {"to": 1}}, "condition"),
        (LOOP, {"insert-node": "Cast", "after": "next", "attributes": {"to": 11}}, "carried value"),
    ],
)
def test_what_onnx_runtime_would_refuse(refusal, steps, text, step, message):
    assert message in refusal(parsed(text, w=(1, 1, 3, 3)), *steps(step))


@pytest.mark.parametrize("user, expected", [("add", -1), ("y", -3)])
def test_inserting_for_a_user_in_a_subgraph(convert, steps, user, expected):
    result = convert(parsed(LOOP), *steps({"insert-node": "Neg", "after": "x", "before": user}))
    [y] = result.run({"x": np.ones(2, np.float32), "n": np.array(2), "go": np.array(True)})
    assert y.tolist() == [expected] * 2


@pytest.mark.parametrize(
    "words, message",
    [
        (["act", "beta", "1"], "It has alpha"),
        (["act", "alpha", "big"], "not a number"),
        (["act", "alpha", "0,5"], "takes one number"),
        (["act", "alpha", "1e60"], "cannot hold"),
        (["gone", "alpha", "1"], "no node “gone”"),
    ],
)
def test_an_attribute_that_does_not_fit(refusal, words, message):
    assert message in refusal(chain(), "--set-attribute", *words)


def test_a_flag_may_not_break_the_model(refusal):
    model = parsed("g (float[2,3] x) => (float[2,3] y) { [soft] y = Softmax(x) }")
    assert "not be a valid model" in refusal(model, "--set-attribute", "soft", "axis", "5")


def test_subgraphs_and_functions(convert, steps, refusal):
    then = {"value": "r", "in": ["y", "then_branch"]}
    result = convert(
        parsed(NESTED),
        *steps(
            {"set-attribute": ["call", "slope", 2]},
            {"set-operator": ["flip", "Identity"]},
            {"insert-node": "Add", "after": "m", "inputs": ["m", "=1"]},
            {"set-attribute": [then, "alpha", 3]},
            {"insert-node": "Mul", "after": then, "inputs": ["r", "x"]},
            {"rename": {"m": "middle"}},
        ),
    )
    inner = leaky(X, 2) + 1
    assert_array_equal(result.run({"x": X, "c": np.array(True)})[0], leaky(inner, 3) * X)
    assert_array_equal(result.run({"x": X, "c": np.array(False)})[0], leaky(inner, 0.5))
    assert "Several subgraphs" in refusal(parsed(NESTED), "--set-attribute", "act", "alpha", "1")


def test_another_domain_is_imported_in_a_function_too(convert, steps):
    model = parsed(
        """g (float[2,3] x) => (float[2,3] y) { y = local.F(x) }
        <domain: "local", opset_import: ["" : 18]> F (p) => (q) { q = Abs(p) }"""
    )
    del model.opset_import[2]
    result = convert(model, *steps({"set-operator": ["q", "com.microsoft.QuickGelu"]}))
    assert_allclose(result.run({"x": X})[0], X / (1 + np.exp(-1.702 * X)), atol=1e-6)


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8", "<f2", "<i8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_a_weight_from_numpy(convert, tmp_path, dtype, order):
    weight = np.asarray(np.arange(3 * 700).reshape(3, 700) % 97, dtype, order=order)
    np.save(tmp_path / "w=1.npy", weight)
    model = parsed("g (float[2,3] x) => (float[2,5] y) { y = MatMul(x, w) }", w=(3, 5))
    result = convert(model, "--set-weight", f"w={tmp_path / 'w=1.npy'}")
    assert result.weights["w"].dtype == np.float32
    assert_array_equal(result.run({"x": X})[0], X @ weight)


def test_a_weight_from_safetensors(convert, onnxscope, tmp_path):
    text = "g (float[2,3] x) => (float[2,300] y) { a = MatMul(x, w) y = Add(a, b) }"
    donor = parsed(text, seed=5, w=(3, 300), b=(300,))
    onnx.save(donor, tmp_path / "donor.onnx")
    onnxscope("split", tmp_path / "donor.onnx", "-o", tmp_path / "d.onnx", "--safetensors")
    file = tmp_path / "d.safetensors"
    result = convert(
        parsed(text, w=(3, 300), b=(300,)), "--set-weight", f"w={file}", "--set-weight", f"b={file}"
    )
    assert_array_equal(result.run({"x": X})[0], oracle.session(donor).run(None, {"x": X})[0])


@pytest.mark.parametrize(
    "stored, given, message",
    [
        (np.float16, np.full(3, 1e6), "cannot hold all its values"),
        (np.int32, np.full(3, 2**31), "cannot hold all its values"),
        (np.int32, np.full(3, 0.5), "Save it as int32"),
        (np.float32, np.array(["a", "b", "c"]), "no numbers"),
        (np.float32, np.zeros(4, np.float32), "not be a valid model"),
    ],
)
def test_a_weight_that_does_not_fit(refusal, tmp_path, stored, given, message):
    np.save(tmp_path / "w.npy", given)
    model = parsed(
        "g (float[3] x) => (float[3] y) { c = Cast<to=1>(w) y = Add(x, c) }", w=np.ones(3, stored)
    )
    assert message in refusal(model, "--set-weight", f"w={tmp_path / 'w.npy'}")


def test_constants_keep_their_type_and_shape_unless_told(convert, steps):
    model = parsed(
        """g (float[2,3] x) => (float[3,2] y, int64 big) { s = Constant<value_ints=[3,2]>()
        big = Constant<value=int64 {0}>() m = Mul(x, w) y = Reshape(m, s) }""",
        w=(2, 1),
    )
    typed = {"w": "2 -1", "s": "[6]", "big": str(2**62 + 1)}
    y, big = convert(model, *steps({"set-constant": typed})).run({"x": X})
    assert_array_equal(y, (X * [[2], [-1]]).ravel())
    assert big.shape == () and big == 2**62 + 1


def test_inserting_keeps_an_outputs_name_and_may_serve_one_user(convert, steps):
    model = parsed(
        "g (float[2,3] x) => (float[2,3] y, float[2,3] z) { [a] y = Neg(x) [b] z = Add(x, y) }"
    )
    result = convert(
        model,
        *steps(
            {"insert-node": "Clip", "after": "y", "inputs": ["y", "", "=1"]},
            {"insert-node": "Relu", "after": "x", "before": "b", "name": "positive"},
            {"insert-node": "ReduceSum", "after": "z", "inputs": ["z", "=1"]},
        ),
    )
    y, z = oracle.session(result.path).run(["y", "z"], {"x": X})
    assert_array_equal(y, np.minimum(-X, 1))
    assert_array_equal(z, (np.maximum(X, 0) + y).sum(1, keepdims=True))
    assert "positive" in [node.name for node in result.nodes]


@pytest.mark.parametrize(
    "step, message",
    [
        ({"insert-node": "relu", "after": "a"}, "The nearest is Relu"),
        ({"insert-node": "Gelu", "after": "a"}, "came in opset 20"),
        ({"insert-node": "Cast", "after": "a"}, "needs the attribute “to”"),
        ({"insert-node": "Add", "after": "a", "inputs": ["a", "y"]}, "its own output"),
        ({"set-input": ["act", 0, "b"]}, "its own output"),
        ({"set-input": ["act", 1, "x"]}, "no input “1”"),
        ({"rename-node": ["act", "last"]}, "Another node is called"),
        ({"set-constant": ["a", "1"]}, "not a dense weight"),
        ({"delete": "scale"}, "no later step fixes it"),
    ],
)
def test_a_step_that_does_not_fit(refusal, steps, step, message):
    refused = refusal(chain(), *steps({"set-attribute": ["act", "alpha", 1]}, step))
    assert message in refused and "Step 2 (" in refused


@pytest.mark.parametrize("mending", [{"set-input": ["last", "X", "a"]}, {"redirect": ["b", "a"]}])
def test_deleting_and_then_reconnecting(convert, steps, mending):
    result = convert(chain(), *steps({"delete": "scale"}, {"rename": ["x", "in"]}, mending))
    assert_array_equal(result.run({"in": X})[0], -leaky(X, 0.5))
    assert not result.weights


@pytest.mark.parametrize("source, expected", [("a", leaky(X, 0.5)), ("x", X)])
def test_an_output_takes_another_value(convert, steps, source, expected):
    for first in ([{"delete": "last"}], []):
        taken = steps(*first, {"redirect": ["y", source]}, {"remove-unused": True})
        result = convert(chain(), *taken)
        assert_array_equal(oracle.session(result.path).run(["y"], {"x": X})[0], expected)
        assert len(result.nodes) == 1


def test_cutting_keeps_the_other_outputs_in_order(convert, steps):
    model = parsed(
        """g (float[2,3] x, float[2,3] late) => (float[2,3] y, float[2,3] z)
        { a = Relu(x) y = Add(a, late) z = Neg(x) }"""
    )
    result = convert(model, *steps({"cut-output": "a"}))
    assert_array_equal(result.run({"x": X}), [np.maximum(X, 0), -X])
    turned = convert(model, *steps({"order-inputs": "late", "order-outputs": ["z", "y"]}))
    assert [each.name for each in turned.model.graph.input] == ["late", "x"]
    assert_array_equal(turned.run({"x": X, "late": X})[0], -X)


def test_types_of_inputs_and_outputs(convert, steps):
    model = parsed(
        """g (int64[n] ids, int64[n] mask) => (float[n,3] y, int64[n] sum, int64[n] twice)
        { y = Gather(w, ids) sum = Add(mask, mask) twice = Add(sum, sum) }""",
        w=X,
    )
    types = {"ids": "int32", "mask": "int32", "y": "fp16", "sum": "int32"}
    result = convert(model, *steps({"set-type": types}))
    y, total, twice = result.run({"ids": np.int32([1, 0]), "mask": np.int32([3, 4])})
    assert (y.dtype, total.dtype, twice.dtype) == (np.float16, np.int32, np.int64)
    assert_array_equal(y, X[::-1])
    assert_array_equal([total, twice], [[6, 8], [12, 16]])
    assert result.operators["Cast"] == 3


def test_a_declaration_flows_to_the_outputs(convert, steps):
    model = parsed("g (float[2,3] x) => (float[2,3] y) { y = Neg(x) }")
    result = convert(model, *steps({"declare": ["x", "int32 rows, ?, 1"]}))
    assert sizes_of(result.model.graph.output[0])[::2] == ["rows", 1]
    assert result.run({"x": np.int32([[[5]]])})[0].tolist() == [[[-5]]]


GATES = """g (float[2,3] x) => (float[2,3] y, float[2,3] seen)
    <float k1 = {1.702}, float k2 = {1.702}, float k3 = {2},
    float k4 = {1.702}, float k5 = {1.702}> {
    [m1] a1 = Mul(x, k1) [s1] b1 = Sigmoid(a1) [g1] c1 = Mul(x, b1)
    other = Mul(c1, c1)
    [m2] a2 = Mul(c1, k2) [s2] b2 = Sigmoid(a2) [g2] c2 = Mul(c1, b2)
    a3 = Mul(c2, k3) b3 = Sigmoid(a3) c3 = Mul(c2, b3)
    a4 = Mul(c3, k4) seen = Sigmoid(a4) c4 = Mul(c3, seen)
    a5 = Mul(c4, k5) b5 = Sigmoid(a5) c5 = Mul(other, b5)
    a6 = Mul(c5, k1) b6 = Sigmoid(a6) y = Mul(c5, b6) }"""


@pytest.mark.parametrize(
    "more, count",
    [({}, 1), ({"all-like-this": True}, 3), ({"all-like-this": True, "except": "s2"}, 2)],
)
def test_only_true_matches_are_replaced(convert, steps, more, count):
    """The third has another constant, the fourth is watched, and the fifth is wired otherwise."""
    step = {"replace": ["m1", "s1", "g1"], "with": "com.microsoft.QuickGelu"}
    result = convert(parsed(GATES), *steps(step | {"attributes": {"alpha": 1.702}} | more))
    assert result.operators["QuickGelu"] == count
    assert result.computes_the_same()


def test_a_plugin_gets_weights_typed_attributes_and_shapes(convert, steps):
    attributes = {"eps": "1e-5", "n": "3", "axes": "[1]", "version": '"1"', "plugin_version": "1"}
    step = {"replace": ["act", "scale"], "with": "trt.plugins::Fused", "attributes": attributes}
    result = convert(chain(), *steps(step))
    node = result.nodes[0]
    assert (node.domain, node.op_type, node.input) == ("trt.plugins", "Fused", ["x", "w"])
    assert [attribute(node, name) for name in attributes] == [np.float32(1e-5), 3, [1], b"1", b"1"]
    assert sizes_of(result.model.graph.value_info[0]) == ["n", 3]


def test_a_selection_with_a_gap_is_refused(refusal, steps):
    step = {"replace": ["act", "last"], "with": "my.Op"}
    assert "leaves the selection and comes back" in refusal(chain(), *steps(step))


@pytest.mark.parametrize("opset", [7, 11, 18])
@pytest.mark.parametrize(
    "kind, shape, order",
    [
        ("float", "n,3,4,5", (0, 3, 1, 2)),
        ("float16", "n,3,h,w", (0, 3, 1, 2)),
        ("float", "n,6,5,3", None),
        ("float", "3,4,5", (2, 0, 1)),
    ],
)
def test_pictures_are_normalised_inside(convert, opset, kind, shape, order):
    model = parsed(f"g ({kind}[{shape}] x) => ({kind}[{shape}] y) {{ y = Identity(x) }}", opset)
    flags = "--image-input", "x", "--mean", "10,20,30", "--std", "2, 4, 8", "--bgr"
    size = (4, 5, 3) if order == (2, 0, 1) else (2, 4 if order else 6, 5, 3)
    pixels = np.random.default_rng(0).integers(0, 256, size, np.uint8)
    expected = (pixels[..., ::-1] - np.float32([10, 20, 30])) / [2, 4, 8]
    [y] = convert(model, *flags).run({"x": pixels})
    assert_array_equal(y, expected.transpose(order) if order else expected)


def test_pictures_that_cannot_be(refusal, convert):
    grey = parsed("g (float[1,1,8,8] x) => (float[1,1,8,8] y) { y = Neg(x) }")
    assert "has 3 numbers" in refusal(grey, "--image-input", "x", "--mean", "1,2,3")
    assert "zero" in refusal(grey, "--image-input", "x", "--std", "0")
    assert "not an image" in refusal(chain(), "--image-input", "x")
    assert "--image-input" in refusal(grey, "--mean", "1", "--simplify")
    assert "by 255" in convert(grey, "--image-input", "x", "--std", "0.5").notes


@pytest.mark.parametrize("opset", [9, 11, 13])
@pytest.mark.parametrize("axis", [1, -1])
def test_softmax_argmax_and_topk(convert, steps, opset, axis):
    model = parsed("g (float[n,4,5] x) => (float[n,4,5] y) { y = Neg(x) }", opset)
    x = np.random.default_rng(0).standard_normal((2, 4, 5), np.float32)

    def finished(how):
        step = {"finish": "y", "with": how, "axis": axis, "k": 2}
        return convert(model, *steps(step)).run({"x": x})

    assert_allclose(finished("Softmax")[0], np.exp(-x) / np.exp(-x).sum(axis, keepdims=True), 1e-5)
    assert_array_equal(finished("ArgMax")[0], x.argmin(axis))
    values, indices = finished("TopK")
    assert_array_equal(indices, np.argsort(x, axis).take([0, 1], axis))
    assert_array_equal(values, np.take_along_axis(-x, indices, axis))


@pytest.mark.parametrize("opsets", [(18, 18), (11, 18), (18, 11)])
@pytest.mark.parametrize("is_external", [False, True])
def test_a_second_model_with_the_same_names(convert, tmp_path, opsets, is_external):
    text = """g (float[n,20,20] x) => (float[n,20,20] y)
        { [mm] a = MatMul(x, w) [soft] y = Softmax<axis=1>(a) }"""
    first, second = (parsed(text, opset, seed, w=(20, 20)) for seed, opset in enumerate(opsets))
    x = np.random.default_rng(0).standard_normal((2, 20, 20), np.float32)
    [middle] = oracle.session(first).run(None, {"x": x})
    [expected] = oracle.session(second).run(None, {"x": middle})
    (tmp_path / "far").mkdir()
    onnx.save(second, tmp_path / "far" / "b.onnx", save_as_external_data=is_external)
    result = convert(first, "--append", tmp_path / "far" / "b.onnx")
    assert_allclose(oracle.session(result.path).run(["y"], {"x": x})[0], expected, atol=1e-6)


def test_joining_subgraphs_functions_and_further_inputs(convert, refusal, tmp_path):
    second = parsed(NESTED.replace("Abs", "Neg"))
    onnx.save(second, tmp_path / "b.onnx")
    result = convert(parsed(NESTED), "--append", tmp_path / "b.onnx", "--connect", "y=x")
    assert "“c” of “b.onnx” is now “c_1”" in result.notes
    [y] = result.run({"x": X, "c": np.array(True), "c_1": np.array(False)})
    assert_array_equal(y, leaky(-np.abs(leaky(X, 0.5)), 0.5))
    assert "takes bool" in refusal(chain(), "--append", tmp_path / "b.onnx", "--connect", "y=c")


def test_one_output_feeds_two_inputs_and_symbols_stay_apart(convert, refusal, tmp_path):
    text = """g (float[m,3] p, float[m,3] q, float[n] r) => (float[m,3] s, float[n] t)
        { s = Add(p, q) t = Neg(r) }"""
    onnx.save(parsed(text), tmp_path / "b.onnx")
    flags = "--append", tmp_path / "b.onnx"
    assert "--connect" in refusal(chain(), *flags)
    result = convert(chain(), *flags, "--connect", "y=p", "--connect", "y=q")
    assert [sizes_of(each) for each in result.model.graph.output] == [["n", 3], ["n_2"]]
    s, _ = result.run({"x": X, "r": np.zeros(7, np.float32)})
    assert_array_equal(s, -2 * leaky(X, 0.5) * [1, 2, 3])
