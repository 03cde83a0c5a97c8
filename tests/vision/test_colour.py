"""Each file is encoded here from known sRGB colours, by the standards' forward formulas."""

import io
import struct

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from ageaudit.engine.vision.decode import BadImage, Picture
from tests.vision.tools import encoded

TONES = np.array([(243, 214, 190), (200, 120, 90), (130, 92, 67), (70, 45, 35)], np.uint8)
PATCHES = TONES[None].repeat(64, axis=0).repeat(64, axis=1)
LIGHT = ((PATCHES / 255 + 0.055) / 1.055) ** 2.4
RAMP = np.arange(256, dtype=np.uint8)[None].repeat(8, axis=0)

# The published matrices from linear sRGB.
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
TO_ADOBE = np.array([[0.7152, 0.2848, 0], [0, 1, 0], [0, 0.0412, 0.9588]])


def srgb(light):
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def pq(light):
    power = (light * 203 / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(light):
    scene = light * 0.265  # This puts white at 0.75, and an 18% grey card at 0.38.
    bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


SPACES = {
    "pq": (9, 16, pq(LIGHT @ TO_BT2020.T)),
    "hlg": (9, 18, hlg(LIGHT @ TO_BT2020.T)),
    "display p3": (12, 13, srgb(LIGHT @ TO_P3.T)),
    "gamma 2.8": (1, 5, LIGHT ** (1 / 2.8)),
    "srgb": (1, 13, srgb(LIGHT)),
}


def eight_bits(signal):
    return np.rint(signal * 255).astype(np.uint8)


def png(pixels, **chunks):
    info = PngImagePlugin.PngInfo()
    for kind, body in chunks.items():
        info.add(kind.encode(), body)
    return encoded(pixels, "PNG", pnginfo=info)


def coded_png(primaries, curve, signal):
    return png(eight_bits(signal), cICP=bytes([primaries, curve, 0, 1]))


def coded_heif(primaries, curve, signal):
    samples = np.rint(signal * 1023).astype("<u2") << 6
    file, stream = pillow_heif.from_bytes("RGB;16", signal.shape[1::-1], samples.tobytes()), io.BytesIO()
    codes = {"color_primaries": primaries, "transfer_characteristics": curve, "matrix_coefficients": 6}
    file.save(stream, quality=95, chroma=444, full_range_flag=1, **codes)
    return stream.getvalue()


def coded_avif(primaries, curve, signal):
    content = bytearray(encoded(eight_bits(signal), "AVIF", quality=100, subsampling="4:4:4"))
    struct.pack_into(">2H", content, content.index(b"colrnclx") + 8, primaries, curve)
    return bytes(content)


def icc(space, tags):
    table, bodies = b"", b""
    for name, body in tags.items():
        table += struct.pack(">4s2I", name, 132 + 12 * len(tags) + len(bodies), len(body))
        bodies += body
    header = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()[:128])
    header[:4], header[16:20] = struct.pack(">I", 132 + len(table) + len(bodies)), space
    return bytes(header) + struct.pack(">I", len(tags)) + table + bodies


def tiff(samples, *, photometric=1):
    """One strip of grey samples, of any type."""
    height, width = samples.shape
    kind = "uif".index(samples.dtype.kind) + 1
    tags = {256: width, 257: height, 258: 8 * samples.itemsize, 262: photometric, 273: 8, 279: samples.nbytes}
    entries = b"".join(struct.pack("<2H2I", tag, 4, 1, value) for tag, value in (tags | {339: kind}).items())
    return b"II*\0" + struct.pack("<I", 8 + samples.nbytes) + samples.tobytes() + b"\7\0" + entries + bytes(4)


def tones(content):
    return Picture(content).pixels[32, 32::64].astype(int)


@pytest.mark.parametrize(("write", "within"), [(coded_heif, 2), (coded_png, 4), (coded_avif, 7)])
@pytest.mark.parametrize("space", SPACES)
def test_colour_codes_are_honoured(write, within, space):
    """Only the HEIF has 10 bits. One 8-bit step of PQ is several of sRGB, and the AVIF is rounded twice."""
    assert tones(write(*SPACES[space])) == pytest.approx(TONES, abs=within)


def test_a_png_in_video_range():
    stored = np.rint(16 + 219 * srgb(LIGHT)).astype(np.uint8)
    assert tones(png(stored, cICP=bytes([1, 13, 0, 0]))) == pytest.approx(TONES, abs=1)


