"""Correlations as the paper's Table III: attributes down, ages across."""

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ageaudit.engine.cells import plain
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
WIDEST_NAME = 30


def print_matrix(table: pd.DataFrame, *, everything: bool, errors: str, split: float, method: str) -> None:
    if table.empty:
        say("There is nothing to correlate: no photo that matches has both an estimate and an attribute.")
        return
    out = console()
    subset = {
        "all": "all photos",
        "low": f"errors up to {split:g} years",
        "high": f"errors over {split:g} years",
    }
    for provider, cells in table.groupby("provider", sort=False):
        title = f"{printable(provider)}: {method.capitalize()}'s r with the absolute error, {subset[errors]}"
        out.print(title, style="bold")
        _print_blocks(out, cells, everything)
    legend = Text.assemble(
        ("+.50", _STYLES["strong", True]), " ", ("-.50", _STYLES["strong", False]), " strong from 0.5; ",
        ("+.30", _STYLES["mild", True]), " ", ("-.30", _STYLES["mild", False]), " mild from 0.3",
        "; weaker ones in grey." if everything else "; --all shows weaker ones.",
        "\n? fragile: under 10 subjects, or it rests on one. `ageaudit findings` tests what holds.",
    )  # fmt: skip
    out.print(legend)


def _print_blocks(out: Console, cells: pd.DataFrame, everything: bool) -> None:
    """As many ages side by side as fit. Each block lists only the attributes that have something to show."""
    photos = cells.groupby("age", sort=False)["n"].max()
    visible = cells[cells["r"].notna() & (everything | cells["strength"].isin(["mild", "strong"]))]
    name_width = min(WIDEST_NAME, max(map(cell_len, ["Attribute", *visible["attribute"]])))
    width = max(CELL_WIDTH, *(len(plain(count)) + 1 for count in photos.tolist())) + 1
    across = max(1, (out.width - name_width) // width)
    for start in range(0, len(photos), across):
        block = photos.iloc[start : start + across]
        grid = Table(box=box.HORIZONTALS, show_edge=False, padding=0)
        grid.add_column("Age", width=name_width, overflow="fold")
        for age in block.index:
            grid.add_column(f"{age} ".rjust(width - 1), width=width - 1)
        grid.add_row(
            "Photos (n)", *(f"{plain(count)} ".rjust(width - 1) for count in block.tolist()), end_section=True
        )
        here = visible[visible["age"].isin(block.index)]
        for attribute in cells["attribute"].unique():
            row = {
                cell["age"]: _cell(cell, width - 2)
                for _, cell in here[here["attribute"] == attribute].iterrows()
            }
            if row:
                grid.add_row(printable(attribute), *(row.get(age, "") for age in block.index))
        out.print(grid)
        out.print()


def _cell(cell: pd.Series, width: int) -> Text:
    number = f"{cell['r']:+z.2f}".replace("0.", ".")
    style = _STYLES.get((cell["strength"], cell["r"] > 0), "dim")
    return Text.assemble(" " * (width - len(number)), (number, style), "?" * bool(cell["fragile"]))
