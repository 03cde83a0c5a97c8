"""Draws a chart as lines of text, in braille dots and blocks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from textual.content import Content

from ageaudit.tui.app.detail import MARKS, Chart, Series
from ageaudit.tui.app.drawing import MUTED, line

Floats = NDArray[np.float64]

_BRAILLE = 0x2800
_DOT_BITS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
"""A braille character's bit for each of its four rows and two columns."""
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_SHADES = "·░▒▓█"
_SHADE_STARTS = (0.06, 0.25, 0.5, 0.8)


@dataclass(frozen=True)
class _Axis:
    low: float
    high: float
    cells: int

    def position(self, values: Floats | float) -> Floats:
        """In cells from the start of the axis, with fractions."""
        return np.asarray((values - self.low) / (self.high - self.low) * self.cells, dtype=float)

    def cell(self, value: float) -> int:
        return min(int(self.position(value)), self.cells - 1)

    def ticks(self, spacing: int) -> dict[int, str]:
        """Round numbers, at least `spacing` cells apart, by their cell."""
        least = (self.high - self.low) / max(self.cells / spacing, 2)
        unit = 10 ** math.floor(math.log10(least))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= least)
        values = (step * at for at in range(math.ceil(self.low / step), math.floor(self.high / step) + 1))
        return {self.cell(value): f"{value:z,.6g}" for value in values}


class _Canvas:
    """Row 0 is at the bottom."""

    def __init__(self, x: _Axis, y: _Axis) -> None:
        self.x, self.y = x, y
        self.cells = [[(" ", "")] * x.cells for _ in range(y.cells)]

    def put(self, column: int, row: int, character: str, colour: str) -> None:
        if 0 <= column < self.x.cells and 0 <= row < self.y.cells:
            self.cells[row][column] = character, f"${colour}"

    def dots(self, x: Floats, y: Floats, colour: str) -> None:
        across, up = np.floor(2 * self.x.position(x)), np.floor(4 * self.y.position(y))
        inside = (across >= 0) & (across < 2 * self.x.cells) & (up >= 0) & (up < 4 * self.y.cells)
        for dot_x, dot_y in zip(across[inside].astype(int), up[inside].astype(int), strict=True):
            column, row = dot_x // 2, dot_y // 4
            if self.cells[row][column][0] in _SHADES[2:]:  # A guide passes behind the dense cells.
                continue
            present = ord(self.cells[row][column][0]) - _BRAILLE
            bits = _DOT_BITS[3 - dot_y % 4][dot_x % 2] | (present if 0 <= present <= 0xFF else 0)
            self.put(column, row, chr(_BRAILLE + bits), colour)

    def line(self, x: Floats, y: Floats, colour: str) -> None:
        lengths = np.hypot(np.diff(2 * self.x.position(x)), np.diff(4 * self.y.position(y)))
        along = np.append(0, lengths.cumsum())
        steps = np.linspace(0, along[-1], int(along[-1]) + 2)
        self.dots(np.interp(steps, along, x), np.interp(steps, along, y), colour)

    def marks(self, x: Floats, y: Floats, colour: str) -> None:
        for across, up in zip(x, y, strict=True):
            self.put(self.x.cell(across), self.y.cell(up), MARKS[colour], colour)

    def bars(self, x: Floats, y: Floats, colour: str) -> None:
        """Each bar is one unit wide and rises from the bottom. A gap parts those that are wide enough."""
        gap = 1 if self.x.cells >= 3 * (self.x.high - self.x.low) else 0
        for across, up in sorted(zip(x, y, strict=True), key=lambda bar: bar[1]):
            first, end = (round(float(self.x.position(across + side))) for side in (-0.5, 0.5))
            eighths = math.ceil(8 * float(self.y.position(up)))
            for column in range(first, max(end - gap, first + 1)):
                for row in range(math.ceil(eighths / 8)):
                    self.put(column, row, _EIGHTHS[min(eighths - 8 * row, 8)], colour)

    def density(self, layers: Sequence[Series]) -> None:
        """Each column is shaded against its own fullest cell, so that rare ages show too."""
        grids = np.array(
            [(_overlaps(self.y, one.y) * one.weights) @ _overlaps(self.x, one.x).T for one in layers]
        )
        total = grids.sum(axis=0)
        shades = np.digitize(total / np.maximum(total.max(axis=0), 1e-9), _SHADE_STARTS)
        fullest = grids.argmax(axis=0)
        for row, column in zip(*np.nonzero(total), strict=True):
            self.put(column, row, _SHADES[shades[row, column]], layers[fullest[row, column]].colour)

    def row(self, row: int) -> Content:
        runs = groupby(self.cells[row], key=lambda cell: cell[1])
        return line(*(("".join(character for character, _ in run), style) for style, run in runs))


