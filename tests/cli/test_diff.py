"""`diff`: each test makes known edits, and must get exactly those back."""

import json
import random
import subprocess

import numpy as np
import onnx
import pytest
from converting import parsed
from onnx import TensorProto, helper, numpy_helper

WIDTH = 4


@pytest.fixture
def diff(onnxscope, tmp_path):
    def differences(first, second, status=1):
        paths = []
        for name, model in (("a.onnx", first), ("b.onnx", second)):
            if isinstance(model, str):
                model = parsed(
                    model if "=>" in model else f"g (float[2,4] x) => (float[2,4] y) {{ {model} }}"
                )
            paths.append(tmp_path / name if isinstance(model, onnx.ModelProto) else model)
            if isinstance(model, onnx.ModelProto):
                onnx.save(model, paths[-1])
        report = json.loads(onnxscope("diff", *paths, "--json", status=status).stdout)
        assert report["same"] == (status == 0)
        return report

    return differences


def edits_in(report):
    found = set()
    for kind in ("nodes", "tensors"):
        found |= {(kind, how, label) for how in ("added", "removed") for label in report[kind][how]}
        found |= {(kind, "changed", each["a"]) for each in report[kind]["changed"]}
    return found


def network(seed, blocks, has_weights):
    """Residual blocks, whose weightless form is the same throughout."""
    numbers = np.random.default_rng(seed)
    nodes, weights = [], []

    def op(kind, *inputs, **attributes):
        name = f"{kind}_{len(nodes)}"
        nodes.append(helper.make_node(kind, inputs, [name + "_out"], name, **attributes))
        return name + "_out"

    def layer(x):
        if not has_weights:
            return op("Softmax", x, axis=1)
        array = numbers.standard_normal((WIDTH, WIDTH), np.float32)
        weights.append(numpy_helper.from_array(array, f"w{len(weights)}"))
        return op("MatMul", x, weights[-1].name)

    x = op("Abs", "x")
    for _ in range(blocks):
        normed = op("Tanh", x)
        gate = op("LeakyRelu", layer(normed), alpha=0.1)
        mixed = op("Mul", op("Sigmoid", gate), op("Elu", layer(normed), alpha=0.5))
        x = op("Add", x, op("Neg", layer(mixed)))
    nodes.append(helper.make_node("Identity", [x], ["y"], "last"))
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [2, WIDTH])] for name in "xy"]
    return helper.make_model(helper.make_graph(nodes, "g", *ends, weights))


def rewire(graph, old, new):
    for node in graph.node:
        node.input[:] = [new if name == old else name for name in node.input]


def edit(graph, node, dice):
    """Makes one edit at a node, and returns what a diff should say."""
    weights = {tensor.name: tensor for tensor in graph.initializer}
    kinds = ["insert"]
    kinds += ["weight"] * 2 * (node.op_type == "MatMul")
    kinds += ["attribute"] * 2 * bool(node.attribute)
    kinds += ["remove", "replace"] * (node.op_type in ("Tanh", "Sigmoid", "Neg"))
    kind = dice.choice(kinds)
    if kind == "insert":
        made = node.output[0]
        rewire(graph, made, made + "_new")
        graph.node.append(helper.make_node("Sin", [made], [made + "_new"], node.name + "_new"))
        return ("nodes", "added", node.name + "_new")
    if kind == "weight":
        tensor = weights[node.input[1]]
        tensor.raw_data = (numpy_helper.to_array(tensor) + 1).tobytes()
        return ("tensors", "changed", tensor.name)
    if kind == "remove":
        name = node.name
        rewire(graph, node.output[0], node.input[0])
        graph.node.remove(node)
        return ("nodes", "removed", name)
    if kind == "replace":
        node.op_type = "Cos"
    elif node.op_type == "Softmax":
        node.attribute[0].i = 0
    else:
        node.attribute[0].f = 0.25
    return ("nodes", "changed", node.name)


