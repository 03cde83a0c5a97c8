"""What the panel shows about one cell: a title, text and perhaps charts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from textual.content import Content

MARKS = {"primary": "●", "accent": "◆", "success": "▲", "secondary": "·", "error": "■"}
"""The theme's colours that a series may take, each with a mark that tells it apart without colour."""


@dataclass(frozen=True)
class Series:
    x: Sequence[float]
    y: Sequence[float]
    colour: str = "primary"
    kind: Literal["line", "dots", "marks", "bars", "density", "guide"] = "line"
    """A `density` shades whole years by `weights`. A `guide` is a faint line that does not widen the axes."""
    weights: Sequence[float] = ()


@dataclass(frozen=True)
class Chart:
    caption: Content | str
    series: Sequence[Series]
    x_label: str = ""
    x_ticks: Mapping[float, str] | None = None
    """Words to put along the axis, in place of round numbers."""


@dataclass(frozen=True)
class Detail:
    title: str = ""
    text: Content = field(default_factory=Content)
    chart: Chart | None = None
    second_chart: Chart | None = None
    """It is drawn only where there is room."""
    aside: Content | None = None
    """More text, which a wide panel puts in a column of its own."""

    @property
    def charts(self) -> list[Chart]:
        return [chart for chart in (self.chart, self.second_chart) if chart]
