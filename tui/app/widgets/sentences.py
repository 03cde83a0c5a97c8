"""A list of sentences that wrap, with a chart at the top right. Its cursor moves as a table's does."""

from collections.abc import Sequence
from textwrap import wrap

from textual import events
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from ageaudit.tui.app.detail import Chart
from ageaudit.tui.app.drawing import line
from ageaudit.tui.app.table_model import Cell
from ageaudit.tui.app.widgets.charts import chart_lines, has_points
from ageaudit.tui.app.widgets.table import Table

MARKS = {
    "good": ("✓", "$success"),
    "bad": ("✗", "$error"),
    "warning": ("!", "$warning"),
    "found": ("◆", "$accent"),
    "muted": ("→", "$secondary"),
    "": ("•", "$primary"),
}
"""By a row's style: the mark before it, and the mark's colour."""
SIDE_BY_SIDE_WIDTH = 120
"""From this width, the chart has the right half to itself. Under it, the text flows round a small one."""
SMALL_CHART = 32, 11
TWO_CHARTS_HEIGHT = 30
INDENT = 4


class Sentences(Table):
    """It draws a model that `wraps` as sentences, and any other as a table."""

    def __init__(self, *, with_charts: bool = False) -> None:
        """`with_charts` keeps their room free from the start, so that their coming moves no text."""
        super().__init__()
        self._with_charts = with_charts
        self._charts: Sequence[Chart] = ()
        self._drawn: list[Content] | None = None
        self._first = 0
        """The first row on screen."""
        self._row_at: list[int | None] = []
        """For each line on screen, the row that it belongs to."""

    def show_charts(self, charts: Sequence[Chart]) -> None:
        if charts != self._charts:
            self._charts, self._drawn = charts, None
            self.refresh()

    def on_resize(self) -> None:
        self._drawn = None

    def render_line(self, y: int) -> Strip:
        return Widget.render_line(self, y) if self.model.wraps else super().render_line(y)

    def render(self) -> Content:
        width, height = self.size
        picture = self._drawn = self._drawn or self._picture()
        self._first = min(self._first, self.row)
        while True:
            lines = self._flow(picture, spaced=True)
            if len(lines) > height:
                lines = self._flow(picture, spaced=False)
            if self._first >= self.row or all(row != self.row for row, _ in lines[height:]):
                break
            self._first += 1
        self._row_at = [row for row, _ in lines]
        texts = [text for _, text in lines] + [Content()] * len(picture)
        for at, beside in enumerate(picture):
            texts[at] = line(texts[at].truncate(width - beside.cell_length, pad=True), beside)
        return Content("\n").join(texts[:height])

    def _picture(self) -> list[Content]:
        if not self._with_charts:
            return []
        (width, height), charts = self.size, [chart for chart in self._charts if has_points(chart)]
        if width < SIDE_BY_SIDE_WIDTH:
            width, heights = max(SMALL_CHART[0], 2 * width // 5), [max(SMALL_CHART[1], height // 2)]
        elif len(charts) > 1 and height >= TWO_CHARTS_HEIGHT:
            width, heights = width // 2, [3 * height // 5, 2 * height // 5]
        else:
            width, heights = width // 2, [height]
        lines = [
            text
            for chart, room in zip(charts, heights, strict=False)
            for text in chart_lines(chart, width, room)
        ]
        return lines or [Content(" " * width)] * heights[0]

    def _flow(self, picture: Sequence[Content], *, spaced: bool) -> list[tuple[int | None, Content]]:
        """The lines from the first row on, each with the row that it belongs to."""
        lines: list[tuple[int | None, Content]] = []
        heading = ""
        for row in range(self._first, len(self.rows)):
            sentence, topic = self.rows[row]
            if lines and spaced:
                lines.append((None, Content()))
            if topic.text and topic.text != heading:
                lines.append((None, line("  ", (topic.text, "bold $primary"))))
            heading = topic.text
            mark, colour = MARKS[sentence.style]
            rest, margin = _styled(sentence, colour), line((f" {mark} ", colour))
            while rest:
                is_beside = picture and (len(lines) < len(picture) or self.size.width >= SIDE_BY_SIDE_WIDTH)
                room = max(self.size.width - INDENT - 1 - (picture[0].cell_length if is_beside else 0), 10)
                length = len(wrap(rest.plain, room, drop_whitespace=False)[0])
                text = line(margin, rest[:length].truncate(room, pad=True))
                cursor = line(("▌", "$primary"), text.stylize_before("on $surface"))
                lines.append((row, cursor if row == self.row else line(" ", text)))
                rest, margin = rest[len(rest) - len(rest.plain[length:].lstrip()) :], Content("   ")
        return lines

    def _lay_out(self) -> None:
        if not self.model.wraps:
            super()._lay_out()
            return
        self.column, self._kept_columns = 0, [0]
        self.border_subtitle = f"{self.row + 1:,} of {len(self.rows):,}" if self.rows else ""
        self.refresh()

    def action_sort(self, descending: bool) -> None:
        if not self.model.wraps:
            super().action_sort(descending)

    def on_click(self, event: events.Click) -> None:
        if not self.model.wraps:
            return
        event.prevent_default()  # The table's own handler would count one line to each row.
        at = event.get_content_offset(self)
        if at and at.y < len(self._row_at) and (row := self._row_at[at.y]) is not None:
            self.move_to(row, 0)
            if event.chain == 2:
                self.post_message(self.Chosen())


def _styled(sentence: Cell, colour: str) -> Content:
    """Good and bad news are in colour, and so is the title that a finding starts with."""
    text = Content(sentence.text)
    if sentence.style == "found":
        return text.stylize(f"bold {colour}", 0, max(sentence.text.find(": "), 0))
    return text.stylize(f"bold {colour}") if sentence.style in ("good", "bad") else text
