"""The trade-off curve: what stopping more minors costs in adults challenged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ageaudit.engine.cases.answers import answer_of, scale_of
from ageaudit.engine.cases.groups import By, groupings, parts
from ageaudit.engine.cases.minors import LEGAL_AGE, sides
from ageaudit.engine.cells import number, percent, text
from ageaudit.engine.errors import AuditError
from ageaudit.engine.export import records
from ageaudit.engine.stats.curves import Answers, area_under_curve, curve_thresholds
from ageaudit.engine.tables.shared.caveats import PER_PERSON, memorised, other_age
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import CasesTable

POINTS = 1000
COLUMNS = (
    "group", "threshold", "minors", "minors_passed", "passed_rate", "oldest", "oldest_passed", "oldest_rate",
    "adults", "adults_challenged", "challenged_rate", "auc", "per_person",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class TradeoffTable(CasesTable):
    """The trade-off curve: minors passed against adults challenged, with each answer as the threshold.

    This is the ROC curve: `passed_rate` is the false positive rate, and `challenged_rate` the false negative
    rate. `auc` is the area under the group's whole curve. A decision is one point, and has no area.

    Args:
        legal_age: The age of adulthood.
        by: Give a curve for each group of `age_band`, `skin_tone`, `source` or an attribute. Several are
            crossed.
        per_person: Count each person once in the rates, however many photos they have.
        points: The most rows for one curve. With more distinct answers, some along the curve are given.
    """

    legal_age: int = LEGAL_AGE
    by: By = None
    per_person: bool = False
    points: int = POINTS

    keys = ("provider", *COLUMNS)
    columns = (
        text("group"), number("threshold", form="{:.6g}".format),
        number("passed_rate", "Minors passed", percent), number("oldest_rate", "Oldest passed", percent),
        number("challenged_rate", "Adults challenged", percent),
    )  # fmt: skip
    needs_ages = False

    def needs(self) -> Sequence[By]:
        return [self.by]

    def rows(self, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        if self.points < 2:
            raise AuditError(
                f"A curve needs at least 2 points, not {self.points}.", "Give more, such as 100."
            )
        if "subject" in groupings(self.by):
            raise AuditError(
                "One person's photos make no curve.", "`ageaudit gate --by subject` counts them."
            )
        curves = [self._curve(name, part) for name, part in parts(cases, self.by)]
        curves = [curve for curve in curves if len(curve)]
        return pd.concat(curves, ignore_index=True) if curves else pd.DataFrame(columns=COLUMNS)

    def _curve(self, group: int | str, cases: pd.DataFrame) -> pd.DataFrame:
        side, scale = sides(cases, self.legal_age), scale_of(cases)
        minors, oldest, adults = map(self._answers, (side.minors, side.oldest, side.adults))
        is_decision = scale.gives == "decision"
        # A decision's answers are 0 and 1, and the 1s pass.
        cuts = np.ones(1) if is_decision else curve_thresholds(minors, adults, self.points)
        curve = {
            "group": group,
            "threshold": scale.threshold(None) if is_decision else cuts,
            "minors": len(side.minors),
            "minors_passed": len(side.minors) - minors.count_below(cuts),
            "passed_rate": 1 - minors.share_below(cuts),
            "oldest": len(side.oldest),
            "oldest_passed": len(side.oldest) - oldest.count_below(cuts),
            "oldest_rate": 1 - oldest.share_below(cuts),
            "adults": len(side.adults),
            "adults_challenged": adults.count_below(cuts),
            "challenged_rate": adults.share_below(cuts),
            "auc": np.nan if is_decision else area_under_curve(minors, adults),
            "per_person": self.per_person,
        }
        return pd.DataFrame(curve)

    def _answers(self, cases: pd.DataFrame) -> Answers:
        if not self.per_person:
            return Answers(answer_of(cases))
        photos_of_person = cases.groupby("subject")["subject"].transform("size").to_numpy()
        return Answers(answer_of(cases), 1 / photos_of_person)

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        for row in records(rows.dropna(subset="auc").drop_duplicates("group")):
            title = f"{row['group']}: " if self.by else ""
            yield f"{title}The area under the curve is {row['auc']:.3f}."

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from memorised(request)
        yield from other_age(request, self.legal_age)

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if request.scale().gives == "decision":
            yield f"The provider gives {request.scale().description}, which is one point and no curve."
        elif rows["auc"].notna().any():
            yield (
                "The area is the chance that an adult is judged older than a minor: 0.5 is guessing, and 1 "
                "is perfect. Like the curve, it is flattered by small children and old adults."
            )
        elif len(rows):
            yield "A curve needs both minors and adults."
        if self.per_person:
            yield PER_PERSON