def _overlaps(axis: _Axis, years: Sequence[float]) -> Floats:
    """For each cell and each year, how much of the year lies in the cell."""
    starts, cells = np.asarray(years, dtype=float), np.arange(axis.cells)[:, None]
    overlap = np.minimum(axis.position(starts + 1), cells + 1) - np.maximum(axis.position(starts), cells)
    return np.where(overlap > 1e-6, overlap, 0)


def _points(series: Series) -> tuple[Floats, Floats]:
    x, y = np.array(series.x, dtype=float), np.array(series.y, dtype=float)
    known = np.isfinite(x) & np.isfinite(y)
    return x[known], y[known]


def has_points(chart: Chart) -> bool:
    return any(len(_points(series)[0]) for series in chart.series if series.kind != "guide")


def _extents(chart: Chart) -> tuple[tuple[float, float], tuple[float, float]]:
    """The range of x, and that of y, which takes in zero. Both have a margin, so that no point is cut off."""
    xs = list(chart.x_ticks or ())
    ys = [0.0]
    for series in chart.series:
        x, y = _points(series)
        if len(x) and series.kind != "guide":
            before, after = {"bars": (0.5, 0.5), "density": (0, 1)}.get(series.kind, (0, 0))
            xs += [x.min() - before, x.max() + after]
            ys += [y.min(), y.max() + (series.kind == "density")]
    x_margin, y_margin = (max(xs) - min(xs)) / 200 or 1, (max(ys) - min(ys)) / 200 or 1
    return (min(xs) - x_margin, max(xs) + x_margin), (min(ys), max(ys) + y_margin)


def chart_lines(chart: Chart, width: int, height: int, *, with_marks: bool = False) -> list[Content]:
    """Exactly `height` lines of `width` cells. `with_marks` tells lines apart where there is no colour."""
    x_extent, y_extent = _extents(chart)
    y_axis = _Axis(*y_extent, max(height - 3, 1))
    y_ticks = y_axis.ticks(2)
    margin = 1 + max(map(len, y_ticks.values()), default=0)
    canvas = _Canvas(_Axis(*x_extent, max(width - margin - 2, 1)), y_axis)
    _draw(canvas, chart.series, with_marks=with_marks)

    lines = [line(" ", chart.caption)]
    for row in reversed(range(y_axis.cells)):
        tick = y_ticks.get(row, "")
        lines.append(line((tick.rjust(margin) + ("┤" if tick else "│"), MUTED), canvas.row(row)))
    labels = ""
    x_ticks = {canvas.x.cell(value): word for value, word in (chart.x_ticks or {}).items()}
    for column, tick in (x_ticks or canvas.x.ticks(7)).items():
        start = min(margin + 1 + column - (len(tick) - 1) // 2, width - len(tick))
        if start > len(labels):
            labels = labels.ljust(start) + tick
    lines += [line((labels, MUTED)), line((" " * margin + chart.x_label.center(width - margin), MUTED))]
    return [text.truncate(width, pad=True) for text in lines[:height]]


def _draw(canvas: _Canvas, all_series: Sequence[Series], *, with_marks: bool) -> None:
    if layers := [series for series in all_series if series.kind == "density" and len(series.x)]:
        canvas.density(layers)
    for series in all_series:
        x, y = _points(series)
        if series.kind == "bars":
            canvas.bars(x, y, series.colour)
        elif series.kind == "dots":
            canvas.dots(x, y, series.colour)
        elif series.kind in ("line", "guide") and len(x) > 1:
            canvas.line(x, y, series.colour)
        if series.kind == "marks" or (series.kind == "line" and (with_marks or len(x) == 1)):
            canvas.marks(x, y, series.colour)
