"""Whether two pictures come from one photo, though either may be cropped, turned, mirrored or scaled."""

import cv2
import numpy as np

from ageaudit.engine.vision.copies import working_copy
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.raster import Array

SIDE = 640
NEAREST_RATIO = 0.75
"""A match counts if it is this much nearer than the next best (Lowe, 2004)."""
LEAST_MATCHES = 12
"""Points that one turn, scaling and shift must bring together."""


def overlap(first: Picture, second: Picture) -> bool:
    one, other = (cv2.cvtColor(working_copy(each, SIDE), cv2.COLOR_RGB2GRAY) for each in (first, second))
    return any(_agreeing_points(one, version) >= LEAST_MATCHES for version in (other, cv2.flip(other, 1)))


def _agreeing_points(first: Array, second: Array) -> int:
    sift = cv2.SIFT.create(contrastThreshold=0.02)
    (points, looks), (other_points, other_looks) = (
        sift.detectAndCompute(one, None) for one in (first, second)
    )
    if min(len(points), len(other_points)) < LEAST_MATCHES:
        return 0
    matches = {
        other_points[best.trainIdx].pt: points[best.queryIdx].pt
        for best, runner_up in cv2.BFMatcher().knnMatch(looks, other_looks, k=2)
        if best.distance < NEAREST_RATIO * runner_up.distance
    }
    if len(matches) < LEAST_MATCHES:
        return 0
    _, agrees = cv2.estimateAffinePartial2D(np.array(list(matches)), np.array(list(matches.values())))
    return int(agrees.sum())
