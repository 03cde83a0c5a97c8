"""Labels for a folder of photos, or for a table of ready-made estimates."""

import hashlib
import re
import stat
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers, roles
from ageaudit.engine.ingest.ages import parse_age, read_ages, read_ranges
from ageaudit.engine.ingest.boxes import face_box_columns, read_boxes, usual_boxes, without_faceless_ages
from ageaudit.engine.ingest.cells import cell_text, is_unknown, quoted
from ageaudit.engine.ingest.columns import Context, read_attributes
from ageaudit.engine.ingest.dates import ages_from_dates
from ageaudit.engine.ingest.delimited import read_delimited
from ageaudit.engine.ingest.estimates import estimate_columns, read_estimates
from ageaudit.engine.ingest.frames import read_frame
from ageaudit.engine.ingest.layouts import LAYOUTS, Layout, named_layout, pattern_layout, recognise
from ageaudit.engine.ingest.locate import adience_crops, locate
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.paths import has_photo_suffix, tidy
from ageaudit.engine.ingest.repeats import merge_repeats
from ageaudit.engine.ingest.table import Table
from ageaudit.engine.ingest.workbook import WORKBOOKS, read_workbook
from ageaudit.engine.text import counted, printable

TableInput = Path | pd.DataFrame

_OBVIOUS_TABLE = re.compile(
    r"(labels?|ages|annotations|metadata|ground[ _-]?truth)\.(csv|tsv|xlsx)", re.IGNORECASE
)
_NOT_A_FILE = re.compile(
    r"#.*|(grand |sub)?(totals?|sum|mean|average|median|count)([ :][^/]*)?|\W*", re.IGNORECASE
)


@dataclass(frozen=True)
class Labels:
    """What is known about each face: a file, or a box in one. The frames share one RangeIndex."""

    rows: pd.DataFrame  # file, subject, age_low, age_high, outcome, reason, box
    attributes: pd.DataFrame
    estimates: pd.DataFrame  # in years; the midpoint of a range
    estimate_lows: pd.DataFrame  # this and the next have only the columns that hold ranges
    estimate_highs: pd.DataFrame
    estimate_problems: pd.DataFrame  # why a cell that was not blank gave no estimate
    notes: list[str]


def label_folder(
    folder: Path, files: Sequence[str], table: TableInput | None, options: LabelOptions
) -> Labels | None:
    """Labels for the scanned files, from the table, layout or pattern; unaided if none is given."""
    if layout := _chosen_layout(options):
        if table is not None:
            raise _two_sources()
        return _from_paths(files, layout, options)
    if table is None:
        obvious = [
            path for path in folder.iterdir() if _OBVIOUS_TABLE.fullmatch(path.name) and path.is_file()
        ]
        layout = recognise(files)
        # Numbered folders may well be subjects, so they count for less than a table.
        if layout and not (obvious and layout is LAYOUTS["folders"]):
            labels = _from_paths(files, layout, options)
            unused = [f"{printable(path.name)} was not read; --labels would use it." for path in obvious]
            return replace(labels, notes=labels.notes + sorted(unused))
        if len(obvious) != 1:
            return None
        table = obvious[0]
    # A data frame's paths are read as if it lay at the top of the photo folder.
    place = table if isinstance(table, Path) else folder / _title(table)
    return _from_table(table, options, locator=lambda names: locate(names, files, folder, place), files=files)


def read_labels(
    table: TableInput, options: LabelOptions, *, estimates: Sequence[str] = (), need_age: bool = True
) -> Labels:
    """Labels and estimates from a table alone."""
    return _from_table(table, options, estimates=estimates, need_age=need_age)


def _two_sources() -> AuditError:
    return AuditError("The ages can come from only one place.", "Give one of --labels, --layout, --pattern.")


def _chosen_layout(options: LabelOptions) -> Layout | None:
    if options.pattern is None:
        return None if options.layout is None else named_layout(options.layout)
    if options.layout is not None:
        raise _two_sources()
    return pattern_layout(options.pattern)


def _from_paths(files: Sequence[str], layout: Layout, options: LabelOptions) -> Labels:
    fields = layout.fields(files)
    table = Table({str(name): column for name, column in fields.items()})
    notes = [f"Ages from the paths, by {layout.title}: {len(fields):,} of {counted(len(files), 'file')} fit."]
    subject = "subject" if "subject" in fields else None
    names = [files[at] for at in fields.index]
    return _assemble(table, names, read_ages(fields["age"]), subject, {"age"}, {}, options, notes)


