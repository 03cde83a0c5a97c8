"""Finds a picture's faces, coarse to fine, whichever way up it is stored."""

from dataclasses import replace

import numpy as np

from ageaudit.engine.providers.protocol import Box
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.detectors import Detector, Face
from ageaudit.engine.vision.raster import Array, resized, rotation, warped

WORKING_SIDE = 320
FIRST_SIDE = 160


def working_copy(picture: Picture, longest: float = 0) -> Array:
    return picture.shrunk(picture.shrink_for(max(longest, WORKING_SIDE)))


def find_faces(picture: Picture, detector: Detector) -> list[Face]:
    for side in (160, 320, 640, 1280):
        if side > 320 and side > 2 * max(picture.size):
            break
        pixels = working_copy(picture, side)
        view = resized(pixels, side / max(pixels.shape))
        for turn in (0, 90, -90, 180):
            faces = [f for f in _scan(view, detector, turn, 0) if f.score >= detector.likely]
            if faces:
                k = max(picture.size) / side
                faces = [replace(f, x=f.x * k, y=f.y * k, width=f.width * k) for f in faces]
                faces.sort(key=lambda face: -face.width)
                return [f for f in faces if f.width >= faces[0].width / 2]
    return []


def _scan(view: Array, detector: Detector, turn: int, margin: int) -> list[Face]:
    if not turn and not margin:
        return detector.scan(view)
    size = np.array(view.shape[1::-1])
    matrix = rotation(turn)
    turned = (size[::-1] if turn % 180 == 90 else size) + 2 * margin
    to_view = np.column_stack([matrix, (size - 1) / 2 - matrix @ (turned - 1) / 2])
    faces = []
    for face in detector.scan(warped(view, to_view, tuple(turned))):
        x, y = to_view @ (face.x, face.y, 1)
        faces.append(replace(face, x=x, y=y, roll=face.roll + turn))
    return faces


def box_of(face: Face, size: tuple[int, int]) -> Box:
    """The face's square, cut to the picture."""
    half = face.width / 2
    left, right = (min(max(round(x), 0), size[0] - 1) for x in (face.x - half, face.x + half))
    top, bottom = (min(max(round(y), 0), size[1] - 1) for y in (face.y - half, face.y + half))
    return left, top, right, bottom
