"""Runs the commands of the manual's walk-throughs as they are written."""

import re
import shlex
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

PAGE = Path(__file__).parents[2] / "docs" / "walkthroughs.md"
SECTIONS = dict(part.split("\n", 1) for part in PAGE.read_text().split("\n## ")[1:])
# Each command's exit status, and what it must print.
EXPECTED = {
    "Split a large model": [(0, "verified"), (0, "split.onnx.data")],
    "Prepare a model for TensorRT": [(0, "is the same"), (0, "--maxShapes=image:32x3x32x32")],
    "Find a float16 NaN": [(0, "float16 cannot hold"), (0, "is the same")],
    "Quantize": [(0, "QuantizeLinear")],
    "Review a re-export": [(1, "1 of 42 paired tensors changed"), (1, "diverges is “/conv1/Conv”")],
}


def save_scaled(source, target, factors):
    """With the weights of the first Convs multiplied."""
    model = onnx.load(source)
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    convs = [node for node in model.graph.node if node.op_type == "Conv"]
    for conv, factor in zip(convs, factors, strict=False):
        weight = weights[conv.input[1]]
        weight.raw_data = (numpy_helper.to_array(weight) * np.float32(factor)).tobytes()
    onnx.save(model, target)


@pytest.mark.parametrize("title", SECTIONS)
def test_walkthrough(onnxscope, sample, tmp_path, title):
    save_scaled(sample, tmp_path / "model.onnx", [])
    save_scaled(sample, tmp_path / "new.onnx", [2])
    save_scaled(sample, tmp_path / "overflowing.onnx", [1, 1e6, 1e-6])
    (tmp_path / "samples").mkdir()
    for seed in range(2):
        picture = np.random.default_rng(seed).standard_normal((1, 3, 32, 32), np.float32)
        np.save(tmp_path / "samples" / f"{seed}.npy", picture)
    commands = re.findall(r"^onnxscope (.*)", SECTIONS[title].split("```")[1], re.MULTILINE)
    for command, (status, words) in zip(commands, EXPECTED[title], strict=True):
        done = onnxscope(*shlex.split(command, comments=True), status=status, cwd=tmp_path)
        assert words in done.stdout
