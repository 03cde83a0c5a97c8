"""The worst combinations of conditions, searched for on half of the subjects and tested on the others."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ageaudit.engine.cases.columns import MOST_LEVELS, column, commonest_levels, is_category
from ageaudit.engine.cases.echoes import EchoDetector, is_own
from ageaudit.engine.cases.filters import Condition, meets
from ageaudit.engine.cases.frame import attribute_names
from ageaudit.engine.cases.groups import BAND_STARTS
from ageaudit.engine.cases.outcomes import Outcome, OutcomeSample, choosing_half, sample_of, thinned
from ageaudit.engine.cells import chance, number, percent, text, years
from ageaudit.engine.errors import AuditError
from ageaudit.engine.stats.age_ranges import flag_may_be_age
from ageaudit.engine.stats.arrays import Floats, Mask
from ageaudit.engine.stats.effects import Effect, flag_effect, scale_of
from ageaudit.engine.stats.intervals import FEW_SUBJECTS
from ageaudit.engine.stats.multiple_testing import LEVEL, benjamini_hochberg
from ageaudit.engine.tables.shared.age_doubts import MAY_BE_AGE
from ageaudit.engine.tables.shared.caveats import ASSOCIATION, independence
from ageaudit.engine.tables.shared.cuts import tail_conditions
from ageaudit.engine.tables.shared.outcome_table import OutcomeTable, outcome_cells
from ageaudit.engine.tables.shared.plain_words import against_others, condition_in_words
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.sentences import SYMPTOM, evidence, smallness
from ageaudit.engine.tables.shared.table import EFFECT, SUBJECTS, effect_cells
from ageaudit.engine.text import counted, listed

COLUMNS = (
    "slice", "conditions", "photos", "n", "subjects", "mae", "effect", "low", "high", "p", "q", "verdict",
    "own", "sentence", "rate", "unit", "outcome", "threshold",
)  # fmt: skip
MOST_CONDITIONS = 3
TAILS = (0.1, 0.25, 0.5)
"""A number is cut where these shares of the photos lie beyond, at either end."""

_BEAM = 24
_MOST_SEARCHED = 30_000
_LEAST_Z = 2.5
"""A slice that stands out less than this where it was picked would only weaken the others' test."""


@dataclass(frozen=True, kw_only=True)
class SlicesTable(OutcomeTable):
    """The worst combinations of up to three conditions, the confirmed ones first and worst first.

    `photos` counts all that meet the conditions. Every other figure comes from the subjects that the
    search never saw, and `effect` compares a slice's photos with the others of the same age. A slice on
    something that the provider reports itself is marked `own`.

    Args:
        outcome: `absolute`, `large`, `passed` or `no_estimate`, as in `findings` and with the same default.
        threshold: For the outcome `passed`, as in `findings`.
        legal_age: The age of adulthood.
        seed: Chooses which half of the subjects is searched.
        limit: The most slices for each provider.
    """

    seed: int = 0
    limit: int = 10

    keys = ("provider", *COLUMNS)
    columns = (
        text("slice"), text("verdict"), *EFFECT, number("n", "Held-out photos"), SUBJECTS,
        number("mae", "MAE", years), number("rate", "Rate", percent), number("q", "q", chance),
    )  # fmt: skip
    optional = ("subjects", "q", "n", "mae", "rate")
    empty = "No combination of conditions stands out."

    def rows(self, cases: pd.DataFrame, provider: str, discarded: int = 0) -> pd.DataFrame:
        if self.limit < 1:
            raise AuditError(f"Cannot list {self.limit} slices.", "Ask for 1 or more.")
        outcome = self.harm_for(cases)
        choosing = choosing_half(cases, seed=self.seed)
        held = sample_of(cases, outcome, among=~choosing)
        searched = thinned(
            cases, choosing & ~np.isnan(outcome.values(cases)), most=_MOST_SEARCHED, seed=self.seed
        )
        picks = _search(searched, outcome, self.limit)
        members = [np.logical_and.reduce([meets(cases, part).to_numpy() for part in pick]) for pick in picks]
        effects = [flag_effect(held, member[held.rows].astype(float)) for member in members]
        # Only a worse outcome confirms a slice: the opposite result must not count as one.
        effects = [effect if effect.effect > 0 else replace(effect, p=1.0) for effect in effects]
        p_values = np.array([effect.p for effect in effects])
        q_values = benjamini_hochberg(p_values, discarded=discarded)
        rows = [
            _row(cases, held, _Slice(*parts), provider)
            for parts in zip(picks, members, effects, q_values, strict=True)
        ]
        table = pd.DataFrame(rows, columns=COLUMNS)
        order = np.lexsort((-table["effect"].to_numpy(dtype=float), (table["verdict"] != "found").to_numpy()))
        return table.iloc[order].reset_index(drop=True)

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if len(rows):
            confirmed, tried = (rows["verdict"] == "found").sum(), counted(len(rows), "combination")
            yield f"{confirmed:,} of {tried} held up on photos that the search never saw."
        yield from self.who_passes(request, rows)

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield ASSOCIATION
        yield from independence(request)