def disguise(graph, dice):
    """Gives every node and value another one's name, and lists all in another order."""
    labels = [node.name for node in graph.node]
    renamed = dict(zip(labels, dice.sample(labels, len(labels)), strict=True))
    values = [name for node in graph.node for name in node.output if name != "y"]
    values += [tensor.name for tensor in graph.initializer]
    names = dict(zip(values, dice.sample(values, len(values)), strict=True))
    for node in graph.node:
        node.name = renamed[node.name]
        for ports in (node.input, node.output):
            ports[:] = [names.get(name, name) for name in ports]
    for tensor in graph.initializer:
        tensor.name = names[tensor.name]
    for items in (graph.node, graph.initializer):
        shuffled = dice.sample(list(items), len(items))
        del items[:]
        items.extend(shuffled)
    return renamed


@pytest.mark.parametrize("seed", range(60))
def test_random_edits_come_back(diff, seed):
    dice = random.Random(seed)
    first, second = (network(seed, 8, seed % 3 > 0) for _ in range(2))
    # Each in a block of its own, since two at one place may be told as one.
    places = [1 + 9 * block + dice.randrange(9) for block in dice.sample(range(0, 8, 2), seed % 5)]
    expected = {edit(second.graph, node, dice) for node in [second.graph.node[i] for i in places]}
    if seed % 4 > 0:
        renamed = disguise(second.graph, dice)
        expected = {
            (kind, how, renamed[name] if how == "added" else name) for kind, how, name in expected
        }
    report = diff(first, second, status=int(bool(expected)))
    assert edits_in(report) == expected
    assert report["interface"] == []


def test_storage_constants_and_defaults_are_no_difference(diff, tmp_path):
    ends = "g (float[1,1,4,4] x) => (float[?,?] y)"
    weight = np.arange(400, dtype=np.float32).reshape(100, 1, 2, 2)
    first = parsed(f"{ends} {{ c = Conv(x, w) y = Reshape(c, s) }}", w=weight, s=np.int64([1, -1]))
    onnx.save(first, tmp_path / "split.onnx", save_as_external_data=True, location="data")
    second = parsed(f"""{ends} {{ shape = Constant<value_ints=[1, -1]>()
        k = Conv<group=1, strides=[1, 1], kernel_shape=[2, 2]>(x, v)
        y = Reshape<allowzero=0>(k, shape) }}""")
    typed = helper.make_tensor("other", TensorProto.FLOAT, weight.shape, weight.ravel())
    second.graph.node.insert(0, helper.make_node("Constant", [], ["v"], value=typed))
    report = diff(tmp_path / "split.onnx", second, status=0)
    assert (report["nodes"]["unchanged"], report["tensors"]["unchanged"]) == (2, 2)

    (tmp_path / "data").unlink()
    assert [
        each["a"]
        for each in diff(tmp_path / "split.onnx", second, status=2)["tensors"]["uncompared"]
    ] == ["w"]


@pytest.mark.parametrize(
    ("first", "second", "changed"),
    [
        ("a = Sin(x) b = Cos(x) y = Sub(a, b)", "a = Sin(x) b = Cos(x) y = Sub(b, a)", "y"),
        ("a = Sin(x) b = Cos(a) y = Add(b, x)", "a = Sin(x) b = Cos(a) y = Add(b, a)", "y"),
        ("a = Sin(x) y = Add(a, x)", "a = Sin(x) y = Add(x, a)", "y"),
        (
            "a, b = Split<axis=1, num_outputs=2>(x) y = Neg(a)",
            "a, b = Split<axis=1, num_outputs=2>(x) y = Neg(b)",
            "y",
        ),
        ("y = LeakyRelu<alpha=0.0>(x)", "y = LeakyRelu(x)", "y"),
    ],
)
def test_wiring_and_attributes(diff, first, second, changed):
    assert edits_in(diff(first, second)) == {("nodes", "changed", changed)}


@pytest.mark.parametrize(
    ("first", "second", "changed"),
    [
        (
            "a = Add(x, x) b = Add(a, x) c = Add(a, b) y = Relu(c)",
            "p = Add(x, x) q = Add(p, x) r = Add(q, p) [end] y = Relu(r)",
            "c",
        ),
        (
            "a = Relu(x) b = Relu(a) c = Relu(b) y = Relu(c)",
            "p = Relu(x) q = Tanh(p) r = Relu(q) [end] y = Relu(r)",
            "b",
        ),
        ("y = Conv<kernel_shape=[2]>(x, x)", "y = Conv<kernel_shape=[3]>(x, x)", "y"),
    ],
)
def test_one_edit_among_like_nodes(diff, first, second, changed):
    assert edits_in(diff(first, second)) == {("nodes", "changed", changed)}


