"""Applies one dose of a stress factor to a picture, in memory. The factors are in `factors`."""

import numpy as np

from ageaudit.engine.vision.boxes import Box
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.factors import FACTORS
from ageaudit.engine.vision.factors.scene import Scene
from ageaudit.engine.vision.raster import Array


def degrade(
    picture: Picture,
    box: Box,
    factor: str,
    dose: float,
    *,
    sha256: str,
    roll: float = 0.0,
    landmarks: Array | None = None,
) -> Picture:
    """Every factor keeps the picture's size and the face's place, so the box still fits.

    `sha256` is the image's. It seeds any noise, so the app can show just what a provider saw.
    `roll` is how far the face is turned, in degrees clockwise. The bars over the eyes and mouth turn with it.
    `landmarks` are the face's 68 points, for a factor that needs them.
    Dose 0 also gives bare pixels, so that a service gets the control encoded as it gets the rest.
    """
    pixels = picture.pixels
    if dose:
        scene = Scene(pixels, box, roll, np.random.default_rng(int(sha256[:8], 16)), landmarks)
        pixels = FACTORS[factor].change(scene, dose)
    return Picture.from_pixels(pixels)
