"""A table that draws only what is on screen, so that its size costs nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from ageaudit.tui.drawing import fitted, line
from ageaudit.tui.sheet import Line, Sheet, in_order

TONES = (
    "head", "column", "row", "cursor", "muted", "bar", "found", "echo", "good", "bad", "warning",
    "strong-up", "mild-up", "weak-up", "strong-down", "mild-down", "weak-down",
)  # fmt: skip
FAR = 10**9


@dataclass(frozen=True)
class Order:
    key: str
    descending: bool


class Table(Widget, can_focus=True):
    COMPONENT_CLASSES = {f"table--{tone}" for tone in TONES}  # noqa: RUF012
    ALLOW_SELECT = False
    BINDINGS = (  # type: ignore[assignment]
        Binding("down,j", "move(1, 0)", show=False),
        Binding("up,k", "move(-1, 0)", show=False),
        Binding("left,h", "move(0, -1)", show=False),
        Binding("right,l", "move(0, 1)", show=False),
        Binding("pagedown,ctrl+d", "leaf(1)", show=False),
        Binding("pageup,ctrl+u", "leaf(-1)", show=False),
        Binding("g", f"move(-{FAR}, 0)", show=False),
        Binding("G", f"move({FAR}, 0)", show=False),
        Binding("home,0", f"move(0, -{FAR})", show=False),
        Binding("end,dollar_sign", f"move(0, {FAR})", show=False),
        Binding("left_square_bracket", "sort(False)", show=False),
        Binding("right_square_bracket", "sort(True)", show=False),
    )

    class Moved(Message):
        """The cursor is on another cell."""

    class Chosen(Message):
        """A cell was double-clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.sheet = Sheet()
        self.lines: Sequence[Line] = []
        """Those of the sheet that match the search, in the chosen order."""
        self.row = self.column = 0
        self.legend: Sequence[tuple[str, str]] = ()
        """Words, each in its tone, for the top border."""
        self._search = ""
        self._order: Order | None = None
        self._columns: list[int] = []
        self._on_screen: list[int] = []
        self._top = self._left = self._heading = 0
        self._centred = False

    def show(self, sheet: Sheet) -> None:
        """A cursor that the user has moved stays with its line and column."""
        name = self.lines[self.row][0].text if self.lines else None
        key = self.sheet.heads[self.column].key if self.lines else None
        untouched = name is None or (self.row == self.sheet.start[0] and not sheet.matrix)
        self.sheet = sheet
        self._heading = max((len(head.lines) for head in sheet.heads), default=0)
        self._arrange()
        names, keys = [one[0].text for one in self.lines], [head.key for head in sheet.heads]
        if untouched:
            (self.row, self.column), self._centred = sheet.start, True
        elif name in names and names[self.row : self.row + 1] != [name]:
            self.row = names.index(name)
        self.go(self.row, keys.index(key) if key in keys else self.column)

    def search(self, text: str) -> None:
        self._search = text.strip().casefold()
        self._arrange()
        self.go(0, self.column)

    def go(self, row: int, column: int) -> None:
        self.row, self.column = max(min(row, len(self.lines) - 1), 0), column
        self._lay_out()
        self.post_message(self.Moved())

    def jump(self, row: int, column: int) -> None:
        """Go there, and show what lies around it."""
        self._centred = True
        self.go(row, column)

    def action_move(self, down: int, across: int) -> None:
        self._centred = False
        if self.lines:
            place = max(min(self._columns.index(self.column) + across, len(self._columns) - 1), 0)
            self.go(self.row + down, self._columns[place])

    def action_leaf(self, direction: int) -> None:
        self.action_move(direction * self._room, 0)

    def action_sort(self, descending: bool) -> None:
        """The same key again restores the table's own order."""
        if self.lines:
            order = Order(self.sheet.heads[self.column].key, descending)
            self._order = None if order == self._order else order
            self._arrange()
            self.go(0, self.column)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        if self.legend:
            self.call_later(self._lay_out)

    def on_resize(self) -> None:
        self._lay_out()

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1, 0)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1, 0)

    def on_click(self, event: events.Click) -> None:
        if (at := event.get_content_offset(self)) and at.y >= self._heading and self.lines:
            ends = [self._width(self._on_screen[: place + 1]) for place in range(len(self._on_screen))]
            place = min(sum(end <= at.x for end in ends), len(ends) - 1)
            self._centred = False
            self.go(self._top + at.y - self._heading, self._on_screen[place])
            if event.chain == 2:
                self.post_message(self.Chosen())

    def get_content_width(self, *_: object) -> int:
        return self._width(range(len(self.sheet.heads)))

    def get_content_height(self, *_: object) -> int:
        return self._heading + len(self.sheet.lines)

    @property
    def _room(self) -> int:
        return max(self.size.height - self._heading, 1)

    def _width(self, columns: Sequence[int]) -> int:
        return sum(self.sheet.heads[column].width + self._padding(column) for column in columns)

    def _padding(self, column: int) -> int:
        return 1 if self.sheet.matrix and column else 2

    def _arrange(self) -> None:
        lines, keys = self.sheet.lines, [head.key for head in self.sheet.heads]
        if self._search:
            searched = slice(1 if self.sheet.matrix else None)
            lines = [one for one in lines if any(self._search in c.text.casefold() for c in one[searched])]
        if self._order and self._order.key in keys:
            lines = in_order(lines, keys.index(self._order.key), descending=self._order.descending)
        self.lines = lines

    def _lay_out(self) -> None:
        """Take in the spare columns that fit, and scroll to the cursor. The first column stays."""
        self.refresh()
        self._on_screen, self.border_subtitle = [], ""
        if not self.lines:
            return
        self.border_title = Text.assemble(*((words, self._style(tone)) for words, tone in self.legend))
        heads, room = self.sheet.heads, self.size.width or FAR
        spare = [
            [at for at, head in enumerate(heads) if head.key in keys.split()] for keys in self.sheet.spare
        ]
        columns = [at for at in range(len(heads)) if not any(at in group for group in spare)]
        for group in reversed(spare):
            if self._width(columns + group) <= room:
                columns = sorted(columns + group)
        self._columns = columns
        reachable = columns[1:] if self.sheet.matrix else columns
        self.column = min(reachable, key=lambda column: abs(column - self.column))
        first, rest, place = columns[0], columns[1:], max(columns.index(self.column) - 1, 0)
        if self._centred:
            self._top, self._left = self.row - self._room // 2, 0
        self._left, last = min(self._left, place), place + (3 if self._centred and self.sheet.matrix else 1)
        while self._left < place and self._width([first, *rest[self._left : last]]) > room:
            self._left += 1
        while self._left and self._width([first, *rest[self._left - 1 :]]) <= room:
            self._left -= 1
        self._on_screen = [first]
        for column in rest[self._left :]:
            # A cut number is a wrong number, but cut text is still worth reading.
            if heads[column].right and self._width([*self._on_screen, column]) > room:
                break
            self._on_screen.append(column)
        self._top = max(min(self._top, self.row, len(self.lines) - self._room), self.row - self._room + 1, 0)
        beyond = self._width([first, *rest[self._left :]]) > room
        sides = " ◂" * bool(self._left) + " ▸" * beyond
        order = self._order and next((h.lines for h in heads if h.key == self._order.key), None)
        by = f"by {' '.join(order[: 1 if self.sheet.matrix else 2])} · " if order else ""
        self.border_subtitle = line(
            f"{by}{self.row + 1:,} of {len(self.lines):,}{'+' * self.sheet.more}{sides}"
        )

    def _style(self, tone: str) -> Style:
        return self.get_component_rich_style(f"table--{tone}", partial=True) if tone else Style.null()

    def render_line(self, y: int) -> Strip:
        base, segments, used = self.rich_style, [], 0
        row = self._top + y - self._heading
        if y >= self._heading and row == self.row and self.lines:
            base += self._style("row")
        for column in self._on_screen if row < len(self.lines) else ():
            head, here = self.sheet.heads[column], column == self.column
            if y < self._heading:
                text = (*[""] * (self._heading - len(head.lines)), *head.lines)[y]
                style = self._style("column" if here else "head")
            else:
                cell = self.lines[row][column]
                text, style = cell.text, self._style("cursor" if here and row == self.row else cell.tone)
            width = head.width if head.right else min(head.width, self.size.width - used - 2)
            text = fitted(text, max(width, 1), right=head.right, keep_end=column == 0)
            padded = f" {text}{' ' * (self._padding(column) - 1)}"
            used += head.width + self._padding(column)
            segments.append(Segment(padded, base + style))
        return Strip(segments).adjust_cell_length(self.size.width, base)
