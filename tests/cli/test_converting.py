import json

import numpy as np
import onnx
import pytest


def test_edits_are_told_in_the_users_terms(onnxscope, write, tmp_path):
    model = write("a.onnx", "[first] t = Neg(x) y = Relu(t)", "(float[2,3] x) => (float[2,3] y)")
    convert = ["convert", model, "-o", tmp_path / "out.onnx", "--dry-run"]
    renamed = onnxscope(*convert, "--rename", "x=pixels")
    assert "Input “x” → “pixels”." in renamed.stdout + renamed.stderr
    assert "Its output is “t”" in onnxscope.refusal(*convert, "--add-output=first")
    assert "no smaller" in onnxscope(*convert, "--fp16").stderr
    assert "“x” float32 4×5" in onnxscope(*convert, "--input-shape=x=4x5", "--check-outputs").stdout
    refusal = onnxscope.refusal(*convert, "--input-shape=x=6", "--check-outputs")
    assert "No shape of the input “x” fits both" in refusal


def test_the_change_is_shown_and_the_layout_follows_the_source(onnxscope, chain, tmp_path):
    out = tmp_path / "out.onnx"
    text = onnxscope("convert", chain(), "-o", out, "--fp16", "--dry-run").stdout
    rows = [line.split() for line in text.splitlines()]
    assert ["Weights", "12.0", "KiB", "6.00", "KiB", "−6.00", "KiB"] in rows
    assert ["Cast", "0", "2", "+2"] in rows
    assert not out.exists()
    split = chain(file="split.onnx", save_as_external_data=True)
    for source, flags, count in [
        (chain(), [], 1),
        (chain(), ["--align=64"], 2),
        (split, [], 2),
        (split, ["--merge"], 1),
    ]:
        report = onnxscope("convert", source, "-o", out, "--fp16", "--dry-run", "--json", *flags)
        assert len(json.loads(report.stdout)["files"]) == count


def test_converting_over_the_source(onnxscope, chain):
    path = chain(save_as_external_data=True, location="model.onnx.data")
    weights = [onnx.numpy_helper.to_array(t) for t in onnx.load(path).graph.initializer]
    assert "--force" in onnxscope.refusal("convert", path, "-o", path, "--fp16")
    onnxscope("convert", path, "-o", path, "--fp16", "--force")
    halves = [onnx.numpy_helper.to_array(t) for t in onnx.load(path).graph.initializer]
    np.testing.assert_array_equal(halves, np.array(weights).astype(np.float16))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "No conversion"),
        (["--convert-io"], "Add --fp16"),
        (["--fp16", "--merge", "--per-tensor"], "--merge"),
        (["--dim=batch=1:2:3"], "range"),
        (["--input-shape=v0=1xx3"], "not a shape"),
        (["--opset=99"], "from 7"),
        (["--rename=v0"], "OLD=NEW"),
        (["--fp16", "--check-outputs", "--atol=nan"], "not a non-negative number"),
    ],
)
def test_refusals(onnxscope, chain, tmp_path, flags, words):
    assert words in onnxscope.refusal("convert", chain(), "-o", tmp_path / "out.onnx", *flags)


def test_a_result_that_differs_is_not_written(onnxscope, write, tmp_path):
    source, out = write("a.onnx", "[n] h = Neg(x) y = Relu(h)"), tmp_path / "out.onnx"
    assert (
        "not the same"
        in onnxscope("convert", source, "-o", out, "--bypass=n", "--check-outputs", status=1).stdout
    )
    assert not out.exists()
    assert (
        "is the same"
        in onnxscope(
            "convert", source, "-o", out, "--fp16", "--rename=y=z", "--check-outputs"
        ).stdout
    )
    assert out.exists()


def test_an_extracted_part_is_checked_against_its_own_value(onnxscope, write, tmp_path):
    source = write("a.onnx", "h = Neg(x) y = Relu(h)")
    arguments = ["convert", source, "-o", tmp_path / "out.onnx", "--check-outputs"]
    assert "not an input of the original" in onnxscope.refusal(*arguments, "--extract-from=h")
    report = json.loads(onnxscope(*arguments, "--extract-to=h", "--json").stdout)
    assert [output["name"] for output in report["check"]["outputs"]] == ["h"]
