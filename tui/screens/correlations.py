"""The paper's tables: r between each attribute and the absolute error, at each age."""

import heapq
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import pandas as pd
from rich.cells import cell_len
from textual.binding import Binding
from textual.content import Content

from ageaudit.engine.analysis.correlations import MILD
from ageaudit.engine.cells import Row, plain, signed
from ageaudit.engine.text import counted, printable
from ageaudit.tui.drawing import MUTED, bar, facts, forest, line, lines, paragraphs, section
from ageaudit.tui.options import ERRORS, METHOD, SCOPE, cycle
from ageaudit.tui.screens.explaining import along, described, distribution, legend, meaning, note, scatter
from ageaudit.tui.screens.photos import Analysis
from ageaudit.tui.sheet import Behind, Cell, Chart, Detail, Head, Line, Series, Sheet, records_of, sheet_of
from ageaudit.tui.view import View

RANKED = 8
TOURED = 200
WIDEST_NAME = 24
FRAGILE = "Fragile: under 10 people, or it rests on one."
LEGEND = (
    ("r < 0 ", "muted"), (" strong ", "strong-down"), (" mild ", "mild-down"), (" weak ", "weak-down"),
    ("·", "muted"), (" weak ", "weak-up"), (" mild ", "mild-up"), (" strong ", "strong-up"),
    (" r > 0    ? fragile", "muted"),
)  # fmt: skip
_NOTHING = Cell("· ", "muted")


def cell_title(row: Row) -> str:
    return printable(f"{row['attribute']} at {_ages(row['age'])}")


def behind_cell(view: View, row: Row) -> Behind:
    options = {"age": row["age"], "attribute": row["attribute"], "errors": view.errors}
    return Behind(cell_title(row), options=options, attribute=row["attribute"])


def _ages(age: object) -> str:
    return "all ages" if age == "all" else f"age {age}"


def _cell(row: Row, place: int) -> Cell:
    if row["r"] is None:
        return replace(_NOTHING, place=place)
    tone = (
        "muted" if row["strength"] == "minuscule" else f"{row['strength']}-{'up' if row['r'] > 0 else 'down'}"
    )
    return Cell(signed(row["r"]) + ("?" if row["fragile"] else " "), tone, row["r"], place)


def _weight(cell: Cell) -> tuple[bool, float]:
    """Cells that hold come before fragile ones."""
    return cell.value is not None and not cell.text.endswith("?"), abs(cell.value or 0)


def _ranking(view: View, age: object) -> list[Row]:
    table = view.study.correlations(errors=view.errors, method=view.method, **view.scope)
    cells = table[(table["age"] == age) & table["r"].notna()]
    return records_of(cells.sort_values("r", key=abs, ascending=False).head(RANKED))


def _ranked(view: View, age: object) -> Content | None:
    """The paper's Figures 3 and 4."""
    rows = [
        (
            printable(row["attribute"]),
            line(
                f"{_cell(row, 0).text} ", (bar(abs(row["r"]), 11), "$accent" if row["r"] > 0 else "$primary")
            ),
        )
        for row in _ranking(view, age)
    ]
    return section(f"Strongest at {_ages(age)}", [facts(rows, WIDEST_NAME)])


