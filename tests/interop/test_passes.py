"""The passes that have no file of their own, and the edits."""

import numpy as np
import onnx
import oracle
import pytest
from converting import parsed, sizes_of

CHAIN = """g (float[n,3] x, float[n,3] z) => (float[n,3] y) {
    [first] a = MatMul(x, v) [squash] b = Tanh(a) [second] c = MatMul(b, w) [sum] y = Add(c, z) }"""


@pytest.fixture
def chain():
    return parsed(CHAIN, v=(3, 3), w=(3, 3))


def test_fixing_sizes(convert, refusal, chain):
    result = convert(chain, "--dim", "n=5")
    assert sizes_of(result.model.graph.output[0]) == [5, 3]
    assert result.computes_the_same(n=5)
    result = convert(result.model, "--input-shape", "x=rows,3", "--input-shape", "z=1x3")
    assert sizes_of(result.model.graph.output[0]) == ["rows", 3]
    assert result.run({"x": np.ones((7, 3), np.float32), "z": np.ones((1, 3), np.float32)})[
        0
    ].shape == (7, 3)
    assert "“first” cannot run" in refusal(chain, "--input-shape", "x=2x4")
    assert "“n”" in refusal(chain, "--dim", "m=1")


NORMALISING = """g (float[n,2,4] x) => (float[n,2,4] y) <float two = {2}, float e = {0.001}> {
    [mean] m = ReduceMean<axes = [-1]>(x) d = Sub(x, m) p = Pow(d, two)
        v = ReduceMean<axes = [-1]>(p)
    a = Add(v, e) s = Sqrt(a) q = Div(d, s) %s }"""


@pytest.mark.parametrize("rest", ["t = Mul(q, scale) y = Add(bias, t)", "y = Add(q, bias)"])
def test_layer_norm_fusion(convert, refusal, rest):
    model = parsed(NORMALISING % rest, 13, scale=(4,), bias=(4,))
    result = convert(model, "--opset=18", "--fuse-layernorm")
    assert result.operators == {"LayerNormalization": 1}
    assert result.computes_the_same(n=3)
    assert "opset 17" in refusal(model, "--fuse-layernorm")


def test_stored_shapes_satisfy_the_checker_where_runtimes_differ(convert):
    text = """g (float[1,1,5] x) => (float[1,1,?] y) {
        p = MaxPool<kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1>(x)
        y = Relu(p) }"""
    assert convert(parsed(text, 17), "--store-shapes").computes_the_same()


def test_inlining_keeps_defaults_and_mixed_opsets(convert):
    model = parsed(
        """g (float[4] x) => (float[1] y) { a = local.F(x) b = local.F<slope = 3.0>(a)
            y = local.G(b) }
        <domain: "local", opset_import: ["" : 18]> F <slope: float = 0.5> (p) => (q) {
            q = LeakyRelu<alpha: float = @slope>(p) }
        <domain: "local", opset_import: ["" : 17]> G (p) => (q) { q = ReduceSum(p) }"""
    )
    result = convert(model, "--inline-functions")
    assert [node.attribute[0].f for node in result.nodes[:2]] == [0.5, 3]
    assert not result.model.functions
    assert result.computes_the_same()


def test_tidying(convert, chain):
    shuffled = onnx.ModelProto()
    shuffled.CopyFrom(chain)
    shuffled.graph.node.reverse()
    assert convert(shuffled, "--sort-nodes").model == chain
    stored = convert(chain, "--store-shapes")
    assert {v.name: sizes_of(v) for v in stored.model.graph.value_info} == dict.fromkeys(
        "abc", ["n", 3]
    )
    assert stored.computes_the_same(n=2)
    chain.doc_string = chain.graph.node[0].doc_string = chain.graph.initializer[0].doc_string = (
        "secret"
    )
    chain.graph.node[1].metadata_props.add(key="pkg.torch.onnx.stack_trace", value="secret")
    chain.graph.node[1].metadata_props.add(key="pkg.torch.onnx.name_scopes", value="kept")
    stripped = convert(chain, "--strip-docs")
    assert b"secret" not in stripped.path.read_bytes() and b"kept" in stripped.path.read_bytes()
    assert stripped.computes_the_same(n=2)


