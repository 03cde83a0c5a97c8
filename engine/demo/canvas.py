"""Smooth shapes on an image, placed in face widths from the face's centre."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import cv2
import numpy as np

from ageaudit.engine.vision.raster import Array, rotation

Colour = Array | tuple[int, int, int]
Points = Array | Sequence[tuple[float, float]]

_SHIFT = 4
"""OpenCV takes fractions of a pixel as this many binary places."""
_STEPS = np.linspace(-1, 1, 11)
_CIRCLE = np.array([(np.cos(turn), np.sin(turn)) for turn in np.linspace(0, 2 * np.pi, 24, endpoint=False)])


def mix(first: Colour, second: Colour, share: float) -> Array:
    return np.multiply(first, 1 - share) + np.multiply(second, share)


def mirrored(right: Sequence[tuple[float, float]]) -> Points:
    """A whole outline from its right half."""
    return [*right, *((-x, y) for x, y in reversed(right))]


def arc(x: float, y: float, half_width: float, sag: float) -> Array:
    """A parabola whose ends are level with (x, y) and whose middle hangs by `sag`."""
    return np.array([x + half_width * _STEPS, y + sag * (1 - _STEPS**2)]).T


def curve(corners: Points) -> Array:
    """A closed, rounded outline, made by cutting the polygon's corners three times over."""
    points = np.array(corners)
    for _ in range(3):
        step = (np.concatenate([points[1:], points[:1]]) - points) / 4
        points = np.concatenate([points + step, points + 3 * step], axis=1).reshape(-1, 2)
    return np.concatenate([points, points[:1]])


class Canvas:
    def __init__(self, size: int, unit: float, roll: float) -> None:
        self.pixels: Array = np.zeros((size, size, 3), np.uint8)
        self._unit, self._roll = unit, roll
        self._matrix = rotation(roll).T * unit * 2**_SHIFT
        self._centre = (size - 1) / 2 * 2**_SHIFT

    def wall(self, top: Colour, bottom: Colour) -> None:
        ends = np.array([[top], [bottom], [bottom]], np.uint8)
        self.pixels = cv2.resize(ends, self.pixels.shape[:2])

    def fill(self, outline: Points, colour: Colour) -> None:
        cv2.fillPoly(self.pixels, [self._placed(outline)], _scalar(colour), cv2.LINE_AA, _SHIFT)

    def oval(self, x: float, y: float, half_width: float, half_height: float, colour: Colour) -> None:
        self.fill(_CIRCLE * (half_width, half_height) + (x, y), colour)

    def stroke(self, line: Points, colour: Colour, width: float) -> None:
        thickness = max(round(width * self._unit), 1)
        cv2.polylines(
            self.pixels, [self._placed(line)], False, _scalar(colour), thickness, cv2.LINE_AA, _SHIFT
        )

    @contextmanager
    def softly(self, base: Colour, *, within: Points) -> Iterator[Canvas]:
        """A layer whose shapes are blurred together, and then shown inside an outline."""
        size = len(self.pixels)
        # It will be blurred anyway, so it is drawn small.
        small = round(size * 40 / self._unit)
        layer = Canvas(small, self._unit * small / size, self._roll)
        layer.wall(base, base)
        yield layer
        soft = cv2.resize(cv2.GaussianBlur(layer.pixels, (0, 0), 1.2), (size, size))
        mask = cv2.fillPoly(np.zeros((size, size), np.uint8), [self._placed(within)], 255, shift=_SHIFT)
        cv2.copyTo(soft, mask, self.pixels)

    def _placed(self, points: Points) -> Array:
        placed: Array = (np.asarray(points) @ self._matrix + self._centre).astype(np.int32)
        return placed


def _scalar(colour: Colour) -> list[float]:
    return [float(channel) for channel in colour]
