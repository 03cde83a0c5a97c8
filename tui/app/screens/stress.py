"""What degrading the same photos does to the answers."""

from dataclasses import replace

import pandas as pd
from textual.content import Content

from ageaudit.engine.cells import Row, plain, signed
from ageaudit.engine.tables.dose_response import most_harmful_first
from ageaudit.engine.tables.shared.titles import factor_title
from ageaudit.engine.vision.factors import FACTORS
from ageaudit.tui.app.detail import Chart, Detail, Series
from ageaudit.tui.app.drawing import MUTED, forest_plot, key_values, line, paragraphs, section
from ageaudit.tui.app.options import GATE_OPTION, SCOPE, cycle_option
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.panel_parts import legend, percentages, reason_text
from ageaudit.tui.app.screens.photos import MostMoved
from ageaudit.tui.app.table_model import TableModel, records_of, result_model
from ageaudit.tui.app.view import View


class Stress(Page):
    """What each way of degrading a photo does to the answer, the most harmful first.

    Each photo is set against its own untouched copy. Shift is the mean change in the answer, so a positive
    one means that faces look older. A row gives the largest dose, and the panel all of them. Enter opens the
    photos that moved most, and v there shows one beside its original.
    """

    NAME = "Stress"
    DEFAULT_CLASSES = "curves"
    OPTIONS = (
        *SCOPE,
        cycle_option(
            "m", "List every dose, or only the largest", "all_doses", {False: "every dose", True: "fewer"}
        ),
        GATE_OPTION,
    )

    def load(self, view: View) -> TableModel:
        result = view.table("dose_response", **view.gate)
        if result.rows.empty:
            other = ", or p for another provider" if len(self.state.providers) > 1 else ""
            return TableModel(empty=f"{result.table.empty} Press n to start one{other}.")
        model = result_model(
            result,
            result.rows if view.all_doses else most_harmful_first(result.rows),
            first=("factor", "shift", "low", "crossed", "dose"),
            optional=("n", "error_change", "moved", "forest", "failed", "low", "lost"),
            style=lambda row: "" if row["dose"] else "muted",
        )
        spans = [(row["low"], row["shift"], row["high"]) for row in model.records]
        return model.with_column("shift", "forest", "younger".ljust(16) + "older", forest_plot(spans), "bar")

    def explain(self, view: View, row: Row, column: str) -> Detail:
        factor = row["factor"]
        curves, tolerance = (view.table(name, **view.gate).rows for name in ("dose_response", "tolerance"))
        curve = curves[curves["factor"] == factor]
        [sentence] = tolerance.loc[tolerance["factor"] == factor, "sentence"]
        text = paragraphs(plain(sentence), reason_text(FACTORS[factor].meaning))
        return Detail(factor_title(factor), text, _chart(view, curve), aside=_doses(view, curve))

    def drill_down(self, view: View, row: Row, column: str) -> Page:
        return MostMoved(self.context, view, row["factor"], row["dose"])


def _doses(view: View, curve: pd.DataFrame) -> Content | None:
    def effect(row: Row) -> Content:
        shift = (
            "" if row["shift"] is None or view.scale.gives == "decision" else f"{signed(row['shift']):>6}  "
        )
        crossed = f"{row['crossed']:,} of {row['minors']:,}" if row["minors"] else ""
        return line(shift, crossed, (f", {row['lost']:,} lost" if row["lost"] else "", MUTED))

    doses = [
        (FACTORS[row["factor"]].amount(row["dose"]), effect(row)) for row in records_of(curve) if row["dose"]
    ]
    title = "Minors made adult" if view.scale.gives == "decision" else "Shift, and minors made adult"
    return section(title, [key_values(doses)])


def _chart(view: View, curve: pd.DataFrame) -> Chart:
    doses, unit = curve["dose"].tolist(), FACTORS[curve["factor"].iloc[0]].unit
    if view.scale.gives == "decision":
        caption = "Decisions changed, %"
        lines = [percentages(curve[f"flipped_{key}"]) for key in ("low", "high", "rate")]
    else:
        caption = f"Shift, {'years' if view.scale.is_age else 'score'}"
        lines = [curve[key].tolist() for key in ("low", "high", "shift")]
    low, high, middle = (Series(doses, values, "secondary") for values in lines)
    middle = replace(middle, colour="accent")
    return Chart(
        legend(caption, ("95%", "secondary")), [low, high, middle, replace(middle, kind="marks")], unit
    )
