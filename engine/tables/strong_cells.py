"""Which of the paper's strong correlations survive the tests that findings must pass."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ageaudit.engine.attributes import LARGE_ERROR
from ageaudit.engine.cases.columns import column
from ageaudit.engine.cases.echoes import EchoDetector, is_own
from ageaudit.engine.cases.filters import in_subset
from ageaudit.engine.cases.frame import counted_subjects
from ageaudit.engine.cases.groups import split
from ageaudit.engine.cases.outcomes import sample_of
from ageaudit.engine.cells import number, signed, text
from ageaudit.engine.reading.reader import View
from ageaudit.engine.stats.effects import FEWEST_SUBJECTS, Effect, estimate_effect, terms_of
from ageaudit.engine.stats.intervals import FEW_SUBJECTS
from ageaudit.engine.stats.multiple_testing import LEVEL, benjamini_hochberg
from ageaudit.engine.tables.correlations import CorrelationsTable
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import PHOTOS, CasesTable
from ageaudit.engine.text import counted

COLUMNS = ("age", "attribute", "n", "subjects", "r", "q", "survives", "own", "reason")


@dataclass(frozen=True, kw_only=True)
class StrongCellsTable(CasesTable):
    """Which of the paper's strong correlations survive a sound test, and why the others fall.

    A cell is tested on its own photos and corrected for every cell in the table, since all were looked at.

    Args:
        errors: `all` photos, those with an error up to 5 years (`low`), or those above it (`high`).
        by: `age` for a column for each year, or `age_band` for broad ages such as 6-12.
    """

    errors: str = "all"
    by: str = "age"

    keys = ("provider", *COLUMNS)
    columns = (
        text("age"), text("attribute"), PHOTOS, number("r", "r", signed), text("survives"),
        text("reason", "Why"),
    )  # fmt: skip
    empty = "No correlation is strong."

    def frame_of(self, request: Request) -> pd.DataFrame:
        """The correlations are usually in the cache, and then only the strong cells' attributes are read."""
        table = CorrelationsTable(errors=self.errors, by=self.by).frame_of(request)
        strong = table.loc[table["strength"] == "strong", "attribute"].unique().tolist()
        if not strong:
            return pd.DataFrame(columns=COLUMNS)

        def compute(view: View) -> pd.DataFrame:
            cases = view.cases(request.provider, request.selection, strong)
            return self._tested(table, cases, request.provider)

        return request.cached(self, compute)

    def rows(self, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        table = CorrelationsTable(errors=self.errors, by=self.by).rows(cases, provider)
        return self._tested(table, cases, provider)

    def _tested(self, table: pd.DataFrame, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        cells = table[table["strength"] == "strong"].reset_index(drop=True)
        if cells.empty:
            return pd.DataFrame(columns=COLUMNS)
        effects = _effects(cases, split(cases, self.by), cells, self.errors)
        q_values = benjamini_hochberg(
            np.array([effect.p for effect in effects]), tests=int(table["r"].count())
        )
        is_echo = EchoDetector(cases)
        echoes = {name for name in set(cells["attribute"]) if is_echo(column(cases, name))}
        reasons = [
            _why_not(cell, effect, q, cases["has_subject"], echo=cell["attribute"] in echoes)
            for (_, cell), effect, q in zip(cells.iterrows(), effects, q_values, strict=True)
        ]
        cells = cells.assign(
            q=q_values,
            survives=[reason is None for reason in reasons],
            own=[is_own(name, provider) for name in cells["attribute"]],
            reason=pd.Series(reasons),
        )
        return cells.sort_values("survives", ascending=False, kind="stable", ignore_index=True)[list(COLUMNS)]

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if len(rows):
            yield f"Of {counted(len(rows), 'strong correlation')}, {rows['survives'].sum():,} held up."


def _effects(cases: pd.DataFrame, groups: pd.Series, cells: pd.DataFrame, errors: str) -> list[Effect]:
    subset = in_subset(cases, errors, LARGE_ERROR)
    effects = []
    samples = {}
    for age, attribute in zip(cells["age"], cells["attribute"], strict=True):
        if age not in samples:
            among = subset if age == "all" else subset & (groups == age).to_numpy()
            samples[age] = sample_of(cases, among=among)
        terms = terms_of(samples[age], samples[age].take(column(cases, attribute)))
        effects.append(estimate_effect(samples[age], terms.shapes.get("linear")))
    return effects


def _why_not(cell: pd.Series, effect: Effect, q: float, has_subject: pd.Series, *, echo: bool) -> str | None:
    if echo:
        return "It is worked out from the estimate or the error."
    if cell["subjects"] < FEW_SUBJECTS:
        return f"It has fewer than {counted_subjects(FEW_SUBJECTS, has_subject)}."
    if cell["fragile"]:
        return f"It rests on {counted_subjects(1, has_subject)}."
    if q < LEVEL and effect.effect * cell["r"] > 0:
        return None
    if math.isnan(effect.effect):
        return "It only follows age."
    if math.isnan(effect.p):
        return f"It rests on fewer than {counted_subjects(FEWEST_SUBJECTS, has_subject)}."
    if cell["age"] == "all":
        return "It does not hold among photos of the same age."
    return "It could be chance among so many cells."
