"""Age gates: who is passed or challenged at each threshold, and whether limits hold."""

import shlex
from dataclasses import replace
from typing import Any

from ageaudit.engine.cases.minors import minor_condition
from ageaudit.engine.cells import Row, percent, plain
from ageaudit.engine.text import printable
from ageaudit.tui.app.detail import Chart, Detail, Series
from ageaudit.tui.app.drawing import MUTED, join_parts, key_values, muted, paragraphs, section
from ageaudit.tui.app.options import (
    LEGAL_AGE,
    OPTIONAL_GROUP_BY,
    SCOPE,
    TARGET,
    THRESHOLD,
    FormOption,
    Setting,
    number_parser,
)
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.processes import as_flags
from ageaudit.tui.app.screens.analysis_page import AnalysisPage
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.panel_parts import group_photos, group_title, legend, reason_text
from ageaudit.tui.app.screens.photos import Outcomes
from ageaudit.tui.app.table_model import TableModel, headline_of, result_model
from ageaudit.tui.app.view import View


def passed_minors(legal_age: int, threshold: float, *, oldest: bool = False) -> PhotoQuery:
    where = (minor_condition(legal_age), f"estimate >= {threshold}")
    if oldest:
        return PhotoQuery(
            f"Age {legal_age - 1}, passed at {threshold:g}", (*where, f"age >= {legal_age - 1}")
        )
    return PhotoQuery(f"Minors, passed at {threshold:g}", where)


def challenged_adults(legal_age: int, threshold: float) -> PhotoQuery:
    return PhotoQuery(
        f"Adults, challenged at {threshold:g}", (f"age >= {legal_age}", f"estimate < {threshold}")
    )


class Gate(AnalysisPage):
    """Minors passed and adults challenged at each threshold.

    A minor is passed when the estimate reaches the threshold, and an adult is challenged when it does not.
    The oldest minors are those in the last year under the legal age. At most is the upper end of a 95%
    interval. Enter opens the minors or the adults, by the column that the cursor is in.
    """

    NAME = "Gate"
    OPTIONS = (
        *SCOPE,
        OPTIONAL_GROUP_BY,
        FormOption(
            "s",
            "Set the gate",
            lambda view: f"legal age {view.legal_age}, target {view.target * 100:g}%",
            {
                "legal_age": LEGAL_AGE,
                "target": TARGET,
                "threshold": replace(THRESHOLD, example="only this one"),
            },
        ),
    )

    def load(self, view: View) -> TableModel:
        thresholds = () if view.threshold is None else (view.threshold,)
        limits = {"target": view.target, "max_unanswered": view.max_unanswered}
        safe = view.table("safe_threshold", legal_age=view.legal_age, **limits)
        result = view.table("gate", legal_age=view.legal_age, thresholds=thresholds, by=view.split_by)
        optional = ("challenged_high", "passed_high", "oldest_high")
        headline = printable(safe.headline[0].text)  # It gives any warning as its reason.
        if view.split_by:
            return result_model(result, headline=f"All groups together. {headline}", optional=optional)
        recommended = safe.rows["threshold"].iloc[0]
        return result_model(
            result,
            headline=headline,
            hide=["group"],
            optional=optional,
            style=lambda row: "good" if row["threshold"] == recommended else "",
        )

    def explain(self, view: View, row: Row, column: str) -> Detail:
        def rate(name: str, count: str, total: str) -> str:
            if not row[total]:
                return "none to judge"
            share = f"{row[count]:,} of {row[total]:,}: {percent(row[f'{name}_rate'])}"
            return share + (f", at most {percent(high)}" if (high := row[f"{name}_high"]) is not None else "")

        rates = key_values(
            [
                (f"Age {view.legal_age - 1} passed", rate("oldest", "oldest_passed", "oldest")),
                ("Minors passed", rate("passed", "minors_passed", "minors")),
                ("Adults challenged", rate("challenged", "adults_challenged", "adults")),
                ("No estimate", plain(row["no_estimate"] or None)),
                (f"Straddling {view.legal_age}", plain(row["straddling"] or None)),
            ]
        )
        table = view.study.gate(legal_age=view.legal_age, by=view.split_by, **view.scope)
        table = table[table["group"] == row["group"]]
        curves = {
            "oldest_rate": (str(view.legal_age - 1), "accent"),
            "passed_rate": ("minors", "success"),
            "challenged_rate": ("adults", "primary"),
        }
        series = [
            Series(table["threshold"].tolist(), (100 * table[key].astype(float)).tolist(), colour)
            for key, (_, colour) in curves.items()
        ]
        title = f"{group_title(view.split_by, row['group'])}, threshold {row['threshold']:g}"
        chart = Chart(legend("%", *curves.values()), series, "threshold (minors passed, adults challenged)")
        return Detail(title, paragraphs(rates, reason_text(row["reason"])), chart)

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        if "challenged" in column or not row["minors"]:
            who = challenged_adults(view.legal_age, row["threshold"])
        else:
            who = passed_minors(view.legal_age, row["threshold"], oldest="oldest" in column)
        group = group_photos(view.split_by, row["group"])
        title = f"{who.title} ({group.title})" if view.split_by else who.title
        return replace(group, title=title, where=who.where)