class Correlations(Analysis):
    """The paper's table: r between each attribute and the absolute error, at each age.

    Orange means that the error rises with the attribute, and blue that it falls. An r is weak from 0.1, mild
    from 0.3 and strong from 0.5. A ? marks a fragile cell: it has under 10 people, or rests on one. Nothing
    here is corrected for the many tests: Findings is. T gives the paper's Table III.
    """

    NAME = "Correlations"
    DEFAULT_CLASSES = "beside"
    OPTIONS = (
        *SCOPE,
        ERRORS,
        METHOD,
        cycle(
            "w", "Hide or show rows that are only weak", "hide_weak", {False: "all rows", True: "weak hidden"}
        ),
    )
    BINDINGS = (Binding("n", "next", "Next", tooltip="Go to the next strongest cell"),)  # type: ignore[assignment]

    def load(self, view: View) -> Sheet:
        frame = view.study.correlations(errors=view.errors, method=view.method, **view.scope)
        records = records_of(frame)
        photos = {age: max(r["n"] for r in rows) for age, rows in groupby(records, lambda row: row["age"])}
        ages = sorted(photos, key=lambda age: age != "all")
        cells: dict[str, dict[object, Cell]] = {}
        for place, row in enumerate(records):
            cells.setdefault(row["attribute"], {})[row["age"]] = _cell(row, place)
        table = [[Cell(printable(name)), *(by_age[age] for age in ages)] for name, by_age in cells.items()]
        if view.hide_weak:  # Among many ages every row has some fragile cell that is strong.
            table = [one for one in table if max(map(_weight, one[1:])) >= (True, MILD)]
        names = min(max((cell_len(one[0].text) for one in table), default=0), self._widest_name)
        heads = [Head("attribute", ("age", "photos"), max(names, 6))]
        for age in ages:
            heading = f"{age} ", f"{photos[age]:,} "
            heads.append(Head(str(age), heading, max(6, *map(len, heading)), right=True))
        empty = "No row has a mild or strong r that holds. Press w to show them all." * bool(records)
        sheet = Sheet(
            frame, records, heads, table, empty=empty or "No photo here has an attribute.", matrix=True
        )
        strongest = _strongest(table)
        minors = [at for at, age in enumerate(ages, 1) if isinstance(age, int) and age < view.legal_age]
        young = _strongest(
            [[cell if at in minors else _NOTHING for at, cell in enumerate(one)] for one in table]
        )
        return replace(sheet, start=next(iter(young + strongest), (0, 1)))

    @property
    def _widest_name(self) -> int:
        return max(WIDEST_NAME, self.app.size.width // 6)

    def version(self) -> object:
        return super().version(), self._widest_name

    def on_mount(self) -> None:
        self.table.legend = LEGEND

    def action_next(self) -> None:
        if order := _strongest(self.table.lines):
            here = self.table.row, self.table.column
            self.table.jump(*order[(order.index(here) + 1) % len(order) if here in order else 0])

    def explain(self, view: View, row: Row, column: str) -> Detail:
        attribute = described(view, row["attribute"])
        size = f"{counted(row['n'], 'photo')} of {counted(row['subjects'], 'person', 'people')}"
        if row["r"] is None:
            verdict = lines([f"No r, from {size}.", note(row["reason"])], " ")
        else:
            trend = (
                ""
                if row["strength"] == "minuscule"
                else f": error {'rises' if row['r'] > 0 else 'falls'} with it"
            )
            verdict = line(
                (f"r {signed(row['r'])}, {row['strength']}", "bold"), f"{trend}. ", (f"{size}.", MUTED)
            )
        text = paragraphs(
            lines(
                [
                    verdict,
                    line((FRAGILE, "$warning")) if row["fragile"] and row["r"] else None,
                    meaning(attribute),
                ]
            ),
            section("In the whole study", [distribution(attribute)]),
            _ranked(view, row["age"]),
        )
        return Detail(
            cell_title(row), text, scatter(view, row["attribute"], age=row["age"], errors=view.errors)
        )

    def behind(self, view: View, row: Row, column: str) -> Behind:
        return behind_cell(view, row)


def _strongest(table: Sequence[Line]) -> list[tuple[int, int]]:
    cells = ((_weight(c), (row, at)) for row, one in enumerate(table) for at, c in enumerate(one) if c.value)
    return [place for _, place in heapq.nlargest(TOURED, cells)]


class Spread(Analysis):
    """How many correlations are mild or strong at each age, and how far they spread.

    These are the paper's Figures 2, 5 and 7. Ages with few photos have many strong cells by chance alone.
    """

    NAME = "Spread by age"
    DEFAULT_CLASSES = "beside"
    OPTIONS = (*SCOPE, ERRORS, METHOD)

    def _table(self, view: View) -> pd.DataFrame:
        return view.study.correlation_summary(errors=view.errors, method=view.method, **view.scope)

    def load(self, view: View) -> Sheet:
        spare = ("fragile", "median", "lowest", "highest")
        sheet = sheet_of(
            "correlation_summary", self._table(view), spare=spare, empty="No photo here has an attribute."
        )
        ranges = forest([(row["lowest"], row["median"], row["highest"]) for row in sheet.records], reach=1)
        return sheet.with_column("n", "spread", "-1        r        +1", ranges, "bar")

    def explain(self, view: View, row: Row, column: str) -> Detail:
        table = records_of(self._table(view))
        ages = along([one["age"] for one in table])
        up = [one["strong_positive"] + one["mild_positive"] for one in table]
        down = [-one["strong_negative"] - one["mild_negative"] for one in table]
        chart = Chart(
            legend("Mild or strong", ("+", "accent"), ("-", "primary")),
            [Series(ages, up, "accent", "bars"), Series(ages, down, "primary", "bars")],
            "age",
        )
        middle = row["median"] is not None and (
            f"{counted(row['attributes'], 'attribute')}: r from {signed(row['lowest'])} to "
            f"{signed(row['highest'])}, and the middle half from {signed(row['lower_quartile'])} to "
            f"{signed(row['upper_quartile'])}."
        )
        text = paragraphs(middle or note(row["reason"]), _ranked(view, row["age"]))
        return Detail(plain(_ages(row["age"])).capitalize(), text, chart)

    def behind(self, view: View, row: Row, column: str) -> Behind:
        return Behind(_ages(row["age"]).capitalize(), options={"age": row["age"], "errors": view.errors})
