"""Draws a moustache hair by hair. Lengths are in face widths, and numbered points are dlib's landmarks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ageaudit.engine.vision.factors.declaration import UP, factor

if TYPE_CHECKING:
    from ageaudit.engine.vision.factors.scene import Scene
    from ageaudit.engine.vision.raster import Array

HAIRS, LAYERS = 1000, 8
"""A full moustache is painted in layers of different shades, so that single hairs show."""
HAIR_WIDTH = 0.002


@factor("% of full growth", (25, 50, 100), {"appearance.moustache": UP}, needs_landmarks=True)
def moustache(scene: Scene, dose: float) -> Array:
    """Dark hairs on the upper lip; the dose is their number, from a thin growth to a full moustache."""
    import numpy as np

    from ageaudit.engine.vision.factors.overlay import Overlay

    overlay = Overlay(scene)
    darkest, skin = overlay.tone(0.01), overlay.tone(0.6)
    layers = np.split(_hairs(overlay.points, scene), LAYERS)[: round(LAYERS * dose / 100)]
    for place, hairs in enumerate(layers):
        cover = overlay.lines(list(hairs), HAIR_WIDTH)
        overlay.paint(0.22 * overlay.softened(cover, 0.012), 0.6 * darkest)
        # Every third layer catches the light.
        overlay.paint(0.5 * cover, 0.6 * darkest + (0.42 if place % 3 == 1 else 0.06) * skin)
    return overlay.pixels


def _hairs(points: Array, scene: Scene) -> Array:
    """Three points on each hair, from its root between the nose and the lip, downwards and outwards."""
    import numpy as np

    random = scene.random
    lip = points[48:55].copy()
    lip[[0, -1]] += [(-0.025, 0.005), (0.025, 0.005)]
    # The upper edge runs under the nose, and falls to the corners of the mouth.
    nose = points[31:36] + np.array([(-0.04, 0.015), (-0.01, 0.01), (0, 0.005), (0.01, 0.01), (0.04, 0.015)])
    upper = np.vstack([lip[0] - (0, 0.035), nose, lip[-1] - (0, 0.035)])

    across = 2 * random.beta(1.35, 1.35, HAIRS) - 1
    # Hair is thinner in the groove under the nose.
    across = np.sign(across) * np.abs(across) ** 0.85
    knots = (-1, -0.6, -0.25, 0, 0.25, 0.6, 1)
    top, bottom = (
        np.column_stack([np.interp(across, knots, values) for values in edge.T]) for edge in (upper, lip)
    )
    down = random.beta(1.5, 1.3, (HAIRS, 1))
    roots = top + down * (bottom - (0, 0.02) - top) + random.normal(0, 0.005, (HAIRS, 2))

    slant = 0.8 * np.tanh(2.5 * across) + random.normal(0, 0.2, HAIRS)
    half_length = random.uniform(0.007, 0.02, (HAIRS, 1))
    middles = roots + half_length * np.column_stack([np.sin(slant), np.cos(slant)])
    tips = middles + half_length * np.column_stack([np.sin(slant / 2), np.cos(slant / 2)])
    return np.stack([roots, middles, tips], axis=1)
