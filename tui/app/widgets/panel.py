"""The panel that explains the cell under the cursor."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from ageaudit.tui.app.detail import Detail
from ageaudit.tui.app.drawing import line
from ageaudit.tui.app.widgets.plot import Plot

ROOMY_WIDTH = 96
"""From this width, a preview fits beside the text."""
MIN_CHART_HEIGHT = 9


class ScrollingText(VerticalScroll):
    BINDINGS = (  # type: ignore[assignment]
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
    )


class Panel(Container):
    def __init__(self, *extra_widgets: Widget) -> None:
        super().__init__()
        self._extra_widgets, self._title = extra_widgets, ""

    def compose(self) -> ComposeResult:
        with ScrollingText():
            yield Static(id="words")
        yield from self._extra_widgets

    def on_resize(self) -> None:
        self.set_class(self.size.width >= ROOMY_WIDTH, "-roomy")
        self.set_class(self.size.height < MIN_CHART_HEIGHT, "-shallow")

    async def show(self, detail: Detail) -> None:
        if detail.title != self._title:
            self._title, self.border_title = detail.title, line(detail.title)
            self.query_one(ScrollingText).scroll_home(animate=False)
        self.query_one("#words", Static).update(detail.text)
        if detail.chart and not self.query(Plot):
            await self.mount(Plot())
        for plot in self.query(Plot):
            plot.show(detail.chart)
