"""Load, split and flush a model with a Python library, and print the seconds without imports.

Usage: peer.py onnx|onnx_ir SOURCE TARGET
"""

import os
import sys
import time
from pathlib import Path

import onnx
import onnx_ir


def split(library: str, source: Path, target: Path) -> None:
    data = target.with_name(target.name + ".data")
    if library == "onnx":
        onnx.save(onnx.load(source), target, save_as_external_data=True, location=data.name)
    else:
        onnx_ir.save(onnx_ir.load(source), target, external_data=data.name)
    for path in (data, target, target.parent):
        descriptor = os.open(path, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


if __name__ == "__main__":
    started = time.perf_counter()
    split(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
    print(time.perf_counter() - started)
