"""How much one attribute moves an outcome among photos of the same age.

The model is a linear mixed model: the outcome on the attribute, with a fixed effect for each age group and a
random intercept for each subject, fitted by generalised least squares. So one person's photos are compared
with each other as well as with other people's. Age is partialled out of both sides first, which gives the
same slope (the Frisch-Waugh-Lovell theorem).

A slope's standard error can be had in two ways, and the more cautious one always counts:

- The model-based one comes from the spread at each age and the correlation among a subject's photos. A few
  low errors under a rare flag cannot fool it, but one extreme error can, and so can a wrong model.
- The cluster-robust, or sandwich, one comes from the subjects' own contributions (Liang and Zeger, 1986). It
  needs no model of the noise, but it does need many subjects.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Literal

import numpy as np

from ageaudit.engine.stats.arrays import Floats, Mask
from ageaudit.engine.stats.multiple_testing import LEVEL
from ageaudit.engine.stats.saddlepoint import normal_p
from ageaudit.engine.stats.samples import Fit, Sample

Obstacle = Literal["no_values", "constant", "follows_age"]

SHAPES = ("linear", "curved")
FEWEST_SUBJECTS = 5
"""An effect that fewer subjects carry than this, by Kish's effective number, is not tested."""
POWER = 0.8
"""An effect counts as detectable if this share of such studies would find it."""

_Z = NormalDist().inv_cdf(1 - LEVEL / 2)
_BEYOND_DOUBT = 6.0
"""So many standard errors, by both of the interval's tests, leave a sharper test nothing to decide."""
_QUICK_LOOK = 100
"""So many values nearly always show that a column is no flag."""
_LEAST_VARIANCE_LEFT = 0.01
"""With less than this share of its variance left after age, an attribute is age by another name."""


@dataclass(frozen=True)
class Scale:
    """A flag is taken as it is, and a number in standard deviations from its mean."""

    is_flag: bool
    centre: float
    step: float

    def scaled(self, values: Floats) -> Floats:
        if self.is_flag:
            return values
        scaled = values - self.centre
        scaled /= self.step
        return scaled


def scale_of(values: Floats) -> Scale:
    present = known_values(values, np.isfinite(values))
    if all(((part == 0) | (part == 1)).all() for part in (present[:_QUICK_LOOK], present)):
        return Scale(is_flag=True, centre=0.0, step=1.0)
    centre = float(present.mean())
    deviations = present - centre
    return Scale(is_flag=False, centre=centre, step=math.sqrt(deviations @ deviations / len(present)) or 1.0)


def known_values(values: Floats, known: Mask) -> Floats:
    """`values[known]`, but quicker."""
    return values if known.all() else values.take(np.flatnonzero(known))


@dataclass(frozen=True)
class Effect:
    """`low` and `high` are NaN when the interval has no ends, and `p` when too few subjects carry the effect.

    All is NaN when nothing can be compared.
    """

    effect: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    explained: float = 0.0
    """The weighted sum of squares that the effect accounts for."""

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0

    def is_within(self, margin: float) -> bool:
        """Whether the whole interval is nearer to zero than the margin: a test of equivalence."""
        return -margin < self.low and self.high < margin

    def detectable(self, tests: int) -> float:
        """The minimum detectable effect (Bloom, 1995), if it is the only real one among so many tests."""
        standard_error = (self.high - self.low) / (2 * _Z)
        normal = NormalDist()
        return (normal.inv_cdf(1 - LEVEL / (2 * max(tests, 1))) + normal.inv_cdf(POWER)) * standard_error


