"""The size of the error: by group, as a histogram, and how well the photos cover each group."""

from dataclasses import replace

from ageaudit.engine.cases.frame import counted_subjects
from ageaudit.engine.cells import Row, percent
from ageaudit.engine.tables.accuracy import error_summary
from ageaudit.engine.tables.histogram import bin_conditions
from ageaudit.engine.text import counted
from ageaudit.tui.app.detail import Chart, Detail, Series
from ageaudit.tui.app.drawing import bars, join_parts, line, paragraphs
from ageaudit.tui.app.options import GROUP_BY, SCOPE, FormOption, Setting, cycle_option, number_parser
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.screens.analysis_page import AnalysisPage
from ageaudit.tui.app.screens.panel_parts import (
    age_positions,
    group_photos,
    group_title,
    has_subject,
    legend,
    reason_text,
    row_as_list,
)
from ageaudit.tui.app.table_model import TableModel, result_model
from ageaudit.tui.app.view import View


class Accuracy(AnalysisPage):
    """MAE and bias, by age or by any attribute.

    Bias is the estimate minus the age. Intervals are 95%, with the subject as the unit. In the column No
    estimate, Enter opens the photos that got none.
    """

    NAME = "Accuracy"
    DEFAULT_CLASSES = "beside brief"
    OPTIONS = (*SCOPE, GROUP_BY)

    def load(self, view: View) -> TableModel:
        result = view.table("accuracy", by=view.by)
        table = result.rows
        hide = []
        if view.by == "age":
            hide.append("balanced_mae")
        if not table["no_estimate"].any():
            hide.append("no_estimate")
        model = result_model(
            result,
            hide=hide,
            optional=(
                "person_sd",
                "rmse",
                "median_absolute",
                "error_sd",
                "range_holds",
                "balanced_mae",
                "within_1",
                "within_3",
                "subjects",
                "within_5",
                "bars",
            ),
        )
        return model.with_column("mae", "bars", "", bars([row["mae"] for row in model.records], 16), "bar")

    def explain(self, view: View, row: Row, column: str) -> Detail:
        table = view.study.accuracy(by="age", **view.scope)
        ages = age_positions(table["group"].tolist())
        chart = Chart(
            legend("Years" if view.by == "age" else "All groups", ("MAE", "primary"), ("bias", "accent")),
            [Series(ages, table["bias"].tolist(), "accent"), Series(ages, table["mae"].tolist())],
            "age",
        )
        rest = row_as_list("accuracy", row, skip=["group", "n", "mae", "mae_low", "bias"])
        summary = error_summary(row, has_subject(view))
        text = paragraphs(join_parts([summary, reason_text(row["reason"])]), rest)
        return Detail(group_title(view.by, row["group"]), text, chart)

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        return replace(group_photos(view.by, row["group"]), unanswered=column == "no_estimate")


class Histogram(AnalysisPage):
    """How the error is distributed, as in the paper's Figures 1 and 6.

    A row runs from its first number up to, but not including, its second.
    """

    NAME = "Histogram"
    DEFAULT_CLASSES = "beside brief"
    OPTIONS = (
        *SCOPE,
        cycle_option("o", "Absolute or signed", "signed", {False: "absolute error", True: "signed error"}),
    )

    def load(self, view: View) -> TableModel:
        model = result_model(view.table("histogram", signed=view.signed))
        counts = [row["n"] for row in model.records]
        tallest = counts.index(max(counts)) if counts and view.signed else 0
        return replace(model.with_column("share", "bars", "", bars(counts, 44), "bar"), start=(tallest, 0))

    def explain(self, view: View, row: Row, column: str) -> Detail:
        table = view.study.histogram(signed=view.signed, **view.scope)
        reached = table["n"].cumsum() / table["n"].sum()
        so_far = reached[table["low"] == row["low"]].item()
        text = (
            f"{counted(row['n'], 'photo')}, or {percent(row['share'])}. "
            f"The error is under {row['high']} in {percent(so_far)} of photos."
        )
        curve = Series([table["low"].min().item(), *table["high"]], [0, *(100 * reached)])
        return Detail(_title(row), line(text), Chart("Photos with a lower error, %", [curve], "error, years"))

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        return PhotoQuery(_title(row), bin_conditions(row, signed=view.signed))


def _title(row: Row) -> str:
    return f"Errors from {row['low']} to {row['high']} years"


class Coverage(AnalysisPage):
    """How well the photos cover each group.

    MAE ± is the margin of the group's MAE. More needed is how many more subjects would bring that down to
    the wanted precision. A photo with no subject id is a subject of its own.
    """

    NAME = "Coverage"
    DEFAULT_CLASSES = "beside brief"
    OPTIONS = (
        *SCOPE,
        GROUP_BY,
        FormOption(
            "s",
            "Set the wanted precision",
            lambda view: f"±{view.precision:g} years",
            {"precision": Setting("Precision", number_parser(), "years")},
        ),
    )

    def load(self, view: View) -> TableModel:
        model = result_model(
            view.table("coverage", by=view.by, precision=view.precision),
            optional=("no_estimate", "share", "bars"),
            style=lambda row: "warning" if row["thin"] else "",
        )
        return model.with_column("n", "bars", "", bars([row["n"] for row in model.records], 16), "bar")

    def explain(self, view: View, row: Row, column: str) -> Detail:
        table = view.study.coverage(by="age", precision=view.precision, **view.scope)
        subjects = Series(age_positions(table["group"].tolist()), table["subjects"].tolist(), kind="bars")
        need = None
        if row["more_subjects"]:
            more = counted_subjects(int(row["more_subjects"]), has_subject(view))
            need = f"Knowing this MAE within ±{view.precision:g} years takes about {more} more."
        text = paragraphs(
            join_parts([need, reason_text(row["reason"])]), row_as_list("coverage", row, skip=["group", "n"])
        )
        caption = "Subjects, in all groups" if has_subject(view).any() else "Photos, in all groups"
        return Detail(group_title(view.by, row["group"]), text, Chart(caption, [subjects], "age"))

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        return replace(group_photos(view.by, row["group"]), unanswered=column == "no_estimate")
