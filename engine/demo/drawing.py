"""Draws faces of nobody, whose proportions change with age as a child's do."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ageaudit.engine.demo.canvas import Canvas, Colour, arc, curve, mirrored, mix
from ageaudit.engine.vision.decode import Pixels

_SKIN = np.array([(250, 216, 192), (232, 184, 150), (198, 143, 104), (148, 98, 68), (98, 63, 46)])
_HAIR = ((30, 24, 24), (58, 38, 28), (98, 62, 36), (146, 74, 38), (190, 148, 84))
_IRISES = ((62, 38, 24), (96, 62, 32), (78, 104, 72), (74, 112, 148))
_SHIRTS = ((196, 64, 62), (46, 108, 178), (52, 142, 108), (226, 176, 58), (118, 84, 168), (52, 62, 84))
_WALLS = ((186, 214, 232), (196, 224, 206), (214, 208, 234), (222, 226, 230), (170, 206, 212))
_INK, _WHITE = (26, 20, 22), (248, 246, 242)


@dataclass(frozen=True)
class Look:
    """Everything that decides one drawing."""

    age: float = 10
    seed: int = 0
    """Who it is: hair, eyes, build, and how early they mature."""
    tone: float = 0.3
    """From 0, the lightest skin, to 1, the darkest."""
    outfit: int = 0
    """Picks the shirt and the wall."""
    smile: float = 0.2
    glasses: bool = False
    roll: float = 0
    """Degrees clockwise."""
    width: float = 0.52
    """The face's width as a share of the picture's. The face is in the middle."""
    blur: float = 0
    """The standard deviation of the blur, in hundredths of the face's width."""
    noise: float = 0
    """The standard deviation of the grain, in grey levels."""
    light: float = 1
    """1 is well lit, and less is darker."""


def portrait(age: float = 10, seed: int = 0, *, size: int = 256, **look: Any) -> Pixels:
    """A drawn face in one call. Further keywords are the fields of `Look`."""
    return draw_face(Look(age=age, seed=seed, **look), size=size)


def draw_face(look: Look, *, size: int = 256) -> Pixels:
    """A square RGB portrait. The same look always gives the same pixels."""
    face = _Face(look, Canvas(size, look.width * size, look.roll))
    face.body()
    face.head()
    face.shading()
    face.eyes()
    face.nose_and_mouth()
    face.hair()
    if look.glasses:
        face.glasses()
    return _photograph(face.canvas.pixels, look)


def _photograph(pixels: Any, look: Look) -> Pixels:
    sigma = math.hypot(0.45, look.blur) * look.width * len(pixels) / 100
    pixels = cv2.GaussianBlur(pixels, (0, 0), sigma)
    if look.noise or look.light != 1:
        random = np.random.default_rng([look.seed, look.outfit, round(look.age * 100)])
        grain = random.standard_normal((*pixels.shape[:2], 1), np.float32) * look.noise
        pixels = (pixels * np.float32(look.light) + grain + 0.5).clip(0, 255)
    return np.asarray(pixels, np.uint8)