@dataclass(frozen=True)
class Term:
    """One column of the regression, less what age and any term `beside` it explain."""

    fit: Fit
    values: Floats
    contrast: Floats
    """What each photo's outcome is multiplied by, on the way to the slope."""
    beside: "Term | None" = None

    @property
    def outcome(self) -> Floats:
        return self.fit.outcome

    @property
    def weight(self) -> Floats:
        """0 for a photo that lacks the attribute."""
        return self.fit.model.weight

    @cached_property
    def information(self) -> float:
        return float(self.contrast @ self.values)

    def slope_of(self, values: Floats) -> float:
        return float(self.contrast @ values) / self.information

    def without(self, other: "Term") -> "Term | None":
        """This term beside another one of the same fit, or None if that explains nearly all of it."""
        slope = other.slope_of(self.values)
        rest = Term(
            self.fit, self.values - slope * other.values, self.contrast - slope * other.contrast, other
        )
        return rest if rest.information > _LEAST_VARIANCE_LEFT * self.information else None


def term_of(fit: Fit, values: Floats, beside: Term | None = None) -> Term | None:
    """The term for these finite values, or None if too little is left of them to give a slope."""
    model, term = fit.model, _partialled(fit, values, beside)
    total = model.sum_of_squares(values)
    variance = total - float(model.weight @ values) ** 2 / model.total_weight
    left = model.sum_of_squares(term.values)
    return term if left > max(_LEAST_VARIANCE_LEFT * variance, 1e-12 * total) else None


def _partialled(fit: Fit, values: Floats, beside: Term | None) -> Term:
    if beside is not None:
        explained = beside.slope_of(values) * beside.values
        values = np.subtract(values, explained, out=explained)
    return Term(fit, *fit.model.adjust(values), beside)


@dataclass(frozen=True)
class Terms:
    known: Mask
    scale: Scale
    shapes: dict[str, Term]
    obstacle: Obstacle | None = None
    """Why there is no linear term."""


def terms_of(sample: Sample, values: Floats, scale: Scale | None = None) -> Terms:
    """A line, and a square beside it, over the photos that have the attribute, if they can be tested."""
    known = np.isfinite(values)
    present = known_values(values, known)
    scale = scale or scale_of(present)
    if not len(present):
        return Terms(known, scale, {}, "no_values")
    if present.min() == present.max():
        return Terms(known, scale, {}, "constant")
    scaled = scale.scaled(values)
    if len(present) < len(values):
        scaled = values.copy() if scale.is_flag else scaled
        scaled[np.flatnonzero(~known)] = 0.0
    fit = sample.fit(known)
    line = term_of(fit, scaled)
    if line is None:
        return Terms(known, scale, {}, "follows_age")
    curve = None if scale.is_flag else term_of(fit, scaled**2, beside=line)
    return Terms(known, scale, {"linear": line} if curve is None else {"linear": line, "curved": curve})


@dataclass(frozen=True)
class _Slope:
    """The slope of the outcome on a term, with each subject's part in it.

    The outcome keeps the effect of any term beside this one. Were a line taken out of it, one far photo could
    tilt that line, and all the others would then seem to agree on a bend.
    """

    value: float
    scores: Floats
    """Each subject's part of the slope."""
    leverage: Floats
    """Each subject's share of the information. They add up to one."""
    noise_weights: Floats
    """What each photo's standardised error is multiplied by, up to a constant."""
    model_error: float

    @cached_property
    def residuals(self) -> Floats:
        """Each subject's pull on the slope, once it is fitted. They add up to zero."""
        return self.scores - self.value * self.leverage

    @cached_property
    def effective_subjects(self) -> float:
        return 1 / float(self.leverage @ self.leverage)


def _slope(sample: Sample, term: Term) -> _Slope:
    noise = sample.noise
    leverage = sample.by_subject(term.contrast, term.values)
    information = float(leverage.sum())
    leverage /= information
    scores = sample.by_subject(term.contrast, term.outcome)
    scores /= information
    value = float(scores.sum())
    by_photo = term.contrast * noise.spread
    by_subject = sample.by_subject(by_photo)
    variance = (1 - noise.correlation) * (by_photo @ by_photo) + noise.correlation * (by_subject @ by_subject)
    return _Slope(value, scores, leverage, by_photo, math.sqrt(variance) / information)


