"""Colour spaces that a file names by their primaries and curve, and the conversion from them to sRGB."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Curve = Callable[[Floats], Floats]
"""From a stored value, 0 to 1, to linear light in which white is 1."""
Primaries = tuple[float, ...]
"""The x and y chromaticities of white, red, green and blue."""

HDR_WHITE = 203
"""The luminance of white paper in an HDR picture, in candelas a square metre (ITU-R BT.2408)."""
PIXELS_AT_ONCE = 2**16

_D65 = (0.3127, 0.3290)
_ILLUMINANT_C = (0.310, 0.316)
SRGB_PRIMARIES = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


class UnknownColours(Exception):
    """The file's values cannot be turned into colours. The message is the photo's reason."""


def srgb_curve(stored: Floats) -> Floats:
    return np.where(stored <= 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)


def power_curve(gamma: float) -> Curve:
    return lambda stored: stored**gamma


def _pq_curve(stored: Floats) -> Floats:
    """The perceptual quantiser of ITU-R BT.2100."""
    root = stored ** (1 / 78.84375)
    luminance = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
    return luminance / HDR_WHITE


def _hlg_curve(stored: Floats) -> Floats:
    """Hybrid log-gamma of ITU-R BT.2100, as light in the scene. White is stored as 0.75.

    The contrast that an HDR display adds is left out, so a grey card reads as it does in an sRGB photo.
    """
    bright = (np.exp((stored - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(stored <= 0.5, stored**2 / 3, bright) / 0.26496256


# The keys are the code points of ITU-T H.273, which HEIF, AVIF and PNG share. Code 2 means "unspecified".
_PRIMARIES: dict[int, Primaries] = {
    1: SRGB_PRIMARIES,
    2: SRGB_PRIMARIES,
    4: (*_ILLUMINANT_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),  # NTSC of 1953
    5: (*_D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),  # PAL
    6: (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070),  # NTSC
    7: (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070),  # SMPTE 240M
    8: (*_ILLUMINANT_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),  # film
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # cinema P3
    12: (*_D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # Display P3
    22: (*_D65, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077),  # EBU 3213
}
PQ, HLG = 16, 18
_CURVES: dict[int, Curve] = {
    # Viewers show a still picture that has one of the ordinary video curves as they show sRGB.
    **dict.fromkeys((1, 2, 6, 7, 11, 12, 13, 14, 15), srgb_curve),
    4: power_curve(2.2),
    5: power_curve(2.8),
    8: power_curve(1.0),
    PQ: _pq_curve,
    HLG: _hlg_curve,
}


@dataclass(frozen=True)
class ColourSpace:
    primaries: Primaries = SRGB_PRIMARIES
    curve: Curve = srgb_curve
    full_range: bool = True
    """False if black is stored as 16 and white as 235, as in video."""

    def to_srgb(self, rgb: NDArray[np.unsignedinteger]) -> NDArray[np.uint8]:
        """From 8-bit or 16-bit samples. What sRGB cannot show, such as HDR's highlights, is clipped."""
        levels = np.linspace(0, 255, np.iinfo(rgb.dtype).max + 1)
        black, white = (0, 255) if self.full_range else (16, 235)
        light_of = self.curve(((levels - black) / (white - black)).clip(0, 1)).astype(np.float32)
        matrix = _matrix_to_srgb(self.primaries).T.astype(np.float32)
        stored = rgb.reshape(-1, 3)
        converted = np.empty(stored.shape, np.uint8)
        # In parts, since a whole photo as floating-point numbers could take gigabytes.
        for start in range(0, len(stored), PIXELS_AT_ONCE):
            part = slice(start, start + PIXELS_AT_ONCE)
            light = light_of.take(stored[part])
            steps = (light @ matrix).clip(0, 1) * (len(_SRGB_OF_LIGHT) - 1) + 0.5
            converted[part] = _SRGB_OF_LIGHT.take(steps.astype(np.intp))
        return converted.reshape(rgb.shape)


SRGB = ColourSpace()
ADOBE_RGB = ColourSpace((*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), power_curve(563 / 256))
_SRGB_OF_LIGHT = (
    np.interp(np.linspace(0, 1, 2**14), srgb_curve(np.arange(256) / 255), np.arange(256))
    .round()
    .astype(np.uint8)
)


def from_code_points(primaries: int, curve: int, *, full_range: bool = True) -> ColourSpace:
    # Code 0 is reserved, and some encoders write it for "unspecified".
    primaries, curve = primaries or 2, curve or 2
    if primaries not in _PRIMARIES or curve not in _CURVES:
        raise UnknownColours(
            f"its colour space is not supported (primaries {primaries}, transfer {curve}); save it as sRGB"
        )
    return ColourSpace(_PRIMARIES[primaries], _CURVES[curve], full_range)


def _matrix_to_srgb(primaries: Primaries) -> Floats:
    return np.linalg.inv(_matrix_to_cones(SRGB_PRIMARIES)) @ _matrix_to_cones(primaries)


def _matrix_to_cones(primaries: Primaries) -> Floats:
    """From linear RGB to the eye's cone responses, once it has adapted to the white (Bradford's method)."""
    x, y = np.reshape(primaries, (4, 2)).T
    cones = _BRADFORD @ np.array([x, y, 1 - x - y])
    white, colours = cones[:, 0], cones[:, 1:]
    matrix: Floats = colours * np.linalg.solve(colours, white) / white[:, None]
    return matrix
