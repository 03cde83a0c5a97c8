"""A chart in the theme's colours."""

import math

from textual_plot import HiResMode, NumericAxisFormatter, PlotWidget

from ageaudit.tui.app.detail import MARKS, Chart
from ageaudit.tui.app.drawing import line


class Plot(PlotWidget, can_focus=False):
    """Captions go in the border, since the library would read an axis label as markup."""

    def __init__(self) -> None:
        super().__init__(allow_pan_and_zoom=False)
        self.set_reactive(PlotWidget.margin_top, 0)
        self.set_reactive(PlotWidget.margin_bottom, 1)
        self.chart: Chart | None = None

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.show(self.chart))

    def on_resize(self) -> None:
        self.show(self.chart)

    def show(self, chart: Chart | None) -> None:
        self.chart = chart
        self.clear()
        xs: list[float] = []
        ys: list[float] = []
        for series in chart.series if chart else ():
            points = [p for p in zip(series.x, series.y, strict=True) if all(map(_is_number, p))]
            if not points:
                continue
            x, y = ([float(point[axis]) for point in points] for axis in (0, 1))
            colour = self.app.theme_variables[series.colour]
            if series.kind == "bars":
                self.bar(x, y, width=0.8, bar_style=colour, hires_mode=HiResMode.QUADRANT)
                x, y = [min(x) - 0.5, max(x) + 0.5], [*y, 0]
            elif series.kind == "dots":
                self.scatter(x, y, marker_style=colour, hires_mode=HiResMode.BRAILLE)
            elif series.kind == "line" and len(x) > 1:
                self.plot(x, y, line_style=colour, hires_mode=HiResMode.BRAILLE)
            if series.kind == "marks" or (series.kind == "line" and (self.app.no_color or len(x) == 1)):
                self.scatter(x, y, marker=MARKS[series.colour], marker_style=colour)
            xs += x
            ys += y
        self.display = bool(xs)
        if chart and xs:
            x_limits, y_limits = _limits(xs), _limits([*ys, 0])
            ticks = _ticks(*y_limits, self.size.height // 3 + 1)
            self.margin_left = 2 + max(map(len, NumericAxisFormatter().get_labels_for_ticks(ticks)))
            self.set_xlimits(*x_limits)
            self.set_ylimits(*y_limits)
            self.set_xticks(_ticks(*x_limits, self.size.width // 10))
            self.set_yticks(ticks)
            self.border_title, self.border_subtitle = line(chart.caption), line(chart.x_label)
            self.refresh(layout=True)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _ticks(low: float, high: float, most: int) -> list[float]:
    """Round numbers for an axis. The library's own ticks ignore the space, so their labels overlap."""
    least = (high - low) / max(min(most, 10), 3)
    unit = 10 ** math.floor(math.log10(least))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= least)
    return [step * at for at in range(math.ceil(low / step), math.floor(high / step) + 1)] or [low, high]


def _limits(values: list[float]) -> tuple[float, float]:
    """A little wider than the values, since a point on the frame is not drawn."""
    low, high = min(values), max(values)
    margin = (high - low) / 50 or 1
    return low - margin, high + margin
