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
    x, y = points[RIGHT_EYE].sum(axis=0) - points[LEFT_EYE].sum(axis=0)
    return math.degrees(math.atan2(y, x))


def geometry(points: Array) -> dict[str, Value]:
    roll = roll_of(points)
    # Least squares gives the directions, in the mean face's space, of the levelled photo's two axes.
    across, down = (_TO_CAMERA @ points[_RIGID] @ rotation(roll)).T.tolist()
    at = points.tolist()

    def span(first: int, second: int) -> float:
        return math.dist(at[first], at[second])

    eye_heights = span(37, 41) + span(38, 40) + span(43, 47) + span(44, 46)
    return {
        "face.yaw": math.degrees(math.atan2(-across[2], across[0])),
        "face.pitch": math.degrees(math.atan2(down[2], down[1])),
        "face.roll": roll,
        "face.eyes_open": eye_heights / (2 * (span(36, 39) + span(42, 45))),
        "face.mouth_open": (span(61, 67) + span(62, 66) + span(63, 65)) / (3 * span(48, 54)),
        "face.smile": span(48, 54) / span(36, 45),
    }
