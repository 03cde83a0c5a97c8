"""Finds a picture's faces, and the face that a label's box means."""

import math
from collections.abc import Iterator
from itertools import dropwhile

import numpy as np

from ageaudit.engine.vision.boxes import Box, area, fit, intersection, overlap
from ageaudit.engine.vision.copies import working_copy
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.detectors import Detector, Face
from ageaudit.engine.vision.raster import Array, rotation, roughly_resized, warped
from ageaudit.engine.vision.search import search

CLOSE_UP = 0.4
"""The share of a picture's shorter side from which a face is a close-up. Chance patterns are smaller."""
SAME_FACE = 0.3
"""The overlap from which two boxes are taken to outline the same face."""


def find_faces(picture: Picture, detector: Detector) -> list[Face]:
    """Every face found, largest first, in the picture's own pixels.

    Any face half as wide as the first is among them. Smaller ones may be missed: see `face_in_box`.
    """
    # Beside a larger face, a doubtful candidate is mostly a bystander who is partly hidden, so it is kept.
    return list(dropwhile(lambda face: not _is_confirmed(face, picture, detector), search(picture, detector)))


def face_in_box(picture: Picture, detector: Detector, box: Box, found: list[Face]) -> Face | None:
    """The face that a label's box means, or None if no face has its centre in the box.

    It is the one of `found` that fits the box best, or one that a close search of that region adds.
    The box may be tighter or much looser than the face's own square.
    """
    size = picture.size
    box = intersection(box, (0, 0, *size))
    if not area(box):
        return None
    faces = [face for face in found if _is_centred_in(face, box)]
    if not _matches_any(box, faces, size):
        # A loose box may take in part of a large neighbour, while the face that it means was missed.
        faces += [
            face
            for face in _search_around(box, picture, detector)
            if _is_centred_in(face, box) and not _matches_any(box_of(face, size), found, size)
        ]
    return max(faces, key=lambda face: fit(box_of(face, size), box), default=None)


def box_of(face: Face, size: tuple[int, int]) -> Box:
    """The face's square, cut to the picture."""
    half = face.width / 2
    left, right = (min(max(round(x), 0), size[0] - 1) for x in (face.x - half, face.x + half))
    top, bottom = (min(max(round(y), 0), size[1] - 1) for y in (face.y - half, face.y + half))
    return left, top, right, bottom


def _is_confirmed(face: Face, picture: Picture, detector: Detector) -> bool:
    """Whether a candidate is a face. A doubtful one must become clear at a second look.

    A real face scores higher once it is centred and at the detector's best size. Leaves and stones do not.
    """
    if face.score >= detector.clear or face.width >= CLOSE_UP * min(picture.size):
        return True
    return any(again.score >= detector.clear for again in second_looks(face, picture, detector))


def second_looks(face: Face, picture: Picture, detector: Detector) -> Iterator[Face]:
    """What is seen in a candidate's place at the detector's best size, and then in the mirror image of that.

    Only their scores mean anything: they are not moved back into the picture.
    """
    width = detector.best_width
    view = _centred_view(face, picture, width)
    for pixels in (view, np.ascontiguousarray(view[:, ::-1])):
        for again in detector.scan(pixels):
            is_centred = math.dist((again.x, again.y), (width, width)) < width / 2
            if is_centred and width / 2 < again.width < width * 2:
                yield again


def _centred_view(face: Face, picture: Picture, width: int) -> Array:
    """A square twice as wide as the face, which stands upright in its middle, `width` pixels wide."""
    scale = width / face.width
    longest = max(picture.size) * scale
    pixels = working_copy(picture, longest)
    if max(pixels.shape[:2]) > longest:
        pixels = roughly_resized(pixels, longest / max(pixels.shape[:2]))
    face = face.moved(np.eye(2, 3) * max(pixels.shape[:2]) / max(picture.size))
    matrix = rotation(90 * round(face.roll / 90)) * face.width / width
    to_source = np.column_stack([matrix, (face.x, face.y) - matrix @ (width, width)])
    return warped(pixels, to_source, (2 * width, 2 * width))


def _search_around(box: Box, picture: Picture, detector: Detector) -> list[Face]:
    """The faces in the box and a margin around it, which a detector needs if the box is tight."""
    left, top, right, bottom = box
    margin = min(right - left, bottom - top) // 2
    widened = left - margin, top - margin, right + margin, bottom + margin
    left, top, right, bottom = intersection(widened, (0, 0, *picture.size))
    region = Picture.from_pixels(picture.pixels[top:bottom, left:right])
    to_picture = np.array([[1, 0, left], [0, 1, top]])
    return [face.moved(to_picture) for face in find_faces(region, detector)]


def _is_centred_in(face: Face, box: Box) -> bool:
    left, top, right, bottom = box
    return left <= face.x <= right and top <= face.y <= bottom


def _matches_any(box: Box, faces: list[Face], size: tuple[int, int]) -> bool:
    return any(overlap(box, box_of(face, size)) >= SAME_FACE for face in faces)
