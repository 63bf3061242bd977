"""`profile`. No test depends on how long something takes."""

import json
import statistics

import numpy as np
import onnx
import onnxruntime
import pytest
from converting import parsed

IMAGE = "(float[n,16,8,8] x) => (float[n,16,8,8] y)"
BLOCK = """[conv1] a = Conv<pads=[1,1,1,1]>(x, w) [relu1] b = Relu(a)
    [conv2] c = Conv<pads=[1,1,1,1]>(b, w) [add] d = Add(c, b) [relu2] y = Relu(d)"""
WEIGHT = {"w": (16, 16, 3, 3)}


@pytest.fixture
def profile(onnxscope):
    def profiled(model, *flags):
        repeat = [] if "--from" in flags or "--repeat" in flags else ["--repeat", 2]
        return json.loads(onnxscope("profile", model, *repeat, *flags, "--json").stdout)

    return profiled


def fusions(report, *ops):
    return sorted(sorted(k["nodes"]) for k in report["kernels"] if k["op"].endswith(ops))


def test_the_report_adds_up(profile, write):
    report = profile(write("m.onnx", BLOCK, IMAGE, **WEIGHT), "--repeat", 7, "--threads", 1)
    assert len(report["seconds"]) == 7
    assert report["median_seconds"] == pytest.approx(statistics.median(report["seconds"]))
    assert report["load_seconds"] > 0
    assert report["peak_bytes"] > 2**20
    for key in ("kernels", "nodes", "operators"):
        assert sum(row["seconds"] for row in report[key]) == pytest.approx(report["kernel_seconds"])
    first = next(row for row in report["nodes"] if row["name"] == "conv1")
    assert first["multiply_adds_per_second"] * first["seconds"] == pytest.approx(16 * 16 * 9 * 64)
    assert fusions(report, "Conv")[1] == ["conv1", "relu1"]
    assert "conv2" in fusions(report, "Conv")[0]


def test_fused_nodes_without_names(profile, write):
    nodes = """m = MatMul(x, w) s = Div(m, root) e = Erf(s) p = Add(e, one)
        t = Mul(m, p) g = Mul(t, half) q = Sigmoid(g) y = Mul(g, q)"""
    model = write(
        "m.onnx", nodes, w=(3, 3), root=np.float32(2**0.5), one=np.float32(1), half=np.float32(0.5)
    )
    assert fusions(profile(model), "Gelu", "MatMul") == [
        ["e", "g", "p", "s", "t"],
        ["m"],
        ["q", "y"],
    ]
    assert fusions(profile(model, "--optimisation", "none"), "") == [[name] for name in "egmpqsty"]


@pytest.mark.parametrize("flags", [[], ["--fp16"], ["--opset", "21"]])
def test_whole_networks_are_placed(onnxscope, profile, sample, decoder, tmp_path, flags):
    for path in (sample, decoder) if not flags else (sample,):
        if flags:
            onnxscope("convert", path, "-o", tmp_path / "m.onnx", *flags)
        model = tmp_path / "m.onnx" if flags else path
        report = profile(model)
        assert report["unplaced_seconds"] == 0
        layers = {
            node.name
            for node in onnx.load(model).graph.node
            if node.op_type in ("Conv", "MatMul", "Gemm")
        }
        placed = [
            name
            for nodes in fusions(report, "Conv", "MatMul", "Gemm")
            for name in nodes
            if name in layers
        ]
        assert sorted(placed) == sorted(layers)


def test_functions_loops_and_expanded_operators(profile, tmp_path):
    text = """g (float[2] x) => (float[2] y) { [call] a = local.F(x) [mish] b = Mish(a)
        [loop] y = Loop(three, "", b)
        <body = l (int64 i, bool c, float[2] v) => (bool d, float[2] w)
            { d = Identity(c) [inner] w = Cos(v) }> }
        <domain: "local", opset_import: ["" : 18]> F (p) => (q) { e = Sin(p) q = Atan(e) }"""
    onnx.save(parsed(text, three=np.int64(3)), tmp_path / "m.onnx")
    nodes = {kernel["op"]: kernel["nodes"] for kernel in profile(tmp_path / "m.onnx")["kernels"]}
    assert [nodes[op] for op in ("Sin", "Atan", "Softplus", "Tanh", "Loop", "Cos")] == [
        ["call"],
        ["call"],
        ["mish"],
        ["mish"],
        ["loop"],
        ["inner"],
    ]


def test_comparisons_sweeps_and_the_optimised_graph(onnxscope, profile, write, tmp_path):
    model = write("m.onnx", BLOCK, IMAGE, **WEIGHT)
    flags = ["--batches", "1,3", "--thread-counts", "2", "--optimised-model", tmp_path / "ran.onnx"]
    report = profile(model, "--repeat", 3, "--against-optimisation", "none", *flags)
    assert (report["label"], report["against"]["label"]) == (
        "optimisation all",
        "optimisation none",
    )
    assert len(report["seconds"]) == len(report["against"]["seconds"]) == 3
    assert "takes 5 runs" in report["verdict"]
    assert [[point["value"] for point in sweep["points"]] for sweep in report["sweeps"]] == [
        [1, 3],
        [2],
    ]
    ran = onnx.load(tmp_path / "ran.onnx").graph.node
    assert sorted(node.op_type for node in ran) == sorted(
        kernel["op"] for kernel in report["kernels"]
    )
    assert "own files" in onnxscope.refusal(
        "profile", model, "--repeat", 1, "--optimised-model", model, "-f"
    )

    other = write("o.onnx", "y = Relu(z)", "(float[k,16,8,8] z) => (float[k,16,8,8] y)")
    report = profile(model, "--repeat", 1, "--against", other, "--dim", "n=3")
    assert "3×16×8×8" in report["against"]["inputs"][0]
    assert (
        "different sizes"
        in profile(model, "--repeat", 1, "--against", write("p.onnx", "y = Relu(x)"))["verdict"]
    )


