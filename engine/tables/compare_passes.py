"""Two gates, each at one threshold, on the photos that both answered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ageaudit.engine.cases.answers import Scale, has_answer, passes, scale_of
from ageaudit.engine.cases.groups import By, groupings, parts
from ageaudit.engine.cases.minors import is_adult, is_minor
from ageaudit.engine.cells import Column, exact, if_any, interval, number, percent, text
from ageaudit.engine.errors import AuditError
from ageaudit.engine.export import records
from ageaudit.engine.stats.paired import rate_difference
from ageaudit.engine.tables.shared.pairs import PairTable, aligned
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.sentences import short_percent
from ageaudit.engine.tables.shared.table import PHOTOS

COLUMNS = (
    "group", "metric", "threshold_a", "threshold_b", "n", "subjects", "rate_a", "rate_b", "difference", "low",
    "high", "better", "only_a", "only_b",
)  # fmt: skip
_VERBS = {"minors_passed": ("passes", "minors"), "adults_challenged": ("challenges", "adults")}
_MISTAKE = Column("metric", "Mistake", lambda row: row["metric"].replace("_", " "), numeric=False)


def _points(share: float) -> str:
    return f"{100 * share:+z.1f}"


@dataclass(frozen=True, kw_only=True)
class ComparePassesTable(PairTable):
    """Minors passed and adults challenged by two providers, on the photos that both answered.

    `difference` is A's rate minus B's. `better` names `a` or `b` only when the interval excludes zero.
    `only_a` counts the photos that A alone answered, and which are therefore left out.

    Args:
        a: One provider's name. An earlier version is named like `NAME@1`.
        b: The other's.
        legal_age: The age of adulthood.
        threshold: For ages or scores. For ages, by default that of the other's decision, or the legal age.
        by: Give rows for each group of `age`, `skin_tone` or an attribute.
    """

    threshold: float | None = None
    by: By = None

    keys = ("a", "b", *COLUMNS)
    columns = (
        text("group"), _MISTAKE, PHOTOS, number("rate_a", "A", percent), number("rate_b", "B", percent),
        number("difference", "A minus B, points", _points), interval("low", "high", _points),
        text("better", "Fewer"), if_any("only_a", "Only A answered"), if_any("only_b", "Only B answered"),
    )  # fmt: skip

    def needs(self) -> Sequence[str | None]:
        return groupings(self.by)

    def rows(self, a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
        if "subject" in groupings(self.by):
            raise AuditError(
                "One person's photos cannot show which gate is better.", "Split by something else."
            )
        scales, given = (scale_of(a), scale_of(b)), self.threshold
        if given is None and all(scale.is_age for scale in scales):
            given = self.legal_age
        thresholds = shared_thresholds(*scales, given)
        if thresholds is None:
            raise AuditError(
                f"`{self.a}` and `{self.b}` have no threshold in common.",
                "Give --threshold if they are on one scale, or compare them at equal cost with --gates.",
            )
        a, b = aligned(a, b)
        paired = a.assign(
            passed_a=passes(a, thresholds[0]).astype(float).where(has_answer(a)),
            passed_b=passes(b, thresholds[1]).astype(float).where(has_answer(b)),
        )
        rows = []
        for name, part in parts(paired, self.by):
            head = {"group": name, "threshold_a": thresholds[0], "threshold_b": thresholds[1]}
            minors, adults = part[is_minor(part, self.legal_age)], part[is_adult(part, self.legal_age)]
            for metric, side in (("minors_passed", minors), ("adults_challenged", adults)):
                if len(side):
                    rows.append(head | _row(side, metric))
        return pd.DataFrame(rows, columns=COLUMNS)

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if reason := self.why_not_comparable(request):
            yield reason
            return
        for row in records(replace(self, by=None).frame(request) if self.by else rows):
            if row["n"]:
                verb, whom = _VERBS[row["metric"]]
                rates = (
                    f"{short_percent(row['rate_a'])} of {whom}, and {self.b} {short_percent(row['rate_b'])}"
                )
                sure = "is more than chance" if row["better"] else "could be chance"
                yield f"{self.a} {verb} {rates}. The difference {sure}."

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        for row in records(rows.head(1)):
            yield f"A's threshold is {exact(row['threshold_a'])}, and B's is {exact(row['threshold_b'])}."


def leading_comparison(a: Scale, b: Scale, threshold: float | None = None) -> str:
    """The name of the table that best compares providers with these kinds of answers."""
    if threshold is not None or shared_thresholds(a, b, None):
        return "compare_passes"
    return "compare" if a.is_age and b.is_age else "compare_gates"


def shared_thresholds(a: Scale, b: Scale, given: float | None) -> tuple[float, float] | None:
    """The threshold of each provider, or None if nothing says what one of them should be."""
    if {a.gives, b.gives} == {"age", "score"}:  # One number cannot be on both scales.
        return None
    if a.gives == b.gives == "decision":
        return a.threshold(given), b.threshold(given)
    found = []
    for own, other in ((a, b), (b, a)):
        if own.gives == "decision":
            found.append(own.threshold(None))
        elif given is not None:
            found.append(own.threshold(given))
        elif own.is_age and other.gives == "decision":
            found.append(other.threshold(None))
        else:
            return None
    return found[0], found[1]


def _row(asked: pd.DataFrame, metric: str) -> dict[str, object]:
    has_a, has_b = asked["passed_a"].notna(), asked["passed_b"].notna()
    both = asked[has_a & has_b]
    wrong_a, wrong_b = (both[key] == (metric == "minors_passed") for key in ("passed_a", "passed_b"))
    difference = rate_difference(wrong_a, wrong_b, both["subject"])
    return {
        "metric": metric,
        "n": difference.n,
        "subjects": difference.subjects,
        "rate_a": wrong_a.mean(),
        "rate_b": wrong_b.mean(),
        "difference": difference.value,
        "low": difference.low,
        "high": difference.high,
        "better": "a" if difference.high < 0 else "b" if difference.low > 0 else None,
        "only_a": (has_a & ~has_b).sum(),
        "only_b": (has_b & ~has_a).sum(),
    }
