"""Quantize with ONNX Runtime, flush, and print the seconds without imports.

Usage: quantize_peer.py int4-weights|int8-dynamic SOURCE TARGET
"""

import os
import sys
import time

import onnx
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer


def quantize(scheme: str, source: str, target: str) -> None:
    if scheme == "int8-dynamic":
        quantize_dynamic(source, target, per_channel=True)
    else:
        quantizer = MatMulNBitsQuantizer(onnx.load(source), block_size=32)
        quantizer.process()
        quantizer.model.save_model_to_file(target)
    with open(target, "rb") as file:
        os.fsync(file.fileno())


if __name__ == "__main__":
    started = time.perf_counter()
    quantize(*sys.argv[1:])
    print(time.perf_counter() - started)