@dataclass(frozen=True)
class _Slice:
    conditions: list[Condition]
    members: Mask
    """Which of all the cases meet them."""
    effect: Effect
    q: float


def _row(cases: pd.DataFrame, held: OutcomeSample, tested: _Slice, provider: str) -> dict[str, object]:
    conditions = [str(condition) for condition in tested.conditions]
    outcome, effect, inside = held.outcome, tested.effect, tested.members[held.rows]
    subjects = held.subjects_in(inside)
    mean = float(held.values[inside].mean()) if subjects else math.nan
    own = any(is_own(condition.attribute, provider) for condition in tested.conditions)
    verdict, sentence = "unclear", None
    margin = outcome.margin * held.visible_share
    if tested.q < LEVEL and flag_may_be_age(held, held.range_widths, inside.astype(float), effect):
        sentence = MAY_BE_AGE
    elif tested.q < LEVEL:
        which = listed([condition_in_words(cases, condition) for condition in tested.conditions], "and")
        parts = [
            f"Photos {which}: {against_others(outcome, effect, mean)}, {evidence(held, subjects)}.",
            "None of them was used in the search.",
            *smallness(effect, margin),
            SYMPTOM if own else "",
        ]
        verdict, sentence = "found", " ".join(part for part in parts if part)
    elif effect.high < margin:
        verdict = "ruled_out"
    return {
        "slice": " and ".join(conditions),
        "conditions": conditions,
        "photos": int(tested.members.sum()),
        "n": int(inside.sum()),
        "subjects": subjects,
        "mae": math.nan if outcome.is_rate else mean,
        **effect_cells(effect),
        "p": effect.p,
        "q": tested.q,
        "verdict": verdict,
        "own": own,
        "sentence": sentence,
        "rate": mean / 100 if outcome.is_rate else math.nan,
        "unit": outcome.unit,
        **outcome_cells(outcome),
    }


def _conditions(cases: pd.DataFrame) -> list[Condition]:
    is_echo = EchoDetector(cases)
    conditions = [Condition("age", op, float(start)) for start in BAND_STARTS[1:] for op in ("<", ">=")]
    for name in attribute_names(cases):
        values = cases[name]
        if is_category(values):
            levels = commonest_levels(values, MOST_LEVELS)
            if not any(is_echo(column(cases, f"{name}={level}")) for level in levels):
                conditions += [Condition(name, "=", level) for level in levels]
        elif is_echo(values):
            continue
        elif scale_of(values.to_numpy()).is_flag:
            conditions += [Condition(name, "=", 1.0), Condition(name, "=", 0.0)]
        else:
            conditions += [
                c for op in ("<=", ">=") for c in tail_conditions(name, values.to_numpy(), op, TAILS)
            ]
    return conditions


