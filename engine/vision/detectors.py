"""The two face detectors, behind one description of a face."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ageaudit.engine.vision.raster import Array, grey_of

WEAKEST_YUNET = 0.7
FAINTEST_YUNET = 0.15
WEAKEST_HOG = -0.2
"""Below dlib's default of 0, for hard faces. Any lower, and flowers and roofs start to pass."""
PROFILE_EYE_GAP = 0.31
"""The eyes are about 0.44 face widths apart from the front, and closer than this past some 50 degrees."""


@dataclass(frozen=True)
class Face:
    """A square from the brows to the chin, as dlib's HOG detector draws it, turned clockwise by `roll`."""

    x: float
    y: float
    width: float
    roll: float
    score: float
    profile: bool | None = None
    """Whether it is seen from the side, if the detector can tell."""

    def moved(self, transform: Array) -> Face:
        """The same face after a turn, scaling and shift, given as a 2 by 3 matrix."""
        (cos, _, left), (sin, _, top) = transform.tolist()
        return replace(
            self,
            x=cos * self.x - sin * self.y + left,
            y=sin * self.x + cos * self.y + top,
            width=self.width * math.hypot(cos, sin),
            roll=self.roll + math.degrees(math.atan2(sin, cos)),
        )


@dataclass(frozen=True)
class Detector:
    scan: Callable[[Array], list[Face]]
    """Every candidate in an RGB image, also the weak ones."""
    smallest: int
    """The narrowest face that it finds reliably, in pixels."""
    ample: int
    """The width from which it also finds nearly all hard faces, such as dark or turned ones in a crowd."""
    sides: tuple[int, ...]
    """The longest sides at which a picture is searched, coarse to fine."""
    best_width: int
    """The width in pixels at which it tells a face from a chance pattern best."""
    margin: int
    """The padding that it needs to outline a face that fills the frame."""
    likely: float
    """The score from which a candidate is a face."""
    clear: float
    """The score from which no finer search or second look is made, and a sideways face is believed."""
    sure: float
    """The score that a face hardly ever gets when it is not the right way up."""
    handicap: float
    """By how much a turned face must beat an upright one, since most photos are upright."""


@cache
def load_detector(yunet: Path | None, *, faint: bool = False) -> Detector:
    """With `faint`, YuNet also gives the candidates that are worth only a second look."""
    return _yunet(yunet, FAINTEST_YUNET if faint else WEAKEST_YUNET) if yunet else _hog()


def _yunet(path: Path, weakest: float) -> Detector:
    from ageaudit.engine.vision.yunet import YuNet

    network = YuNet(path)

    def scan(rgb: Array) -> list[Face]:
        return [_square(row) for row in network.detect(rgb, weakest).astype(float)]

    return Detector(
        scan,
        smallest=16,
        ample=40,
        sides=(128, 288, 608, 1248),
        best_width=48,
        margin=16,
        likely=0.7,
        clear=0.85,
        sure=0.91,
        handicap=0.012,
    )


def _square(row: Array) -> Face:
    """HOG's square for a YuNet row: a box, two eyes, the nose, two mouth corners and a score."""
    # Each point becomes a complex number, x + yj, so that points can be added and turned directly.
    left_eye, right_eye, _, left_lip, right_lip = row[4:14].view(complex).tolist()
    centre = (left_eye + right_eye + left_lip + right_lip) / 4
    # In a profile the eyes all but coincide, and the line from them to the mouth decides.
    across = right_eye - left_eye + right_lip - left_lip
    down = left_lip + right_lip - left_eye - right_eye
    roll = math.degrees(cmath.phase(across - 1j * down))
    width = 0.93 * math.sqrt(row[2] * row[3])
    profile = abs(right_eye - left_eye) < PROFILE_EYE_GAP * width
    return Face(centre.real, centre.imag, width, roll, float(row[14]), profile)


def _hog() -> Detector:
    import dlib

    detector = dlib.get_frontal_face_detector()

    def scan(rgb: Array) -> list[Face]:
        boxes, scores, _ = detector.run(grey_of(rgb), 0, WEAKEST_HOG)
        return [
            Face(box.dcenter().x, box.dcenter().y, box.width(), 0.0, score)
            for box, score in zip(boxes, scores, strict=True)
        ]

    return Detector(
        scan,
        smallest=72,
        ample=80,
        sides=(160, 320, 640, 1280, 2560),
        best_width=100,
        margin=0,
        likely=0.0,
        clear=0.0,
        sure=0.6,
        handicap=0.2,
    )
