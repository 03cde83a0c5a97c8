"""The paper's analysis: for each age, the correlation between each attribute and the absolute error."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from ageaudit.engine.attributes import LARGE_ERROR
from ageaudit.engine.cases.columns import column, column_names
from ageaudit.engine.cases.filters import in_subset
from ageaudit.engine.errors import unknown
from ageaudit.engine.stats.arrays import Floats, Integers
from ageaudit.engine.stats.correlation import REASONS, Cells, r_without_each, ranks
from ageaudit.engine.stats.intervals import FEW_SUBJECTS

WEAK, MILD, STRONG = 0.1, 0.3, 0.5
STRENGTHS = ("minuscule", "weak", "mild", "strong")
METHODS = ("pearson", "spearman")
COLUMNS = ("age", "attribute", "n", "subjects", "r", "p", "strength", "fragile", "reason")
SUMMARY_COLUMNS = (
    "age", "n", "attributes", "strong_positive", "strong_negative", "mild_positive", "mild_negative",
    "fragile", "lowest", "lower_quartile", "median", "upper_quartile", "highest", "reason",
)  # fmt: skip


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


def _lay_out(cases: pd.DataFrame, chosen: Integers, *, ranked: bool) -> tuple[list[int | str], _Layout]:
    subjects, codes = cases["subject"].to_numpy(), cases["group"].cat.codes.to_numpy()
    pooled = chosen[np.argsort(subjects[chosen], kind="stable")]
    rows = np.concatenate([pooled[np.argsort(codes[pooled], kind="stable")], pooled])
    counts = np.bincount(codes[chosen])
    ages = cases["group"].cat.categories[np.flatnonzero(counts)].tolist()
    cells = Cells(
        cases["absolute"].to_numpy()[rows], np.append(counts[counts > 0], len(chosen)), ranked=ranked
    )
    new = np.diff(subjects[rows], prepend=0) != 0
    new[cells.starts] = True
    return [*ages, "all"], _Layout(rows, cells, new.cumsum())


def correlations(
    cases: pd.DataFrame, *, errors: str = "all", split: float = LARGE_ERROR, method: str = "pearson"
) -> pd.DataFrame:
    """A row for each age and attribute, then for the age `all`, over the photos that have both values.

    `p` is the paper's kind: uncorrected, with photos taken as independent. A cell is `fragile` when it has
    under 10 subjects, or when dropping one subject undoes a mild or strong r.
    """
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    chosen = np.flatnonzero(in_subset(cases, errors, split))
    names = column_names(cases)
    if not len(chosen) or not names:
        return pd.DataFrame(columns=COLUMNS)
    ages, whole = _lay_out(cases, chosen, ranked=method == "spearman")
    layout, layout_known = whole, np.ones(len(cases), dtype=bool)
    results = []
    # A column at a time keeps memory flat. Neighbours are mostly missing together, and share a layout.
    for name in names:
        values = column(cases, name).to_numpy()
        known = np.isfinite(values)
        if not np.array_equal(known, layout_known):
            layout, layout_known = whole if known.all() else whole.having(known), known
        results.append(_attribute(values[layout.rows], layout))
    n, subjects, r, fragile, reasons = (np.stack(part, axis=1).ravel() for part in zip(*results, strict=True))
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


def correlation_summary(table: pd.DataFrame) -> pd.DataFrame:
    """For each age of one provider's `correlations`: how many r are mild or strong, and their spread.

    `attributes` counts those with an r, and `fragile` the mild and strong ones that are fragile.
    """
    return pd.DataFrame(
        [_summary(age, cells) for age, cells in table.groupby("age", sort=False)], columns=SUMMARY_COLUMNS
    )


def _summary(age: object, cells: pd.DataFrame) -> list[object]:
    r = cells["r"].astype(float)
    notable = [cells["strength"] == strength for strength in ("strong", "mild")]
    counts = [int((chosen & side).sum()) for chosen in notable for side in (r > 0, r < 0)]
    fragile = int((cells["fragile"] & (r.abs() >= MILD)).sum())
    spread = r.quantile([0, 0.25, 0.5, 0.75, 1])
    reason = None if r.count() else "no attribute has an r"
    return [age, cells["n"].max(), r.count(), *counts, fragile, *spread, reason]
