"""Run clang-tidy on every source in a build folder, except those that passed as they are now.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER [PATH_PREFIX...]
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"
PROJECT_INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)


@cache
def direct_includes(source: Path) -> list[Path]:
    names = PROJECT_INCLUDE.findall(source.read_text())
    folders = (ROOT, ROOT / "core" / "include", source.parent)
    candidates = (folder / name for name in names for folder in folders)
    return [path for path in candidates if path.is_file()]


def with_includes(source: Path) -> list[Path]:
    found, pending = {source}, [source]
    while pending:
        fresh = set(direct_includes(pending.pop())) - found
        found |= fresh
        pending += fresh
    return sorted(found)


@cache
def toolchain() -> bytes:
    """What the verdict depends on besides a source, its flags and the project's headers."""
    version = subprocess.run([TIDY, "--version"], check=True, capture_output=True).stdout
    # The flags name the libraries' prefix, which is named after their versions.
    return version + (ROOT / ".clang-tidy").read_bytes()


def fingerprint(source: Path, command: str) -> str:
    digest = hashlib.sha256(toolchain() + command.replace(str(ROOT), "").encode())
    for path in with_includes(source):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def check(source: Path, build: Path, passed: Path) -> bool:
    done = subprocess.run(
        [TIDY, "--quiet", "-p", build, source], capture_output=True, text=True, check=False
    )
    if done.returncode == 0:
        passed.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main(build: Path, results: Path, prefixes: list[str]) -> int:
    results.mkdir(parents=True, exist_ok=True)
    marks = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        wanted = str(source.relative_to(ROOT)).startswith(tuple(prefixes) or "")
        if wanted and not source.is_relative_to(build):
            marks[source] = results / fingerprint(source, entry["command"])
    stale = [source for source, mark in marks.items() if not mark.exists()]
    print(f"clang-tidy: {len(stale)} of {len(marks)} sources to check", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda source: check(source, build, marks[source]), stale))
    return 0 if marks and all(verdicts) else 1


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), sys.argv[3:]))
