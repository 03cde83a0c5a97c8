"""Age gates: who is passed or challenged at each threshold."""

from dataclasses import replace
from typing import Any

from textual.binding import Binding

from ageaudit.engine.cells import Row, exact, is_vague_share, percent, plain
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.text import printable
from ageaudit.tui.app.detail import Chart, Detail, Series
from ageaudit.tui.app.drawing import join_parts, key_values, paragraphs
from ageaudit.tui.app.options import (
    CRITERIA,
    GATE_SETTINGS,
    OPTIONAL_GROUP_BY,
    PER_PERSON,
    SCOPE,
    TARGET,
    TRIES,
    FormOption,
    gate_label,
)
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.screens.analysis_page import AnalysisPage
from ageaudit.tui.app.screens.panel_parts import (
    gaps_section,
    group_photos,
    group_title,
    legend,
    percentages,
    reason_text,
)
from ageaudit.tui.app.screens.passing import challenged_adults, passed_minors, threshold_of
from ageaudit.tui.app.screens.verdict import Verdict, criteria_headline
from ageaudit.tui.app.table_model import TableModel, result_model
from ageaudit.tui.app.view import View


def _settings_label(view: View) -> str:
    parts = [
        gate_label(view),
        f"{view.tries} tries" if view.tries else "",
        "per person" if view.per_person else "",
    ]
    return ", ".join(filter(None, parts))


def _counting(view: View) -> dict[str, Any]:
    return {"legal_age": view.legal_age, "per_person": view.per_person, "tries": view.tries}


class Gate(AnalysisPage):
    """Minors passed and adults challenged at each threshold.

    A minor is passed when the answer reaches the threshold, and an adult is challenged when it does not. The
    oldest minors are those in the last year under the legal age. At most is the upper end of a 95% interval.
    Enter opens the minors or the adults, by the column that the cursor is in.
    """

    NAME = "Gate"
    DEFAULT_CLASSES = "curves"
    OPTIONS = (
        *SCOPE,
        OPTIONAL_GROUP_BY,
        FormOption(
            "s",
            "Set the gate, the tries, or a criteria file",
            _settings_label,
            {
                **GATE_SETTINGS,
                "target": TARGET,
                "tries": TRIES,
                "per_person": PER_PERSON,
                "criteria_file": CRITERIA,
            },
        ),
    )
    BINDINGS = (Binding("o", "other", "Verdict", tooltip="Judge the provider against your limits"),)

    def load(self, view: View) -> TableModel:
        safe = view.table(
            "safe_threshold", target=view.target, max_unanswered=view.max_unanswered, **_counting(view)
        )
        result = _gates(view)
        advice = printable(safe.headline[0].text)  # It gives any warning as its reason.
        recommended = None if view.split_by else safe.rows["threshold"].iloc[0]
        model = result_model(
            result,
            headline=join_parts(
                [criteria_headline(view), f"All groups together. {advice}" if view.split_by else advice]
            ),
            hide=[] if view.split_by else ["group"],
            optional=("challenged_high", "passed_high", "oldest_passed oldest_rate oldest_high"),
            style=lambda row: "good" if row["threshold"] == recommended else "",
        )
        chosen = threshold_of(view)
        distances = [abs(row["threshold"] - chosen) for row in model.records]
        return replace(model, start=(distances.index(min(distances)), 0)) if distances else model

    def explain(self, view: View, row: Row, column: str) -> Detail:
        within = f" in {view.tries} tries" if view.tries else ""
        rates = key_values(
            [
                (f"Age {view.legal_age - 1} passed", _rate(row, "oldest", within)),
                ("Minors passed", _rate(row, "passed", within)),
                ("Adults challenged", _rate(row, "challenged")),
                ("No answer", plain(row["no_estimate"] or None)),
                (f"Straddling {view.legal_age}", plain(row["straddling"] or None)),
            ]
        )
        at_threshold = replace(view, threshold=row["threshold"])
        gaps = gaps_section(at_threshold, view.split_by, row["group"], "points")
        title = group_title(view.split_by, row["group"])
        text = paragraphs(rates, reason_text(row["reason"]), gaps)
        if view.scale.gives == "decision":
            return Detail(title, text)
        return Detail(f"{title}, threshold {exact(row['threshold'])}", text, *_curves(view, row))

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        if "challenged" in column or not row["minors"]:
            who = challenged_adults(view.scale, view.legal_age, row["threshold"])
        else:
            who = passed_minors(view.scale, view.legal_age, row["threshold"], oldest="oldest" in column)
        group = group_photos(view.split_by, row["group"])
        title = f"{who.title} ({group.title})" if view.split_by else who.title
        return replace(group, title=title, within=who.within)

    def action_other(self) -> None:
        self.app.push_screen(Verdict(self.context))


def _gates(view: View) -> TableResult:
    """The usual thresholds and the user's own. Groups are easier to compare at one alone."""

    def at(*thresholds: float) -> TableResult:
        return view.table("gate", thresholds=thresholds, by=view.split_by, **_counting(view))

    if view.split_by:
        return at(threshold_of(view))
    return at() if view.threshold is None else at(view.threshold, *at().rows["threshold"].tolist())


def _rate(row: Row, name: str, within: str = "") -> str:
    rate, low, high = (row[f"{name}_{part}"] for part in ("rate", "low", "high"))
    if rate is None:
        return "none to judge"
    share = percent(rate) + within
    return share if high in (None, rate) or is_vague_share(low, high) else f"{share}, at most {percent(high)}"


def _curves(view: View, row: Row) -> tuple[Chart, Chart]:
    """The trade-off curve with this row marked on it, and each rate against the threshold."""
    table = view.table(
        "tradeoff", legal_age=view.legal_age, by=view.split_by, per_person=view.per_person
    ).rows
    table = table[table["group"] == row["group"]]
    minors, oldest, adults = (
        percentages(table[key]) for key in ("passed_rate", "oldest_rate", "challenged_rate")
    )
    here = []
    if not view.tries and None not in (row["challenged_rate"], row["passed_rate"]):
        here = [Series([100 * row["challenged_rate"]], [100 * row["passed_rate"]], "accent", "marks")]
    tradeoff = Chart(
        legend("Minors passed, %", *([("this row", "accent")] if here else [])),
        [Series(adults, minors), *here],
        "adults challenged, %",
    )
    thresholds = table["threshold"].tolist()
    by_threshold = Chart(
        legend(
            "%",
            ("minors passed", "success"),
            (f"at {view.legal_age - 1}", "accent"),
            ("adults challenged", "primary"),
        ),
        [
            Series(thresholds, oldest, "accent"),
            Series(thresholds, minors, "success"),
            Series(thresholds, adults),
        ],
        "threshold",
    )
    return tradeoff, by_threshold