def _from_table(
    given: TableInput,
    options: LabelOptions,
    *,
    estimates: Sequence[str] = (),
    need_age: bool = True,
    locator: Callable[[list[str]], tuple[list[str], list[str]]] | None = None,
    files: Sequence[str] = (),
) -> Labels:
    table = _read_table(given, options, estimates)
    if estimates and options.file_column == roles.ROW_NUMBERS:
        table = _numbered(table, given)
    file = roles.file_column(table, options.file_column)
    asked = {name: estimate_columns(list(table.columns), name) for name in estimates}
    estimated = [column for columns in asked.values() for column in columns]
    table, names, skipped = _rows_with_files(table, file)
    if layout := _chosen_layout(options):
        table = _with_fields(table, names, layout)
        options = replace(options, age_column="age in path")
    age = roles.age_columns(table, options.age_column, estimated)
    if not age and (need_age or options.age_column):
        raise AuditError(
            f"{_title(given)} has no column of ages, nor dates of both birth and photo.",
            f"Give --age-column one of: {headers.listed(list(table.columns))}.",
        )
    used = {file, *age, *estimated}
    subject = roles.subject_column(table, options.subject_column, used)
    source = _title(given) + (f", sheet {quoted(table.sheet)}" if table.sheet else "")
    ages = " and ".join(map(quoted, age))
    notes = [
        f"Read {counted(len(names), 'row')} of {source}: files in {quoted(file)}, "
        + (f"ages from {ages}." if age else "no ages."),
        *skipped,
        *table.notes,
    ]
    if {"original_image", "face_id"} <= table.columns.keys():
        names = adience_crops(names, roles.subjects(table.columns["face_id"]).tolist(), files)
    if locator:
        names, doubts = locator(names)
        notes += doubts
    return _assemble(table, names, _ages(table, age, options), subject, used, asked, options, notes)


def _title(given: TableInput) -> str:
    return printable(given.name) if isinstance(given, Path) else "the data frame"


def _read_table(path: TableInput, options: LabelOptions, estimates: Sequence[str]) -> Table:
    keeps_spelling = partial(roles.may_have_role, options=options, estimates=estimates)
    if isinstance(path, pd.DataFrame):
        return read_frame(path, keeps_spelling)
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise AuditError(
                f"{printable(path)} is a folder or a pipe, not a table.", "Give a CSV, TSV or xlsx file."
            )
        if path.suffix.lower() in WORKBOOKS:
            return read_workbook(path, options)
        return read_delimited(path, options, keeps_spelling)
    except OSError as error:
        cause = error.strerror or printable(error)
        raise AuditError(f"Cannot read {printable(path)}: {cause}.", "Check the path.") from error


def _numbered(table: Table, given: TableInput) -> Table:
    """Name each row after its place, for an anonymised table. Another table's rows never join these."""
    filled = pd.DataFrame({name: cells.notna() & (cells != "") for name, cells in table.columns.items()})
    if isinstance(given, Path):
        title = given.name
    else:
        content = pd.util.hash_pandas_object(pd.DataFrame(table.columns)).to_numpy().tobytes()
        title = f"frame-{hashlib.sha256(content).hexdigest()[:8]}"
    names = [f"{title}#{row}" if held else "" for row, held in filled.any(axis=1).items()]
    column = pd.Series(names, filled.index, object, roles.ROW_NUMBERS)
    return replace(table, columns=table.columns | {roles.ROW_NUMBERS: column})


def _with_fields(table: Table, names: list[str], layout: Layout) -> Table:
    """Add what the paths say to a table. Its own columns come first, except for the age."""
    index = next(iter(table.columns.values())).index
    fields = layout.fields(names).rename(columns={"age": "age in path"})
    fields = fields.reindex(range(len(names))).set_axis(index)
    added = {
        name: fields[name] for name in fields.columns if not headers.usual(table.columns, [headers.key(name)])
    }
    return replace(table, columns=table.columns | added)


