"""No attribute or operand of any operator may crash or hang the program.

$ONNXSCOPE_SWEEP_SEEDS says how many seeds to try. The default is one.
"""

import json
import os
import random
import subprocess

import onnx
import pytest
from converting import parsed
from odd_nodes import model_of, odd_graphs

SEEDS = range(int(os.environ.get("ONNXSCOPE_SWEEP_SEEDS", "1")))
SCHEMAS = sorted(onnx.defs.get_all_schemas_with_history(), key=lambda schema: schema.name)
OPSETS = sorted({(schema.domain, schema.since_version) for schema in SCHEMAS})
NEWEST_OPSET_THAT_RUNS = 25


def run_on(onnxscope, path, graphs, opset, command, *flags):
    """If the program dies, this finds the node that kills it."""
    onnx.save(model_of(graphs, *opset), path)
    done = subprocess.run(
        [onnxscope.path, command, path, *flags],
        capture_output=True,
        env=onnxscope.environment,
        timeout=120,
    )
    if done.returncode < 0 and len(graphs) > 1:
        for half in (graphs[: len(graphs) // 2], graphs[len(graphs) // 2 :]):
            run_on(onnxscope, path, half, opset, command, *flags)
    assert done.returncode >= 0, f"{command} dies on {onnx.printer.to_text(graphs[0])}"
    return done


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("opset", OPSETS, ids=lambda opset: f"{opset[0]}{opset[1]}")
def test_every_version_of_every_operator_is_checked_and_inferred(onnxscope, tmp_path, opset, seed):
    schemas = [schema for schema in SCHEMAS if (schema.domain, schema.since_version) == opset]
    graphs = [graph for schema in schemas for graph in odd_graphs(seed, schema)]
    checked = run_on(onnxscope, tmp_path / "m.onnx", graphs, opset, "check", "--tensorrt=8")
    assert checked.returncode == 1, checked.stderr
    inferred = run_on(onnxscope, tmp_path / "m.onnx", graphs, opset, "shapes", "--json")
    assert inferred.returncode == 0, inferred.stderr


@pytest.mark.parametrize("seed", SEEDS)
def test_every_operator_is_simplified(onnxscope, tmp_path, seed):
    opset, result = ("", NEWEST_OPSET_THAT_RUNS - seed % 15), tmp_path / "out.onnx"
    names = sorted({schema.name for schema in SCHEMAS if onnx.defs.has(schema.name, opset[1])})
    # An odd branch reads what nothing makes. Inlining it would have the whole result refused.
    names.remove("If")
    graphs = [
        graph
        for name in names
        for graph in odd_graphs(seed, onnx.defs.get_schema(name, opset[1]), share=0.3)
    ]
    # It comes last, to show that folding has not given up on the way.
    graphs.append(parsed("g () => (float y) <float[1,1] a = {2}> { y = Det(a) }").graph)
    done = run_on(
        onnxscope, tmp_path / "m.onnx", graphs, opset, "convert", "--simplify", "-o", result
    )
    assert done.returncode == 0, done.stderr
    assert "Det" not in [
        node.op_type for node in onnx.load(result).graph.node if "y" in node.output
    ]


def with_first_operand_fed(graph):
    for tensor in graph.initializer[:1]:
        graph.input.insert(
            0, onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        )
    del graph.initializer[:1]
    return graph


@pytest.mark.parametrize("seed", SEEDS)
def test_odd_nodes_are_converted_or_refused(onnxscope, tmp_path, seed):
    # A refusal ends a conversion, so each node gets one of its own.
    pick, flags = random.Random(seed), ["-o", tmp_path / "out.onnx", "--dry-run"]
    for schema in pick.sample([schema for schema in SCHEMAS if not schema.domain], 100):
        graphs = list(odd_graphs(seed, schema, share=0.2))
        graphs = [with_first_operand_fed(pick.choice(graphs))] if graphs else []
        passes = [f"--opset={pick.choice([7, 9, 11, 12, 21])}", "--dynamic-batch", "--fp16"]
        for flag in pick.sample(passes, 2) if graphs else []:
            opset = ("", schema.since_version)
            done = run_on(onnxscope, tmp_path / "m.onnx", graphs, opset, "convert", flag, *flags)
            assert done.returncode in (0, 2), done.stderr


@pytest.mark.parametrize(
    ("node", "reason"),
    [
        ("Attention<q_num_heads = 3, kv_num_heads = 0>(x, x, x)", "kv_num_heads is not positive"),
        ("Split<num_outputs = 2147483647>(x)", "num_outputs is not"),
    ],
)
def test_what_would_break_libonnx_in_this_process_is_refused(onnxscope, tmp_path, node, reason):
    model = parsed(f"g (float[2,4,24] x) => (float[2,4,24] y) {{ y = {node} }}")
    model.opset_import[0].version = 23
    onnx.save(model, tmp_path / "m.onnx")
    assert reason in onnxscope("check", tmp_path / "m.onnx", status=1).stdout


@pytest.fixture
def crashing(tmp_path):
    """Writes a model in which libonnx divides by zero `count` times before it comes to a Det."""

    def write(count):
        inputs = ", ".join(f"float[{i + 1}] x{i}" for i in range(count))
        nodes = " ".join(f"parts{i} = SplitToSequence(x{i}, zero)" for i in range(count))
        signature = f"(float[n,3,3] x, {inputs}) => (y) <int64 zero = {{0}}>"
        onnx.save(parsed(f"g {signature} {{ {nodes} y = Det(x) }}"), tmp_path / "m.onnx")
        return tmp_path / "m.onnx"

    return write


@pytest.mark.parametrize(("count", "tried"), [(1, 1), (100, 10)])
def test_crashes_of_libonnx_are_findings_and_inference_goes_on(onnxscope, crashing, count, tried):
    path = crashing(count)
    finding = json.loads(onnxscope("check", path, "--json", status=1).stdout)["findings"][0]
    assert "crash ONNX's own" in finding["message"]
    assert finding["count"] == tried
    values = json.loads(onnxscope("shapes", path, "--json").stdout)["values"]
    assert {value["name"]: value["shape"] for value in values}["y"] == ["n"]
