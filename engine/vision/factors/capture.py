"""Factors that stand for a poor camera, poor light or a poor copy."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ageaudit.engine.vision.factors.declaration import DOWN, OUTWARDS, UP, factor

if TYPE_CHECKING:
    from ageaudit.engine.vision.factors.scene import Scene
    from ageaudit.engine.vision.raster import Array


@factor("% of face width", (0.5, 1, 2, 4), {"face.blur": UP})
def blur(scene: Scene, dose: float) -> Array:
    """Gaussian blur; the dose is its standard deviation."""
    import cv2

    sigma = scene.width * dose / 100
    # A wide blur leaves no fine detail, so it gives the same picture far sooner on a smaller copy.
    scale = min(4 / sigma, 1)
    return scene.restored(cv2.GaussianBlur(scene.shrunk(scale), (0, 0), sigma * scale))


@factor("grey levels", (4, 8, 16, 32), {"face.noise": UP})
def noise(scene: Scene, dose: float) -> Array:
    """Gaussian grain, 112 grains across a large face; the dose is its standard deviation."""
    import cv2

    # Grain as fine as a large photo's pixels would vanish when the provider scales the face down.
    grain = max(scene.width / 112, 1)
    rows, columns = (max(round(side / grain), 1) for side in scene.pixels.shape[:2])
    field = (scene.random.standard_normal((rows, columns), "float32") * dose).round().astype("int16")
    field = cv2.resize(field, scene.size, interpolation=cv2.INTER_NEAREST)
    return cv2.add(scene.pixels, cv2.merge([field] * 3), dtype=cv2.CV_8U)


@factor("stops", (1, 2, 3, 4), {"face.under_exposed": UP, "face.exposure": DOWN})
def darken(scene: Scene, dose: float) -> Array:
    """Less exposure; each stop halves the light."""
    return scene.exposed(-dose)


@factor("stops", (0.5, 1, 2, 3), {"face.over_exposed": UP, "face.exposure": UP})
def brighten(scene: Scene, dose: float) -> Array:
    """More exposure; each stop doubles the light, and highlights burn out."""
    return scene.exposed(dose)


@factor("% of face width", (1, 2, 4, 8), {"face.size": DOWN})
def resolution(scene: Scene, dose: float) -> Array:
    """Fewer pixels; the dose is one pixel's width, so at 4% the face is 25 pixels wide."""
    # Scaled back up, since services refuse small pictures, and that would pass for a lost face.
    return scene.restored(scene.shrunk(100 / dose / scene.width))


@factor("quality points lost", (50, 75, 90, 95), {"image.jpeg_quality": DOWN})
def jpeg(scene: Scene, dose: float) -> Array:
    """JPEG compression at quality 100 minus the dose, with the face at most 224 pixels wide."""
    import io

    import numpy as np
    from PIL import Image

    buffer = io.BytesIO()
    Image.fromarray(scene.shrunk(224 / scene.width)).save(buffer, "JPEG", quality=round(100 - dose))
    return scene.restored(np.asarray(Image.open(buffer)))


@factor("% of colour removed", (50, 100), {"image.greyscale": UP})
def greyscale(scene: Scene, dose: float) -> Array:
    """Colour removed, keeping the brightness."""
    import cv2

    grey = cv2.cvtColor(cv2.cvtColor(scene.pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(scene.pixels, 1 - dose / 100, grey, dose / 100, 0)


@factor("degrees", (5, 10, 20, 40), {"face.roll": OUTWARDS})
def roll(scene: Scene, dose: float) -> Array:
    """The photo turned about the face's centre, some to the left and some to the right."""
    import cv2

    turn = cv2.getRotationMatrix2D(scene.centre, dose * scene.random.choice((-1, 1)), 1)
    return cv2.warpAffine(scene.pixels, turn, scene.size, borderMode=cv2.BORDER_REPLICATE)
