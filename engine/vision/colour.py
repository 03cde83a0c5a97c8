"""Reads what a file says about its colours and bit depth, and turns its pixels into 8-bit sRGB."""

import io
import struct
from functools import lru_cache

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, TiffImagePlugin

from ageaudit.engine.vision import colour_spaces
from ageaudit.engine.vision.colour_spaces import ADOBE_RGB, SRGB, ColourSpace, UnknownColours

_GREY_MODES = ("1", "L", "LA")
_WHITE_IS_ZERO = 0
_SIGNED = 2


def to_srgb(image: Image.Image, data: bytes) -> Image.Image:
    """`data` is the file that the image came from. Raises `UnknownColours` rather than guess."""
    profile, space = image.info.get("icc_profile"), _named_space(image, data)
    if image.mode.startswith(("I", "F")):
        image = _eight_bit_grey(image)
    mode = _profile_mode(image.mode, profile)
    if image.has_transparency_data:
        # What lies under transparent pixels is arbitrary, and nobody who looks at the photo sees it.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if space is None and profile and (transform := _transform(profile, mode)):
        return transform.apply(_in_mode(image, mode))
    rgb = _in_mode(image, "RGB")
    if space is None or space == SRGB:
        return rgb
    if image.format == "HEIF" and image.mode == "RGB" and image.info["bit_depth"] > 8:
        # Cut to 8 bits first, an HDR photo gets a green cast that moves the hue of skin by several degrees.
        return Image.fromarray(
            space.to_srgb(np.asarray(pillow_heif.open_heif(data, convert_hdr_to_8bit=False)))
        )
    return Image.fromarray(space.to_srgb(np.asarray(rgb)))


def needs_conversion(image: Image.Image, data: bytes) -> bool:
    """Whether an 8-bit RGB or grey image would look different without its metadata."""
    if space := _named_space(image, data):
        return space != SRGB
    profile = image.info.get("icc_profile")
    return bool(profile and _transform(profile, _profile_mode(image.mode, profile)))


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


def _named_space(image: Image.Image, data: bytes) -> ColourSpace | None:
    """The colour space that the file names, unless it names none or its ICC profile takes precedence."""
    if image.format == "PNG" and (codes := _png_chunk(data, b"cICP")):
        return colour_spaces.from_code_points(codes[0], codes[1], full_range=bool(codes[3]))
    if profile := image.info.get("icc_profile"):
        return _hdr_space_of_profile(profile)
    if image.format == "PNG":
        return _space_of_older_png(image)
    if image.format in ("HEIF", "AVIF"):
        # Pillow's AVIF reader does not pass on the colour codes, but the container is HEIF's.
        info = image.info if image.format == "HEIF" else pillow_heif.open_heif(data).info
        if nclx := info.get("nclx_profile"):
            return colour_spaces.from_code_points(nclx["color_primaries"], nclx["transfer_characteristics"])
    return ADOBE_RGB if image.mode == "RGB" and _is_marked_adobe_rgb(image) else None


def _png_chunk(data: bytes, wanted: bytes) -> bytes | None:
    """The body of a chunk that stands before the pixels. Pillow skips those that it does not know."""
    position = 8
    while position + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        if kind == wanted:
            return data[position + 8 : position + 8 + length]
        if kind == b"IDAT":
            break
        position += length + 12
    return None


def _space_of_older_png(image: Image.Image) -> ColourSpace | None:
    """From the gAMA and cHRM chunks. Many programs write sRGB's approximate values there, and mean sRGB."""
    if "srgb" in image.info:
        return None
    gamma, primaries = image.info.get("gamma"), image.info.get("chromaticity", ())
    is_usable = len(primaries) == 8 and min(primaries[:2]) > 0
    if not is_usable or np.allclose(primaries, SRGB.primaries, atol=0.005):
        primaries = SRGB.primaries
    if not gamma or (abs(1 / gamma - 2.2) < 0.05 and primaries == SRGB.primaries):
        return ColourSpace(primaries)
    return ColourSpace(primaries, colour_spaces.power_curve(1 / gamma))


