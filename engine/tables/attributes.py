"""The catalogue of a study's attributes, as in the paper's Tables I and II."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ageaudit.db import steps
from ageaudit.engine.cells import number, text
from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.shared.catalogue import is_rough, rough_levels_of
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import PHOTOS, Table

PERCENTILES = np.arange(101)
MOST_LEVELS = 50


@dataclass(frozen=True, kw_only=True)
class AttributesTable(Table):
    """Each attribute's kind, unit and meaning, and its distribution over the counted photos."""

    keys = (
        "attribute",
        "kind",
        "unit",
        "n",
        "missing",
        "lowest",
        "median",
        "highest",
        "levels",
        "percentiles",
        "meaning",
    )
    optional = ("levels", "missing", "highest", "lowest", "n")
    columns = (
        text("attribute"), text("unit"), PHOTOS, number("missing"),
        number("lowest"), number("median"), number("highest"), text("levels"), text("meaning"),
    )  # fmt: skip
    empty = "The study has no attributes yet."

    def frame(self, request: Request) -> pd.DataFrame:
        return request.cached(self, self._rows)

    def _rows(self, view: View) -> pd.DataFrame:
        with view.connect() as db:
            declared = steps.declared(db)
        counted = view.snapshot.counted(view.edits)
        rows = []
        for name, kind in view.snapshot.contents.kinds.items():
            values = pd.Series(view.snapshot.attribute(name, counted)).dropna()
            origin = "From the labels." if name.startswith("label.") else "Reported by the provider."
            unit, meaning = declared.get(name, ("", origin))
            meaning = _with_roughness(name, meaning)
            row: dict[str, Any] = {"attribute": name, "kind": kind, "unit": unit, "meaning": meaning}
            row |= {"n": len(values), "missing": int(counted.sum()) - len(values)}
            if kind == "number" and len(values):
                spread = np.percentile(np.sort(values.to_numpy()), PERCENTILES).tolist()
                row |= {
                    "lowest": spread[0],
                    "median": spread[50],
                    "highest": spread[100],
                    "percentiles": spread,
                }
            elif kind != "number":
                named = values.map({0: "no", 1: "yes"}) if kind == "flag" else values
                row["levels"] = {
                    str(k): int(n) for k, n in named.value_counts().head(MOST_LEVELS).items() if n
                }
            rows.append(row)
        return pd.DataFrame(rows, columns=self.keys)


def _with_roughness(name: str, meaning: str) -> str:
    if is_rough(name):
        return f"{meaning}. Rough: it may often be wrong"
    if levels := rough_levels_of(name):
        return f"{meaning}. Rough, so they may often be wrong: {', '.join(levels)}"
    return meaning