def _limits(view: View) -> dict[str, Any]:
    return {
        "max_mae": view.max_mae,
        "threshold": view.threshold,
        "max_minors_passed": None if view.threshold is None else view.target,
        "max_unanswered": view.max_unanswered,
        "legal_age": view.legal_age,
    }


class Check(AnalysisPage):
    """A pass or a fail against your limits, as `ageaudit check` gives it.

    The MAE is judged on its upper bound. So are minors passed in the last year under the legal age, and no
    younger age may be over that limit. Unfinished work, lost photos and too little data fail.
    """

    NAME = "Check"
    OPTIONS = (
        *SCOPE,
        FormOption(
            "s",
            "Set the limits",
            lambda view: f"limits, legal age {view.legal_age}",
            {
                "max_mae": Setting("MAE", number_parser(needed=False), "at most this many years"),
                "threshold": THRESHOLD,
                "target": TARGET,
                "max_unanswered": Setting("No estimate", number_parser(1), "at most this share"),
                "legal_age": LEGAL_AGE,
            },
        ),
    )

    def load(self, view: View) -> TableModel:
        result = view.table("check", **_limits(view))
        if result.fails:
            verdict = headline_of(result, "bold $error")
        elif view.max_mae is None and view.threshold is None:
            verdict = join_parts([headline_of(result, MUTED), muted("Press s to set some.")], " ")
        else:
            verdict = headline_of(result, "bold $success")
        return result_model(
            result,
            result.rows.sort_values("passed", kind="stable"),
            headline=verdict,
            optional=["reason"],
            style=lambda row: "good" if row["passed"] else "bad",
        )

    def explain(self, view: View, row: Row, column: str) -> Detail:
        command = shlex.join(["ageaudit", "check", *as_flags(**_limits(view), **view.scope)])
        return Detail(
            row["check"],
            paragraphs(reason_text(row["reason"]), section("The same in a pipeline", [plain(command)])),
        )

    def drill_down(self, view: View, row: Row, column: str) -> Page:
        if row["check"] in ("pending", "not_asked"):
            return Outcomes(self.context, view.provider, row["check"])
        if row["check"] == "excluded":
            return Outcomes(self.context, "ingest", "excluded")
        if row["check"] in ("failed", "lost_photos", "ambiguous"):
            return Outcomes(self.context)
        return super().drill_down(view, row, column)

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        minors, last_year = minor_condition(view.legal_age), view.legal_age - 1
        oldest, younger = f"age >= {last_year}", f"age < {last_year}"
        queries = {
            "unanswered": PhotoQuery("All photos", unanswered=True),
            "unanswered_minors": PhotoQuery("Minors", (minors,), unanswered=True),
            "unanswered_oldest": PhotoQuery(f"Age {last_year}", (minors, oldest), unanswered=True),
            "unanswered_younger": PhotoQuery(f"Under {last_year}", (younger,), unanswered=True),
        }
        if (threshold := view.threshold) is not None:
            queries["minors_passed"] = passed_minors(view.legal_age, threshold, oldest=True)
            queries["younger_passed"] = PhotoQuery(
                f"Under {last_year}, passed at {threshold:g}", (younger, f"estimate >= {threshold}")
            )
            queries["adults_passed"] = challenged_adults(view.legal_age, threshold)
        return queries.get(row["check"], PhotoQuery("All photos"))
