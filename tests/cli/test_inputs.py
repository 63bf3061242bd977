"""What a model is fed: pictures, sounds, ONNX test data and typed lists."""

import json
import struct
import wave
import zlib
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

IMAGENET = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


@pytest.fixture
def fed(onnxscope, write, tmp_path):
    """What an input of this type gets."""

    def feed(declared, given, *flags, refused=False):
        model = write("echo.onnx", "y = Identity(x)", f"({declared} x) => ({declared} y)")
        command = ["run", model, "--input", f"x={given}", *flags]
        if refused:
            return onnxscope.refusal(*command)
        report = json.loads(onnxscope(*command, "-o", tmp_path / "out", "-f", "--json").stdout)
        return np.load(report["outputs"][0]["path"])

    return feed


def write_png(path, pixels, bits=8):
    def chunk(name, data):
        return (
            struct.pack(">I4s", len(data), name) + data + struct.pack(">I", zlib.crc32(name + data))
        )

    height, width, samples = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, bits, {1: 0, 3: 2, 4: 6}[samples], 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels.astype(f">u{bits // 8}")))
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    )
    return path


def noise(height, width, samples=3):
    return np.random.default_rng(0).integers(0, 256, (height, width, samples))


@pytest.mark.parametrize(
    ("declared", "words", "expected"),
    [
        ("float[n,3,6,10]", "", lambda p: p.transpose(2, 0, 1)[None] / 255),
        ("float[1,6,10,3]", "signed", lambda p: p[None] / 127.5 - 1),
        ("uint8[6,10,3]", "bgr", lambda p: p[..., ::-1]),
        ("int8[1,6,10,3]", "", lambda p: p[None] - 128),
        ("float[2,6,10,3]", "bytes", lambda p: np.stack([p, p])),
        ("float[1,6,10,3]", "ImageNet", lambda p: (p[None] / 255 - IMAGENET[0]) / IMAGENET[1]),
        (
            "float[6,10,3]",
            "bgr, imagenet",
            lambda p: ((p / 255 - IMAGENET[0]) / IMAGENET[1])[..., ::-1],
        ),
        ("float[6,10,3]", "bgr,mean=1:2:3,std=2", lambda p: (p[..., ::-1] - [1, 2, 3]) / 2),
        ("float[n,c,h,w]", "10x6,bytes", lambda p: p.transpose(2, 0, 1)[None]),
        ("float[n,h,w,c]", "10×6,bytes,nhwc", lambda p: p[None]),
        ("uint8[1,1,6,10]", "", lambda p: np.round(p @ [0.299, 0.587, 0.114])[None, None]),
        ("float[6,10,3]", "caffe", lambda p: p[..., ::-1] - [103.939, 116.779, 123.68]),
        ("uint8[6,6,3]", "crop", lambda p: p[:, 2:8]),
        (
            "uint8[10,10,3]",
            "letterbox",
            lambda p: np.pad(p, [(2, 2), (0, 0), (0, 0)], constant_values=114),
        ),
    ],
)
def test_pictures(fed, tmp_path, declared, words, expected):
    pixels = noise(6, 10)
    got = fed(declared, write_png(tmp_path / "a.PNG", pixels), "--prepare", words)
    assert got.shape == expected(pixels).shape
    np.testing.assert_allclose(got, expected(pixels), atol=1e-5)


def test_a_picture_is_scaled_by_its_mean_and_open_sides_suit_strides(fed, tmp_path):
    pixels = noise(64, 200)
    picture = write_png(tmp_path / "a.png", pixels)
    means = pixels.reshape(16, 4, 50, 4, 3).mean((1, 3))
    np.testing.assert_allclose(fed("uint8[16,50,3]", picture), means, atol=1.5)
    assert fed("float[n,3,h,w]", picture).shape == (1, 3, 64, 192)
    assert fed("float[n,3,32,w]", picture).shape == (1, 3, 32, 96)


def test_transparency_shows_white_and_the_content_tells_the_format(fed, tmp_path):
    pixels = np.array([[[0, 0, 0, 0], [10, 20, 30, 255]]] * 5)
    picture = write_png(tmp_path / "really_a_png.jpg", pixels)
    assert fed("uint8[5,2,3]", picture)[0].tolist() == [[255, 255, 255], [10, 20, 30]]
    assert fed("uint8[5,2,4]", picture)[0, 1].tolist() == [10, 20, 30, 255]


