"""Finds every face in a picture, however small beside the others. An audit needs only the largest ones."""

import io
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.MpoImagePlugin import MpoImageFile

from ageaudit.engine.vision.boxes import area, intersection
from ageaudit.engine.vision.copies import working_copy
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.detect import box_of, find_faces, second_looks
from ageaudit.engine.vision.detectors import Detector, Face, load_detector
from ageaudit.engine.vision.raster import roughly_resized
from ageaudit.engine.vision.search import QUARTER_TURNS, View

MP_ENTRIES = 0xB002
"""The tag that lists the pictures in a multi-picture JPEG."""
SMALLEST_FACE = 40
"""The width in pixels, in the original, down to which faces are searched for. Many smaller ones are found."""
SMALLEST_CANDIDATE = 16
SCALE_STEP = 3
TILE = 1280
TILE_OVERLAP = 0.2
"""Wide enough to hold whole any face that is too small for the next coarser view."""
TURNED_SIDE = 640
"""Views up to this size are also searched for faces that lie on their side or upside down."""
SAME_FACE = 0.5
"""Two boxes outline the same face if this share of the smaller one lies in the other."""


def find_every_face(picture: Picture, yunet: Path | None) -> list[Face]:
    """Every face, largest first. Those that an audit would find have the very boxes that it would give."""
    detector = load_detector(yunet)
    faces = find_faces(picture, detector)
    turn = 90 * round(faces[0].roll / 90) if faces else 0
    for candidate in _candidates(picture, load_detector(yunet, faint=True), turn):
        is_known = any(_is_same_face(candidate, face, picture.size) for face in faces)
        if not is_known and _is_face(candidate, picture, detector):
            faces.append(candidate)
    return sorted(faces, key=lambda face: (-face.width, face.x, face.y))


def has_more_frames(picture: Picture) -> bool:
    """Whether the file is an animation or has several pages, of which only the first is decoded."""
    if picture.data is None:
        return False
    with Image.open(io.BytesIO(picture.data)) as image:
        if isinstance(image, MpoImageFile):
            return any(_is_another_photo(image, frame) for frame in range(1, image.n_frames))
        return bool(getattr(image, "is_animated", False))


def _is_another_photo(image: MpoImageFile, frame: int) -> bool:
    """Most further pictures in a camera's JPEG are previews of the first, or grey maps of depth or light."""
    try:
        image.seek(frame)
    except (OSError, ValueError, SyntaxError):  # Editors often cut them off, and leave their index behind.
        return False
    entries = (image.mpinfo or {})[MP_ENTRIES]
    return image.mode != "L" and "Thumbnail" not in entries[frame]["Attribute"]["MPType"]


def _is_face(candidate: Face, picture: Picture, detector: Detector) -> bool:
    """A missed child costs more than a false face, so a second look need only make it likely."""
    return candidate.score >= detector.clear or any(
        again.score >= detector.likely for again in second_looks(candidate, picture, detector)
    )


def _candidates(picture: Picture, detector: Detector, turn: int) -> list[Face]:
    """What any view shows, the likeliest first. `turn` is the way that the photo's largest face leans."""
    scored: list[tuple[float, Face]] = []
    for side in _sides(picture, detector):
        other_turns = [(turn + more) % 360 for more in QUARTER_TURNS] if side <= TURNED_SIDE else []
        for view in _tiles(picture, side):
            scored += [(face.score, face) for face in view.scan(detector, turn).candidates]
            for other in other_turns:
                for face in view.scan(detector, other).candidates:
                    if face.score >= detector.clear:
                        scored.append((face.score - detector.handicap, face))
    scored.sort(key=lambda pair: -pair[0])
    return [face for _, face in scored if face.width >= SMALLEST_CANDIDATE]


def _sides(picture: Picture, detector: Detector) -> Iterator[int]:
    """The sizes to search at, from fine to coarse, as the length of the picture's longest side."""
    side = max(picture.size) * detector.ample / SMALLEST_FACE
    while side > detector.sides[0]:
        yield round(side)
        side /= SCALE_STEP


def _tiles(picture: Picture, side: int) -> Iterator[View]:
    """The picture at one size, in overlapping parts, so that a detector's memory stays small."""
    pixels = working_copy(picture, side)
    longest = max(pixels.shape[:2])
    scale, to_picture = side / longest, max(picture.size) / longest
    for top, bottom in _spans(pixels.shape[0], TILE / scale):
        for left, right in _spans(pixels.shape[1], TILE / scale):
            part = roughly_resized(pixels[top:bottom, left:right], scale)
            yield View(part, to_picture * np.array([[1 / scale, 0, left], [0, 1 / scale, top]]))


def _spans(length: int, longest: float) -> list[tuple[int, int]]:
    """The fewest equal stretches of at most `longest` that cover a length, and overlap."""
    overlap = TILE_OVERLAP * longest
    count = max(math.ceil((length - overlap) / (longest - overlap)), 1)
    step = (length - overlap) / count
    return [(round(place * step), round((place + 1) * step + overlap)) for place in range(count)]


def _is_same_face(first: Face, second: Face, size: tuple[int, int]) -> bool:
    one, other = box_of(first, size), box_of(second, size)
    return area(intersection(one, other)) >= SAME_FACE * min(area(one), area(other))
