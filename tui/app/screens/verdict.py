"""The verdict on a provider: against a criteria file, or against limits that the user has typed."""

import shlex
from dataclasses import replace
from typing import Any

from textual.content import Content

from ageaudit.engine.cases.minors import minor_condition
from ageaudit.engine.cells import Row, percent, plain, years
from ageaudit.engine.tables.criteria import SAFEGUARD, overall_verdict, what_is_limited
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.tables.shared.titles import in_words, spelled_out
from ageaudit.engine.text import capitalised
from ageaudit.tui.app.detail import Detail
from ageaudit.tui.app.drawing import MUTED, join_parts, line, muted, paragraphs, section
from ageaudit.tui.app.options import (
    CRITERIA,
    LEGAL_AGE,
    SCOPE,
    TARGET,
    THRESHOLD,
    FormOption,
    Setting,
    gate_label,
    number_parser,
)
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.processes import as_flags
from ageaudit.tui.app.screens.analysis_page import AnalysisPage
from ageaudit.tui.app.screens.context import PageContext
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.panel_parts import group_photos, reason_text
from ageaudit.tui.app.screens.passing import challenged_adults, pass_condition, passed_minors, threshold_of
from ageaudit.tui.app.screens.photos import Outcomes
from ageaudit.tui.app.table_model import TableModel, headline_of, result_model
from ageaudit.tui.app.view import View
from ageaudit.tui.app.wording import in_app_words

ROW_STYLES = {"pass": "good", "fail": "bad", "not_shown": "warning"}
HEADLINE_STYLES = {"pass": "bold $success", "fail": "bold $error", "not_shown": "bold $warning"}
CHECK_TITLES = {
    "mae": "Mean error",
    "pending": "Photos still waiting",
    "ambiguous": "Unclear age or face",
    "seen_before": "Signs of memorising",
    "unanswered": "No answer",
    "unanswered_minors": "No answer, minors",
    "unanswered_oldest": "No answer, oldest minors",
    "unanswered_younger": "No answer, younger minors",
    "minors_passed": "Oldest minors passed",
    "younger_passed": "Younger minors passed",
}


def criteria_headline(view: View) -> Content | None:
    """The verdict in a sentence, if there is a criteria file."""
    return _headline(view.table("criteria", criteria=view.criteria)) if view.criteria else None


def _headline(result: TableResult) -> Content:
    return headline_of(result, HEADLINE_STYLES[overall_verdict(result.rows)])


def _limits(view: View) -> dict[str, Any]:
    has_gate = view.threshold is not None or view.scale.gives == "decision"
    return {
        "max_mae": view.max_mae,
        "max_minors_passed": view.target if has_gate else None,
        "max_unanswered": view.max_unanswered,
        **view.gate,
    }


class Verdict(AnalysisPage):
    """Whether the provider meets your limits, as `ageaudit check` judges it.

    With a criteria file, a limit passes when its whole 95% interval meets it, and fails when none of it does.
    Otherwise it is not shown. Without a file, the limits are those that you set with s. Unfinished work, lost
    photos and too little data never pass.
    """

    NAME = "Verdict"
    OPTIONS = (
        *SCOPE,
        FormOption(
            "s",
            "Name a criteria file, or set the limits",
            lambda view: view.criteria.file_name if view.criteria else f"limits, {gate_label(view)}",
            {
                "criteria_file": replace(CRITERIA, example="a .toml file; without one, the limits below"),
                "max_mae": Setting("Mean error", number_parser(needed=False), "at most this many years"),
                "threshold": THRESHOLD,
                "target": TARGET,
                "max_unanswered": Setting("No estimate", number_parser(1), "at most this share"),
                "legal_age": LEGAL_AGE,
            },
        ),
    )

    def load(self, view: View) -> TableModel:
        if view.criteria:
            result = view.table("criteria", criteria=view.criteria)
            return result_model(
                result,
                headline=_headline(result),
                optional=result.table.optional,
                style=lambda row: ROW_STYLES[row["verdict"]],
                texts={"title": _numbered},
            )
        limits = _limits(view)
        result = view.table("check", **limits)
        if result.fails:
            verdict = headline_of(result, HEADLINE_STYLES["fail"])
        elif limits["max_mae"] is None and limits["max_minors_passed"] is None:
            advice = muted("Press s to set some, or to name a criteria file.")
            verdict = join_parts([headline_of(result, MUTED), advice], " ")
        else:
            verdict = headline_of(result, HEADLINE_STYLES["pass"])
        return result_model(
            result,
            result.rows.sort_values("passed", kind="stable"),
            headline=verdict,
            optional=["reason"],
            style=lambda row: "good" if row["passed"] else "bad",
            texts={
                "check": _check_title,
                "value": lambda row: _amount(row, "value"),
                "limit": lambda row: _amount(row, "limit"),
                "reason": lambda row: in_app_words(in_words(row["reason"])),
            },
        )

    def explain(self, view: View, row: Row, column: str) -> Detail:
        if view.criteria:
            title, flags = row["name"] or row["title"], as_flags(criteria=view.criteria_file, **view.scope)
            text = paragraphs(
                in_app_words(in_words(row["sentence"] or "")), line((plain(row["caution"]), "$warning"))
            )
        else:
            title, flags = _check_title(row), as_flags(**_limits(view), **view.scope)
            text = paragraphs(reason_text(in_words(row["reason"])))
        command = plain(shlex.join(["ageaudit", "check", *flags]))
        return Detail(plain(title), paragraphs(text, section("The same in a pipeline", [command])))

    def drill_down(self, view: View, row: Row, column: str) -> Page:
        return photos_left_out(self.context, view, _rule_of(row)) or super().drill_down(view, row, column)

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        rule = _rule_of(row)
        return _limit_photos(view, row) if rule is None else _rule_photos(view, rule)


