"""The paper's analysis: for each age, the correlation between each attribute and the absolute error."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from ageaudit.engine.attributes import LARGE_ERROR
from ageaudit.engine.cases.columns import column, column_names
from ageaudit.engine.cases.filters import in_subset
from ageaudit.engine.cases.frame import counted_subjects
from ageaudit.engine.cases.groups import BY_AGE, split
from ageaudit.engine.cells import number, signed, text
from ageaudit.engine.errors import unknown
from ageaudit.engine.stats.arrays import Floats, Integers
from ageaudit.engine.stats.correlation import REASONS, Cells, r_without_each, ranks
from ageaudit.engine.stats.intervals import FEW_SUBJECTS
from ageaudit.engine.tables.shared.matrix import FRAGILE_MARK
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import NOTE, PHOTOS, SUBJECTS, CasesTable
from ageaudit.engine.threads import each_column

WEAK, MILD, STRONG = 0.1, 0.3, 0.5
STRENGTHS = ("minuscule", "weak", "mild", "strong")
METHODS = ("pearson", "spearman")
COLUMNS = ("age", "attribute", "n", "subjects", "r", "p", "strength", "fragile", "reason")


@dataclass(frozen=True, kw_only=True)
class CorrelationOptions:
    """The options that the correlations and their summary share."""

    errors: str = "all"
    split: float = LARGE_ERROR
    method: str = "pearson"
    by: str = "age"


@dataclass(frozen=True, kw_only=True)
class CorrelationsTable(CorrelationOptions, CasesTable):
    """The paper's tables: r between the absolute error and each attribute, at each age and at `all`.

    `p` is the paper's kind: uncorrected, with photos taken as independent. A cell is `fragile` when it has
    under 10 subjects, or when dropping one subject undoes a mild or strong r.

    Args:
        errors: `all` photos, those with an error up to `split` (`low`), or those above it (`high`).
        split: The years between a low error and a high one.
        method: `pearson` or `spearman`.
        by: `age` for a column for each year, or `age_band` for broad ages such as 6-12.
    """

    keys = ("provider", *COLUMNS)
    columns = (
        text("age"), text("attribute"), PHOTOS, SUBJECTS, number("r", "r", signed),
        text("strength"), text("fragile"), NOTE,
    )  # fmt: skip
    empty = "No photo here has both an estimate and an attribute."

    def rows(self, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        if self.by not in BY_AGE:
            raise unknown("grouping of ages", self.by, BY_AGE)
        chosen = np.flatnonzero(in_subset(cases, self.errors, self.split))
        names = column_names(cases)
        if not len(chosen) or not names:
            return pd.DataFrame(columns=COLUMNS)
        ages, whole = _lay_out(cases, split(cases, self.by), chosen, ranked=self.method == "spearman")
        layouts = _Layouts(whole)

        def correlate(name: str) -> tuple[NDArray[np.generic], ...]:
            values = column(cases, name).to_numpy()
            layout = layouts.having(np.isfinite(values))
            return _attribute(values[layout.rows], layout)

        results = list(each_column(correlate, names, len(chosen)))  # A column at a time keeps memory flat.
        n, subjects, r, fragile, reasons = (
            np.stack(part, axis=1).ravel() for part in zip(*results, strict=True)
        )
        strengths = np.where(np.isnan(r), -1, np.digitize(np.abs(r), (WEAK, MILD, STRONG)))
        return pd.DataFrame(
            {
                "age": np.repeat(np.array(ages, dtype=object), len(names)),
                "attribute": names * len(ages),
                "n": n,
                "subjects": subjects.astype(int),
                "r": r,
                "p": scipy.special.betainc((n - 2) / 2, 0.5, (1 - r) * (1 + r)),
                "strength": np.array([*STRENGTHS, None])[strengths],
                "fragile": fragile,
                "reason": np.array(REASONS)[reasons],
            }
        )

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        subset = subset_title(self.errors, self.split)
        yield f"{self.method.capitalize()}'s r with the absolute error, {subset}."

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        few = counted_subjects(FEW_SUBJECTS, request.has_subject())
        yield f"{FRAGILE_MARK} marks a fragile r: it has under {few}, or rests on one."


def years_are_thin(rows: pd.DataFrame) -> bool:
    """Whether most ages in this table have so few subjects that all their cells are fragile."""
    subjects = rows[rows["age"] != "all"].groupby("age", sort=False)["subjects"].max()
    return bool((subjects < FEW_SUBJECTS).mean() > 0.5)


def subset_title(errors: str, split: float = LARGE_ERROR) -> str:
    return {
        "all": "all errors",
        "low": f"errors up to {split:g} years",
        "high": f"errors over {split:g} years",
    }[errors]


@dataclass(frozen=True)
class _Layout:
    """Every photo twice, in its age's cell and in the pooled one, with each subject's photos together."""

    rows: Integers
    cells: Cells
    units: Integers
    """A number for each subject in each cell, rising along the rows."""

    @cached_property
    def subjects(self) -> Floats:
        return self.cells.each(np.add, np.diff(self.units, prepend=-1) > 0)

    def having(self, known: NDArray[np.bool_]) -> "_Layout":
        keep = np.flatnonzero(known[self.rows])
        sizes = np.diff(np.searchsorted(keep, self.cells.starts), append=len(keep))
        cells = Cells(self.cells.errors[keep], sizes, ranked=self.cells.ranked)
        return _Layout(self.rows[keep], cells, self.units[keep])


class _Layouts:
    """Neighbouring attributes are mostly missing from the same photos, so the latest layout is kept."""

    def __init__(self, whole: _Layout) -> None:
        self._whole = whole
        self._latest = np.zeros(0, dtype=bool), whole

    def having(self, known: NDArray[np.bool_]) -> _Layout:
        if known.all():
            return self._whole
        latest_known, layout = self._latest
        if not np.array_equal(known, latest_known):
            layout = self._whole.having(known)
            self._latest = known, layout
        return layout


def _lay_out(
    cases: pd.DataFrame, groups: pd.Series, chosen: Integers, *, ranked: bool
) -> tuple[list[int | str], _Layout]:
    subjects, codes = cases["subject"].to_numpy(), groups.cat.codes.to_numpy()
    pooled = chosen[np.argsort(subjects[chosen], kind="stable")]
    rows = np.concatenate([pooled[np.argsort(codes[pooled], kind="stable")], pooled])
    counts = np.bincount(codes[chosen])
    ages = groups.cat.categories[np.flatnonzero(counts)].tolist()
    cells = Cells(
        cases["absolute"].to_numpy()[rows], np.append(counts[counts > 0], len(chosen)), ranked=ranked
    )
    new = np.diff(subjects[rows], prepend=0) != 0
    new[cells.starts] = True
    return [*ages, "all"], _Layout(rows, cells, new.cumsum())


def _attribute(values: Floats, layout: _Layout) -> tuple[NDArray[np.generic], ...]:
    cells = layout.cells
    r, reasons = cells.correlate(values)
    fragile = layout.subjects < FEW_SUBJECTS
    for cell in np.flatnonzero((np.abs(r) >= MILD) & ~fragile).tolist():
        span = cells.span(cell)
        units = layout.units[span] - layout.units[span.start]
        fragile[cell] = _undone(
            np.sign(r[cell]) * values[span], cells.errors[span], units, ranked=cells.ranked
        )
    return cells.sizes, layout.subjects, r, fragile, reasons


def _undone(x: Floats, y: Floats, units: Integers, *, ranked: bool) -> bool:
    """Whether dropping some one subject takes a positive r under mild, or leaves it undefined."""
    if not ranked:
        return not (r_without_each(x, y, units) >= MILD).all()
    # Dropping a subject shifts the others' ranks. The old ranks pick the likeliest few to rank afresh.
    likeliest = np.argsort(np.nan_to_num(r_without_each(ranks(x), ranks(y), units), nan=-1))
    for unit in likeliest[: FEW_SUBJECTS if len(x) < 10_000 else 1]:
        keep = units != unit
        r, _ = Cells(y[keep], np.array([keep.sum()]), ranked=True).correlate(x[keep])
        if not r[0] >= MILD:
            return True
    return False
