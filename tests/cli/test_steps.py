"""Steps files as people write them, and what a save over the source writes."""

import json

import numpy as np
import onnx
import pytest
from converting import parsed

STEPS = """{"version": 1,
    "steps": [{"rename": {"y": "größe"}}, {"set-attribute": ["t", "perm", [1, 0]]}]}"""


def model():
    return parsed("g (float[2,3] x) => (float[2,3] y) { [t] y = Transpose<perm=[0,1]>(x) }")


@pytest.mark.parametrize(
    "content",
    [
        STEPS.encode(),
        STEPS.encode("utf-8-sig"),
        STEPS.encode("utf-16"),
        ("// For each export.\r\n" + STEPS.replace(", ", ",\r\n\t") + "\r\n").encode(),
    ],
)
def test_a_file_as_editors_save_it(convert, tmp_path, content):
    (tmp_path / "s.json").write_bytes(content)
    from_file = convert(model(), "--steps", tmp_path / "s.json").model
    assert from_file.graph.output[0].name == "größe"
    assert from_file.graph.node[0].attribute[0].ints == [1, 0]
    assert convert(model(), "--steps", STEPS).model == from_file


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "is not JSON"),
        ('{"version": 1,\n"steps": [{"simplify": true},]}', "line 2"),
        ("[]", "no “version”"),
        ('{"version": 2, "steps": []}', "Use a newer onnxscope"),
        ('{"version": 1, "steps": [{"simplify": true}, {"simplfy": true}]}', "step 2: No pass"),
        ('{"version": 1, "steps": [{"set-attribute": ["t", "perm"]}]}', "a list of 3"),
        ('{"version": 1, "steps": [{"simplify": "no"}]}', "true or false"),
        ('{"version": 1, "steps": [{"steps": "s.json"}]}', "not a step"),
        ('{"version": 1, "steps": [{"after": "x"}]}', "insert-node"),
        ('{"version": 1, "steps": [{"opset": {"value": "y", "in": []}}]}', "where text belongs"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_file_is_named(refusal, tmp_path, text, message):
    (tmp_path / "s.json").write_text(text)
    assert message in refusal(model(), "--steps", tmp_path / "s.json")


def test_the_step_that_breaks_the_model_is_named(refusal, steps):
    taken = steps(
        {"insert-node": "Relu", "after": "x", "name": "relu"},
        {"delete": "relu"},
        {"set-input": ["t", 0, "x"]},
        {"set-attribute": ["t", "perm", "0,7"]},
        {"rename": ["y", "z"]},
    )
    assert "Step 4 (set-attribute t perm 0,7)" in refusal(model(), *taken)


def test_paths_start_at_the_file_and_conversions_are_steps(convert, tmp_path):
    (tmp_path / "recipe").mkdir()
    np.save(tmp_path / "recipe" / "w.npy", np.float32([1, 2, 3]))
    taken = [{"set-weight": ["w", "w.npy"]}, {"opset": 20, "simplify": True}]
    (tmp_path / "recipe" / "s.json").write_text(json.dumps({"version": 1, "steps": taken}))
    source = parsed("g (float[3] x) => (float[3] y) { i = Identity(x) y = Mul(i, w) }", w=(3,))
    result = convert(source, "--steps", tmp_path / "recipe" / "s.json", "--rename", "y=z")
    assert result.run({"x": np.float32([2, 2, 2])})[0].tolist() == [2, 4, 6]
    assert len(result.nodes) == 1 and result.model.opset_import[0].version == 20


@pytest.mark.parametrize("is_linked", [False, True])
def test_pruning_or_a_linked_data_file_writes_new_data(onnxscope, tmp_path, is_linked):
    (tmp_path / "snapshot").mkdir()
    path, data = tmp_path / "snapshot" / "m.onnx", tmp_path / "snapshot" / "m.onnx.data"
    source = parsed("g (float[300] x) => (float[300] y) { y = Add(x, w) }", w=(300,), unused=(300,))
    onnx.save(source, path, save_as_external_data=True, location=data.name)
    for file in (path, data) if is_linked else ():
        file.symlink_to(file.rename(tmp_path / f"blob{file.suffix}"))
    pruning = [] if is_linked else ["--drop-unused"]
    onnxscope("convert", path, "-o", path, "-f", "--rename", "y=z", *pruning)
    assert not data.is_symlink() and data.stat().st_size == (2400 if is_linked else 1200)


def test_only_a_changed_weight_rewrites_the_data(onnxscope, tmp_path):
    path, data = tmp_path / "m.onnx", tmp_path / "m.onnx.data"
    source = parsed("g (float[300] x) => (float[300] y) { a = Add(x, w) [e] y = Elu(a) }", w=(300,))
    onnx.save(source, path, save_as_external_data=True, location=data.name)
    before = data.stat()
    done = onnxscope(
        "convert", path, "-o", path, "-f", "--json", "--set-attribute", "e", "alpha", 2
    )
    assert len(json.loads(done.stdout)["files"]) == 1
    assert (data.stat().st_ino, data.stat().st_ctime_ns) == (before.st_ino, before.st_ctime_ns)
    assert onnx.load(path).graph.node[1].attribute[0].f == 2

    np.save(tmp_path / "w.npy", np.ones(300, np.float32))
    onnxscope("convert", path, "-o", path, "-f", "--set-weight", f"w={tmp_path / 'w.npy'}")
    assert np.fromfile(data, np.float32).tolist() == [1] * 300
