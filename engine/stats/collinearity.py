"""Collinearity and confounding among the attributes that were found to go with an outcome.

Highly correlated attributes form a cluster. The clusters' heads enter one multiple regression by forward
selection and backward elimination. One whose slope then shrinks by over half is taken to be confounded: the
change-in-estimate criterion (Greenland, 1989).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ageaudit.engine.stats.arrays import Floats
from ageaudit.engine.stats.effects import Terms, terms_of
from ageaudit.engine.stats.samples import Sample

NEAR_COPY = 0.8
"""The correlation, among photos of one age, from which two attributes are in one cluster."""

_KEPT = 0.5
"""An attribute that keeps less than this share of its effect beside another stands in for it."""

_BLOCK = 20_000


@dataclass(frozen=True)
class Found:
    attribute: str
    shape: str
    own: bool

    @property
    def precedence(self) -> tuple[bool, bool]:
        """A finding explains away only those of its own precedence or a later one.

        What the provider reports may be a symptom of its mistake, and a curve's two arms may be two
        causes: blur lowers a face's contrast and glasses raise it.
        """
        return self.own, self.shape == "curved"


@dataclass(frozen=True)
class Role:
    head: str
    """The attribute that heads its cluster of near-copies, which may be itself."""
    adjusted: float
    """Its effect in a multiple regression with the findings that hold up."""
    stands_in_for: str | None
    """The finding that confounds it, if one does."""


@dataclass(frozen=True)
class _Adjusted:
    """One finding's effect with others in the model."""

    effect: float
    kept: float
    """The share of its own effect that is left."""
    rival: int | None
    """The finding that took most from it."""


@dataclass(frozen=True)
class _Regression:
    found: Sequence[Found]
    gram: Floats
    """The weighted products of the terms with each other: X'WX."""
    cross: Floats
    """Their weighted products with the outcome: X'Wy."""

    def leads(self) -> dict[int, int]:
        """Each finding's lead among its near-copies, in order of precedence and then strength."""
        size = np.diag(self.gram)
        alike = np.abs(self.gram) / np.sqrt(np.outer(size, size)) >= NEAR_COPY
        # Rounded, so that copies in other units tie and the first name leads.
        ranks = [
            (finding.precedence, -float(f"{explained:.6g}"), finding.attribute)
            for finding, explained in zip(self.found, self.cross**2 / size, strict=True)
        ]
        leads: dict[int, int] = {}
        for index in sorted(range(len(ranks)), key=ranks.__getitem__):
            leads[index] = next((lead for lead in leads.values() if alike[index, lead]), index)
        return leads

    def beside(self, index: int, retained: list[int]) -> _Adjusted:
        others = [
            i for i in retained if i != index and self.found[i].precedence <= self.found[index].precedence
        ]
        size, cross, shared = self.gram[index, index], self.cross[index], self.gram[others, index]
        if not others:
            return _Adjusted(cross / size, 1.0, None)
        inverse = np.linalg.pinv(self.gram[np.ix_(others, others)], hermitian=True)
        left = size - shared @ inverse @ shared
        effect = (cross - shared @ inverse @ self.cross[others]) / left if left > 1e-6 * size else 0.0
        taken = shared * (inverse @ (self.cross[others] - effect * shared))
        return _Adjusted(effect, effect * size / cross, others[int(np.argmax(taken / cross))])

    def retained(self, leads: list[int]) -> list[int]:
        """The findings that hold up beside one another."""
        retained: list[int] = []
        for index in leads:
            if self.beside(index, retained).kept >= _KEPT:
                retained.append(index)
        # An early choice may have been a blend of later ones.
        for index in retained[::-1]:
            if self.beside(index, retained).kept < _KEPT:
                retained.remove(index)
        return retained


def adjust_for_each_other(
    sample: Sample, values_of: Callable[[str], Floats], found: Sequence[Found]
) -> list[Role]:
    """Each finding's cluster, and its effect beside the findings that hold up by themselves."""
    regression = _Regression(found, *_products(sample, values_of, found))
    leads = regression.leads()
    retained = regression.retained([index for index, lead in leads.items() if index == lead])
    head_of: dict[str, str] = {}
    for index, lead in leads.items():
        # An attribute's line and curve stay together, in the cluster of the stronger.
        head = found[lead].attribute
        head_of.setdefault(found[index].attribute, head_of.get(head, head))
    order = list(leads)

    def role(index: int) -> Role:
        lead, own_head = leads[index], head_of[found[index].attribute]
        if lead not in retained:
            # Stronger findings are asked first: weak ones can take much from anything that they blend into.
            for rivals in ([i for i in retained if order.index(i) < order.index(lead)], retained):
                beside = regression.beside(index, rivals)
                if beside.rival is not None and beside.kept < _KEPT:
                    cause = head_of[found[beside.rival].attribute]
                    return Role(own_head, float(beside.effect), None if cause == own_head else cause)
        return Role(
            own_head, float(regression.beside(index, [i for i in retained if i != lead]).effect), None
        )

    return [role(index) for index in range(len(found))]


def _products(
    sample: Sample, values_of: Callable[[str], Floats], found: Sequence[Found]
) -> tuple[Floats, Floats]:
    """The terms' weighted products with each other and with the outcome. A gap counts as the usual value."""
    # Single precision halves the one large array; the sums are taken in double, a block at a time.
    matrix = np.empty((len(found), len(sample)), dtype=np.float32)
    cross = np.empty(len(found))
    made: dict[str, Terms] = {}
    for index, finding in enumerate(found):
        if finding.attribute not in made:
            made = {finding.attribute: terms_of(sample, values_of(finding.attribute))}
        term = made[finding.attribute].shapes[finding.shape]
        matrix[index] = term.fit.model.whiten(term.values)
        cross[index] = term.contrast @ term.outcome
    blocks = (matrix[:, start : start + _BLOCK].astype(float) for start in range(0, len(sample), _BLOCK))
    return sum((block @ block.T for block in blocks), np.zeros((len(found), len(found)))), cross
