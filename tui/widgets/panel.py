"""The panel that explains the cell under the cursor."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from ageaudit.tui.drawing import line
from ageaudit.tui.sheet import Detail
from ageaudit.tui.widgets.plot import Plot

ROOMY, DEEP = 96, 9


class Prose(VerticalScroll):
    BINDINGS = (  # type: ignore[assignment]
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
    )


class Panel(Container):
    def __init__(self, *beside: Widget) -> None:
        super().__init__()
        self._beside, self._title = beside, ""

    def compose(self) -> ComposeResult:
        with Prose():
            yield Static(id="words")
        yield from self._beside

    def on_resize(self) -> None:
        self.set_class(self.size.width >= ROOMY, "-roomy").set_class(self.size.height < DEEP, "-shallow")

    async def show(self, detail: Detail) -> None:
        if detail.title != self._title:
            self._title, self.border_title = detail.title, line(detail.title)
            self.query_one(Prose).scroll_home(animate=False)
        self.query_one("#words", Static).update(detail.text)
        if detail.chart and not self.query(Plot):
            await self.mount(Plot())
        for plot in self.query(Plot):
            plot.show(detail.chart)
