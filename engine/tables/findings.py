"""What goes with a provider's error: every attribute tested, corrected together, and put into words."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ageaudit.engine.cases.columns import column, column_names, is_category
from ageaudit.engine.cases.echoes import EchoDetector
from ageaudit.engine.cases.minors import minor_ages
from ageaudit.engine.cases.outcomes import OUTCOMES, OutcomeSample, sample_of
from ageaudit.engine.cells import Column, Row, chance, is_missing, number, signed, text, unless_same, years
from ageaudit.engine.errors import AuditError
from ageaudit.engine.stats.collinearity import Found, Role, adjust_for_each_other
from ageaudit.engine.stats.multiple_testing import benjamini_hochberg
from ageaudit.engine.tables.shared.age_doubts import MAY_BE_AGE, MAY_BE_WRONG_AGES, AgeDoubts
from ageaudit.engine.tables.shared.attribute_tests import judged, tests_of
from ageaudit.engine.tables.shared.catalogue import is_described, title_of
from ageaudit.engine.tables.shared.caveats import ASSOCIATION, independence, memorised
from ageaudit.engine.tables.shared.finding import FLAG_COMPARES, Finding, compares, wording
from ageaudit.engine.tables.shared.outcome_table import OutcomeTable, outcome_cells
from ageaudit.engine.tables.shared.plain_words import BRACKETS
from ageaudit.engine.tables.shared.range_labels import has_ranges
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.sentences import amount
from ageaudit.engine.tables.shared.table import EFFECT, SUBJECTS, effect_cells
from ageaudit.engine.text import counted, first_few

COLUMNS = (
    "attribute", "shape", "effect", "low", "high", "unit", "compares", "p", "q", "verdict", "small", "n",
    "subjects", "subjects_with", "adjusted", "story", "stands_in_for", "own", "echo", "leads", "sentence",
    "detectable", "outcome", "threshold", "claim",
)  # fmt: skip

NOT_AMONG_MINORS = "It is small over all ages together, but it is not ruled out among minors alone."
HOW_TO_READ = (
    "In the table, a measure's effect is for one standard deviation of it, and q is the p-value after "
    "allowing for the many tests."
)
MOST_DOUBTED = 5
MOST_ADJUSTED = 200
"""Only the surest findings are set against each other, since each takes a column of memory."""
QUARTERS_APART = 2.54
"""How many standard deviations lie between the means of a normal distribution's outer quarters."""


def _detectable(row: Row) -> str:
    """Shown only where it helps to read the verdict."""
    is_shown = row.get("verdict") == "unclear" and not is_missing(row["detectable"])
    return years(row["detectable"]) if is_shown else ""


