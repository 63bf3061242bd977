"""What import does without PyTorch. tests/pytorch has the rest."""

import sys

import pytest


@pytest.fixture
def script(tmp_path):
    (tmp_path / "net.py").write_text("open(__file__ + '.ran', 'w')\ndef build(): pass\n")
    return tmp_path / "net.py"


def test_a_python_without_torch_gets_its_own_advice(onnxscope, script, tmp_path):
    # Neither this nor the script's folder is searched for PyTorch.
    (tmp_path / "torch.py").write_text("open('torch.ran', 'w')")
    words = ["import", "net.py:build", "-o", "net.onnx", "--python", sys.executable]
    cause, advice = onnxscope.refusal(*words, cwd=tmp_path).splitlines()
    assert cause == f"error: The Python “{sys.executable}” has no torch."
    assert advice.startswith("Install torch in it") and "--python" in advice
    assert sorted(path.name for path in tmp_path.iterdir()) == ["net.py", "torch.py"]


def test_the_windows_python_is_the_default(onnxscope, script, tmp_path):
    settings = tmp_path / "settings" / "onnxscope"
    settings.mkdir(parents=True)
    (settings / "onnxscope.conf").write_text("[General]\nversion=1\nimportPython=/bin/false\n")
    onnxscope.environment["XDG_CONFIG_HOME"] = str(settings.parent)
    assert "“/bin/false”" in onnxscope.refusal(
        "import", f"{script}:build", "-o", tmp_path / "n.onnx"
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--input", "1x3:real"], "--input: “1x3:real” has no known type"),
        (["--opset", "99"], "Opset 99"),
        (["--input-names", "a", "--output-names", "a"], "“a” is given twice"),
        (["--merge", "--per-tensor"], "--merge writes no data file"),
        (["--align", "3"], "power of two"),
    ],
)
def test_bad_options_are_refused_before_python_starts(onnxscope, script, tmp_path, flags, cause):
    words = ["import", f"{script}:build", "-o", tmp_path / "n.onnx", "--python", "/bin/false"]
    assert cause in onnxscope.refusal(*words, *flags)


def test_other_files_and_commands_point_the_way(onnxscope, script, sample, tmp_path):
    assert "ONNX model already" in onnxscope.refusal("import", sample, "-o", tmp_path / "n.onnx")
    assert "onnxscope import" in onnxscope.refusal("info", script)
    onnxscope(f"{script}:build", "--screenshot", tmp_path / "offer.png")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["net.py", "offer.png"]
