"""The first page: the answer in a few sentences, each of which leads to its evidence."""

from dataclasses import replace

from textual.binding import Binding

from ageaudit.engine.cells import Row
from ageaudit.engine.tables.shared.titles import in_words
from ageaudit.tui.app.detail import Detail
from ageaudit.tui.app.options import CRITERIA, GATE_OPTION, GATE_SETTINGS, SCOPE
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.screens.accuracy import Accuracy
from ageaudit.tui.app.screens.analysis_page import AnalysisPage
from ageaudit.tui.app.screens.context import PageContext
from ageaudit.tui.app.screens.finding_photos import finding_photos
from ageaudit.tui.app.screens.gate import Gate
from ageaudit.tui.app.screens.overview_charts import overview_charts
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.passing import challenged_adults, passed_minors
from ageaudit.tui.app.screens.verdict import Verdict, photos_left_out
from ageaudit.tui.app.table_model import Sentence, TableModel, records_of, sentence_model
from ageaudit.tui.app.view import View
from ageaudit.tui.app.widgets.sentences import Sentences
from ageaudit.tui.app.wording import in_app_words

HEADINGS = {
    "finding": "What goes with the mistakes",
    "doubt": "Doubts about the data",
    "next": "What to do next",
}
PAGE_OF_COMMAND = {"findings": "2", "gate": "5"}
NEXT_KEYS = {"findings": " Press g on one.", "gate": " Press 5.", "report": " Press w."}


class Overview(AnalysisPage):
    """The answer in a few sentences. Enter on any of them opens its evidence, and g the faces.

    The chart sets the estimate against the true age. A perfect provider would lie on the dotted diagonal, and
    the minors that were taken for adults are in the other colour. With s you can set the threshold that your
    product uses, or name a criteria file to get a verdict.
    """

    NAME = "Overview"
    DEFAULT_CLASSES = "overview"
    OPTIONS = (
        *SCOPE,
        replace(
            GATE_OPTION,
            purpose="Set the legal age, the threshold, or a criteria file",
            settings={**GATE_SETTINGS, "criteria_file": CRITERIA},
        ),
    )
    BINDINGS = (Binding("enter", "open", "Evidence"),)

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self.table = self._sentences = Sentences(with_charts=True)
        self._charts: tuple[TableModel, Detail] | None = None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("enlarge", "search")

    def narrowed(self, view: View) -> View:
        """A criteria file's legal age counts first, as it does in the engine's table."""
        return replace(view, legal_age=view.criteria.legal_age) if view.criteria else view

    def version(self) -> object:
        return super().version(), self.is_short

    def load(self, view: View) -> TableModel:
        result = view.table("overview", criteria=view.criteria, **view.gate)
        sentences = [
            Sentence(
                in_app_words(in_words(row["brief" if self.is_short else "sentence"])) + _keys_to_press(row),
                _style(row),
                row,
                _heading(view, row),
            )
            for row in records_of(result.rows)
        ]
        # The cursor starts on the verdict, or else on the top finding, whose photos are the next step.
        leading = (
            at
            for at, one in enumerate(sentences)
            if one.record["topic"] == "verdict" or one.record["attribute"]
        )
        model = replace(sentence_model(sentences), start=(next(leading, 0), 0))
        return replace(model, frame=result.rows, table=result.table, empty=result.table.empty)

    def explain(self, view: View, row: Row, column: str) -> Detail:
        """The charts are the same for every row. They come here so that the sentences need not wait."""
        if self._charts is None or self._charts[0] is not self.table.model:
            self._charts = self.table.model, overview_charts(view)
        return self._charts[1]

    def show_detail(self, detail: Detail) -> None:
        self._sentences.show_charts(detail.charts)

    def has_photos(self, row: Row) -> bool:
        is_rate = row["topic"] in ("minors_passed", "adults_challenged")
        return bool(is_rate or row["attribute"] or row["check"] == "unanswered")

    def action_gallery(self) -> None:
        """From a sentence that has no photos of its own, such as the verdict, these are the top finding's."""
        if self.selected and not self.has_photos(self.selected.row):
            findings = (at for at, row in enumerate(self.table.model.records) if row["attribute"])
            self.table.move_to(next(findings, self.table.row), 0)
        super().action_gallery()

    def action_open(self) -> None:
        if self.selected is None:
            return
        row = self.selected.row
        if row["command"] == "report":
            self.context.write_report()
        elif row["topic"] == "next" or (row["topic"] == "finding" and not row["attribute"]):
            self.context.open_page(PAGE_OF_COMMAND[row["command"]])
        else:
            super().action_open()

    def drill_down(self, view: View, row: Row, column: str) -> Page:
        if row["topic"] == "verdict":
            return Verdict(self.context)
        if row["topic"] == "error" or row["command"] == "coverage":
            return Accuracy(self.context) if view.scale.is_age else Gate(self.context)
        if row["topic"] == "doubt" and row["check"] != "unanswered":
            if row["command"] == "gate":
                return Gate(self.context)
            return photos_left_out(self.context, view, row["check"]) or Verdict(self.context)
        return super().drill_down(view, row, column)

    def view_of(self, view: View, row: Row) -> View:
        """The findings here are those among minors."""
        return replace(view, ages=row["ages"]) if row["topic"] == "finding" else view

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        if row["topic"] == "minors_passed":
            return passed_minors(view.scale, view.legal_age, row["threshold"])
        if row["topic"] == "adults_challenged":
            return challenged_adults(view.scale, view.legal_age, row["threshold"])
        if not row["attribute"]:
            return PhotoQuery("All photos", unanswered=True)
        tests = view.table("findings", legal_age=view.legal_age, threshold=row["threshold"]).rows
        [finding] = records_of(
            tests[(tests["attribute"] == row["attribute"]) & (tests["shape"] == row["shape"])]
        )
        return finding_photos(view, finding)


def _heading(view: View, row: Row) -> str:
    heading = HEADINGS.get(row["topic"], "")
    return f"{heading} on minors" if row["topic"] == "finding" and row["ages"] != view.ages else heading


def _keys_to_press(row: Row) -> str:
    return NEXT_KEYS[row["command"]] if row["topic"] == "next" else ""


def _style(row: Row) -> str:
    if row["attribute"]:
        return "found"
    return {"next": "muted"}.get(row["topic"], "" if row["tone"] == "plain" else row["tone"])
