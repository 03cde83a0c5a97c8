"""Plain ways to change and measure a picture, written apart from the product's own."""

import io

import cv2
import numpy as np
from PIL import Image

from ageaudit.engine.vision.decode import Picture
from tests.support.measuring import measure


def encoded(pixels, kind="JPEG", **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def opened(path):
    return Picture(path.read_bytes())


def measured(pixels, setup):
    return measure(Picture.from_pixels(pixels), setup)


def values(pixels, setup):
    return measured(pixels, setup).values


def blurred(pixels, sigma):
    return cv2.GaussianBlur(pixels, (0, 0), sigma) if sigma else pixels


def noisy(pixels, sigma):
    grain = np.random.default_rng(0).standard_normal((*pixels.shape[:2], 1), np.float32) * sigma
    return (pixels + grain).round().clip(0, 255).astype(np.uint8)


def lit(pixels, gain):
    return cv2.convertScaleAbs(pixels, alpha=gain)


def turned(pixels, degrees):
    """Clockwise."""
    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), -degrees, 1)
    return cv2.warpAffine(pixels, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def scaled(pixels, scale):
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def sepia(pixels):
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
    return (255 * (grey / 255) ** (0.8, 1, 1.35)).round().astype(np.uint8)


def scene(size, *placed):
    """A plain wall of this width and height, with each (pixels, left, top) pasted on it."""
    wall = np.full((size[1], size[0], 3), (196, 210, 220), np.uint8)
    for pixels, left, top in placed:
        wall[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
    return wall


def centre(box):
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def at_least(share, passed, what):
    """Assert a share of passes. `pytest -s` shows the count."""
    passed = list(passed)
    print(f"\n{what}: {sum(passed)} of {len(passed)}")
    assert sum(passed) >= share * len(passed) > 0, what
