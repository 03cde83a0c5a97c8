"""Skin tone: the paper's SSD, FCE and von Luschan tile, and the apparent tone of cheeks and nose."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from ageaudit.engine.attributes import Value
from ageaudit.engine.vision.copies import overview, working_copy
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.landmarks import Head
from ageaudit.engine.vision.raster import Array, grey_of, hull_mask, inside


def _lab(colours: Array) -> Array:
    row = np.asarray(colours, np.float32).reshape(1, -1, 3) / 255
    return cv2.cvtColor(row, cv2.COLOR_RGB2Lab).reshape(-1, 3)


def _chart(tiles: str) -> Array:
    """The Lab colours of a chart's tiles, given as hexadecimal sRGB."""
    return _lab(np.frombuffer(bytes.fromhex(tiles), np.uint8))


VON_LUSCHAN = _chart("""
    f4f2f5 ecebe9 faf9f7 fdfbe6 fdf6e6 fef7e5 faf0ef f3eae5 f4f1ea fbfcf4 fcf8ed fef6e1
    fff9e1 fff9e1 f1e7c3 efe2ad e0d293 f2e297 ebd69f ebd985 e3c467 e1c16a dfc17b deb877
    c7a464 bc9762 9c6b43 8e583e 794d30 643116 653020 603121 573229 402015 312529 1b1c2e
""")
VON_LUSCHAN_GROUPS = ((1, 5), (6, 10), (11, 15), (16, 21), (22, 28), (29, 36))
MONK = _chart("f6ede4 f3e7db f7ead0 eadaba d7bd96 a07e56 825c43 604134 3a312a 292420")
FEW_PIXELS = 500
"""If SSD keeps fewer pixels than this, it looks again at a larger copy."""


def ssd(picture: Picture) -> dict[str, Value]:
    """The mean of the pixels that are on Otsu's brighter side and pass a fixed colour gate."""
    pixels = overview(picture)
    colour, kept = _gated_mean(pixels)
    # On dark skin the gate may keep only specks, which a small copy skips or averages away.
    for side in (0, 1024):
        if kept < FEW_PIXELS and (larger := working_copy(picture, side)).size > pixels.size:
            pixels = larger
            colour, kept = _gated_mean(pixels)
    return _channels("skin.ssd", colour) if kept else {}


def _gated_mean(rgb: Array) -> tuple[Sequence[float], int]:
    keep: Array = cv2.threshold(grey_of(rgb), 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1]
    keep &= cv2.inRange(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb), (0, 140, 90), (255, 170, 120))
    # Hue is the slowest to work out, so it is done only where some pixel is left.
    left, top, width, height = cv2.boundingRect(keep)
    if width:
        region = np.s_[top : top + height, left : left + width]
        rgb, keep = rgb[region], keep[region]
        keep &= cv2.inRange(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV), (0, 0, 0), (170, 255, 255))
    return cv2.mean(rgb, keep)[:3], cv2.countNonZero(keep)


def skin(head: Head) -> dict[str, Value]:
    """FCE with its von Luschan tile, and the apparent tone."""
    values: dict[str, Value] = {}
    face = inside(head.rgb, hull_mask(head.points, head.rgb.shape))
    if face.size:
        colour = dominant_colour(face)
        tile = _nearest(VON_LUSCHAN, _lab(colour)[0])
        group = next(f"{first}-{last}" for first, last in VON_LUSCHAN_GROUPS if tile <= last)
        values |= _channels("skin.fce", colour.tolist())
        values |= {"skin.von_luschan": float(tile), "skin.von_luschan_group": group}
    cheeks = inside(head.rgb, hull_mask(_cheeks_and_nose(head.points), head.rgb.shape))
    if cheeks.size:
        # The median passes over highlights, nostrils and the rims of glasses.
        tone = np.sort(_lab(cheeks).T)[:, len(cheeks) // 2]
        lightness, a, b = tone.tolist()
        values |= {
            "skin.lightness": lightness,
            "skin.hue": math.degrees(math.atan2(b, a)),
            # A bluish cast would flip the angle's sign, and make light skin read as the darkest.
            "skin.ita": math.degrees(math.atan2(lightness - 50, max(b, 0))),
            "skin.monk": float(_nearest(MONK, tone)),
        }
    return values


def dominant_colour(colours: Array) -> Array:
    """The heaviest of three k-means clusters, started from the darkest, middle and lightest thirds.

    Clustering the thousand or so filled cells of a histogram costs a fraction of clustering the pixels.
    """
    totals = _histogram(colours)
    counts = totals[3]
    cells = totals / counts
    third_of = ((counts.cumsum() - counts / 2) * 3 / len(colours)).astype(np.intp)
    members = third_of == np.arange(3)[:, None]
    for _ in range(100):
        sums = (members @ totals.T).tolist()
        closeness = np.array([_closeness_weights(*cluster) for cluster in sums]) @ cells
        nearest = closeness == closeness.max(axis=0)
        if nearest.tobytes() == members.tobytes():
            break
        members = nearest
    *channels, count = max(sums, key=lambda cluster: cluster[3])
    return np.array([total / count for total in channels])


def _closeness_weights(red: float, green: float, blue: float, count: float) -> tuple[float, ...]:
    """For a cluster with these sums, the weights of a colour's red, green and blue, and a constant.

    The nearest centre c to a colour x has the largest x.c - c.c/2, so one matrix product ranks every pair.
    """
    count = max(count, 1)
    red, green, blue = red / count, green / count, blue / count
    return red, green, blue, (red * red + green * green + blue * blue) / -2


def _histogram(colours: Array) -> Array:
    """A column for each filled cell, darkest first: its sums of red, green and blue, and its count.

    A face's clusters differ mostly in brightness, so the cells are thin that way and wide in hue.
    """
    channels = np.ascontiguousarray(colours.T)
    red, green, blue = channels.astype(np.int32)
    cell_of = (red + green + blue) >> 1
    for hue in ((red - green) >> 4, (blue - green) >> 4):
        hue -= hue.min()
        cell_of = cell_of * (hue.max() + 1) + hue
    cell_of = cell_of.astype(np.intp)
    counts = np.bincount(cell_of)
    filled = np.flatnonzero(counts > 0)
    return np.array([*(np.bincount(cell_of, channel)[filled] for channel in channels), counts[filled]])


def _cheeks_and_nose(points: Array) -> Array:
    """A band across the face from under the eyes to the nose's base, well inside the jaw line."""
    under_eyes = 0.7 * points[[36, 45]] + 0.3 * points[[4, 12]]
    beside_nose = 0.55 * points[[2, 14]] + 0.45 * points[[31, 35]]
    return np.concatenate([under_eyes, beside_nose])


def _nearest(chart: Array, lab: Array) -> int:
    """The number of the chart's nearest tile, counted from 1."""
    return int(((chart - lab) ** 2).sum(axis=1).argmin()) + 1


def _channels(name: str, colour: Sequence[float]) -> dict[str, Value]:
    return dict(zip((f"{name}_red", f"{name}_green", f"{name}_blue"), colour, strict=True))