def test_edits_of_the_ends(convert, refusal, chain):
    feeds = oracle.feeds_for(chain, {"n": 2})
    values = oracle.every_value(chain, feeds)
    result = convert(
        chain, "--rename=x=z", "--rename=z=x", "--add-output=b", "--rename=y=sum of all"
    )
    assert [value.name for value in result.model.graph.output] == ["sum of all", "b"]
    np.testing.assert_array_equal(
        result.run({"z": feeds["x"], "x": feeds["z"]}), [values["y"], values["b"]]
    )
    result = convert(chain, "--add-output=b", "--drop-output=y")
    assert (list(result.operators), list(result.weights)) == (["MatMul", "Tanh"], ["v"])
    np.testing.assert_array_equal(result.run(feeds)[0], values["b"])
    assert "Another value" in refusal(chain, "--rename=x=a")
    assert "at least one output" in refusal(chain, "--drop-output=y")
    assert "no value “first”" in refusal(chain, "--add-output=first")


def test_bypassing(convert, refusal, chain):
    feeds = oracle.feeds_for(chain, {"n": 2})
    result = convert(chain, "--bypass=squash", "--bypass=sum")
    np.testing.assert_allclose(
        result.run(feeds)[0], feeds["x"] @ result.weights["v"] @ result.weights["w"], rtol=1e-5
    )
    assert "“second” cannot run" in refusal(parsed(CHAIN, v=(3, 5), w=(5, 3)), "--bypass=first")


def test_extracting(convert, refusal, chain):
    values = oracle.every_value(chain, oracle.feeds_for(chain, {"n": 2}))
    result = convert(chain, "--extract-from=a", "--extract-to=c")
    assert list(result.weights) == ["w"]
    np.testing.assert_array_equal(result.run({"a": values["a"]})[0], values["c"])
    assert "also needs these inputs of the model: “z”" in convert(chain, "--extract-from=b").notes
    assert "do not depend on “c”" in refusal(chain, "--extract-from=c", "--extract-to=b")


def test_metadata(convert, chain):
    onnx.helper.set_model_props(chain, {"old": "1", "kept": "2", "changed": "3"})
    result = convert(
        chain, "--remove-metadata=old", "--set-metadata=changed=a=b", "--set-metadata=new="
    )
    assert [(p.key, p.value) for p in result.model.metadata_props] == [
        ("kept", "2"),
        ("changed", "a=b"),
        ("new", ""),
    ]
    assert result.model.graph == chain.graph


def test_a_graph_that_is_not_understood_is_refused(refusal, chain):
    chain.graph.node[1].input[0] = "lost"
    assert "“lost”, which nothing makes" in refusal(chain, "--simplify")
    chain.training_info.add()
    assert "training" in refusal(chain, "--fp16")


def test_a_bypassed_node_of_another_domain_becomes_a_standard_identity(convert):
    text = "g (float[2] x) => (float[2] y) { a = Relu(x) [last] y = com.microsoft.Gelu(a) }"
    result = convert(parsed(text), "--bypass=last")
    assert [(node.domain, node.op_type) for node in result.nodes] == [
        ("", "Relu"),
        ("", "Identity"),
    ]


def test_a_name_that_two_nodes_have_is_refused_and_their_outputs_tell_them_apart(
    onnxscope, convert, tmp_path
):
    model = parsed("g (float[2] x) => (float[2] y) { [n] a = Relu(x) [n] b = Neg(a) y = Tanh(b) }")
    onnx.save(model, tmp_path / "twice.onnx")
    refusal = onnxscope.refusal(
        "convert", tmp_path / "twice.onnx", "-o", tmp_path / "o.onnx", "--bypass=n"
    )
    assert "“a”" in refusal and "“b”" in refusal
    assert list(convert(model, "--bypass=b").operators) == ["Relu", "Tanh"]


