"""What we write, judged by the safetensors package, onnx and ONNX Runtime, and the reverse."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
import safetensors.numpy
from converting import parsed
from onnx import TensorProto, helper

DTYPES = {
    TensorProto.FLOAT: "F32",
    TensorProto.DOUBLE: "F64",
    TensorProto.FLOAT16: "F16",
    TensorProto.BFLOAT16: "BF16",
    TensorProto.INT8: "I8",
    TensorProto.UINT8: "U8",
    TensorProto.INT16: "I16",
    TensorProto.UINT16: "U16",
    TensorProto.INT32: "I32",
    TensorProto.UINT32: "U32",
    TensorProto.INT64: "I64",
    TensorProto.UINT64: "U64",
    TensorProto.BOOL: "BOOL",
    TensorProto.COMPLEX64: "C64",
    TensorProto.FLOAT8E4M3FN: "F8_E4M3",
    TensorProto.FLOAT8E5M2: "F8_E5M2",
    TensorProto.FLOAT8E4M3FNUZ: "U8",
}


def entries_in(folder):
    files = sorted(folder.glob("*.safetensors"))
    return {
        name: (file.name, entry)
        for file in files
        for name, entry in safetensors.deserialize(file.read_bytes())
    }


def outputs_of(path, feeds):
    return onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"]).run(None, feeds)


@pytest.mark.parametrize("seed", range(6))
def test_the_package_reads_every_type_and_shard(onnxscope, tmp_path, seed):
    random = np.random.default_rng(seed)
    tensors = []
    for code in random.permutation(list(DTYPES)):
        dims = random.integers(1, 60, random.integers(0, 3)).tolist()
        size = helper.tensor_dtype_to_np_dtype(code).itemsize * int(np.prod(dims))
        raw = random.integers(0, 2, size, np.uint8).tobytes()
        tensors.append(helper.make_tensor(f'é "{code}"\n', code, dims, raw, raw=True))
    packed = helper.make_tensor("packed", TensorProto.INT4, [3, 5], random.bytes(8), raw=True)
    graph = helper.make_graph([], "g", [], [], [*tensors, packed])
    onnx.save(helper.make_model(graph), tmp_path / "in.onnx")
    limit = 30_000 if seed % 2 else 3000 * seed
    flags = ["--safetensors", "--threshold", 0, "--max-file-size", limit, "--verify"]
    onnxscope("split", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", *flags)

    entries = entries_in(tmp_path)
    for tensor in tensors:
        entry = entries[tensor.name][1]
        assert (entry["dtype"], entry["shape"]) == (DTYPES[tensor.data_type], list(tensor.dims))
        assert entry["data"] == tensor.raw_data
    assert (entries["packed"][1]["dtype"], entries["packed"][1]["shape"]) == ("U8", [8])
    for saved in onnx.load(tmp_path / "out.onnx", load_external_data=False).graph.initializer:
        offset = int(next(key.value for key in saved.external_data if key.key == "offset"))
        assert offset % helper.tensor_dtype_to_np_dtype(saved.data_type).itemsize == 0
    loaded = onnx.load(tmp_path / "out.onnx").graph.initializer
    assert [t.raw_data for t in loaded] == [t.raw_data for t in graph.initializer]

    shards = [file for file, _ in entries.values()]
    for shard in set(shards):
        assert not limit or (tmp_path / shard).stat().st_size <= limit or shards.count(shard) == 1
    if len(set(shards)) == 1:
        assert shards[0] == "out.safetensors"
        assert not list(tmp_path.glob("*.json"))
    else:
        assert json.loads((tmp_path / "out.safetensors.index.json").read_text()) == {
            "metadata": {"total_size": sum(len(t.raw_data) for t in graph.initializer)},
            "weight_map": {name: file for name, (file, _) in entries.items()},
        }


def test_the_runtime_gives_the_same_outputs_and_nothing_is_waste(onnxscope, sample, tmp_path):
    result = tmp_path / "model.onnx"
    onnxscope("split", sample, "-o", result, "--safetensors", "--max-file-size", "300k")
    session = onnxruntime.InferenceSession(sample, providers=["CPUExecutionProvider"])
    given = session.get_inputs()[0]
    dims = [size if isinstance(size, int) else 1 for size in given.shape]
    feeds = {given.name: np.random.default_rng(0).random(dims, np.float32)}
    np.testing.assert_array_equal(outputs_of(result, feeds)[0], session.run(None, feeds)[0])
    assert "No dead bytes" in onnxscope("storage", result).stdout


def test_branches_may_use_one_name_twice(onnxscope, tmp_path):
    model = parsed(
        """g (bool c) => (float[2] y) { y = If(c) <
            then_branch = t () => (float[2] a) <float[2] w = {1, 2}> { a = Neg(w) },
            else_branch = e () => (float[2] b) <float[2] w = {3, 4}> { b = Neg(w) }> }"""
    )
    onnx.save(model, tmp_path / "in.onnx")
    flags = ["--safetensors", "--threshold", 0]
    done = onnxscope("split", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", *flags)
    assert "“w#2”" in done.stderr
    assert sorted(entries_in(tmp_path)) == ["w", "w#2"]
    assert outputs_of(tmp_path / "out.onnx", {"c": np.array(False)})[0].tolist() == [-3, -4]


def test_a_checkpoint_of_the_same_name_is_left_alone(onnxscope, chain, tmp_path):
    checkpoint = tmp_path / "model.safetensors"
    safetensors.numpy.save_file({"mine": np.ones(3)}, checkpoint)
    before, model = checkpoint.read_bytes(), chain()
    for _ in range(2):
        onnxscope("split", model, "-o", model, "--safetensors", "--force")
    assert checkpoint.read_bytes() == before
    assert sorted(safetensors.numpy.load_file(tmp_path / "model.2.safetensors")) == [
        "w0",
        "w1",
        "w2",
    ]
    assert not (tmp_path / "model.3.safetensors").exists()


def test_tensors_that_the_model_does_not_use_are_kept(onnxscope, chain, tmp_path):
    model = onnx.load(chain(["w0"]))
    checkpoint = tmp_path / "model.safetensors"
    weight = model.graph.initializer[0]
    arrays = {"a_head": np.ones(9, np.float32), "w0": onnx.numpy_helper.to_array(weight)}
    safetensors.numpy.save_file(arrays, checkpoint)
    before = checkpoint.read_bytes()
    onnx.external_data_helper.set_external_data(weight, checkpoint.name, len(before) - 4096, 4096)
    weight.ClearField("raw_data")
    path = tmp_path / "model.onnx"
    for flags in (
        ["split", "--safetensors"],
        ["merge"],
        ["convert", "--simplify", "--drop-unused"],
    ):
        path.write_bytes(model.SerializeToString())
        assert "No dead bytes" in onnxscope("storage", path).stdout
        assert "No longer" not in onnxscope(flags[0], path, "-o", path, "-f", *flags[1:]).stderr
        assert checkpoint.read_bytes() == before
        assert onnx.load(path).graph.initializer[0].raw_data == arrays["w0"].tobytes()
    assert (tmp_path / "model.3.safetensors").exists(), "convert keeps the layout"


def test_we_read_what_the_package_wrote(onnxscope, tmp_path):
    random = np.random.default_rng(1)
    shards = {
        "m-00001-of-00002.safetensors": {"a.w": random.random((3, 4), np.float32)},
        "m-00002-of-00002.safetensors": {"b": np.arange(5), "none": np.zeros((0, 2), np.int8)},
    }
    for file, arrays in shards.items():
        safetensors.numpy.save_file(arrays, tmp_path / file, {"format": "pt"})
    index = tmp_path / "m.safetensors.index.json"
    index.write_text(json.dumps({"weight_map": {n: f for f in shards for n in shards[f]}}))

    listed = json.loads(onnxscope("tensors", index, "--json").stdout)["tensors"]
    assert {t["name"]: t["dims"] for t in listed} == {"a.w": [3, 4], "b": [5], "none": [0, 2]}
    for file, arrays in shards.items():
        for name, array in arrays.items():
            onnxscope("tensors", tmp_path / file, "--export", name, "-o", tmp_path / "t.npy", "-f")
            np.testing.assert_array_equal(np.load(tmp_path / "t.npy"), array, strict=True)
    assert "onnxscope tensors" in onnxscope.refusal("check", index)
