"""A hash of how a picture looks, which survives resizing, saving again and new tones, but not a crop."""

import cv2
import numpy as np

from ageaudit.engine.vision.copies import working_copy
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.raster import grey_of

SIDE, TERMS = 64, 16
MOST_DIFFERING_BITS = 20
"""Of 256. Distinct portraits from one studio differ in more than 30."""
FLAT = 2.0
"""Grey levels. The hash of a picture with less spread than this would be noise."""


def perceptual_hash(picture: Picture) -> bytes:
    """Whether each of the grey picture's lowest DCT terms is above their median. Empty for a flat one."""
    grey = cv2.resize(grey_of(working_copy(picture)), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    if grey.std() < FLAT:
        return b""
    terms = cv2.dct(grey.astype(np.float32))[:TERMS, :TERMS]
    return np.packbits(terms > np.median(terms)).tobytes()


def look_alike(first: bytes, second: bytes) -> bool:
    differing = (int.from_bytes(first) ^ int.from_bytes(second)).bit_count()
    return bool(first and second) and differing <= MOST_DIFFERING_BITS
