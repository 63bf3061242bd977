"""Fixtures for the tests that run the executable. CTest names it in $ONNXSCOPE."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from converting import Converted, parsed
from onnx import TensorProto, helper, numpy_helper


class Program:
    def __init__(self, home):
        self.path = os.environ["ONNXSCOPE"]
        hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
        self.environment = {key: value for key, value in os.environ.items() if key not in hidden}
        self.environment |= {"XDG_CONFIG_HOME": str(home), "XDG_DATA_HOME": str(home)}

    def __call__(self, *arguments, status=0, **options):
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            capture_output=True,
            text=True,
            env=self.environment,
            timeout=120,
            **options,
        )
        assert done.returncode == status, done.stderr
        return done

    def refusal(self, *arguments, **options):
        done = self(*arguments, status=2, **options)
        assert done.stdout == ""
        return done.stderr


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """However a test starts the executable, that cannot reach the user's settings and history."""
    home = str(tmp_path_factory.mktemp("session-home"))
    os.environ |= dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), home)


@pytest.fixture
def onnxscope(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("home"))


@pytest.fixture
def sample():
    return Path(__file__).parent.parent / "resources" / "samples" / "sample-resnet.onnx"


@pytest.fixture
def chain(tmp_path):
    """Writes a MatMul chain with a 32 x 32 float weight for each name."""

    def write(names=("w0", "w1", "w2"), file="model.onnx", **save_options):
        random = np.random.default_rng(0)
        flow = [f"v{index}" for index in range(len(names) + 1)]
        graph = helper.make_graph(
            [helper.make_node("MatMul", [flow[i], w], [flow[i + 1]]) for i, w in enumerate(names)],
            "chain",
            [helper.make_tensor_value_info(flow[0], TensorProto.FLOAT, ["batch", 32])],
            [helper.make_tensor_value_info(flow[-1], TensorProto.FLOAT, ["batch", 32])],
            [numpy_helper.from_array(random.random((32, 32), np.float32), w) for w in names],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
        onnx.save(model, tmp_path / file, **save_options)
        return tmp_path / file

    return write


@pytest.fixture
def convert(onnxscope, tmp_path):
    return lambda model, *flags: Converted(onnxscope, tmp_path, model, *flags)


@pytest.fixture
def refusal(onnxscope, tmp_path):
    """The message with which a conversion is refused. Nothing may be written."""

    def refuse(model, *flags):
        onnx.save(model, tmp_path / "in.onnx")
        message = onnxscope.refusal(
            "convert", tmp_path / "in.onnx", "-o", tmp_path / "no.onnx", *flags
        )
        assert not list(tmp_path.glob("no.onnx*"))
        return message

    return refuse


@pytest.fixture
def steps(tmp_path):
    """The flags that replay these steps from a file."""

    def flags(*taken):
        (tmp_path / "steps.json").write_text(json.dumps({"version": 1, "steps": taken}))
        return "--steps", tmp_path / "steps.json"

    return flags


@pytest.fixture
def decoder():
    return Path(__file__).parent.parent / "docs" / "models" / "decoder32.onnx"


@pytest.fixture
def write(tmp_path):
    def written(name, nodes, signature="(float[n,3] x) => (float[n,3] y)", **weights):
        onnx.save(parsed(f"g {signature} {{ {nodes} }}", **weights), tmp_path / name)
        return tmp_path / name

    return written
