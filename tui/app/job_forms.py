"""The forms that start a command. Each returns the command's process, or None if the user cancels."""

import shlex
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from pathlib import Path

from textual.app import App

from ageaudit.engine.demo.audit import demo_path
from ageaudit.engine.errors import AuditError
from ageaudit.engine.records import Job
from ageaudit.engine.study import Study
from ageaudit.engine.vision.factors import FACTORS, doses
from ageaudit.tui.app.background import run_in_thread
from ageaudit.tui.app.options import parse_whole_number
from ageaudit.tui.app.processes import Command, CommandProcess, as_flags, resume_command
from ageaudit.tui.app.screens.dialogs import Confirm, Field, Form, FormValues
from ageaudit.tui.app.screens.forms import REPLACE, writable_path
from ageaudit.tui.app.state import AppState

JobForm = Callable[[App[AuditError], AppState], Awaitable[CommandProcess | None]]

_ASKED_AGAIN = ("replace", "names", "faces")
"""The boxes that overwrite or disclose something, which no form remembers."""


def _command_form(
    state: AppState,
    title: str,
    note: str,
    fields: Mapping[str, Field],
    build_command: Callable[[FormValues], Command],
) -> Form[CommandProcess]:
    """The form opens with what was last typed into it, so that a refused command need not be retyped."""
    before = state.form_values.get(title, {})
    fields = {name: replace(field, value=before.get(name, field.value)) for name, field in fields.items()}

    def accept(values: FormValues) -> CommandProcess:
        state.form_values[title] = {name: value for name, value in values.items() if name not in _ASKED_AGAIN}
        return state.start(build_command(values))

    return Form(title, fields, accept, note)


