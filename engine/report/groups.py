"""The section on whether some groups of people fare worse than others."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.filters import parse_ages
from ageaudit.engine.cases.groups import FEW_VALUES, MISSING, SKIN_TONE, levels_of
from ageaudit.engine.export import records
from ageaudit.engine.report.audit import Audit, stacked
from ageaudit.engine.report.blocks import Blocks, Cell, Heading, Table, Text, stated, table
from ageaudit.engine.report.wording import one_decimal
from ageaudit.engine.stats.intervals import FEW_SUBJECTS
from ageaudit.engine.tables.gaps import GapsTable, excludes_zero
from ageaudit.engine.tables.shared.catalogue import title_of

MOST_LABELS = 4
MOST_BANDS = 10
"""The columns that fit across a page."""
_DETAIL = ("within_1", "within_5", "balanced_mae", "range_holds", "person_sd", "median_absolute", "rmse")
_OLDEST = ("oldest_passed", "oldest_rate", "oldest_high")
_GAPS = {
    "minors_passed": "Minors passed, points",
    "adults_challenged": "Adults challenged, points",
    "mae": "Average error, years",
    "bias": "Bias, years",
}
_NOT_SKIN_TONE = (
    "The photos are cut into thirds by the face's lightness, from 0 (black) to 100 (white). This is not skin "
    "tone: dim light or an old scan makes any face appear dark. It is missing for monochrome photos."
)


@dataclass(frozen=True)
class Grouping:
    by: str
    title: str
    note: str = ""


def section(audit: Audit) -> Blocks:
    groupings = [one for one in _groupings(audit) if _has_groups(audit, one.by)]
    if not groupings:
        yield Text("No label, such as sex or skin tone, divides these photos, so no groups can be compared.")
        return
    yield Text(
        "Groups often differ in age, and age changes every figure. So the fair comparison is the gap at the "
        "same age: a group's figure minus that of the other groups, among people who are as old. A gap "
        "counts only if its likely range does not include zero. Even so, about one gap in twenty will count "
        "by chance."
    )
    for provider in audit.estimators:
        yield from _by_age_band(audit, provider, groupings)
    for grouping in groupings:
        yield Heading(f"By {grouping.title}")
        if grouping.note:
            yield Text(grouping.note, "note")
        yield from _figures(audit, grouping)


def _groupings(audit: Audit) -> Iterator[Grouping]:
    """Skin tone, what the criteria name, the first few other labels with few levels, and lightness."""
    known, tone = audit.attributes, audit.skin_tone_label
    levels = known["levels"].map(lambda levels: len(levels) if isinstance(levels, dict) else 0)
    few_levels = list(known["attribute"][levels.between(2, FEW_VALUES)])
    limits = audit.criteria.limits if audit.criteria else ()
    named = [name for limit in limits for name in limit.by if name in few_levels and name != tone]
    labels = [name for name in few_levels if name.startswith("label.") and name not in (tone, *named)]
    # A label whose levels can be printed tells a reader more than one whose levels are numbered.
    labels.sort(key=lambda name: name in audit.numbered_attributes)
    if tone:
        yield Grouping(tone, "skin tone", f"As given in the label “{title_of(tone)}”.")
    for name in dict.fromkeys([*named, *labels[:MOST_LABELS]]):
        yield Grouping(name, title_of(name))
    if "skin.lightness" in set(known["attribute"]):
        yield Grouping(SKIN_TONE, "how light the face appears", _NOT_SKIN_TONE)


def _has_groups(audit: Audit, by: str) -> bool:
    return bool((audit.rates(audit.everyone, by=by)["group"] != MISSING).any())


def _figures(audit: Audit, grouping: Grouping) -> Blocks:
    by, title = grouping.by, grouping.title
    gaps = [
        audit.study.table("gaps", {"by": by, **audit.passing(name)}, **audit.everyone.scope(name))
        for name in audit.providers
    ]
    yield stated((one for result in gaps for one in result.headline), named=len(gaps) > 1)
    yield from _gaps(stacked([result.rows for result in gaps]), title)
    rates = audit.rates(audit.everyone, by=by)
    if (rates["minors"] + rates["adults"]).any():
        caption = f"The two mistakes by {title}, with no allowance for age."
        yield table("gate", rates, caption, without=["threshold", *_OLDEST])
    if audit.estimators:
        errors = audit.study.accuracy(by=by, **audit.lead.only(*audit.estimators).scope())
        caption = f"The error in years by {title}, among {audit.lead.name}, with no allowance for age."
        yield table("accuracy", errors, caption, without=_DETAIL)


def _gaps(rows: pd.DataFrame, title: str) -> Blocks:
    """Groups down, and the figures across."""
    if rows.empty:
        return
    shown = {column.key: column.show for column in GapsTable.columns}
    several = rows["provider"].nunique() > 1
    gaps: dict[str, dict[str, Cell]] = {}
    for row in records(rows):
        text = f"{shown['gap'](row)} ({shown['low'](row)})" if shown["gap"](row) else shown["low"](row)
        name = f"{row['provider']}: {row['group']}" if several else str(row["group"])
        gaps.setdefault(name, {})[row["metric"]] = Cell(
            text, "number strong" if excludes_zero(row) else "number"
        )
    caption = (
        f"Gaps by {title} at the same age, with likely ranges in brackets. Above zero, the group's figure is "
        "higher than the others'. A gap that counts is in bold."
    )
    yield _matrix(caption, gaps, {metric: _GAPS[metric] for metric in _GAPS if metric in set(rows["metric"])})


def _by_age_band(audit: Audit, provider: str, groupings: list[Grouping]) -> Blocks:
    """The table that labs publish: groups down, and age bands across."""
    errors: dict[str, dict[str, Cell]] = {}
    for grouping in groupings:
        by = (grouping.by, "age_band")
        for row in records(audit.study.accuracy(by=by, **audit.everyone.scope(provider))):
            level, band = levels_of(row["group"], by).values()
            if row["n"] and level != MISSING:
                name = level if grouping.by == SKIN_TONE else f"{grouping.title}: {level}"
                style = "number" if row["subjects"] >= FEW_SUBJECTS else "number faint"
                figure = ("≥" if row["lower_bound"] else "") + one_decimal(row["mae"])
                errors.setdefault(name, {})[band] = Cell(f"{figure} ({row['n']:,})", style)
    bands = sorted({band for cells in errors.values() for band in cells}, key=parse_ages)
    if len(bands) < 2:
        return
    caption = (
        f"{provider}: the average error in years by group and age band, with the number of photos in "
        f"brackets. Figures in italics rest on fewer than {FEW_SUBJECTS} people, and mean little."
    )
    if len(bands) > MOST_BANDS:
        bands = bands[:MOST_BANDS]
        caption += f" These are the youngest {MOST_BANDS} bands."
    yield _matrix(caption, errors, {band: f"Ages {band}" for band in bands})


def _matrix(caption: str, groups: dict[str, dict[str, Cell]], headings: dict[str, str]) -> Table:
    """`groups` holds each row's cells, under the same keys as `headings`."""
    rows = [[Cell(name), *(cells.get(key, Cell("")) for key in headings)] for name, cells in groups.items()]
    return Table(caption, [Cell("Group"), *(Cell(text, "number") for text in headings.values())], rows)
