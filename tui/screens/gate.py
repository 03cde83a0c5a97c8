"""Age gates: who is passed or challenged at each threshold, and whether limits hold."""

import shlex
from dataclasses import replace
from typing import Any

from ageaudit.engine.cells import Row, percent, plain
from ageaudit.tui.drawing import facts, line, muted, paragraphs, section
from ageaudit.tui.launch import flags
from ageaudit.tui.options import (
    LEGAL_AGE,
    SCOPE,
    SPLIT,
    TARGET,
    THRESHOLD,
    Setting,
    Settings,
    number,
)
from ageaudit.tui.screens.explaining import group_title, in_group, legend, note
from ageaudit.tui.screens.page import Page
from ageaudit.tui.screens.photos import Analysis, Outcomes
from ageaudit.tui.sheet import Behind, Chart, Detail, Series, Sheet, sheet_of
from ageaudit.tui.view import View


def passed(legal_age: int, threshold: float, *, oldest: bool = False) -> Behind:
    who = f"Age {legal_age - 1}" if oldest else "Minors"
    where = (f"age < {legal_age}", f"estimate >= {threshold}", *[f"age >= {legal_age - 1}"] * oldest)
    return Behind(f"{who}, passed at {threshold:g}", where)


def challenged(legal_age: int, threshold: float) -> Behind:
    return Behind(f"Adults, challenged at {threshold:g}", (f"age >= {legal_age}", f"estimate < {threshold}"))


class Gate(Analysis):
    """Minors passed and adults challenged at each threshold.

    A minor is passed when the estimate reaches the threshold, and an adult is challenged when it does not.
    The oldest minors are those in the last year under the legal age. At most is the upper end of a 95%
    interval. Enter opens the minors or the adults, by the column that the cursor is in.
    """

    NAME = "Gate"
    OPTIONS = (
        *SCOPE,
        SPLIT,
        Settings(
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

    def load(self, view: View) -> Sheet:
        thresholds = None if view.threshold is None else [view.threshold]
        safe = view.study.safe_threshold(legal_age=view.legal_age, target=view.target, **view.scope).iloc[0]
        return sheet_of(
            "gate",
            view.study.gate(legal_age=view.legal_age, thresholds=thresholds, by=view.split_by, **view.scope),
            headline="All groups together. " * bool(view.split_by) + plain(safe["sentence"]),
            hide=["group"] * (view.split_by is None),
            spare=("challenged_high", "passed_high", "oldest_high"),
            tone=lambda row: "good" * bool(view.split_by is None and row["threshold"] == safe["threshold"]),
        )

    def explain(self, view: View, row: Row, column: str) -> Detail:
        def rate(name: str, count: str, total: str) -> str:
            if not row[total]:
                return "none to judge"
            share = f"{row[count]:,} of {row[total]:,}: {percent(row[f'{name}_rate'])}"
            return share + (f", at most {percent(high)}" if (high := row[f"{name}_high"]) is not None else "")

        rates = facts(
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
        return Detail(title, paragraphs(rates, note(row["reason"])), chart)

    def behind(self, view: View, row: Row, column: str) -> Behind:
        if "challenged" in column or not row["minors"]:
            who = challenged(view.legal_age, row["threshold"])
        else:
            who = passed(view.legal_age, row["threshold"], oldest="oldest" in column)
        group = in_group(view.split_by, row["group"])
        return replace(group, title=who.title + f" ({group.title})" * bool(view.split_by), where=who.where)


def _limits(view: View) -> dict[str, Any]:
    return {
        "max_mae": view.max_mae,
        "threshold": view.threshold,
        "max_minors_passed": None if view.threshold is None else view.target,
        "max_unanswered": view.max_unanswered,
        "legal_age": view.legal_age,
    }


class Check(Analysis):
    """A pass or a fail against your limits, as `ageaudit check` gives it.

    Minors passed is judged on the upper bound in the last year under the legal age. Pending photos fail, and
    nothing passes on no data.
    """

    NAME = "Check"
    OPTIONS = (
        *SCOPE,
        Settings(
            "s",
            "Set the limits",
            lambda view: f"limits, legal age {view.legal_age}",
            {
                "max_mae": Setting("MAE", number(needed=False), "at most this many years"),
                "threshold": THRESHOLD,
                "target": TARGET,
                "max_unanswered": Setting("No estimate", number(1), "at most this share"),
                "legal_age": LEGAL_AGE,
            },
        ),
    )

    def load(self, view: View) -> Sheet:
        table = view.study.check(**_limits(view), **view.scope)
        if broken := int((~table["passed"]).sum()):
            verdict = line(("Fails", "bold $error"), f" {broken} of {len(table)} limits.")
        elif view.max_mae is None and view.threshold is None:
            verdict = muted("No limit on the error is set. Press s to set some.")
        else:
            verdict = line(("Passes", "bold $success"), f" all {len(table)} limits.")
        return sheet_of(
            "check",
            table.sort_values("passed", kind="stable"),
            headline=verdict,
            spare=["reason"],
            tone=lambda row: "good" if row["passed"] else "bad",
        )

    def explain(self, view: View, row: Row, column: str) -> Detail:
        command = shlex.join(["ageaudit", "check", *flags(**_limits(view), **view.scope)])
        return Detail(
            row["check"], paragraphs(note(row["reason"]), section("The same in a pipeline", [plain(command)]))
        )

    def opened(self, view: View, row: Row, column: str) -> Page:
        if row["check"] == "pending":
            return Outcomes(self.desk, view.provider, "pending")
        return super().opened(view, row, column)

    def behind(self, view: View, row: Row, column: str) -> Behind:
        if row["check"] == "minors_passed" and view.threshold is not None:
            return passed(view.legal_age, view.threshold, oldest=True)
        minors, oldest = f"age < {view.legal_age}", f"age >= {view.legal_age - 1}"
        among = {
            "unanswered_minors": Behind("Minors", (minors,)),
            "unanswered_oldest": Behind(f"Age {view.legal_age - 1}", (minors, oldest)),
        }
        return replace(among.get(row["check"], Behind("All photos")), unanswered="unanswered" in row["check"])