def test_sixteen_bits_are_kept(fed, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 4096, (6, 10, 1))
    picture = write_png(tmp_path / "depth.png", pixels, 16)
    np.testing.assert_array_equal(fed("uint16[6,10,1]", picture), pixels)
    np.testing.assert_allclose(fed("float[6,10,1]", picture), pixels / 65535, atol=1e-7)
    np.testing.assert_array_equal(fed("uint8[6,10,1]", picture), np.round(pixels / 257))


def test_wrong_pictures(fed, tmp_path):
    picture = write_png(tmp_path / "a.png", noise(6, 10))
    assert "takes int64 batch×sequence, and is given the picture" in fed(
        "int64[batch,sequence]", picture, refused=True
    )
    assert "cannot hold" in fed("uint8[6,10,3]", picture, "--prepare", "imagenet", refused=True)
    assert "given twice" in fed("uint8[6,10,3]", picture, "--prepare", "crop,stretch", refused=True)
    for words, message in [("mean=0.5,std=0.5", "by 255"), ("nhwc", "chosen layout")]:
        assert message in fed("float[1,3,h,w]", picture, "--prepare", words, refused=True)
    picture.write_bytes(picture.read_bytes()[:60])
    assert "cannot be read as a picture" in fed("float[1,3,6,10]", picture, refused=True)


def write_wave(path, channels, width=2, rate=16000):
    whole = np.round(np.stack(channels, 1) * 2 ** (8 * width - 1)).astype("<i4") + 128 * (
        width == 1
    )
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), width, rate, 0, "NONE", ""))
        file.writeframes(whole.view(np.uint8).reshape(-1, 4)[:, :width].tobytes())
    return path


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_sounds(fed, tmp_path, width):
    left, right = np.random.default_rng(width).uniform(-0.9, 0.9, (2, 50))
    sound = write_wave(tmp_path / "a.wav", [left, right], width)
    mono = (left + right) / 2
    for declared, expected in [
        ("float[batch,samples]", mono[None]),
        ("float[batch,60,1]", np.pad(mono, (0, 10))[None, :, None]),
        ("float[1,2,20]", np.stack([left, right])[None, :, :20]),
    ]:
        np.testing.assert_allclose(
            fed(declared, sound), expected, atol=max(2.0 ** -(8 * width), 1e-7)
        )


