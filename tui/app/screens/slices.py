"""The worst combinations of conditions, and what rejecting poor photos would gain and cost."""

from collections.abc import Sequence
from dataclasses import replace

from textual.content import Content

from ageaudit.engine.cases.filters import parse_ages, parse_condition
from ageaudit.engine.cells import Row, plain
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.tables.shared.plain_words import condition_in_words
from ageaudit.engine.tables.shared.rough import marked
from ageaudit.engine.tables.shared.titles import in_words
from ageaudit.engine.text import capitalised, listed, printable
from ageaudit.tui.app.detail import Chart, Detail, Series
from ageaudit.tui.app.drawing import bars, paragraphs, section
from ageaudit.tui.app.options import SCOPE, FormOption, Setting, parse_conditions
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.screens.analysis_page import AnalysisPage
from ageaudit.tui.app.screens.outcomes import outcome_options, verdict_style, with_forest_plot
from ageaudit.tui.app.screens.panel_parts import (
    age_conditions,
    age_positions,
    group_photos,
    group_title,
    legend,
    percentages,
    row_as_list,
)
from ageaudit.tui.app.table_model import TableModel, result_model
from ageaudit.tui.app.view import View


class Slices(AnalysisPage):
    """The worst combinations of up to three conditions.

    They are searched for on half of the subjects, and every figure comes from the other half. Enter opens the
    combination's photos from both halves.
    """

    NAME = "Worst combinations"

    def load(self, view: View) -> TableModel:
        model = result_model(
            view.table("slices", **outcome_options(view)),
            texts={"slice": lambda row: capitalised(_in_words(view, row["conditions"]))},
            optional=("forest", "subjects", "q", "mae", "low", "n"),
            style=verdict_style,
            name_width=3 * self.app.size.width // 5,
        )
        return with_forest_plot(model.with_heading("slice", "Photos"))

    def explain(self, view: View, row: Row, column: str) -> Detail:
        text = paragraphs(
            plain(row["sentence"]) or f"Photos {_in_words(view, row['conditions'])}.",
            row_as_list("slices", row, skip=["slice"]),
            _as_filter(row["conditions"]),
        )
        if not view.scale.is_age:
            return Detail("These photos", text)
        series = []
        for colour, more in (("primary", ()), ("accent", row["conditions"])):
            by_age = view.study.accuracy(by="age", **replace(view, where=(*view.where, *more)).scope)
            series.append(Series(age_positions(by_age["group"].tolist()), by_age["mae"].tolist(), colour))
        return Detail(
            "These photos", text, Chart(legend("MAE", ("these", "accent"), ("all", "primary")), series, "age")
        )

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        return PhotoQuery(f"Photos {_in_words(view, row['conditions'])}", tuple(row["conditions"]))


def _in_words(view: View, conditions: Sequence[str]) -> str:
    """What follows the word "photos", such as `with glasses`. This reads the study."""
    parsed = [parse_condition(one, view.study.attributes()["attribute"].tolist()) for one in conditions]
    named = [one.attribute for one in parsed if "." in one.attribute]
    cases = view.study.cases(str(view.provider), attributes=named, file_names=False, **view.selection)
    return printable(listed([condition_in_words(cases, one) for one in parsed], "and"))


def _as_filter(conditions: Sequence[str], title: str = "To type as a filter") -> Content | None:
    return section(title, [marked(printable("; ".join(conditions)))])


def _what_if(view: View) -> TableResult:
    return view.table("whatif", reject=view.reject, **outcome_options(view))


class WhatIf(AnalysisPage):
    """The error, and the photos lost, if poor photos were rejected.

    Without rules of your own, the capture faults are chosen on half of the subjects and judged on the others.
    Enter opens the group's photos that the rules reject, from both halves.
    """

    NAME = "What if"
    OPTIONS = (
        *SCOPE,
        FormOption(
            "s",
            "Choose what to reject",
            lambda view: f"reject {' or '.join(map(in_words, view.reject)) or 'faults'}",
            {"reject": Setting("Reject", parse_conditions, "face.blur > 0.5; face.size < 60", "attributes")},
        ),
    )

    def load(self, view: View) -> TableModel:
        model = result_model(_what_if(view), hide=["rules"], optional=("bars", "by", "lost_low", "n"))
        return model.with_column(
            "lost_share", "bars", "", bars([r["lost_share"] or None for r in model.records]), "bar"
        )

    def explain(self, view: View, row: Row, column: str) -> Detail:
        table = _what_if(view).rows
        text = paragraphs(
            row_as_list("whatif", row, skip=["by", "group", "rules"]),
            _as_filter(row["rules"], "To type under s"),
        )
        bands = table[table["by"] == "age"]
        starts = [parse_ages(str(band))[0][0] for band in bands["group"]]
        if row["outcome"] == "absolute":
            caption, before, after = "MAE", bands["mae_before"].tolist(), bands["mae_after"].tolist()
        else:
            caption, before, after = (
                "Rate, %",
                percentages(bands["rate_before"]),
                percentages(bands["rate_after"]),
            )
        series = [Series(starts, before), Series(starts, after, "accent")]
        chart = Chart(
            legend(caption, ("before", "primary"), ("after", "accent")), series, "first age of each band"
        )
        return Detail(group_title((row["by"],), row["group"]), text, chart)

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        if row["by"] == "age":
            group = PhotoQuery(group_title(("age",), row["group"]), age_conditions(str(row["group"])))
        else:
            group = group_photos(() if row["by"] == "all" else (row["by"],), row["group"])
        title = f"{group.title}, rejected" if row["rules"] else group.title
        return replace(group, title=title, any_of=tuple(row["rules"]))
