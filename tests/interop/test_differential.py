"""Random graphs through each pass and pairs of passes. ONNX Runtime and the checker judge.

ONNXSCOPE_SEEDS=FIRST:END runs other seeds than the usual ones.
"""

import os
import random
import subprocess

import numpy as np
import onnx
import oracle
import pytest
from mixed_models import OPSETS, feeds_of, mixed_model

SEEDS = range(*map(int, os.environ.get("ONNXSCOPE_SEEDS", "0:30").split(":")))
PASSES = ["--simplify", "--fp16", "--dynamic-batch", "--opset", "--store-shapes", "--input-shape"]
SAMPLES = 3
WARNINGS = ["would mix", "not proven", "mixes the samples"]


def pipelines(seed):
    choice = random.Random(seed)
    pairs = [choice.sample(PASSES[:5], 2) for _ in "ab"]
    return [[flag] for flag in PASSES] + pairs


def spelled(flag, model, seed):
    first, *rest = (dim.dim_value for dim in model.graph.input[0].type.tensor_type.shape.dim)
    shape = "x".join(map(str, [SAMPLES * first, *rest]))
    target = random.Random(seed).choice([11, 12, 13, *OPSETS])
    return {"--opset": f"--opset={target}", "--input-shape": f"--input-shape=x={shape}"}.get(
        flag, flag
    )


def passes_checker(model):
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def joined_like(parts, whole):
    """The source's results for each sample, along the axis that has grown."""
    grown = [i for i, (a, b) in enumerate(zip(parts[0].shape, whole.shape, strict=True)) if a != b]
    if grown:
        return np.concatenate(parts, grown[0])
    np.testing.assert_array_equal(parts[0], parts[1], "an output has lost its samples")
    return parts[0]


def require_agreement(model, result, flags):
    source, converted = oracle.session(model), oracle.session(result)
    counts = [SAMPLES] if "--input-shape" in flags else [1]
    counts += [SAMPLES] * ("--dynamic-batch" in flags)
    tolerance = 5e-2 if "--fp16" in flags else 1e-4
    for count, side in [(count, side) for count in counts for side in (0, 1)]:
        samples = [feeds_of(model, side + 2 * i) for i in range(count)]
        wanted = zip(*(source.run(None, sample) for sample in samples), strict=True)
        feeds = samples[0] | {"x": np.concatenate([sample["x"] for sample in samples])}
        for parts, got in zip(wanted, converted.run(None, feeds), strict=True):
            old = joined_like(parts, got) if count > 1 else parts[0]
            assert old.shape == got.shape
            np.testing.assert_allclose(got, old, 0, tolerance * max(1, np.abs(old).max()))


def as_declared(model, flags, seed):
    """Exporters call sizes open that are fixed inside, which hides them from inference."""
    declared = onnx.ModelProto.FromString(model.SerializeToString())
    dims = declared.graph.input[0].type.tensor_type.shape.dim
    if "--input-shape" not in flags and seed % 3 == 0:
        dims[-1].dim_param = "width"
    if "--input-shape" not in flags and seed % 4 == 0 and dims[0].dim_value == 1:
        dims[0].dim_param = "batch"
    return declared


def outcome(onnxscope, folder, model, flags, seed):
    declared = as_declared(model, flags, seed)
    onnx.save(declared, folder / "in.onnx")
    arguments = ["convert", "in.onnx", "-o", "out.onnx", "-f", "--no-flush", "--no-history"]
    arguments += [spelled(flag, model, seed) for flag in flags]
    done = subprocess.run(
        [onnxscope.path, *arguments], cwd=folder, env=onnxscope.environment, capture_output=True
    )
    said = done.stderr.decode()
    try:
        # These two refusals are for a pass that has made a mistake.
        assert "would not be a valid" not in said and "cannot be repaired" not in said
        assert done.returncode in (0, 2)
        if done.returncode == 2 or any(warning in said for warning in WARNINGS):
            return "refused"
        result = onnx.load(folder / "out.onnx")
        if passes_checker(declared):
            onnx.checker.check_model(result, full_check=True)
        require_agreement(model, result, flags)
    except Exception as error:
        pytest.fail(f"{' '.join(arguments[7:])}: {error}\n{said}")
    return "converted"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_result_agrees_with_its_source_or_is_refused(onnxscope, tmp_path, seed):
    models = {smooth: mixed_model(seed, smooth) for smooth in (False, True)}
    outcomes = [
        outcome(onnxscope, tmp_path, models["--fp16" in flags], flags, seed)
        for flags in pipelines(seed)
    ]
    assert outcomes[:2] == ["converted"] * 2
