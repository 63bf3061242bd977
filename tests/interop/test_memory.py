"""Apart from the other tests of passes, since a sanitizer multiplies the memory."""

import json
import subprocess

import numpy as np
import onnx
from converting import parsed
from onnx import numpy_helper


def test_large_weights_fold_in_little_memory(onnxscope, tmp_path):
    weight = np.random.default_rng(0).random((6000, 8000), np.float32)
    text = "g (float[1,8000] x) => (float[1,6000] y) { t = Transpose(w) y = MatMul(x, t) }"
    source, target = tmp_path / "in.onnx", tmp_path / "out.onnx"
    onnx.save(parsed(text, w=weight), source)
    command = [onnxscope.path, "convert", source, "-o", target, "--simplify", "--no-flush"]
    done = subprocess.run(
        ["time", "--format=%M", *command],
        env=onnxscope.environment,
        capture_output=True,
        text=True,
        check=True,
    )
    [folded] = onnx.load(target).graph.initializer
    np.testing.assert_array_equal(numpy_helper.to_array(folded), weight.T)
    assert int(done.stderr.split()[-1]) < 128 * 1024


def test_activations_are_measured_in_little_memory(onnxscope, tmp_path):
    """Thirty values of 64 MiB."""
    nodes = " ".join(f"v{i + 1} = Add(v{i}, one)" for i in range(30))
    onnx.save(
        parsed(
            f"g (float[4096,4096] v0) => (float[4096,4096] v30) {{ {nodes} }}", one=np.float32(1)
        ),
        tmp_path / "m.onnx",
    )
    done = subprocess.run(
        [
            "time",
            "--format=%M",
            onnxscope.path,
            "run",
            tmp_path / "m.onnx",
            "--activations",
            "--json",
        ],
        env=onnxscope.environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert [round(value["mean"]) for value in json.loads(done.stdout)["values"]] == list(
        range(1, 31)
    )
    # The largest of the program and its workers.
    assert 128 * 1024 < int(done.stderr.split()[-1]) < 500 * 1024
