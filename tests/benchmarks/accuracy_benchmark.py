"""Quantize PaddleOCR's recogniser, and count the lines of text that it still reads exactly."""

import argparse
import json
import string
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from timing import ONNXSCOPE, Command

SIZE = (320, 48)
# Without those that look like another, in the same or the other case.
CHARACTERS = sorted(
    set(string.ascii_letters + string.digits) - set("019cCgiIjJloOpPqsSuUvVwWxXyYzZ")
)
CALIBRATION_LINES = 32
SCORED_LINES = 600


def drawn_lines(count: int, seed: int) -> tuple[list[str], Any]:
    """Random words in dark ink on light paper, blurred and noisy, as the model's input."""
    random = np.random.default_rng(seed)
    words = ["".join(random.choice(CHARACTERS, size)) for size in random.integers(5, 12, count)]
    inks = []
    for word in words:
        ink = Image.new("L", SIZE)
        font = ImageFont.load_default(random.uniform(26, 36))
        ImageDraw.Draw(ink).text((6, SIZE[1] / 2), word, fill=255, font=font, anchor="lm")
        inks.append(np.asarray(ink.filter(ImageFilter.GaussianBlur(random.uniform(0, 1.25)))))
    cover = np.stack(inks)[:, None] / 255
    dark, light = (random.uniform(*ends, (count, 3, 1, 1)) for ends in [(-1, -0.1), (0.2, 1)])
    pixels = cover * dark + (1 - cover) * light
    return words, random.normal(pixels, 0.05).clip(-1, 1).astype(np.float32)


def write_lines(folder: Path, seed: int) -> Path:
    folder.mkdir()
    for index, line in enumerate(drawn_lines(CALIBRATION_LINES, seed)[1]):
        np.save(folder / f"{index:02}.npy", line[None])
    return folder


def share_read(model: Path, keys: Path, scratch: Path) -> float:
    """The model is run by onnxscope's own runtime, and judged by the words that were drawn."""
    classes = np.array(["", *keys.read_text(encoding="utf-8").splitlines(), ""])
    words, pixels = drawn_lines(SCORED_LINES, seed=100)
    read = []
    for batch in np.split(pixels, SCORED_LINES // 50):
        np.save(scratch / "batch.npy", batch)
        command: Command = [ONNXSCOPE, "run", model, "--input", scratch / "batch.npy"]
        report = json.loads(subprocess.check_output([*command, "-o", scratch, "-f", "--json"]))
        for steps in np.load(report["outputs"][0]["path"]).argmax(-1):
            # CTC: a class that repeats counts once.
            read.append("".join(classes[steps[np.diff(steps, prepend=-1) != 0]]))
    return float(np.mean(np.array(read) == np.array(words)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="ch_PP-OCRv4_rec_infer.onnx")
    parser.add_argument("keys", type=Path, help="ppocr_keys_v1.txt, its list of characters")
    options = parser.parse_args()
    print("| Model | Lines read exactly | Size |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        print(f"| float32 | {share_read(options.model, options.keys, scratch):.1%} | 100% |")
        for seed in (1, 2, 3):
            target = scratch / f"{seed}.onnx"
            command: Command = [ONNXSCOPE, "convert", options.model, "-o", target, "--no-history"]
            lines = write_lines(scratch / f"lines{seed}", seed)
            subprocess.check_output([*command, "--quantize", "int8", "--calibration", lines])
            print(
                f"| int8, calibration set {seed} | {share_read(target, options.keys, scratch):.1%} "
                f"| {target.stat().st_size / options.model.stat().st_size:.0%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
