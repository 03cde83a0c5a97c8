"""A hash of how a picture looks, which survives resizing, saving again and new tones, but not a crop.

`near_copies` compares hashes.
"""

import cv2
import numpy as np

from ageaudit.engine.vision.copies import working_copy
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.raster import grey_of

SIDE, TERMS = 64, 16
FLAT = 2.0
"""Grey levels. The hash of a picture with less spread than this would be noise."""
MIDDLE = np.s_[4:24, 4:28]
"""Of 32 by 32 cells. It leaves out the borders, where captions and date stamps go."""
PLAIN = 0.1
"""A picture is plain if its median edge is weaker than this share of its strong edges."""


def perceptual_hash(picture: Picture) -> bytes:
    """Three parts, or nothing for a flat picture.

    32 bytes say whether each of the grey picture's lowest DCT terms is above their median. One byte says
    whether the picture is plain. The rest are the edges (the Laplacian) of its middle, as signed bytes.
    """
    small = cv2.resize(grey_of(working_copy(picture)), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    grey = small.astype(np.float32)
    if grey.std() < FLAT:
        return b""
    terms = cv2.dct(grey)[:TERMS, :TERMS]
    bits = np.packbits(terms > np.median(terms))

    edges = cv2.Laplacian(cv2.resize(grey, (SIDE // 2, SIDE // 2), interpolation=cv2.INTER_AREA), -1)
    strengths = np.sort(np.abs(edges), axis=None)
    is_plain = bool(strengths[edges.size // 2] < PLAIN * strengths[int(0.95 * edges.size)])
    middle = np.rint(edges[MIDDLE] * (127 / max(np.abs(edges[MIDDLE]).max(), 1))).astype(np.int8)
    return b"".join([bits.tobytes(), bytes([is_plain]), middle.tobytes()])
