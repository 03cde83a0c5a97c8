"""What drives the error, and which of the paper's strong cells survive a sound test."""

from collections.abc import Iterator
from dataclasses import replace

from textual.content import Content

from ageaudit.engine.cases.minors import MINORS
from ageaudit.engine.cells import Row, chance, plain, signed
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.text import printable
from ageaudit.tui.app.detail import Detail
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
from ageaudit.tui.app.options import ERRORS, SCOPE, cycle_option
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.screens.analysis_page import AnalysisPage
from ageaudit.tui.app.screens.correlations import cell_photos, cell_title
from ageaudit.tui.app.screens.panel_parts import (
    appearance_advice,
    attribute_info,
    distribution,
    group_photos,
    meaning,
    scatter,
)
from ageaudit.tui.app.table_model import TableModel, headline_of, records_of, result_model
from ageaudit.tui.app.view import View

OUTCOMES = {
    "absolute": "absolute error",
    "signed": "signed error",
    "large": "errors > 5",
    "no_estimate": "no estimate",
}
VERDICT_STYLES = {"found": "found", "ruled_out": "muted"}


def verdict_style(row: Row) -> str:
    """A finding that nearly repeats a stronger one is drawn fainter."""
    if row["verdict"] == "found" and not row.get("leads", True):
        return "near-copy"
    return VERDICT_STYLES.get(row["verdict"], "")


def with_forest_plot(model: TableModel) -> TableModel:
    spans = [(row["low"], row["effect"], row["high"]) for row in model.records]
    return model.with_column("effect", "forest", "lower".ljust(15) + "higher", forest_plot(spans), "")


class Findings(AnalysisPage):
    """What goes with the provider's error.

    Each effect is adjusted for age, takes the subject as the unit, and is corrected for the many tests. A
    verdict is found, ruled out (too small to matter) or unclear. Enter opens the photos at the end of the
    attribute's range where the provider does worst.
    """

    NAME = "Findings"
    DEFAULT_CLASSES = "beside"
    OPTIONS = (*SCOPE, cycle_option("o", "Next outcome", "outcome", OUTCOMES))

    def load(self, view: View) -> TableModel:
        result = view.table("findings", outcome=view.outcome)
        model = result_model(
            result,
            result.rows.sort_values("leads", ascending=False, kind="stable"),
            headline=join_parts(
                [*_accuracy_lines(view), headline_of(result), _more_among_minors(view, result)]
            ),
            empty=f"{result.table.empty} Press 3 for accuracy.",
            optional=("subjects", "adjusted", "stands_in_for", "q", "forest", "shape"),
            style=verdict_style,
        )
        if not self.state.status.is_demo and (advice := appearance_advice(view)):
            # With no finding, this may be the reason, so it comes first. Otherwise it is small print.
            if result.rows["leads"].any():
                model = replace(model, notes=[*model.notes, advice])
            else:
                model = replace(model, headline=join_parts([model.headline, muted(advice)]))
        return with_forest_plot(model)

    def explain(self, view: View, row: Row, column: str) -> Detail:
        name = row["attribute"]
        attribute = attribute_info(view, name)
        bands = records_of(
            view.study.effect_by_age(name, outcome=view.outcome, shape=row["shape"], **view.scope)
        )
        drawn = forest_plot([(band["low"], band["effect"], band["high"]) for band in bands], 19)
        by_age = key_values(
            (
                str(band["group"]),
                line(f"{signed(band['effect']):>6} ", (marks, "$primary"), (f" n {band['n']:,}", MUTED))
                if marks
                else muted(plain(band["reason"])),
            )
            for band, marks in zip(bands, drawn, strict=True)
        )
        is_tested = row["effect"] is not None and row["q"] is not None
        if row["verdict"] == "found":
            verdict = line(plain(row["sentence"]))
        elif is_tested:
            figure = f"{signed(row['effect'])} {row['unit']} {row['compares']}; q {chance(row['q'])}."
            verdict = join_parts([printable(figure), plain(row["sentence"])])
        else:
            verdict = line(plain(row["sentence"]))
        text = paragraphs(
            verdict,
            section("Effect by age", [by_age]),
            section("The attribute", [meaning(attribute), distribution(attribute)]),
        )
        of = "error" if view.outcome == "signed" else "absolute"
        return Detail(
            printable(name), text, scatter(view, name, of=of) if view.outcome != "no_estimate" else None
        )

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        name = row["attribute"]
        groups = [
            g for g in records_of(view.study.accuracy(by=name, **view.scope)) if g["group"] != "missing"
        ]
        if view.outcome == "no_estimate":
            worst = max(groups, key=lambda group: group["no_estimate"] / (group["n"] + group["no_estimate"]))
        elif view.outcome == "signed":
            worst = max(groups, key=lambda group: abs(group["bias"] or 0))
        elif row["shape"] == "curved":
            worst = max(groups, key=lambda group: group["mae"] or 0)
        else:
            worst = groups[-1 if (row["effect"] or 0) > 0 else 0]
        return replace(group_photos(name, worst["group"]), unanswered=view.outcome == "no_estimate")


def _accuracy_lines(view: View) -> Iterator[Content]:
    """The MAE for the chosen ages or, if none are chosen, for minors and then for all ages."""
    spans = [view.ages] if view.ages else view.study.leading_ages(**view.scope)
    for ages in spans:
        for statement in replace(view, ages=ages).table("accuracy").headline:
            yield line((printable(statement.text), "bold"))


def _more_among_minors(view: View, result: TableResult) -> Content | None:
    """Effects on minors and on adults can cancel out."""
    if view.ages is not None:
        return None
    minors = replace(view, ages=MINORS).table("findings", outcome=view.outcome).rows
    found = result.rows.loc[result.rows["verdict"] == "found", "attribute"]
    hidden = set(minors.loc[minors["leads"], "attribute"]) - set(found)
    return line((f"{len(hidden):,} more among minors: press a", "bold $accent")) if hidden else None


class StrongCells(AnalysisPage):
    """Which of the paper's strong correlations survive.

    The paper's method runs thousands of uncorrected tests, often on a handful of photos. Here each strong
    cell is tested with the subject as the unit, and corrected for the number of cells.
    """

    NAME = "Strong cells"
    DEFAULT_CLASSES = "beside"
    OPTIONS = (*SCOPE, ERRORS)

    def load(self, view: View) -> TableModel:
        return result_model(
            view.table("strong_cells", errors=view.errors),
            optional=("reason",),
            style=lambda row: "found" if row["survives"] else "",
        )

    def explain(self, view: View, row: Row, column: str) -> Detail:
        text = paragraphs(plain(row["reason"]), meaning(attribute_info(view, row["attribute"])))
        return Detail(
            cell_title(row), text, scatter(view, row["attribute"], age=row["age"], errors=view.errors)
        )

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        return cell_photos(view, row)