def estimate_effect(sample: Sample, term: Term | None, *, test: bool = True) -> Effect:
    """The slope of the outcome on one term, with its 95% interval and, if `test`, its two-sided p-value.

    The interval holds every slope that a model-based Wald test or a cluster-robust score test accepts. Unless
    both reject zero at 5%, the p-value is the larger of theirs. If they do, `_sharp_p` says how sure the
    effect is. So a p-value under 5% needs all of these tests, and stays valid.
    """
    if term is None:
        return Effect()
    slope = _slope(sample, term)
    z = min(abs(slope.value) / slope.model_error, _score_z(slope.scores))
    half_width = _Z * slope.model_error
    if sample.is_rate:
        # Both tests take a few photos that all agree as certain, so a rate has a least width. That stops
        # short of a zero that the tests reject.
        wilson = no_event_bound(slope.effective_subjects)
        half_width = max(half_width, min(wilson, abs(slope.value) * _Z / z) if z > _Z else wilson)
    below, above = _score_interval(slope)
    effect = Effect(
        effect=slope.value,
        low=slope.value + float(np.minimum(below, -half_width)),
        high=slope.value + float(np.maximum(above, half_width)),
        explained=slope.value**2 * term.information,
    )
    if not test or slope.effective_subjects < FEWEST_SUBJECTS:
        return effect
    if z <= _Z or not effect.excludes_zero:
        return replace(effect, p=max(normal_p(z), LEVEL))
    if z > _BEYOND_DOUBT:
        return replace(effect, p=normal_p(z))
    return replace(effect, p=_sharp_p(sample, term, slope))


def no_event_bound(subjects: float) -> float:
    """The upper end of Wilson's interval (1927), as a percentage, when none of the subjects has the event."""
    return 100 * _Z**2 / (subjects + _Z**2)


def _sharp_p(sample: Sample, term: Term, slope: _Slope) -> float:
    """The p-value of the slope that weighs each age by its precision, which is the more powerful test.

    It is the larger of two: the model-based one with a saddlepoint tail, and that of a cluster-robust Wald
    test. A rate is not reweighted, since its most precise ages are those at which nothing happens.
    """
    direction = slope.value
    if not sample.is_rate:
        fit = sample.fit(term.weight > 0, by_precision=True)
        beside = term.beside and _partialled(fit, term.beside.values, None)
        slope = _slope(sample, _partialled(fit, term.values, beside))
    if slope.value * direction <= 0:
        return 1.0
    model_p = sample.noise.distribution.p_value(slope.value / slope.model_error, slope.noise_weights)
    robust_error = math.sqrt(slope.residuals @ slope.residuals)
    return max(model_p, normal_p(slope.value / robust_error) if robust_error else 0.0)


def _score_z(scores: Floats) -> float:
    """The score test's statistic: the lesser of those with and without the subject who helps most."""
    total, squares = float(scores.sum()), float(scores @ scores)
    best = float(scores.max() if total > 0 else -scores.min())
    if abs(total) <= best or squares - best**2 <= 1e-12 * squares:
        return 0.0
    return min(abs(total) / math.sqrt(squares), (abs(total) - best) / math.sqrt(squares - best**2))


def _score_interval(slope: _Slope) -> tuple[float, float]:
    """The offsets from the slope that a cluster-robust score test accepts (Rotnitzky and Jewell, 1990).

    The test is inverted as in Fieller's method. With too few subjects it accepts any slope, and gives NaN.
    """
    quadratic = 1 - _Z**2 / slope.effective_subjects
    if quadratic <= 0:
        return math.nan, math.nan
    linear = _Z**2 * float(slope.residuals @ slope.leverage)
    root = math.sqrt(linear**2 + quadratic * _Z**2 * float(slope.residuals @ slope.residuals))
    return (-linear - root) / quadratic, (-linear + root) / quadratic


def flag_effect(sample: Sample, flag: Floats, *, test: bool = True) -> Effect:
    """The photos with a flag against the others of the same age."""
    return estimate_effect(sample, terms_of(sample, flag).shapes.get("linear"), test=test)
