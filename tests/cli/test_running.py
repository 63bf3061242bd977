"""`run`, judged by ONNX Runtime in Python and by NumPy."""

import json
import os
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import oracle
import pytest
from converting import parsed
from random_models import random_model


@pytest.fixture
def run(onnxscope):
    return lambda *arguments: json.loads(onnxscope("run", *arguments, "--json").stdout)


def assert_describes(entry, array):
    numbers = array.astype(np.float64)
    assert (entry["type"], entry["dims"]) == (array.dtype.name, list(array.shape))
    np.testing.assert_allclose(np.load(entry["path"]), array, rtol=1e-4, atol=1e-5, strict=True)
    if array.size:
        figures = [entry[key] for key in ("min", "max", "mean", "std")]
        np.testing.assert_allclose(
            figures,
            [numbers.min(), numbers.max(), numbers.mean(), numbers.std()],
            rtol=1e-4,
            atol=1e-5,
        )


def test_outputs_equal_pythons(run, sample, decoder, tmp_path):
    for path in (sample, decoder):
        feeds = oracle.feeds_for(onnx.load(path), defaultdict(lambda: 2))
        np.savez(tmp_path / "in.npz", **feeds)
        report = run(path, "--input", tmp_path / "in.npz", "-o", tmp_path / path.stem)
        expected = onnxruntime.InferenceSession(path).run(None, feeds)
        for entry, array in zip(report["outputs"], expected, strict=True):
            assert_describes(entry, array)
        assert (report["values"], report["first_non_finite"]) == ([], None)


@pytest.mark.parametrize("seed", range(6))
def test_every_value_equals_pythons(run, tmp_path, seed):
    model = random_model(seed)
    onnx.save(model, tmp_path / "m.onnx")
    names = [i.name for i in model.graph.input]
    report = run(
        tmp_path / "m.onnx",
        "--activations",
        "-o",
        tmp_path / "out",
        *(f"--value={name}" for name in names),
    )
    values = {entry["name"]: entry for entry in report["values"]}
    made = [
        name
        for node in model.graph.node
        if node.op_type != "Constant"
        for name in node.output
        if name
    ]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in made)
    feeds = {name: np.load(values[name]["path"]) for name in names}
    for name, array in zip(made, oracle.session(model).run(None, feeds), strict=True):
        assert_describes(values[name], array)


MASKED = "m = Where(keep, zero, minus) a = Add(x, m) p = Softmax(a)"
CONSTANTS = {
    "keep": np.array([True, True, False]),
    "nothing": np.array([False, False, False]),
    "zero": np.float32(0),
    "minus": np.float32(-np.inf),
    "big": np.float32(1e38),
    "few": np.int64(9),
}


@pytest.mark.parametrize(
    ("nodes", "node", "is_mask"),
    [
        ("a = Relu(x) [grow] b = Mul(a, big) c = Sub(b, b) y = Relu(c)", "grow", False),
        ("b = Mul(x, big) y = Sigmoid(b)", "b", False),
        ("b = Mul(x, big) s = Sigmoid(b) n = Neg(s) y = Sqrt(n)", "y", False),
        (f"{MASKED} y = Relu(p)", "m", True),
        (f"{MASKED} b = Mul(x, big) c = Add(b, m) q = Softmax(c) y = Add(p, q)", "b", False),
        ("m = Where(nothing, zero, minus) a = Add(x, m) y = Softmax(a)", "y", False),
        (
            "h = Cast<to=10>(x) a = Mul(h, h) b = Mul(a, a) c = Div(b, a) y = Cast<to=1>(c)",
            "b",
            False,
        ),
        (
            """y = Loop(few, "", x)
            <body = l (int64 i, bool c, float[n,3] v) => (bool d, float[n,3] w)
            { d = Identity(c) z = Sub(v, v) [square] s = Mul(v, v) w = Add(s, z) }>""",
            "square",
            False,
        ),
    ],
)
def test_the_first_non_finite_value(run, write, nodes, node, is_mask):
    found = run(write("m.onnx", nodes, **CONSTANTS), "--input", "x=1,20,30", "--activations")[
        "first_non_finite"
    ]
    assert (found["node"], found["is_mask"]) == (node, is_mask)


def test_a_spoilt_output_is_traced_unasked_also_to_an_input(run, write):
    model = write("m.onnx", "r = Neg(x) y = Log(r)")
    assert run(model, "--input", "x=1")["first_non_finite"]["value"] == "y"
    found = run(model, "--input", "x=-1,nan,-1")["first_non_finite"]
    assert (found["node"], found["value"]) == (None, "x")


def test_values_of_functions_cover_every_call(run, tmp_path):
    text = """g (float[2] x) => (float[2] y) { [first] a = local.F(x) [second] y = local.F(a) }
        <domain: "local", opset_import: ["" : 18]>
        F (p) => (q) { [rise] e = Exp(p) q = Add(e, e) }"""
    onnx.save(parsed(text), tmp_path / "m.onnx")
    report = run(tmp_path / "m.onnx", "--input", "x=0,4", "--activations")
    values = {entry["name"]: entry for entry in report["values"]}
    assert {name: entry["times"] for name, entry in values.items()} == {
        "a": 1,
        "y": 1,
        "e": 2,
        "q": 2,
    }
    assert (values["e"]["min"], values["e"]["infinities"]) == (1, 1)
    assert report["first_non_finite"]["node"] == "rise"


