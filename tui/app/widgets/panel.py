"""The panel that explains the cell under the cursor."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from ageaudit.tui.app.detail import Detail
from ageaudit.tui.app.drawing import line, paragraphs
from ageaudit.tui.app.widgets.plot import Plot

MIN_CHART_HEIGHT = 8
THREE_COLUMNS_WIDTH = 140


class ScrollingText(VerticalScroll):
    BINDINGS = (  # type: ignore[assignment]
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
    )


class Panel(Container):
    def __init__(self, *extra_widgets: Widget) -> None:
        super().__init__()
        self._extra_widgets, self._detail = extra_widgets, Detail()
        self._words, self._aside, self._plot = Static(id="words"), Static(id="aside"), Plot()

    def compose(self) -> ComposeResult:
        yield from self._extra_widgets
        yield ScrollingText(self._words)
        yield self._aside
        yield self._plot

    def on_resize(self) -> None:
        self._arrange()

    def show(self, detail: Detail) -> None:
        if detail.title != self._detail.title:
            self.border_title = line(detail.title)
            self.query_one(ScrollingText).scroll_home(animate=False)
        self._detail = detail
        self._arrange()

    def _arrange(self) -> None:
        """The aside has a column of its own where there is room, and else follows the text."""
        detail = self._detail
        self._aside.display = bool(detail.aside) and self.size.width >= THREE_COLUMNS_WIDTH
        if self._aside.display:
            self._aside.update(detail.aside or "")
        self._words.update(detail.text if self._aside.display else paragraphs(detail.text, detail.aside))
        self._plot.show(detail.charts if self.size.height >= MIN_CHART_HEIGHT else ())
