"""The counts and spread of r at each age, as in the paper's Figures 2, 5 and 7."""

from dataclasses import asdict, dataclass

import pandas as pd

from ageaudit.engine.cells import number, signed, text
from ageaudit.engine.tables.correlations import MILD, CorrelationOptions, CorrelationsTable
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import PHOTOS, ProviderTable

COLUMNS = (
    "age", "n", "attributes", "strong_positive", "strong_negative", "mild_positive", "mild_negative",
    "fragile", "lowest", "lower_quartile", "median", "upper_quartile", "highest", "reason",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class CorrelationSummaryTable(CorrelationOptions, ProviderTable):
    """How many correlations are mild or strong at each age, and how far they spread.

    `attributes` counts those with an r, and `fragile` the mild and strong ones that are fragile.

    Args:
        errors: `all` photos, those with an error up to `split` (`low`), or those above it (`high`).
        split: The years between a low error and a high one.
        method: `pearson` or `spearman`.
        by: `age` for a column for each year, or `age_band` for broad ages such as 6-12.
    """

    keys = ("provider", *COLUMNS)
    columns = (
        text("age"), PHOTOS, number("strong_positive", "Strong +"), number("strong_negative", "Strong -"),
        number("mild_positive", "Mild +"), number("mild_negative", "Mild -"), number("fragile"),
        number("lowest", form=signed), number("median", form=signed), number("highest", form=signed),
    )  # fmt: skip
    empty = "No photo here has both an estimate and an attribute."

    def frame_of(self, request: Request) -> pd.DataFrame:
        return self.rows(CorrelationsTable(**asdict(self)).frame_of(request))

    def rows(self, correlations: pd.DataFrame) -> pd.DataFrame:
        by_age = correlations.groupby("age", sort=False)
        return pd.DataFrame([{"age": age, **_row(cells)} for age, cells in by_age], columns=COLUMNS)


def _row(cells: pd.DataFrame) -> dict[str, object]:
    r = cells["r"].astype(float)
    strong, mild = cells["strength"] == "strong", cells["strength"] == "mild"
    return {
        "n": cells["n"].max(),
        "attributes": r.count(),
        "strong_positive": int((strong & (r > 0)).sum()),
        "strong_negative": int((strong & (r < 0)).sum()),
        "mild_positive": int((mild & (r > 0)).sum()),
        "mild_negative": int((mild & (r < 0)).sum()),
        "fragile": int((cells["fragile"] & (r.abs() >= MILD)).sum()),
        "lowest": r.min(),
        "lower_quartile": r.quantile(0.25),
        "median": r.quantile(0.5),
        "upper_quartile": r.quantile(0.75),
        "highest": r.max(),
        "reason": None if r.count() else "no attribute has an r",
    }
