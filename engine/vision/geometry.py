"""Pose and expression, from the 68 landmarks."""

import math

import numpy as np

from ageaudit.engine.attributes import Value
from ageaudit.engine.vision.raster import Array, rotation
from ageaudit.engine.vision.shape import LEFT_EYE, MEAN_FACE, RIGHT_EYE

# The points that an expression moves least: the upper jaw, the nose and the eye corners.
_RIGID = [0, 1, 2, 14, 15, 16, *range(27, 36), 36, 39, 42, 45]
_TO_CAMERA = np.linalg.pinv(MEAN_FACE[_RIGID] - MEAN_FACE[_RIGID].mean(axis=0))


def roll_of(points: Array) -> float:
    """The slope of the line between the eyes, in degrees clockwise."""
    x, y = points[RIGHT_EYE].sum(axis=0) - points[LEFT_EYE].sum(axis=0)
    return math.degrees(math.atan2(y, x))


def geometry(points: Array) -> dict[str, Value]:
    roll = roll_of(points)
    # Least squares gives the directions, in the mean face's space, of the levelled photo's two axes.
    across, down = (_TO_CAMERA @ points[_RIGID] @ rotation(roll)).T.tolist()
    positions = points.tolist()

    def span(first: int, second: int) -> float:
        return math.dist(positions[first], positions[second])

    # The numbers are dlib's landmarks, which `shape` lists.
    eye_heights = span(37, 41) + span(38, 40) + span(43, 47) + span(44, 46)
    eye_widths = span(36, 39) + span(42, 45)
    lip_gaps = span(61, 67) + span(62, 66) + span(63, 65)
    mouth_width, outer_eye_distance = span(48, 54), span(36, 45)
    return {
        "face.yaw": math.degrees(math.atan2(-across[2], across[0])),
        "face.pitch": math.degrees(math.atan2(down[2], down[1])),
        "face.roll": roll,
        "face.eyes_open": eye_heights / (2 * eye_widths),
        "face.mouth_open": lip_gaps / (3 * mouth_width),
        "face.smile": mouth_width / outer_eye_distance,
    }
