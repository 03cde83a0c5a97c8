"""Heads and texts in, unit vectors out. A head and a text that fits it have vectors that point alike."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from ageaudit.engine.vision.boxes import Box
from ageaudit.engine.vision.copies import working_copy
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.raster import Array, rotation

SIDE = 224
HEAD_WIDTH = 1.55
"""The side of the head's square, in widths of the face's box."""
HEAD_RISE = 0.08
"""How far the head's centre is above the box's, in the same unit."""
HAIRLINE = 0.3
"""How far the hair begins above the box, whose top is at the brows, in the same unit."""
RECIPE = 2
"""Raise this with any change to the crop or the layers that alters the vectors."""


def variant() -> str:
    """Names this machine's arithmetic, for fingerprints. It imports PyTorch, but loads no model."""
    from ageaudit.engine.vision.appearance import towers

    return f"{towers.arithmetic()}/{towers.instruction_set()}/{RECIPE}"


def embed_head(picture: Picture, box: Box, roll: float, model_folder: Path) -> bytes:
    """The head's unit vector, as 768 little-endian float16 values. `roll` is in degrees clockwise."""
    from ageaudit.engine.vision.appearance import towers

    return towers.image_vector(head_pixels(picture, box, roll), model_folder).astype("<f2").tobytes()


def embed_texts(texts: Sequence[str], model_folder: Path) -> Array:
    """A row for each text: its unit vector, in float32. Each call loads the text tower."""
    from ageaudit.engine.vision.appearance import towers

    return towers.text_vectors(texts, model_folder)


def shows_hair(size: tuple[int, int], box: Box, roll: float) -> bool:
    """Whether a photo of this width and height reaches up to the face's hairline."""
    left, top, right, bottom = box
    # The room beyond the brows of a face that is upright, then turned clockwise by each further quarter.
    room = (top, size[0] - right, size[1] - bottom, left)[round(roll / 90) % 4]
    return room >= HAIRLINE * _width(box)


def is_seen_at_full_size(box: Box) -> bool:
    """Whether the head is surely cut from the full-size pixels.

    A larger one is cut from a small copy, which for a JPEG differs a little from one made from its pixels.
    """
    return HEAD_WIDTH * _width(box) < 2 * SIDE


def _width(box: Box) -> int:
    left, top, right, bottom = box
    return max(right - left, bottom - top, 1)


def head_pixels(picture: Picture, box: Box, roll: float) -> Array:
    """All that the model sees: a square around the head, cut to the photo and turned upright."""
    left, top, right, bottom = box
    face_width = _width(box)
    quarter_turns = round(roll / 90)
    rise = rotation(90 * quarter_turns) @ (0, -HEAD_RISE * face_width)
    centre = np.array([left + right, top + bottom]) / 2 + rise
    side = HEAD_WIDTH * face_width

    pixels = working_copy(picture, max(picture.size) * SIDE / side)
    size = np.array(pixels.shape[1::-1])
    scale = size / picture.size
    left, top = np.clip(np.rint((centre - side / 2) * scale), 0, size - 1).astype(int)
    right, bottom = np.clip(np.rint((centre + side / 2) * scale), (left + 1, top + 1), size).astype(int)
    upright = np.rot90(pixels[top:bottom, left:right], quarter_turns)
    return np.asarray(Image.fromarray(upright).resize((SIDE, SIDE), Image.Resampling.BICUBIC))
