"""What the panel shows about one cell: a title, text and perhaps a chart."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from textual.content import Content

MARKS = {"primary": "●", "accent": "◆", "success": "▲", "secondary": "·"}
"""The theme's colours that a series may take, each with a mark that tells it apart without colour."""


@dataclass(frozen=True)
class Series:
    x: Sequence[float]
    y: Sequence[float]
    colour: str = "primary"
    kind: str = "line"
    """`line`, `dots`, `marks` or `bars`."""


@dataclass(frozen=True)
class Chart:
    caption: Content | str
    series: Sequence[Series]
    x_label: str = ""


@dataclass(frozen=True)
class Detail:
    title: str = ""
    text: Content = field(default_factory=Content)
    chart: Chart | None = None