def _split_commas(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _existing_path(text: str) -> Path | None:
    if not text:
        return None
    path = Path(text).expanduser()
    if not path.exists():
        raise AuditError(f"There is nothing at {path.absolute()}.")
    return path


def _more_options_field(example: str) -> Field:
    return Field("More options", example=f"as on the command line, such as {example}")


def _parse_more_options(text: str) -> tuple[str, ...]:
    """The flags typed under More options. The two that the app itself adds are refused."""
    try:
        words = tuple(shlex.split(text))
    except ValueError as error:
        raise AuditError(f"The options cannot be read. {error}.") from None
    if "--allow-upload" in words:
        raise AuditError("Leave out --allow-upload.", "The app asks before any photo is sent.")
    if any(word.partition("=")[0] == "--db" for word in words):
        raise AuditError("Leave out --db.", "A job works on the study that is open.")
    return words


async def start_run(app: App[AuditError], state: AppState) -> CommandProcess | None:
    def command(values: FormValues) -> Command:
        if not values["photos"] and not state.view.study.exists():
            raise AuditError("Name the folder of photos.")
        flags = as_flags(
            labels=_existing_path(values["labels"]),
            provider=_split_commas(values["providers"]),
            appearance=values["appearance"],
        )
        return Command("run", flags + _parse_more_options(values["more"]), _existing_path(values["photos"]))

    fields = {
        "photos": Field("Photo folder", example="it is only ever read"),
        "labels": Field("Labels", example="CSV, workbook, JSON or Parquet; none if ages are in paths"),
        "providers": Field("Providers", example="reference, local, aws, azure, py:FILE.py:FUNCTION"),
        "appearance": Field("Appearance", False, "also see glasses, facial hair, make-up and more"),
        "more": _more_options_field("--workers 4"),
    }
    note = "Nothing is uploaded until you confirm it. Space ticks a box."
    if state.status.revision:
        note = f"What you leave empty comes from the study. {note}"
    return await app.push_screen_wait(_command_form(state, "Audit photos", note, fields, command))


async def start_import(app: App[AuditError], state: AppState) -> CommandProcess | None:
    def command(values: FormValues) -> Command:
        if not values["table"] or not values["estimates"]:
            raise AuditError("Name the table, and its columns of estimates.")
        flags = as_flags(estimate=_split_commas(values["estimates"]))
        return Command("import", flags + _parse_more_options(values["more"]), _existing_path(values["table"]))

    fields = {
        "table": Field("Table", example="CSV, workbook, JSON or Parquet, with the estimates"),
        "estimates": Field("Estimates", example="column names, with commas between"),
        "more": _more_options_field("--age-column years"),
    }
    note = "Each column becomes a provider. No photos are needed."
    return await app.push_screen_wait(_command_form(state, "Import estimates", note, fields, command))


async def start_stress(app: App[AuditError], state: AppState) -> CommandProcess | None:
    def command(values: FormValues) -> Command:
        if not state.view.study.specs():
            raise AuditError("Only a live provider can be asked again.", "This study has none.")
        factors = _split_commas(values["factors"])
        doses(factors)  # Refuses an unknown factor while the form is still open.
        sample = parse_whole_number(values["sample"]) if values["sample"] else None
        flags = as_flags(factor=factors, sample=sample, provider=_split_commas(values["providers"]))
        return Command("stress", flags + _parse_more_options(values["more"]))

    # No field starts with a value, since the same option under More options would then be a repeat.
    fields = {
        "factors": Field("Factors", example="all, unless you list some"),
        "sample": Field("Photos", example="100, unless you give a number"),
        "providers": Field("Providers", example="all that can be asked again"),
        "more": _more_options_field("--ages 0-17"),
    }
    note = f"Degrade a sample of the photos and ask again. The factors are {', '.join(FACTORS)}."
    return await app.push_screen_wait(_command_form(state, "Stress the providers", note, fields, command))


async def start_report(app: App[AuditError], state: AppState) -> CommandProcess | None:
    def command(values: FormValues) -> Command:
        flags = as_flags(file_names=values["names"], photos=values["faces"], legal_age=state.view.legal_age)
        return Command("report", flags, writable_path(state.view.study, values))

    fields = {
        "file": Field("File", "audit.html"),
        "replace": REPLACE,
        "names": Field("File names", False, "include them, with exclusion reasons and labels"),
        "faces": Field("Photos", False, "include the faces with the largest errors"),
    }
    note = "One self-contained page on the whole study, whatever is filtered here. Space ticks a box."
    return await app.push_screen_wait(_command_form(state, "Write the report", note, fields, command))


async def start_describe(app: App[AuditError], state: AppState) -> CommandProcess | None:
    """The text model loads in a process of its own, which gives its memory back and cannot hold up keys."""

    def command(values: FormValues) -> Command:
        if not values["name"] or not values["text"]:
            raise AuditError("Give the flag a name and a description.")
        latest_run = next((job.options for job in state.status.jobs if job.kind == "run"), {})
        flags = as_flags(models=latest_run.get("models"), format="csv")  # With CSV, it logs only errors.
        return Command("describe", flags, words=(values["name"], values["text"]))

    fields = {
        "name": Field("Name", example="small letters, digits and _, such as food"),
        "text": Field("A child…", example="with food around the mouth"),
    }
    note = (
        "Add the flag appearance.NAME, after a run with Appearance. No photo is opened. Each description "
        "that you try counts as a test."
    )
    return await app.push_screen_wait(_command_form(state, "Describe a flag", note, fields, command))


async def start_demo(app: App[AuditError], state: AppState) -> CommandProcess:
    """The demo asks nothing. It switches the app to a study of its own, in the user's cache."""

    def open_study() -> Study:
        demo_path().parent.mkdir(parents=True, exist_ok=True)
        return Study.open(demo_path())

    state.view = replace(state.view, study=await run_in_thread(open_study))
    return await run_in_thread(state.start, Command("demo", ("--print",)))


async def resume_job(app: App[AuditError], state: AppState) -> CommandProcess | None:
    job = state.status.latest_job
    if job is None or state.running:
        raise AuditError("There is no job to resume.")
    command = resume_command(job)
    command_line = shlex.join(["ageaudit", command.name, *command.flags])
    text = f"This does only what is still missing.\n\n{command_line}\n"
    # A study may come from someone else, so say whose code would run before it does.
    for name, spec in (await run_in_thread(state.view.study.specs)).items():
        if spec.startswith("py:"):
            text += f"\n{name} is the code at {spec.removeprefix('py:')}"
    if not await app.push_screen_wait(Confirm("Resume the job?", text, "Resume")):
        return None
    return await run_in_thread(state.start, command)


async def confirm_upload(
    app: App[AuditError], state: AppState, command: Command, job: Job
) -> CommandProcess | None:
    """Ask for the consent that the command's job stopped for, and run the command again with it."""
    if not await app.push_screen_wait(Confirm("Upload photos?", job.message or "", "Upload")):
        return None
    return await run_in_thread(state.start, replace(command, flags=(*command.flags, "--allow-upload")))