def test_resampling_keeps_a_tone_and_drops_what_is_too_high(fed, tmp_path):
    def tone(hertz, rate):
        return 0.4 * np.sin(2 * np.pi * hertz * np.arange(rate // 10) / rate)

    sound = write_wave(tmp_path / "a.wav", [tone(440, 44100) + tone(15000, 44100)], rate=44100)
    got = fed("float[n]", sound, "--prepare", "16000Hz")
    np.testing.assert_allclose(got[50:-50], tone(440, 16000)[50:-50], atol=1e-3)


def test_wrong_sounds(fed, tmp_path):
    sound = write_wave(tmp_path / "a.wav", [np.zeros(100)])
    assert "spectrogram" in fed("float[1,80,3000]", sound, refused=True)
    sound.write_bytes(sound.read_bytes()[:-9])
    assert "cut short" in fed("float[1,n]", sound, refused=True)


@pytest.mark.parametrize(
    ("declared", "typed", "expected"),
    [
        ("int64[batch,sequence]", "101, 7, 102", [[101, 7, 102]]),
        ("int64[batch,sequence]", "[[1, 2], [3, 4]]", [[1, 2], [3, 4]]),
        ("float[n,2]", "[1. −2.5e1 .5 inf]", [[1, -25], [0.5, np.inf]]),
        ("float[2,2]", "1;2\r\n3;4\r\n", [[1, 2], [3, 4]]),
        ("float[2,2]", "7", [[7, 7], [7, 7]]),
        ("int64[n]", f"{2**63 - 1}, {2**53 + 1}", [2**63 - 1, 2**53 + 1]),
        ("bool", "True", True),
        ("float[n]", "(1,2,)", [1, 2]),
        ("string[n]", "a cat, sitting", [b"a cat, sitting"]),
        ("string[n,1]", '["a.png", "b"]', [[b"a.png"], [b"b"]]),
    ],
)
def test_typed_lists(fed, declared, typed, expected):
    assert fed(declared, typed).tolist() == expected


@pytest.mark.parametrize(
    ("declared", "typed", "message"),
    [
        ("float[n,3]", "1,2,3,4", "takes float32 n×3, and is given 4 values"),
        ("float[n,3]", "[[1,2],[3,4]]", "takes n×3, and is given 2×2"),
        ("float[n]", "1,5 2,5", "decimal commas"),
        ("float[n]", "1,,2", "empty place"),
        ("float[n,m]", "[[1,2],[3]]", "different lengths"),
        ("float[n]", "[1, 2", "not closed"),
        ("float[n]", "1, ..., 9", "“...”, which is not a number"),
        ("int64[n]", "1.5", "such as 1.5"),
        ("uint8[n]", "1, 256", "such as 256"),
        ("float[n]", "missing.npy", "missing.npy"),
    ],
)
def test_wrong_lists(fed, declared, typed, message):
    assert message in fed(declared, typed, refused=True)


def test_onnx_test_data_goes_by_name_or_number(onnxscope, write, tmp_path):
    model = write("m.onnx", "y = Sub(a, b)", "(float[2] a, float[2] b) => (float[2] y)")
    typed = onnx.helper.make_tensor("b", onnx.TensorProto.FLOAT, [2], [1, 2])
    sets = {
        "test_data_set_0": [typed, numpy_helper.from_array(np.float32([10, 10]), "a")],
        "test_data_set_1": [numpy_helper.from_array(np.float32([n, n])) for n in (5, 1)],
    }
    for name, tensors in sets.items():
        (tmp_path / "data" / name).mkdir(parents=True)
        for i, tensor in enumerate(tensors):
            onnx.save_tensor(tensor, tmp_path / "data" / name / f"input_{i}.pb")
    for name, mean in zip(sets, [8.5, 4], strict=True):
        done = onnxscope("run", model, "--input", tmp_path / "data" / name, "--json")
        assert json.loads(done.stdout)["outputs"][0]["mean"] == mean
    assert "given 2" in onnxscope.refusal("run", model, "--input", tmp_path / "data")
    done = onnxscope("compare", model, model, "--input", tmp_path / "data", "--json")
    assert json.loads(done.stdout)["runs"] == 2
    Path(tmp_path / "model.pb").write_bytes(model.read_bytes())
    assert "model.pb" in onnxscope.refusal("run", model, "--input", f"a={tmp_path}/model.pb")


def test_checks_and_calibration_take_a_folder_of_pictures(onnxscope, write, tmp_path):
    signature = "(float[1,3,6,10] x) => (float[1,3,6,10] y)"
    (tmp_path / "pictures").mkdir()
    write_png(tmp_path / "pictures" / "a.png", noise(6, 10))
    plain = write("a.onnx", "y = Identity(x)", signature)
    rectified = write("b.onnx", "y = Relu(x)", signature)
    onnxscope("compare", plain, rectified, "--input", tmp_path / "pictures")
    onnxscope(
        "compare",
        plain,
        rectified,
        "--input",
        tmp_path / "pictures",
        "--prepare",
        "signed",
        status=1,
    )

    model = write("c.onnx", "s = Mul(x, x) t = Mul(s, x) y = Div(t, s)", signature)
    for words, overflows in [("mean=-255,std=255", False), ("mean=-1,std=1", True)]:
        onnxscope(
            "convert",
            model,
            "-o",
            tmp_path / "half.onnx",
            "-f",
            "--fp16",
            "--calibration",
            tmp_path / "pictures",
            "--prepare",
            words,
        )
        done = onnxscope(
            "run",
            tmp_path / "half.onnx",
            "--input",
            tmp_path / "pictures",
            "--prepare",
            words,
            "--activations",
            "--json",
        )
        report = json.loads(done.stdout)
        assert report["first_non_finite"] is None
        assert (report["first_float16_overflow"] is not None) == overflows
