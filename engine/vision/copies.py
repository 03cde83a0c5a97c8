"""The small copies of a picture that measuring works on, so that most photos are decoded once, and small."""

from weakref import WeakKeyDictionary

import cv2

from ageaudit.engine.vision.decode import MAX_JPEG_SHRINK, Picture
from ageaudit.engine.vision.raster import Array

WORKING_SIDE = 320
OVERVIEW_SIDE = 192

_overviews: WeakKeyDictionary[Picture, Array] = WeakKeyDictionary()


def working_copy(picture: Picture, longest: float = 0) -> Array:
    """The cheapest decoding that keeps a side of `WORKING_SIDE`, or of `longest` if that is more."""
    return picture.shrunk(min(picture.shrink_for(max(longest, WORKING_SIDE)), MAX_JPEG_SHRINK))


def overview(picture: Picture) -> Array:
    """An even sample of the pixels, for statistics of the whole photo."""
    if picture not in _overviews:
        _overviews[picture] = _sampled(working_copy(picture))
    return _overviews[picture]


def _sampled(pixels: Array) -> Array:
    height, width = pixels.shape[:2]
    step = max(width, height) // OVERVIEW_SIDE
    if step < 2:
        return pixels
    return cv2.resize(pixels, (-(-width // step), -(-height // step)), interpolation=cv2.INTER_NEAREST)
