import pickle
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageFile, ImageOps

from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.vision import decode
from ageaudit.engine.vision.decode import BadImage, Picture, probe
from tests.support.measuring import measure
from tests.vision.tools import encoded, opened

FACE = np.ascontiguousarray(portrait(roll=8)[:, 16:240])
KINDS = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM"]
SMALL = {kind: encoded(FACE[::4, ::4], kind) for kind in KINDS}


def distance(first, second):
    return np.abs(first.astype(int) - second).mean()


def png_header(width, height):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", b"")


@pytest.mark.parametrize("kind", KINDS)
def test_each_format_gives_the_pixels(kind):
    picture = Picture(encoded(FACE, kind))
    assert picture.size == (224, 256)
    assert distance(picture.pixels, FACE) < 3


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(FACE[::2, ::2])
    stored.info["exif"] = exif.tobytes()
    expected = np.asarray(ImageOps.exif_transpose(stored))
    picture = Picture(encoded(FACE[::2, ::2], kind, exif=exif.tobytes()))
    assert picture.is_plain_jpeg == (kind == "JPEG" and orientation == 1)
    assert picture.size == expected.shape[1::-1]
    assert distance(picture.pixels, expected) < 4
    assert distance(picture.reduced(64), np.asarray(Image.fromarray(expected).reduce(2))) < 4


def test_damaged_metadata_costs_nothing():
    picture = Picture(encoded(FACE, exif=b"Exif\0\0rubbish", icc_profile=b"rubbish"))
    assert picture.size == (224, 256)
    assert distance(picture.pixels, FACE) < 3


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_are_scaled_not_clipped(kind):
    grey = FACE[..., 1]
    assert (Picture(encoded(grey.astype(np.uint16) * 257, kind)).pixels[..., 0] == grey).all()


def test_cmyk():
    assert distance(Picture(encoded(Image.fromarray(FACE).convert("CMYK"))).pixels, FACE) < 3


def test_transparent_pixels_are_white_whatever_lies_under_them():
    rgba = np.dstack([FACE, np.full(FACE.shape[:2], 255, np.uint8)])
    rgba[:50, :, 3] = 0
    pixels = Picture(encoded(rgba, "PNG")).pixels
    assert (pixels[:50] == 255).all()
    assert (pixels[50:] == FACE[50:]).all()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_wide_gamut_profile_is_honoured(kind):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    # Display P3 is sRGB with other primaries, so its profile is made by writing them into sRGB's.
    p3 = bytearray(srgb.tobytes())
    for tag, xyz in {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }.items():
        (offset,) = struct.unpack_from(">I", p3, p3.index(tag) + 4)
        struct.pack_into(">3i", p3, offset + 8, *(round(value * 65536) for value in xyz))
    stored = np.full((32, 32, 3), (200, 120, 90), np.uint8)
    # By the published matrix from linear Display P3 to linear sRGB.
    linear = ((stored[0, 0] / 255 + 0.055) / 1.055) ** 2.4
    linear = [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]] @ linear
    expected = 255 * (1.055 * linear ** (1 / 2.4) - 0.055)
    assert np.abs(expected - stored[0, 0]).max() > 10
    picture = Picture(encoded(stored, kind, icc_profile=bytes(p3), quality=98))
    assert not picture.is_plain_jpeg
    assert picture.pixels[16, 16] == pytest.approx(expected, abs=2.5)
    assert picture.reduced(8)[4, 4] == pytest.approx(expected, abs=2.5)
    assert (Picture(encoded(FACE, "PNG", icc_profile=srgb.tobytes())).pixels == FACE).all()


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"", "empty"), (b"file,age\n", "not a photo"), (encoded(FACE, "EPS"), "not a photo")],
    ids=["empty", "text", "postscript"],
)
def test_what_is_no_photo_is_refused(content, reason):
    with pytest.raises(BadImage, match=reason) as caught:
        probe(content)
    assert pickle.loads(pickle.dumps(caught.value)).outcome == "unreadable"


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_off_file_is_refused_even_if_other_code_allows_them(kind, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    content = encoded(FACE, kind)
    with pytest.raises(BadImage) as caught:
        Picture(content[: len(content) // 2]).reduced(32)
    assert caught.value.outcome == "unreadable"


@given(st.sampled_from(KINDS), st.lists(st.tuples(st.integers(0, 300), st.integers(0, 255)), max_size=3))
@pytest.mark.filterwarnings("ignore")
def test_damage_gives_pixels_or_a_reason(kind, changes):
    content = bytearray(SMALL[kind])
    for position, byte in changes:
        content[position] = byte
    try:
        assert Picture(bytes(content)).reduced(32).shape[2] == 3
    except BadImage as error:
        assert error.reason


@pytest.mark.filterwarnings("ignore")
def test_limits(monkeypatch):
    probe(png_header(16320, 12240))
    for side in (16000, 100_000):
        with pytest.raises(BadImage, match="250 megapixels") as caught:
            probe(png_header(side, side))
        assert caught.value.outcome == "too_large"
    monkeypatch.setattr(decode, "MAX_FILE_BYTES", 100)
    with pytest.raises(BadImage, match="larger than"):
        probe(SMALL["JPEG"])


def test_a_200_megapixel_photo_is_measured(best):
    photo = Image.new("L", (16320, 12240), 200)
    photo.paste(Image.fromarray(portrait()).convert("L").resize((6000, 6000), Image.NEAREST), (4000, 3000))
    result = measure(Picture(encoded(photo)), best)
    assert result.values["image.area"] == 16320 * 12240
    assert result.values["face.size"] == pytest.approx(0.52 * 6000, rel=0.15)


@pytest.mark.parametrize("longest", [1, 20, 100, 256, 1000])
def test_reduced_never_enlarges(longest):
    for picture in (Picture(encoded(FACE)), Picture.from_pixels(FACE)):
        assert max(picture.reduced(longest).shape[:2]) == min(longest, 256)


def test_nobody_can_change_the_shared_pixels():
    assert not Picture(encoded(FACE)).pixels.flags.writeable
    assert not Picture.from_pixels(FACE).pixels.flags.writeable
    assert FACE.flags.writeable


def test_light_modules_stay_light():
    code = (
        "import sys; from ageaudit.engine.vision import decode, factors, models;"
        "assert not {'cv2', 'dlib', 'pooch', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_encoding_of_a_real_photo_gives_the_same_face_and_tone(data, setup):
    reference = measure(opened(data / "formats" / "baseline.jpg"), setup)
    paths = sorted((data / "formats").iterdir())
    assert len(paths) == 17
    for path in paths:
        result = measure(opened(path), setup)
        assert result.box == pytest.approx(reference.box, abs=0.1 * reference.values["face.size"]), path.name
        assert result.values["image.greyscale"] == path.name.startswith("grey"), path.name
        if not result.values["image.greyscale"]:
            for name, within in {"skin.lightness": 1.5, "skin.hue": 3, "skin.ssd_red": 3}.items():
                assert result.values[name] == pytest.approx(reference.values[name], abs=within), path.name