def test_an_overflow_is_followed_through_nested_functions(run, tmp_path):
    text = """g (float[2] x) => (float[2] y) { y = local.Outer(x) }
        <domain: "local", opset_import: ["local" : 1]> Outer (p) => (q) { q = local.Inner(p) }
        <domain: "local", opset_import: ["" : 18]> Inner (p) => (q) { [rise] q = Exp(p) }"""
    onnx.save(parsed(text), tmp_path / "m.onnx")
    assert run(tmp_path / "m.onnx", "--input", "x=100")["first_non_finite"]["node"] == "rise"


def test_strings_sequences_and_odd_names(run, onnxscope, write, tmp_path):
    nodes = """ "../a" = Cast<to=8>(x) s = SplitToSequence<axis=1>(x)
        "A" = ConcatFromSequence<axis=0>(s) y = Neg(x)"""
    model = write("m.onnx", nodes)
    report = run(model, "--input", "x=1,2,3", "--activations", "-o", tmp_path / "out")
    saved = {entry["name"]: np.load(entry["path"]).tolist() for entry in report["values"]}
    assert saved["../a"] == [[b"1", b"2", b"3"]]
    assert (saved["s[2]"], saved["A"]) == ([[3]], [[1], [2], [3]])
    assert {Path(entry["path"]).parent for entry in report["values"]} == {tmp_path / "out"}
    assert "already exists" in onnxscope.refusal("run", model, "-o", tmp_path / "out")
    assert np.load(tmp_path / "out" / "y.npy").tolist() == [[-1, -2, -3]]
    assert "no value or node" in onnxscope.refusal("run", model, "--value", "z")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("l.txt", "cat\r\ndog\r\nfox\r\n\r\n".encode("utf-16")),
        ("l.json", b'{"id2label": {"2": "fox", "0": "cat", "1": "dog"}}'),
    ],
)
def test_labels(run, onnxscope, write, tmp_path, name, content):
    model = write("m.onnx", "y = Neg(x)")
    (tmp_path / name).write_bytes(content)
    classes = run(model, "--input", "x=2,3,1", "--labels", tmp_path / name)["classes"]
    assert [(each["label"], each["score"]) for each in classes] == [
        ("fox", -1),
        ("cat", -2),
        ("dog", -3),
    ]
    (tmp_path / "two.txt").write_text("a\nb")
    assert "2 labels, and “y” has 3 scores" in onnxscope.refusal(
        "run", model, "--labels", tmp_path / "two.txt"
    )


def test_limits_end_the_run_and_leave_nothing(onnxscope, write, tmp_path):
    (tmp_path / "scratch").mkdir()
    onnxscope.environment["TMPDIR"] = str(tmp_path / "scratch")
    body = (
        "l (int64 i, bool c, float[n,3] v) => (bool d, float[n,3] w) { d = Identity(c) w = Neg(v) }"
    )
    endless = write("m.onnx", f'y = Loop(many, "", x) <body = {body}>', many=np.int64(2**60))
    assert "still running the model" in onnxscope.refusal("run", endless, "--timeout", "3")
    assert "needed more than 1.00 MiB" in onnxscope.refusal("run", endless, "--max-memory", "1M")
    assert not list((tmp_path / "scratch").iterdir())


def test_custom_operators(onnxscope, tmp_path):
    library = os.environ["ONNXSCOPE_CUSTOM_OPERATORS"]
    for name in ("Twice", "Crash"):
        model = parsed(f"g (float[2] x) => (float[2] y) {{ a = test.{name}(x) y = Neg(a) }}")
        model.opset_import.add(domain="test", version=1)
        onnx.save(model, tmp_path / f"{name}.onnx")
    assert "cannot load" in onnxscope.refusal("run", tmp_path / "Twice.onnx")
    done = onnxscope(
        "run",
        tmp_path / "Twice.onnx",
        "--custom-ops",
        library,
        "--input",
        "x=1,2",
        "--value",
        "a",
        "--json",
    )
    assert "is code" in done.stderr
    assert json.loads(done.stdout)["values"][0]["mean"] == 3
    assert "signal" in onnxscope.refusal("run", tmp_path / "Crash.onnx", "--custom-ops", library)


def test_a_runtime_that_is_none_or_lacks_the_provider(onnxscope, sample):
    library = os.environ["ONNXSCOPE_CUSTOM_OPERATORS"]
    assert "could not be loaded" in onnxscope.refusal("run", sample, "--runtime", library)
    assert "no execution provider “cuda”. It has cpu" in onnxscope.refusal(
        "run", sample, "--provider", "cuda"
    )
    onnxscope("run", sample, "--provider", "CPUExecutionProvider")


def test_the_users_own_runtime(onnxscope, sample):
    [library] = Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*")
    done = onnxscope("run", sample, "--runtime", library, "--activations", "--json")
    assert json.loads(done.stdout)["runtime"] == onnxruntime.__version__
