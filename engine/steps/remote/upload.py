"""Turns a picture into the bytes that leave the machine: upright, within limits, and with no metadata."""

import io
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ageaudit.engine.attributes import Value
from ageaudit.engine.steps.remote import jpeg
from ageaudit.engine.steps.remote.service import Limits, Refused, Service
from ageaudit.engine.vision.decode import Picture

QUALITIES = (95, 90)
SHRINK_MARGIN = 0.95
BAND, BAND_EVERY = 8, 128  # Rows: the sample from which a PNG's size is guessed.
GUESS_MARGIN = 1.25


@dataclass(frozen=True)
class Upload:
    data: bytes
    encoding: str
    size: tuple[int, int]
    """Of the picture as it was sent."""
    full_size: tuple[int, int]
    """Before any scaling down."""

    @property
    def record(self) -> dict[str, Value]:
        width, height = self.size
        record: dict[str, Value] = {
            "encoding": self.encoding,
            "width": width,
            "height": height,
            "bytes": len(self.data),
        }
        if self.size != self.full_size:
            record["full_width"], record["full_height"] = self.full_size
        return record


def prepare(picture: Picture, service: Service) -> Upload:
    """The file's own JPEG data if it can go as it is, else a PNG if one fits, else a fine JPEG."""
    if picture.data is not None:
        # A picture keeps its pixels once decoded, and the caller holds its own for as long as it waits.
        picture = Picture(picture.data)
    limits, size = service.limits, picture.size
    _check_size(size, service)
    if picture.data and picture.is_plain_jpeg and max(size) <= limits.max_side:
        data = jpeg.stripped(picture.data)
        if data and limits.min_bytes <= len(data) <= limits.max_bytes:
            return Upload(data, "original", size, size)
    pixels = picture.pixels
    if not limits.jpeg_only and max(size) <= limits.max_side and (data := _png(pixels, limits)):
        return Upload(data, "png", size, size)
    upload = _fine_jpeg(Image.fromarray(pixels), limits)
    _check_size(upload.size, service)
    return upload


def full_size(record: Mapping[str, Any]) -> tuple[int, int]:
    """The size that the picture of this `Upload.record` had before any scaling down."""
    return record.get("full_width", record["width"]), record.get("full_height", record["height"])


def goes_as_before(record: Mapping[str, Any], limits: Limits) -> bool:
    """Whether the picture of this `Upload.record` would be sent with the same pixels under other limits."""
    is_lossless = record["encoding"] == "original" or (record["encoding"] == "png" and not limits.jpeg_only)
    fits = max(record["width"], record["height"]) <= limits.max_side and record["bytes"] <= limits.max_bytes
    return is_lossless and fits


def _check_size(size: tuple[int, int], service: Service) -> None:
    # Enlarging it would audit our resampling, not the service.
    if min(size) < service.limits.min_side:
        needed = f"{service.title} needs {service.limits.min_side} a side"
        raise Refused(f"not sent: the picture is {size[0]} x {size[1]} pixels, and {needed}")


def _png(pixels: NDArray[np.uint8], limits: Limits) -> bytes | None:
    if pixels.nbytes > limits.max_bytes:  # Finding out by trial takes seconds for a phone's photo.
        sample = pixels[np.arange(len(pixels)) % BAND_EVERY < BAND]
        guess = len(_encoded(Image.fromarray(sample), "PNG")) * len(pixels) / len(sample)
        if guess > limits.max_bytes * GUESS_MARGIN:
            return None
    image = Image.fromarray(pixels)
    data = _encoded(image, "PNG", compress_level=1)
    if len(data) > limits.max_bytes:
        data = _encoded(image, "PNG")
    elif len(data) < limits.min_bytes:
        data = _encoded(image, "PNG", compress_level=0)
    return data if len(data) <= limits.max_bytes else None


def _fine_jpeg(image: Image.Image, limits: Limits) -> Upload:
    scale = min(1.0, limits.max_side / max(image.size))
    while True:
        size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
        scaled = image if size == image.size else image.resize(size, Image.Resampling.LANCZOS)
        for quality in QUALITIES:
            data = _encoded(scaled, "JPEG", quality=quality, subsampling="4:4:4")
            if len(data) <= limits.max_bytes:
                encoding = f"jpeg {quality}" if scaled is image else f"jpeg {quality}, scaled down"
                return Upload(data, encoding, size, image.size)
        scale *= math.sqrt(limits.max_bytes / len(data)) * SHRINK_MARGIN


def _encoded(image: Image.Image, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()
