"""Charts in the theme's colours."""

from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget

from ageaudit.tui.app.detail import Chart
from ageaudit.tui.app.drawing import line
from ageaudit.tui.app.widgets.charts import chart_lines, has_points

MIN_WIDTH, MIN_HEIGHT = 36, 11
"""The least room that each of several charts needs. Where they do not fit, only the first is drawn."""


class Plot(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.charts: Sequence[Chart] = ()
        self.display = False

    def show(self, charts: Sequence[Chart]) -> None:
        self.charts = [chart for chart in charts if has_points(chart)]
        self.display = bool(self.charts)
        self.refresh()

    def render(self) -> Content:
        (width, height), count = self.size, len(self.charts)
        if not count:
            return Content()
        if height >= count * MIN_HEIGHT and 2 * height > width / count:
            lines = [text for chart in self.charts for text in self._lines(chart, width, height // count)]
        elif width >= count * MIN_WIDTH:
            columns = [self._lines(chart, width // count, height) for chart in self.charts]
            lines = [line(*parts) for parts in zip(*columns, strict=True)]
        else:
            lines = self._lines(self.charts[0], width, height)
        return Content("\n").join(lines)

    def _lines(self, chart: Chart, width: int, height: int) -> list[Content]:
        return chart_lines(chart, width, height, with_marks=self.app.no_color)
