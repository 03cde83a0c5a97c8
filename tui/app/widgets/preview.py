"""A photo in half-block cells, which every terminal can draw."""

import numpy as np
from PIL import Image, ImageOps
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.widget import Widget

from ageaudit.engine.study import Photo
from ageaudit.engine.vision.decode import Picture

THUMBNAIL_PIXELS = 200
FACE_MARGIN = 0.2


def thumbnail(photo: Photo, *, face: bool) -> Image.Image:
    """The photo or its face, verified and shrunk. This reads the file, so call it on a thread."""
    picture = Picture(photo.read())
    if not (face and photo.box):
        return Image.fromarray(picture.reduced(THUMBNAIL_PIXELS))
    left, top, right, bottom = photo.box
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


class Preview(Widget):
    image: Image.Image | None = None
    _rows: list[list[list[int]]] | None = None

    def show(self, image: Image.Image | None) -> None:
        self.image, self._rows = image, None
        self.display = image is not None
        self.refresh()

    def on_resize(self) -> None:
        self._rows = None

    def render_line(self, y: int) -> Strip:
        width, height = self.size
        if self.image and self._rows is None:
            scale = min(width / self.image.width, 2 * height / self.image.height)
            size = max(int(self.image.width * scale), 1), max(int(self.image.height * scale), 1)
            self._rows = np.asarray(self.image.resize(size, Image.Resampling.LANCZOS)).tolist()
        if not self._rows or 2 * y + 1 >= len(self._rows):
            return Strip.blank(width, self.rich_style)
        cells = [
            Segment("▀", Style.from_color(Color.from_rgb(*upper), Color.from_rgb(*lower)))
            for upper, lower in zip(self._rows[2 * y], self._rows[2 * y + 1], strict=True)
        ]
        margin = Segment(" " * ((width - len(cells)) // 2), self.rich_style)
        return Strip([margin, *cells]).adjust_cell_length(width, self.rich_style)
