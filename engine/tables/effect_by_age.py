"""How one attribute's effect differs between age bands."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.columns import column
from ageaudit.engine.cases.groups import age_bands
from ageaudit.engine.cases.outcomes import sample_of
from ageaudit.engine.cells import text
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.stats.effects import SHAPES, estimate_effect, scale_of, terms_of
from ageaudit.engine.tables.shared.finding import OBSTACLES, compares
from ageaudit.engine.tables.shared.outcome_table import OutcomeTable, outcome_cells
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import EFFECT, NOTE, PHOTOS, SUBJECTS, effect_cells

COLUMNS = (
    "group", "attribute", "shape", "effect", "low", "high", "unit", "compares", "n", "subjects", "reason",
    "outcome", "threshold",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class EffectByAgeTable(OutcomeTable):
    """One attribute's effect in each age band, on the scale of its row in `findings`. Nothing is corrected.

    Args:
        attribute: Its name, as `findings` gives it.
        outcome: What is tested, as in `findings`.
        threshold: For the outcome `passed`, as in `findings`.
        legal_age: The age of adulthood.
        shape: `linear` or `curved`.
    """

    attribute: str
    shape: str = "linear"

    keys = ("provider", *COLUMNS)
    columns = (text("group", "Ages"), *EFFECT, PHOTOS, SUBJECTS, NOTE)

    def needs(self) -> Sequence[str | None]:
        return [self.attribute]

    def rows(self, cases: pd.DataFrame, provider: str, discarded: int = 0) -> pd.DataFrame:
        if self.shape not in SHAPES:
            raise unknown("shape", self.shape, SHAPES)
        outcome, values = self.outcome_for(cases), column(cases, self.attribute)
        scale = scale_of(sample_of(cases, outcome).take(values))
        if scale.is_flag and self.shape == "curved":
            raise AuditError("A flag has two values, and so no curve.", "Use the linear shape.")
        bands = age_bands(cases)
        rows = []
        for code, band in enumerate(bands.cat.categories):
            sample = sample_of(cases, outcome, among=bands.cat.codes.to_numpy() == code)
            if not len(sample):
                continue
            terms = terms_of(sample, sample.take(values), scale)
            effect = estimate_effect(sample, terms.shapes.get(self.shape), test=False)
            reason = None
            if math.isnan(effect.low):
                reason = OBSTACLES[terms.obstacle] or "It varies too rarely for an interval."
            rows.append(
                {
                    "group": band,
                    "attribute": self.attribute,
                    "shape": self.shape,
                    **effect_cells(effect),
                    "unit": sample.outcome.unit,
                    "compares": compares(scale, self.shape),
                    "n": int(terms.known.sum()),
                    "subjects": sample.subjects_in(terms.known),
                    "reason": reason,
                    **outcome_cells(outcome),
                }
            )
        return pd.DataFrame(rows, columns=COLUMNS)

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from self.who_passes(request, rows)