class _Face:
    """One face's proportions, and its parts from back to front. Lengths are in face widths, y down."""

    def __init__(self, look: Look, canvas: Canvas) -> None:
        random = np.random.default_rng(look.seed)
        self.look, self.canvas = look, canvas
        # Growth is quick at first and slow after the teens, and people of one age differ in it.
        years = look.age * random.normal(1, 0.07)
        grown = self.grown = (1 - math.exp(-max(years, 0) / 14)) / 0.83
        build = random.normal(0, 0.006, 5)
        self.eye_x = 0.215 - 0.012 * grown + build[0] / 2
        self.eye_y = -0.165 - 0.07 * grown
        self.eye_height = 0.052 - 0.021 * grown + build[1] / 4
        self.nose_y = 0.055 + 0.035 * grown + build[2]
        self.mouth_y = 0.2 + 0.06 * grown + build[2]
        self.chin = 0.43 + 0.14 * grown + build[3]
        self.cheek = 0.49 - 0.05 * grown + build[4]
        self.crown = -0.8 + 0.04 * grown
        self.skin: Colour = np.array([np.interp(look.tone * 4, range(5), channel) for channel in _SKIN.T])
        # Fair hair and light eyes go with light skin.
        self.hair_colour = _HAIR[int(random.random() * (1 + 4 * (1 - look.tone)))]
        self.iris = _IRISES[int(random.random() * (1 + 3 * (1 - look.tone)))]
        self.hair_length = random.choice([0, 0, 0.4, 0.75]) * min(0.25 + look.age / 8, 1)
        self.parting = random.uniform(-0.25, 0.25)

    def darker(self, share: float) -> Colour:
        return mix(self.skin, (44, 16, 14), share)

    def body(self) -> None:
        canvas, outfit = self.canvas, self.look.outfit + self.look.seed
        canvas.wall(_WHITE, _WALLS[outfit % len(_WALLS)])
        if self.hair_length:
            end = self.hair_length
            side = [(0.3, self.crown), (0.6, -0.5), (0.63, 0), (0.64, end), (0.3, end + 0.08)]
            canvas.fill(curve(mirrored(side)), mix(self.hair_colour, _INK, 0.25))
        neck, top, reach = 0.19 + 0.08 * self.grown, self.chin + 0.1 * self.grown, 0.75 + 0.35 * self.grown
        shirt = _SHIRTS[outfit % len(_SHIRTS)]
        shoulder = [(neck, top - 0.04), (reach, top + 0.16), (reach + 0.1, top + 1.2), (reach, top + 2)]
        canvas.fill(curve(mirrored(shoulder)), shirt)
        canvas.oval(0, top + 0.02, neck + 0.06, 0.2, mix(shirt, _INK, 0.25))
        canvas.fill(curve(mirrored([(neck, 0), (neck, top - 0.05), (neck, top + 0.2)])), self.darker(0.24))

    def head(self) -> None:
        for side in (-1, 1):
            self.canvas.oval(side * 0.5, self.eye_y + 0.12, 0.065, 0.125, self.darker(0.12))
            self.canvas.oval(side * 0.515, self.eye_y + 0.12, 0.025, 0.07, self.darker(0.3))
        outline = [
            (0.3, self.crown + 0.02),
            (0.5, -0.52),
            (0.495, -0.1),
            (self.cheek, self.chin - 0.28),
            (0.22 - 0.05 * self.grown, self.chin + 0.01),
        ]
        self.outline = curve(mirrored(outline))
        self.canvas.fill(self.outline, self.skin)

    def shading(self) -> None:
        grown, glow = self.grown, mix(self.skin, (255, 240, 225), 0.2)
        with self.canvas.softly(self.skin, within=self.outline) as soft:
            soft.stroke(self.outline, self.darker(0.3), 0.09)
            soft.oval(0, -0.45, 0.24, 0.08, glow)
            for side in (-1, 1):
                blush = mix(self.skin, (226, 92, 92), 0.26 - 0.18 * grown)
                soft.oval(side * 0.28, self.nose_y, 0.11, 0.075, blush)
                soft.oval(side * self.eye_x, self.eye_y - 0.02, 0.125, 0.07, self.darker(0.17 + 0.13 * grown))
                ridge = [(side * 0.07, self.eye_y), (side * 0.085, self.nose_y - 0.03)]
                soft.stroke(ridge, self.darker(0.1 + 0.16 * grown), 0.03)
                fold = [(side * 0.13, self.nose_y), (side * 0.23, self.mouth_y)]
                soft.stroke(fold, self.darker(0.04 + 0.24 * grown**2), 0.02)
            soft.stroke([(0, self.eye_y), (0, self.nose_y - 0.07)], glow, 0.05)
            soft.oval(0, self.nose_y + 0.015, 0.085, 0.025, self.darker(0.42))
            soft.oval(0, self.mouth_y + 0.1, 0.09, 0.018, self.darker(0.3))

    def eyes(self) -> None:
        canvas, y, height = self.canvas, self.eye_y, self.eye_height
        for side in (-1, 1):
            x = side * self.eye_x
            upper = arc(x, y + 0.008, 0.092, -height - 0.008)
            lower = arc(x, y + 0.008, 0.092, height * 0.65)
            canvas.fill([*upper, *lower[::-1]], mix(_WHITE, self.skin, 0.15))
            canvas.oval(x, y - 0.004, height * 0.5 + 0.02, height * 0.88, self.iris)
            canvas.oval(x, y - 0.004, height * 0.42, height * 0.42, _INK)
            canvas.oval(x + 0.014, y - 0.016, 0.005, 0.005, _WHITE)
            canvas.stroke(lower, self.darker(0.4), 0.006)
            canvas.stroke(upper, _INK, 0.014)
            brow = arc(x + side * 0.015, y - 0.105 + 0.015 * self.grown, 0.115, -0.032)
            colour = mix(self.skin, mix(self.hair_colour, _INK, 0.4), 0.55 + 0.4 * min(self.grown, 1))
            canvas.stroke(brow, colour, 0.018 + 0.018 * self.grown)

    def nose_and_mouth(self) -> None:
        canvas, smile = self.canvas, self.look.smile
        wing = 0.07 + 0.025 * self.grown
        canvas.stroke(arc(0, self.nose_y - 0.012, wing, 0.03), self.darker(0.34), 0.012)
        for side in (-1, 1):
            canvas.oval(side * wing * 0.55, self.nose_y, 0.02, 0.009, self.darker(0.7))
        half, y = 0.125 + 0.04 * self.grown + 0.055 * smile, self.mouth_y - 0.03 * smile
        top, bottom = 0.008 + 0.022 * smile, 0.008 + 0.022 * smile + 0.09 * max(smile - 0.4, 0)
        lips = mix(self.darker(0.2), (186, 70, 78), 0.45)
        canvas.fill([*arc(0, y, half, top - 0.034), *arc(0, y, half, bottom + 0.046)[::-1]], lips)
        gap = [*arc(0, y, half, top), *arc(0, y, half, bottom)[::-1]]
        canvas.fill(gap, _WHITE)
        canvas.stroke([*gap, gap[0]], self.darker(0.72), 0.01)

    def hair(self) -> None:
        bulk, line = 0.02 + 0.05 * min(self.look.age / 6, 1), self.crown + 0.25
        over = [(0.5, self.eye_y + 0.04), (0.5 + bulk, -0.35), (0.5 + bulk, -0.6), (0.26, self.crown - bulk)]
        fringe = [(-0.45, -0.42), (self.parting / 2 - 0.25, line + 0.04), (self.parting, line - 0.08)]
        fringe += [(self.parting / 2 + 0.25, line + 0.04), (0.45, -0.42)]
        self.canvas.fill(curve([*over, *((-x, y) for x, y in over[::-1]), *fringe]), self.hair_colour)
        shine = arc(0, self.crown + 0.1, 0.26, -0.075)
        self.canvas.stroke(shine[1:6], mix(self.hair_colour, _WHITE, 0.12), 0.022)

    def glasses(self) -> None:
        y = self.eye_y
        for side in (-1, 1):
            rim = [(0.05, y - 0.085), (0.39, y - 0.095), (0.37, y + 0.125), (0.07, y + 0.125)]
            self.canvas.stroke(curve([(side * x, y) for x, y in rim]), _INK, 0.022)
            self.canvas.stroke([(side * 0.385, y - 0.02), (side * 0.49, y - 0.035)], _INK, 0.022)
        self.canvas.stroke(arc(0, y - 0.01, 0.055, -0.02), _INK, 0.02)
