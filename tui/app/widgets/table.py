"""A table that draws only the rows on screen, so that a long one is as quick as a short one."""

from collections.abc import Sequence

import pandas as pd
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from ageaudit.tui.app.drawing import fit_to_width, line
from ageaudit.tui.app.table_model import CellRow, SortOrder, TableModel, matches, sorted_positions
from ageaudit.tui.app.themes import cell_style

UNLIMITED = 10**9


class Table(Widget, can_focus=True):
    ALLOW_SELECT = False
    BINDINGS = (  # type: ignore[assignment]
        Binding("down,j", "move(1, 0)", show=False),
        Binding("up,k", "move(-1, 0)", show=False),
        Binding("left,h", "move(0, -1)", show=False),
        Binding("right,l", "move(0, 1)", show=False),
        Binding("pagedown,ctrl+d", "move_page(1)", show=False),
        Binding("pageup,ctrl+u", "move_page(-1)", show=False),
        Binding("home", f"move(-{UNLIMITED}, 0)", show=False),
        Binding("end", f"move({UNLIMITED}, 0)", show=False),
        Binding("left_square_bracket", "sort(False)", show=False),
        Binding("right_square_bracket", "sort(True)", show=False),
    )

    class Moved(Message):
        """The cursor is on another cell."""

    class Chosen(Message):
        """A cell was double-clicked."""

    class Rearranged(Message):
        """The search or the sort order has changed."""

    def __init__(self) -> None:
        super().__init__()
        self.model = TableModel()
        self.rows: Sequence[CellRow] = []
        """The model's rows that match the search, in the sort order."""
        self.row = self.column = 0
        """The cursor, as positions in `rows` and in the model's columns."""
        self.legend: Sequence[tuple[str, str]] = ()
        """Words for the top border, each with its style."""
        self.search_text = ""
        self.sorting: SortOrder | None = None
        self._kept_columns: list[int] = []
        """All the columns but the optional ones that do not fit."""
        self._visible_columns: list[int] = []
        """The kept columns that are scrolled into view."""
        self._scrolled_rows = self._scrolled_columns = self._heading_height = 0
        self._centre_on_cursor = False

    def show(self, model: TableModel) -> None:
        """Replace the model. If the user has moved the cursor, it stays with its row and column."""
        name = self.rows[self.row][0].text if self.rows else None
        key = self.model.columns[self.column].key if self.rows else None
        start_row, start_column = self.model.start
        unmoved = name is None or (
            self.row == start_row and (self.column == start_column or not model.matrix)
        )
        self.model = model
        self._heading_height = max((len(column.heading) for column in model.columns), default=0)
        self._search_and_sort()
        names, keys = [row[0].text for row in self.rows], [column.key for column in model.columns]
        if unmoved:
            self.row, self.column = model.start
            self._centre_on_cursor = True
        elif name in names and names[self.row : self.row + 1] != [name]:
            self.row = names.index(name)
        if key in keys and not (unmoved and model.matrix):
            self.column = keys.index(key)
        self.move_to(self.row, self.column)

    def listed_frame(self) -> pd.DataFrame:
        """The records that match the search, in the sort order, with every column."""
        indexes = (cell.record_index for row in self.rows for cell in row if cell.record_index is not None)
        return self.model.frame.iloc[list(dict.fromkeys(indexes))]

    def search(self, text: str) -> None:
        self.search_text = text.strip().casefold()
        self._rearrange()

    def move_to(self, row: int, column: int) -> None:
        self.row, self.column = max(min(row, len(self.rows) - 1), 0), column
        self._lay_out()
        self.post_message(self.Moved())

    def jump_to(self, row: int, column: int) -> None:
        """Move there, and scroll so that the cell's neighbours show too."""
        self._centre_on_cursor = True
        self.move_to(row, column)

    def action_move(self, down: int, across: int) -> None:
        self._centre_on_cursor = False
        if self.rows:
            kept = self._kept_columns
            position = max(min(kept.index(self.column) + across, len(kept) - 1), 0)
            self.move_to(self.row + down, kept[position])

    def action_move_page(self, direction: int) -> None:
        self.action_move(direction * self._page_height, 0)

    def action_sort(self, descending: bool) -> None:
        """The same key again restores the table's own order."""
        if self.rows:
            column = self.model.columns[self.column]
            order = SortOrder(column.sorts_by or column.key, descending)
            self.sorting = None if order == self.sorting else order
            self._rearrange()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        if self.legend:  # Its colours come from the theme.
            self.call_later(self._lay_out)

    def on_resize(self) -> None:
        self._lay_out()

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1, 0)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1, 0)

    def on_click(self, event: events.Click) -> None:
        if (at := event.get_content_offset(self)) and at.y >= self._heading_height and self.rows:
            visible = self._visible_columns
            right_edges = [self._width(visible[: count + 1]) for count in range(len(visible))]
            position = min(sum(edge <= at.x for edge in right_edges), len(visible) - 1)
            self._centre_on_cursor = False
            self.move_to(self._scrolled_rows + at.y - self._heading_height, visible[position])
            if event.chain == 2:
                self.post_message(self.Chosen())

    def get_content_width(self, *_: object) -> int:
        return self._width(range(len(self.model.columns)))

    def get_content_height(self, *_: object) -> int:
        return self._heading_height + len(self.model.rows)

    @property
    def _page_height(self) -> int:
        return max(self.size.height - self._heading_height, 1)

    def _width(self, columns: Sequence[int]) -> int:
        return sum(self.model.columns[column].width + self._padding(column) for column in columns)

    def _fits(self, columns: Sequence[int]) -> bool:
        return self._width(columns) <= (self.size.width or UNLIMITED)  # The width is 0 before the layout.

    def _padding(self, column: int) -> int:
        return 1 if self.model.matrix and column else 2

    def _rearrange(self) -> None:
        self._search_and_sort()
        self.post_message(self.Rearranged())
        self.move_to(0, self.column)

    def _search_and_sort(self) -> None:
        rows, keys = self.model.rows, [column.key for column in self.model.columns]
        if self.search_text:
            searched = slice(1) if self.model.matrix else slice(None)  # A matrix is searched by row name.
            rows = [row for row in rows if matches(self.search_text, row[searched])]
        if self.sorting and self.sorting.key in keys:
            column = keys.index(self.sorting.key)
            values = [row[column].value for row in rows]
            rows = [rows[at] for at in sorted_positions(values, descending=self.sorting.descending)]
        self.rows = rows

    def _lay_out(self) -> None:
        """Choose the columns that fit, scroll to the cursor, and write the borders."""
        self.refresh()
        self._visible_columns, self.border_subtitle = [], ""
        if not self.rows:
            return
        self._kept_columns = self._columns_that_fit()
        self._heading_height = max(len(self.model.columns[at].heading) for at in self._kept_columns)
        reachable = self._kept_columns[1:] if self.model.matrix else self._kept_columns
        self.column = min(reachable, key=lambda column: abs(column - self.column))
        self._scroll_down_to_cursor()
        self._scroll_across_to_cursor()
        self.border_title = Text.assemble(*((words, self._style(style)) for words, style in self.legend))
        self.border_subtitle = line(self.position_text())

    def _columns_that_fit(self) -> list[int]:
        columns = self.model.columns
        optional_groups = [
            [at for at, column in enumerate(columns) if column.key in keys.split()]
            for keys in self.model.optional
        ]
        kept = [at for at in range(len(columns)) if not any(at in group for group in optional_groups)]
        for group in reversed(optional_groups):
            if self._fits(kept + group):
                kept = sorted(kept + group)
        return kept

    def _scroll_down_to_cursor(self) -> None:
        height = self._page_height
        top = self.row - height // 2 if self._centre_on_cursor else self._scrolled_rows
        self._scrolled_rows = max(min(top, self.row, len(self.rows) - height), self.row - height + 1, 0)

    def _scroll_across_to_cursor(self) -> None:
        """The first column names the row, so it never scrolls."""
        first, *rest = self._kept_columns
        cursor = max(self._kept_columns.index(self.column) - 1, 0)
        end = cursor + (3 if self._centre_on_cursor and self.model.matrix else 1)
        start = 0 if self._centre_on_cursor else min(self._scrolled_columns, cursor)
        while start < cursor and not self._fits([first, *rest[start:end]]):
            start += 1
        while start and self._fits([first, *rest[start - 1 :]]):
            start -= 1
        self._scrolled_columns, self._visible_columns = start, [first]
        for column in rest[start:]:
            # Text may be cut off at the edge, but a number that is cut off would be misread.
            if self.model.columns[column].align_right and not self._fits([*self._visible_columns, column]):
                break
            self._visible_columns.append(column)

    def position_text(self) -> str:
        """Such as `by Age · 3 of 200+ ▸`. An arrow points to columns that are out of view."""
        text = f"{self.row + 1:,} of {len(self.rows):,}"
        for column in self.model.columns:
            if self.sorting and column.key == self.sorting.key:
                heading = column.heading[:1] if self.model.matrix else column.heading
                text = f"by {' '.join(heading)} · {text}"
        if self.model.has_more:
            text += "+"
        if self._scrolled_columns:
            text += " ◂"
        first, *rest = self._kept_columns
        if not self._fits([first, *rest[self._scrolled_columns :]]):
            text += " ▸"
        return text

    def _style(self, name: str) -> Style:
        return cell_style(self.app, name) if name else Style.null()

    def render_line(self, y: int) -> Strip:
        base, segments, used, room = self.rich_style, [], 0, self.size.width
        row = self._scrolled_rows + y - self._heading_height
        if y >= self._heading_height and row == self.row and self.rows:
            base += self._style("row")
        for at in self._visible_columns if row < len(self.rows) else ():
            column, in_cursor_column = self.model.columns[at], at == self.column
            if y < self._heading_height:
                blank_lines = self._heading_height - len(column.heading)
                text = column.heading[y - blank_lines] if y >= blank_lines else ""
                style = self._style("column" if in_cursor_column else "heading")
            else:
                cell = self.rows[row][at]
                text = cell.text
                style = self._style("cursor" if in_cursor_column and row == self.row else cell.style)
            width = column.width if column.align_right else min(column.width, room - used - 2)
            text = fit_to_width(
                text, max(width, 1), right=column.align_right, keep_end=at == 0 and column.key == "file"
            )
            padded = f" {text}{' ' * (self._padding(at) - 1)}"
            used += column.width + self._padding(at)
            segments.append(Segment(padded, base + style))
        return Strip(segments).adjust_cell_length(room, base)