def _is_marked_adobe_rgb(image: Image.Image) -> bool:
    """Cameras set to Adobe RGB embed no profile, and say so only in EXIF."""
    if b"R03\0" not in (image.info.get("exif") or b""):  # Spares nearly every photo the parsing.
        return False
    try:
        index = image.getexif().get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex)
    except Exception:  # Damaged metadata is no reason to lose a photo.
        return False
    return index == "R03"


@lru_cache(maxsize=16)
def _hdr_space_of_profile(profile: bytes) -> ColourSpace | None:
    """An ICC curve cannot go beyond white, so an HDR profile also names its space in a `cicp` tag."""
    start = profile.find(b"cicp\0\0\0\0")
    codes = profile[start + 8 : start + 12]
    if start < 0 or len(codes) < 4 or codes[1] not in (colour_spaces.PQ, colour_spaces.HLG):
        return None
    return colour_spaces.from_code_points(codes[0], codes[1])


def _profile_mode(mode: str, profile: bytes | None) -> str:
    """The mode in which the image's pixels go into its profile."""
    if mode in _GREY_MODES and profile and profile[16:20] == b"GRAY":
        return "L"
    return "CMYK" if mode == "CMYK" else "RGB"


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """The conversion to sRGB, or None if the profile is unusable or is sRGB under some name."""
    # For grey, littleCMS's faster way is several levels out in the shadows.
    flags = ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE
    try:
        srgb = ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB", flags=flags)
    except ImageCms.PyCMSError:
        return None
    if mode == "CMYK":
        return transform
    colours = np.mgrid[30:256:45, 30:256:45, 30:256:45].reshape(3, -1).T[None]
    sample = Image.fromarray(colours.astype(np.uint8)).convert(mode)
    change = np.asarray(transform.apply(sample), int) - np.asarray(sample.convert("RGB"))
    return transform if np.abs(change).max() > 1 else None


def _eight_bit_grey(image: Image.Image) -> Image.Image:
    """Pillow would clip deep grey to 0-255 instead of scaling it."""
    tags = image.tag_v2 if isinstance(image, TiffImagePlugin.TiffImageFile) else {}
    values = np.asarray(image)
    if image.mode == "F":
        levels = _levels_of_floats(values)
    else:
        (bits,) = tags.get(ExifTags.Base.BitsPerSample, (16,))
        levels = _levels_of_integers(values, bits, signed=_SIGNED in tags.get(ExifTags.Base.SampleFormat, ()))
    if tags.get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO:
        levels = 255 - levels
    return Image.fromarray(levels.astype(np.uint8))


def _levels_of_floats(values: np.ndarray) -> np.ndarray:
    """White is 1 or 255, by the program that wrote the file. Resizing leaves values a little beyond it."""
    for white in (1, 255):
        if values.min() >= -0.25 * white and values.max() <= 1.25 * white:
            levels: np.ndarray = np.rint(values * (255 / white)).clip(0, 255)
            return levels
    raise UnknownColours(
        "its floating-point values run neither from 0 to 1 nor to 255; save it with 8 or 16 bits"
    )


def _levels_of_integers(values: np.ndarray, bits: int, *, signed: bool) -> np.ndarray:
    if not signed and bits == 32:
        values = values.view(np.uint32)  # Pillow holds all 32-bit samples as signed.
    if signed and values.min() < 0:
        raise UnknownColours("it has negative pixel values; save it with 8 or 16 bits, unsigned")
    used = bits - 1 if signed else bits
    if bits == 32:
        # Programs often put 8-bit or 16-bit values in 32-bit samples without scaling them.
        used = next(depth for depth in (8, 16, used) if int(values.max()) < 2**depth)
    levels: np.ndarray = values >> (used - 8)
    return levels
