"""How much one attribute moves an outcome among photos of the same age, with the subject as the unit.

The model is a weighted least-squares regression of the outcome on the attribute, with a fixed effect for
each age group. Age is partialled out of both first, which gives the same slope (the Frisch-Waugh-Lovell
theorem). Two tests judge the slope, and the more cautious one counts:

- A cluster-robust score test (Rotnitzky and Jewell, 1990) takes its variance from the subjects' own
  contributions. No single subject can then be significant, but a few low errors under a rare flag fool it.
- A model-based Wald test takes its variance from the spread at each age, with an exchangeable correlation
  among a subject's photos, as in GEE (Liang and Zeger, 1986). A rare flag cannot fool it, but one extreme
  error can.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from ageaudit.engine.stats.arrays import Floats, Mask
from ageaudit.engine.stats.multiple_testing import LEVEL
from ageaudit.engine.stats.samples import AgeAdjuster, Sample

Obstacle = Literal["no_values", "constant", "follows_age"]

SHAPES = ("linear", "curved")
_Z = NormalDist().inv_cdf(1 - LEVEL / 2)
_LEAST_VARIANCE_LEFT = 0.01
"""With less than this share of its variance left after age, an attribute is age by another name."""


@dataclass(frozen=True)
class Scale:
    """A flag is taken as it is, and a number in standard deviations from its mean."""

    is_flag: bool
    centre: float
    step: float


def scale_of(values: Floats) -> Scale:
    known = np.isfinite(values)
    values = values if known.all() else values[known]
    if ((values == 0) | (values == 1)).all():
        return Scale(is_flag=True, centre=0.0, step=1.0)
    return Scale(is_flag=False, centre=float(values.mean()), step=float(values.std()) or 1.0)


@dataclass(frozen=True)
class Effect:
    """`low` and `high` are NaN when the interval has no ends. All is NaN when nothing can be compared."""

    effect: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    explained: float = 0.0
    """The weighted sum of squares that the effect accounts for."""


@dataclass(frozen=True)
class Term:
    """One shape of an attribute, and the outcome, each less what age explains. A curve has no line in it."""

    values: Floats
    outcome: Floats
    weight: Floats


@dataclass(frozen=True)
class Terms:
    known: Mask
    scale: Scale
    shapes: dict[str, Term]
    obstacle: Obstacle | None = None
    """Why there is no linear term."""


def terms_of(sample: Sample, values: Floats, scale: Scale | None = None) -> Terms:
    """The shapes that can be tested, over the photos that have the attribute."""
    known = np.isfinite(values)
    scale = scale or scale_of(values)
    if not known.any():
        return Terms(known, scale, {}, "no_values")
    if values.min(where=known, initial=np.inf) == values.max(where=known, initial=-np.inf):
        return Terms(known, scale, {}, "constant")
    scaled = (values - scale.centre) / scale.step
    if known.all():
        adjust, outcome = sample.adjust, sample.adjusted
    else:
        scaled[~known] = 0.0
        adjust = sample.adjuster(sample.weight * known)
        outcome = adjust(sample.values)
    line = adjust(scaled)
    if not _has_variance_left(line, scaled, adjust):
        return Terms(known, scale, {}, "follows_age")
    shapes = {"linear": Term(line, outcome, adjust.weight)}
    if not scale.is_flag:
        projector = adjust.weight * line
        projector /= projector @ line
        square = scaled**2
        curve = adjust(square)
        curve -= (projector @ curve) * line
        if _has_variance_left(curve, square, adjust):
            # The outcome keeps its line. Taken out, one far photo could tilt it, and all the others
            # would then seem to agree on a bend.
            shapes["curved"] = Term(curve, outcome, adjust.weight)
    return Terms(known, scale, shapes)


def _has_variance_left(rest: Floats, whole: Floats, adjust: AgeAdjuster) -> bool:
    """Whether enough variance is left in the residual, `rest`, for a slope to mean anything."""
    weighted = adjust.weight * whole
    total = weighted @ whole
    variance = total - weighted.sum() ** 2 / adjust.weight.sum()
    return bool(weighted @ rest > max(_LEAST_VARIANCE_LEFT * variance, 1e-12 * total))


def estimate_effect(sample: Sample, term: Term | None) -> Effect:
    """The slope of the outcome on one term, with its 95% interval and two-sided p-value.

    The p-value is the larger of the two tests'. The interval holds every slope that either test accepts.
    """
    if term is None:
        return Effect()
    weighted = term.weight * term.values
    scores, information = (
        sample.by_subject(weighted * term.outcome),
        sample.by_subject(weighted * term.values),
    )
    score, total_information = float(scores.sum()), float(information.sum())
    effect = score / total_information

    spread, correlation = sample.noise
    by_photo = weighted * spread
    by_subject = sample.by_subject(by_photo)
    model_error = math.sqrt(
        (1 - correlation) * (by_photo @ by_photo) + correlation * (by_subject @ by_subject)
    )
    z = min(abs(score) / model_error, _score_z(scores))

    half_width = _Z * model_error / total_information
    if sample.is_rate:
        # Wilson's bound for no events: both tests take a few photos that all agree as certain.
        # It stops short of a zero that the tests reject.
        wilson = 100 * _Z**2 / (total_information**2 / float(information @ information) + _Z**2)
        half_width = max(half_width, min(wilson, abs(effect) * _Z / z) if z > _Z else wilson)
    below, above = _score_interval(scores - effect * information, information)
    low, high = effect + np.minimum(below, -half_width), effect + np.maximum(above, half_width)
    return Effect(effect, float(low), float(high), math.erfc(z / math.sqrt(2)), score * effect)


def _score_z(scores: Floats) -> float:
    """The score test's statistic: the smaller of those with and without the subject who helps it most."""
    total, squares = float(scores.sum()), float(scores @ scores)
    best = float(scores.max() if total > 0 else -scores.min())
    if abs(total) <= best or squares - best**2 <= 1e-12 * squares:
        return 0.0
    return min(abs(total) / math.sqrt(squares), (abs(total) - best) / math.sqrt(squares - best**2))


def _score_interval(residuals: Floats, information: Floats) -> tuple[float, float]:
    """The score test inverted, as in Fieller's method: the offsets from the estimate that it accepts."""
    a = float(information.sum() ** 2 - _Z**2 * (information @ information))
    if a <= 0:
        return math.nan, math.nan
    b = _Z**2 * float(residuals @ information)
    root = math.sqrt(b**2 + a * _Z**2 * float(residuals @ residuals))
    return (-b - root) / a, (-b + root) / a


def flag_effect(sample: Sample, flag: Floats) -> Effect:
    """The photos with a flag against the others of the same age."""
    return estimate_effect(sample, terms_of(sample, flag).shapes.get("linear"))
