"""Every way in which a stress experiment degrades a photo. To add one, write one decorated function here.

`--help` lists the names, so each function imports its own libraries.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import printable

if TYPE_CHECKING:
    from ageaudit.engine.vision.degrade import Scene
    from ageaudit.engine.vision.raster import Array

    Change = Callable[[Scene, float], Array]

CONTROL = ("none", 0.0)
"""The untouched photo through the same path: dose 0 of every factor."""
UP, DOWN, OUTWARDS = 1, -1, 0
"""Where a growing dose pushes an attribute. `OUTWARDS` is away from its middle, to either side."""


@dataclass(frozen=True)
class Factor:
    name: str
    unit: str
    meaning: str
    doses: tuple[float, ...]
    attributes: Mapping[str, int]
    """The measured attributes that it moves, the closest match first, each with its direction."""
    change: Change

    def amount(self, dose: float) -> str:
        return f"{dose:g}{'' if self.unit.startswith('%') else ' '}{self.unit}".replace("1 stops", "1 stop")


FACTORS: dict[str, Factor] = {}


def doses(names: Sequence[str]) -> list[tuple[str, float]]:
    """The control, and then each dose of the named factors, or of all factors if none is named."""
    for name in names:
        if name not in FACTORS:
            raise AuditError(f"There is no factor `{printable(name)}`.", f"Choose from {', '.join(FACTORS)}.")
    chosen = [factor for factor in FACTORS.values() if not names or factor.name in names]
    return [CONTROL, *((factor.name, dose) for factor in chosen for dose in factor.doses)]


def _factor(
    unit: str, steps: Sequence[float], attributes: Mapping[str, int] | None = None
) -> Callable[[Change], Change]:
    """Declare a factor, named after its function. The docstring's first line is shown as its meaning."""

    def declare(change: Change) -> Change:
        name, meaning = change.__name__, (change.__doc__ or "").partition("\n")[0].removesuffix(".")
        FACTORS[name] = Factor(name, unit, meaning, tuple(map(float, steps)), attributes or {}, change)
        return change

    return declare


@_factor("% of face width", (0.5, 1, 2, 4), {"face.blur": UP})
def blur(scene: Scene, dose: float) -> Array:
    """Gaussian blur; the dose is its standard deviation."""
    import cv2

    sigma = scene.width * dose / 100
    # A wide blur leaves no fine detail, so it gives the same picture far sooner on a smaller copy.
    scale = min(4 / sigma, 1)
    return scene.restored(cv2.GaussianBlur(scene.shrunk(scale), (0, 0), sigma * scale))


@_factor("grey levels", (4, 8, 16, 32), {"face.noise": UP})
def noise(scene: Scene, dose: float) -> Array:
    """Gaussian grain, 112 grains across a large face; the dose is its standard deviation."""
    import cv2

    # Grain as fine as a large photo's pixels would vanish when the provider scales the face down.
    grain = max(scene.width / 112, 1)
    rows, columns = (max(round(side / grain), 1) for side in scene.pixels.shape[:2])
    field = (scene.random.standard_normal((rows, columns), "float32") * dose).round().astype("int16")
    field = cv2.resize(field, scene.size, interpolation=cv2.INTER_NEAREST)
    return cv2.add(scene.pixels, cv2.merge([field] * 3), dtype=cv2.CV_8U)


@_factor("stops", (1, 2, 3, 4), {"face.under_exposed": UP, "face.exposure": DOWN})
def darken(scene: Scene, dose: float) -> Array:
    """Less exposure; each stop halves the light."""
    return scene.exposed(-dose)


@_factor("stops", (0.5, 1, 2, 3), {"face.over_exposed": UP, "face.exposure": UP})
def brighten(scene: Scene, dose: float) -> Array:
    """More exposure; each stop doubles the light, and highlights burn out."""
    return scene.exposed(dose)


@_factor("% of face width", (1, 2, 4, 8), {"face.size": DOWN})
def resolution(scene: Scene, dose: float) -> Array:
    """Fewer pixels; the dose is one pixel's width, so at 4% the face is 25 pixels wide."""
    # Scaled back up, since services refuse small pictures, and that would pass for a lost face.
    return scene.restored(scene.shrunk(100 / dose / scene.width))


@_factor("quality points lost", (50, 75, 90, 95), {"image.jpeg_quality": DOWN})
def jpeg(scene: Scene, dose: float) -> Array:
    """JPEG compression at quality 100 minus the dose, with the face at most 224 pixels wide."""
    import io

    import numpy as np
    from PIL import Image

    buffer = io.BytesIO()
    Image.fromarray(scene.shrunk(224 / scene.width)).save(buffer, "JPEG", quality=round(100 - dose))
    return scene.restored(np.asarray(Image.open(buffer)))


@_factor("% of colour removed", (50, 100), {"image.greyscale": UP})
def greyscale(scene: Scene, dose: float) -> Array:
    """Colour removed, keeping the brightness."""
    import cv2

    grey = cv2.cvtColor(cv2.cvtColor(scene.pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(scene.pixels, 1 - dose / 100, grey, dose / 100, 0)


@_factor("degrees", (5, 10, 20, 40), {"face.roll": OUTWARDS})
def roll(scene: Scene, dose: float) -> Array:
    """The photo turned about the face's centre, some to the left and some to the right."""
    import cv2

    turn = cv2.getRotationMatrix2D(scene.centre, dose * scene.random.choice((-1, 1)), 1)
    return cv2.warpAffine(scene.pixels, turn, scene.size, borderMode=cv2.BORDER_REPLICATE)


@_factor("% of face height", (10, 20, 30))
def cover_eyes(scene: Scene, dose: float) -> Array:
    """A dark bar across the eyes; the dose is its height."""
    return scene.barred(level=0.29, height=dose / 100, grey=30)


@_factor("% of face height", (15, 30, 50))
def cover_mouth(scene: Scene, dose: float) -> Array:
    """A pale bar across the mouth, growing to the size of a mask; the dose is its height."""
    return scene.barred(level=0.75, height=dose / 100, grey=215)
