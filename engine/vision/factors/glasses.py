"""Draws spectacles on a face. Lengths are in face widths, and the numbered points are dlib's landmarks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ageaudit.engine.vision.factors.declaration import UP, factor

if TYPE_CHECKING:
    from ageaudit.engine.vision.factors.overlay import Overlay
    from ageaudit.engine.vision.factors.scene import Scene
    from ageaudit.engine.vision.raster import Array


@factor("% of face width", (1, 2, 4), {"appearance.glasses": UP}, needs_landmarks=True)
def glasses(scene: Scene, dose: float) -> Array:
    """Dark spectacles with clear lenses; the dose is the rims' thickness, from wire to heavy plastic."""
    import numpy as np

    from ageaudit.engine.vision.factors.overlay import Overlay

    overlay, thickness = Overlay(scene), dose / 100
    rims = _rims(overlay.points, thickness)
    lenses, frame = overlay.area(*rims), _frame(overlay, rims, thickness)
    darkest, lightest = overlay.tone(0.01), overlay.tone(0.98)

    # A lens reflects a little light all over, and more in a slanting streak.
    x, y = overlay.grid()
    sheen = np.full_like(lenses, 0.05)
    for rim in rims:
        left, top = rim.min(axis=0).tolist()
        sheen += 0.1 * np.exp(-(((x - left + 0.6 * (y - top) - 0.11) / 0.035) ** 2))
    overlay.paint(0.25 * overlay.softened(overlay.lowered(frame, 0.018), 0.012), darkest)
    overlay.paint(lenses * sheen, lightest)
    overlay.paint(frame, 0.7 * darkest)
    upper_edges = frame * (1 - overlay.lowered(frame, thickness / 3))
    overlay.paint(
        0.2 * overlay.softened(overlay.lowered(upper_edges, thickness / 6), 0.002) * frame, lightest
    )
    return overlay.pixels


def _rims(points: Array, thickness: float) -> list[Array]:
    """The left and right rims, each starting at its hinge's side and running over the top."""
    import numpy as np

    from ageaudit.engine.vision.shape import LEFT_EYE, RIGHT_EYE

    left, right = points[LEFT_EYE].mean(axis=0), points[RIGHT_EYE].mean(axis=0)
    middle, eye_gap = (left + right) / 2, right[0] - left[0]
    # Spectacles stand in front of the eyes, so on a turned head they shift as the bridge of the nose does.
    middle[0] = points[27, 0]
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    # A superellipse is a rounded rectangle. A lens also narrows towards the cheek.
    outwards, up = (np.sign(wave) * np.abs(wave) ** 0.6 for wave in (np.cos(angles), np.sin(angles)))
    x = eye_gap * (0.55 + (0.41 + 0.03 * up) * outwards) + thickness / 4
    y = 0.02 - (0.122 + thickness / 4) * up * (1 + 0.04 * outwards)
    return [middle + np.column_stack([side * x, y]) for side in (-1, 1)]


def _frame(overlay: Overlay, rims: list[Array], thickness: float) -> Array:
    """The rims, the bridge and the arms."""
    import numpy as np

    hinge, bridge_end = 3, 29
    start, end = rims[0][bridge_end], rims[1][bridge_end]
    along = np.linspace(0, 1, 9)[:, None]
    bridge = start + along * (end - start) - np.sin(np.pi * along) * (0, 0.012)

    arms = []
    for side, rim, temple in zip((-1, 1), rims, overlay.points[[0, 16]], strict=True):
        end_piece = rim[hinge] + (side * 0.025, 0)
        arms.append(np.array([rim[hinge], end_piece]))
        # The far arm of a turned head is hidden behind it.
        if side * (temple[0] - end_piece[0]) > 0:
            arms.append(np.array([end_piece, temple + np.array((side * 0.01, -0.04))]))
    closed_rims = [np.vstack([rim, rim[:1]]) for rim in rims]
    return overlay.lines([*closed_rims, bridge, *arms], thickness)
