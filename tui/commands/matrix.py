"""Correlations as the paper's Table III: attributes down, ages across."""

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ageaudit.engine.cells import Row, plain
from ageaudit.engine.export import records
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.tables.shared.matrix import FRAGILE_MARK, Matrix, cell_text, is_notable, matrix_of
from ageaudit.engine.tables.shared.rough import marked
from ageaudit.engine.text import printable
from ageaudit.tui.commands.output import console, say

# Orange against blue stays apart for colour-blind readers, and the sign is printed as well.
_STYLES = {
    ("strong", True): "bold black on dark_orange",
    ("strong", False): "bold black on deep_sky_blue1",
    ("mild", True): "dark_orange3",
    ("mild", False): "dodger_blue1",
}
CELL_WIDTH = 6
WIDEST_NAME = 38


def print_matrix(result: TableResult, *, everything: bool) -> None:
    if result.rows.empty:
        for reason in list(map(str, result.why_empty)) or [result.table.empty]:
            say(reason)
        return
    out = console()
    for title in result.headline:
        out.print(printable(title), style="bold")
        if title in result.why_empty:
            continue
        matrix = matrix_of(records(result.rows[result.rows["provider"] == title.provider]))
        _print_blocks(out, matrix.only((lambda cell: cell["r"] is not None) if everything else is_notable))
    legend = Text.assemble(
        ("+.50", _STYLES["strong", True]), " ", ("-.50", _STYLES["strong", False]), " strong from 0.5; ",
        ("+.30", _STYLES["mild", True]), " ", ("-.30", _STYLES["mild", False]), " mild from 0.3",
        "; weaker ones in grey." if everything else "; --all shows weaker ones.",
    )  # fmt: skip
    out.print(legend)
    for note in dict.fromkeys(note.text for note in result.notes):
        out.print(f"{note} `ageaudit findings` tests what holds.")


def _print_blocks(out: Console, matrix: Matrix) -> None:
    """As many ages side by side as fit. Each block lists only the attributes that have something to show."""
    ages = list(matrix.photos)
    name_width = min(WIDEST_NAME, max(map(cell_len, ["Attribute", *map(marked, matrix.cells)])))
    width = max([CELL_WIDTH, *(len(plain(count)) + 1 for count in matrix.photos.values())]) + 1
    across = max(1, (out.width - name_width) // width)
    for start in range(0, len(ages), across):
        block = ages[start : start + across]
        grid = Table(box=box.HORIZONTALS, show_edge=False, padding=0)
        grid.add_column("Age", width=name_width, overflow="fold")
        for age in block:
            grid.add_column(f"{age} ".rjust(width - 1), width=width - 1)
        photos = (f"{plain(matrix.photos[age])} ".rjust(width - 1) for age in block)
        grid.add_row("Photos (n)", *photos, end_section=True)
        for attribute, row in matrix.cells.items():
            if row.keys() & block:
                grid.add_row(
                    printable(marked(attribute)),
                    *(_cell(row[age], width) if age in row else "" for age in block),
                )
        out.print(grid)
        out.print()


def _cell(cell: Row, width: int) -> Text:
    """The digits line up, so a fragile cell's mark hangs to their right."""
    text = cell_text(cell)
    indent = width - 2 - len(text.removesuffix(FRAGILE_MARK))
    return Text.assemble(" " * indent, (text, _STYLES.get((cell["strength"], cell["r"] > 0), "dim")))
