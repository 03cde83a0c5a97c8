"""Dose-response curves: what degrading the same photos does to the estimate."""

from ageaudit.engine.cells import Row, plain
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.vision.factors import FACTORS
from ageaudit.tui.app.detail import Chart, Detail, Series
from ageaudit.tui.app.drawing import forest_plot, paragraphs, sparkline
from ageaudit.tui.app.options import LEGAL_AGE_OPTION, SCOPE
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.panel_parts import legend, reason_text, row_as_list
from ageaudit.tui.app.screens.photos import MostMoved
from ageaudit.tui.app.table_model import TableModel, result_model
from ageaudit.tui.app.view import View


def _no_experiment(result: TableResult) -> str:
    return f"{result.table.empty} Press S to start one."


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

    A provider tolerates a dose while the estimate moves by under a year on average, and it still finds the
    faces. Experiment says whether the result confirms the matching finding. Enter opens the photos whose
    estimate moved most at the largest dose.
    """

    NAME = "Curves"
    DEFAULT_CLASSES = "curves"
    OPTIONS = (*SCOPE, LEGAL_AGE_OPTION)

    def load(self, view: View) -> TableModel:
        doses = view.table("dose_response", legal_age=view.legal_age)
        curves = doses.rows
        if curves.empty:
            return TableModel(empty=_no_experiment(doses))
        model = result_model(
            view.table("tolerance", legal_age=view.legal_age), optional=("attribute", "verdict")
        )
        moved = curves["moved"].fillna(0)
        sparks = [
            sparkline(moved[curves["factor"] == row["factor"]].tolist(), moved.max()) for row in model.records
        ]
        return model.with_column("factor", "moved", "Moved", sparks, "bar")

    def explain(self, view: View, row: Row, column: str) -> Detail:
        text = paragraphs(plain(row["sentence"]), reason_text(FACTORS[row["factor"]].meaning))
        return Detail(row["factor"], text, _curve(view, row["factor"]))

    def drill_down(self, view: View, row: Row, column: str) -> Page:
        return MostMoved(self.context, view, row["factor"], row.get("dose"))


class Doses(Stress):
    """Every dose of every factor, each photo set against its own untouched copy.

    Shift is the mean change in the estimate, in years. Enter opens the photos that moved most at the dose.
    """

    NAME = "Doses"
    DEFAULT_CLASSES = "beside brief"

    def load(self, view: View) -> TableModel:
        result = view.table("dose_response", legal_age=view.legal_age)
        model = result_model(
            result,
            empty=_no_experiment(result),
            optional=("n", "error_change", "forest", "lost", "crossed", "moved"),
        )
        spans = [(row["low"], row["shift"], row["high"]) for row in model.records]
        return model.with_column("shift", "forest", "younger".ljust(16) + "older", forest_plot(spans), "bar")

    def explain(self, view: View, row: Row, column: str) -> Detail:
        text = paragraphs(reason_text(row["reason"]), row_as_list("dose_response", row, skip=["factor"]))
        return Detail(row["factor"], text, _curve(view, row["factor"]))
