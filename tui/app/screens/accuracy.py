"""The size of the error in each group, how it is distributed, and how well the photos cover the group."""

from dataclasses import replace

from textual.content import Content

from ageaudit.engine.cases.frame import counted_subjects
from ageaudit.engine.cases.groups import BY_AGE
from ageaudit.engine.cells import Row
from ageaudit.engine.tables.accuracy import error_summary
from ageaudit.engine.text import printable
from ageaudit.tui.app.detail import Chart, Detail, Series
from ageaudit.tui.app.drawing import bars, join_parts, line, paragraphs
from ageaudit.tui.app.options import GROUP_BY, PER_PERSON, SCOPE, FormOption, Setting, number_parser
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.screens.analysis_page import AnalysisPage
from ageaudit.tui.app.screens.panel_parts import (
    age_conditions,
    age_positions,
    gaps_of,
    gaps_section,
    group_photos,
    group_title,
    has_subject,
    legend,
    reason_text,
    row_as_list,
)
from ageaudit.tui.app.table_model import TableModel, headline_of, records_of, result_model
from ageaudit.tui.app.view import View


class Accuracy(AnalysisPage):
    """How far off the estimates are, by age or by any attribute.

    MAE is the mean error in years. Bias is the estimate minus the age, so a positive one means too old.
    Intervals are 95%, with the person as the unit. The panel sets a group against the others at the same age,
    says how many more people it needs, and draws its errors. In the column No estimate, Enter opens the
    photos that got none.
    """

    NAME = "Accuracy"
    DEFAULT_CLASSES = "beside brief"
    OPTIONS = (
        *SCOPE,
        GROUP_BY,
        FormOption(
            "s",
            "Count each person once, or set the wanted precision",
            lambda view: "per person" if view.per_person else "per photo",
            {
                "per_person": PER_PERSON,
                "precision": Setting("Precision", number_parser(), "years within which to know each MAE"),
            },
        ),
    )

    def load(self, view: View) -> TableModel:
        result = view.table("accuracy", by=view.by, per_person=view.per_person)
        if result.why_empty:
            return result_model(result)
        hide = ["balanced_mae"] if view.by == ("age",) else []
        if not result.rows["no_estimate"].any():
            hide.append("no_estimate")
        gaps = gaps_of(view, view.by)
        first_gap = [printable(statement.text) for statement in gaps.headline[:1]] if gaps else []
        headline = join_parts([headline_of(result), *first_gap])
        model = result_model(result, headline=headline, hide=hide, optional=(*result.table.optional, "bars"))
        if len(view.by) == 1 and view.by[0] in BY_AGE:
            model = model.with_heading("group", "Age")
        return model.with_column("mae", "bars", "", bars([row["mae"] for row in model.records], 16), "bar")

    def explain(self, view: View, row: Row, column: str) -> Detail:
        summary = [error_summary(row, has_subject(view)), reason_text(row["reason"]), _coverage(view, row)]
        text = paragraphs(
            join_parts(summary),
            gaps_section(view, view.by, row["group"], "years"),
            row_as_list("accuracy", row, skip=["group", "n", "subjects", "mae", "mae_low", "bias"]),
        )
        return Detail(group_title(view.by, row["group"]), text, error_by_age(view), _histogram(view, row))

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        return replace(group_photos(view.by, row["group"]), unanswered=column == "no_estimate")


def error_by_age(view: View) -> Chart:
    table = view.table("accuracy", by="age", per_person=view.per_person).rows
    ages = age_positions(table["group"].tolist())
    return Chart(
        legend("Years", ("MAE", "primary"), ("bias", "accent")),
        [Series(ages, table["bias"].tolist(), "accent"), Series(ages, table["mae"].tolist())],
        "true age",
    )


def _coverage(view: View, row: Row) -> Content | None:
    table = view.table("coverage", by=view.by, precision=view.precision).rows
    for group in records_of(table[table["group"] == row["group"]]):
        if group["more_subjects"]:
            more = counted_subjects(int(group["more_subjects"]), has_subject(view))
            need = f"Knowing that within ±{view.precision:g} years takes about {more} more."
            return line((need, "$warning" if group["thin"] else ""))
    return None


def _histogram(view: View, row: Row) -> Chart:
    """The paper's Figures 1 and 6: for this row's ages, or for all photos if the groups are not ages."""
    title, signed = "All groups", row["bias"] is not None
    if len(view.by) == 1 and view.by[0] in BY_AGE:
        title = group_title(view.by, row["group"])
        view = replace(view, where=(*view.where, *age_conditions(str(row["group"]))))
    table = view.table("histogram", signed=signed).rows
    counts = Series((table["low"] + 0.5).tolist(), table["n"].tolist(), kind="bars")
    return Chart(
        legend(f"{title}: photos"),
        [counts],
        "years too young (-) or too old (+)" if signed else "error, years",
    )
