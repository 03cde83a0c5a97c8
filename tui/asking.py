"""The questions that any screen may put: changing the view, and where to write a file."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ageaudit.engine.analysis.filters import parse_condition
from ageaudit.engine.analysis.groups import SKIN_TONE
from ageaudit.engine.errors import AuditError
from ageaudit.engine.export import WRITERS
from ageaudit.engine.study import Study
from ageaudit.engine.text import counted, printable
from ageaudit.tui.background import off_thread
from ageaudit.tui.options import Cycle, Grouping, Option, Settings
from ageaudit.tui.screens.dialogs import Field, Form, Picker
from ageaudit.tui.view import View

if TYPE_CHECKING:
    from ageaudit.tui.screens.page import Page

NO_GROUPS = "no groups"
REPLACE = Field("Replace", False, "an existing file of that name")


def change(page: Page, option: Option) -> None:
    if isinstance(option, Cycle):
        stepped = option.stepped(page.desk.resolved(page.view), page.desk.providers)
        page.choose(replace(page.view, **{option.name: getattr(stepped, option.name)}))
    elif isinstance(option, Grouping):
        page.desk.attempt(_group(page, option))
    elif isinstance(option, Settings):
        page.app.push_screen(_settings(page.view, option), lambda view: page.choose(view) if view else None)


async def _group(page: Page, option: Grouping) -> None:
    table = await off_thread(page.view.study.attributes)
    meanings = dict(zip(table["attribute"], table["meaning"], strict=True))
    choices = [(NO_GROUPS, "Everyone together")] * option.optional + [("age", "Whole years")]
    choices += [(SKIN_TONE, "The study's thirds of skin.lightness")] * ("skin.lightness" in meanings)
    if name := await page.app.push_screen_wait(Picker("Group by", [*choices, *meanings.items()])):
        changes: dict[str, Any] = {option.name: None if name == NO_GROUPS else name}
        page.choose(replace(page.view, **changes))


def _settings(view: View, option: Settings) -> Form[View]:
    def typed(value: object) -> str:
        return (
            "; ".join(value)
            if isinstance(value, tuple)
            else ""
            if value is None
            else f"{value}".removesuffix(".0")
        )

    def accept(values: dict[str, str]) -> View:
        chosen = replace(view, **{name: one.read(values[name]) for name, one in option.settings.items()})
        for condition in {*chosen.where, *chosen.reject} - {*view.where, *view.reject}:
            parse_condition(condition, view.study.attributes()["attribute"].tolist())
        return chosen

    fields = {n: Field(one.label, typed(getattr(view, n)), one.example) for n, one in option.settings.items()}
    return Form(option.purpose, fields, accept)


def free_path(study: Study, values: dict[str, Any]) -> Path:
    """The form's file, if it may be written."""
    if not values["file"]:
        raise AuditError("Name a file.")
    path = study.output_path(values["file"])
    if os.path.lexists(path) and not values["replace"]:
        raise AuditError(f"{path} exists.", "Name another file, or tick Replace with Space.")
    return path


def export(page: Page, frame: pd.DataFrame) -> None:
    def write(values: dict[str, Any]) -> str:
        path = free_path(page.view.study, values)
        if not (writer := WRITERS.get(path.suffix.lower().lstrip("."))):
            raise AuditError("The name must end in .csv or .json.")
        try:
            with open(path, "w", encoding="utf-8", opener=_private) as file:
                file.writelines(writer(frame))
        except OSError as error:
            raise AuditError(f"{path} cannot be written: {error.strerror}.") from None
        return f"Wrote {counted(len(frame), 'row')} to {printable(path)}."

    fields = {"file": Field("File", f"{page.NAME.lower().replace(' ', '-')}.csv"), "replace": REPLACE}
    note = f"The {counted(len(frame), 'row')} listed, with every column, as .csv or .json."
    page.app.push_screen(Form("Export the table", fields, write, note), page.desk.tell)


def _private(path: str, mode: int) -> int:
    return os.open(path, mode, 0o600)
