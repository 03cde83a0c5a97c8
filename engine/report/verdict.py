"""The verdict on the lab's criteria: in brief for the first page, and in a section that gives every limit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ageaudit.engine.cells import Row, is_missing
from ageaudit.engine.criteria.limits import FIGURES, METRICS
from ageaudit.engine.export import records
from ageaudit.engine.report.audit import Audit
from ageaudit.engine.report.blocks import Banner, Blocks, Cell, Heading, Points, Table, Text
from ageaudit.engine.report.wording import LONGEST_NAME, listed, quoted, shortened
from ageaudit.engine.tables.criteria import (
    SAFEGUARD,
    VERDICT_WORDS,
    CriteriaTable,
    overall_verdict,
    what_is_limited,
)
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.tables.shared.titles import in_words
from ageaudit.engine.text import capitalised

TITLE = "The verdict, limit by limit"
RULE = (
    "“Pass” means that the whole likely range meets the limit, and “Fail” that none of it does. "
    "“Not shown” is not a pass: this test cannot tell."
)
WORST_FIRST = ("fail", "not_shown", "pass")
MOST_ROWS = 200
"""For each provider. A limit on crossed groups can have thousands."""

_HEADINGS = ("Requirement", "Limit", "Measured", "Likely range", "Verdict")


def word(verdict: str) -> str:
    return VERDICT_WORDS[verdict].capitalize()


def of_providers(verdicts: TableResult) -> dict[str, str]:
    return {str(name): overall_verdict(rows) for name, rows in verdicts.rows.groupby("provider", sort=False)}


def banner(verdicts: TableResult | None, longest: int) -> Banner:
    """The verdict and, if it is not a pass, its weightiest reason in at most `longest` characters."""
    if verdicts is None:
        text = "No criteria were given, so this report measures the provider and neither passes nor fails it."
        return Banner("No verdict", [text])
    each = of_providers(verdicts)
    if len(each) > 1:
        sentences = [
            f"{word(verdict)}: {listed(map(quoted, names))}."
            for verdict in WORST_FIRST
            if (names := [name for name in each if each[name] == verdict])
        ]
        passing = list(each.values()).count("pass")
        style = next(iter(each.values())) if len(set(each.values())) == 1 else ""
        return Banner(f"{passing} of {len(each)} pass", sentences, style)
    [verdict] = each.values()
    # The headline starts with the verdict, which the title gives.
    headline = verdicts.headline[0].text.removeprefix(f"{word(verdict)}: ")
    sentences = [capitalised(headline)]
    worst = next(records(worst_first(verdicts.rows)))
    cautions = [warning.text for warning in verdicts.warnings]
    if verdict != "pass":
        number = "" if worst["metric"] == SAFEGUARD else f"Limit {worst['number']}: "
        sentences.append(shortened(number + worst["sentence"], longest))
    elif cautions:
        sentences.append(shortened(" ".join(cautions), longest))
    return Banner(word(verdict), [in_words(sentence) for sentence in sentences], verdict)


def worst_first(rows: pd.DataFrame) -> pd.DataFrame:
    """By verdict, then by the limit's number, and then by how little room is left under the limit."""
    room_of_interval = np.fmin(rows["limit"] - rows["high"], rows["low"] - rows["lower_limit"])
    room_of_figure = np.fmin(rows["limit"] - rows["value"], rows["value"] - rows["lower_limit"])
    order = pd.DataFrame(
        {
            "verdict": rows["verdict"].map(WORST_FIRST.index),
            "number": rows["number"].fillna(0),
            "room_of_figure": room_of_figure,
            "room_of_interval": room_of_interval,
        }
    )
    return rows.loc[order.sort_values(list(order.columns), kind="stable").index]


def brief(verdicts: TableResult, most: int) -> Blocks:
    """Each limit's worst row. If there is no room for all, those that pass are the first to go."""
    rows = verdicts.rows[verdicts.rows["metric"] != SAFEGUARD]
    rows = rows.assign(parts=rows.groupby(["provider", "number"])["number"].transform("size"))
    limits = worst_first(rows).drop_duplicates(["provider", "number"])
    several = rows["provider"].nunique() > 1
    shown = []
    for row in records(limits.head(most).sort_index()):
        name = _name(row, LONGEST_NAME)
        if row["parts"] > 1 and row["by"]:
            name += f" (worst of {row['parts']:,})"
        shown.append(_cells(f"{shortened(row['provider'], LONGEST_NAME)}: {name}" if several else name, row))
    yield _table("", shown)
    counts = limits["verdict"].iloc[most:].value_counts()
    others = [f"{counts[verdict]:,} “{word(verdict)}”" for verdict in WORST_FIRST if verdict in counts]
    more = f" Section 1 gives the rest: {listed(others)}." if others else ""
    yield Text(RULE + more, "note")


def section(audit: Audit) -> Blocks:
    verdicts = audit.verdicts
    if verdicts is None:
        return
    yield Text(f"The lab set these limits. {RULE} The verdict is a pass only if every limit passes.")
    for headline in verdicts.headline:
        rows = verdicts.rows[verdicts.rows["provider"] == headline.provider]
        yield Heading(str(headline.provider))
        yield Text(headline.text)
        for doubt in rows["sentence"][rows["metric"] == SAFEGUARD]:
            yield Text(in_words(doubt), "warning")
        rows = rows[rows["metric"] != SAFEGUARD]
        caption = f"{headline.provider}: each limit, in each group that it must hold in."
        if len(rows) > MOST_ROWS:
            caption += f" Of {len(rows):,} rows, these are the worst {MOST_ROWS}."
        listed_rows = list(records(worst_first(rows).head(MOST_ROWS).sort_index()))
        yield _table(caption, [_cells(_name(row), row) for row in listed_rows])
        yield Points(
            [
                (f"Limit {row['number']}, {word(row['verdict']).lower()}.", in_words(row["sentence"]))
                for row in listed_rows
            ]
        )


def _name(row: Row, longest: int = 1000) -> str:
    """Such as `2. Minors passed, ages 13-17, sex: male`, with the lab's own name cut after `longest`."""
    own_name = f"{shortened(row['name'], longest)}: " if row["name"] else ""
    return f"{row['number']}. {own_name}{shortened(in_words(what_is_limited(row)), 3 * longest)}"


def _cells(name: str, row: Row) -> list[Cell]:
    shown = {column.key: column.show(row) for column in CriteriaTable.columns}
    limit = f"at most {shown['limit']}" if is_missing(row["lower_limit"]) else shown["limit"]
    unit = "" if FIGURES[METRICS[row["metric"]][0]].is_share else " years"
    limit += unit.removesuffix("s") if shown["limit"] in ("1", "±1") else unit
    figures = (limit, shown["value"] + unit if shown["value"] else "not measured", shown["low"])
    return [
        Cell(name),
        *(Cell(text, "number") for text in figures),
        Cell(word(row["verdict"]), row["verdict"]),
    ]


def _table(caption: str, rows: Sequence[Sequence[Cell]]) -> Table:
    styles = ("", "number", "number", "number", "")
    return Table(caption, list(map(Cell, _HEADINGS, styles)), rows, "limits")
