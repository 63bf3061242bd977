"""Every element type, in every place that it can be stored, against onnx and NumPy."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

NUMERIC = [
    code
    for code in TensorProto.DataType.values()
    if code not in (TensorProto.UNDEFINED, TensorProto.STRING)
]
PACKED_BITS = {"UINT4": 4, "INT4": 4, "FLOAT4E2M1": 4, "UINT2": 2, "INT2": 2}


def patterns(code, count):
    """A raw tensor. Narrow types get each of their bit patterns, and wide ones awkward values."""
    name = TensorProto.DataType.Name(code)
    dtype = helper.tensor_dtype_to_np_dtype(code)
    random = np.random.default_rng(code)
    bits = PACKED_BITS.get(name, 8 * dtype.itemsize)
    if name == "BOOL":
        raw = random.integers(0, 2, count, np.uint8).tobytes()
    elif bits <= 16:
        unit = np.dtype("<u2" if bits == 16 else "u1")
        units = -(-count * bits // (8 * unit.itemsize))
        raw = random.permutation(np.arange(units).astype(unit)).tobytes()
    elif dtype.kind in "iu":
        raw = random.bytes(count * dtype.itemsize)
    else:
        part = np.dtype(dtype.char.lower())
        size = count * dtype.itemsize // part.itemsize
        values = random.normal(size=size) * 10.0 ** random.integers(-10, 7, size)
        edges = [0, -0.0, np.nan, np.inf, -np.inf, 65519.99, 65520, 2.0**-25, 1.0001 * 2.0**-25]
        values[: min(size, len(edges))] = edges[:size]
        raw = values.astype(part).tobytes()
    return TensorProto(name="raw", data_type=code, dims=[count], raw_data=raw)


def typed_twin(tensor):
    """The same bytes in the type's own field."""
    dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type)
    field = helper.tensor_dtype_to_field(tensor.data_type)
    entry = {"float_data": "<f4", "double_data": "<f8"}.get(field)
    if entry is None:
        entry = dtype if dtype.kind == "i" else f"<u{dtype.itemsize}"
    twin = TensorProto(name="typed", data_type=tensor.data_type, dims=tensor.dims)
    getattr(twin, field).extend(np.frombuffer(tensor.raw_data, entry).tolist())
    return twin


def save(tensors, path, **options):
    onnx.save(helper.make_model(helper.make_graph([], "g", [], [], tensors)), path, **options)
    return path


def numbers(array):
    with np.errstate(all="ignore"):
        if array.dtype.kind == "c":
            return np.abs(array.astype(np.complex128))
        return array.astype(np.float64)


def expected_figures(values):
    finite = values[np.isfinite(values)]
    with np.errstate(all="ignore"):
        halves = finite.astype(np.float16)
    spread = dict.fromkeys(("min", "max", "mean", "std"))
    if finite.size:
        close = {"rel": 1e-12, "abs": 1e-13 * np.abs(finite).max()}
        spread = {
            "min": pytest.approx(finite.min(), rel=1e-15, abs=0),
            "max": pytest.approx(finite.max(), rel=1e-15, abs=0),
            "mean": pytest.approx(finite.mean(), **close),
            "std": pytest.approx(finite.std(), **close),
        }
    return spread | {
        "zeros": np.sum(values == 0),
        "nans": np.isnan(values).sum(),
        "infinities": np.isinf(values).sum(),
        "float16_overflows": np.isinf(halves).sum(),
        "float16_underflows": np.sum((halves == 0) & (finite != 0)),
        "problem": None,
    }


def scanned(onnxscope, model):
    return json.loads(onnxscope("tensors", model, "--stats", "--json").stdout)["tensors"]


@pytest.mark.parametrize("code", NUMERIC, ids=TensorProto.DataType.Name)
def test_values_and_statistics_agree(onnxscope, tmp_path, code):
    # One that is held in memory, and one that takes several reads and ends within a byte.
    for count in (7, 70_001):
        tensor = patterns(code, count)
        array = numpy_helper.to_array(tensor)
        model = save([tensor, typed_twin(tensor)], tmp_path / "m.onnx")
        expected = expected_figures(numbers(array))
        for row in scanned(onnxscope, model):
            assert {key: row[key] for key in expected} == expected, (count, row["name"])

    for name in ("raw", "typed"):
        onnxscope("tensors", model, "--export", name, "-o", tmp_path / f"{name}.npy")
        exported = np.load(tmp_path / f"{name}.npy")
        if array.dtype.isbuiltin == 1:
            assert exported.dtype == array.dtype
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(exported, array.astype(exported.dtype))
        np.testing.assert_array_equal(numbers(exported), numbers(array))
    onnxscope("tensors", model, "--export", "raw", "-o", tmp_path / "raw.bin")
    assert (tmp_path / "raw.bin").read_bytes() == tensor.raw_data


def test_a_large_mean_does_not_swallow_the_deviation(onnxscope, tmp_path):
    values = (1e6 + np.random.default_rng(0).normal(size=(5, 1_000_003))).astype(np.float32)
    tensors = [numpy_helper.from_array(values, "w")]
    (row,) = scanned(onnxscope, save(tensors, tmp_path / "m.onnx", save_as_external_data=True))
    assert row["std"] == pytest.approx(values.astype(np.float64).std(), rel=1e-9)
    assert row["mean"] == pytest.approx(values.astype(np.float64).mean(), rel=1e-13)


def test_strings_scalars_and_empty_tensors(onnxscope, tmp_path):
    words = np.array([["", "één"], ["a", "abcd"]], dtype=object)
    arrays = {"words": words, "scalar": np.float32(0.5), "empty": np.zeros((0, 3), np.int64)}
    model = save([numpy_helper.from_array(a, n) for n, a in arrays.items()], tmp_path / "m.onnx")
    rows = scanned(onnxscope, model)
    assert [(r["measure"], r["min"], r["max"], r["zeros"]) for r in rows] == [
        ("length", 0, 5, 1),
        ("value", 0.5, 0.5, 0),
        ("value", None, None, 0),
    ]
    arrays["words"] = np.char.encode(words.astype(str))
    for name, array in arrays.items():
        onnxscope("tensors", model, "--export", name, "-o", tmp_path / f"{name}.npy")
        np.testing.assert_array_equal(np.load(tmp_path / f"{name}.npy"), array, strict=True)