def _rows_with_files(table: Table, file: str) -> tuple[Table, list[str], list[str]]:
    """Drop blank rows, totals, comments and repeated headers."""
    column = table.columns[file]
    names = [tidy(cell if isinstance(cell, str) else cell_text(cell)) for cell in column.to_numpy()]
    odd = [at for at, name in enumerate(names) if not has_photo_suffix(name)]
    cells = [values.to_numpy() for values in table.columns.values()]
    places, counts = np.array(odd, dtype=int), np.zeros(len(odd), dtype=int)
    for values in cells:
        counts += pd.notna(values[places]) & (values[places] != "")
    filled = dict(zip(odd, counts.tolist(), strict=True))

    def is_remark(at: int) -> bool:
        name = names[at]
        if is_unknown(name) or name == file or _NOT_A_FILE.fullmatch(name):
            return True
        return len(odd) < len(names) / 2 and " " in name and filled[at] == 1

    dropped = list(filter(is_remark, odd))
    if len(dropped) == len(names):
        raise AuditError(
            f"The table names no file in column {quoted(file)}.", "It needs a row for each photo."
        )
    if not dropped:
        return table, names, []
    said = [at for at in dropped if filled[at]]
    notes = [
        f"Skipped {counted(len(said), 'row')} naming no file, from row {column.index[at]}." for at in said[:1]
    ]
    keep = np.delete(np.arange(len(names)), dropped)
    index = column.index[keep]
    columns = {
        name: pd.Series(values[keep], index, values.dtype, name, copy=False)
        for name, values in zip(table.columns, cells, strict=True)
    }
    return replace(table, columns=columns), [names[at] for at in keep], notes


def _ages(table: Table, names: list[str], options: LabelOptions) -> pd.DataFrame:
    columns = [table.columns[name] for name in names]
    if not columns:
        return read_ages(pd.Series("", next(iter(table.columns.values())).index))
    key = headers.key(names[0])
    if key in headers.BORN:
        return ages_from_dates(columns[0], columns[1], options.date_order)
    if len(columns) == 2:
        return read_ranges(columns[0], columns[1])
    ages = read_ages(columns[0], headers.age_unit(names[0]))
    if key in headers.AGE_GROUP and not options.age_column and not (ages["age_low"] < ages["age_high"]).any():
        raise AuditError(
            f"Column {quoted(names[0])} holds no range such as 3-9, so its values may be codes for groups.",
            "Write the ranges out or, if these are ages in years, name the column with --age-column.",
        )
    return ages


def _assemble(
    table: Table,
    files: list[str],
    ages: pd.DataFrame,
    subject: str | None,
    used: set[str],
    asked: Mapping[str, Sequence[str]],
    options: LabelOptions,
    notes: list[str],
) -> Labels:
    box = face_box_columns(list(table.columns), options.box_columns)
    for columns in filter(None, [box, *usual_boxes(list(table.columns))]):
        used = used.union(columns.names)
    if box:
        notes.append(f"Face boxes from {headers.listed(box.names)}.")
        # Tables that box every face in a photo write -1 for the people whose age they do not know.
        ages.loc[ages["reason"] == parse_age("-1").reason, ["outcome", "reason"]] = parse_age("")[2:]
    bad = ages["reason"][ages["outcome"] == "bad_label"]
    if len(bad) and ages["age_low"].isna().all():
        raise AuditError(
            f"No age could be read: {bad.iloc[0]}.", "Check the ages, and --age-column or --pattern if given."
        )
    index = pd.RangeIndex(len(files))
    people = roles.subjects(table.columns[subject]).to_numpy() if subject else None
    rows = pd.DataFrame({"file": files, "subject": people}, index, dtype=object)
    rows = rows.join(ages[["age_low", "age_high", "outcome", "reason"]].set_axis(index))
    rows["box"] = pd.Series(read_boxes(table, box).to_numpy() if box else [None] * len(index), dtype=object)
    if box:
        rows = without_faceless_ages(rows)
    estimates = read_estimates(table, asked)

    known = (rows["age_low"] + rows["age_high"]) / 2
    if asked and known.isna().all():
        known = estimates.values.iloc[:, 0]
    categories = [headers.named(list(table.columns), name, "--category") for name in options.categories]
    found, remarks = read_attributes(
        (column for name, column in table.columns.items() if name not in used and name != subject),
        Context(
            categories, [name for names in asked.values() for name in names], table.decimal, known.to_numpy()
        ),
    )
    attributes = pd.DataFrame(
        {name: values.set_axis(index) for name, values in found.items()}, index, copy=False
    )
    rows, attributes, estimates = merge_repeats(rows, attributes, estimates)
    if subject:
        notes.append(f"Subjects from {quoted(subject)}: {rows['subject'].nunique():,}.")
    else:
        notes.append("No subjects are given, so each photo counts as a different person.")
    if len(rows) < len(files):
        notes.append(
            f"Merged {counted(len(files) - len(rows), 'row')} naming a file that was already listed."
        )
    return Labels(
        rows,
        attributes,
        estimates.values,
        estimates.lows,
        estimates.highs,
        estimates.problems,
        notes + remarks,
    )
