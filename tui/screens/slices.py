"""The worst combinations of conditions, and what rejecting poor photos would gain and cost."""

from dataclasses import replace

from ageaudit.engine.analysis.filters import parse_ages
from ageaudit.engine.cells import Row, plain
from ageaudit.tui.drawing import bars, muted, paragraphs, section
from ageaudit.tui.options import SCOPE, Setting, Settings, conditions
from ageaudit.tui.screens.explaining import (
    ASSOCIATION,
    along,
    between,
    group_title,
    in_group,
    legend,
    spelled_out,
)
from ageaudit.tui.screens.findings import verdict_tone, with_forest
from ageaudit.tui.screens.photos import Analysis
from ageaudit.tui.sheet import Behind, Chart, Detail, Series, Sheet, sheet_of
from ageaudit.tui.view import View


class Slices(Analysis):
    """The worst combinations of up to three conditions.

    They are searched for on half of the people, and every figure comes from the other half. Enter opens the
    slice's photos from both halves.
    """

    NAME = "Slices"

    def load(self, view: View) -> Sheet:
        sheet = sheet_of(
            "slices",
            view.study.slices(**view.scope),
            headline=muted("Searched for on half of the people, and tested on the others."),
            empty="No slice stands out.",
            spare=("forest", "subjects", "q", "mae", "low", "n"),
            tone=verdict_tone,
        )
        return with_forest(sheet)

    def explain(self, view: View, row: Row, column: str) -> Detail:
        text = paragraphs(
            plain(row["sentence"]),
            section("Conditions", map(plain, row["conditions"])),
            spelled_out("slices", row, skip=["slice"]),
            muted(ASSOCIATION),
        )
        series = []
        for colour, more in (("primary", ()), ("accent", row["conditions"])):
            by_age = view.study.accuracy(by="age", **replace(view, where=(*view.where, *more)).scope)
            series.append(Series(along(by_age["group"].tolist()), by_age["mae"].tolist(), colour))
        return Detail(
            "The slice", text, Chart(legend("MAE", ("slice", "accent"), ("all", "primary")), series, "age")
        )

    def behind(self, view: View, row: Row, column: str) -> Behind:
        return Behind(plain(row["slice"]), tuple(row["conditions"]))


class WhatIf(Analysis):
    """The error, and the photos lost, if poor photos were rejected.

    Without rules of your own, the capture faults are chosen on half of the people and judged on the others.
    Enter opens the group's photos that the rules reject, from both halves.
    """

    NAME = "What if"
    OPTIONS = (
        *SCOPE,
        Settings(
            "s",
            "Choose what to reject",
            lambda view: f"reject {' or '.join(view.reject) or 'the faults found'}",
            {"reject": Setting("Reject", conditions, "face.blur > 0.5; face.size < 60")},
        ),
    )

    def load(self, view: View) -> Sheet:
        sheet = sheet_of("whatif", view.study.whatif(reject=view.reject, **view.scope), spare=("bars", "by"))
        return sheet.with_column(
            "lost_share", "bars", "", bars([r["lost_share"] or None for r in sheet.records]), "bar"
        )

    def explain(self, view: View, row: Row, column: str) -> Detail:
        table = view.study.whatif(reject=view.reject, **view.scope)
        text = paragraphs(plain(table["sentence"].iloc[0]), spelled_out("whatif", row, skip=["by", "group"]))
        bands = table[table["by"] == "age"]
        starts = [parse_ages(str(band))[0][0] for band in bands["group"]]
        series = [
            Series(starts, bands["mae_before"].tolist()),
            Series(starts, bands["mae_after"].tolist(), "accent"),
        ]
        chart = Chart(
            legend("MAE", ("before", "primary"), ("after", "accent")), series, "first age of each band"
        )
        return Detail(group_title(row["by"], row["group"]), text, chart)

    def behind(self, view: View, row: Row, column: str) -> Behind:
        if row["by"] == "age":
            group = Behind(group_title("age", row["group"]), between(str(row["group"])))
        else:
            group = in_group(None if row["by"] == "all" else row["by"], row["group"])
        return replace(
            group, title=group.title + ", rejected" * bool(row["rules"]), any_of=tuple(row["rules"])
        )
