"""Age gates. A minor is passed at an estimate of the threshold or more; an adult is challenged under it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.groups import parts
from ageaudit.engine.cases.minors import (
    LEGAL_AGE,
    Sides,
    challenged,
    is_minor,
    is_minor_group,
    passed,
    sides,
    valid_threshold,
)
from ageaudit.engine.cells import bound, number, out_of, percent, text
from ageaudit.engine.stats.intervals import Interval
from ageaudit.engine.tables.shared.caveats import independence, memorised
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import CasesTable

BUFFER = 12
"""By default, thresholds run from the legal age to this many years over it."""

COLUMNS = (
    "group", "threshold",
    "minors", "minor_subjects", "minors_passed", "passed_rate", "passed_low", "passed_high",
    "oldest", "oldest_subjects", "oldest_passed", "oldest_rate", "oldest_low", "oldest_high",
    "adults", "adult_subjects", "adults_challenged", "challenged_rate", "challenged_low", "challenged_high",
    "no_estimate", "minors_no_estimate", "straddling", "reason",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class GateTable(CasesTable):
    """Minors passed and adults challenged, for each group and threshold.

    Counts are of photos, and each is in just one of `minors`, `adults`, `straddling` and `no_estimate`. The
    `oldest` minors are those in the last year under the legal age.

    Args:
        legal_age: The age of adulthood.
        thresholds: By default, each year from the legal age to 12 years over it.
        by: Give a row for each group of `age`, `skin_tone` or an attribute.
    """

    legal_age: int = LEGAL_AGE
    thresholds: tuple[float, ...] = ()
    by: str | None = None

    keys = ("provider", *COLUMNS)
    columns = (
        text("group"), number("threshold"), out_of("minors_passed", "minors", "Minors passed"),
        number("passed_rate", "Rate", percent), bound("passed_high"),
        out_of("oldest_passed", "oldest", "Oldest passed"),
        number("oldest_rate", "Rate", percent, glued=True), bound("oldest_high"),
        out_of("adults_challenged", "adults", "Adults challenged"),
        number("challenged_rate", "Rate", percent, glued=True),
        bound("challenged_high"),
    )  # fmt: skip

    def needs(self) -> Sequence[str | None]:
        return [self.by]

    def rows(self, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        legal_age = self.legal_age
        groups = list(parts(cases, self.by))
        if self.by == "age":  # The oldest minors lead, then the younger ones, then adults.
            young = [group for group in groups if is_minor_group(group[0], legal_age)]
            groups = young[::-1] + [group for group in groups if not is_minor_group(group[0], legal_age)]
        chosen = sorted(set(map(valid_threshold, self.thresholds)))
        rows = []
        for name, part in groups:
            side, unanswered = sides(part, legal_age), part["estimate"].isna()
            apart = {
                "no_estimate": unanswered.sum(),
                "minors_no_estimate": (unanswered & is_minor(part, legal_age)).sum(),
                "straddling": (~unanswered).sum() - len(side.minors) - len(side.adults),
                "reason": _absent(side, legal_age),
            }
            for threshold in chosen or range(legal_age, legal_age + BUFFER + 1):
                rows.append({"group": name, "threshold": threshold, **_rates(side, threshold), **apart})
        return pd.DataFrame(rows, columns=COLUMNS)

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from memorised(request)

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        apart = rows.drop_duplicates("group")[["no_estimate", "minors_no_estimate", "straddling"]].sum()
        if apart.any():
            yield (
                f"Counted apart are {apart['no_estimate']:,} with no estimate "
                f"({apart['minors_no_estimate']:,} of them minors), and "
                f"{apart['straddling']:,} whose age range straddles {self.legal_age}."
            )
        yield from independence(request)


def _rates(side: Sides, threshold: float) -> dict[str, float]:
    minors, oldest = passed(side.minors, threshold), passed(side.oldest, threshold)
    adults = challenged(side.adults, threshold)
    return {
        **_cells(minors, "passed", photos="minors", subjects="minor_subjects", events="minors_passed"),
        **_cells(oldest, "oldest", photos="oldest", subjects="oldest_subjects", events="oldest_passed"),
        **_cells(
            adults, "challenged", photos="adults", subjects="adult_subjects", events="adults_challenged"
        ),
    }


def _cells(rate: Interval, prefix: str, *, photos: str, subjects: str, events: str) -> dict[str, float]:
    """One rate, under the keys given."""
    return {
        photos: rate.n,
        subjects: rate.subjects,
        events: round(rate.value * rate.n) if rate.n else 0,
        f"{prefix}_rate": rate.value,
        f"{prefix}_low": rate.low,
        f"{prefix}_high": rate.high,
    }


def _absent(side: Sides, legal_age: int) -> str | None:
    absent = []
    if side.oldest.empty:
        absent.append("no minors" if side.minors.empty else f"nobody aged {legal_age - 1}")
    if side.adults.empty:
        absent.append("no adults")
    return "; ".join(absent) or None
