import csv
import io
import json
import subprocess

import pytest

EXTERNAL = {"save_as_external_data": True, "location": "w.bin"}


def test_info_summarises_the_sample(onnxscope, sample):
    info = json.loads(onnxscope("info", sample, "--json").stdout)
    assert info["inputs"] == [{"name": "image", "type": "float32", "dims": ["batch", 3, 32, 32]}]
    assert info["opsets"] == {"ai.onnx": 18}
    assert (info["node_count"], info["operators"]["Conv"]) == (49, 20)
    assert (info["tensor_count"], info["tensor_bytes"]) == (42, 4 * 176_762)
    assert info["file_bytes"] == sample.stat().st_size
    assert "image  float32 batch×3×32×32" in onnxscope("info", sample).stdout


def test_tensors_lists_sizes_and_places(onnxscope, chain):
    model = chain(**EXTERNAL)
    assert json.loads(onnxscope("tensors", model, "--json").stdout)["tensors"][1] == {
        "name": "w1",
        "type": "float32",
        "dims": [32, 32],
        "elements": 1024,
        "bytes": 4096,
        "kind": "initializer",
        "scope": "main",
        "location": "w.bin",
        "offset": 4096,
        "readable": True,
        "alignment": 4096,
        "module": "",
        "consumers": ["v2"],
        "packed": None,
        "unused": False,
    }
    lines = onnxscope("tensors", model).stdout.splitlines()
    assert " ".join(lines[1].split()) == "w0 float32 32×32 1,024 4.00 KiB 33.3% w.bin"
    assert " ".join(lines[-1].split()) == "3 tensors 3,072 12.0 KiB"


def test_names_stay_text(onnxscope, chain):
    names = ["=cmd()", 'a,"b"\nc', "\x1b[2J\u202e"]
    model = chain(names)
    rows = list(csv.DictReader(io.StringIO(onnxscope("tensors", model, "--csv").stdout)))
    assert [row["name"] for row in rows] == ["'=cmd()", 'a,"b"\\nc', "\\x1b[2J\\u202e"]
    listed = onnxscope("tensors", model, "--json").stdout
    assert [tensor["name"] for tensor in json.loads(listed)["tensors"]] == names
    assert not {"\x1b", "\u202e"} & set(listed + onnxscope("tensors", model).stdout)


def test_check_exits_1_only_for_an_error(onnxscope, chain, tmp_path):
    model = chain(**EXTERNAL)
    assert json.loads(onnxscope("check", model, "--json").stdout) == {"findings": []}
    (tmp_path / "w.bin").rename(tmp_path / "w_bin")
    (finding,) = json.loads(onnxscope("check", model, "--json", status=1).stdout)["findings"]
    assert (finding["rule"], finding["count"]) == ("data-file-missing", 3)
    assert "w_bin" in finding["remedy"]
    assert "“w.bin” is missing" in onnxscope("info", model).stderr


@pytest.mark.parametrize("command", ["info", "tensors", "check"])
def test_bad_input_names_its_cause(onnxscope, tmp_path, command):
    assert "No such file" in onnxscope.refusal(command, tmp_path / "none.onnx")
    assert "is a folder" in onnxscope.refusal(command, tmp_path)
    (tmp_path / "page.onnx").write_text("<!DOCTYPE html>")
    assert "web page" in onnxscope.refusal(command, tmp_path / "page.onnx")


def test_usage_errors_exit_2(onnxscope, sample):
    assert "--output is required" in onnxscope.refusal("split", sample)
    for typed, meant in {
        "-fp16": "--fp16",
        "--simplfy": "--simplify",
        "--Opst=9": "--opset",
    }.items():
        assert f"Did you mean {meant}?" in onnxscope.refusal("convert", sample, "-o", "x", typed)
    assert "--tensorrt must be followed by VERSION" in onnxscope.refusal(
        "check", sample, "--tensorrt"
    )
    assert "--nope" in onnxscope.refusal("info", sample, "--nope")
    assert "subcommand first" in onnxscope.refusal(sample, "info", sample)
    assert "--per-tensor" in onnxscope("split", "--help").stdout


def test_output_that_cannot_be_written_is_a_failure(onnxscope, sample):
    with open("/dev/full", "w") as full:
        done = subprocess.run([onnxscope.path, "info", sample], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert b"standard output" in done.stderr


def test_a_mistyped_subcommand_is_not_taken_for_a_model(onnxscope):
    assert "Did you mean “split”" in onnxscope.refusal("splt", "a.onnx", "-o", "b.onnx")
    assert "Did you mean “tensors”" in onnxscope.refusal("Tensor", "a.onnx")
    assert "The subcommands are info, " in onnxscope.refusal("quantize", "a.onnx")


def test_other_json_is_named(onnxscope, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    assert "such as a configuration" in onnxscope.refusal("info", tmp_path / "config.json")
