"""Places the 68 landmarks, and cuts out the head at the one scale at which every face is measured."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ageaudit.engine.vision.copies import working_copy
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.detectors import Face
from ageaudit.engine.vision.geometry import roll_of
from ageaudit.engine.vision.raster import Array, grey_of, resized, rotation, warped
from ageaudit.engine.vision.shape import FEATURES, MEAN_FACE

FACE_WIDTH = 112
HEAD_REACH = 0.65
"""How far the cut-out goes from the face's centre, in face widths."""
MAX_TILT = 12
"""The degrees of roll beyond which the landmark model's fit is worth repeating on a straighter face."""
MIN_FACE_WIDTH = 24
"""The narrowest face that is measured, in pixels of the original.

When real faces are shrunk to this width, their pose, eyes, mouth and smile still rank as they do at full
size (Spearman's r of 0.77 to 0.96). At 16 pixels the least r is 0.54, and at 8 it is 0.24.
"""
TOO_SMALL = "the face is too small"
IN_PROFILE = "the face is in profile"


@dataclass(frozen=True)
class Head:
    """The face and a little around it, scaled so that the face is `FACE_WIDTH` wide.

    The pixels are not turned upright, since that would smooth away noise in tilted faces only.
    """

    rgb: Array
    points: Array
    width: float
    """The face's width in the original."""


def why_unmeasurable(face: Face) -> str | None:
    """The reason that this face's measures are missing, or None if it can be measured."""
    if face.width < MIN_FACE_WIDTH:
        return TOO_SMALL
    # The landmarks are made for a face with two eyes in view; on a profile they spill onto the background.
    return IN_PROFILE if face.profile else None


def landmarks_of(picture: Picture, face: Face, model: Path | None) -> Array:
    """The 68 landmarks, as (x, y) in the full-size picture. With no model, they are the mean face's."""
    _, scale, points = _on_working_copy(picture, face, model)
    return (points + 0.5) / scale - 0.5


def _on_working_copy(picture: Picture, face: Face, model: Path | None) -> tuple[Array, float, Array]:
    """A copy just large enough to measure the face on, its scale, and the landmarks in it."""
    longest = max(picture.size)
    pixels = working_copy(picture, FACE_WIDTH * longest / face.width)
    scale = max(pixels.shape[:2]) / longest
    face = face.moved(np.eye(2, 3) * scale)
    if model:
        points = _fit(pixels, face, model)
        if abs(math.remainder(roll_of(points) - face.roll, 360)) > MAX_TILT:
            points = _fit(pixels, replace(face, roll=roll_of(points)), model)
    else:
        points = MEAN_FACE[:, :2] @ rotation(face.roll).T * face.width + (face.x, face.y)
    return pixels, scale, points


def cut_heads(faces: Iterable[tuple[Picture, Face]], model: Path | None) -> list[Head]:
    # The landmark model pushes all else out of the processor's cache, so it does every face first.
    fits = [_on_working_copy(picture, face, model) for picture, face in faces]
    return [_cut_head(*fit) for fit in fits]


def _cut_head(pixels: Array, scale: float, points: Array) -> Head:
    # The landmarks give a steadier size than a detector's box, which comes in steps.
    width = width_of(points)
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    limit = np.array(pixels.shape[1::-1])
    low = np.clip(np.rint(centre - HEAD_REACH * width), 0, limit - 1).astype(int)
    high = np.clip(np.rint(centre + HEAD_REACH * width), low + 1, limit).astype(int)
    rgb = resized(pixels[low[1] : high[1], low[0] : high[0]], FACE_WIDTH / width)
    return Head(rgb, (points - low + 0.5) * FACE_WIDTH / width - 0.5, width / scale)


def width_of(points: Array) -> float:
    """The width of the face that has these landmarks."""
    return _spread(points) / _MEAN_SPREAD


def _spread(points: Array) -> float:
    """How far the features lie from their centre, which grows in step with the face's width."""
    features = points[FEATURES]
    return float(np.linalg.norm(features - features.mean(axis=0)))


_MEAN_SPREAD = _spread(MEAN_FACE[:, :2])


def _fit(pixels: Array, face: Face, model: Path) -> Array:
    """The 68 landmarks, as (x, y) in `pixels`."""
    import dlib

    # The model expects an upright face, and answers in whole pixels, so it is shown a large one.
    width, margin = 160, 32
    side = width + 2 * margin
    matrix = rotation(face.roll) * face.width / width
    to_source = np.column_stack([matrix, (face.x, face.y) - matrix @ (side / 2, side / 2)])
    upright = warped(grey_of(pixels), to_source, (side, side))
    shape = _predictor(model)(upright, dlib.rectangle(margin, margin, margin + width, margin + width))
    parts = map(shape.part, range(shape.num_parts))  # Iterating over `parts()` ends in a slow C++ exception.
    points: Array = np.array([(point.x, point.y, 1) for point in parts]) @ to_source.T
    return points


@cache
def _predictor(model: Path) -> Any:
    import dlib

    return dlib.shape_predictor(str(model))
