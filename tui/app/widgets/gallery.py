"""A contact sheet: the faces of a table's rows in a grid, sharing the table's cursor."""

from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from ageaudit.engine.cells import Row
from ageaudit.engine.errors import AuditError
from ageaudit.tui.app.background import run_in_background, run_in_thread
from ageaudit.tui.app.drawing import line
from ageaudit.tui.app.themes import cell_style
from ageaudit.tui.app.widgets.preview import caption_strip, half_blocks
from ageaudit.tui.app.widgets.table import Table

MOST_TILES = 18
FEWEST_COLUMNS = 3
LEAST_TILE_HEIGHT = 7
"""In lines. A face that is any smaller cannot be made out."""


@dataclass(frozen=True)
class _Grid:
    columns: int
    rows: int
    height: int
    """The lines of one picture. Its caption takes one more."""

    @property
    def width(self) -> int:
        """The cells of one square picture. The gap after it takes one more."""
        return 2 * self.height

    @property
    def tiles(self) -> int:
        return self.columns * self.rows


def _grid_for(count: int, width: int, height: int) -> _Grid:
    """The largest pictures that show all the photos, or a good number of them."""
    for lines in range(max(height - 1, LEAST_TILE_HEIGHT), LEAST_TILE_HEIGHT - 1, -1):
        grid = _Grid((width + 1) // (2 * lines + 1), height // (lines + 1), lines)
        if grid.tiles >= min(count, MOST_TILES):
            break
    else:  # There is no room for so many, so the rows that do fit grow to fill the height.
        widest = ((width + 1) // FEWEST_COLUMNS - 1) // 2
        lines = max(min(height // max(grid.rows, 1) - 1, widest), LEAST_TILE_HEIGHT)
        grid = _Grid((width + 1) // (2 * lines + 1), grid.rows, lines)
    return _Grid(max(grid.columns, 1), max(grid.rows, 1), grid.height)


class Gallery(Widget, can_focus=True):
    ALLOW_SELECT = False
    BINDINGS = (  # type: ignore[assignment]
        Binding("right,l", "move(1, 0)", show=False),
        Binding("left,h", "move(-1, 0)", show=False),
        Binding("down,j", "move(0, 1)", show=False),
        Binding("up,k", "move(0, -1)", show=False),
        Binding("pagedown", "move_page(1)", show=False),
        Binding("pageup", "move_page(-1)", show=False),
    )

    def __init__(
        self, table: Table, picture_of: Callable[[Row], Image.Image], caption_of: Callable[[Row], str]
    ) -> None:
        """`picture_of` runs on a thread, and only for the faces on screen."""
        super().__init__()
        self._table, self._picture_of, self._caption_of = table, picture_of, caption_of
        self._grid = _Grid(1, 1, LEAST_TILE_HEIGHT)
        self._first = 0
        self._records: list[Row] = []
        """Those of the tiles on screen."""
        self._tiles: dict[tuple[object, ...], list[Strip]] = {}
        """The pictures that have been drawn for them. One that cannot be read has no lines."""
        self.loading_pictures = False

    def on_resize(self) -> None:
        self._tiles = {}
        self.follow_table()

    def follow_table(self) -> None:
        """Show the screenful that holds the table's cursor."""
        table = self._table
        if not self.size.area:
            return
        self._grid = _grid_for(len(table.rows), *self.size)
        self._first = table.row - table.row % self._grid.tiles
        indexes = [row[0].record_index for row in table.rows[self._first : self._first + self._grid.tiles]]
        self._records = [table.model.records[index] for index in indexes if index is not None]
        wanted = set(map(self._key, self._records))
        self._tiles = {key: tile for key, tile in self._tiles.items() if key in wanted}
        self.border_subtitle = line(table.position_text() if table.rows else "")
        self.refresh()
        if not self.loading_pictures:
            self.loading_pictures = True
            run_in_background(self.app, self._load())

    def _key(self, record: Row) -> tuple[object, ...]:
        return record["file"], str(record.get("box")), self._grid.height

    async def _load(self) -> None:
        try:
            while waiting := [record for record in self._records if self._key(record) not in self._tiles]:
                key, grid = self._key(waiting[0]), self._grid
                try:
                    image = await run_in_thread(self._picture_of, waiting[0])
                except AuditError:  # The caption says so, and the photo's detail says why.
                    image = None
                if not self.is_attached:
                    return
                self._tiles[key] = half_blocks(self, image, grid.width, grid.height)
                self._refresh_row_of(key)
        finally:
            self.loading_pictures = False

    def _refresh_row_of(self, key: tuple[object, ...]) -> None:
        """A row is painted when it is whole. Painting at each picture takes seconds over a slow link."""
        grid = self._grid
        for row, first in enumerate(range(0, len(self._records), grid.columns)):
            keys = [self._key(record) for record in self._records[first : first + grid.columns]]
            if key in keys and all(one in self._tiles for one in keys):
                self.refresh(Region(0, row * (grid.height + 1), self.size.width, grid.height))

    def action_move(self, across: int, down: int) -> None:
        self._table.action_move(across + down * self._grid.columns, 0)

    def action_move_page(self, direction: int) -> None:
        self._table.action_move(direction * self._grid.tiles, 0)

    def on_click(self, event: events.Click) -> None:
        if at := event.get_content_offset(self):
            grid = self._grid
            column = min(max(at.x - self._margin, 0) // (grid.width + 1), grid.columns - 1)
            place = at.y // (grid.height + 1) * grid.columns + column
            self._table.move_to(self._first + place, self._table.column)

    @property
    def _margin(self) -> int:
        return max(self.size.width - self._grid.columns * (self._grid.width + 1) + 1, 0) // 2

    def render_line(self, y: int) -> Strip:
        grid, base = self._grid, self.rich_style
        row, inside = divmod(y, grid.height + 1)
        parts = [Strip.blank(self._margin, base)]
        for place in range(row * grid.columns, min((row + 1) * grid.columns, len(self._records))):
            parts.append(self._tile_line(place, inside, base).adjust_cell_length(grid.width + 1, base))
        return Strip.join(parts).adjust_cell_length(self.size.width, base)

    def _tile_line(self, place: int, inside: int, base: Style) -> Strip:
        record, grid = self._records[place], self._grid
        tile = self._tiles.get(self._key(record))
        if inside == grid.height:
            is_selected = self._first + place == self._table.row
            style = cell_style(self.app, "cursor") if is_selected else base
            return caption_strip(self._caption_of(record), grid.width, style)
        if tile == [] and inside == grid.height // 2:
            return caption_strip("no picture", grid.width, base)
        return tile[inside] if tile and inside < len(tile) else Strip([])
