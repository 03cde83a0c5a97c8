"""Factors that hide a part of the face behind a plain bar."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ageaudit.engine.vision.factors.declaration import factor

if TYPE_CHECKING:
    from ageaudit.engine.vision.factors.scene import Scene
    from ageaudit.engine.vision.raster import Array


@factor("% of face height", (10, 20, 30))
def cover_eyes(scene: Scene, dose: float) -> Array:
    """A dark bar across the eyes; the dose is its height."""
    return scene.barred(level=0.29, height=dose / 100, grey=30)


@factor("% of face height", (15, 30, 50))
def cover_mouth(scene: Scene, dose: float) -> Array:
    """A pale bar across the mouth, growing to the size of a mask; the dose is its height."""
    return scene.barred(level=0.75, height=dose / 100, grey=215)
