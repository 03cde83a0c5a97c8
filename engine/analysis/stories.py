"""Untangle found attributes: near-copies, stand-ins for another, and echoes of the error itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ageaudit.engine.analysis.columns import column
from ageaudit.engine.analysis.effects import Terms, terms_of
from ageaudit.engine.analysis.samples import Floats, Sample

NEAR_COPY = 0.8
"""The correlation, among photos of one age, from which two attributes tell one story."""

_KEPT = 0.5
"""An attribute that keeps less than this share of its effect beside another stands in for it."""

_BLOCK = 20_000


@dataclass(frozen=True)
class Found:
    attribute: str
    shape: str
    own: bool


@dataclass(frozen=True)
class Role:
    story: str
    adjusted: float
    stands_in_for: str | None


def is_own(attribute: str, provider: str) -> bool:
    """Whether the provider under test reported it. Older versions, `NAME@1`, are the same provider."""
    return attribute.startswith((f"{provider}.", f"{provider.partition('@')[0]}."))


class EchoDetector:
    """Tells whether an attribute is worked out from the estimate or the error, and so explains nothing."""

    def __init__(self, cases: pd.DataFrame) -> None:
        self._keys = []
        for name in ("absolute", "error", "estimate"):
            key = cases[name].to_numpy(dtype=float)
            order = np.argsort(key)[: np.count_nonzero(~np.isnan(key))]
            order = order[:: len(order) // _BLOCK + 1]
            self._keys.append((order, key[order]))

    def __call__(self, values: pd.Series) -> bool:
        return any(_traces(values.to_numpy()[order], key) for order, key in self._keys)


def _traces(values: Floats, key: Floats) -> bool:
    """Whether the values, in the key's order, draw a line, a step or a single arch."""
    known = np.isfinite(values)
    values, key = values[known], key[known]
    if len(values) < 20 or np.ptp(values) == 0 or np.ptp(key) == 0:
        return False
    steps = np.diff(values)
    moves = np.flatnonzero(np.abs(steps) > 1e-9 * np.maximum(np.abs(values[1:]), 1e-3))
    if len(moves) > 2:
        turns = np.count_nonzero(np.diff(np.sign(steps[moves])))
        return bool(turns <= 1 or abs(np.corrcoef(values, key)[0, 1]) > 0.999)
    # A threshold cuts between neighbours. A flag with a wide gap at its edge just has a great effect,
    # and one on a handful of photos can fall in a row by chance.
    gaps = np.diff(key)[moves]
    fewest = min(np.count_nonzero(values == values.min()), np.count_nonzero(values == values.max()))
    return bool(len(gaps) and fewest >= 5 and gaps.min() > 0 and gaps.max() <= 1.001)


def untangle(cases: pd.DataFrame, sample: Sample, found: Sequence[Found]) -> list[Role]:
    """Each finding's story, and its effect beside the findings that hold up by themselves."""
    if not found:
        return []
    gram, cross = _products(cases, sample, found)
    size = np.diag(gram)
    raw = cross / size
    alike = np.abs(gram) / np.sqrt(np.outer(size, size)) >= NEAR_COPY
    own = np.array([finding.own for finding in found])

    leads: list[int] = []
    lead_of, stories = {}, dict[str, str]()
    # Rounded, so that copies in other units tie and the first name leads.
    strength = np.round(cross * raw / (cross * raw).max(), 9)
    for index in sorted(range(len(found)), key=lambda i: (own[i], -strength[i], found[i].attribute)):
        lead_of[index] = next((lead for lead in leads if alike[index, lead]), index)
        if lead_of[index] == index:
            leads.append(index)
        # An attribute's line and curve stay together, in the story of the stronger.
        head = found[lead_of[index]].attribute
        stories.setdefault(found[index].attribute, stories.get(head, head))

    def beside(index: int, drivers: list[int]) -> tuple[float, int | None]:
        """The adjusted effect, and the driver that took most from it."""
        # What the provider reports may be a symptom of its mistake, so it explains away only its like.
        others = [i for i in drivers if i != lead_of[index] and own[i] <= own[index]]
        if not others:
            return raw[index], None
        inverse = np.linalg.pinv(gram[np.ix_(others, others)], hermitian=True)
        overlap = inverse @ gram[others, index]
        left = size[index] - overlap @ gram[others, index]
        effect = (cross[index] - overlap @ cross[others]) / left if left > 1e-6 * size[index] else 0.0
        taken = gram[others, index] * (inverse @ (cross[others] - effect * gram[others, index]))
        return effect, others[int(np.argmax(taken / cross[index]))]

    drivers: list[int] = []
    for index in leads:
        if beside(index, drivers)[0] / raw[index] >= _KEPT:
            drivers.append(index)
    # An early driver may have been a blend of later ones.
    for index in drivers[::-1]:
        if beside(index, drivers)[0] / raw[index] < _KEPT:
            drivers.remove(index)

    roles = []
    for index in range(len(found)):
        effect, rival = beside(index, drivers)
        displaced = rival is not None and lead_of[index] not in drivers and effect / raw[index] < _KEPT
        cause = found[rival].attribute if rival is not None and displaced else None
        roles.append(Role(stories[found[index].attribute], float(effect), cause))
    return roles


def _products(cases: pd.DataFrame, sample: Sample, found: Sequence[Found]) -> tuple[Floats, Floats]:
    """The terms' weighted products with each other and with the outcome. A gap counts as the usual value."""
    # Single precision halves the one large array; the sums are taken in double, a block at a time.
    matrix = np.empty((len(found), len(sample)), dtype=np.float32)
    cross = np.empty(len(found))
    made: dict[str, Terms] = {}
    for index, finding in enumerate(found):
        if finding.attribute not in made:
            made = {finding.attribute: terms_of(sample, sample.take(column(cases, finding.attribute)))}
        term = made[finding.attribute].shapes[finding.shape]
        matrix[index] = np.sqrt(term.weight) * term.values
        cross[index] = (term.weight * term.values) @ term.outcome
    blocks = (matrix[:, start : start + _BLOCK].astype(float) for start in range(0, len(sample), _BLOCK))
    return sum((block @ block.T for block in blocks), np.zeros((len(found), len(found)))), cross
