"""Two providers, on the photos that both answered."""

from dataclasses import replace
from typing import Any

from ageaudit.engine.cases.minors import minor_condition
from ageaudit.engine.cells import Row, plain
from ageaudit.engine.errors import AuditError
from ageaudit.engine.tables.result import TableResult
from ageaudit.tui.app.detail import Chart, Detail, Series
from ageaudit.tui.app.drawing import MUTED, line, paragraphs
from ageaudit.tui.app.options import AGES, FILTER, LEGAL_AGE_OPTION, OPTIONAL_GROUP_BY, PROVIDER, CycleOption
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.screens.analysis_page import AnalysisPage
from ageaudit.tui.app.screens.gate import passed_minors
from ageaudit.tui.app.screens.panel_parts import (
    age_positions,
    group_photos,
    legend,
    reason_text,
    row_as_list,
)
from ageaudit.tui.app.table_model import TableModel, result_model
from ageaudit.tui.app.view import View

PROVIDER_OPTIONS = (
    replace(PROVIDER, purpose="Next provider as A", label=lambda view: f"A: {view.provider or ''}"),
    CycleOption(
        "P",
        "Next provider as B",
        lambda view: f"B: {view.provider_b or 'none'}",
        "provider_b",
        lambda view, _: list(view.comparable),
    ),
)


def _pair(view: View) -> tuple[str, str]:
    if view.provider is None or view.provider_b is None:
        raise AuditError("Comparing takes two providers.", "Press N to ask another, or I to import one.")
    return view.provider, view.provider_b


def _compared(view: View, table: str, **options: Any) -> TableResult:
    a, b = _pair(view)
    return view.study.table(table, {"a": a, "b": b, "legal_age": view.legal_age, **options}, **view.selection)


def _chart(caption: str, x: list[float], a: list[float], b: list[float], axis: str) -> Chart:
    return Chart(
        legend(caption, ("A", "primary"), ("B", "accent")), [Series(x, a), Series(x, b, "accent")], axis
    )


def _for_column(view: View, column: str, query: PhotoQuery) -> PhotoQuery:
    """The query for B's photos in one of B's columns, and for A's in any other."""
    return replace(query, provider=view.provider_b if column.endswith("_b") else view.provider)


class Compare(AnalysisPage):
    """Two providers on the photos that both answered.

    A negative difference means that A is the more accurate. Enter opens A's worst photos, or B's from one of
    B's columns, and each photo shows both estimates.
    """

    NAME = "Errors"
    OPTIONS = (*PROVIDER_OPTIONS, AGES, FILTER, OPTIONAL_GROUP_BY, LEGAL_AGE_OPTION)

    def load(self, view: View) -> TableModel:
        return result_model(_compared(view, "compare", by=view.split_by), optional=("lowest_a lowest_b", "n"))

    def explain(self, view: View, row: Row, column: str) -> Detail:
        table = _compared(view, "compare", by="age").rows
        ages = age_positions(table["group"].tolist())
        chart = _chart("MAE", ages, table["mae_a"].tolist(), table["mae_b"].tolist(), "age")
        better = {"a": view.provider, "b": view.provider_b}.get(str(row["better"]).lower())
        verdict = f"{plain(better)} is the more accurate." if better else "No difference is shown."
        unpaired = ""
        if row["only_a"] or row["only_b"]:
            unpaired = f" Only A answered {row['only_a']:,}, and only B {row['only_b']:,}."
        text = paragraphs(
            line((verdict, "bold"), (unpaired, MUTED)),
            reason_text(row["reason"]),
            row_as_list("compare", row, skip=["group", "better", "n", "mae_a", "mae_b"]),
        )
        return Detail(self._group(view, row).title, text, chart)

    def _group(self, view: View, row: Row) -> PhotoQuery:
        if view.split_by is None and row["group"] == "minors":
            return PhotoQuery("Minors", (minor_condition(view.legal_age),))
        return group_photos(view.split_by, row["group"])

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        return _for_column(view, column, self._group(view, row))


class CompareGates(AnalysisPage):
    """Minors passed by two providers, at equal rates of adults challenged.

    The rates are interpolated between thresholds. Enter opens the minors that A passes at the threshold in
    the list's title, or B from one of B's columns, so their share may differ a little from the rate.
    """

    NAME = "Gates"
    OPTIONS = (*PROVIDER_OPTIONS, AGES, FILTER, LEGAL_AGE_OPTION)

    def load(self, view: View) -> TableModel:
        return result_model(
            _compared(view, "compare_gates"), optional=("reason", "oldest_rate_a oldest_rate_b")
        )

    def explain(self, view: View, row: Row, column: str) -> Detail:
        table = _compared(view, "compare_gates").rows
        x, a, b = (
            (100 * table[key].astype(float)).tolist()
            for key in ("challenged_rate", "passed_rate_a", "passed_rate_b")
        )
        chart = _chart("Minors passed, %", x, a, b, "adults challenged, %")
        return Detail("At equal cost to adults", row_as_list("compare_gates", row), chart)

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        threshold = row["threshold_b" if column.endswith("_b") else "threshold_a"]
        if threshold is None:
            raise AuditError("This row has no threshold, so nobody is passed.")
        return _for_column(view, column, passed_minors(view.legal_age, threshold, oldest="oldest" in column))
