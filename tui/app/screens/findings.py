"""What goes with the provider's mistakes: one row for each story, and every test a key away."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd
from textual.content import Content

from ageaudit.engine.cases.minors import MINORS
from ageaudit.engine.cells import Row, chance, plain, signed
from ageaudit.engine.tables.findings import HOW_TO_READ
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.tables.shared.finding import FLAG_COMPARES, step_in_words
from ageaudit.engine.tables.shared.titles import attribute_title, spelled_out
from ageaudit.engine.text import capitalised, counted, printable
from ageaudit.tui.app.detail import Chart, Detail
from ageaudit.tui.app.drawing import (
    MUTED,
    forest_plot,
    join_parts,
    key_values,
    line,
    muted,
    paragraphs,
    section,
)
from ageaudit.tui.app.options import GATE_OPTION, SCOPE, cycle_option
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.screens.analysis_page import AnalysisPage
from ageaudit.tui.app.screens.context import PageContext
from ageaudit.tui.app.screens.described import Described
from ageaudit.tui.app.screens.finding_photos import finding_photos
from ageaudit.tui.app.screens.outcomes import (
    OUTCOME,
    outcome_of,
    outcome_options,
    verdict_style,
    with_forest_plot,
)
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.panel_parts import (
    appearance_advice,
    attribute_info,
    distribution,
    meaning,
    scatter,
)
from ageaudit.tui.app.screens.slices import Slices, WhatIf
from ageaudit.tui.app.table_model import (
    Sentence,
    TableModel,
    notes_of,
    records_of,
    result_model,
    sentence_model,
    warnings_of,
)
from ageaudit.tui.app.view import View
from ageaudit.tui.app.widgets.sentences import Sentences
from ageaudit.tui.app.wording import in_app_words

FURTHER: dict[type[Page], tuple[str, str]] = {
    Slices: ("The worst combinations of conditions", "Such as blur together with a small face."),
    WhatIf: ("What if poor photos were rejected?", "What that would gain, and whose photos it would lose."),
    Described: ("Your own flags, described in words", "Such as “with food around the mouth”."),
}
"""The pages that the last rows lead to, each with its row's words and its panel's."""


class Findings(AnalysisPage):
    """What goes with the provider's mistakes.

    Each finding compares photos of the same age, takes the person as the unit, and allows for the many things
    that were tested. Attributes that tell one story share a row. Enter opens the photos where the provider
    does worst. A standard deviation is how far a typical photo lies from the average.

    m lists every test: also those that are unclear, those ruled out as too small to matter, and what the
    provider reports about itself.
    """

    NAME = "Findings"
    DEFAULT_CLASSES = "beside findings"
    OPTIONS = (
        *SCOPE,
        OUTCOME,
        cycle_option(
            "m", "List every test, or only the findings", "all_findings", {False: "every test", True: "fewer"}
        ),
        replace(
            GATE_OPTION, label=lambda view: GATE_OPTION.label(view) if outcome_of(view) == "passed" else ""
        ),
    )

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self.table = Sentences()

    def narrowed(self, view: View) -> View:
        return replace(view, outcome=outcome_of(view))

    def load(self, view: View) -> TableModel:
        result = view.table("findings", **outcome_options(view))
        advice = None if self.state.status.is_demo else appearance_advice(view)
        if result.rows.empty:
            return TableModel(empty=join_parts([result.table.empty, advice], " ").plain)
        stories = records_of(result.rows[result.rows["leads"] & ~result.rows["own"]])
        # Where there are findings, they are the news, and what is said about the tests is small print.
        said = [in_app_words(statement.text) for statement in result.headline]
        leading = said
        if stories:
            leading = said[:1] if view.all_findings else []
            if view.outcome == "passed":  # After the count of tests, the engine says what passing means.
                leading.append(said[1])
        headline = join_parts([*leading, warnings_of(result)])
        notes = [*(text for text in said if text not in leading), *notes_of(result)]
        if view.all_findings:
            notes.insert(0, HOW_TO_READ)
        if advice and stories:
            notes.append(advice)
        elif advice:  # It may be why nothing was found.
            headline = join_parts([headline, muted(advice)])
        model = _every_test(result) if view.all_findings else self._stories(view, stories)
        headline = join_parts([headline, _more_among_minors(view, result)])
        frame = model.frame if view.all_findings else result.rows
        return replace(model, frame=frame, table=result.table, headline=headline, notes=notes)

    def _stories(self, view: View, stories: list[Row]) -> TableModel:
        sentences = [Sentence(row["claim"], "found", row) for row in stories]
        if not stories:
            sentences = [Sentence("Nothing about the photos is shown to go with this.", "", {})]
        pages: list[type[Page]] = [] if view.outcome == "signed" else [Slices, WhatIf]
        if len(view.study.descriptions()):
            pages.append(Described)
        sentences += [Sentence(FURTHER[page][0], "muted", {"page": page}, "Look further") for page in pages]
        return sentence_model(sentences)

    def rows_to_export(self) -> tuple[str, Callable[[], pd.DataFrame]]:
        if self.shown_view.all_findings:
            return super().rows_to_export()
        frame = self.table.model.frame
        return f"All {counted(len(frame), 'test')}", lambda: frame

    def explain(self, view: View, row: Row, column: str) -> Detail:
        if "page" in row:
            title, about = FURTHER[row["page"]]
            return Detail(title, line(about, (" Enter opens it.", MUTED)))
        if "attribute" not in row:
            return Detail("No finding", line("Enter, or m, lists every test with its verdict."))
        attribute = attribute_info(view, row["attribute"])
        text = paragraphs(
            _verdict(row),
            _by_age(view, row),
            section("The attribute", [meaning(attribute), distribution(attribute)]),
        )
        return Detail(attribute_title(row["attribute"]), text, _chart(view, row))

    def has_photos(self, row: Row) -> bool:
        return "attribute" in row

    def action_open(self) -> None:
        row = self.selected.row if self.selected else {}
        if "page" in row:
            self.app.push_screen(row["page"](self.context))
        elif self.has_photos(row):
            super().action_open()
        elif self.selected:
            self.set_view(replace(self.view, all_findings=True))

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        return finding_photos(view, row)


def _every_test(result: TableResult) -> TableModel:
    model = result_model(
        result,
        result.rows.sort_values("leads", ascending=False, kind="stable"),
        optional=("detectable", "subjects", "adjusted", "stands_in_for", "q", "forest", "shape"),
        style=verdict_style,
    )
    return with_forest_plot(model)


def _verdict(row: Row) -> Content:
    figure = None
    if row["verdict"] != "found" and None not in (row["effect"], row["q"]):
        size = f"{signed(row['effect'])} {row['unit']}{_step(row)}"
        figure = f"{capitalised(spelled_out(row['verdict']))}: {size} (q {chance(row['q'])})."
    return join_parts([figure, plain(row["sentence"])])


def _by_age(view: View, row: Row) -> Content | None:
    result = view.table(
        "effect_by_age", attribute=row["attribute"], shape=row["shape"], **outcome_options(view)
    )
    bands = records_of(result.rows)
    drawn = forest_plot([(band["low"], band["effect"], band["high"]) for band in bands], 17)
    by_age = key_values(
        (
            str(band["group"]),
            line(
                f"{signed(band['effect']):>6} ",
                (marks, "$primary"),
                (f" among {counted(band['n'], 'photo')}", MUTED),
            )
            if marks
            else muted(plain(band["reason"])),
        )
        for band, marks in zip(bands, drawn, strict=True)
    )
    return section(printable(f"At each age, in {row['unit']}{_step(row)}"), [by_age])


def _step(row: Row) -> str:
    """What a number's effect is counted over. Its own scale, such as 0.08 of a smile, would mean nothing."""
    if row["compares"] == FLAG_COMPARES:
        return ""
    return f" for {step_in_words(row).replace('1 SD', 'a standard deviation')}"


def _chart(view: View, row: Row) -> Chart | None:
    if view.scale.gives == "decision" or row["outcome"] == "no_estimate":
        return None
    if view.scale.gives == "score":
        return scatter(view, row["attribute"], of="score")
    return scatter(
        view, row["attribute"], of="error" if row["outcome"] in ("signed", "passed") else "absolute"
    )


def _more_among_minors(view: View, result: TableResult) -> Content | None:
    """Effects on minors and on adults can cancel out."""
    if view.ages is not None or view.outcome == "passed":
        return None
    minors = replace(view, ages=MINORS).table("findings", **outcome_options(view)).rows
    found = result.rows.loc[result.rows["verdict"] == "found", "attribute"]
    hidden = set(minors.loc[minors["leads"] & ~minors["own"], "attribute"]) - set(found)
    more = f"{counted(len(hidden), 'more finding')} among minors alone: press a."
    return line((more, "bold $accent")) if hidden else None
