"""Every shape that onnxscope gives must be the one that ONNX Runtime produces."""

import json

import onnx
import oracle
import pytest
from absurd_models import absurd_model
from converting import parsed
from random_models import SIZES, random_model


def require_right_shapes(onnxscope, path, all_sizes):
    model = onnx.load(path)
    formulas = json.loads(onnxscope("shapes", path, "--json").stdout)
    for sizes in all_sizes:
        values = oracle.every_value(model, oracle.feeds_for(model, sizes))
        assert oracle.compare_shapes(formulas, values, sizes)[0] == []
        dims = [f"--dim={name}={size}" for name, size in sizes.items()]
        numbers = json.loads(onnxscope("shapes", path, "--json", *dims).stdout)
        assert oracle.compare_shapes(numbers, values, {}) == ([], [])
    onnxscope("check", path, *dims)


@pytest.mark.parametrize("seed", range(30))
def test_random_models(onnxscope, tmp_path, seed):
    onnx.save(random_model(seed), tmp_path / "m.onnx")
    require_right_shapes(onnxscope, tmp_path / "m.onnx", SIZES[:2])


@pytest.mark.parametrize("seed", range(6))
def test_absurd_nodes_are_findings_and_no_crash(onnxscope, tmp_path, seed):
    onnx.save(absurd_model(seed, 1000), tmp_path / "m.onnx")
    assert (
        "[shape-conflict]"
        in onnxscope("check", tmp_path / "m.onnx", "--tensorrt=8", status=1).stdout
    )


@pytest.mark.parametrize(
    ("inputs", "node"),
    [
        ("float[1,2,3] a, float[4,3,2] b", 'Einsum<equation = "bij,bjk->bik">(a, b)'),
        ("float[1,5,2,3] a, float[4,5,3,2] b", 'Einsum<equation = "...ij, ...jk">(a, b)'),
        ("float[3] a, float[4,3] b", "PRelu(a, b)"),
        ("float[1,4,2] a, float[2] b", "GroupNormalization<num_groups = 2>(a, b, b)"),
    ],
)
def test_where_onnx_runtime_allows_more_than_libonnx(onnxscope, tmp_path, inputs, node):
    onnx.save(parsed(f"g ({inputs}) => (y) {{ y = {node} }}"), tmp_path / "m.onnx")
    require_right_shapes(onnxscope, tmp_path / "m.onnx", [{}])


def test_an_empty_cache_need_not_fit(onnxscope, tmp_path):
    text = "g (float[2,p,q] a, float[2,3,4] b) => (y) { y = Concat<axis = 1>(a, b) }"
    onnx.save(parsed(text), tmp_path / "m.onnx")
    require_right_shapes(onnxscope, tmp_path / "m.onnx", [{"p": 0, "q": 1}])


def test_exported_models(onnxscope, sample, decoder):
    require_right_shapes(onnxscope, sample, [{"batch": 3}])
    require_right_shapes(onnxscope, decoder, [{"batch": 2, "sequence": 7}])
