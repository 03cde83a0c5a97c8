"""Turns a photo's bytes into upright sRGB pixels, whatever its format."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, JpegImagePlugin, TiffImagePlugin, UnidentifiedImageError

from ageaudit.engine.text import described
from ageaudit.engine.vision import colour
from ageaudit.engine.vision.colour_spaces import UnknownColours

Pixels = NDArray[np.uint8]

FORMATS = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "PNG": (".png",),
    "HEIF": (".heic", ".heif", ".hif"),
    "WEBP": (".webp",),
    "AVIF": (".avif",),
    "TIFF": (".tif", ".tiff"),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "PPM": (".ppm", ".pgm"),
}
SUFFIXES = frozenset(suffix for suffixes in FORMATS.values() for suffix in suffixes)
MAX_FILE_BYTES = 256 * 2**20
MAX_PIXELS = 250_000_000
MAX_JPEG_SHRINK = 8
_UNSUPPORTED_TIFF = "a damaged TIFF, or an unsupported kind such as 32-bit colour; save it with 8 or 16 bits"

pillow_heif.register_heif_opener(decode_threads=1)
# Pillow's own limit would refuse a 200-megapixel phone photo.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
# Odd metadata is common, and a fault that matters becomes that photo's reason instead.
warnings.filterwarnings("ignore", module=r"PIL\.")


class BadImage(Exception):
    """The bytes cannot be used as a photo. `outcome` is `unreadable` or `too_large`."""

    def __init__(self, outcome: str, reason: str) -> None:
        super().__init__(outcome, reason)
        self.outcome = outcome
        self.reason = reason

    def __str__(self) -> str:
        return self.reason


def probe(data: bytes) -> None:
    """Raise `BadImage` unless the header is that of a photo within the limits."""
    with _opened(data):
        pass


class Picture:
    """One image, decoded only as finely as it is asked for. Its arrays are shared, so they are read-only."""

    def __init__(self, data: bytes | None) -> None:
        self.data = data
        self._copies: dict[int, Pixels] = {}

    @classmethod
    def from_pixels(cls, rgb: Pixels) -> Picture:
        picture = cls(None)
        picture._copies[1] = np.ascontiguousarray(rgb).view()
        picture._copies[1].flags.writeable = False
        return picture

    @cached_property
    def size(self) -> tuple[int, int]:
        """Width and height, upright."""
        if self._jpeg is None:
            return self.pixels.shape[1], self.pixels.shape[0]
        width, height = self._jpeg.size
        on_its_side = _orientation(self._jpeg) in (5, 6, 7, 8)
        return (height, width) if on_its_side else (width, height)

    @property
    def pixels(self) -> Pixels:
        """Upright, full-size sRGB."""
        return self.shrunk(1)

    @property
    def quantisation(self) -> list[int] | None:
        """A JPEG's table of quantisation steps for brightness."""
        return next(iter(self._jpeg.quantization.values()), None) if self._jpeg else None

    @property
    def is_plain_jpeg(self) -> bool:
        """Whether this is a JPEG that looks the same without its orientation tag and colour profile."""
        if self.data is None or self._jpeg is None or self._jpeg.mode not in ("RGB", "L"):
            return False
        return _orientation(self._jpeg) == 1 and not colour.needs_conversion(self._jpeg, self.data)

    def shrink_for(self, longest: float) -> int:
        """The greatest power of two by which the picture can shrink and keep a side this long."""
        return 1 << max(int(max(self.size) / longest).bit_length() - 1, 0)

    def shrunk(self, factor: int) -> Pixels:
        """The picture with each side divided by a power of two.

        Each factor is always made the same way, so it does not matter what was asked for before.
        """
        if factor not in self._copies:
            decoded_at = min(factor, MAX_JPEG_SHRINK) if self._jpeg else 1
            if factor == decoded_at and self.data is not None:
                self._copies[factor] = _decode(self.data, factor)
            else:
                larger = Image.fromarray(self.shrunk(decoded_at))
                self._copies[factor] = np.asarray(larger.reduce(factor // decoded_at))
        return self._copies[factor]

    def cropped(self, box: tuple[int, int, int, int]) -> Picture:
        """The part of the picture that lies in a box."""
        left, top, right, bottom = (max(side, 0) for side in box)
        return Picture.from_pixels(self.pixels[top:bottom, left:right])

    def reduced(self, longest: int) -> Pixels:
        """An upright copy whose longest side is at most `longest`."""
        image = Image.fromarray(self.shrunk(self.shrink_for(longest)))
        image.thumbnail((longest, longest), Image.Resampling.HAMMING)
        return np.asarray(image)

    @cached_property
    def _jpeg(self) -> JpegImagePlugin.JpegImageFile | None:
        """The header, if this is a JPEG: the one format that can be decoded small."""
        if self.data is None:
            return None
        with _opened(self.data) as image:
            return image if isinstance(image, JpegImagePlugin.JpegImageFile) else None


@contextmanager
def _opened(data: bytes) -> Iterator[ImageFile.ImageFile]:
    if not data:
        raise BadImage("unreadable", "the file is empty")
    if len(data) > MAX_FILE_BYTES:
        raise BadImage("too_large", f"larger than {MAX_FILE_BYTES // 2**20} MB")
    try:
        image = Image.open(io.BytesIO(data), formats=tuple(FORMATS))
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        yield image
    except Image.DecompressionBombError:
        raise BadImage("too_large", f"more than {MAX_PIXELS // 10**6} megapixels") from None
    except UnknownColours as error:
        raise BadImage("unreadable", str(error)) from None
    except UnidentifiedImageError:
        if data.startswith(tuple(TiffImagePlugin.PREFIXES)):
            raise BadImage("unreadable", _UNSUPPORTED_TIFF) from None
        raise BadImage("unreadable", "not a photo in a known format, or its header is damaged") from None
    except MemoryError:
        raise BadImage("too_large", "there is not enough memory to decode it") from None
    except Exception as error:  # Decoders raise nearly every kind of error on damaged bytes.
        raise BadImage("unreadable", f"cut off or damaged ({described(error)})") from None


def _orientation(image: Image.Image) -> int:
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    except Exception:  # Damaged metadata is no reason to lose a photo.
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def _decode(data: bytes, factor: int) -> Pixels:
    # Users' models run in this process, and often switch this on. Half a photo would then be measured.
    ImageFile.LOAD_TRUNCATED_IMAGES = False
    with _opened(data) as image:
        if factor > 1:
            image.draft(None, (max(image.width // factor, 1), max(image.height // factor, 1)))
        image.decodermaxblock = len(data)  # A JPEG decodes sooner in one piece.
        image.load()
        turn = _TO_UPRIGHT.get(_orientation(image))
        rgb = colour.to_srgb(image, data)
        return np.asarray(rgb if turn is None else rgb.transpose(turn))
