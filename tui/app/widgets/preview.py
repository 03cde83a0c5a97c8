"""Photos in half-block cells, which every terminal can draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.strip import Strip
from textual.widget import Widget

from ageaudit.engine.vision.decode import Picture
from ageaudit.tui.app.drawing import fit_to_width

THUMBNAIL_PIXELS = 200
FACE_MARGIN = 0.2


@dataclass(frozen=True)
class Captioned:
    image: Image.Image | None
    caption: str = ""


def thumbnail(picture: Picture, face: Sequence[float] | None = None) -> Image.Image:
    """The picture or the face in this box, shrunk. This decodes the file, so call it on a thread."""
    if not face:
        return Image.fromarray(picture.reduced(THUMBNAIL_PIXELS))
    left, top, right, bottom = face
    margin, (width, height) = FACE_MARGIN * (right - left), picture.size
    box = (
        max(left - margin, 0),
        max(top - margin, 0),
        min(right + margin, width),
        min(bottom + margin, height),
    )
    shrink = picture.shrink_for(THUMBNAIL_PIXELS * max(width, height) / max(right - left, 1))
    x0, y0, x1, y1 = (side / shrink for side in box)
    return ImageOps.contain(
        Image.fromarray(picture.shrunk(shrink)).crop((x0, y0, x1, y1)), (THUMBNAIL_PIXELS, THUMBNAIL_PIXELS)
    )


def has_truecolor(app: App[Any]) -> bool:
    return app.console.color_system == "truecolor" and not app.no_color


def half_blocks(widget: Widget, image: Image.Image | None, width: int, height: int) -> list[Strip]:
    """The image, as large as fits in these cells and centred across them. It may take fewer lines.

    Without truecolor it is drawn in greys: 256 colours hold 24 of those, but too few skin tones for a face.
    """
    if image is None or width < 1 or height < 1:
        return []
    scale = min(width / image.width, 2 * height / image.height)
    size = max(round(image.width * scale), 1), max(round(image.height * scale / 2), 1) * 2
    small = image.resize(size, Image.Resampling.LANCZOS)
    pixels = np.asarray((small if has_truecolor(widget.app) else small.convert("L")).convert("RGB")).tolist()
    margin = Segment(" " * ((width - size[0]) // 2), widget.rich_style)
    strips = []
    for upper_row, lower_row in zip(pixels[::2], pixels[1::2], strict=True):
        cells = (
            Segment("▀", Style.from_color(Color.from_rgb(*upper), Color.from_rgb(*lower)))
            for upper, lower in zip(upper_row, lower_row, strict=True)
        )
        strips.append(Strip([margin, *cells]).adjust_cell_length(width, widget.rich_style))
    return strips


def caption_strip(text: str, width: int, style: Style) -> Strip:
    return Strip([Segment(fit_to_width(text.center(width), width, keep_end=False), style)])


class Preview(Widget):
    """One picture, or several side by side."""

    pictures: Sequence[Captioned] = ()
    _columns: list[list[Strip]] | None = None

    def show(self, pictures: Sequence[Captioned]) -> None:
        self.pictures, self._columns = pictures, None
        self.display = bool(pictures)
        self.refresh()

    def on_resize(self) -> None:
        self._columns = None

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._columns = None

    def render_line(self, y: int) -> Strip:
        width = self.size.width // max(len(self.pictures), 1)
        if self._columns is None:
            self._columns = [self._column(picture, width - 1) for picture in self.pictures]
        parts = (
            (column[y] if y < len(column) else Strip([])).adjust_cell_length(width, self.rich_style)
            for column in self._columns
        )
        return Strip.join(parts).adjust_cell_length(self.size.width, self.rich_style)

    def _column(self, picture: Captioned, width: int) -> list[Strip]:
        caption = [caption_strip(picture.caption, width, self.rich_style)] if picture.caption else []
        return [*caption, *half_blocks(self, picture.image, width, self.size.height - len(caption))]
