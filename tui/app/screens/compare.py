"""Two providers, on the photos that both answered."""

from dataclasses import replace
from typing import Any

from ageaudit.engine.cases.minors import minor_condition
from ageaudit.engine.cells import Row, plain
from ageaudit.engine.errors import AuditError
from ageaudit.engine.tables.compare_passes import leading_comparison, shared_thresholds
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.text import counted
from ageaudit.tui.app.detail import Chart, Detail, Series
from ageaudit.tui.app.drawing import MUTED, line, paragraphs
from ageaudit.tui.app.options import (
    AGES,
    FILTER,
    GATE_SETTINGS,
    OPTIONAL_GROUP_BY,
    PROVIDER,
    CycleOption,
    FormOption,
    Setting,
)
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.screens.analysis_page import AnalysisPage
from ageaudit.tui.app.screens.panel_parts import (
    age_positions,
    group_photos,
    legend,
    percentages,
    reason_text,
    row_as_list,
)
from ageaudit.tui.app.screens.passing import challenged_adults, passed_minors
from ageaudit.tui.app.table_model import TableModel, result_model
from ageaudit.tui.app.view import View

COMPARISONS = {"compare": "errors", "compare_passes": "who passes", "compare_gates": "at equal cost"}
OPTIONAL_COLUMNS = ("lowest_a lowest_b", "reason", "oldest_rate_a oldest_rate_b", "only_a only_b", "n")


def _possible(view: View) -> list[str]:
    """The comparisons that these two providers allow, with the one that suits them best first."""
    a, b = view.scale, view.scale_b
    both_ages = a.is_age and b.is_age
    allowed = {
        "compare": both_ages,
        "compare_passes": both_ages or shared_thresholds(a, b, view.threshold) is not None,
        "compare_gates": not a.gives == b.gives == "decision",
    }
    leading = leading_comparison(a, b)
    return sorted((name for name in allowed if allowed[name]), key=lambda name: name != leading)


def _compared(view: View, table: str, **options: Any) -> TableResult:
    if view.provider is None or view.provider_b is None:
        raise AuditError("Comparing takes two providers.", "Press n to ask or to import another.")
    pair = {"a": view.provider, "b": view.provider_b, "legal_age": view.legal_age}
    return view.study.table(table, pair | options, **view.selection)


class Compare(AnalysisPage):
    """Two providers, A and B, on the photos that both answered.

    They can be compared by their errors, by whom they pass at one threshold, or by the minors that they pass
    when both challenge the same share of adults. A negative difference favours A. Enter opens A's photos, or
    B's from one of B's columns, and each photo shows both answers.
    """

    NAME = "Compare"
    OPTIONS = (
        replace(PROVIDER, purpose="Next provider as A", label=lambda view: f"A: {view.provider or ''}"),
        FormOption(
            "s",
            "Choose B, the legal age and the threshold",
            lambda view: f"B: {view.provider_b or 'none'}",
            {"provider_b": Setting("B", lambda name: name or None, offers="providers"), **GATE_SETTINGS},
        ),
        CycleOption(
            "o",
            "Compare errors, who passes, or at equal cost to adults",
            lambda view: COMPARISONS[str(view.comparison)],
            "comparison",
            lambda view, _: _possible(view),
        ),
        AGES,
        FILTER,
        replace(
            OPTIONAL_GROUP_BY,
            label=lambda view: "" if view.comparison == "compare_gates" else OPTIONAL_GROUP_BY.label(view),
        ),
    )

    def narrowed(self, view: View) -> View:
        possible = _possible(view)
        return view if view.comparison in possible else replace(view, comparison=possible[0])

    def load(self, view: View) -> TableModel:
        options: dict[str, dict[str, Any]] = {
            "compare": {"by": view.split_by},
            "compare_passes": {"by": view.split_by, "threshold": view.threshold},
            "compare_gates": {},
        }
        name = str(view.comparison)
        texts = {"better": lambda row: _better(view, row) or ""}
        return result_model(_compared(view, name, **options[name]), optional=OPTIONAL_COLUMNS, texts=texts)

    def explain(self, view: View, row: Row, column: str) -> Detail:
        name = str(view.comparison)
        by_age, at_equal_cost = _charts(view)
        if name == "compare_gates":
            return Detail("At equal cost to adults", row_as_list(name, row), at_equal_cost, by_age)
        better = _better(view, row)
        merit = "is the more accurate" if name == "compare" else "makes this mistake less often"
        verdict = f"{plain(better)} {merit}." if better else "No difference is shown."
        unpaired = "".join(
            f" This leaves out {counted(count, 'photo')} that only {side} answered."
            for side, count in (("A", row["only_a"]), ("B", row["only_b"]))
            if count
        )
        text = paragraphs(
            line((verdict, "bold"), (unpaired, MUTED)),
            reason_text(row.get("reason")),
            row_as_list(name, row, skip=["group", "better", "only_a", "only_b"]),
        )
        charts = (by_age, at_equal_cost) if name == "compare" else (at_equal_cost, by_age)
        return Detail(_group(view, row).title, text, *charts)

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        is_b = column.endswith("_b")
        provider, scale = (view.provider_b, view.scale_b) if is_b else (view.provider, view.scale)
        if view.comparison == "compare":
            return replace(_group(view, row), provider=provider)
        threshold = row["threshold_b" if is_b else "threshold_a"]
        if threshold is None:
            raise AuditError("This row has no threshold, so nobody is passed.")
        if row.get("metric") == "adults_challenged":
            who = challenged_adults(scale, view.legal_age, threshold)
        else:
            who = passed_minors(scale, view.legal_age, threshold, oldest="oldest" in column)
        return replace(who, provider=provider, options=_group(view, row).options if "group" in row else {})


def _better(view: View, row: Row) -> str | None:
    return {"a": view.provider, "b": view.provider_b}.get(row["better"])


def _group(view: View, row: Row) -> PhotoQuery:
    if not view.split_by and row["group"] == "minors":
        return PhotoQuery("Minors", (minor_condition(view.legal_age),))
    return group_photos(view.split_by, row["group"])


def _charts(view: View) -> tuple[Chart | None, Chart | None]:
    def chart(caption: str, x: list[float], a: list[float], b: list[float], axis: str) -> Chart:
        return Chart(
            legend(caption, ("A", "primary"), ("B", "accent")), [Series(x, a), Series(x, b, "accent")], axis
        )

    by_age, at_equal_cost = None, None
    if view.scale.is_age and view.scale_b.is_age:
        table = _compared(view, "compare", by="age").rows
        ages = age_positions(table["group"].tolist())
        by_age = chart("MAE, years", ages, table["mae_a"].tolist(), table["mae_b"].tolist(), "true age")
    if "decision" not in (view.scale.gives, view.scale_b.gives):  # A decision is a point, not a curve.
        table = _compared(view, "compare_gates").rows
        x, a, b = (percentages(table[key]) for key in ("challenged_rate", "passed_rate_a", "passed_rate_b"))
        at_equal_cost = chart("Minors passed, %", x, a, b, "adults challenged, %")
    return by_age, at_equal_cost
