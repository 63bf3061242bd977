"""Packed weights and trees. ONNX Runtime says what each weight stands for, by applying it."""

import json
from itertools import product

import ml_dtypes
import numpy as np
import onnx
import oracle
import pytest
from converting import parsed
from runtime_nodes import I8, I32, I64, STUMP, U8, F, Fed, H, ml, ms, w


@pytest.fixture
def read(onnxscope, tmp_path):
    """The table's row and the dequantized values of a tensor."""

    def of(model, name, **options):
        path = tmp_path / "m.onnx"
        onnx.save(model, path, **options)
        rows = json.loads(onnxscope("tensors", path, "--json").stdout)["tensors"]
        onnxscope("tensors", path, "--export", name, "--dequantize", "-fo", tmp_path / "w.npy")
        return next(row for row in rows if row["name"] == name), np.load(tmp_path / "w.npy")

    return of


def applied(model, *feeds):
    names = [value.name for value in model.graph.input]
    return oracle.session(model).run(None, dict(zip(names, feeds, strict=True)))[0]


@pytest.mark.parametrize(("rows", "columns"), [(5, 40), (300, 256)])
@pytest.mark.parametrize(
    ("bits", "zeros"), [*product([2, 4, 8], ["none", "packed"]), (4, "float"), (4, "reordered")]
)
def test_matmul_nbits(read, bits, rows, columns, zeros):
    blocks = -(-columns // 16)
    packed = w(rows * -(-blocks * bits // 8), dtype=U8)
    zero = {"none": None, "packed": packed}.get(zeros, w(rows * blocks) * 20)
    order = (
        I32(np.random.default_rng(0).permutation(columns) // 16) if zeros == "reordered" else None
    )
    model = ms(
        "MatMulNBits",
        Fed(f"b {columns}"),
        w(rows, blocks, 2 * bits, dtype=U8),
        w(rows, blocks),
        zero,
        order,
        K=columns,
        N=rows,
        block_size=16,
        bits=bits,
    ).model()
    row, values = read(model, "i1")
    np.testing.assert_allclose(values, applied(model, np.eye(columns, dtype=F)).T, atol=1e-4)
    assert [row["packed"][key] for key in ("type", "dims", "block_size")] == [
        f"int{bits}",
        [rows, columns],
        16,
    ]


@pytest.mark.parametrize("kind", [0, 1])
def test_bitsandbytes(read, kind):
    model = ms(
        "MatMulBnb4", Fed("b 25"), w(88, dtype=U8), w(11), K=25, N=7, block_size=16, quant_type=kind
    ).model()
    np.testing.assert_allclose(
        read(model, "i1")[1], applied(model, np.eye(25, dtype=F)).T, atol=1e-6
    )


def nibbles(*dims, dtype=ml_dtypes.int4):
    return (w(*dims, dtype=U8) % 8).astype(dtype)


@pytest.mark.parametrize(
    ("data", "scales", "zeros", "attributes"),
    [
        (w(5, 24, dtype=U8), w(5, 3), None, {}),
        (w(5, 32, dtype=U8), w(5, 4), w(5, 2, dtype=U8), {}),
        (w(5, 32, dtype=U8), w(5, 2, dtype=H), None, {"bits": 8}),
        (nibbles(5, 35), w(5, 3), nibbles(5, 3), {}),
        (nibbles(5, 35, dtype=ml_dtypes.uint4), w(5, 3), None, {}),
        (nibbles(20, 3), w(2, 3), None, {"quantize_axis": 0}),
    ],
)
def test_gathered_blocks(read, data, scales, zeros, attributes):
    model = ms(
        "GatherBlockQuantized", data, Fed("b", I64), scales, zeros, block_size=16, **attributes
    ).model()
    np.testing.assert_allclose(
        read(model, "i0")[1], applied(model, np.arange(len(data))), rtol=1e-3
    )


@pytest.mark.parametrize(
    ("data", "scales", "zeros", "attributes"),
    [
        (w(3, 4, dtype=U8), F(0.5), U8(7), {}),
        (w(3, 4, 5, dtype=I8), w(4), w(4, dtype=I8), {}),
        (w(70, 1000, dtype=I8), w(1000), None, {"axis": -1}),
        (w(7, dtype=I32) // 1000, w(7), None, {"axis": 0}),
        (nibbles(3, 37, 999), w(3, 5, 999), nibbles(3, 5, 999), {"block_size": 8}),
        (w(3, 4).astype(ml_dtypes.float8_e4m3fn), F(3), None, {}),
    ],
)
def test_dequantize_linear(read, data, scales, zeros, attributes):
    model = ms("DequantizeLinear", data, scales, zeros, domain="", **attributes).model()
    expected = applied(model)
    np.testing.assert_allclose(
        read(model, "i0", save_as_external_data=True)[1], expected, rtol=1e-6
    )


@pytest.mark.parametrize("block", [0, 16])
def test_experts(read, block):
    def scales(rows, columns):
        return w(2, rows, columns // block) / 50 if block else w(2, rows) / 50

    weights = [w(2, 64, 16, dtype=U8), scales(64, 32), None, w(2, 32, 16, dtype=U8), scales(32, 32)]
    shared = {"activation_type": "swiglu", "swiglu_fusion": 1, "normalize_routing_weights": 1}
    blocked = {"block_size": block} if block else {}
    model = ms("QMoE", Fed("b 32"), Fed("b 2"), *weights, **shared, **blocked).model()
    first = read(model, "i2")[1]
    second = read(model, "i5")[1]
    plain = ms("MoE", Fed("b 32"), Fed("b 2"), first, None, second, **shared).model()
    feeds = w(6, 32), w(6, 2)
    np.testing.assert_allclose(applied(plain, *feeds), applied(model, *feeds), atol=1e-7, rtol=1e-3)


def test_dynamic_quantization_has_its_scale_after_the_product(read):
    text = """g (float[n,4] x) => (y) {
        q, s, z = DynamicQuantizeLinear(x) p = MatMulInteger(q, w, z, zero)
        f = Cast<to = 1>(p) both = Mul(s, scale) y = Mul(f, both) }"""
    model = parsed(text, w=w(4, 3, dtype=U8), zero=w(3, dtype=U8), scale=(3,))
    np.testing.assert_allclose(read(model, "w")[1], applied(model, np.eye(4, dtype=F)), rtol=1e-5)


def test_parameters_and_bits(onnxscope, tmp_path):
    case = ms(
        "MatMulNBits",
        Fed("b 64", H),
        w(8, 2, 16, dtype=U8),
        w(16, dtype=H),
        None,
        None,
        w(8, dtype=H),
        K=64,
        N=8,
        block_size=32,
    )
    onnx.save(case.model(), tmp_path / "m.onnx")
    info = json.loads(onnxscope("info", tmp_path / "m.onnx", "--json").stdout)
    assert (info["element_count"], info["parameter_count"]) == (256 + 16 + 8, 512 + 8)
    assert "512 quantized, at 4.50 bits each" in onnxscope("info", tmp_path / "m.onnx").stdout
    assert onnxscope("tensors", tmp_path / "m.onnx").stdout.splitlines()[1].split()[:4] == [
        "i1",
        "int4",
        "8×64",
        "512",
    ]
    refusal = onnxscope.refusal(
        "tensors", tmp_path / "m.onnx", "--export", "i2", "--dequantize", "-o", tmp_path / "w.npy"
    )
    assert "not a quantized weight" in refusal


def test_a_tree_ensembles_attributes_are_its_weights(onnxscope, tmp_path):
    trees = 50
    lists = {name: values * trees for name, values in STUMP.items()}
    lists["nodes_treeids"] = np.repeat(range(trees), 3).tolist()
    leaves = {
        "target_treeids": np.repeat(range(trees), 2).tolist(),
        "target_nodeids": [1, 2] * trees,
        "target_ids": [0, 0] * trees,
        "target_weights": w(2 * trees).tolist(),
    }
    model = ml("TreeEnsembleRegressor", Fed("b 4"), n_targets=1, **lists, **leaves).model()
    path = tmp_path / "m.onnx"
    onnx.save(model, path)
    info = json.loads(onnxscope("info", path, "--json").stdout)
    assert info["trees"] == {
        "count": trees,
        "nodes": 3 * trees,
        "bytes": model.graph.node[0].ByteSize(),
    }
    assert info["element_count"] == 7 * 3 * trees + 4 * 2 * trees
    for name in ("target_weights", "nodes_treeids"):
        onnxscope("tensors", path, "--export", f"it#{name}", "-f", "-o", tmp_path / "w.npy")
        assert np.load(tmp_path / "w.npy").tolist() == (lists | leaves)[name]
    for flags in (["split", "--threshold=0"], ["convert", "--simplify", "--fp16"]):
        onnxscope(flags[0], path, *flags[1:], "--verify", "-f", "-o", tmp_path / "out.onnx")
        assert onnx.load(tmp_path / "out.onnx").graph.node == model.graph.node
