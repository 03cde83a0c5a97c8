"""Dose-response curves: what degrading the same photos does to the estimate."""

from ageaudit.engine.cells import Row, plain
from ageaudit.engine.vision.factors import FACTORS
from ageaudit.tui.drawing import forest, paragraphs, spark
from ageaudit.tui.options import ADULTHOOD, SCOPE
from ageaudit.tui.screens.explaining import legend, note, spelled_out
from ageaudit.tui.screens.page import Page
from ageaudit.tui.screens.photos import Stressed
from ageaudit.tui.sheet import Chart, Detail, Series, Sheet, sheet_of
from ageaudit.tui.view import View

UNTESTED = "No experiment has been run on these photos with this provider. Press S to start one."


def _curve(view: View, factor: str) -> Chart:
    table = view.study.dose_response(legal_age=view.legal_age, **view.scope)
    table = table[table["factor"] == factor]
    doses = table["dose"].tolist()
    return Chart(
        legend("Shift, years", ("95%", "secondary")),
        [
            Series(doses, table["low"].tolist(), "secondary"),
            Series(doses, table["high"].tolist(), "secondary"),
            Series(doses, table["shift"].tolist(), "accent"),
            Series(doses, table["shift"].tolist(), "accent", "marks"),
        ],
        FACTORS[factor].unit,
    )


class Stress(Page):
    """What growing doses of each degradation do to the estimate.

    A provider bears a dose while the estimate moves by under a year on average, and it still finds the faces.
    Experiment says whether the result confirms the matching finding. Enter opens the photos whose estimate
    moved most at the largest dose.
    """

    NAME = "Curves"
    DEFAULT_CLASSES = "curves"
    OPTIONS = (*SCOPE, ADULTHOOD)

    def load(self, view: View) -> Sheet:
        curves = view.study.dose_response(legal_age=view.legal_age, **view.scope)
        if curves.empty:
            return Sheet(empty=UNTESTED)
        table = view.study.tolerance(legal_age=view.legal_age, **view.scope)
        sheet = sheet_of("tolerance", table, spare=("attribute", "verdict"))
        moved = curves["moved"].fillna(0)
        sparks = [
            spark(moved[curves["factor"] == row["factor"]].tolist(), moved.max()) for row in sheet.records
        ]
        return sheet.with_column("factor", "moved", "Moved", sparks, "bar")

    def explain(self, view: View, row: Row, column: str) -> Detail:
        text = paragraphs(plain(row["sentence"]), note(FACTORS[row["factor"]].meaning))
        return Detail(row["factor"], text, _curve(view, row["factor"]))

    def opened(self, view: View, row: Row, column: str) -> Page:
        return Stressed(self.desk, view, row["factor"], row.get("dose"))


class Doses(Stress):
    """Every dose of every factor, each photo set against its own untouched copy.

    Shift is the mean change in the estimate, in years. Enter opens the photos that moved most at the dose.
    """

    NAME = "Doses"
    DEFAULT_CLASSES = "beside brief"

    def load(self, view: View) -> Sheet:
        table = view.study.dose_response(legal_age=view.legal_age, **view.scope)
        sheet = sheet_of(
            "dose_response",
            table,
            empty=UNTESTED,
            spare=("n", "error_change", "forest", "lost", "crossed", "moved"),
        )
        spans = [(row["low"], row["shift"], row["high"]) for row in sheet.records]
        return sheet.with_column("shift", "forest", "younger".ljust(16) + "older", forest(spans), "bar")

    def explain(self, view: View, row: Row, column: str) -> Detail:
        text = paragraphs(note(row["reason"]), spelled_out("dose_response", row, skip=["factor"]))
        return Detail(row["factor"], text, _curve(view, row["factor"]))