@dataclass(frozen=True)
class _Search:
    sample: OutcomeSample
    members: NDArray[np.float32]
    """A row for each condition, with 1 for the photos that meet it."""
    cost: float
    """How much a further condition must add to a slice's squared z: about what chance alone can."""

    def best(self, residuals: Floats) -> tuple[tuple[int, ...], float]:
        """Beam search: each step tries every condition on the best slices so far, as two matrix products."""
        best, best_z, best_worth = tuple[int, ...](), 0.0, -math.inf
        beam: list[tuple[int, ...]] = [()]
        total = len(self.sample)
        for depth in range(MOST_CONDITIONS):
            inside = np.array([self.inside(pick) for pick in beam])
            sizes = (inside @ self.members.T).astype(float)
            sums = (inside * residuals.astype(np.float32)) @ self.members.T
            usable = (sizes >= FEW_SUBJECTS) & (sizes < inside.sum(axis=1, keepdims=True))
            z = np.where(usable, sums / np.sqrt(np.maximum(sizes * (1 - sizes / total), 1)), 0.0)
            grown = self._leaders(beam, z)
            if not grown:
                break
            beam = list(grown)
            if (worth := grown[beam[0]] ** 2 - depth * self.cost) > best_worth:
                best, best_z, best_worth = beam[0], grown[beam[0]], worth
        return best, best_z

    def _leaders(self, beam: list[tuple[int, ...]], z: Floats) -> dict[tuple[int, ...], float]:
        grown: dict[tuple[int, ...], float] = {}
        for place in np.argsort(-z, axis=None, kind="stable")[: 10 * _BEAM]:
            parent, added = divmod(int(place), z.shape[1])
            if z[parent, added] <= 0 or len(grown) == _BEAM:
                break
            pick = tuple(sorted((*beam[parent], added)))
            if pick not in grown and self.sample.subjects_in(self.inside(pick) > 0) >= FEW_SUBJECTS:
                grown[pick] = float(z[parent, added])
        return grown

    def inside(self, pick: tuple[int, ...]) -> NDArray[np.float32]:
        inside: NDArray[np.float32] = self.members[list(pick)].prod(axis=0)
        return inside


def _search(cases: pd.DataFrame, outcome: Outcome, limit: int) -> list[list[Condition]]:
    sample = sample_of(cases, outcome)
    if len(sample.photos) <= FEW_SUBJECTS:
        return []
    conditions = _conditions(cases)
    members = np.empty((len(conditions), len(cases)), dtype=np.float32)
    for member, condition in zip(members, conditions, strict=True):
        member[:] = meets(cases, condition).to_numpy()[sample.rows]
    search = _Search(sample, members, cost=2 * math.log(len(conditions)))
    residuals = _whitened_residuals(sample)
    picks: list[tuple[int, ...]] = []
    taken: list[Floats] = []
    while len(picks) < limit:
        pick, z = search.best(residuals)
        if z < _LEAST_Z or pick in picks:
            break
        picks.append(pick)
        # Take out what the slices so far explain, or the next would be the same one in other words.
        taken.append(sample.adjust(search.inside(pick).astype(float)))
        basis = np.transpose(taken)
        residuals = residuals - basis @ np.linalg.lstsq(basis, residuals)[0]
    return [[conditions[index] for index in pick] for pick in picks]


def _whitened_residuals(sample: OutcomeSample) -> Floats:
    """Outcomes made about independent, with no age trend and unit variance, so a slice's sum gives its z."""
    if np.abs(sample.noise.standardised).max() < 1e-3:
        return np.zeros(len(sample))
    # Errors are clipped, since one wild error would otherwise make every slice that holds it look bad.
    scaled = sample.adjusted if sample.is_rate else np.clip(sample.noise.standardised, -4, 4)
    residuals = sample.adjust(sample.fit().model.whiten(scaled))
    return residuals / (float(residuals.std()) or 1.0)
