"""The paper's tables: r between each attribute and the absolute error, at each age."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rich.cells import cell_len
from textual.binding import Binding

from ageaudit.engine.cases.echoes import is_own
from ageaudit.engine.cases.minors import is_minor_group
from ageaudit.engine.cells import Row
from ageaudit.engine.tables.correlations import subset_title, years_are_thin
from ageaudit.engine.tables.shared.matrix import FRAGILE_MARK, cell_text
from ageaudit.engine.tables.shared.titles import distinct_titles
from ageaudit.tui.app.detail import Detail
from ageaudit.tui.app.drawing import join_parts
from ageaudit.tui.app.options import AGES, ERRORS, FILTER, PROVIDER, Option, cycle_option
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.screens.analysis_page import AnalysisPage
from ageaudit.tui.app.screens.context import PageContext
from ageaudit.tui.app.screens.correlation_panel import cell_detail, cell_photos, correlations_of
from ageaudit.tui.app.table_model import Cell, CellRow, Column, TableModel, records_of, result_model
from ageaudit.tui.app.view import View

MOST_VISITED = 200
"""How many of the strongest cells the keys `.` and `,` step through."""
SURVIVOR_MARK = "*"
CELL_WIDTH = len("+.00?")
NAME_WIDTHS = 22, 40
"""The least and the most room for the names. Between these, they get what nineteen columns of ages leave."""
LEGEND = (
    ("error falls ", "muted"), (" strong ", "strong-down"), (" mild ", "mild-down"), (" · ", "muted"),
    (" mild ", "mild-up"), (" strong ", "strong-up"), (" rises  ", "muted"),
    (f"{SURVIVOR_MARK} holds up ", ""), (f" {FRAGILE_MARK} fragile", "muted"),
)  # fmt: skip
AGE_COLUMNS = cycle_option(
    "b", "Group by year or by age band", "age_columns", {"age": "by year", "age_band": "by band"}
)
TABLE_III = cycle_option(
    "t",
    "The paper's Table III: errors over 5 years at ages 1-18, on this page only",
    "table_iii",
    {False: "Table III", True: "whole table"},
)
_EMPTY_CELL = Cell("· ", "muted")


class Correlations(AnalysisPage):
    """The paper's table: how closely each attribute goes with the size of the error, at each age.

    Each cell is a correlation, r, from -1 to +1. Orange means that the error rises with the attribute, and
    blue that it falls. An r is weak from 0.1, mild from 0.3 and strong from 0.5. The attributes with
    the most evidence come first.

    A dim cell with ? is fragile: it has under 10 people, or rests on one. A * marks a strong cell that holds
    up when people, not photos, are counted, and all the other cells are allowed for. Where most years have
    too few people, the columns are age bands. A strong cell that has too few people to be tested is dim too.
    """

    NAME = "Correlations"
    DEFAULT_CLASSES = "matrix"
    OPTIONS = (PROVIDER, AGES, FILTER, ERRORS, AGE_COLUMNS, TABLE_III)
    BINDINGS = (  # type: ignore[assignment]
        Binding("full_stop", "step(1)", "Strongest", tooltip="Go to the next strongest cell"),
        Binding("o", "other", "Other r", tooltip="Use Spearman's r, which goes by rank, or Pearson's again"),
    )

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self.table.legend = LEGEND
        self._usual_columns = "age"
        """What the columns are until the user chooses. Loading the table finds out."""

    def narrowed(self, view: View) -> View:
        if view.table_iii:
            return replace(view, ages="1-18", errors="high", age_columns="age")
        return replace(view, age_columns=view.age_columns or self._usual_columns)

    def filters(self, view: View) -> list[str]:
        errors = [] if view.errors == "all" else [subset_title(view.errors)]
        return [*super().filters(view), *errors]

    def change_option(self, option: Option) -> None:
        if option in (AGES, ERRORS, AGE_COLUMNS):  # Table III fixes these.
            self.state.view = replace(self.view, table_iii=False)
        super().change_option(option)

    def prepared(self, view: View) -> View:
        view = super().prepared(view)
        if view.table_iii or self.view.age_columns or not view.scale.is_age:
            return view
        is_thin = years_are_thin(correlations_of(replace(view, age_columns="age")).rows)
        self._usual_columns = "age_band" if is_thin else "age"
        return replace(view, age_columns=self._usual_columns)

    def load(self, view: View) -> TableModel:
        result = correlations_of(view)
        if result.rows.empty:
            return result_model(result)
        titles = distinct_titles(result.rows["attribute"].unique())
        tested, summary = {}, []
        if view.method == "pearson":
            strong = view.table("strong_cells", errors=view.errors, by=view.age_columns)
            tested = {(row["attribute"], row["age"]): row for row in records_of(strong.rows)}
            summary = [statement.text for statement in strong.headline]
        records = [
            {**row, "title": titles[row["attribute"]], "test": tested.get((row["attribute"], row["age"]))}
            for row in records_of(result.rows)
        ]

        photos: dict[object, int] = {"all": 0}
        cells: dict[str, dict[object, Cell]] = {}
        for index, row in enumerate(records):
            photos[row["age"]] = max(row["n"], photos.get(row["age"], 0))
            cells.setdefault(row["attribute"], {})[row["age"]] = _cell(row, index)
        # That a provider errs when it is unsure of itself is no news, so what it reports comes last.
        names = sorted(
            cells,
            key=lambda name: (
                not is_own(name, str(view.provider)),
                _importance(cells[name].values(), records),
            ),
            reverse=True,
        )
        rows = [[Cell(titles[name]), *(cells[name][age] for age in photos)] for name in names]

        name_width = min(max(map(cell_len, titles.values())), self._widest_name)
        columns = [Column("attribute", ("age", "photos"), max(name_width, len("photos")))]
        for age, count in photos.items():
            heading = f"{age} ", f"{count:,} "
            columns.append(Column(str(age), heading, max(CELL_WIDTH, *map(len, heading)), align_right=True))
        return TableModel(
            result.rows,
            records,
            columns,
            rows,
            join_parts([f"{view.method.capitalize()}'s r with the error's size.", *summary], " "),
            matrix=True,
            start=_starting_cell(rows, list(photos), view.legal_age),
            table=result.table,
        )

    @property
    def _widest_name(self) -> int:
        least, most = NAME_WIDTHS
        return max(min(self.app.size.width - 19 * (CELL_WIDTH + 1) - 8, most), least)

    def version(self) -> object:
        return super().version(), self._widest_name

    def action_other(self) -> None:
        self.set_view(replace(self.view, method="spearman" if self.view.method == "pearson" else "pearson"))

    def action_step(self, down: int) -> None:
        if order := _strongest(self.table.rows):
            here = self.table.row, self.table.column
            self.table.jump_to(*order[(order.index(here) + down) % len(order) if here in order else 0])

    def explain(self, view: View, row: Row, column: str) -> Detail:
        return cell_detail(view, row)

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        return cell_photos(view, row)


def _cell(row: Row, record_index: int) -> Cell:
    if row["r"] is None:
        return replace(_EMPTY_CELL, record_index=record_index)
    text = cell_text(row) + (SURVIVOR_MARK if row["test"] and row["test"]["survives"] else "")
    is_too_thin_to_test = row["test"] and row["test"]["q"] is None
    if row["fragile"] or is_too_thin_to_test or row["strength"] == "minuscule":
        style = "faint"
    else:
        style = f"{row['strength']}-{'up' if row['r'] > 0 else 'down'}"
    return Cell(text.ljust(CELL_WIDTH), style, row["r"], record_index)


def _strength(cell: Cell) -> tuple[bool, bool, float]:
    """A sort key: cells that hold up come first, dim ones last, and among equals the size of r counts."""
    is_sound = cell.value is not None and cell.style != "faint"
    return cell.text.endswith(SURVIVOR_MARK), is_sound, abs(cell.value or 0)


def _importance(row: Iterable[Cell], records: Sequence[Row]) -> tuple[bool, float]:
    """A sort key. A large r among few people is often chance, so each sound cell counts by its people."""
    holds_up, evidence = False, 0.0
    for cell in row:
        holds, is_sound, r = _strength(cell)
        holds_up |= holds
        if is_sound and cell.record_index is not None:
            evidence += records[cell.record_index]["subjects"] * r**2
    return holds_up, evidence


def _strongest(rows: Sequence[CellRow]) -> list[tuple[int, int]]:
    """The row and column of the strongest cells, strongest first."""
    cells = (
        (_strength(cell), (row_at, column_at))
        for row_at, row in enumerate(rows)
        for column_at, cell in enumerate(row)
        if cell.value
    )
    return [position for _, position in heapq.nlargest(MOST_VISITED, cells)]


def _starting_cell(rows: Sequence[CellRow], ages: Sequence[object], legal_age: int) -> tuple[int, int]:
    """The first row's strongest cell among minors, or else the strongest cell of all."""
    minors = {at for at, age in enumerate(ages, 1) if is_minor_group(age, legal_age)}
    only_minors = [[cell if at in minors else _EMPTY_CELL for at, cell in enumerate(row)] for row in rows[:1]]
    strongest = _strongest(only_minors) or _strongest(rows)
    return strongest[0] if strongest else (0, 1)
