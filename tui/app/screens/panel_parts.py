"""Parts of a panel that several pages use."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from textual.content import Content

from ageaudit.engine.attributes import LARGE_ERROR
from ageaudit.engine.cases.answers import has_answer
from ageaudit.engine.cases.columns import column, source_of
from ageaudit.engine.cases.filters import in_subset, parse_ages
from ageaudit.engine.cases.groups import BY_AGE, Group, in_group, levels_of
from ageaudit.engine.cells import Row, plain
from ageaudit.engine.tables.display import shown
from ageaudit.engine.tables.gaps import RATES
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.tables.shared.catalogue import title_of
from ageaudit.engine.tables.shared.matrix import ages_title
from ageaudit.engine.tables.shared.titles import grouping_title
from ageaudit.engine.text import capitalised, counted, printable
from ageaudit.tui.app.detail import MARKS, Chart, Series
from ageaudit.tui.app.drawing import MUTED, bars, density, join_parts, key_values, line, muted, section
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.table_model import records_of
from ageaudit.tui.app.view import View
from ageaudit.tui.app.wording import in_app_words

FEW_DOTS, MOST_DOTS = 60, 800
MOST_LEVELS = 5


def attribute_info(view: View, name: str) -> Row:
    """The catalogue's row for the attribute behind a column such as `label.gender=male`."""
    table = view.study.attributes()
    return records_of(table[table["attribute"] == source_of(name, table["attribute"].tolist())])[0]


def meaning(attribute: Row) -> Content:
    unit = f" ({attribute['unit']})" if attribute["unit"] else ""
    name = f"In filters: {attribute['attribute']}"
    return muted(printable(f"{attribute['meaning'].removesuffix('.')}{unit}. {name}"))


def distribution(attribute: Row) -> Content:
    """A picture of the attribute's values over the whole study."""
    if spread := attribute["percentiles"]:
        shape = line(plain(spread[0]), " ", (density(spread, 22), "$primary"), " ", plain(spread[-1]))
        middle = f"Median {plain(attribute['median'])}, over {counted(attribute['n'], 'photo')}"
        if attribute["missing"]:
            middle += f"; {attribute['missing']:,} lack it"
        return join_parts([shape, muted(middle)])
    levels = list((attribute["levels"] or {}).items())[:MOST_LEVELS]
    drawn = bars([count for _, count in levels], 16)
    return key_values(
        (printable(level)[:16], line((bar, "$primary"), f" {count:,}"))
        for (level, count), bar in zip(levels, drawn, strict=True)
    )


def scatter(
    view: View, name: str, *, group: Group | None = None, errors: str = "all", of: str = "absolute"
) -> Chart:
    """An attribute against the error, or against the score. A large study is thinned evenly."""
    ages = str(group[1]) if group and group[0] == "age" and group[1] != "all" else view.ages
    cases = view.study.cases(
        str(view.provider), attributes=[name], file_names=False, ages=ages, where=view.where
    )
    cases = in_group(cases, group)
    rows = (
        in_subset(cases, errors, LARGE_ERROR) if view.scale.is_age else has_answer(cases).to_numpy()
    ).nonzero()[0]
    drawn = cases.iloc[rows[:: len(rows) // MOST_DOTS + 1]]
    part = " (a sample)" if len(drawn) < len(rows) else ""
    values, axis = column(drawn, name), printable(title_of(name))
    ticks = None
    if values.dropna().isin((0, 1)).all():  # Jitter a flag's dots, which would otherwise form two lines.
        values = values + np.random.default_rng(0).uniform(-0.2, 0.2, len(values))
        ticks = {0.0: "no", 1.0: "yes"}
    dots = Series(values.tolist(), drawn[of].tolist(), kind="dots" if len(drawn) > FEW_DOTS else "marks")
    caption = {"absolute": "Error, years", "error": "Signed error, years", "score": "Score"}[of]
    return Chart(legend(caption + part), [dots], axis, ticks)


def gaps_of(view: View, by: tuple[str, ...]) -> TableResult | None:
    """How each group differs from the others at the same age, for groups that are not themselves ages."""
    if not set(by) - set(BY_AGE) or {"age", "subject"} & set(by):
        return None
    return view.table("gaps", by=by, per_person=view.per_person, **view.gate)


def gaps_section(view: View, by: tuple[str, ...], group: object, unit: str) -> Content | None:
    """The gaps in the error, if the unit is `years`, or those in the rates, if it is `points`."""
    gaps = gaps_of(view, by)
    if gaps is None:
        return None
    rows = gaps.rows[(gaps.rows["group"] == group) & (gaps.rows["metric"].isin(RATES) == (unit == "points"))]
    show = {one.key: one.show for one in gaps.table.columns}
    pairs = (
        (show["metric"](row), line(show["gap"](row), (f" ({show['low'](row)})", MUTED)))
        for row in records_of(rows)
    )
    return section(f"Against others of that age, in {unit}", [key_values(pairs)])


def row_as_list(name: str, row: Row, skip: Sequence[str] = ()) -> Content:
    """A row's headings and values, one to a line, since a narrow table leaves columns out."""
    table = shown(name, pd.DataFrame([dict(row)]), titles=True)
    pairs = zip(table.columns, table.rows[0], strict=True)
    return key_values((one.heading, text) for one, text in pairs if one.key not in skip)


def legend(caption: str, *entries: tuple[str, str]) -> Content:
    marks = (line((f"{MARKS[colour]} {name}", f"${colour}")) for name, colour in entries)
    return join_parts([line((caption, "bold")), *marks], "  ")


def has_subject(view: View) -> pd.Series:
    """Whether each chosen photo has a subject id. Those without one are never called people."""
    cases = view.study.cases(str(view.provider), attributes=[], file_names=False, **view.selection)
    return cases["has_subject"]


def percentages(shares: pd.Series) -> list[float]:
    return (100 * shares.astype(float)).tolist()


def age_positions(groups: Sequence[object]) -> list[float]:
    """Where ages lie on an axis. Groups that are not ages have no place on one."""
    return [float(group) if isinstance(group, int) else float("nan") for group in groups]


def group_title(by: Sequence[str], group: object) -> str:
    if not by or group == "all":
        return "All photos"
    if len(by) == 1 and by[0] in BY_AGE:
        return capitalised(ages_title(group))
    levels = levels_of(str(group), by)
    return printable(
        capitalised(", ".join(f"{grouping_title(name)}: {level}" for name, level in levels.items()))
    )


def group_photos(by: Sequence[str], group: int | str) -> PhotoQuery:
    chosen = (by[0] if len(by) == 1 else tuple(by), group) if by else None
    return PhotoQuery(group_title(by, group), options={"group": chosen}, attribute=next(iter(by), None))


def age_conditions(ages: str) -> tuple[str, str]:
    """A band such as `6-12` as conditions, which add to the view's own ages."""
    [(first, last)] = parse_ages(ages)
    return f"age >= {first}", f"age < {last + 1}"


def reason_text(text: str | None) -> Content | None:
    """A reason from the engine, which is a clause in lower case, as a sentence."""
    return muted(in_app_words(capitalised(text).removesuffix(".") + ".")) if text else None


def appearance_advice(view: View) -> str | None:
    """What a study without appearance cannot show, and how to add it from here. This reads the study."""
    advice = view.study.appearance_advice()
    return advice and f"{advice} Here, press n, choose Audit photos, and tick Appearance."
