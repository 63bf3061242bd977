"""Runs a command, and keeps its times and its peak memory."""

import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build" / "release"
ONNXSCOPE = BUILD / "onnxscope"

Command = Sequence[str | Path]


@dataclass
class Variant:
    label: str
    command: Command
    # It prints its own time, which leaves out its imports or its start-up.
    times_itself: bool = False
    seconds: list[float] = field(default_factory=list)
    peak_mib: float = 0

    def run(self) -> None:
        # GNU time is small. A child of this process would inherit its memory as a peak.
        started = time.perf_counter()
        done = subprocess.run(
            ["time", "--format=%M", *self.command], capture_output=True, text=True, check=False
        )
        elapsed = time.perf_counter() - started
        if done.returncode != 0:
            sys.exit(f"{self.label} failed:\n{done.stderr}")
        self.seconds.append(float(done.stdout) if self.times_itself else elapsed)
        self.peak_mib = max(self.peak_mib, int(done.stderr.split()[-1]) / 1024)
