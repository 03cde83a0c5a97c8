"""Read the boxes with which a table says which face in a photo each row is about."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.cells import as_numbers, quoted
from ageaudit.engine.ingest.options import NO_COLUMN
from ageaudit.engine.ingest.table import Table

# How the four headers end, the likeliest form first.
_CORNERS = (
    ("xmin", "ymin", "xmax", "ymax"),
    ("minx", "miny", "maxx", "maxy"),
    ("left", "top", "right", "bottom"),
    ("x0", "y0", "x1", "y1"),
    ("x1", "y1", "x2", "y2"),
)
# Adience's x, y, dx and dy are absent on purpose: they refer to originals, not to the crops that it ships.
_CORNER_AND_SIZE = tuple(
    (*corner, *size)
    for corner in (("x", "y"), ("left", "top"), ("xmin", "ymin"), ("x0", "y0"), ("x1", "y1"))
    for size in (("w", "h"), ("width", "height"))
)
# Numbered points that go on past a box's second corner are landmarks.
_THIRD_POINT = {"x0": "x2", "x1": "x3"}
_BOX_WORDS = ("", "box", "bbox", "bb", "boundingbox", "bndbox", "rect", "rectangle", "roi")
_FACE_PREFIXES = (*(f"face{word}" for word in _BOX_WORDS), *_BOX_WORDS)
_HINT = "Give --box-columns LEFT,TOP,RIGHT,BOTTOM in pixels, or --box-columns none to ignore the boxes."


@dataclass(frozen=True)
class BoxColumns:
    names: tuple[str, ...]  # left and top; then right and bottom, or width and height
    gives_size: bool = False
    prefix: str = ""  # what the headers start with, such as "face" or "person"


def usual_boxes(names: Sequence[str]) -> list[BoxColumns]:
    """Every set of four columns that is named like a box, whether of a face or of something else."""
    by_key = {headers.key(name): name for name in names}
    found: dict[str, BoxColumns] = {}
    for form in _CORNERS + _CORNER_AND_SIZE:
        for prefix in (key.removesuffix(form[0]) for key in by_key if key.endswith(form[0])):
            are_landmarks = form[0] in _THIRD_POINT and prefix + _THIRD_POINT[form[0]] in by_key
            if not are_landmarks and all(prefix + ending in by_key for ending in form):
                columns = tuple(by_key[prefix + ending] for ending in form)
                found.setdefault(prefix, BoxColumns(columns, form in _CORNER_AND_SIZE, prefix))
    return list(found.values())


def face_box_columns(names: Sequence[str], wanted: str | None) -> BoxColumns | None:
    """The columns of the face's box: those that the user named, or else the usual ones."""
    usual = usual_boxes(names)
    if not wanted:
        by_prefix = {box.prefix: box for box in usual}
        return next((by_prefix[prefix] for prefix in _FACE_PREFIXES if prefix in by_prefix), None)
    if wanted.casefold() == NO_COLUMN:
        return None
    if wanted.count(",") != 3:
        raise AuditError(f"A box needs four columns, and {quoted(wanted)} does not name four.", _HINT)
    columns = tuple(headers.named(names, name.strip(), "--box-columns") for name in wanted.split(","))
    last_words = [headers.words(name)[-1] for name in columns[2:]]
    return BoxColumns(columns, gives_size=last_words in (["w", "h"], ["width", "height"], ["dx", "dy"]))


def read_boxes(table: Table, columns: BoxColumns) -> pd.Series:
    """Each row's box as "left,top,right,bottom" in whole pixels, or None where the row has no box."""
    sides = np.column_stack([as_numbers(table.columns[name], table.decimal) for name in columns.names])
    # Data sets write "no box" as blanks, as four zeros, or as -1 four times.
    given = np.isfinite(sides).all(axis=1) & (sides != 0).any(axis=1) & (sides != -1).any(axis=1)
    sides, rows = sides[given], table.index[given]
    listed = headers.listed(columns.names)
    # A fraction can pass 1 a little, where a face runs off the edge of the picture.
    if len(sides) and sides.max() < 2:
        raise AuditError(f"The boxes in {listed} are fractions of the picture, not pixels.", _HINT)
    if columns.gives_size:
        sides[:, 2:] += sides[:, :2]
    sides = sides.round()
    is_reversed = (sides[:, 2:] <= sides[:, :2]).any(axis=1)
    if is_reversed.any():
        raise AuditError(
            f"The box in row {rows[is_reversed][0]} is reversed or empty: by {listed}, "
            "its right or bottom edge does not come after its left or top edge.",
            _HINT,
        )
    boxes = np.full(len(given), None, dtype=object)
    boxes[given] = [",".join(str(int(side)) for side in box) for box in sides.tolist()]
    return pd.Series(boxes, table.index, dtype=object)


def without_faceless_ages(rows: pd.DataFrame) -> pd.DataFrame:
    """Take the age from a row that has no box, if other rows box faces in the same photo.

    Such a row is about someone whose face is hidden. The largest face would be another person's.
    """
    has_box = rows["box"].notna()
    faceless = ~has_box & rows["file"].isin(rows["file"][has_box]) & (rows["outcome"] == "ok")
    rows = rows.copy()
    rows.loc[faceless, ["age_low", "age_high"]] = np.nan
    rows.loc[faceless, ["outcome", "reason"]] = ["bad_label", "it has no box, and the photo's other rows do"]
    return rows
