"""Small OpenCV steps that the measures share. Importing this holds OpenCV to one quiet thread."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Jobs run a process on each core, and OpenCV 5 warns on stderr whenever YuNet loads.
cv2.setNumThreads(1)
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)


def grey_of(rgb: Array) -> Array:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def resized(pixels: Array, scale: float) -> Array:
    """Scale both sides, averaging when that shrinks them."""
    height, width = pixels.shape[:2]
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def roughly_resized(pixels: Array, scale: float) -> Array:
    """Like `resized`, at a fraction of the cost, for where the finest grain does not matter."""
    height, width = pixels.shape[:2]
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    larger = 1
    # Interpolating skips no pixel down to half the size, and halving is OpenCV's fast case.
    while scale * larger < 0.5:
        larger *= 2
    while larger:
        pixels = cv2.resize(pixels, (size[0] * larger, size[1] * larger))
        larger //= 2
    return pixels


def rotation(degrees: float) -> Array:
    """The matrix that turns (x, y) clockwise, as the picture is seen."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def warped(pixels: Array, to_source: Array, size: tuple[int, int]) -> Array:
    """A new image whose (x, y) shows the source at `to_source @ (x, y, 1)`."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def hull_mask(points: Array, shape: tuple[int, ...]) -> Array:
    """255 inside the convex hull of the points, and 0 outside."""
    mask = np.zeros(shape[:2], np.uint8)
    return cv2.fillConvexPoly(mask, cv2.convexHull(np.rint(points).astype(np.int32)), 255)


def inside(pixels: Array, mask: Array) -> Array:
    """The pixels under a mask, one to a row. Several times faster than indexing by the mask."""
    return pixels.reshape(mask.size, *pixels.shape[2:]).compress(mask.ravel() > 0, axis=0)


def percentile(levels: Array, share: float) -> int:
    """The 8-bit level that this share of the pixels does not exceed."""
    counts = cv2.calcHist([levels], [0], None, [256], [0, 256]).cumsum(dtype=np.float64)
    return int(counts.searchsorted(share * counts[-1]))
