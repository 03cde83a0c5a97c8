"""A mean face: the 68 landmarks in dlib's order, symmetric, in the proportions of an older child."""

import numpy as np

# Index: (index of its mirror image, x, y, depth), in hundredths of the face's square and from its centre.
# x runs to the photo's right, y down, and depth away from the camera.
# fmt: off
_HALF = {
    # jaw, from the ear to the chin
    0: (16, -49, -22, 46), 1: (15, -48, -9, 45), 2: (14, -46, 3, 44), 3: (13, -44, 15, 41),
    4: (12, -39, 26, 35), 5: (11, -31, 36, 27), 6: (10, -22, 44, 18), 7: (9, -12, 50, 9), 8: (8, 0, 52, 6),
    # brow, from its outer end
    17: (26, -40, -29, 13), 18: (25, -34, -34, 7), 19: (24, -26, -36, 3), 20: (23, -17, -35, 0),
    21: (22, -8, -32, -2),
    # nose: its ridge, then its base
    27: (27, 0, -22, 0), 28: (28, 0, -14, -5), 29: (29, 0, -6, -10), 30: (30, 0, 3, -15),
    31: (35, -9, 8, -2), 32: (34, -5, 9, -5), 33: (33, 0, 11, -6),
    # eye, from its outer corner over the top
    36: (45, -30, -21, 10), 37: (44, -24, -24, 6), 38: (43, -18, -24, 5),
    39: (42, -12, -20, 6), 40: (47, -18, -19, 6), 41: (46, -25, -19, 7),
    # lips: the outer line, then the inner
    48: (54, -18, 22, 6), 49: (53, -11, 20, 0), 50: (52, -5, 18, -4), 51: (51, 0, 19, -4),
    57: (57, 0, 31, -2), 58: (56, -5, 31, -1), 59: (55, -11, 28, 1),
    60: (64, -15, 22, 5), 61: (63, -5, 22, -2), 62: (62, 0, 23, -3),
    66: (66, 0, 25, -2), 67: (65, -5, 25, -1),
}
# fmt: on

MEAN_FACE = np.zeros((68, 3))
for _index, (_mirror, _x, _y, _depth) in _HALF.items():
    MEAN_FACE[[_index, _mirror]] = np.array([(_x, _y, _depth), (-_x, _y, _depth)]) / 100

FEATURES = slice(17, 68)
"""Brows, nose, eyes and mouth: everything but the jaw."""
LEFT_EYE, RIGHT_EYE = slice(36, 42), slice(42, 48)
"""As the photo is seen."""
