"""Searches a picture for faces, coarse to fine, whichever way up it is stored."""

import math
from dataclasses import dataclass

import numpy as np

from ageaudit.engine.vision.copies import WORKING_SIDE, working_copy
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.detectors import Detector, Face
from ageaudit.engine.vision.raster import Array, rotation, roughly_resized, warped

QUARTER_TURNS = (90, -90, 180)
TILTS = (30, -30, 0)
MARGIN = 24
"""Padding for a tilted search, which also lets HOG see a face that fills the frame."""


def search(picture: Picture, detector: Detector) -> list[Face]:
    """What the detector takes for faces, largest first, in the picture's own pixels.

    The search ends once it would have seen any face half as wide as the largest. Going on to the finest
    size would take many times as long as all the rest of measuring a portrait.
    """
    # Enlarging a picture more than twice shows a detector nothing new.
    finest = min(detector.sides[-1], max(2 * max(picture.size), WORKING_SIDE))
    best = _best_scan(picture, detector, finest)
    faces = best.faces(detector)
    if not faces:
        return []
    # A second face of half the width may have been too small to see at that size.
    needed = min(round(max(picture.size) * 2 * detector.smallest / faces[0].width), finest)
    if needed > best.side and _has_room_for_another(faces[0], picture.size):
        closer = View.whole(picture, needed).scan(detector, best.turn)
        if closer.score >= detector.likely:
            faces = closer.faces(detector)
    return faces


@dataclass(frozen=True)
class _Scan:
    """The candidates seen at one size and turn."""

    candidates: list[Face]
    side: int
    turn: int

    @property
    def score(self) -> float:
        return max((face.score for face in self.candidates), default=-math.inf)

    def faces(self, detector: Detector) -> list[Face]:
        floor = min(detector.likely, self.score)
        return sorted((face for face in self.candidates if face.score >= floor), key=lambda face: -face.width)


class View:
    """A picture or a part of it, scaled. `to_picture` is the 2 by 3 matrix that leads back to the picture."""

    def __init__(self, pixels: Array, to_picture: Array) -> None:
        self._pixels = pixels
        self._to_picture = to_picture

    @classmethod
    def whole(cls, picture: Picture, side: int) -> "View":
        """The picture scaled so that its longest side is `side`."""
        pixels = working_copy(picture, side)
        scaled = roughly_resized(pixels, side / max(pixels.shape[:2]))
        return cls(scaled, np.eye(2, 3) * (max(picture.size) / side))

    def scan(self, detector: Detector, turn: int = 0, *, padded: bool = False) -> _Scan:
        """Look for faces that lean clockwise by `turn` degrees."""
        margin = MARGIN if padded else detector.margin
        size = np.array(self._pixels.shape[1::-1])
        width, height = (size[::-1] if turn % 180 == 90 else size) + 2 * margin
        matrix = rotation(turn)
        to_view = np.column_stack([matrix, (size - 1) / 2 - matrix @ ((width - 1) / 2, (height - 1) / 2)])
        pixels = warped(self._pixels, to_view, (width, height)) if turn or margin else self._pixels
        to_picture = self._to_picture @ np.vstack([to_view, (0, 0, 1)])
        return _Scan([face.moved(to_picture) for face in detector.scan(pixels)], int(size.max()), turn)


def _best_scan(picture: Picture, detector: Detector, finest: int) -> _Scan:
    """The first scan with a clear face, or else the one with the best doubtful face."""
    first, last = detector.sides[0], detector.sides[-1]
    best = _Scan([], first, 0)
    for side in detector.sides:
        if side > finest or best.score >= detector.clear:
            break
        view = View.whole(picture, side)
        scan = view.scan(detector)
        # The finest view is costly, so it is turned only to check something that it shows.
        if scan.score < detector.sure and (scan.candidates or side < last):
            scan = _right_way_up(view, scan, detector, try_tilts=side == first)
        # A large view offers so many places that a weak candidate there is mostly chance.
        if scan.score > best.score and (side == first or scan.score >= detector.likely):
            best = scan
    return best


def _right_way_up(view: View, upright: _Scan, detector: Detector, *, try_tilts: bool) -> _Scan:
    """Detectors also fire on a sideways or upside-down face, only less strongly, and describe it wrongly."""
    # A leaning head scores poorly too, so it gets its chance before the photo is taken to be sideways.
    if try_tilts:
        upright = _best([upright, *(view.scan(detector, tilt, padded=True) for tilt in TILTS)])
    if upright.score >= detector.sure:
        return upright
    turned = _best([view.scan(detector, turn) for turn in QUARTER_TURNS])
    if turned.score <= max(upright.score, detector.likely) + detector.handicap:
        return upright
    # Something that is neither an upright face nor clearly a turned one would only be measured wrongly.
    return turned if turned.score >= detector.clear else _Scan([], upright.side, 0)


def _best(scans: list[_Scan]) -> _Scan:
    return max(scans, key=lambda scan: scan.score)


def _has_room_for_another(face: Face, size: tuple[int, int]) -> bool:
    return max(face.x, size[0] - face.x, face.y, size[1] - face.y) >= face.width
