import struct
import subprocess
from pathlib import Path


def test_without_a_display_it_explains_itself(onnxscope, sample):
    message = onnxscope.refusal(sample)
    assert "no display" in message
    assert "split" in message


def test_a_platform_that_cannot_start_does_not_abort(onnxscope):
    onnxscope.environment["QT_QPA_PLATFORM"] = "no-such-platform"
    assert "display cannot be reached" in onnxscope.refusal()


def test_screenshot_shows_the_model(onnxscope, sample, tmp_path):
    assert onnxscope(sample, "--screenshot", tmp_path / "model.png").stderr == ""
    onnxscope(sample, "--screenshot", tmp_path / "dark.png", "--theme", "dark")
    onnxscope("--screenshot", tmp_path / "welcome.png")
    pictures = {path.read_bytes() for path in tmp_path.iterdir()}
    assert len(pictures) == 3
    assert {struct.unpack(">II", picture[16:24]) for picture in pictures} == {(1440, 900)}


def test_screenshot_of_a_bad_model_writes_nothing(onnxscope, tmp_path):
    (tmp_path / "a.onnx").touch()
    assert "empty" in onnxscope.refusal(tmp_path / "a.onnx", "--screenshot", tmp_path / "a.png")
    assert not (tmp_path / "a.png").exists()


def test_screenshot_never_replaces_a_model(onnxscope, chain):
    model = chain()
    before = model.read_bytes()
    assert ".png" in onnxscope.refusal("--screenshot", model)
    assert model.read_bytes() == before


def test_completion_offers_subcommands_flags_and_choices(onnxscope):
    script = Path(__file__).parents[2] / "installer" / "completion.bash"

    def complete(*words):
        call = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
        call += '_onnxscope "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"'
        command = ["bash", "-c", call, script, onnxscope.path, *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    assert complete("sp") == ["split"]
    assert complete("split", "a.onnx", "--d") == [
        "--data-dir",
        "--drop-unused",
        "--dry-run",
        "--dedupe",
    ]
    assert complete("render", "--expand", "a") == ["auto", "all"]
    assert complete("merge", "-o", "") == []
