"""Time edits in the window and a save over a large model, and measure the memory of undo."""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import onnx
from models import DECODER, product_chain, write_decoders
from onnx import TensorProto, helper
from timing import BUILD, ONNXSCOPE, Variant

WEIGHTS, WIDTH = 224, 4096


def write_split_model(path: Path) -> Path:
    """Returns its data file, which is sparse: a save that read or wrote it would still show."""
    size = 4 * WIDTH * WIDTH
    data = path.with_suffix(".data")
    graph = product_chain(WEIGHTS, WIDTH, "Gemm")
    for index in range(WEIGHTS):
        tensor = graph.initializer.add(
            name=f"W{index}", data_type=TensorProto.FLOAT, dims=[WIDTH, WIDTH]
        )
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {"location": data.name, "offset": index * size, "length": size}.items():
            tensor.external_data.add(key=key, value=str(value))
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])
    path.write_bytes(model.SerializeToString())
    with data.open("wb") as file:
        file.truncate(WEIGHTS * size)
    return data


def main() -> None:
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    subprocess.run([BUILD / "tests/benchmarks/edit_speed", DECODER], env=environment, check=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        data = write_split_model(path)
        before = data.stat()
        command: list[str | Path] = [
            ONNXSCOPE,
            "convert",
            path,
            "-o",
            path,
            "-f",
            "--no-history",
            "--json",
        ]
        command += ["--set-attribute", "Y1", "alpha", "0.5"]
        written = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)[
            "files"
        ]
        save = Variant("Save", command)
        for _ in range(5):
            save.run()
        assert onnx.load(path, load_external_data=False).graph.node[0].attribute[-1].f == 0.5
        assert (data.stat().st_ino, data.stat().st_ctime_ns) == (before.st_ino, before.st_ctime_ns)
        print("\n| Data, GiB | Files written | KiB written | Median ms | Peak MiB |")
        print("|--:|--:|--:|--:|--:|")
        print(
            f"| {before.st_size / 2**30:.0f} | {len(written)} | {path.stat().st_size / 1024:.0f} "
            f"| {1000 * statistics.median(save.seconds):.0f} | {save.peak_mib:.0f} |\n",
            flush=True,
        )
        large = write_decoders(Path(folder) / "large.onnx", 34)
        subprocess.run([BUILD / "tests/benchmarks/edit_memory", large], env=environment, check=True)


if __name__ == "__main__":
    main()
