"""What goes with a provider's error: every attribute tested, corrected together, and put into words."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ageaudit.engine.cases.columns import column, column_names
from ageaudit.engine.cases.echoes import EchoDetector
from ageaudit.engine.cases.minors import minor_ages
from ageaudit.engine.cases.outcomes import OUTCOMES, OutcomeSample, sample_of
from ageaudit.engine.cells import chance, number, signed, text, unless_same
from ageaudit.engine.errors import AuditError
from ageaudit.engine.stats.collinearity import Found, Role, adjust_for_each_other
from ageaudit.engine.stats.multiple_testing import benjamini_hochberg
from ageaudit.engine.tables.shared.attribute_tests import (
    checked_against_age_ranges,
    judged,
    tests_of,
)
from ageaudit.engine.tables.shared.caveats import ASSOCIATION, independence, memorised
from ageaudit.engine.tables.shared.finding import Finding, compares, sentence
from ageaudit.engine.tables.shared.outcome_table import OutcomeTable, outcome_cells
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import EFFECT, SUBJECTS, effect_cells
from ageaudit.engine.text import counted

COLUMNS = (
    "attribute", "shape", "effect", "low", "high", "unit", "compares", "p", "q", "verdict", "small", "n",
    "subjects", "subjects_with", "adjusted", "story", "stands_in_for", "own", "echo", "leads", "sentence",
    "outcome", "threshold",
)  # fmt: skip

NOT_AMONG_MINORS = "It is small over all ages together, but it is not ruled out among minors alone."
MOST_ADJUSTED = 200
"""Only the surest findings are set against each other, since each takes a column of memory."""


@dataclass(frozen=True, kw_only=True)
class FindingsTable(OutcomeTable):
    """What goes with the error: adjusted for age, clustered by subject, and corrected for the many tests.

    There is a row for each attribute and shape, the most important first. Those marked `leads` are the short
    list: the rest of the found ones repeat or follow from them.

    Args:
        outcome: `absolute` or `signed` error, `large` for one over 5 years, `passed` for a minor who passes
            as an adult, or `no_estimate`. By default it is `absolute`, or `passed` if a threshold is given
            or the provider gives no ages.
        threshold: The estimate or score from which a minor passes. By default, the legal age, or the score
            that a quarter of the minors reach. A decision needs none.
        legal_age: The age of adulthood.
        margin: An effect surely within this of zero is ruled out. By default, half a year or 5 points.
    """

    margin: float | None = None

    keys = ("provider", *COLUMNS)
    columns = (
        text("attribute"), text("shape"), *EFFECT, number("q", "q", chance), text("verdict"), SUBJECTS,
        unless_same("adjusted", "effect", signed), text("stands_in_for"),
    )  # fmt: skip
    empty = "There is nothing to test: no photo here has both an estimate and an attribute."

    def rows(self, cases: pd.DataFrame, provider: str, discarded: int = 0) -> pd.DataFrame:
        sample = sample_of(cases, self.outcome_for(cases))
        margin = sample.outcome.margin if self.margin is None else self.margin
        if not 0 < margin < math.inf:
            raise AuditError(f"The margin cannot be {margin:g}.", f"Give more than 0 {sample.outcome.unit}.")
        names = column_names(cases) if len(sample) else []
        tests = [test for name in names for test in tests_of(cases, sample, name, provider)]
        p_values = np.array([test.effect.p for test in tests])
        q_values = benjamini_hochberg(p_values, tests=int(np.isfinite(p_values).sum()) + discarded)
        tests = [judged(test, float(q), margin) for test, q in zip(tests, q_values, strict=True)]
        tests = checked_against_age_ranges(cases, sample, tests)
        found = _with_roles(cases, sample, [test for test in tests if test.verdict == "found"])
        rest = sorted((test for test in tests if test.verdict != "found"), key=_least_sure_last)
        tests = _by_importance(found) + rest
        table = pd.DataFrame([_row(cases, sample, test, margin) for test in tests], columns=COLUMNS)
        # A count with gaps would otherwise turn into floats.
        table["subjects_with"] = pd.Series([test.subjects_with for test in tests], dtype=object)
        return table.astype(dict.fromkeys(["small", "own", "echo", "leads"], bool))

    def frame_of(self, request: Request) -> pd.DataFrame:
        """Nothing is ruled out unless it is among minors alone too, since adults could cancel it."""
        rows = super().frame_of(request)
        ruled_out = rows["verdict"] == "ruled_out"
        under_age = minor_ages(self.legal_age, request.ages)
        if under_age in (None, request.ages) or not ruled_out.any() or rows["outcome"].iloc[0] == "passed":
            return rows
        # Summaries show the minors' table too, so it is usually in the cache.
        minors = super().frame_of(replace(request, ages=under_age))
        if minors.empty:
            return rows
        margin = self.margin or OUTCOMES[rows["outcome"].iloc[0]].margin
        within_margin = (minors["low"] > -margin) & (minors["high"] < margin)
        small = minors[within_margin & (minors["verdict"] != "unclear")]
        test = ["attribute", "shape"]
        doubted = ruled_out & ~pd.MultiIndex.from_frame(rows[test]).isin(
            pd.MultiIndex.from_frame(small[test])
        )
        if not doubted.any():
            return rows
        rows = rows.assign(
            verdict=rows["verdict"].mask(doubted, "unclear"),
            sentence=rows["sentence"].astype("str").mask(doubted, NOT_AMONG_MINORS),
        )
        # The ruled-out rows stay after the unclear ones, and before those that could not be tested.
        order = np.lexsort((rows["verdict"] == "ruled_out", rows["p"].isna()))
        return rows.iloc[order].reset_index(drop=True)

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if rows.empty:
            return
        verdicts, distinct = Counter(rows["verdict"]), int(rows["leads"].sum())
        found = f"{verdicts['found']:,} found"
        if distinct < verdicts["found"]:
            found += f" ({distinct:,} distinct)"
        yield (
            f"{counted(len(rows), 'test')}: {found}, {verdicts['unclear']:,} unclear, "
            f"{verdicts['ruled_out']:,} ruled out. Effects are in {rows['unit'].iloc[0]}."
        )
        yield from self.who_passes(request, rows)

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from memorised(request)

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if (rows["verdict"] == "found").any():
            yield ASSOCIATION
        if (rows["verdict"] == "unclear").mean() > 0.5:
            yield "Unclear means too little evidence, not no effect."
        yield from independence(request)


def _with_roles(cases: pd.DataFrame, sample: OutcomeSample, found: list[Finding]) -> list[Finding]:
    if not found:
        return []
    is_echo = EchoDetector(cases)
    echoes = {name for name in {test.attribute for test in found} if is_echo(column(cases, name))}
    real = sorted((test for test in found if test.attribute not in echoes), key=_least_sure_last)
    terms = [Found(test.attribute, test.shape, test.own) for test in real[:MOST_ADJUSTED]]
    roles = adjust_for_each_other(sample, lambda name: sample.take(column(cases, name)), terms)
    roles += [Role(test.attribute, math.nan, None) for test in real[MOST_ADJUSTED:]]
    return [replace(test, role=role) for test, role in zip(real, roles, strict=True)] + [
        replace(test, echo=True) for test in found if test.attribute in echoes
    ]


def _by_importance(found: list[Finding]) -> list[Finding]:
    """Clusters in the order of the error they explain, each lead followed by its near-copies."""

    def rank(test: Finding) -> tuple[bool, bool, bool, bool, bool, float, str]:
        stands_in = bool(test.role and test.role.stands_in_for)
        # Rounded, so that the order of the photos cannot break a tie.
        explained = float(f"{test.effect.explained:.9g}")
        return test.echo, stands_in, not test.stands_alone, test.small, test.own, -explained, test.attribute

    clusters: dict[str, list[Finding]] = {}
    for test in sorted(found, key=rank):
        clusters.setdefault(test.role.head if test.role else test.attribute, []).append(test)
    return [
        replace(test, leads=test is cluster[0] and test.stands_alone)
        for cluster in clusters.values()
        for test in cluster
    ]


def _least_sure_last(test: Finding) -> tuple[bool, bool, float, str, str]:
    untested = math.isnan(test.effect.p)
    p = 1.0 if untested else float(f"{test.effect.p:.9g}")
    return untested, test.verdict == "ruled_out", p, test.attribute, test.shape


def _row(cases: pd.DataFrame, sample: OutcomeSample, test: Finding, margin: float) -> dict[str, object]:
    role = test.role
    return {
        "attribute": test.attribute,
        "shape": test.shape,
        **effect_cells(test.effect),
        "unit": sample.outcome.unit,
        "compares": compares(test.scale, test.shape),
        "p": test.effect.p,
        "q": test.q,
        "verdict": test.verdict,
        "small": test.small,
        "n": test.n,
        "subjects": test.subjects,
        "subjects_with": test.subjects_with,
        "adjusted": role.adjusted if role else math.nan,
        "story": role.head if role else None,
        "stands_in_for": role.stands_in_for if role else None,
        "own": test.own,
        "echo": test.echo,
        "leads": test.leads,
        "sentence": sentence(cases, sample, test, margin),
        **outcome_cells(sample.outcome),
    }
