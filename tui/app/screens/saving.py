"""What `w` writes: the table on screen, a figure, or the report."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from textual.app import App

from ageaudit.engine.errors import AuditError
from ageaudit.engine.study import Study
from ageaudit.engine.tables.documents import SUFFIXES, written
from ageaudit.engine.tables.shared.table import Table
from ageaudit.engine.text import counted, printable
from ageaudit.tui.app.screens import suggestions
from ageaudit.tui.app.screens.context import PageContext
from ageaudit.tui.app.screens.dialogs import Choice, Field, Form, FormValues, Picker
from ageaudit.tui.app.view import View

REPLACE = Field("Replace", False, "an existing file of that name")


@dataclass(frozen=True)
class Listed:
    """The rows that a page lists."""

    name: str
    table: Table | str
    description: str
    rows: Callable[[], pd.DataFrame]
    """It is called on a thread, once the file is known."""


async def write(context: PageContext, app: App[Any], view: View, listed: Listed | None) -> None:
    """Ask what to write, and where."""
    choices = [Choice("table", "This table", "CSV, JSON, Markdown or LaTeX")] if listed else []
    if not context.state.status.is_triage:
        choices.append(Choice("figure", "A figure", "One of the report's, as SVG, PNG or PDF"))
    choices.append(Choice("report", "The report", "One HTML page to hand in"))
    chosen = await app.push_screen_wait(Picker("Write", choices))
    if chosen == "report":
        context.write_report()
    elif chosen == "figure":
        context.write_figure()
    elif chosen and listed and (notice := await app.push_screen_wait(_table_form(view.study, listed))):
        app.notify(notice, markup=False)


def file_field(name: str) -> Field:
    return Field("File", name, suggest=suggestions.paths())


def writable_path(study: Study, values: FormValues) -> Path:
    """The path in a form's `file` field, if it may be written."""
    if not values["file"]:
        raise AuditError("Name a file.")
    path = study.output_path(values["file"])
    if os.path.lexists(path) and not values["replace"]:
        raise AuditError(f"{path} exists.", "Name another file, or tick Replace with Space.")
    return path


def _table_form(study: Study, listed: Listed) -> Form[str]:
    """The form's result says what was written."""

    def accept(values: FormValues) -> str:
        path = writable_path(study, values)
        if not (form := SUFFIXES.get(path.suffix.lower())):
            raise AuditError(f"The name must end in one of {', '.join(SUFFIXES)}.")
        frame = listed.rows()
        try:
            with open(path, "w", encoding="utf-8", opener=_open_for_owner_only) as file:
                file.writelines(written(listed.table, frame, form))
        except OSError as error:
            raise AuditError(f"{path} cannot be written: {error.strerror}.") from None
        return f"Wrote {counted(len(frame), 'row')} to {printable(path)}."

    fields = {"file": file_field(f"{listed.name.lower().replace(' ', '-')}.csv"), "replace": REPLACE}
    note = f"{listed.description}. A .csv or .json file has every column; .md and .tex are for papers."
    return Form("Write the table", fields, accept, note)


def _open_for_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
