"""Labels for a folder of photos, or for a table of ready-made estimates."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers, people
from ageaudit.engine.ingest.ages import parse_age, read_ages
from ageaudit.engine.ingest.boxes import face_box_columns, read_boxes, usual_boxes, without_faceless_ages
from ageaudit.engine.ingest.cells import quoted
from ageaudit.engine.ingest.columns import Context, read_attributes
from ageaudit.engine.ingest.estimates import estimate_columns, read_estimates
from ageaudit.engine.ingest.formats import TableInput, read_table, title
from ageaudit.engine.ingest.layouts import LAYOUTS, Layout, named_layout, pattern_layout, recognise
from ageaudit.engine.ingest.locate import adience_crops, locate
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.repeats import merge_repeats
from ageaudit.engine.ingest.rows import ROW_NUMBERS, file_column, rows_with_files, with_row_numbers
from ageaudit.engine.ingest.subjects import SUBJECT_HEADERS, read_subjects, subject_columns
from ageaudit.engine.ingest.table import Table
from ageaudit.engine.ingest.true_ages import age_columns, read_true_ages
from ageaudit.engine.text import counted, printable

__all__ = ["Labels", "TableInput", "label_folder", "read_labels"]

_LABELS = "labels?|ages|ground[ _-]?truth"
# The tables that are read unasked, the likelier kind first. A metadata.json is seldom a table.
_OBVIOUS_TABLES = (
    re.compile(rf"({_LABELS}|annotations|metadata)\.(csv|tsv|xlsx)", re.IGNORECASE),
    re.compile(rf"({_LABELS}|annotations|metadata)\.(jsonl|parquet)|({_LABELS})\.json", re.IGNORECASE),
)
_AGE_IN_PATH = "age in path"


@dataclass(frozen=True)
class Labels:
    """What is known about each face: a file, or a box in one. The frames share one RangeIndex."""

    rows: pd.DataFrame  # file, subject, age_low, age_high, outcome, reason, box
    attributes: pd.DataFrame
    estimates: pd.DataFrame  # as `Estimates.values`
    estimate_lows: pd.DataFrame  # this and the next have only the columns that hold ranges
    estimate_highs: pd.DataFrame
    estimate_problems: pd.DataFrame  # why a cell that was not blank gave no estimate
    notes: list[str]
    path: Path | None = None  # of a folder's table, which may have been found unaided

    def in_file_order(self) -> "Labels":
        """Cases are in this order. With the rows stored likewise, SQLite joins the two in one pass."""
        files = self.rows["file"].tolist()
        order = np.array(sorted(range(len(files)), key=files.__getitem__))
        if (np.diff(order) > 0).all():
            return self
        frames = {name: value for name, value in vars(self).items() if isinstance(value, pd.DataFrame)}
        ordered: dict[str, Any] = {
            name: frame.take(order).reset_index(drop=True) for name, frame in frames.items()
        }
        return replace(self, **ordered)


@dataclass(frozen=True)
class _Roles:
    """The columns that are known not to be attributes."""

    file: list[str]
    age: list[str]
    estimates: dict[str, list[str]] = field(default_factory=dict)  # the columns of each estimate
    gives: Mapping[str, str] = field(default_factory=dict)  # `score` or `decision`, for those that are no age

    @property
    def estimated(self) -> list[str]:
        return [column for columns in self.estimates.values() for column in columns]


def label_folder(
    folder: Path, files: Sequence[str], table: TableInput | None, options: LabelOptions
) -> Labels | None:
    """Labels for the scanned files, from the table, layout or pattern; unaided if none is given."""
    if layout := _chosen_layout(options):
        if table is not None:
            raise _two_sources()
        return _from_paths(files, layout, options)
    if table is None:
        obvious = _obvious_tables(folder)
        layout = recognise(files)
        # Numbered folders may well be subjects, so they count for less than a table.
        if layout and not (obvious and layout is LAYOUTS["folders"]):
            labels = _from_paths(files, layout, options)
            unused = [f"{printable(path.name)} was not read; --labels would use it." for path in obvious]
            return replace(labels, notes=labels.notes + unused)
        if len(obvious) != 1:
            return None
        table = obvious[0]
    # A data frame's paths are read as if it lay at the top of the photo folder.
    place = table if isinstance(table, Path) else folder / title(table)
    labels = _from_table(
        table, options, locator=lambda names: locate(names, files, folder, place), files=files
    )
    return replace(labels, path=table) if isinstance(table, Path) else labels


def read_labels(
    table: TableInput,
    options: LabelOptions,
    *,
    estimates: Sequence[str] = (),
    gives: Mapping[str, str] | None = None,
    need_age: bool = True,
) -> Labels:
    """Labels and answers from a table alone. Each of `estimates` is a column, or two as `LOW,HIGH`.

    `gives` says which of them hold a `score` or a `decision`, and not an age.
    """
    return _from_table(table, options, estimates=estimates, gives=gives, need_age=need_age)


def _obvious_tables(folder: Path) -> list[Path]:
    entries = list(folder.iterdir())
    for pattern in _OBVIOUS_TABLES:
        if found := [path for path in entries if pattern.fullmatch(path.name) and path.is_file()]:
            return sorted(found)
    return []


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
    names = [files[at] for at in fields.index]
    return _assemble(table, names, read_ages(fields["age"]), _Roles([], ["age"]), options, notes)


def _from_table(
    source: TableInput,
    options: LabelOptions,
    *,
    estimates: Sequence[str] = (),
    gives: Mapping[str, str] | None = None,
    need_age: bool = True,
    locator: Callable[[list[str]], tuple[list[str], list[str]]] | None = None,
    files: Sequence[str] = (),
) -> Labels:
    table = read_table(source, options, partial(_may_have_role, options=options, estimates=estimates))
    if estimates and options.file_column == ROW_NUMBERS:
        table = with_row_numbers(table, source)
    file = file_column(table, options.file_column)
    table.refuse_uncalculated([file])
    gives = gives or {}
    asked = {name: estimate_columns(list(table.columns), name, gives.get(name, "age")) for name in estimates}
    roles = _Roles([file], [], asked, gives)
    table, names = rows_with_files(table, file)
    if layout := _chosen_layout(options):
        table = _with_path_fields(table, names, layout)
        options = replace(options, age_column=_AGE_IN_PATH)
    roles = replace(roles, age=age_columns(table, options.age_column, roles.estimated))
    if not roles.age and (need_age or options.age_column):
        raise _no_ages(source, table, roles)
    sheet = f", sheet {quoted(table.sheet)}" if table.sheet else ""
    ages_from = f"ages from {' and '.join(map(quoted, roles.age))}" if roles.age else "no ages"
    notes = [
        f"Read {counted(len(names), 'row')} of {title(source)}{sheet}: files in {quoted(file)}, {ages_from}.",
        *table.notes,
    ]
    if {"original_image", "face_id"} <= table.columns.keys():
        names = adience_crops(names, read_subjects(table.columns["face_id"]).tolist(), files)
    if locator:
        names, doubts = locator(names)
        notes += doubts
    ages, doubts = read_true_ages(table, roles.age, names, options)
    return _assemble(table, names, ages, roles, options, notes + doubts)


def _may_have_role(name: str, options: LabelOptions, estimates: Collection[str]) -> bool:
    """Whether a column may be more than an attribute, and so must be read just as it is spelled."""
    named = [options.file_column, options.age_column, options.subject_column, *options.categories, *estimates]
    named += [end for estimate in estimates for end in estimate.split(",")]
    keys = [
        *headers.FILE,
        *headers.AGE,
        *headers.BORN,
        *headers.TAKEN,
        *map(headers.key, filter(None, named)),
    ]
    return headers.key(name) in keys or people.classify(name) in SUBJECT_HEADERS


def _no_ages(source: TableInput, table: Table, roles: _Roles) -> AuditError:
    choices = [name for name in table.columns if name not in roles.file + roles.estimated]
    hints = [f"Give --age-column one of: {headers.listed(choices)}."] if choices else []
    if roles.estimates:
        hints.append("If the true ages are in another table, give it with --labels.")
    return AuditError(
        f"There is no column of true ages in {title(source)}, nor dates of both birth and photo.",
        " ".join(hints) or "Add a column named age.",
    )


def _with_path_fields(table: Table, names: list[str], layout: Layout) -> Table:
    """Add what the paths say to a table. Its own columns come first, except for the age."""
    fields = layout.fields(names).rename(columns={"age": _AGE_IN_PATH})
    fields = fields.reindex(range(len(names))).set_axis(table.index)
    added = {
        name: fields[name] for name in fields.columns if not headers.usual(table.columns, [headers.key(name)])
    }
    return replace(table, columns=table.columns | added)


def _assemble(
    table: Table, files: list[str], ages: pd.DataFrame, roles: _Roles, options: LabelOptions, notes: list[str]
) -> Labels:
    """Add the subjects, boxes, estimates and attributes to the files and their ages."""
    headings = list(table.columns)
    box = face_box_columns(headings, options.box_columns)
    used = [*roles.file, *roles.age, *roles.estimated, *(box.names if box else ())]
    subject = subject_columns(table, files, options, used)
    table.refuse_uncalculated(used + subject)
    used += [*subject, *(name for any_box in usual_boxes(headings) for name in any_box.names)]

    rows = _rows(table, files, ages, subject, read_boxes(table, box) if box else None)
    true_ages = (rows["age_low"] + rows["age_high"]) / 2
    estimates = read_estimates(table, roles.estimates, true_ages.to_numpy(), roles.gives)
    in_years = [name for name in roles.estimates if roles.gives.get(name, "age") == "age"]
    if in_years and true_ages.isna().all():
        true_ages = estimates.values[in_years[0]]  # the next best way to recognise other columns of ages
    categories = [headers.named(headings, name, "--category") for name in options.categories]
    found, attribute_notes = read_attributes(
        (column for name, column in table.columns.items() if name not in used),
        Context(categories, roles.estimated, table.decimal, true_ages.to_numpy()),
    )
    attributes = pd.DataFrame(
        {name: values.set_axis(rows.index) for name, values in found.items()}, rows.index, copy=False
    )
    rows, attributes, estimates = merge_repeats(rows, attributes, estimates)

    if box:
        notes.append(f"Face boxes from {headers.listed(box.names)}.")
    if subject:
        notes.append(f"Subjects from {' and '.join(map(quoted, subject))}: {rows['subject'].nunique():,}.")
    else:
        notes.append(
            "No subjects are given, so the photos are treated as independent. "
            "If anyone is in several, the intervals are too narrow."
        )
    if merged := len(files) - len(rows):
        notes.append(f"Merged {counted(merged, 'row')} naming a file that was already listed.")
    return Labels(
        rows=rows,
        attributes=attributes,
        estimates=estimates.values,
        estimate_lows=estimates.lows,
        estimate_highs=estimates.highs,
        estimate_problems=estimates.problems,
        notes=notes + attribute_notes,
    )


def _rows(
    table: Table, files: list[str], ages: pd.DataFrame, subject: list[str], boxes: pd.Series | None
) -> pd.DataFrame:
    """`Labels.rows`, before repeats are merged."""
    index = pd.RangeIndex(len(files))
    subjects = read_subjects(*(table.columns[name] for name in subject)).to_numpy() if subject else None
    rows = pd.DataFrame({"file": files, "subject": subjects}, index, dtype=object)
    rows = rows.join(ages[["age_low", "age_high", "outcome", "reason"]].set_axis(index))
    rows["box"] = pd.Series([None] * len(files) if boxes is None else boxes.to_numpy(), dtype=object)
    if boxes is not None:
        # Tables that box every face in a photo write -1 for the people whose age they do not know.
        minus_one, blank = parse_age("-1"), parse_age("")
        rows.loc[rows["reason"] == minus_one.reason, ["outcome", "reason"]] = [blank.outcome, blank.reason]
    bad = rows["reason"][rows["outcome"] == "bad_label"]
    if len(bad) and rows["age_low"].isna().all():
        raise AuditError(
            f"No age could be read: {bad.iloc[0]}.", "Check the ages, and --age-column or --pattern if given."
        )
    return rows if boxes is None else without_faceless_ages(rows)
