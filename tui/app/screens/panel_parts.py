"""Parts of a panel that several screens use."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from textual.content import Content

from ageaudit.engine.attributes import LARGE_ERROR
from ageaudit.engine.cases.columns import column, source_of
from ageaudit.engine.cases.filters import in_subset, parse_ages
from ageaudit.engine.cells import Row, plain
from ageaudit.engine.tables.display import shown
from ageaudit.engine.text import counted, printable
from ageaudit.tui.app.detail import MARKS, Chart, Series
from ageaudit.tui.app.drawing import MUTED, bars, density, join_parts, key_values, line, muted
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.table_model import records_of
from ageaudit.tui.app.view import View

FEW_DOTS, MOST_DOTS = 60, 800
MOST_LEVELS = 5


def attribute_info(view: View, name: str) -> Row:
    """The catalogue's row for the attribute behind a column such as `label.gender=male`."""
    table = view.study.attributes()
    return records_of(table[table["attribute"] == source_of(name, table["attribute"].tolist())])[0]


def meaning(attribute: Row) -> Content:
    unit = f" ({attribute['unit']})" if attribute["unit"] else ""
    return muted(printable(f"{attribute['meaning'].removesuffix('.')}{unit}."))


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
    view: View, name: str, *, age: int | str = "all", errors: str = "all", of: str = "absolute"
) -> Chart:
    """An attribute against the error. A large study is thinned evenly."""
    ages = view.ages if age == "all" else str(age)
    cases = view.study.cases(
        str(view.provider), attributes=[name], file_names=False, ages=ages, where=view.where
    )
    keep = in_subset(cases, errors, LARGE_ERROR) & (age == "all" or (cases["group"] == age).to_numpy())
    rows = keep.nonzero()[0]
    drawn = cases.iloc[rows[:: len(rows) // MOST_DOTS + 1]]
    part = " (a sample)" if len(drawn) < len(rows) else ""
    values, axis = column(drawn, name), printable(name)
    if values.dropna().isin((0, 1)).all():  # Jitter a flag's dots, which would otherwise form two lines.
        values = values + np.random.default_rng(0).uniform(-0.2, 0.2, len(values))
        axis = "0 is no, 1 is yes"
    dots = Series(values.tolist(), drawn[of].tolist(), kind="dots" if len(drawn) > FEW_DOTS else "marks")
    return Chart(f"{'Error' if of == 'absolute' else 'Signed error'}, years{part}", [dots], axis)


def row_as_list(name: str, row: Row, skip: Sequence[str] = ()) -> Content:
    """A row's headings and values, one to a line, since a narrow table leaves columns out."""
    table = shown(name, pd.DataFrame([dict(row)]))
    pairs = zip(table.columns, table.rows[0], strict=True)
    return key_values((one.heading, text) for one, text in pairs if one.key not in skip)


def legend(caption: str, *entries: tuple[str, str]) -> Content:
    marks = (line((f"{MARKS[colour]} {name}", f"${colour}")) for name, colour in entries)
    return join_parts([line((caption, "bold")), *marks], "  ")


def has_subject(view: View) -> pd.Series:
    """Whether each chosen photo has a subject id. Those without one are never called people."""
    return view.study.cases(str(view.provider), attributes=[], file_names=False, **view.selection)[
        "has_subject"
    ]


def age_positions(groups: Sequence[object]) -> list[float]:
    """Where ages lie on an axis. Groups that are not ages have no place on one."""
    return [float(group) if isinstance(group, int) else float("nan") for group in groups]


def group_title(by: str | None, group: object) -> str:
    if by is None or group == "all":
        return "All photos"
    return printable(f"Age {group}" if by == "age" else f"{by}: {group}")


def group_photos(by: str | None, group: int | str) -> PhotoQuery:
    return PhotoQuery(group_title(by, group), options={"group": by and (by, group)}, attribute=by)


def age_conditions(ages: str) -> tuple[str, str]:
    """A band such as `6-12` as conditions, which add to the view's own ages."""
    [(first, last)] = parse_ages(ages)
    return f"age >= {first}", f"age < {last + 1}"


def reason_text(text: str | None) -> Content | None:
    """A reason from the engine, which is a clause in lower case, as a sentence."""
    return line((printable(text[0].upper() + text[1:].removesuffix(".")) + ".", MUTED)) if text else None


def appearance_advice(view: View) -> str | None:
    """What a study without appearance cannot show, and how to add it from here. This reads the study."""
    advice = view.study.appearance_advice()
    return advice and f"{advice} Here, press N and tick Appearance."
