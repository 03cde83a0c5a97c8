"""What drives the error, and which of the paper's strong cells survive a sound test."""

from dataclasses import replace

import pandas as pd
from textual.content import Content

from ageaudit.engine.cells import Row, chance, plain, signed
from ageaudit.engine.study import MINORS
from ageaudit.engine.text import counted, printable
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
    ASSOCIATION,
    attribute_info,
    distribution,
    group_photos,
    mae_text,
    meaning,
    memorised_warning,
    scatter,
)
from ageaudit.tui.app.table_model import TableModel, records_of, table_model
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

    Each effect is adjusted for age, takes the person as the unit, and is corrected for the many tests. A
    verdict is found, ruled out (too small to matter) or unclear. Enter opens the photos at the end of the
    attribute's range where the provider does worst.
    """

    NAME = "Findings"
    DEFAULT_CLASSES = "beside"
    OPTIONS = (*SCOPE, cycle_option("o", "Next outcome", "outcome", OUTCOMES))

    def load(self, view: View) -> TableModel:
        table = view.study.findings(outcome=view.outcome, **view.scope)
        tally = _verdict_counts(view, table) if len(table) else None
        model = table_model(
            "findings",
            table.sort_values("leads", ascending=False, kind="stable"),
            headline=join_parts([_mae_headline(view), tally]),
            empty="There is nothing to test: no attribute varies among these photos. Press 3 for accuracy.",
            optional=("subjects", "adjusted", "stands_in_for", "q", "forest"),
            style=verdict_style,
        )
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
            verdict = join_parts([plain(row["sentence"]), muted(ASSOCIATION)])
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


def _verdict_counts(view: View, findings: pd.DataFrame) -> Content:
    verdicts = findings["verdict"].value_counts()
    found, distinct = int(verdicts.get("found", 0)), int(findings["leads"].sum())
    grouped = f", in {counted(distinct, 'story', 'stories')}" if distinct < found else ""
    parts: list[Content | str] = [line((f"{found:,} found", "bold $accent"), grouped)]
    if view.ages is None:  # Effects on minors and on adults can cancel out.
        minors = view.study.findings(outcome=view.outcome, **view.scope | {"ages": MINORS})
        found_at_all_ages = findings.loc[findings["verdict"] == "found", "attribute"]
        if hidden := set(minors.loc[minors["leads"], "attribute"]) - set(found_at_all_ages):
            parts.append(line((f"{len(hidden):,} more among minors: press a", "bold $accent")))
    parts += [f"{verdicts.get('unclear', 0):,} unclear", f"{verdicts.get('ruled_out', 0):,} ruled out"]
    method = f"effects in {findings['unit'].iloc[0]}"
    if findings["n"].equals(findings["subjects"]):
        method += "; photos taken as independent"
    return join_parts([*parts, muted(method)], " · ")


def _mae_headline(view: View) -> Content:
    """The MAE for the chosen ages or, if none are chosen, for minors and then for all ages."""
    parts = []
    named = {"Minors": MINORS, "All ages": None} if view.ages is None else {f"Ages {view.ages}": view.ages}
    for title, ages in named.items():
        accuracy = view.study.accuracy(provider=view.provider, ages=ages, where=view.where)
        for row in records_of(accuracy):
            if row["n"]:
                mae = mae_text(row)
                parts.append(line(f"{title}: ", (mae, "bold"), (f" on {counted(row['n'], 'photo')}", MUTED)))
    return join_parts([join_parts(parts, " · "), memorised_warning(view.provider, accuracy["seen_before"])])


class StrongCells(AnalysisPage):
    """Which of the paper's strong correlations survive.

    The paper's method runs thousands of uncorrected tests, often on a handful of photos. Here each strong
    cell is tested with the person as the unit, and corrected for the number of cells.
    """

    NAME = "Strong cells"
    DEFAULT_CLASSES = "beside"
    OPTIONS = (*SCOPE, ERRORS)

    def load(self, view: View) -> TableModel:
        table = view.study.strong_cells(errors=view.errors, **view.scope)
        return table_model(
            "strong_cells",
            table.sort_values("survives", ascending=False, kind="stable"),
            headline=f"{table['survives'].sum():,} of {counted(len(table), 'strong cell')} hold up.",
            empty="No cell is strong.",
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