def test_inlining_follows_attributes_through_calls_and_subgraphs(convert):
    header = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'
    text = f"""g (float[3] x, bool flag) => (float[3] y, float[3] z) {{
        a, same = local.Outer<slope = 0.5>(x, flag) b, z = local.Outer(a, flag) y = Add(b, same) }}
        {header} Outer <slope: float = 0.25> (x, flag) => (y, same) {{ same = Identity(x)
            y = If(flag) <then_branch = t () => (float[3] a) {{
                              a = local.Inner<k: float = @slope>(x) }},
                          else_branch = e () => (float[3] a) {{ a = local.Inner(x) }}> }}
        {header} Inner <k: float = 3.0> (v) => (a) {{ a = LeakyRelu<alpha: float = @k>(v) }}"""
    result = convert(parsed(text), "--inline-functions")
    assert not result.model.functions
    x = np.array([-8, 0, 8], np.float32)
    for flag, factor in [(True, 0.5 * 0.25), (False, 9)]:
        y, _ = result.run({"x": x, "flag": np.array(flag)})
        np.testing.assert_array_equal(y, np.where(x < 0, factor * x, x) + x)


def test_a_size_at_which_one_branch_fails_gets_a_note(onnxscope, tmp_path):
    text = """g (float[n] x, bool flag) => (float[?] y) <int64[1] s = {8}> {
        y = If(flag) <then_branch = t () => (float[?] a) { a = Relu(x) },
                      else_branch = e () => (float[?] b) { b = Reshape(x, s) }> }"""
    onnx.save(parsed(text), tmp_path / "in.onnx")
    done = onnxscope("convert", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--dim=n=4")
    assert "may fail when it is reached. Reshape “b”" in done.stderr


def test_a_call_that_is_kept_in_float32_keeps_its_nodes(convert):
    text = """g (float[2,3] x) => (float[2,3] y) { [kept] a = local.F(x, u) y = local.F(a, v) }
        <domain: "local", opset_import: ["" : 18]> F (p, w) => (q) { q = MatMul(p, w) }"""
    result = convert(parsed(text, u=(3, 3), v=(3, 3)), "--fp16", "--keep-fp32=kept")
    assert [result.weights[name].dtype for name in "uv"] == [np.float32, np.float16]
    text = "g (float[2,3] x) => (float[2,3] y) { a = MatMul(x, u) [bias] y = Add(a, v) }"
    result = convert(parsed(text, u=(3, 3), v=(3,)), "--simplify", "--fp16", "--keep-fp32=bias")
    assert "removed or fused them: “bias”" in result.notes


def test_nodes_with_one_name_can_be_sorted(onnxscope, tmp_path):
    model = parsed("g (float[2] x) => (float[2] y) { [n] y = Neg(a) [n] a = Relu(x) }")
    onnx.save(model, tmp_path / "in.onnx")
    onnxscope("convert", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--sort-nodes")
    assert onnx.load(tmp_path / "out.onnx").graph.node[0].op_type == "Relu"


@pytest.mark.parametrize("flag", ["--fp16", "--add-output=k", "--extract-from=k", "--store-shapes"])
def test_a_branch_may_reuse_the_names_of_later_values(convert, flag):
    text = """g (float[2] x, bool flag) => (float[2] y, float[4] z) {
        a = If(flag) <then_branch = p () => (float[2] r) { y = Neg(x) k = Abs(y) r = Relu(k) },
                      else_branch = q () => (float[2] r) { r = Abs(x) }>
        k = Concat<axis = 0>(x, x) y = Neg(a) z = Abs(k) }"""
    assert convert(parsed(text), flag).operators["If"] == 1


def test_a_converted_tensor_keeps_what_is_not_understood(convert):
    text = """g (float[2] x) => (float[2] y) {
        k = Constant<value = float[2] {1, 2}>() a = Add(x, k) y = Mul(a, w) }"""
    model, later = parsed(text, w=(2,)), b"\xa2\x38\x05later"

    def parts_of(graph):
        [constant] = [node for node in graph.node if node.op_type == "Constant"]
        return constant, constant.attribute[0], constant.attribute[0].t, graph.initializer[0]

    for part in parts_of(model.graph):
        part.doc_string = "kept"
        part.MergeFromString(later)
    parts = parts_of(convert(model, "--fp16").model.graph)
    assert all(part.doc_string == "kept" and later in part.SerializeToString() for part in parts)
    assert parts[2].data_type == parts[3].data_type == onnx.TensorProto.FLOAT16