def photos_left_out(context: PageContext, view: View, rule: str | None) -> Page | None:
    """The list behind one of `check`'s rules, if the rule is about photos that the figures lack."""
    if rule in ("pending", "not_asked"):
        return Outcomes(context, view.provider, rule)
    if rule == "excluded":
        return Outcomes(context, "ingest", "excluded")
    return Outcomes(context) if rule in ("failed", "lost_photos", "ambiguous") else None


def _numbered(row: Row) -> str:
    """The warnings speak of a limit by its place in the file."""
    title = in_words(what_is_limited(row))
    return f"{row['number']:.0f}. {title}" if row["number"] else title


def _check_title(row: Row) -> str:
    return CHECK_TITLES.get(row["check"]) or capitalised(spelled_out(row["check"]))


def _amount(row: Row, key: str) -> str:
    if row[key] is None:
        return ""
    if row["check"] == "mae":
        return f"{years(row[key])} years"
    is_share = row["check"].startswith(("unanswered", "ambiguous")) or row["check"].endswith("_passed")
    return percent(row[key]) if is_share else plain(row[key])


def _rule_of(row: Row) -> str | None:
    """The rule of `check` that a row is about, or None for a limit of the criteria file."""
    if "check" in row:
        return str(row["check"])
    return row["name"] if row["metric"] == SAFEGUARD else None


def _limit_photos(view: View, row: Row) -> PhotoQuery:
    assert view.criteria
    criteria, limit = view.criteria, view.criteria.limits[row["number"] - 1]
    group = group_photos(limit.by, row["group"])
    query = PhotoQuery("All photos", unanswered="unanswered" in limit.metric)
    for metric, photos in (("minors_passed", passed_minors), ("adults_challenged", challenged_adults)):
        if metric in limit.metric:
            threshold = threshold_of(
                replace(view, legal_age=criteria.legal_age, threshold=criteria.threshold)
            )
            query = photos(view.scale, criteria.legal_age, threshold)
    title = f"{query.title} ({group.title})" if limit.by else query.title
    return replace(query, title=title, where=limit.where, ages=limit.ages, options=group.options)


def _rule_photos(view: View, rule: str) -> PhotoQuery:
    minors, last_year = minor_condition(view.legal_age), view.legal_age - 1
    oldest, younger = f"age >= {last_year}", f"age < {last_year}"
    threshold = threshold_of(view)
    queries = {
        "unanswered": PhotoQuery("All photos", unanswered=True),
        "unanswered_minors": PhotoQuery("Minors", (minors,), unanswered=True),
        "unanswered_oldest": PhotoQuery(f"Age {last_year}", (minors, oldest), unanswered=True),
        "unanswered_younger": PhotoQuery(f"Under {last_year}", (younger,), unanswered=True),
        "minors_passed": passed_minors(view.scale, view.legal_age, threshold, oldest=True),
        "younger_passed": PhotoQuery(
            f"Under {last_year}, passed as adults", (younger, pass_condition(view.scale, threshold))
        ),
        "adults_passed": challenged_adults(view.scale, view.legal_age, threshold),
    }
    return queries.get(rule, PhotoQuery("All photos"))