def test_a_profile_from_python(profile, write, tmp_path):
    model = write("m.onnx", BLOCK.replace("[relu2] y", "z") + " y = Sin(z)", IMAGE, **WEIGHT)
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "p")
    session = onnxruntime.InferenceSession(model, options)
    for _ in range(3):
        session.run(None, {"x": np.ones((1, 16, 8, 8), np.float32)})
    report = profile(model, "--from", session.end_profiling())
    assert {"conv1", "conv2", "y"} <= {row["name"] for row in report["nodes"]}
    assert report["seconds"] == []


def test_calls_in_a_profile_from_python(profile, tmp_path):
    text = """g (float[2] x) => (float[2] y) { [first] a = local.F(x) [second] y = local.F(a) }
        <domain: "local", opset_import: ["" : 18]> F (p) => (q) { [wave] q = Sin(p) }"""
    onnx.save(parsed(text), tmp_path / "m.onnx")
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "p")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx", options)
    session.run(None, {"x": np.ones(2, np.float32)})
    kernels = profile(tmp_path / "m.onnx", "--from", session.end_profiling())["kernels"]
    assert {"token" in k["name"]: k["nodes"] for k in kernels} == {
        False: ["first"],
        True: ["second"],
    }


def test_names_that_the_profiler_does_not_escape(profile, tmp_path):
    model = parsed("g (float[2] x) => (float[2] y) { a = Sin(x) b = Cos(a) y = Tan(b) }")
    names = ['a"b', "c\\b", "d\té\n"]
    for node, name in zip(model.graph.node, names, strict=True):
        node.name = name
    onnx.save(model, tmp_path / "m.onnx")
    assert fusions(profile(tmp_path / "m.onnx"), "") == [[name] for name in names]


def event(name, start, length, op=None):
    if op is None:
        return {"cat": "Session", "name": name, "ts": start, "dur": length, "tid": 1}
    return {
        "cat": "Node",
        "name": f"{name}_kernel_time",
        "ts": start,
        "dur": length,
        "tid": 1,
        "args": {"op_name": op},
    }


def test_a_body_is_not_counted_twice_and_the_first_run_not_at_all(profile, write, tmp_path):
    model = write("m.onnx", "[outer] a = Relu(x) [inner] y = Neg(a)")
    events = [event("outer", 1, 900, "Loop"), event("model_run", 0, 1000)]
    for start in (2000, 3000):
        events += [event("inner", start + at, 10, "Neg") for at in (10, 30)]
        events += [event("outer", start + 5, 50, "Loop"), event("other", start + 60, 25, "Cast")]
        events.append(event("model_run", start, 100))
    (tmp_path / "p.json").write_text(json.dumps(events), encoding="utf-8-sig")
    report = profile(model, "--from", tmp_path / "p.json")
    assert {k["name"]: round(k["seconds"] * 1e6) for k in report["kernels"]} == {
        "outer": 30,
        "other": 25,
        "inner": 20,
    }
    assert report["unplaced_seconds"] == pytest.approx(25e-6)


@pytest.mark.parametrize(
    ("layer", "nodes"),
    [
        ("w + conv1 + relu1", ["conv1", "relu1"]),
        ("conv2 + PWN(PWN(add), node_of_y)", ["add", "conv2", "y"]),
        ("Reformatting CopyNode for Input Tensor 0 to conv2 + add", ["add", "conv2"]),
        ("{ForeignNode[relu1...add]}", ["add", "conv2", "relu1"]),
        ("conv2_myl0_3", ["conv2"]),
        ("__myl_AddRel_myl0_4", []),
    ],
)
def test_a_profile_from_trtexec(profile, write, tmp_path, layer, nodes):
    model = write("m.onnx", BLOCK.replace("[relu2]", ""), IMAGE, **WEIGHT)
    layers = [
        {"name": name, "timeMs": 100 * ms, "averageMs": ms, "percentage": 1}
        for name, ms in [(layer, 2), ("conv1", 1)]
    ]
    (tmp_path / "p.json").write_text(json.dumps([{"count": 100}, *layers]))
    report = profile(model, "--from", tmp_path / "p.json")
    assert {row["name"] for row in report["nodes"]} <= {"conv1", "conv2"}
    kernel = report["kernels"][0]
    assert (sorted(kernel["nodes"]), kernel["seconds"]) == (nodes, 0.002)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"name": "a", "averageMs": 1', "cut short"),
        ('{"a": 1}', "no times"),
        ('[{"name": 3}]', "not a profile"),
        ("[" * 100_000, "not a profile"),
        ('[{"name": "elsewhere", "averageMs": 1}]', "Nothing in"),
    ],
    ids=range(5),
)
def test_wrong_profiles(onnxscope, write, tmp_path, content, message):
    (tmp_path / "p.json").write_text(content)
    assert message in onnxscope.refusal(
        "profile", write("m.onnx", "y = Relu(x)"), "--from", tmp_path / "p.json"
    )
