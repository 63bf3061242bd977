"""Time `convert --quantize` beside ONNX Runtime's quantizers, and compare their weights' errors."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import oracle
from convert_benchmark import medians
from models import write_model
from onnx import numpy_helper
from timing import ONNXSCOPE, Command, Variant

WIDTH = 3072
PEER = Path(__file__).with_name("quantize_peer.py")


def weight_error(source: Path, quantized: Path, scratch: Path) -> float:
    """Of the first layer, as ONNX Runtime applies it to the identity matrix."""
    weight = numpy_helper.to_array(onnx.load(source).graph.initializer[0])
    model = onnx.load(quantized)
    last = next(i for i, node in enumerate(model.graph.node) if "Y1" in node.output)
    del model.graph.node[last + 1 :]
    model.graph.output[0].name = "Y1"
    onnx.save(model, scratch / "first.onnx")
    (stored,) = oracle.session(scratch / "first.onnx").run(None, {"Y0": np.eye(WIDTH, dtype="f")})
    return float(np.linalg.norm(stored - weight) / np.linalg.norm(weight))


def ours(scheme: str, source: Path, target: Path) -> Command:
    return [ONNXSCOPE, "convert", source, "-o", target, "--quantize", scheme, "-f", "--no-history"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--tenfold", action="store_true", help="also on 14 GiB, without the peer")
    options = parser.parse_args()
    print("| Scheme | MiB | Tool | Median s | Times as fast | Peak MiB | Weight error |")
    print("|---|--:|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        heavy = write_model(scratch / "heavy.onnx", 40, WIDTH, "MatMul")
        targets = [scratch / "ours.onnx", scratch / "theirs.onnx"]
        peer_seconds = {}
        for scheme in ("int4-weights", "int8-dynamic"):
            variants = [
                Variant("onnxscope", ours(scheme, heavy, targets[0])),
                Variant("ONNX Runtime", [sys.executable, PEER, scheme, heavy, targets[1]], True),
            ]
            seconds = medians(variants, options.repeat)
            peer_seconds[scheme] = seconds[1]
            for variant, median, target in zip(variants, seconds, targets, strict=True):
                print(
                    f"| `{scheme}` | 1,440 | {variant.label} | {median:.2f} | "
                    f"{seconds[1] / median:.1f} | {variant.peak_mib:,.0f} | "
                    f"{weight_error(heavy, target, scratch):.5f} |"
                )
        if not options.tenfold:
            return
        write_model(heavy, 400, WIDTH, "MatMul")
        (reading,) = medians([Variant("cat", ["sh", "-c", 'cat "$0" > /dev/null', heavy])], 1)
        print(f"| Reading alone | 14,400 | `cat` | {reading:.2f} | | | |")
        for scheme, peer in peer_seconds.items():
            variant = Variant("onnxscope", ours(scheme, heavy, targets[0]))
            (median,) = medians([variant], 1)
            print(
                f"| `{scheme}` | 14,400 | onnxscope | {median:.2f} | {10 * peer / median:.1f} | "
                f"{variant.peak_mib:,.0f} | |"
            )


if __name__ == "__main__":
    main()
