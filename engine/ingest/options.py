"""What a user can say about their labels. The command line imports this, so it stays light."""

from dataclasses import dataclass

LAYOUT_NAMES = ("fgnet", "utkface", "agedb", "afad", "folders")
NO_COLUMN = "none"  # as the value of a flag that names columns: the table has no such column


@dataclass(frozen=True)
class LabelOptions:
    layout: str | None = None
    pattern: str | None = None
    file_column: str | None = None
    age_column: str | None = None
    subject_column: str | None = None
    categories: tuple[str, ...] = ()
    encoding: str | None = None
    date_order: str | None = None  # "dmy" or "mdy"
    sheet: str | None = None
    box_columns: str | None = None  # "LEFT,TOP,RIGHT,BOTTOM", or NO_COLUMN
