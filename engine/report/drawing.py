"""The look that all figures share, and their way into the page as SVG."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ageaudit.engine.cases.filters import parse_ages
from ageaudit.engine.cells import is_vague_share
from ageaudit.engine.text import printable

WIDTH = 7.2
"""Inches: the width of the printed text."""
BLUE, ORANGE, GREY, WASH, INK = "#0072b2", "#d55e00", "#8a94a0", "#eff3f7", "#1b2430"
COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's, which stay apart with any colour blindness. Markers do the same in grey print."""
MARKERS = "os^Dv<>PX"
LONGEST_LABEL = 36
MOST_TICKS = 24
DASHED: dict[str, Any] = {"color": INK, "linewidth": 0.7, "linestyle": (0, (4, 3))}

Looks = Mapping[str, dict[str, Any]]
"""The providers to draw, each with its colour and marker."""

_STYLE = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.hashsalt": "ageaudit",
    "text.parse_math": False,
    "font.size": 8,
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "axes.titlesize": 8.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#e6e9ed",
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
}


@contextmanager
def style() -> Iterator[None]:
    """Starts from Matplotlib's defaults, whatever the user's own settings are."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser draws the text, and has fonts that Matplotlib lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def panels(height: float, count: int = 1, columns: int = 1, **shared: Any) -> tuple[Figure, list[Axes]]:
    """`height` is that of one row, in inches."""
    rows = -(-count // columns)
    figure = Figure((WIDTH, height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def look(place: int) -> dict[str, Any]:
    """The colour and marker of the provider at this place."""
    return {"color": COLOURS[place % len(COLOURS)], "marker": MARKERS[place % len(MARKERS)]}


def label(text: object) -> str:
    """Outside text, cut in the middle if it would crowd out the plot."""
    safe, half = printable(text), LONGEST_LABEL // 2
    return safe if len(safe) <= LONGEST_LABEL else f"{safe[:half]}…{safe[1 - half :]}"


def name_providers(figure: Figure, looks: Looks) -> None:
    if len(looks) > 1:
        marks = [Line2D([], [], **one) for one in looks.values()]
        figure.legend(marks, list(map(label, looks)), loc="outside upper right", ncols=3)


def whole_ticks(*rulers: Axis) -> None:
    for ruler in rulers:
        ruler.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def age_axis(axes: Axes, groups: Sequence[int | str], share_of_width: float = 1) -> dict[int | str, int]:
    """Label the x axis with these age groups, and return their places. Exact ages keep their gaps."""
    exact = [group for group in groups if isinstance(group, int)]
    if len(exact) == len(groups):
        ordered: Sequence[int | str] = range(min(exact), max(exact) + 1)
    else:
        ordered = sorted(set(groups), key=lambda group: parse_ages(str(group)))
    most = round(MOST_TICKS * share_of_width)
    if len(exact) < len(groups):
        most //= 2  # A range takes twice the room.
    step = next((step for step in (1, 2, 5, 10) if len(ordered) <= step * most), len(ordered) // most)
    first = -min(exact) % step if len(exact) == len(groups) else 0  # So that the ticks are round numbers.
    axes.set_xticks(range(first, len(ordered), step), list(map(str, ordered[first::step])))
    margin = max(0.7, 3 - len(ordered) / 2)  # Else one or two bars would fill the page.
    axes.set(xlim=(-margin, len(ordered) - 1 + margin), xlabel="True age")
    return {group: place for place, group in enumerate(ordered)}


def dots(
    axes: Axes,
    table: pd.DataFrame,
    places: dict[int | str, int],
    looks: Looks,
    keys: Sequence[str],
    **marks: Any,
) -> None:
    """Each provider's value by age group, side by side. `keys` names the value, and then any interval."""
    for place, provider in enumerate(looks):
        rows = table[table["provider"] == provider]
        x = [places[group] + ((place + 0.5) / len(looks) - 0.5) / 2 for group in rows["group"]]
        value, *ends = (rows[key] for key in keys)
        if ends:
            axes.vlines(x, ends[0], ends[1], color=looks[provider]["color"], alpha=0.5)
        axes.plot(x, value, linestyle="", **looks[provider], **marks)


def is_vague(table: pd.DataFrame, key: str) -> pd.Series:
    """Whether each interval of a rate, such as `passed`, is too wide to say anything."""
    return table[f"{key}_low"].combine(table[f"{key}_high"], is_vague_share).astype(bool)


def shares(axes: Axes, table: pd.DataFrame, places: dict[int | str, int], looks: Looks, key: str) -> None:
    """A rate, such as `passed`, by age group. One whose interval says nothing is hollow, and has none."""
    keys = f"{key}_rate", f"{key}_low", f"{key}_high"
    vague = is_vague(table, key)
    dots(axes, table[~vague], places, looks, keys)
    dots(axes, table[vague], places, looks, keys[:1], markerfacecolor="white")


def svg(figure: Figure) -> str:
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    text = buffer.getvalue()
    # Every figure numbers its groups alike, and a page may use an id only once.
    return re.sub(r'<g id="[^"]*">', "<g>", " ".join(text[text.index("<svg") :].split()))
