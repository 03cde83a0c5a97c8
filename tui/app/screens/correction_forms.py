"""The dialogs that exclude a photo or correct its age or an attribute, and that undo either."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import pandas as pd
from textual.app import App

from ageaudit.engine.cells import Row, plain
from ageaudit.engine.errors import AuditError
from ageaudit.engine.records import Revision
from ageaudit.engine.study import Study
from ageaudit.engine.tables.shared.catalogue import APPEARANCE, is_rough, levels_of
from ageaudit.engine.tables.shared.rough import marked_value
from ageaudit.engine.tables.shared.titles import attribute_title, distinct_titles
from ageaudit.engine.text import printable
from ageaudit.tui.app.background import run_in_thread
from ageaudit.tui.app.screens.dialogs import Choice, Confirm, Field, Form, FormValues, Picker
from ageaudit.tui.app.screens.photo_detail import AGE, age_text
from ageaudit.tui.app.state import Face
from ageaudit.tui.app.table_model import records_of


@lru_cache(maxsize=1)
def _corrections(study: Study, revision: Revision) -> pd.DataFrame:
    """Kept until the study changes, since every photo's detail needs them and listing them can be slow."""
    return study.corrections()


def corrections_of(study: Study, face: Face) -> dict[str, Row]:
    """The face's rows of `Study.corrections`, by attribute. This reads the study."""
    (file, box), made = face, _corrections(study, study.revision())
    rows = records_of(made[made["file"] == file])
    return {row["attribute"]: row for row in rows if box is None or row["box"] == box}


async def correct(app: App[Any], study: Study, face: Face, attributes: Iterable[str]) -> str | None:
    """Ask what to correct, and then for its value and a reason. Returns what was corrected.

    `attributes` are the study's, so that a label that this photo lacks can be given too.
    """
    present = await run_in_thread(_present_values, study, face, attributes)
    titles = distinct_titles(present)
    choices = [
        # The title of a rough attribute already has the mark.
        Choice(name, titles[name], value if is_rough(name) else marked_value(name, value))
        for name, value in present.items()
    ]
    name = await app.push_screen_wait(Picker("What is to be corrected?", choices))
    return await app.push_screen_wait(_form(study, face, name, present[name])) if name else None


def _present_values(study: Study, face: Face, attributes: Iterable[str]) -> dict[str, str]:
    """All that can be corrected, with the likeliest first. What a provider reported cannot be."""
    photo = study.photo(face[0], box=face[1])
    reported = tuple(f"{provider}." for provider in study.versions()["name"])
    names = sorted(
        {name for name in (*attributes, *photo.attributes) if not name.startswith(reported)},
        key=lambda name: (not name.startswith(("label.", APPEARANCE)), name),
    )
    return {AGE: age_text(photo)} | {name: plain(photo.attributes.get(name)) or "unknown" for name in names}


def _form(study: Study, face: Face, name: str, present: str) -> Form[str]:
    file, box = face

    def accept(values: FormValues) -> str:
        if not values["value"] or not values["reason"]:
            raise AuditError("A correction needs a value and a reason.")
        if name == AGE:
            study.correct(file, box=box, age=values["value"], reason=values["reason"])
        else:
            study.correct(file, box=box, values={name: values["value"]}, reason=values["reason"])
        return name

    note = (
        f"In {printable(file)}, “{attribute_title(name)}” is now {present}. Your label table is not "
        "touched. The report counts corrections, and leaves the reason out unless you ask it for file names."
    )
    fields = {
        "value": Field("True value", example=_example(name, present)),
        "reason": Field("Reason", example="for the record"),
    }
    return Form("Correct the photo", fields, accept, note)


def _example(name: str, present: str) -> str:
    if name == AGE:
        return "years, such as 7; or 18 months"
    return "yes or no" if present in ("yes", "no") else " ".join(levels_of(name))


async def undo(app: App[Any], study: Study, faces: Iterable[Face | None]) -> str | None:
    """Undo the exclusion, or else the corrections, of the first of these faces that has any.

    Returns what to tell the user, or None if they cancel.
    """
    for file, box in filter(None, faces):
        if (await run_in_thread(study.photo, file, box=box)).outcome == "excluded":
            await run_in_thread(study.undo_exclusion, file)
            return f"{printable(file)} counts again."
        if made := await run_in_thread(corrections_of, study, (file, box)):
            lines = [
                f"{attribute_title(name)} = {plain(row['value'])}: {row['reason']}"
                for name, row in made.items()
            ]
            text = "\n".join([f"{file} goes back to what was labelled or measured.", *lines])
            if not await app.push_screen_wait(Confirm("Undo the photo's corrections?", text, "Undo")):
                return None
            await run_in_thread(study.undo_correction, file, box=box)
            return f"The corrections of {printable(file)} are undone."
    raise AuditError("There is nothing to undo.", "On Photos, o lists those that are left out or corrected.")


def exclusion_form(study: Study, file: str) -> Form[str]:
    def exclude(values: FormValues) -> str:
        if not values["reason"]:
            raise AuditError("An exclusion needs a reason.")
        return study.exclude(file, reason=values["reason"])

    note = (
        f"{printable(file)} and its copies leave every analysis and upload. The file is not touched. "
        "The report leaves the reason out, unless you ask it for file names."
    )
    return Form("Exclude the photo", {"reason": Field("Reason", example="for the record")}, exclude, note)