def test_tensors_go_by_their_attributes_and_sparse_ones_by_their_shapes_too(diff):
    one, two = "float[1] {1}", "float[1] {2}"
    first = f"y = local.Mystery<a = {one}, b = {two}>(x)"
    diff(first, f"y = local.Mystery<b = {two}, a = {one}>(x)", status=0)
    assert (
        len(diff(first, f"y = local.Mystery<b = {one}, a = {two}>(x)")["tensors"]["changed"]) == 2
    )

    models = [parsed("g (float[1] x) => (float[?] y) { y = Add(x, c) }") for _ in range(2)]
    for model, size in zip(models, (2, 5), strict=True):
        parts = (
            numpy_helper.from_array(np.float32([1]), "c"),
            numpy_helper.from_array(np.int64([0])),
        )
        model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [size]))
    assert "1 of 2 → float32 1 of 5" in diff(*models)["tensors"]["changed"][0]["change"]


def test_weights_outlive_the_nodes_that_read_them(diff):
    ends = "g (float[2,2] x) => (float[2,2] y)"
    weight = np.float32([[1, 2], [3, 4]])
    first = parsed(f"{ends} {{ a = MatMul(x, w) y = Add(a, c) }}", w=weight, c=(2,))
    report = diff(first, parsed(f"{ends} {{ y = Gemm<transB=1>(x, w, c) }}", w=weight.T, c=(2,)))
    assert (report["tensors"]["added"], report["tensors"]["unchanged"]) == ([], 1)
    [turned] = report["tensors"]["changed"]
    assert (turned["transposed"], turned["absolute_error"]) == (True, 0)


def test_an_input_with_a_default_and_the_opset_of_a_function(diff):
    body = "=> (float y) <float c = {1}> { y = Add(x, c) }"
    assert "1 → 0" in diff(f"g (float x, float c) {body}", f"g (float x) {body}")["interface"][0]

    def model(first, second):
        return f"""g (float[2] x) => (float[2] y) {{ a = local.F(x) y = local.G(a) }}
            <domain: "local", opset_import: ["" : {first}]> F (p) => (q) {{ q = Softmax(p) }}
            <domain: "local", opset_import: ["" : {second}]> G (p) => (q) {{ q = Softmax(p) }}"""

    assert len(diff(model(11, 13), model(13, 11))["interface"]) == 2


def test_the_interface(diff):
    report = diff(
        "g (float[2] a, float[2] b) => (float[2] p, float[2] q) { p = Neg(a) q = Abs(b) }",
        parsed(
            "g (float[n] b, float[2] a) => (float[2] p, float[2] r) { p = Neg(a) r = Abs(b) }",
            opset=19,
        ),
    )
    assert edits_in(report) == set()
    assert report["interface"] == [
        "Input “b”: float32 2 → float32 n.",
        "The inputs are in another order.",
        "Output “q” is renamed to “r”.",
        "Opset “ai.onnx”: 18 → 19.",
    ]
    ends = "g (float[2] a) => (float[2] p, float[2] q)"
    assert diff(
        f"{ends} {{ [n] p = Neg(a) [m] q = Abs(a) }}", f"{ends} {{ [n] q = Neg(a) [m] p = Abs(a) }}"
    )["interface"]


def test_subgraphs_and_functions(diff):
    def model(then="Sin", otherwise="Cos", inner="Relu", function="F"):
        return f"""g (float[2] x, bool c) => (float[2] y) {{ f = local.{function}(x)
            y = If(c) <then_branch = t () => (float[2] u) {{ u = {then}(f) }},
                       else_branch = e () => (float[2] v) {{ v = {otherwise}(f) }}> }}
            <domain: "local", opset_import: ["" : 18]> {function} (p) => (q) {{ q = {inner}(p) }}"""

    diff(model(), model(function="G"), status=0)
    assert edits_in(diff(model(), model(inner="Tanh", function="G"))) == {("nodes", "changed", "q")}
    assert edits_in(diff(model(), model("Cos", "Sin"))) == {
        ("nodes", "changed", name) for name in "uv"
    }


