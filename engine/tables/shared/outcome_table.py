"""What findings, slices and what-ifs share: the choice of an outcome, and the count of discarded tests."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from ageaudit.engine.cases.answers import usual_threshold
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.cases.outcomes import Outcome, outcome_for, outcome_named
from ageaudit.engine.cells import exact
from ageaudit.engine.errors import AuditError
from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import CasesTable


@dataclass(frozen=True, kw_only=True)
class OutcomeTable(CasesTable):
    """A table that tests one outcome. Its rows hold the `outcome` and the `threshold` that were used."""

    outcome: str | None = None
    threshold: float | None = None
    legal_age: int = LEGAL_AGE

    @property
    def needs_ages(self) -> bool:
        return self.outcome is not None and outcome_named(self.outcome).needs_ages

    def outcome_for(self, cases: pd.DataFrame) -> Outcome:
        return outcome_for(cases, self.outcome, self.threshold, self.legal_age)

    def harm_for(self, cases: pd.DataFrame) -> Outcome:
        """The outcome, for a table that looks for where it is worst."""
        if self.outcome == "signed":
            raise AuditError(
                "A signed error is bad in both directions, so it has no worst end.",
                "Use the outcome absolute, large, passed or no_estimate.",
            )
        return self.outcome_for(cases)

    def rows(self, cases: pd.DataFrame, provider: str, discarded: int = 0) -> pd.DataFrame:
        """`discarded` is how many described flags were tried and given up. Each counts as a test."""
        raise NotImplementedError

    def frame_of(self, request: Request) -> pd.DataFrame:
        def compute(view: View) -> pd.DataFrame:
            table, name = self, request.provider
            if (
                self.threshold is None
                and self.outcome in (None, "passed")
                and view.scale(name).gives == "score"
            ):
                # It is set on all of the provider's photos, so that no filter moves it.
                table = replace(self, threshold=usual_threshold(view.cases(name, {}, []), self.legal_age))
            cases = view.cases(name, request.selection, self.needs())
            return table.rows(cases, name, view.discarded_descriptions())

        return request.cached(self, compute)

    def who_passes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        """If the outcome is `passed`, a sentence on what passing means here."""
        if rows.empty or rows["outcome"].iloc[0] != "passed":
            return
        scale, threshold = request.scale(), rows["threshold"].iloc[0]
        rule = {
            "age": f"the estimate is {exact(threshold)} or more",
            "score": f"the score is {exact(threshold)} or more",
            "decision": "the provider says yes",
        }[scale.gives]
        sentence = f"A minor (under {self.legal_age}) is passed when {rule}."
        if self.threshold is None and scale.gives == "score":
            sentence += (
                " That is the usual threshold for this provider, as in the gate table."
                " Give --threshold to use your own."
            )
        yield sentence


def outcome_cells(outcome: Outcome) -> dict[str, object]:
    return {"outcome": outcome.name, "threshold": float(outcome.threshold)}
