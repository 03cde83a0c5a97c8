"""Composes group photos from portraits, with the place of each face known."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_images

from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.detect import find_faces

HEAD = 1.8
"""The side of the square that is cut around a face, in face widths."""


@dataclass(frozen=True)
class Placed:
    x: float
    y: float
    width: int

    def is_in(self, box):
        left, top, right, bottom = box
        fits = self.width / 2 < right - left < self.width * 2
        return fits and left <= self.x <= right and top <= self.y <= bottom


def heads(files, detector):
    """The head in each portrait that shows just one face."""
    cut = []
    for file in files:
        picture = Picture(file.read_bytes())
        faces = find_faces(picture, detector)
        if len(faces) == 1:
            x, y, half = faces[0].x, faces[0].y, HEAD * faces[0].width / 2
            portrait = Image.fromarray(picture.pixels).convert("RGBA")  # What lies outside it stays clear.
            cut.append(portrait.crop((x - half, y - half, x + half, y + half)))
    return cut


def compose(size, members, random):
    """A JPEG of scenery with each (head, face width) at a free place, and where the faces are."""
    scenery = load_sample_images().images[random.integers(2)]
    photo, placed = Image.fromarray(scenery).resize(size), []
    for head, width in sorted(members, key=lambda member: -member[1]):
        side = round(HEAD * width)
        for _ in range(10_000):
            left, top = (int(random.integers(0, length - side + 1)) for length in size)
            spot = Placed(left + side / 2, top + side / 2, width)
            if all(_are_apart(spot, other) for other in placed):
                break
        else:
            raise ValueError("the faces do not fit")
        scaled = head.resize((side, side), Image.Resampling.LANCZOS)
        photo.paste(scaled, (left, top), scaled)
        placed.append(spot)
    file = io.BytesIO()
    photo.save(file, "JPEG", quality=85)
    return file.getvalue(), placed


def _are_apart(one, other):
    gap = np.abs([one.x - other.x, one.y - other.y]).max()
    return gap >= HEAD * (one.width + other.width) / 2
