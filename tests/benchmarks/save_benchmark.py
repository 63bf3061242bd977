"""Time onnxscope's saves beside its peers and a plain copy, and print Markdown tables."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from models import write_model
from timing import BUILD, ONNXSCOPE, Command, Variant

HERE = Path(__file__).resolve().parent
FLOOR = "Direct copy"


class Bench:
    def __init__(self, folder: Path, repeat: int, copier: Path) -> None:
        self.folder = folder
        self.repeat = repeat
        self.copier = copier
        self.target = folder / "out" / "out.onnx"

    def floor(self, source: Path) -> Variant:
        return Variant(FLOOR, [self.copier, source, self.target])

    def ours(self, command: str, source: Path, *options: str) -> Variant:
        output: Command = [] if command == "info" else ["-o", self.target, "--no-history"]
        label = f"`{' '.join([command, *options])}`"
        return Variant(label, [ONNXSCOPE, command, source, *output, *options])

    def peer(self, library: str, source: Path) -> Variant:
        command: Command = [sys.executable, HERE / "peer.py", library, source, self.target]
        return Variant(f"{library}: load, save, fsync", command, times_itself=True)

    def compare(self, title: str, variants: list[Variant]) -> None:
        """A warm-up, then rounds in which the variants take turns, each from an idle disk."""
        for turn in range(self.repeat + 1):
            for variant in variants[:: 1 if turn % 2 else -1]:
                self.target.parent.mkdir()
                os.sync()
                variant.run()
                shutil.rmtree(self.target.parent)
        floor = statistics.median(variants[0].seconds[1:])
        print(f"\n| {title} | Median s | Range s | × copy | Peak MiB |\n|---|--:|--:|--:|--:|")
        for variant in variants:
            seconds = variant.seconds[1:]
            median = statistics.median(seconds)
            print(
                f"| {variant.label} | {median:.3f} | {min(seconds):.2f}–{max(seconds):.2f} "
                f"| {median / floor:.2f} | {variant.peak_mib:,.0f} |",
                flush=True,
            )

    def heavy(self) -> None:
        source = write_model(self.folder / "heavy.onnx", 40, 3072)
        split = self.folder / "split.onnx"
        subprocess.run(
            [ONNXSCOPE, "split", source, "-o", split, "--no-history"],
            check=True,
            capture_output=True,
        )
        self.compare(
            "40 weights, 1440 MiB",
            [
                self.floor(source),
                self.ours("split", source),
                self.ours("merge", split),
                self.ours("split", split, "--max-file-size", "256M"),
                self.ours("split", source, "--verify"),
                self.ours("split", source, "--no-flush"),
                self.ours("info", source),
                self.peer("onnx", source),
                self.peer("onnx_ir", source),
            ],
        )
        for path in list(self.folder.iterdir()):
            path.unlink()

    def shape(self, title: str, count: int, width: int, *peers: str) -> None:
        source = write_model(self.folder / "model.onnx", count, width)
        variants = [self.floor(source), self.ours("split", source), self.ours("info", source)]
        self.compare(title, variants + [self.peer(library, source) for library in peers])
        source.unlink()


def main() -> None:
    cases: dict[str, Callable[[Bench], None]] = {
        "heavy": Bench.heavy,
        "tenfold": lambda bench: bench.shape("40 weights, 14.1 GiB", 40, 9715),
        "huge": lambda bench: bench.shape("One weight, 4 GiB", 1, 32768),
        "many": lambda bench: bench.shape("100,000 weights, 391 MiB", 100_000, 32, "onnx"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="on the disk to measure; needs 30 GiB")
    parser.add_argument("--cases", nargs="+", choices=list(cases), default=list(cases))
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--copier", type=Path, default=BUILD / "tests/benchmarks/direct_copy")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        for name in options.cases:
            cases[name](Bench(Path(scratch), options.repeat, options.copier))


if __name__ == "__main__":
    main()