def test_errors_of_weights_equal_numpys(diff):
    numbers = np.random.default_rng(0)
    weight = numbers.standard_normal((300, 200), np.float32)
    tuned = weight + numbers.standard_normal(weight.shape, np.float32) / 100
    scales = np.abs(weight).max(0) / 127
    codes = np.round(weight / scales).astype(np.int8)
    ends = "g (float[1,300] x) => (float[1,200] y)"
    first = parsed(f"{ends} {{ y = Gemm(x, w) }}", w=weight)
    for nodes, weights, meant in [
        ("y = Gemm(x, v)", {"v": tuned}, tuned),
        ("y = Gemm<transB=1>(x, v)", {"v": tuned.T}, tuned),
        ("t = Transpose(v) y = Gemm(x, t)", {"v": weight.T}, weight),
        ("c = Cast<to=1>(v) y = Gemm(x, c)", {"v": weight.astype("f2")}, weight.astype("f2")),
        ("d = DequantizeLinear(v, s) y = Gemm(x, d)", {"v": codes, "s": scales}, codes * scales),
    ]:
        [got] = diff(first, parsed(f"{ends} {{ {nodes} }}", **weights))["tensors"]["changed"]
        a, b = weight.astype("f8").ravel(), meant.astype("f8").ravel()
        norm = np.linalg.norm
        assert (got["a"], got["b"]) == ("w", "v")
        assert [got["absolute_error"], got["relative_error"], got["cosine"]] == pytest.approx(
            [np.abs(a - b).max(), norm(a - b) / norm(a), a @ b / norm(a) / norm(b)]
        )


def test_one_element_in_the_middle_of_a_weight_is_found(diff):
    weight = np.ones(1_000_000, np.float32)
    text = "g (float[1] x) => (float[?] y) { y = Mul(x, w) }"
    first = parsed(text, w=weight)
    weight[500_000] = np.nan
    [got] = diff(first, parsed(text, w=weight))["tensors"]["changed"]
    assert (got["absolute_error"], got["non_finite"]) == (0, 1)


def test_repeated_changes_are_told_once(onnxscope, diff, write, tmp_path):
    nodes = " ".join(
        f"c{i} = Conv(v{i}, w{i}) n{i} = BatchNormalization(c{i}, s, s, s, s) v{i + 1} = Relu(n{i})"
        for i in range(3)
    )
    weights = {f"w{i}": (2, 2, 1, 1) for i in range(3)}
    source = write("m.onnx", nodes, "(float[1,2,3,3] v0) => (float[1,2,3,3] v3)", s=(2,), **weights)
    onnxscope("convert", source, "-o", tmp_path / "simple.onnx", "--simplify")
    assert (
        "3 × BatchNormalization folded into Conv."
        in diff(source, tmp_path / "simple.onnx")["summary"]
    )
    assert (
        "3 × BatchNormalization split off from Conv."
        in diff(tmp_path / "simple.onnx", source)["summary"]
    )
    report = diff(
        "a = Neg(x) s = Sigmoid(a) m = Mul(a, s) y = Abs(m)",
        "a = Neg(x) m = HardSwish(a) y = Abs(m)",
    )
    assert "Sigmoid + Mul replaced by HardSwish." in report["summary"]


def test_intermediates_are_paired_whatever_their_names(onnxscope, write):
    first = write("a.onnx", "a = Sin(x) b = LeakyRelu<alpha=0.1>(a) y = Cos(b)")
    second = write("b.onnx", "b = Sin(x) a = LeakyRelu<alpha=0.2>(b) y = Cos(a)")
    report = json.loads(
        onnxscope("compare", first, second, "--intermediates", "--json", status=1).stdout
    )
    assert report["first_divergence"]["name"] == "a"
    assert [value["verdict"] for value in report["intermediates"]] == ["same", "differs", "differs"]


def test_as_a_git_difftool(onnxscope, write, tmp_path):
    def git(*arguments):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, check=True
        ).stdout

    write("m.onnx", "y = Relu(x)")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(*arguments)
    write("m.onnx", '["\x1b[2J"] t = Neg(x) y = Relu(t)')
    text = git(
        "-c",
        f'difftool.onnx.cmd={onnxscope.path} diff "$LOCAL" "$REMOTE"',
        "difftool",
        "-y",
        "-t",
        "onnx",
    )
    assert "Neg added." in text
    assert "\x1b" not in text
