"""The forms that any page may open: its settings, the grouping, finding a photo, and exporting."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ageaudit.engine.cases.filters import parse_condition
from ageaudit.engine.cases.groups import SKIN_TONE
from ageaudit.engine.errors import AuditError
from ageaudit.engine.export import WRITERS
from ageaudit.engine.study import Study
from ageaudit.engine.tables.shared.catalogue import is_rough
from ageaudit.engine.text import counted, printable
from ageaudit.tui.app.options import FormOption, GroupingOption
from ageaudit.tui.app.screens.dialogs import Field, Form, FormValues
from ageaudit.tui.app.view import View

NO_GROUPS = "no groups"
REPLACE = Field("Replace", False, "an existing file of that name")


def grouping_choices(study: Study, option: GroupingOption) -> list[tuple[str, str]]:
    """The name and meaning of everything that a table can be grouped by. This reads the study."""
    attributes = study.attributes()
    meanings = dict(zip(attributes["attribute"], attributes["meaning"], strict=True))
    choices = [(NO_GROUPS, "Everyone together")] if option.optional else []
    choices.append(("age", "Whole years"))
    if "skin.lightness" in meanings:
        choices.append(
            (SKIN_TONE, "How light the skin appears in the photo, which also follows the lighting")
        )
    # A long meaning is cut off, so its mark comes first.
    return choices + [
        (name, f"(rough) {text}" if is_rough(name) else text) for name, text in meanings.items()
    ]


def settings_form(view: View, option: FormOption) -> Form[View]:
    """Its result is the view with the new settings."""

    def accept(values: FormValues) -> View:
        changes = {name: setting.parse(values[name]) for name, setting in option.settings.items()}
        chosen = replace(view, **changes)
        # Check new conditions now, so that a mistake shows in the form, where it can be mended.
        for condition in {*chosen.where, *chosen.reject} - {*view.where, *view.reject}:
            parse_condition(condition, view.study.attributes()["attribute"].tolist())
        return chosen

    fields = {
        name: Field(setting.label, _as_text(getattr(view, name)), setting.example)
        for name, setting in option.settings.items()
    }
    return Form(option.purpose, fields, accept)


def _as_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, tuple):
        return "; ".join(value)
    return str(value).removesuffix(".0")


def find_photo_form(study: Study) -> Form[str]:
    """Its result is the photo's name in the study."""
    fields = {"file": Field("File", example="its name, or its path in the folder")}
    return Form("Find a photo", fields, lambda values: study.photo(values["file"]).file)


def writable_path(study: Study, values: FormValues) -> Path:
    """The path in a form's `file` field, if it may be written."""
    if not values["file"]:
        raise AuditError("Name a file.")
    path = study.output_path(values["file"])
    if os.path.lexists(path) and not values["replace"]:
        raise AuditError(f"{path} exists.", "Name another file, or tick Replace with Space.")
    return path


def export_form(study: Study, name: str, description: str, rows: Callable[[], pd.DataFrame]) -> Form[str]:
    """`rows` is called on a thread, once the file is known. The form's result says what was written."""

    def write(values: FormValues) -> str:
        path = writable_path(study, values)
        if not (writer := WRITERS.get(path.suffix.lower().lstrip("."))):
            raise AuditError("The name must end in .csv or .json.")
        frame = rows()
        try:
            with open(path, "w", encoding="utf-8", opener=_open_for_owner_only) as file:
                file.writelines(writer(frame))
        except OSError as error:
            raise AuditError(f"{path} cannot be written: {error.strerror}.") from None
        return f"Wrote {counted(len(frame), 'row')} to {printable(path)}."

    fields = {"file": Field("File", f"{name.lower().replace(' ', '-')}.csv"), "replace": REPLACE}
    return Form("Export the table", fields, write, f"{description}, with every column, as .csv or .json.")


def _open_for_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
