"""The paper's tables: r between each attribute and the absolute error, at each age."""

import heapq
from collections.abc import Sequence
from dataclasses import replace

from rich.cells import cell_len
from textual.binding import Binding
from textual.content import Content

from ageaudit.engine.cases.minors import is_minor_group
from ageaudit.engine.cells import Row, plain, signed
from ageaudit.engine.tables.correlations import MILD
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.tables.shared.matrix import FRAGILE_MARK, ages_title, cell_text, matrix_of
from ageaudit.engine.tables.shared.rough import marked
from ageaudit.engine.tables.shared.sentences import sample_size
from ageaudit.engine.text import counted, printable
from ageaudit.tui.app.detail import Chart, Detail, Series
from ageaudit.tui.app.drawing import (
    MUTED,
    bar,
    forest_plot,
    join_parts,
    key_values,
    line,
    paragraphs,
    section,
)
from ageaudit.tui.app.options import ERRORS, METHOD, SCOPE, cycle_option
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.screens.analysis_page import AnalysisPage
from ageaudit.tui.app.screens.panel_parts import (
    age_positions,
    attribute_info,
    distribution,
    has_subject,
    legend,
    meaning,
    reason_text,
    scatter,
)
from ageaudit.tui.app.table_model import (
    Cell,
    CellRow,
    Column,
    TableModel,
    headline_of,
    records_of,
    result_model,
)
from ageaudit.tui.app.view import View

MOST_RANKED = 8
MOST_VISITED = 200
"""How many of the strongest cells the key `n` steps through."""
WIDEST_NAME = 24
LEGEND = (
    ("r < 0 ", "muted"), (" strong ", "strong-down"), (" mild ", "mild-down"), (" weak ", "weak-down"),
    ("·", "muted"), (" weak ", "weak-up"), (" mild ", "mild-up"), (" strong ", "strong-up"),
    (" r > 0    ? fragile", "muted"),
)  # fmt: skip
_EMPTY_CELL = Cell("· ", "muted")


def cell_title(row: Row) -> str:
    return printable(f"{row['attribute']} at {ages_title(row['age'])}")


def cell_photos(view: View, row: Row) -> PhotoQuery:
    options = {"age": row["age"], "attribute": row["attribute"], "errors": view.errors}
    return PhotoQuery(cell_title(row), options=options, attribute=row["attribute"])


def _cell(row: Row, record_index: int) -> Cell:
    if row["r"] is None:
        return replace(_EMPTY_CELL, record_index=record_index)
    style = (
        "muted" if row["strength"] == "minuscule" else f"{row['strength']}-{'up' if row['r'] > 0 else 'down'}"
    )
    return Cell(cell_text(row).ljust(len("+.00?")), style, row["r"], record_index)


def _strength(cell: Cell) -> tuple[bool, float]:
    """A sort key: any cell that is not fragile ranks above those that are, and then the size of r counts."""
    return cell.value is not None and not cell.text.endswith(FRAGILE_MARK), abs(cell.value or 0)


def _ranking(view: View, age: object) -> list[Row]:
    table = view.study.correlations(errors=view.errors, method=view.method, **view.scope)
    cells = table[(table["age"] == age) & table["r"].notna()]
    return records_of(cells.sort_values("r", key=abs, ascending=False).head(MOST_RANKED))


def _ranking_section(view: View, age: object) -> Content | None:
    """The paper's Figures 3 and 4."""
    rows = [
        (
            marked(printable(row["attribute"])),
            line(
                f"{_cell(row, 0).text} ", (bar(abs(row["r"]), 11), "$accent" if row["r"] > 0 else "$primary")
            ),
        )
        for row in _ranking(view, age)
    ]
    return section(f"Strongest at {ages_title(age)}", [key_values(rows, WIDEST_NAME)])


