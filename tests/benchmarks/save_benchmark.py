"""Time onnxscope's saves beside its peers and a plain copy, and print Markdown tables."""

import argparse
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from models import write_model
from timing import BUILD, ONNXSCOPE, Command, Variant

HERE = Path(__file__).resolve().parent
FLOOR = "Direct copy"


def written_by(pid: int) -> int:
    return int(Path(f"/proc/{pid}/io").read_text().split("\nwrite_bytes:")[1].split()[0])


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
        print(f"\n| {title} | Median s | Range s | × first | Peak MiB |\n|---|--:|--:|--:|--:|")
        for variant in variants:
            seconds = variant.seconds[1:]
            median = statistics.median(seconds)
            print(
                f"| {variant.label} | {median:.3f} | {min(seconds):.2f}–{max(seconds):.2f} "
                f"| {median / floor:.2f} | {variant.peak_mib:,.0f} |",
                flush=True,
            )

    def split_of(self, source: Path) -> Path:
        split = self.folder / "split.onnx"
        command: Command = [ONNXSCOPE, "split", source, "-o", split, "--no-history"]
        subprocess.run(command, check=True, capture_output=True)
        return split

    def clear(self) -> None:
        for path in list(self.folder.iterdir()):
            path.unlink()

    def heavy(self) -> None:
        source = write_model(self.folder / "heavy.onnx", 40, 3072)
        split = self.split_of(source)
        self.compare(
            "40 weights, 1440 MiB",
            [
                self.floor(source),
                self.ours("split", source),
                self.ours("merge", split),
                self.ours("split", split, "--max-file-size", "256M"),
                self.ours("split", source, "--safetensors"),
                self.ours("split", source, "--verify"),
                self.ours("split", source, "--no-flush"),
                self.ours("convert", source, "--fp16", "--split"),
                self.ours("info", source),
                self.peer("onnx", source),
                self.peer("onnx_ir", source),
            ],
        )
        self.clear()

    def clones(self) -> None:
        """For a folder on XFS or Btrfs."""
        source = write_model(self.folder / "heavy.onnx", 40, 3072)
        split = self.split_of(source)
        self.compare(
            "1440 MiB, cloning",
            [
                self.ours("split", source),
                self.ours("split", split, "--max-file-size", "256M"),
                self.ours("split", split, "--location", "renamed.data"),
                self.ours("convert", split, "--set-metadata", "edited=yes"),
            ],
        )
        self.clear()

    def cancel(self) -> None:
        """The time from Ctrl+C to the end of the process, during a save of 25 GiB."""
        source = write_model(self.folder / "model.onnx", 25, 16384)
        command = self.ours("split", source).command
        print("\n| Cancelling 25 GiB | ms |\n|---|--:|")
        for share in (0.1, 0.5):
            self.target.parent.mkdir()
            os.sync()
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
                while process.poll() is None and written_by(process.pid) < share * 25 * 2**30:
                    time.sleep(0.05)
                asked = time.perf_counter()
                process.send_signal(signal.SIGINT)
                if process.wait() == 0:
                    sys.exit("The save ended before it was cancelled.")
            print(f"| After {share:.0%} | {1000 * (time.perf_counter() - asked):.0f} |", flush=True)
            shutil.rmtree(self.target.parent)
            time.sleep(10)  # Its space is freed in the background.
        self.clear()

    def shape(self, title: str, count: int, width: int, *peers: str) -> None:
        source = write_model(self.folder / "model.onnx", count, width)
        variants = [self.floor(source), self.ours("split", source), self.ours("info", source)]
        self.compare(title, variants + [self.peer(library, source) for library in peers])
        source.unlink()


def main() -> None:
    cases: dict[str, Callable[[Bench], None]] = {
        "heavy": Bench.heavy,
        "huge": lambda bench: bench.shape("One weight, 4 GiB", 1, 32768),
        "many": lambda bench: bench.shape("100,000 weights, 391 MiB", 100_000, 32, "onnx"),
        "cancel": Bench.cancel,
        "clones": Bench.clones,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="on the disk to measure; needs 50 GiB")
    parser.add_argument("--cases", nargs="+", choices=list(cases), default=list(cases)[:-1])
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--copier", type=Path, default=BUILD / "tests/benchmarks/direct_copy")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        for name in options.cases:
            cases[name](Bench(Path(scratch), options.repeat, options.copier))


if __name__ == "__main__":
    main()
