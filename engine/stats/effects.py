"""How much one attribute moves an outcome among photos of the same age, with the subject as the unit.

The effect is a weighted least-squares slope. Two tests judge it, and the more cautious one counts.
The score test takes its variance from the subjects' own contributions, so no single subject can be
significant, but a few low errors under a rare flag fool it. The model test takes its variance from
the spread at each age, which those cannot fool and one extreme error can.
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
_LEAST_FREE = 0.01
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
    if not _is_free(line, scaled, adjust):
        return Terms(known, scale, {}, "follows_age")
    shapes = {"linear": Term(line, outcome, adjust.weight)}
    if not scale.is_flag:
        lever = adjust.weight * line
        lever /= lever @ line
        square = scaled**2
        curve = adjust(square)
        curve -= (lever @ curve) * line
        if _is_free(curve, square, adjust):
            # The outcome keeps its line. Taken out, one far photo could tilt it, and all the others
            # would then seem to agree on a bend.
            shapes["curved"] = Term(curve, outcome, adjust.weight)
    return Terms(known, scale, shapes)


def _is_free(rest: Floats, whole: Floats, adjust: AgeAdjuster) -> bool:
    weighted = adjust.weight * whole
    total = weighted @ whole
    variance = total - weighted.sum() ** 2 / adjust.weight.sum()
    return bool(weighted @ rest > max(_LEAST_FREE * variance, 1e-12 * total))


def estimate_effect(sample: Sample, term: Term | None) -> Effect:
    if term is None:
        return Effect()
    lever = term.weight * term.values
    scores, sizes = sample.by_subject(lever * term.outcome), sample.by_subject(lever * term.values)
    score, size = float(scores.sum()), float(sizes.sum())
    effect = score / size

    spread, shared = sample.noise
    lever *= spread
    together = sample.by_subject(lever)
    model_error = math.sqrt((1 - shared) * (lever @ lever) + shared * (together @ together))
    z = min(abs(score) / model_error, _score_z(scores))

    reach = _Z * model_error / size
    if sample.is_rate:
        # Wilson's bound for no events: both tests take a few photos that all agree as certain.
        # It stops short of a zero that the tests reject.
        unseen = 100 * _Z**2 / (size**2 / float(sizes @ sizes) + _Z**2)
        reach = max(reach, min(unseen, abs(effect) * _Z / z) if z > _Z else unseen)
    below, above = _score_interval(scores - effect * sizes, sizes)
    low, high = effect + np.minimum(below, -reach), effect + np.maximum(above, reach)
    return Effect(effect, float(low), float(high), math.erfc(z / math.sqrt(2)), score * effect)


def _score_z(scores: Floats) -> float:
    """The score test's statistic: the smaller of those with and without the subject who helps it most."""
    total, squares = float(scores.sum()), float(scores @ scores)
    best = float(scores.max() if total > 0 else -scores.min())
    if abs(total) <= best or squares - best**2 <= 1e-12 * squares:
        return 0.0
    return min(abs(total) / math.sqrt(squares), (abs(total) - best) / math.sqrt(squares - best**2))


def _score_interval(residuals: Floats, sizes: Floats) -> tuple[float, float]:
    """How far from the estimate the score test accepts an effect: the roots of a quadratic."""
    a = float(sizes.sum() ** 2 - _Z**2 * (sizes @ sizes))
    if a <= 0:
        return math.nan, math.nan
    b = _Z**2 * float(residuals @ sizes)
    root = math.sqrt(b**2 + a * _Z**2 * float(residuals @ residuals))
    return (-b - root) / a, (-b + root) / a


def flag_effect(sample: Sample, flag: Floats) -> Effect:
    """The photos with a flag against the others of the same age."""
    return estimate_effect(sample, terms_of(sample, flag).shapes.get("linear"))
