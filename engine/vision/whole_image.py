"""Measures of the photo as a whole, which need no face."""

import cv2
import numpy as np

from ageaudit.engine.attributes import Value
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.raster import Array, grey_of, percentile

# The sum of the JPEG standard's brightness table as libjpeg scales it for each quality, from 1 to 100.
# fmt: off
_STANDARD_TABLE = np.array([
    16, 11, 10, 16, 24, 40, 51, 61, 12, 12, 14, 19, 26, 58, 60, 55,
    14, 13, 16, 24, 40, 57, 69, 56, 14, 17, 22, 29, 51, 87, 80, 62,
    18, 22, 37, 56, 68, 109, 103, 77, 24, 35, 55, 64, 81, 104, 113, 92,
    49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98, 112, 100, 103, 99,
])
# fmt: on
_PERCENTAGES = [5000 // quality if quality < 50 else 200 - 2 * quality for quality in range(1, 101)]
_TABLE_SUMS = ((np.outer(_PERCENTAGES, _STANDARD_TABLE) + 50) // 100).clip(1, 255).sum(axis=1)

MONOCHROME_CHROMA = 3.0


def whole_image(picture: Picture, pixels: Array) -> dict[str, Value]:
    width, height = picture.size
    values: dict[str, Value] = {
        "image.width": float(width),
        "image.height": float(height),
        "image.area": float(width * height),
        "face.under_exposed": 1 - percentile(grey_of(pixels), 0.99) / 255,
    }
    if table := picture.quantisation:
        values["image.jpeg_quality"] = float(np.abs(_TABLE_SUMS - sum(table)).argmin() + 1)
    return values


def is_monochrome(rgb: Array) -> bool:
    """Whether colour follows from lightness alone, as it does in grey and sepia photos."""
    small = cv2.resize(cv2.GaussianBlur(rgb, (5, 5), 0), (48, 48))
    # Without this scaling a dark colour photo would read as grey.
    gain = 1 / max(percentile(grey_of(small), 0.99), 1)
    lab = cv2.cvtColor(np.minimum(small * np.float32(gain), 1), cv2.COLOR_RGB2Lab).reshape(-1, 3)
    # Sort the pixels into 32 bands of lightness, and see how far a* and b* stray from each band's mean.
    bands = lab.T[1:].take(lab[:, 0].argsort(), axis=1).reshape(2, 32, -1)
    deviations = bands - bands.mean(axis=2, keepdims=True)
    chroma = np.hypot(deviations[0], deviations[1]).ravel()
    rank = chroma.size * 9 // 10
    return bool(np.partition(chroma, rank)[rank] < MONOCHROME_CHROMA)
