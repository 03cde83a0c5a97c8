"""Find the column that says which photos show the same person."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers, people
from ageaudit.engine.ingest.cells import FLAGS, clean, distinct, is_error, is_unknown, quoted, word
from ageaudit.engine.ingest.options import NO_COLUMN, LabelOptions
from ageaudit.engine.ingest.people import Header
from ageaudit.engine.ingest.table import HEAD_ROWS, Table
from ageaudit.engine.text import printable

SUBJECT_HEADERS = (Header.SUBJECT_ID, Header.SUBJECT_NAME, Header.PART_OF_NAME, Header.BARE)

# Where several columns could be the subject, these come first, in this order.
_LIKELIEST = headers.word_list(
    "subject subjectid personid person identity identityid participant participantid childid patientid "
    "individual individualid subjectname personname id name userid"
)


def subject_columns(
    table: Table, files: Sequence[str], options: LabelOptions, used: Collection[str]
) -> list[str]:
    """The column of subjects, or those that hold the parts of their names, or none."""
    if wanted := options.subject_column:
        if wanted.casefold() == NO_COLUMN:
            return []
        return [headers.named(list(table.columns), wanted, "--subject-column")]
    free = [name for name in table.columns if name not in used]
    ranked = list(dict.fromkeys(headers.usual(free, _LIKELIEST) + free))

    def of_kind(kind: Header) -> list[str]:
        columns = (table.columns[name] for name in ranked if people.classify(name) is kind)
        return [
            str(column.name)
            for column in columns
            if not (_is_flag(column) or _may_be_category(column) or _counts_within_photos(column, files))
        ]

    def repeating(names: list[str]) -> list[str]:
        return [name for name in names if _repeats(table.columns[name], files)]

    ids = of_kind(Header.SUBJECT_ID)
    names = of_kind(Header.SUBJECT_NAME)[:1]
    if not names and (names := of_kind(Header.PART_OF_NAME)):
        # Beside "Surname", a column called "Name" holds the given name.
        names += headers.usual(free, ["name"])
    bare = of_kind(Header.BARE)
    if names and people.classify(names[0]) is Header.PART_OF_NAME:
        # Two people share a given name more often than an id.
        ids = ids or repeating([name for name in bare if name not in names])
    if len(ids) > 1 or names:
        # Beside a name or another id, an id that never repeats numbers the rows, as in AgeDB.
        return repeating(ids)[:1] or names or ids[:1]
    if found := ids or repeating(bare)[:1]:
        return found
    categories = set(map(headers.key, options.categories))
    for name in free:
        if headers.key(name) not in categories and _may_be_people(table, name, files):
            raise AuditError(
                f"Column {quoted(name)} repeats, and may say which photos show the same person.",
                f"If it does, give --subject-column {quoted(name)}. "
                f"If no column does, give --subject-column {NO_COLUMN}.",
            )
    return []


def read_subjects(*columns: pd.Series) -> pd.Series:
    """Each row's subject, or None. Several columns are the parts of one name."""
    if len(columns) > 1:
        parts = zip(*(read_subjects(column).fillna("") for column in columns), strict=True)
        return read_subjects(pd.Series([" ".join(name) for name in parts], columns[0].index, dtype=object))
    codes, cells = distinct(columns[0], clean)
    known = [None if is_unknown(cell) or is_error(cell) else printable(cell) for cell in cells]
    return pd.Series(np.array(known, dtype=object)[codes], columns[0].index, dtype=object)


def _is_flag(column: pd.Series) -> bool:
    """Whether a column such as `student` or `child` only says yes or no."""
    name = str(column.name)
    head = set(map(word, read_subjects(column.iloc[:HEAD_ROWS]).dropna()))
    return (
        len(headers.parts(name)) == 1 and headers.key(name) not in _LIKELIEST and head <= {"0", "1", *FLAGS}
    )


def _may_be_category(column: pd.Series) -> bool:
    """Whether a column such as `patient` has so few values that they may be kinds of people."""
    name = str(column.name)
    is_vague = people.classify(name) is Header.SUBJECT_ID and len(headers.parts(name)) == 1
    return is_vague and headers.key(name) not in _LIKELIEST and len(column) > 20 and column.nunique() <= 3


def _counts_within_photos(column: pd.Series, files: Sequence[str]) -> bool:
    """Whether a column such as `face_id` starts again at 0 or 1 in each photo."""
    head = read_subjects(column.iloc[:HEAD_ROWS])
    photos = pd.Series(files[:HEAD_ROWS], column.index[:HEAD_ROWS])
    place_in_photo = photos.groupby(photos).cumcount()
    counts = ([str(place + first) for place in place_in_photo] for first in (0, 1))
    return bool(place_in_photo.any()) and head.tolist() in counts


def _repeats(column: pd.Series, files: Sequence[str]) -> bool:
    """Whether one value goes with several photos."""
    values = column if column.dtype.kind == "f" else read_subjects(column)
    shared = (values.duplicated(keep=False) & values.notna()).to_numpy()
    if not shared.any():
        return False
    photos = pd.Series(files, column.index, dtype=object)[shared]
    return bool((photos != photos.groupby(values[shared]).transform("first")).any())


def _looks_like_people(column: pd.Series) -> bool:
    """Whether the header or the cells leave it open that a column stands for people."""
    name = str(column.name)
    kind = people.classify(name)
    if kind in (Header.UNKNOWN, Header.THING) and column.dtype.kind != "f":
        return people.holds_names(name, set(read_subjects(column.iloc[:HEAD_ROWS]).dropna()))
    return kind in (Header.UNKNOWN_ID, Header.UNKNOWN_NAME) or (
        _may_be_category(column) and not _is_flag(column)
    )


def _may_be_people(table: Table, name: str, files: Sequence[str]) -> bool:
    column = table.columns[name]
    if not _looks_like_people(column) or column.nunique() < 2 or not _repeats(column, files):
        return False
    # A person keeps one sex and one date of birth, but for slips in the labels.
    groups = read_subjects(column)
    for trait in headers.usual(table.columns, ("sex", "gender", *headers.BORN)):
        values = read_subjects(table.columns[trait]).str.casefold()
        if (values.groupby(groups).nunique() > 1).mean() > 0.5:
            return False
    return True
