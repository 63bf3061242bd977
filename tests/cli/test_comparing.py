"""compare: what it feeds, what it notices, and what it admits that it has not seen."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from converting import parsed

ENDLESS = """g (float[2] x) => (float[2] y) <bool yes = {1}> {
    y = Loop("", yes, x) <body = b (int64 i, bool c, float[2] s) => (bool d, float[2] t) {
        d = Identity(c) t = Neg(s) }> }"""


def await_worker(process):
    """The id of its child, once that has loaded ONNX Runtime."""
    while process.poll() is None:
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                parent = int((entry / "stat").read_text().rpartition(")")[2].split()[1])
                if parent == process.pid and b"libonnxruntime" in (entry / "maps").read_bytes():
                    return int(entry.name)
        time.sleep(0.02)
    pytest.fail("It ended without a worker.")


@pytest.fixture
def compare(onnxscope):
    return lambda *flags, status=0: json.loads(
        onnxscope("compare", "--json", *flags, status=status).stdout
    )


def test_errors_against_a_tolerance(onnxscope, write, tmp_path):
    first = write("a.onnx", "y = Identity(x)")
    second = write("b.onnx", "k = Constant<value_float = 1.25>() y = Mul(x, k)")
    np.save(tmp_path / "x.npy", np.array([[0, 2, -8]], np.float64))
    arguments = ["compare", first, second, "--json", f"--input=x={tmp_path / 'x.npy'}"]
    [output] = json.loads(onnxscope(*arguments, status=1).stdout)["outputs"]
    assert (output["absolute_error"], output["relative_error"], output["failures"]) == (2, 0.25, 2)
    assert json.loads(onnxscope(*arguments, "--rtol=0.25").stdout)["same"]
    onnxscope(*arguments, "--atol=1.9", status=1)
    seeded = [
        onnxscope("compare", first, second, f"--seed={seed}", "--dim=n=4", status=1).stdout
        for seed in (1, 1, 2)
    ]
    assert seeded[0] == seeded[1] != seeded[2]
    assert "4×3" in seeded[0]


def test_the_first_node_that_diverges_or_yields_nan(onnxscope, write):
    nodes = "a = Neg(x) [middle] b = %s(a) y = Tanh(b)"
    first = write("a.onnx", nodes % "Relu")
    for operator, verdict in [("Abs", "differs"), ("Sqrt", "nan")]:
        done = onnxscope(
            "compare",
            first,
            write("b.onnx", nodes % operator),
            "--intermediates",
            "--json",
            status=1,
        )
        found = json.loads(done.stdout)["first_divergence"]
        assert (found["node"], found["verdict"]) == ("middle", verdict)
    assert "All 3 values" in onnxscope("compare", first, first, "--intermediates").stdout


def test_what_is_no_pass(onnxscope, write, tmp_path):
    plain = write("a.onnx", "y = Relu(x)")
    nan = write("nan.onnx", "y = Sqrt(x)")
    np.save(tmp_path / "x.npy", -np.ones((1, 3)))
    assert (
        "has NaN" in onnxscope("compare", nan, nan, "--input", tmp_path / "x.npy", status=1).stdout
    )
    turned = write("t.onnx", "y = Transpose(x)", "(float[n,3] x) => (float[3,n] y)")
    assert "other shape" in onnxscope("compare", plain, turned, status=1).stdout
    more = write(
        "m.onnx", "y = Relu(x) z = Neg(x)", "(float[n,3] x) => (float[n,3] y, float[n,3] z)"
    )
    assert "missing" in onnxscope("compare", more, plain, status=1).stdout
    unknown = write("u.onnx", "y = local.Mystery(x)")
    assert "cannot load the second model" in onnxscope.refusal("compare", plain, unknown)
    big = [
        write(f"{n}.onnx", f"y = Constant<value_int = {2**62 + n}>()", "() => (int64 y)")
        for n in (0, 1)
    ]
    onnxscope("compare", *big, status=1)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (np.zeros((2, 4), np.float32), "takes n×3, and is given 2×4"),
        (np.array([{}], object), "pickled"),
        (np.zeros((2, 3), "i4,f4"), "records"),
        (np.zeros((2, 3), np.complex64), "cannot hold"),
        (b"PK\x03\x04 cut", "cut short"),
        (b"\x93NUMPY\x01\x00\xff\xff{'descr'", "cut short"),
        (b"1,2,3", "not a .npy"),
    ],
)
def test_bad_input_files(onnxscope, write, tmp_path, content, words):
    path = tmp_path / "x.npy"
    path.write_bytes(content) if isinstance(content, bytes) else np.save(path, content)
    model = write("a.onnx", "y = Relu(x)")
    message = onnxscope.refusal("compare", model, model, f"--input=x={path}")
    assert words in message and "\\n" not in message


def test_hundreds_of_outputs_are_compared(onnxscope, write):
    inputs, outputs = (", ".join(f"float[n,2,past,4] {x}{i}" for i in range(500)) for x in "xy")
    nodes = " ".join(f"y{i} = Tanh(x{i})" for i in range(500))
    path = write("wide.onnx", nodes, f"({inputs}) => ({outputs})")
    assert len(json.loads(onnxscope("compare", path, path, "--json").stdout)["outputs"]) == 500


def test_a_hang_or_a_crash_is_reported_and_leaves_nothing(onnxscope, tmp_path):
    path, scratch = tmp_path / "endless.onnx", tmp_path / "scratch"
    onnx.save(parsed(ENDLESS), path)
    scratch.mkdir()
    onnxscope.environment["TMPDIR"] = str(scratch)
    assert "was still" in onnxscope.refusal("compare", path, path, "--timeout=0.5")
    process = subprocess.Popen(
        [onnxscope.path, "compare", path, path, "--timeout=30"],
        env=onnxscope.environment,
        stderr=subprocess.PIPE,
        text=True,
    )
    os.kill(await_worker(process), signal.SIGKILL)
    assert "ONNX Runtime was ended by signal 9" in process.communicate()[1]
    assert process.returncode == 2
    assert not list(scratch.iterdir())


def test_nothing_compared_is_not_the_same(compare, onnxscope, write, tmp_path):
    nodes = "big = Constant<value_float = %s>() found = Greater(x, big) y = Compress(x, found)"
    never = write("a.onnx", nodes % "1e9", "(float[8] x) => (float[?] y)")
    report = compare(never, never, status=2)
    assert (report["same"], report["outputs"][0]["verdict"]) == (False, "uncompared")
    assert report["uncovered"] == report["notes"] == ["“y” was empty in both models."]
    onnxscope(
        "convert", never, "-o", tmp_path / "no.onnx", "--simplify", "--check-outputs", status=2
    )
    assert not (tmp_path / "no.onnx").exists()
    rare = write("b.onnx", nodes % "10.0", "(float[8] x) => (float[?] y)")
    assert compare(rare, rare)["outputs"][0]["elements"] > 0
    nan = write("c.onnx", "a = Cosh(x) n = Neg(a) y = Sqrt(n)")
    assert compare(nan, nan, status=2)["uncovered"] == ["“y” was NaN in both models."]
    flat = write("d.onnx", "y = Sub(x, x)")
    assert compare(flat, flat)["uncovered"] == ["“y” was the same value in every element."]
    never = write("never.onnx", "y = Less(x, x)", "(float[2,3] x) => (bool[2,3] y)")
    assert compare(never, never)["uncovered"] == ["“y” was the same value in every element."]


def test_a_tolerance_as_wide_as_the_output_proves_little(compare, write):
    scaled = "k = Constant<value_float = %s>() t = Tanh(x) m = Mul(t, k) y = Add(m, one)"
    one = "one = Constant<value_float = 1.0>() "
    first, flipped, close = (
        write(f"{name}.onnx", one + scaled % factor)
        for name, factor in [("a", "0.004"), ("b", "-0.004"), ("c", "0.0041")]
    )
    [gap] = compare(first, flipped, "--atol=0.01")["uncovered"]
    assert "“y” was within the tolerance, but wrong by over a quarter" in gap
    assert compare(first, close, "--atol=0.01")["uncovered"] == []


BRANCH = """%s y = If(c) <then_branch = t () => (float[?,?] a) { %s },
                          else_branch = e () => (float[?,?] b) { b = Neg(x) }>"""
CONDITIONS = {
    "rate": "k = Constant<value_int = 16000>() c = Equal(sr, k)",
    "other rate": "k = Constant<value_int = 8000>() e = Equal(sr, k) c = Not(e)",
    "size": "k = Constant<value_int = 300>() n = Size(x) c = Greater(n, k)",
    "values": "k = Constant<value_float = 0.0>() m = ReduceMin(x) c = Greater(m, k)",
}


@pytest.mark.parametrize("case", CONDITIONS)
def test_a_difference_in_a_branch_is_found(compare, write, case):
    first, second = (
        write(
            f"{op}.onnx",
            BRANCH % (CONDITIONS[case], f"a = {op}(x)"),
            "(float[1,n] x, int64 sr) => (float[?,?] y)",
        )
        for op in ("Tanh", "Abs")
    )
    assert compare(first, first)["uncovered"] == []
    compare(first, second, status=1)


def test_a_branch_may_need_its_own_sizes_and_one_may_stay_unreached(compare, write):
    signature = "(float[1,n] x, int64 sr) => (float[?,?] y)"
    framed = "s = Constant<value_ints = [1, 512]>() a = Reshape(x, s)"
    model = write("a.onnx", BRANCH % (CONDITIONS["rate"], framed), signature)
    report = compare(model, model)
    assert (report["inputs"], report["runs"]) == (["“x” float32 1×512", "“sr” int64 = 16000"], 2)
    never = "k = Constant<value_float = 2.0>() t = Tanh(x) m = ReduceMax(t) c = Greater(m, k)"
    model = write("b.onnx", BRANCH % (never, "a = Abs(x)"), signature)
    assert compare(model, model)["uncovered"] == ["No input reached the then_branch of If “y”."]


def test_a_branch_in_a_loop_is_watched(compare, write):
    nodes = """n = Constant<value_int = %d>() y = Loop(n, "", x) <body = b
        (int64 i, bool go, float[?] s) => (bool on, float[?] t) {
        on = Identity(go) two = Constant<value_int = 2>() c = Equal(i, two)
        t = If(c) <then_branch = p () => (float[?] a) { a = Abs(s) },
                   else_branch = q () => (float[?] d) { d = Neg(s) }> }>"""
    for rounds, gaps in [(4, 0), (2, 1)]:
        model = write("a.onnx", nodes % rounds, "(float[3] x) => (float[3] y)")
        assert len(compare(model, model)["uncovered"]) == gaps


@pytest.mark.parametrize(
    ("signature", "nodes"),
    [
        ("float[n,1,t] x", "a = Conv<strides = [64]>(x, long) y = Conv(a, long)"),
        (
            "float[n,s] x, float[n,p] old, float[n,t] mask",
            "a = Concat<axis = 1>(old, x) y = Mul(a, mask)",
        ),
        ("float[n,k] x", "y = MatMul(x, table)"),
        ("float[n,4] x", "a = Sub(x, five) b = Log(a) y = Sqrt(a)"),
        ("float[n,4] x", "a = Mul(x, five) y = Acos(a)"),
        ("int64[n,4] x", "a = Sub(x, hundred) y = Gather(table, a)"),
    ],
)
def test_inputs_are_made_to_work(compare, write, signature, nodes):
    operands = {
        "long": (1, 1, 100),
        "table": (13, 2),
        "five": np.float32(5),
        "hundred": np.array(100),
    }
    model = write("a.onnx", nodes, f"({signature}) => (float[] y)", **operands)
    report = compare(model, model)
    assert report["same"] and report["uncovered"] == []


@pytest.mark.parametrize(
    ("given", "hiding"),
    [
        ("bool[2,8] padding_mask", "hidden = Identity(padding_mask)"),
        ("bool[2,8] mask", "hidden = Identity(mask)"),
        ("bool[2,8] mask", "hidden = Not(mask)"),
        ("int64[2,1] count", "hidden = GreaterOrEqual(positions, count)"),
    ],
)
def test_a_mask_does_not_hide_everything(compare, write, given, hiding):
    operands = {
        "zero": np.float32(0),
        "positions": np.arange(16).reshape(2, 8) % 8,
        "at": np.array([7]),
    }
    models = [
        write(
            f"{op}.onnx",
            f"{hiding} a = {op}(x) m = Where(hidden, zero, a) y = Gather<axis = 1>(m, at)",
            f"(float[2,8] x, {given}) => (float[2,1] y)",
            **operands,
        )
        for op in ("Tanh", "Exp")
    ]
    compare(*models, status=1)


VALUES = np.arange(24).reshape(2, 3, 4) % 7


def with_header(path, header, data, version=b"\1\0"):
    size = len(header).to_bytes(2 if version[0] == 1 else 4, "little")
    path.write_bytes(b"\x93NUMPY" + version + size + header.encode() + data)


WRITERS = {
    **{
        kind: lambda f, kind=kind: np.save(f, VALUES.astype(kind))
        for kind in ["?", "i1", ">u2", ">i8", "<f2", ">f4", "g", "m8[s]"]
    },
    "fortran": lambda f: np.save(f, np.asfortranarray(VALUES)),
    "two in one file": lambda f: [np.save(file, VALUES) for file in [f.open("wb")] * 2],
    "python 2": lambda f: with_header(
        f, '{"shape": (2L,3L,4L), "fortran_order": False, "descr": "B"}', bytes(VALUES.flat)
    ),
    "version 3": lambda f: with_header(
        f,
        "{'descr': 'uint8', 'fortran_order': False, 'shape': (2, 3, 4)}",
        bytes(VALUES.flat),
        b"\3\0",
    ),
    "npz": lambda f: np.savez(f.open("wb"), VALUES),
    "compressed": lambda f: np.savez_compressed(f.open("wb"), x=VALUES, label=[1]),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", WRITERS)
def test_files_are_read_as_numpy_reads_them(compare, write, tmp_path, kind):
    path, signature = tmp_path / "x.npy", "(float[2,3,4] x) => (float[2,3,4] y)"
    WRITERS[kind](path)
    read = np.load(path)
    wanted = (read if isinstance(read, np.ndarray) else read[read.files[0]]).astype(np.float32)
    fixed = write("b.onnx", "y = Identity(c)", signature, c=wanted)
    assert compare(write("a.onnx", "y = Identity(x)", signature), fixed, f"--input=x={path}")[
        "same"
    ]


def test_text_is_an_input(compare, write, tmp_path):
    words, signature = np.array(["é", "longer", ""]), "(string[3] x) => (string[3] y)"
    models = [
        write("a.onnx", "y = Identity(x)", signature),
        write("b.onnx", "y = Identity(c)", signature, c=words.astype(object)),
    ]
    for kind in (words, words.astype(">U9"), np.char.encode(words)):
        np.save(tmp_path / "x.npy", kind)
        assert compare(*models, "--input", tmp_path / "x.npy")["same"]


def test_the_first_drift_and_the_first_infinity_are_told_apart(compare, write):
    nodes = "[drift] a = Mul(x, k) [burst] b = Exp(a) y = Tanh(b)"
    first, second = (write(f"{k}.onnx", nodes, k=np.float32(k)) for k in (1, 5000))
    report = compare(first, second, "--intermediates", status=1)
    assert [report[key]["node"] for key in ("first_divergence", "first_non_finite")] == [
        "drift",
        "burst",
    ]


def test_a_relu_that_quantization_absorbed_is_not_blamed(compare, write):
    rest = "[later] b = %s(a) y = Identity(b)"
    first = write("a.onnx", "n = Neg(x) a = Relu(n) " + rest % "Exp")
    nodes = """a = Neg(x) q = QuantizeLinear(a, s) d = DequantizeLinear(q, s)
        [later] b = Cos(d) y = Identity(b)"""
    second = write("b.onnx", nodes, s=np.float32(0.02))
    assert (
        compare(first, second, "--intermediates", status=1)["first_divergence"]["node"] == "later"
    )


def test_a_conversion_is_paired_by_provenance(onnxscope, write, tmp_path):
    model = write(
        "a.onnx", "a = Exp(x) b = Sub(a, z) y = Tanh(b)", "(float[3] x, float[3] z) => (float[3] y)"
    )
    swaps = [f"--rename={pair}" for pair in ("x=z", "z=x", "a=b", "b=a")]
    flags = ["-o", tmp_path / "out.onnx", *swaps, "--check-outputs", "--intermediates"]
    assert "All 3 values" in onnxscope("convert", model, *flags).stdout


@pytest.mark.parametrize(
    ("given", "first", "second"),
    [
        (
            "",
            "y = Identity(x)",
            "t = Transpose<perm = [0,1,3,2]>(x) s = Shape(t) y = Reshape(x, s)",
        ),
        (
            "",
            "y = MaxPool<kernel_shape = [2,2], strides = [2,2]>(x)",
            "y = MaxPool<kernel_shape = [2,2], strides = [2,2], ceil_mode = 1>(x)",
        ),
        (", bool flag", "n = Neg(x) y = Where(flag, x, n)", "y = Identity(x)"),
        (", bool flag", "n = Neg(x) y = Where(flag, n, x)", "y = Identity(x)"),
        (
            ", int64[n] count",
            "y = ReverseSequence<batch_axis = 0, time_axis = 1>(x, count)",
            "y = Gather<axis = 1>(x, back)",
        ),
    ],
)
def test_even_inputs_are_not_the_only_ones(compare, write, given, first, second):
    signature = f"(float[n,3,h,w] x{given}) => (float[?,?,?,?] y)"
    models = [
        write(f"{i}.onnx", nodes, signature, back=np.array([2, 1, 0]))
        for i, nodes in enumerate((first, second))
    ]
    compare(*models, status=1)


def test_extreme_inputs_fill_a_weak_output_and_judge_no_other(compare, write):
    signature = "(float[64] x) => (float[64] y, float[?] z)"
    nodes = "found = Greater(x, ten) z = Compress(x, found) y = Min(x, top)"
    models = [
        write(f"{top}.onnx", nodes, signature, ten=np.float32(10), top=np.float32(top))
        for top in (20, 21)
    ]
    assert all(output["elements"] > 0 for output in compare(*models)["outputs"])
