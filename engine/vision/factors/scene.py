"""The photo and face that a stress factor is given."""

from dataclasses import dataclass

import cv2
import numpy as np

from ageaudit.engine.vision.boxes import Box
from ageaudit.engine.vision.colour_spaces import srgb_curve
from ageaudit.engine.vision.raster import Array, resized, rotation


@dataclass(frozen=True)
class Scene:
    """What a factor works on, with the steps that several of them share."""

    pixels: Array
    box: Box
    roll: float
    """How far the face is turned, in degrees clockwise."""
    random: np.random.Generator
    """The same for each dose of one photo, so that doses differ in strength alone."""
    landmarks: Array | None
    """The face's 68 points, if the factor declares that it needs them."""

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def width(self) -> int:
        """The face's. Its box is a square unless the photo's edge cuts it, so the longer side counts."""
        left, top, right, bottom = self.box
        return max(right - left, bottom - top, 1)

    @property
    def centre(self) -> tuple[float, float]:
        left, top, right, bottom = self.box
        return (left + right) / 2, (top + bottom) / 2

    def shrunk(self, scale: float) -> Array:
        return resized(self.pixels, scale) if scale < 1 else self.pixels

    def restored(self, small: Array) -> Array:
        """Back at the picture's own size."""
        return cv2.resize(small, self.size, interpolation=cv2.INTER_LINEAR)

    def exposed(self, stops: float) -> Array:
        """A camera's exposure multiplies light, not sRGB levels."""
        light = np.minimum(srgb_curve(np.arange(256) / 255) * 2**stops, 1)
        level = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
        return cv2.LUT(self.pixels, np.rint(level * 255).astype(np.uint8))

    def barred(self, *, level: float, height: float, grey: int) -> Array:
        """A bar across the face, turned with it.

        `level` is the bar's middle, from the top of the face. It and `height` are shares of the face.
        """
        left, top, right, bottom = self.box
        half = self.width / 2
        # Where the photo's left or top edge cuts the box short, the whole square starts outside the photo.
        centre = (left + half if left else right - half, top + half if top else bottom - half)
        upper = (level - height / 2) * self.width - half
        lower = (level + height / 2) * self.width - half - 1
        corners = np.array([(-half, upper), (half, upper), (half, lower), (-half, lower)])
        turned = corners @ rotation(self.roll).T + centre
        return cv2.fillConvexPoly(self.pixels.copy(), np.rint(turned).astype(np.int32), (grey, grey, grey))
