"""--dynamic-batch and --input-shape. Each sample must get what the source gives for it."""

import json

import numpy as np
import onnx
import oracle
import pytest
from converting import parsed, sizes_of

OPERANDS = {
    "zero": np.array([0]),
    "one": np.array([1]),
    "two": np.array([2]),
    "rows": np.array([-1, 4]),
    "heads": np.array([6, 2, 2]),
    "merged": np.array([6, 4]),
    "steps": np.array([6, 1, 4]),
    "window": np.array([1, 2, 3, 4]),
    "whole": np.array([1, 6, 4]),
    "places": np.array([[0, 1], [0, 4]]),
    "token": (1, 1, 4),
    "start": (1, 4),
    "twice": np.array([2, 1, 1]),
    "patch": (2, 4),
    "bias": (2, 6, 6),
    "w": (1, 8, 4),
    "r": (1, 8, 2),
    "state": (1, 1, 2),
}


def traced(nodes, rank, shape="1,6,4", opset=17):
    used = {name: value for name, value in OPERANDS.items() if name in nodes}
    text = f"g (float[{shape}] x) => (float[{','.join('?' * rank)}] y) {{ {nodes} }}"
    return parsed(text, opset, **used)


def require_each_sample(result, axes=None, counts=(1, 3), **sizes):
    """`axes` names the inputs and outputs whose batch is not their first axis, or None for none."""
    graph, axes = result.source.graph, axes or {}
    for count in counts:
        samples = [oracle.feeds_for(result.source, sizes, seed) for seed in range(count)]
        shared = {name: samples[0][name] for name, axis in axes.items() if axis is None}
        singles = [oracle.session(result.source).run(None, each | shared) for each in samples]
        feeds = shared | {
            name: np.concatenate([each[name] for each in samples], axes.get(name, 0))
            for name in samples[0].keys() - shared
        }
        for i, got in enumerate(result.run(feeds)):
            parts = [single[i] for single in singles]
            wanted = np.concatenate(parts, axes.get(graph.output[i].name, 0))
            np.testing.assert_allclose(got, wanted, 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize(
    ("declared", "traced", "targets"),
    [
        ("batch", 2, ["2, -1", "2, 3, 8"]),
        ("1", 1, ["1, 24", "3, 8"]),
        ("2", 2, ["8, 6", "2, -1, 8"]),
        ("2", 2, ["8, -1", "2, 3, 8"]),
        ("1", 1, ["1, -1", "-1, 3, 8"]),
    ],
)
def test_a_dynamic_batch_treats_each_sample_as_before(convert, declared, traced, targets):
    first, second = (f"int64[{t.count(',') + 1}] s{i} = {{{t}}}" for i, t in enumerate(targets))
    ranks = ",".join("?" * (targets[1].count(",") + 1))
    model = parsed(
        f"""g (float[{declared},4,6] x) => (float[{ranks}] y) <{first}, {second}> {{
            a = Reshape(x, s0) b = Softmax(a) c = Reshape(b, s1) y = MatMul(c, w) }}""",
        w=(8, 2),
    )
    samples = np.random.default_rng(0).standard_normal((6, 4, 6)).astype(np.float32)
    parts = [
        oracle.session(model).run(None, {"x": part})[0] for part in np.split(samples, 6 // traced)
    ]
    result = convert(model, "--dynamic-batch")
    assert sizes_of(result.model.graph.input[0]) == ["batch", 4, 6]
    np.testing.assert_allclose(result.run({"x": samples})[0], np.concatenate(parts), rtol=1e-5)


def test_a_dynamic_batch_leaves_weights_and_their_reshapes(convert):
    model = parsed(
        """g (float[1,2,2] x, float[4] bias = {1,2,3,4}, int64[2] s = {1, 4}) => (float[1,4] y)
            <float[1,4] flat> {
            flat = Reshape(x, s) row = Reshape(bias, s) y = Add(flat, row) }""",
        8,
    )
    model.ir_version = 3
    del model.opset_import[1:]
    result = convert(model, "--dynamic-batch")
    assert [value.name for value in result.model.graph.input] == ["x"]
    assert sizes_of(result.model.graph.output[0]) == ["batch", 4]
    assert result.run({"x": np.zeros((3, 2, 2), np.float32)})[0].tolist() == [[1, 2, 3, 4]] * 3


def test_a_resize_to_fixed_sizes_follows_the_batch(convert):
    text = 'g (float[1,1,2] x) => (float[1,1,4] y) { y = Resize(x, "", "", sizes) }'
    result = convert(parsed(text, sizes=np.array([1, 1, 4])), "--dynamic-batch")
    samples = np.arange(6, dtype=np.float32).reshape(3, 1, 2)
    np.testing.assert_array_equal(result.run({"x": samples})[0], samples.repeat(2, 2))


def test_the_batch_is_repaired_through_a_function_that_is_called_twice(convert):
    text = """g (float[1,4] x) => (float[1,4] y) { a = local.F(x) y = local.F(a) }
        <domain: "local", opset_import: ["" : 18]> F (p) => (q) {
            s = Constant<value_ints = [1, 2, 2]>() t = Constant<value_ints = [1, 4]>()
            h = Reshape(p, s) n = Neg(h) q = Reshape(n, t) }"""
    x = np.arange(12, dtype=np.float32).reshape(3, 4)
    np.testing.assert_array_equal(convert(parsed(text), "--dynamic-batch").run({"x": x})[0], x)


REPAIRED = {
    "class token": ("y = Concat<axis = 1>(token, x)", 3),
    "recurrent state": (
        't = Transpose<perm = [1,0,2]>(x) s, h = LSTM<hidden_size = 2>(t, w, r, "", "", state) '
        "y = Squeeze(h, zero)",
        2,
    ),
    "sequence first": (
        """t = Transpose<perm = [1,0,2]>(x) s = Reshape(t, heads) h = Transpose<perm = [1,0,2]>(s)
        k = Transpose<perm = [0,2,1]>(h) a = MatMul(h, k) b = Add(a, bias) p = Softmax(b)
        m = MatMul(p, h) u = Transpose<perm = [1,0,2]>(m) f = Reshape(u, merged) n = Softmax(f)
        v = Reshape(n, steps) y = Transpose<perm = [1,0,2]>(v)""",
        3,
    ),
    "rows by time": ("t = Transpose<perm = [1,0,2]>(x) y = Reshape(t, merged)", 2),
    "constant scatter": ("y = ScatterND(x, places, patch)", 3),
    "constant gather": ("y = GatherND(x, places)", 2),
    "pooled token": (
        "s = ReduceSum<keepdims = 0>(x, two) i = ArgMax<axis = 1, keepdims = 0>(s) "
        "f = Flatten<axis = 2>(x) y = Gather(f, i)",
        2,
    ),
    "flattened heads": ("a = Reshape(x, rows) b = Neg(a) y = Concat<axis = 0>(a, b)", 2),
    "products of rows": ("f = Reshape(x, rows) t = Transpose(f) y = MatMul(f, t)", 2),
    "softmax over rows": ("f = Reshape(x, rows) y = Softmax<axis = 0>(f)", 2),
    "first sample": ("s = Slice(x, zero, one) y = Add(x, s)", 3),
    "squeezed": ("s = Squeeze(x) y = Relu(s)", 2),
    "expanded": ("m = ReduceMean<axes = [1]>(x) y = Expand(m, whole)", 3),
    "scan": (
        """y, s = Scan<num_scan_inputs = 1, scan_input_axes = [1],
            body = b (float[1,4] a, float[1,4] e)
            => (float[1,4] n, float[1,4] o) { n = Add(a, e) o = Neg(n) }>(start, x)""",
        2,
    ),
    "squeezed and back": ("s = Squeeze(x, zero) a = Relu(s) y = Unsqueeze(a, zero)", 3),
    "counted": ("n = Size(x) f = Cast<to = 1>(n) y = Div(x, f)", 3),
}


@pytest.mark.parametrize("case", REPAIRED)
@pytest.mark.parametrize("opset", [13, 17])
def test_what_is_repaired(convert, case, opset):
    result = convert(traced(*REPAIRED[case], opset=opset), "--dynamic-batch", "--check-outputs")
    require_each_sample(result)
    assert result.report["check"]["runs"] >= 2


def test_other_sizes_may_be_open(convert):
    nodes = "a = Reshape(x, rows) b = Neg(a) c = Concat<axis = 0>(a, b) y = Softmax<axis = 0>(c)"
    result = convert(traced(nodes, 2, "1,length,4"), "--dynamic-batch")
    for length in (1, 5):
        require_each_sample(result, length=length)


@pytest.mark.parametrize(
    ("nodes", "rank"),
    [
        ("[culprit] y = Softmax<axis = 0>(x)", 3),
        ("[culprit] m = ReduceMean(x) y = Sub(x, m)", 3),
        ("[culprit] y = MeanVarianceNormalization<axes = [0, 2]>(x)", 3),
        ("[culprit] i = NonZero(x) y = Cast<to = 1>(i)", 2),
        ("[culprit] s, y = LSTM<hidden_size = 2>(x, w, r)", 3),
    ],
)
def test_where_samples_would_mix(refusal, nodes, rank):
    assert "“culprit” would drop the batch or mix" in refusal(
        traced(nodes, rank), "--dynamic-batch"
    )


def test_samples_that_were_traced_together_are_not_rearranged(convert, refusal):
    nodes = "[culprit] y = Add(x, bias)"
    assert "“culprit” reads “bias”" in refusal(traced(nodes, 3, "2,6,6"), "--dynamic-batch")
    model = parsed(
        "g (float[2,3] x) => (float[2,5] y) { y = Concat<axis = 1>(x, c) }",
        c=np.float32([[1, 2]] * 2),
    )
    assert convert(model, "--dynamic-batch").run({"x": np.zeros((1, 3), np.float32)})[
        0
    ].tolist() == [[0, 0, 0, 1, 2]]


def test_states_get_the_batch_where_they_have_it_and_settings_none(convert):
    text = """g (float[1,6,4] x, float[1,1,2] h, bool[1] flag)
        => (float[1,6,4] y, float[1,1,2] next) {
        t = Transpose<perm = [1,0,2]>(x) s, next = LSTM<hidden_size = 2>(t, w, r, "", "", h)
        y = If(flag) <then_branch = a () => (float[1,6,4] p) {
                          f = Flatten(x) p = Reshape(f, whole) },
                      else_branch = b () => (float[1,6,4] q) { q = Expand(token, whole) }> }"""
    model = parsed(text, **{name: OPERANDS[name] for name in ("w", "r", "whole", "token")})
    result = convert(model, "--dynamic-batch", "--check-outputs")
    assert [sizes_of(value) for value in result.model.graph.input[1:]] == [[1, "batch", 2], [1]]
    assert not result.report["check"]["uncovered"]
    require_each_sample(result, {"h": 1, "next": 1, "flag": None})


def test_what_cannot_be_proven_gets_a_warning(convert):
    result = convert(
        traced("[odd] g = com.microsoft.SampleOp(x) y = Reshape(g, window)", 4), "--dynamic-batch"
    )
    assert "could not be followed through “odd”" in result.notes
    require_each_sample(result)
    nodes = "[scale] q, s, z = DynamicQuantizeLinear(x) y = DequantizeLinear(q, s, z)"
    assert "one quantization scale in “scale”" in convert(traced(nodes, 3), "--dynamic-batch").notes


def test_an_open_batch_is_left_unless_a_number_stands_for_it(convert):
    model = traced("[mean] m = ReduceMean(x) y = Sub(x, m)", 3, "n,6,4")
    result = convert(model, "--dynamic-batch")
    assert result.model == model and "“mean” mixes the samples" in result.notes
    result = convert(
        traced("y = ScatterND(x, places, patch)", 3, "n,6,4"), "--dynamic-batch", "--check-outputs"
    )
    require_each_sample(result, n=1)


def test_an_input_shape_gets_the_same_care(convert, refusal):
    head = parsed(
        "g (float[1,2,4] x) => (float[1,?,2] y) { [head] y = Reshape(x, s) }",
        s=np.array([1, -1, 2]),
    )
    require_each_sample(convert(head, "--input-shape=x=3x2x4", "--check-outputs"), counts=[3])
    assert sizes_of(
        convert(head, "--input-shape=x=1x5x4", "--check-outputs").model.graph.output[0]
    ) == [1, 10, 2]
    planes = parsed(
        "g (float[1,2,4] x) => (float[1,?,4] y) { [head] y = Reshape(x, s) }",
        s=np.array([1, -1, 4]),
    )
    assert "“head” has the old size" in refusal(planes, "--input-shape=x=1x2x8")
    stream = traced("[rnn] s, y = LSTM<hidden_size = 2>(x, w, r)", 3, "1,1,4")
    result = convert(stream, "--input-shape=x=5x1x4")
    assert "“rnn” works along the axis" in result.notes and result.operators == {"LSTM": 1}


def test_the_check_runs_another_batch(onnxscope, tmp_path):
    for name, shape in [("one.onnx", "1,6,4"), ("many.onnx", "batch,6,4")]:
        onnx.save(traced("m = ReduceMean(x) y = Sub(x, m)", 3, shape), tmp_path / name)
    report = onnxscope("compare", "one.onnx", "many.onnx", "--json", status=1, cwd=tmp_path)
    assert json.loads(report.stdout)["inputs"] == ["“x” float32 3×6×4"]


@pytest.mark.parametrize("count", [1, 4, 6])
def test_every_given_sample_is_checked(onnxscope, tmp_path, count):
    # The two differ only above 100, which no made-up sample reaches.
    for name, nodes, shape in [
        ("a", "y = Identity(x)", "4,2"),
        ("b", "y = Min(x, top)", "batch,2"),
    ]:
        text = f"g (float[{shape}] x) => (float[?,?] y) {{ {nodes} }}"
        onnx.save(parsed(text, top=np.float32(100)), tmp_path / f"{name}.onnx")
    for last, status in [(99, 0), (101, 1)]:
        np.save(tmp_path / "x.npy", np.linspace(0, last, 2 * count).reshape(count, 2))
        onnxscope("compare", "a.onnx", "b.onnx", "--input=x.npy", status=status, cwd=tmp_path)


@pytest.mark.parametrize(
    "nodes",
    [
        "t = Tile(token, twice) n = Neg(t) y = Concat<axis = 1>(n, x)",
        "y = Slice(x, zero, two)",
    ],
)
def test_what_is_repaired_when_two_were_traced(convert, nodes):
    require_each_sample(convert(traced(nodes, 3, "2,6,4"), "--dynamic-batch", "--check-outputs"))


@pytest.mark.parametrize("batch", ["1", "5", "batch", "n"])
def test_a_flatten_with_the_old_size_is_refused_behind_an_open_batch(convert, refusal, batch):
    def model(target):
        return parsed(f"""g (float[batch,2,4] x) => (float[a,b] y) {{
            s = Constant<value_ints=[{target}]>() y = Reshape(x, s) }}""")

    assert "has the old size" in refusal(model("-1,8"), f"--input-shape=x={batch},2,8")
    assert "old size" not in convert(model("-1,8"), f"--input-shape=x={batch},2,4").notes
    assert "old size" not in convert(model("0,-1"), f"--input-shape=x={batch},2,8").notes


def test_a_sequence_may_come_before_the_batch(convert):
    model = traced('s, y = LSTM<hidden_size = 2>(x, w, r, "", "", state)', 3, "5,1,4")
    for flag in ("--dynamic-batch", "--input-shape=x=5x3x4"):
        require_each_sample(convert(model, flag, "--check-outputs"), {"x": 1, "y": 1}, [3])


def test_samples_that_mix_behind_a_sequence_get_a_note(convert):
    mixing = "[soft] y = Softmax<axis = 1>(x)"
    assert "would mix" in convert(traced(mixing, 3, "5,1,4"), "--input-shape=x=5x3x4").notes
    assert "would mix" not in convert(traced(mixing, 3, "1,1,4"), "--input-shape=x=1x3x4").notes


def test_the_check_admits_what_another_batch_or_size_kept_from_it(convert, onnxscope, tmp_path):
    for batch in (1, 4):
        onnx.save(traced("t = Tanh(x) y = Neg(t)", 2, f"{batch},6"), tmp_path / f"{batch}.onnx")
    np.save(tmp_path / "x.npy", np.arange(24.0).reshape(4, 6))

    def gaps(*flags):
        done = onnxscope("compare", "4.onnx", "1.onnx", "--json", *flags, cwd=tmp_path)
        return " ".join(json.loads(done.stdout)["uncovered"])

    assert gaps() == ""
    assert "Intermediate values were not compared" in gaps("--intermediates")
    assert "remaining samples in each file were not compared" in gaps("--input=x.npy")
    flags = ["--input-shape=x=4,width", "--check-outputs", f"--input={tmp_path / 'x.npy'}"]
    [gap] = convert(onnx.load(tmp_path / "4.onnx"), *flags).report["check"]["uncovered"]
    assert "not tried at other sizes" in gap


def test_sizes_that_stay_inside_are_named(convert):
    model = traced("[cut] y = Slice(x, zero, two, one)", 3, "1,2,4")
    assert "drop the added elements: “cut”" in convert(model, "--input-shape=x=1x5x4").notes
    model = parsed(
        "g (float[n,2,4] x) => (float[1,?,2] y) { [head] y = Reshape(x, s) }",
        s=np.array([1, -1, 2]),
    )
    for flag in ("--dim=n=3", "--input-shape=x=3x2x4"):
        assert "“head” has 1 where the batch is" in convert(model, flag).notes
    assert "batch" not in convert(model, "--dim=n=1").notes
