"""How one attribute's effect differs between age bands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.columns import column
from ageaudit.engine.cases.groups import age_bands
from ageaudit.engine.cases.outcomes import outcome_named, sample_of
from ageaudit.engine.cells import text
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.stats.effects import SHAPES, estimate_effect, scale_of, terms_of
from ageaudit.engine.tables.shared.finding import OBSTACLES, compares
from ageaudit.engine.tables.shared.table import EFFECT, NOTE, PHOTOS, SUBJECTS, CasesTable, effect_cells

COLUMNS = (
    "group", "attribute", "shape", "effect", "low", "high", "unit", "compares", "n", "subjects", "reason",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class EffectByAgeTable(CasesTable):
    """One attribute's effect in each age band, on the scale of its row in `findings`. Nothing is corrected.

    Args:
        attribute: Its name, as `findings` gives it.
        outcome: `absolute` or `signed` error, `large` for one over 5 years, or `no_estimate`.
        shape: `linear` or `curved`.
    """

    attribute: str
    outcome: str = "absolute"
    shape: str = "linear"

    keys = ("provider", *COLUMNS)
    columns = (text("group", "Ages"), *EFFECT, PHOTOS, SUBJECTS, NOTE)

    def needs(self) -> Sequence[str | None]:
        return [self.attribute]

    def rows(self, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        if self.shape not in SHAPES:
            raise unknown("shape", self.shape, SHAPES)
        values = column(cases, self.attribute)
        scale = scale_of(sample_of(cases, outcome_named(self.outcome)).take(values))
        if scale.is_flag and self.shape == "curved":
            raise AuditError("A flag has two values, and so no curve.", "Use the linear shape.")
        bands = age_bands(cases)
        rows = []
        for code, band in enumerate(bands.cat.categories):
            sample = sample_of(cases, outcome_named(self.outcome), among=bands.cat.codes.to_numpy() == code)
            if not len(sample):
                continue
            terms = terms_of(sample, sample.take(values), scale)
            effect = estimate_effect(sample, terms.shapes.get(self.shape))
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
                }
            )
        return pd.DataFrame(rows, columns=COLUMNS)
