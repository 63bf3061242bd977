"""Check that each folder includes only those before it, and that only one speaks to the system.

Usage: layers.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

CORE = (
    "include base ops model graph shapes weights idioms io check runtime passes view diff run "
    "bench pytorch tools"
)
UI = (
    "theme widgets settings jobs charts document "
    "properties graph weights run diff check save convert edit timings pytorch window"
)
LAYERS = [*(f"core/{name}" for name in CORE.split()), *(f"ui/{name}" for name in UI.split()), "app"]
OS_FOLDER = "core/base/os"

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')
# Libraries' headers, which look like the system's but for their folder or their name.
LIBRARY_HEADER = re.compile(
    r"(absl|CLI|google|nlohmann|onnx|onnxruntime)/.*|(qcustomplot|utf8|xxhash)\.h"
)
STANDARD_OS_HEADERS = ("cerrno", "csignal")
COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])+'""",
    re.DOTALL,
)
SYSTEM_CALL = re.compile(
    r"(?<![\w>)])::[a-z_]\w*\s*\("
    r"|\b(?:errno|pid_t|fork|popen|sigaction|(?:secure_)?getenv|setenv)\b"
    r"|\bstd::(?:signal|raise|system|fopen|rename)\b"
    r"|\b(?:filesystem|fs)::(?!path\b)\w+"
)
PATH_AS_BYTES = re.compile(r"(?:\.|->)(?:native|string|generic_string)\(\)")


def layer_of(name: str) -> str | None:
    name = re.sub("^onnxscope/", "core/include/", name)
    return next((layer for layer in LAYERS if name.startswith(f"{layer}/")), None)


def include_problem(layer: str, header: str) -> str | None:
    other = layer_of(header)
    if other is None or ".." in header:
        # A script that the build embeds.
        return None if header.endswith(".inc") else f"{header} is in no layer"
    if LAYERS.index(other) > LAYERS.index(layer):
        return f"{layer} may not include {header}, since {other} comes after it"
    return None


def is_system_header(header: str) -> bool:
    is_c_header = header.endswith(".h") and not LIBRARY_HEADER.fullmatch(header)
    return is_c_header or header in STANDARD_OS_HEADERS


def problems_in(name: str, text: str) -> Iterator[tuple[int, str]]:
    layer = layer_of(name)
    if layer is None:
        yield 1, "its folder is not among the layers in .ci/layers.py"
        return
    is_portable = not name.startswith(f"{OS_FOLDER}/")
    code = COMMENT_OR_LITERAL.sub(lambda found: "\n" * found[0].count("\n"), text)
    for number, (line, bare) in enumerate(zip(text.split("\n"), code.split("\n"), strict=True), 1):
        if include := INCLUDE.match(line):
            bracket, header = include.groups()
            if bracket == '"' or layer_of(header):
                if problem := include_problem(layer, header):
                    yield number, problem
            elif is_portable and is_system_header(header):
                yield number, f"<{header}> belongs in {OS_FOLDER}"
            elif layer.startswith("core/") and header.startswith("Q"):
                yield number, "the core does not use Qt"
        elif is_portable and (call := SYSTEM_CALL.search(bare)):
            yield number, f"{call[0].rstrip('( ')} belongs in {OS_FOLDER}"
        elif is_portable and PATH_AS_BYTES.search(bare):
            yield number, "a path is not bytes on every system; use toUtf8"


def main(root: Path) -> int:
    files = [
        path
        for folder in ("core", "ui", "app")
        for path in sorted((root / folder).rglob("*"))
        if path.suffix in (".cpp", ".h")
    ]
    problems = [
        f"{name}:{number}: {problem}"
        for name in (path.relative_to(root).as_posix() for path in files)
        for number, problem in problems_in(name, (root / name).read_text(encoding="utf-8"))
    ]
    print(*problems, f"layers: {len(problems)} problems in {len(files)} files", sep="\n")
    return 0 if files and not problems else 1


if __name__ == "__main__":
    sys.exit(
        main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent)
    )
