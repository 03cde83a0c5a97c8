"""What drives the error, and which of the paper's strong cells survive a sound test."""

from dataclasses import replace

from textual.content import Content

from ageaudit.engine.cells import Row, chance, plain, signed, years
from ageaudit.engine.study import MINORS
from ageaudit.engine.text import counted, printable
from ageaudit.tui.drawing import MUTED, facts, forest, line, lines, muted, paragraphs, section
from ageaudit.tui.options import ERRORS, SCOPE, cycle
from ageaudit.tui.screens.correlations import behind_cell, cell_title
from ageaudit.tui.screens.explaining import ASSOCIATION, described, distribution, in_group, meaning, scatter
from ageaudit.tui.screens.photos import Analysis
from ageaudit.tui.sheet import Behind, Detail, Sheet, records_of, sheet_of
from ageaudit.tui.view import View

OUTCOMES = {
    "absolute": "absolute error",
    "signed": "signed error",
    "large": "errors > 5",
    "no_estimate": "no estimate",
}
VERDICTS = {"found": "found", "ruled_out": "muted"}


def verdict_tone(row: Row) -> str:
    """Near-copies of a finding are quieter than the one that leads their story."""
    return (
        "echo"
        if row["verdict"] == "found" and not row.get("leads", True)
        else VERDICTS.get(row["verdict"], "")
    )


def with_forest(sheet: Sheet) -> Sheet:
    spans = [(row["low"], row["effect"], row["high"]) for row in sheet.records]
    return sheet.with_column("effect", "forest", "lower".ljust(15) + "higher", forest(spans), "")


class Findings(Analysis):
    """What goes with the provider's error.

    Each effect is adjusted for age, takes the person as the unit, and is corrected for the many tests. A
    verdict is found, ruled out (too small to matter) or unclear. Enter opens the photos at the end of the
    attribute's range where the provider does worst.
    """

    NAME = "Findings"
    DEFAULT_CLASSES = "beside"
    OPTIONS = (*SCOPE, cycle("o", "Next outcome", "outcome", OUTCOMES))

    def load(self, view: View) -> Sheet:
        table = view.study.findings(outcome=view.outcome, **view.scope)
        verdicts = table["verdict"].value_counts()
        found, stories = int(verdicts.get("found", 0)), int(table["leads"].sum())
        tally: list[Content | str] = [
            line(
                (f"{found:,} found", "bold $accent"),
                f", in {counted(stories, 'story', 'stories')}" * (stories < found),
            ),
            f"{verdicts.get('unclear', 0):,} unclear",
            f"{verdicts.get('ruled_out', 0):,} ruled out",
        ]
        if view.ages is None:  # Effects on minors and on adults can cancel out.
            minors = view.study.findings(outcome=view.outcome, **view.scope | {"ages": MINORS})
            hidden = set(minors.loc[minors["leads"], "attribute"]) - set(
                table.query("verdict == 'found'")["attribute"]
            )
            if hidden:
                tally.insert(1, line((f"{len(hidden):,} more among minors: press a", "bold $accent")))
        if len(table):
            alone = "; photos taken as independent" * table["n"].equals(table["subjects"])
            tally.append(muted(f"effects in {table['unit'].iloc[0]}{alone}"))
        sheet = sheet_of(
            "findings",
            table.sort_values("leads", ascending=False, kind="stable"),
            headline=lines([_errors(view), lines(tally, " · ") if len(table) else None]),
            empty="There is nothing to test: no attribute varies among these photos. Press 3 for accuracy.",
            spare=("subjects", "adjusted", "stands_in_for", "q", "forest"),
            tone=verdict_tone,
        )
        return with_forest(sheet)

    def explain(self, view: View, row: Row, column: str) -> Detail:
        name = row["attribute"]
        attribute = described(view, name)
        bands = records_of(
            view.study.effect_by_age(name, outcome=view.outcome, shape=row["shape"], **view.scope)
        )
        drawn = forest([(band["low"], band["effect"], band["high"]) for band in bands], 19)
        by_age = facts(
            (
                str(band["group"]),
                line(f"{signed(band['effect']):>6} ", (marks, "$primary"), (f" n {band['n']:,}", MUTED))
                if marks
                else muted(plain(band["reason"])),
            )
            for band, marks in zip(bands, drawn, strict=True)
        )
        tested = row["effect"] is not None and row["q"] is not None
        figure = tested and f"{signed(row['effect'])} {row['unit']} {row['compares']}; q {chance(row['q'])}."
        text = paragraphs(
            lines(
                [
                    printable(figure) if figure and row["verdict"] != "found" else None,
                    plain(row["sentence"]),
                    muted(ASSOCIATION) if row["verdict"] == "found" else None,
                ]
            ),
            section("Effect by age", [by_age]),
            section("The attribute", [meaning(attribute), distribution(attribute)]),
        )
        of = "error" if view.outcome == "signed" else "absolute"
        return Detail(
            printable(name), text, scatter(view, name, of=of) if view.outcome != "no_estimate" else None
        )

    def behind(self, view: View, row: Row, column: str) -> Behind:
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
        return replace(in_group(name, worst["group"]), unanswered=view.outcome == "no_estimate")


def _errors(view: View) -> Content:
    """Minors first."""
    parts = []
    named = {"Minors": MINORS, "All ages": None} if view.ages is None else {f"Ages {view.ages}": view.ages}
    for title, ages in named.items():
        for row in records_of(view.study.accuracy(provider=view.provider, ages=ages, where=view.where)):
            if row["n"]:
                mae = f"MAE {'≥' * row['lower_bound']}{years(row['mae'])}"
                parts.append(line(f"{title}: ", (mae, "bold"), (f" on {counted(row['n'], 'photo')}", MUTED)))
    return lines(parts, " · ")


class StrongCells(Analysis):
    """Which of the paper's strong correlations survive.

    The paper's method runs thousands of uncorrected tests, often on a handful of photos. Here each strong
    cell is tested with the person as the unit, and corrected for the number of cells.
    """

    NAME = "Strong cells"
    DEFAULT_CLASSES = "beside"
    OPTIONS = (*SCOPE, ERRORS)

    def load(self, view: View) -> Sheet:
        table = view.study.strong_cells(errors=view.errors, **view.scope)
        return sheet_of(
            "strong_cells",
            table.sort_values("survives", ascending=False, kind="stable"),
            headline=f"{table['survives'].sum():,} of {counted(len(table), 'strong cell')} hold up.",
            empty="No cell is strong.",
            spare=("reason",),
            tone=lambda row: "found" * row["survives"],
        )

    def explain(self, view: View, row: Row, column: str) -> Detail:
        text = paragraphs(plain(row["reason"]), meaning(described(view, row["attribute"])))
        return Detail(
            cell_title(row), text, scatter(view, row["attribute"], age=row["age"], errors=view.errors)
        )

    def behind(self, view: View, row: Row, column: str) -> Behind:
        return behind_cell(view, row)
