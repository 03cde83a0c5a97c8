"""The size of the error: by group, as a histogram, and how well the photos cover each group."""

from dataclasses import replace

from ageaudit.engine.analysis.accuracy import ROUNDING
from ageaudit.engine.cells import Row, percent, signed, years
from ageaudit.engine.text import counted
from ageaudit.tui.drawing import MUTED, bars, line, lines, paragraphs
from ageaudit.tui.options import BY, SCOPE, Setting, Settings, cycle, number
from ageaudit.tui.screens.explaining import along, group_title, in_group, legend, note, spelled_out
from ageaudit.tui.screens.photos import Analysis
from ageaudit.tui.sheet import Behind, Chart, Detail, Series, Sheet, records_of, sheet_of
from ageaudit.tui.view import View


def _in_words(row: Row) -> str | None:
    if not row["n"]:
        return None
    lean = row["bias"] and f", and run {years(abs(row['bias']))} too {'old' if row['bias'] > 0 else 'young'}"
    size = "at least " * row["lower_bound"] + years(row["mae"])
    return f"On average, estimates are {size} years out{lean or ''}."


class Accuracy(Analysis):
    """MAE and bias, by age or by any attribute.

    Bias is the estimate minus the age. Intervals are 95%, with the person as the unit. In the column No
    estimate, Enter opens the photos that got none.
    """

    NAME = "Accuracy"
    DEFAULT_CLASSES = "beside brief"
    OPTIONS = (*SCOPE, BY)

    def load(self, view: View) -> Sheet:
        headline = line()
        for row in records_of(view.study.accuracy(**view.scope)):
            if row["n"]:
                bias = "" if row["bias"] is None else f", bias {signed(row['bias'])}"
                size = f" on {counted(row['n'], 'photo')} of {counted(row['subjects'], 'person', 'people')}"
                headline = line(
                    (f"MAE {'≥' * row['lower_bound']}{years(row['mae'])} years", "bold"), bias, (size, MUTED)
                )
        table = view.study.accuracy(by=view.by, **view.scope)
        sheet = sheet_of(
            "accuracy",
            table,
            headline=headline,
            hide=["balanced_mae"] * (view.by == "age") + ["no_estimate"] * (not table["no_estimate"].any()),
            spare=("range_holds", "balanced_mae", "within_1", "within_3", "subjects", "within_5", "bars"),
        )
        return sheet.with_column("mae", "bars", "", bars([row["mae"] for row in sheet.records], 16), "bar")

    def explain(self, view: View, row: Row, column: str) -> Detail:
        table = view.study.accuracy(by="age", **view.scope)
        ages = along(table["group"].tolist())
        chart = Chart(
            legend("Years" if view.by == "age" else "All groups", ("MAE", "primary"), ("bias", "accent")),
            [Series(ages, table["bias"].tolist(), "accent"), Series(ages, table["mae"].tolist())],
            "age",
        )
        rest = spelled_out("accuracy", row, skip=["group", "n", "mae", "mae_low", "bias"])
        text = paragraphs(lines([_in_words(row), note(row["reason"])]), rest)
        return Detail(group_title(view.by, row["group"]), text, chart)

    def behind(self, view: View, row: Row, column: str) -> Behind:
        return replace(in_group(view.by, row["group"]), unanswered=column == "no_estimate")


class Histogram(Analysis):
    """How the error is distributed, as in the paper's Figures 1 and 6.

    A row runs from its first number up to, but not including, its second.
    """

    NAME = "Histogram"
    DEFAULT_CLASSES = "beside brief"
    OPTIONS = (
        *SCOPE,
        cycle("o", "Absolute or signed", "signed", {False: "absolute error", True: "signed error"}),
    )

    def load(self, view: View) -> Sheet:
        sheet = sheet_of("histogram", view.study.histogram(signed=view.signed, **view.scope))
        counts = [row["n"] for row in sheet.records]
        tallest = counts.index(max(counts)) if counts and view.signed else 0
        return replace(sheet.with_column("share", "bars", "", bars(counts, 44), "bar"), start=(tallest, 0))

    def explain(self, view: View, row: Row, column: str) -> Detail:
        table = view.study.histogram(signed=view.signed, **view.scope)
        reached = table["n"].cumsum() / table["n"].sum()
        so_far = reached[table["low"] == row["low"]].item()
        text = (
            f"{counted(row['n'], 'photo')}, or {percent(row['share'])}. "
            f"The error is under {row['high']} in {percent(so_far)} of photos."
        )
        curve = Series([table["low"].min().item(), *table["high"]], [0, *(100 * reached)])
        return Detail(_title(row), line(text), Chart("Photos with a lower error, %", [curve], "error, years"))

    def behind(self, view: View, row: Row, column: str) -> Behind:
        name = "error" if view.signed else "absolute"
        return Behind(
            _title(row), (f"{name} >= {row['low'] - ROUNDING}", f"{name} < {row['high'] - ROUNDING}")
        )


def _title(row: Row) -> str:
    return f"Errors from {row['low']} to {row['high']} years"


class Coverage(Analysis):
    """How well the photos cover each group.

    MAE ± is the margin of the group's MAE. More subjects is how many people it would take to bring that
    down to the wanted precision.
    """

    NAME = "Coverage"
    DEFAULT_CLASSES = "beside brief"
    OPTIONS = (
        *SCOPE,
        BY,
        Settings(
            "s",
            "Set the wanted precision",
            lambda view: f"±{view.precision:g} years",
            {"precision": Setting("Precision", number(), "years")},
        ),
    )

    def load(self, view: View) -> Sheet:
        table = view.study.coverage(by=view.by, precision=view.precision, **view.scope)
        sheet = sheet_of(
            "coverage",
            table,
            headline=f"Thin: {table['thin'].sum():,} of {counted(len(table), 'group')}.",
            spare=("no_estimate", "share", "bars"),
            tone=lambda row: "warning" * row["thin"],
        )
        return sheet.with_column("n", "bars", "", bars([row["n"] for row in sheet.records], 16), "bar")

    def explain(self, view: View, row: Row, column: str) -> Detail:
        table = view.study.coverage(by="age", precision=view.precision, **view.scope)
        people = Series(along(table["group"].tolist()), table["subjects"].tolist(), kind="bars")
        need = row["more_subjects"] and (
            f"Knowing this MAE within ±{view.precision:g} years takes about "
            f"{counted(int(row['more_subjects']), 'more person', 'more people')}."
        )
        text = paragraphs(
            lines([need, note(row["reason"])]), spelled_out("coverage", row, skip=["group", "n"])
        )
        return Detail(
            group_title(view.by, row["group"]), text, Chart("People, in all groups", [people], "age")
        )

    def behind(self, view: View, row: Row, column: str) -> Behind:
        return replace(in_group(view.by, row["group"]), unanswered=column == "no_estimate")
