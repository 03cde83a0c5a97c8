"""Blur, noise and lighting, inside the hull of brows, eyes, nose and mouth."""

import math

import cv2
import numpy as np

from ageaudit.engine.attributes import Value
from ageaudit.engine.vision.landmarks import Head
from ageaudit.engine.vision.raster import Array, grey_of, hull_mask, inside
from ageaudit.engine.vision.shape import FEATURES

BURNT_OUT = 250
_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)


def quality(head: Head) -> dict[str, Value]:
    mask = hull_mask(head.points[FEATURES], head.rgb.shape)
    grey = grey_of(head.rgb).astype(np.float32)
    levels = inside(grey, mask)
    mean, spread = (float(value[0, 0]) for value in cv2.meanStdDev(grey, mask=mask))
    if not spread:  # The face is outside the photo, or is one flat shade.
        return {}
    return {
        "face.blur": _blur(grey, mask),
        "face.noise": _noise(grey, mask),
        "face.exposure": mean / 255,
        "face.over_exposed": int(np.count_nonzero(levels >= BURNT_OUT)) / levels.size,
        "face.contrast": spread / mean,
        "face.lighting_asymmetry": _asymmetry(grey, mask, head.points),
    }


def _blur(grey: Array, mask: Array) -> float:
    """Smoothing costs a sharp edge much of its slope and a soft edge little, whatever its contrast."""
    fine, coarse = (inside(_squared_slope(grey, sigma), mask) for sigma in (1.5, 4.0))
    rank = fine.size * 9 // 10
    strongest = fine >= np.partition(fine, rank)[rank]
    return math.sqrt(coarse[strongest].sum() / fine[strongest].sum())


def _squared_slope(grey: Array, sigma: float) -> Array:
    side = 2 * math.ceil(3 * sigma) + 1
    smooth = cv2.GaussianBlur(grey, (side, side), sigma)
    across, down = cv2.Sobel(smooth, -1, 1, 0, ksize=1), cv2.Sobel(smooth, -1, 0, 1, ksize=1)
    return across * across + down * down


def _noise(grey: Array, mask: Array) -> float:
    """Immerkaer's kernel cancels smooth shading; the median of its response ignores edges."""
    response = inside(cv2.sepFilter2D(grey, -1, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE), mask)
    counts = np.bincount(np.abs(response).astype(np.intp))
    # Responses are whole numbers, so the median is interpolated within its bin to tell quiet faces apart.
    edges = np.maximum(np.arange(counts.size + 1) - 0.5, 0)
    median = np.interp(response.size / 2, np.concatenate([[0], counts.cumsum()]), edges)
    return float(median) / 4.05  # The median response to Gaussian noise of one grey level.


def _asymmetry(grey: Array, mask: Array, points: Array) -> float:
    """The difference between the mean brightness of the face's two halves, over their sum."""
    midline = points[[27, 8]]  # From the top of the nose to the chin.
    reach = midline[1] - midline[0]
    ends = np.array([midline[0] - reach, midline[1] + reach])
    aside = np.array([-reach[1], reach[0]])
    left: Array = hull_mask(np.concatenate([ends, ends + aside]), grey.shape) & mask
    one, other = (cv2.mean(grey, half)[0] for half in (left, cv2.subtract(mask, left)))
    return abs(one - other) / (one + other)
