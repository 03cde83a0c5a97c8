"""The two face detectors, behind one description of a face."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from ageaudit.engine.vision.raster import Array, grey_of


@dataclass(frozen=True)
class Face:
    """A square from the brows to the chin, as dlib's HOG detector draws it, turned clockwise by `roll`."""

    x: float
    y: float
    width: float
    roll: float
    score: float


@dataclass(frozen=True)
class Detector:
    scan: Callable[[Array], list[Face]]
    """Every candidate in an RGB image, also the weak ones."""
    smallest: int
    """The narrowest face that it finds reliably, in pixels."""
    finest: int
    """The longest side at which a picture is searched."""
    likely: float
    """The score from which a candidate is a face."""
    clear: float
    """The score from which no finer search is made."""
    sure: float
    """The score that a face hardly ever gets when it is not the right way up."""
    handicap: float
    """By how much a turned face must beat an upright one, since most photos are upright."""
    tilts: tuple[int, ...]
    """Further turns to try when nothing else finds a face."""


@cache
def load_detector(yunet: Path | None) -> Detector:
    return _yunet(yunet) if yunet else _hog()


def _yunet(path: Path) -> Detector:
    network = cv2.FaceDetectorYN.create(str(path), "", (160, 160), score_threshold=0.7)

    def scan(rgb: Array) -> list[Face]:
        # The network pads to a multiple of 32 anyway, and sets itself up again for each new size.
        height, width = rgb.shape[:2]
        bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
        bgr = cv2.copyMakeBorder(bgr, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
        network.setInputSize((bgr.shape[1], bgr.shape[0]))
        rows = network.detect(bgr)[1]
        return [] if rows is None else [_square(row) for row in rows.astype(float)]

    return Detector(
        scan, smallest=20, finest=1280, likely=0.7, clear=0.85, sure=0.915, handicap=0.012, tilts=()
    )


def _square(row: Array) -> Face:
    """HOG's square for a YuNet row: a box, two eyes, the nose, two mouth corners and a score."""
    points = row[4:14].reshape(5, 2)
    across = points[1] - points[0] + points[4] - points[3]
    x, y = points[[0, 1, 3, 4]].mean(axis=0)
    width = 0.93 * np.sqrt(row[2] * row[3])
    return Face(float(x), float(y), float(width), math.degrees(math.atan2(across[1], across[0])), row[14])


def _hog() -> Detector:
    import dlib

    detector = dlib.get_frontal_face_detector()

    def scan(rgb: Array) -> list[Face]:
        boxes, scores, _ = detector.run(grey_of(rgb), 0, -0.3)
        return [
            Face(box.dcenter().x, box.dcenter().y, box.width(), 0.0, score)
            for box, score in zip(boxes, scores, strict=True)
        ]

    return Detector(
        scan, smallest=72, finest=2560, likely=0.0, clear=0.0, sure=0.6, handicap=0.2, tilts=(0, 30, -30)
    )