def test_an_hdr_icc_profile():
    profile = icc(b"RGB ", {b"cicp": b"cicp\0\0\0\0" + bytes([9, 16, 0, 1])})
    content = encoded(eight_bits(SPACES["pq"][2]), "PNG", icc_profile=profile)
    assert tones(content) == pytest.approx(TONES, abs=4)


def test_png_gamma_and_chromaticities():
    p3 = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
    content = png(eight_bits((LIGHT @ TO_P3.T) ** (1 / 1.8)), gAMA=struct.pack(">I", 55556), cHRM=p3)
    assert tones(content) == pytest.approx(TONES, abs=1)


def test_the_usual_png_chunks_for_srgb_change_nothing():
    usual = struct.pack(">8I", 31269, 32899, 63999, 33001, 30000, 60000, 15000, 5999)
    assert (tones(png(PATCHES, gAMA=struct.pack(">I", 45455), cHRM=usual)) == TONES).all()
    assert (tones(png(PATCHES, gAMA=struct.pack(">I", 100_000), sRGB=b"\0")) == TONES).all()


def test_a_camera_s_adobe_rgb_mark():
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.IFD.Interop: {ExifTags.Interop.InteropIndex: "R03"}}
    content = encoded(eight_bits((LIGHT @ TO_ADOBE.T) ** (1 / 2.2)), exif=exif, quality=100)
    assert tones(content) == pytest.approx(TONES, abs=2)
    assert not Picture(content).is_plain_jpeg


@pytest.mark.parametrize(("kind", "mode"), [("JPEG", "L"), ("PNG", "L"), ("PNG", "LA"), ("TIFF", "F")])
def test_a_grey_profile_is_honoured(kind, mode):
    profile = icc(b"GRAY", {b"kTRC": b"curv" + struct.pack(">2I2H", 0, 1, round(1.8 * 256), 0)})
    steps = RAMP // 8 * 8  # JPEG keeps flat blocks exactly.
    options = {"quality": 100} if kind == "JPEG" else {}
    picture = Picture(encoded(Image.fromarray(steps).convert(mode), kind, icc_profile=profile, **options))
    assert picture.pixels[..., 0] == pytest.approx(255 * srgb((steps / 255) ** 1.8), abs=1)
    assert not picture.is_plain_jpeg


@pytest.mark.parametrize(
    ("kind", "white"),
    [
        ("<f4", 1),
        ("<f4", 255),
        ("<i2", 2**15 - 1),
        ("<u2", 2**16 - 1),
        ("<i4", 255),
        ("<i4", 2**16 - 1),
        ("<i4", 2**31 - 1),
        ("<u4", 2**32 - 1),
    ],
)
def test_deep_grey_tiffs(kind, white):
    assert (Picture(tiff((RAMP / 255 * white + 1e-6).astype(kind))).pixels[..., 0] == RAMP).all()


def test_a_deep_tiff_in_which_zero_is_white():
    assert (Picture(tiff((255 - RAMP).astype("<u2") * 257, photometric=0)).pixels[..., 0] == RAMP).all()


@pytest.mark.parametrize("suffix", [".tif", ".png"])
def test_sixteen_bit_colour(suffix):
    assert (
        tones(cv2.imencode(suffix, PATCHES[..., ::-1].astype(np.uint16) * 257)[1].tobytes()) == TONES
    ).all()


@pytest.mark.parametrize("mode", ["CMYK", "LAB"])
def test_tiffs_in_other_colour_models(mode):
    assert tones(encoded(Image.fromarray(PATCHES).convert(mode), "TIFF")) == pytest.approx(TONES, abs=2)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (tiff(RAMP.astype("<f4") * 100), "floating-point values"),
        (tiff(np.full((8, 8), np.nan, "<f4")), "floating-point values"),
        (tiff(RAMP.astype("<i2") - 128), "negative"),
        (cv2.imencode(".tif", LIGHT.astype(np.float32))[1].tobytes(), "32-bit colour"),
        (coded_png(10, 17, LIGHT), "colour space is not supported"),
    ],
    ids=["large floats", "not numbers", "negative", "float colour", "cinema XYZ"],
)
def test_what_cannot_be_read_rightly_is_refused_with_the_reason(content, reason):
    with pytest.raises(BadImage, match=reason):
        Picture(content).reduced(64)