@dataclass(frozen=True, kw_only=True)
class FindingsTable(OutcomeTable):
    """What goes with the error: adjusted for age, clustered by subject, and corrected for the many tests.

    There is a row for each attribute and shape, the most important first. Those marked `leads` are the short
    list: the rest of the found ones repeat or follow from them. `detectable` is the smallest effect that
    the test would find four times in five.

    Args:
        outcome: `absolute` or `signed` error, `large` for one over 5 years, `passed` for a minor who passes
            as an adult, or `no_estimate`. By default it is `absolute`, or `passed` if a threshold is given
            or the provider gives no ages.
        threshold: The estimate or score from which a minor passes. By default, the legal age, or a score's
            equal-error point. A decision needs none.
        legal_age: The age of adulthood.
        margin: An effect surely within this of zero is ruled out. By default, half a year or 5 points.
        only: Test just these attributes, named in advance. Fewer tests need less correction.
    """

    margin: float | None = None
    only: tuple[str, ...] = ()

    keys = ("provider", *COLUMNS)
    columns = (
        text("attribute"), text("shape"), *EFFECT, number("q", "q", chance), text("verdict"), SUBJECTS,
        unless_same("adjusted", "effect", signed), text("stands_in_for"),
        Column("detectable", "Detectable", _detectable),
    )  # fmt: skip
    optional = ("adjusted", "subjects", "stands_in_for", "q", "detectable")
    empty = "There is nothing to test: no photo here has both an answer and an attribute."

    def needs(self) -> Sequence[str] | None:
        return self.only or None

    def rows(self, cases: pd.DataFrame, provider: str, discarded: int = 0) -> pd.DataFrame:
        sample = sample_of(cases, self.outcome_for(cases))
        margin = sample.outcome.margin if self.margin is None else self.margin
        if not 0 < margin < math.inf:
            raise AuditError(f"The margin cannot be {margin:g}.", f"Give more than 0 {sample.outcome.unit}.")
        margin *= sample.visible_share
        names = self._names(cases) if len(sample) else []
        tests = tests_of(cases, sample, names, provider, margin)
        if self.only and not any(map(is_described, names)):
            discarded = 0  # They were tries at a described flag, and this family has none.
        p_values = np.array([test.effect.p for test in tests])
        family = int(np.isfinite(p_values).sum()) + discarded
        q_values = benjamini_hochberg(p_values, tests=family)
        doubts = AgeDoubts(cases, sample)
        tests = [
            doubts.checked(judged(test, sample.outcome, float(q), margin))
            for test, q in zip(tests, q_values, strict=True)
        ]
        found = _with_roles(cases, sample, [test for test in tests if test.verdict == "found"])
        rest = sorted((test for test in tests if test.verdict != "found"), key=_least_sure_last)
        tests = _by_importance(found) + rest
        table = pd.DataFrame([_row(cases, sample, test, margin, family) for test in tests], columns=COLUMNS)
        # A count with gaps would otherwise turn into floats.
        table["subjects_with"] = pd.Series([test.subjects_with for test in tests], dtype=object)
        return table.astype(dict.fromkeys(["small", "own", "echo", "leads"], bool))

    def _names(self, cases: pd.DataFrame) -> list[str]:
        """The columns to test. A category that is named without a level stands for all of its levels."""
        if not self.only:
            return column_names(cases)
        names = []
        for name in self.only:
            is_whole_category = "." in name and name in cases and is_category(cases[name])
            names += column_names(cases[[name]]) if is_whole_category else [name]
        return list(dict.fromkeys(names))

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
            if self.outcome == "passed" or self.threshold is not None or not request.scale().is_age:
                yield f"Who passes is tested among minors (under {self.legal_age}) alone."
            return
        verdicts, distinct = Counter(rows["verdict"]), int(rows["leads"].sum())
        found = f"{verdicts['found']:,} found"
        if distinct < verdicts["found"]:
            found += f" ({distinct:,} distinct)"
        unit = rows["unit"].iloc[0].replace("points", "percentage points")
        yield (
            f"{counted(len(rows), 'test')}: {found}, {verdicts['unclear']:,} unclear, "
            f"{verdicts['ruled_out']:,} ruled out. Effects are in {unit}."
        )
        yield from self.who_passes(request, rows)
        yield from _what_could_be_detected(rows)

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from memorised(request)

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if (rows["verdict"] == "found").any():
            yield ASSOCIATION
            yield BRACKETS
        doubted = rows[rows["sentence"].isin([MAY_BE_AGE, MAY_BE_WRONG_AGES])]
        if titles := list(dict.fromkeys(map(title_of, doubted["attribute"]))):
            yield (
                "More than chance, but left unclear because wrong or inexact ages could explain it: "
                f"{first_few(titles, MOST_DOUBTED)}. A stress experiment needs no true ages."
            )
        if len(rows) and rows["outcome"].iloc[0] == "absolute" and has_ranges(request):
            yield (
                "Where an age is a range, the error is the distance to that range, so true effects are "
                "larger than those shown. The margin for ruling one out is narrowed to match."
            )
        if self.only:
            yield (
                "Only the named attributes count in the correction. That is sound if they were chosen before "
                "anyone looked at these results."
            )
        if (rows["verdict"] == "unclear").mean() > 0.5:
            yield "Unclear means too little evidence, not no effect."
        yield from independence(request)


def _what_could_be_detected(rows: pd.DataFrame) -> Iterator[str]:
    """The median of `detectable` for flags and for numbers, as a difference between two sets of photos."""
    tested = rows[(rows["shape"] == "linear") & rows["detectable"].notna()]
    is_flag, unit = tested["compares"] == FLAG_COMPARES, rows["unit"].iloc[0]
    kinds = (
        (tested[is_flag], 1.0, "photos with and without", "a typical feature"),
        (tested[~is_flag], QUARTERS_APART, "the highest and lowest quarters for", "a typical measure"),
    )
    sizes = []
    for part, factor, between, typical in kinds:
        size = factor * part["detectable"].median()
        if len(part) and (unit == "years" or size < 100):
            what = title_of(part["attribute"].iloc[0]) if len(part) == 1 else typical
            sizes.append(f"{amount(size)} {unit} between {between} {what}")
    if sizes:
        yield f"The smallest difference that this study could have detected is about {', or '.join(sizes)}."
    else:
        yield "This study has too little data, or too few mistakes, to detect an effect of any size."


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


def _row(
    cases: pd.DataFrame, sample: OutcomeSample, test: Finding, margin: float, family: int
) -> dict[str, object]:
    role = test.role
    # With nothing that ever happens, or that varies at all, the data do not say what could be detected.
    is_tested = not math.isnan(test.effect.p) and sample.varies
    detectable = test.effect.detectable(family) if is_tested else math.nan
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
        **wording(cases, sample, test, margin)._asdict(),
        "detectable": math.nan if sample.is_rate and detectable > 100 else detectable,
        **outcome_cells(sample.outcome),
    }