class Correlations(AnalysisPage):
    """The paper's table: r between each attribute and the absolute error, at each age.

    Orange means that the error rises with the attribute, and blue that it falls. An r is weak from 0.1, mild
    from 0.3 and strong from 0.5. A ? marks a fragile cell: it has under 10 subjects, or rests on one. Nothing
    here is corrected for the many tests: Findings is. T gives the paper's Table III.
    """

    NAME = "Correlations"
    DEFAULT_CLASSES = "beside"
    OPTIONS = (
        *SCOPE,
        ERRORS,
        METHOD,
        cycle_option(
            "w", "Hide or show rows that are only weak", "hide_weak", {False: "all rows", True: "weak hidden"}
        ),
    )
    BINDINGS = (Binding("n", "next", "Next", tooltip="Go to the next strongest cell"),)  # type: ignore[assignment]

    def load(self, view: View) -> TableModel:
        result = view.table("correlations", errors=view.errors, method=view.method)
        records = [{**row, "index": index} for index, row in enumerate(records_of(result.rows))]
        matrix = matrix_of(records)
        ages = sorted(matrix.photos, key=lambda age: age != "all")
        rows = [
            [Cell(printable(name)), *(_cell(by_age[age], by_age[age]["index"]) for age in ages)]
            for name, by_age in matrix.cells.items()
        ]
        if view.hide_weak:  # Fragile cells do not count, since among many ages every row has a strong one.
            rows = [row for row in rows if max(map(_strength, row[1:])) >= (True, MILD)]
        name_width = min(max((cell_len(row[0].text) for row in rows), default=0), self._widest_name)
        columns = [Column("attribute", ("age", "photos"), max(name_width, 6))]
        for age in ages:
            heading = f"{age} ", f"{matrix.photos[age]:,} "
            columns.append(Column(str(age), heading, max(6, *map(len, heading)), align_right=True))
        if records:
            empty = "No row has a mild or strong r that holds. Press w to show them all."
        else:
            empty = result.table.empty
        start = _starting_cell(rows, ages, view.legal_age)
        headline, notes = headline_of(result), [note.text for note in result.notes]
        return TableModel(
            result.rows, records, columns, rows, headline, notes, empty, matrix=True, start=start
        )

    @property
    def _widest_name(self) -> int:
        return max(WIDEST_NAME, self.app.size.width // 6)

    def version(self) -> object:
        return super().version(), self._widest_name

    def on_mount(self) -> None:
        self.table.legend = LEGEND

    def action_next(self) -> None:
        if order := _strongest(self.table.rows):
            here = self.table.row, self.table.column
            self.table.jump_to(*order[(order.index(here) + 1) % len(order) if here in order else 0])

    def explain(self, view: View, row: Row, column: str) -> Detail:
        attribute = attribute_info(view, row["attribute"])
        size = sample_size(row["n"], row["subjects"], has_subject(view))
        if row["r"] is None:
            verdict = join_parts([f"No r, from {size}.", reason_text(row["reason"])], " ")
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
            join_parts(
                [
                    verdict,
                    line(("This r is fragile.", "$warning")) if row["fragile"] and row["r"] else None,
                    meaning(attribute),
                ]
            ),
            section("In the whole study", [distribution(attribute)]),
            _ranking_section(view, row["age"]),
        )
        return Detail(
            cell_title(row), text, scatter(view, row["attribute"], age=row["age"], errors=view.errors)
        )

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        return cell_photos(view, row)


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
    """The strongest cell among minors, or else the strongest of all."""
    minors = {at for at, age in enumerate(ages, 1) if is_minor_group(age, legal_age)}
    only_minors = [[cell if at in minors else _EMPTY_CELL for at, cell in enumerate(row)] for row in rows]
    strongest = _strongest(only_minors) or _strongest(rows)
    return strongest[0] if strongest else (0, 1)


class Spread(AnalysisPage):
    """How many correlations are mild or strong at each age, and how far they spread.

    These are the paper's Figures 2, 5 and 7. Ages with few photos have many strong cells by chance alone.
    """

    NAME = "Spread by age"
    DEFAULT_CLASSES = "beside"
    OPTIONS = (*SCOPE, ERRORS, METHOD)

    def _result(self, view: View) -> TableResult:
        return view.table("correlation_summary", errors=view.errors, method=view.method)

    def load(self, view: View) -> TableModel:
        model = result_model(self._result(view), optional=("fragile", "median", "lowest", "highest"))
        ranges = forest_plot(
            [(row["lowest"], row["median"], row["highest"]) for row in model.records], reach=1
        )
        return model.with_column("n", "spread", "-1        r        +1", ranges, "bar")

    def explain(self, view: View, row: Row, column: str) -> Detail:
        table = records_of(self._result(view).rows)
        ages = age_positions([one["age"] for one in table])
        up = [one["strong_positive"] + one["mild_positive"] for one in table]
        down = [-one["strong_negative"] - one["mild_negative"] for one in table]
        chart = Chart(
            legend("Mild or strong", ("+", "accent"), ("-", "primary")),
            [Series(ages, up, "accent", "bars"), Series(ages, down, "primary", "bars")],
            "age",
        )
        if row["median"] is None:
            summary = reason_text(row["reason"])
        else:
            summary = line(
                f"{counted(row['attributes'], 'attribute')}: r from {signed(row['lowest'])} to "
                f"{signed(row['highest'])}, and the middle half from {signed(row['lower_quartile'])} to "
                f"{signed(row['upper_quartile'])}."
            )
        text = paragraphs(summary, _ranking_section(view, row["age"]))
        return Detail(plain(ages_title(row["age"])).capitalize(), text, chart)

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        return PhotoQuery(
            ages_title(row["age"]).capitalize(), options={"age": row["age"], "errors": view.errors}
        )
