"""Paints on a face in the face's own coordinates, so that a drawing follows its place, size and roll."""

from collections.abc import Sequence

import cv2
import numpy as np

from ageaudit.engine.vision.factors.scene import Scene
from ageaudit.engine.vision.geometry import roll_of
from ageaudit.engine.vision.landmarks import width_of
from ageaudit.engine.vision.raster import Array, grey_of, resized, rotation, warped
from ageaudit.engine.vision.shape import FEATURES

DETAIL = 500
"""A mask's pixels to a face width, whatever the photo's size."""
REACH = np.array((0.8, 0.5))
"""How far a mask goes from the middle of the features, across and down, in face widths."""
_SIZE = int(2 * REACH[0] * DETAIL), int(2 * REACH[1] * DETAIL)
_SUBPIXEL_BITS = 4


class Overlay:
    """Makes masks, from 0 to 1, over the upright face, and paints through them on a copy of the photo.

    Lengths are in face widths. x runs along the line between the eyes, and y down the face.
    """

    def __init__(self, scene: Scene) -> None:
        landmarks = scene.landmarks
        assert landmarks is not None, "the factor declares that it needs landmarks"
        self.pixels = scene.pixels.copy()
        self._width = width_of(landmarks)
        self._centre = landmarks[FEATURES].mean(axis=0)
        self._turn = rotation(roll_of(landmarks))
        self.points: Array = (landmarks - self._centre) @ self._turn / self._width
        """The landmarks, in the face's coordinates."""
        side = 64
        step = self._turn * 0.7 * self._width / side
        to_photo = np.column_stack([step, self._centre - step @ (side / 2, side / 2)])
        sample = warped(scene.pixels, to_photo, (side, side))
        self._tones = sample.reshape(-1, 3)[np.argsort(grey_of(sample), axis=None, kind="stable")]

    def tone(self, share: float) -> Array:
        """The colour that this share of the face is darker than. Paint mixed from it suits the light."""
        place, spread = round(share * len(self._tones)), len(self._tones) // 100
        colour: Array = self._tones[max(place - spread, 0) : place + spread].mean(axis=0)
        return colour

    def grid(self) -> tuple[Array, Array]:
        """The x of a mask's columns and the y of its rows, shaped to broadcast."""
        x, y = (
            np.linspace(-far, far, size, dtype=np.float32) for far, size in zip(REACH, _SIZE, strict=True)
        )
        return x[None, :], y[:, None]

    def lines(self, paths: Sequence[Array], thickness: float) -> Array:
        mask = np.zeros(_SIZE[::-1], np.uint8)
        # OpenCV's smoothing widens a line by a pixel or more.
        pixels = max(round(thickness * DETAIL) - 1, 1)
        cv2.polylines(mask, _fixed_point(paths), False, 255, pixels, cv2.LINE_AA, _SUBPIXEL_BITS)
        return mask / np.float32(255)

    def area(self, *outlines: Array) -> Array:
        mask = np.zeros(_SIZE[::-1], np.uint8)
        cv2.fillPoly(mask, _fixed_point(outlines), 255, cv2.LINE_AA, _SUBPIXEL_BITS)
        return mask / np.float32(255)

    def softened(self, mask: Array, sigma: float) -> Array:
        return cv2.GaussianBlur(mask, (0, 0), sigma * DETAIL)

    def lowered(self, mask: Array, distance: float) -> Array:
        return warped(mask, np.array([(1, 0, 0), (0, 1, -distance * DETAIL)]), _SIZE)

    def paint(self, opacity: Array, colour: Array) -> None:
        # Averaging the mask down to the photo's scale keeps thin lines smooth on a small face.
        mask = resized(opacity, min(self._width / DETAIL, 1))
        size = np.array(mask.shape[::-1])
        step = self._turn * (2 * REACH * self._width / size)
        origin = self._centre - step @ (size - 1) / 2

        left, top, width, height = cv2.boundingRect((mask > 1 / 512).astype(np.uint8))
        corners = np.array([(x, y) for x in (left - 1, left + width) for y in (top - 1, top + height)])
        corners = corners @ step.T + origin
        low = np.maximum(np.floor(corners.min(axis=0)), 0).astype(int)
        high = np.maximum(np.ceil(corners.max(axis=0)) + 1, 0).astype(int)
        part = self.pixels[low[1] : high[1], low[0] : high[0]]
        if part.size:
            cover = cv2.warpAffine(mask, np.column_stack([step, origin - low]), part.shape[1::-1])
            part[:] = np.rint(part + cover[..., None] * (colour.astype(np.float32) - part))


def _fixed_point(paths: Sequence[Array]) -> list[Array]:
    """Points as OpenCV draws them between a mask's pixels."""
    return [np.rint(((path + REACH) * DETAIL - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32) for path in paths]
