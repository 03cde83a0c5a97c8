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
from ageaudit.engine.tables.shared.titles import spelled_out
from ageaudit.engine.text import capitalised, printable
from ageaudit.engine.vision.factors import FACTORS, doses
from ageaudit.tui.app.background import run_in_thread
from ageaudit.tui.app.options import filters_of, optional_whole_number
from ageaudit.tui.app.processes import Command, CommandProcess, as_flags, resume_command
from ageaudit.tui.app.screens import suggestions
from ageaudit.tui.app.screens.dialogs import Choice, Confirm, Field, Form, FormValues, Picker
from ageaudit.tui.app.screens.saving import REPLACE, file_field, writable_path
from ageaudit.tui.app.state import AppState, read_status
from ageaudit.tui.app.view import View

JobForm = Callable[[App[AuditError], AppState], Awaitable[CommandProcess | None]]

_TABLE_PATHS = suggestions.paths(*suggestions.TABLES)
_PROVIDER_EXAMPLES = "reference, api:FILE.toml, hf:MODEL, py:FILE.py:NAME"
_UPLOAD_NOTE = "No photo is uploaded until you confirm it. A model named hf:OWNER/NAME is downloaded."
_FROM_OUTSIDE = {"py": "the code at", "api": "the service described in", "hf": "the model"}
_ASKED_AGAIN = ("replace", "names", "faces")
"""The boxes that overwrite or disclose something, which no form remembers."""


async def _ask(
    app: App[AuditError],
    state: AppState,
    title: str,
    note: str,
    fields: Mapping[str, Field],
    start: Callable[[FormValues], CommandProcess],
) -> CommandProcess | None:
    """The form opens with what was last typed into it, so that a refused command need not be retyped."""

    def accept(values: FormValues) -> CommandProcess:
        state.form_values[title] = {name: value for name, value in values.items() if name not in _ASKED_AGAIN}
        return start(values)

    before = state.form_values.get(title, {})
    fields = {name: replace(field, value=before.get(name, field.value)) for name, field in fields.items()}
    return await app.push_screen_wait(Form(title, fields, accept, note))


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


def _command(name: str, flags: tuple[str, ...], values: FormValues, target: str = "") -> Command:
    """With the path in the field `target`, and More options. The two flags that the app adds are refused."""
    try:
        words = tuple(shlex.split(values["more"]))
    except ValueError as error:
        raise AuditError(f"The options cannot be read. {error}.") from None
    if "--allow-upload" in words:
        raise AuditError("Leave out --allow-upload.", "The app asks before any photo is sent.")
    if any(word.partition("=")[0] == "--db" for word in words):
        raise AuditError("Leave out --db.", "A job works on the study that is open.")
    return Command(name, flags + words, _existing_path(values.get(target, "")))


async def start_run(app: App[AuditError], state: AppState) -> CommandProcess | None:
    def start(values: FormValues) -> CommandProcess:
        if not values["photos"] and not state.view.study.exists():
            raise AuditError("Name the folder of photos.")
        flags = as_flags(
            labels=_existing_path(values["labels"]),
            provider=_split_commas(values["providers"]),
            appearance=values["appearance"],
        )
        return state.start(_command("run", flags, values, "photos"))

    fields = {
        "photos": Field("Photo folder", example="it is only ever read", suggest=suggestions.paths()),
        "labels": Field(
            "Labels",
            example="a table of ages; none if the paths hold them",
            suggest=_TABLE_PATHS,
        ),
        "providers": Field("Providers", example=_PROVIDER_EXAMPLES, suggest=suggestions.providers),
        "appearance": Field("Appearance", False, "also see glasses, facial hair, make-up and more"),
        "more": _more_options_field("--workers 4"),
    }
    note = f"{_UPLOAD_NOTE} Space ticks a box."
    if state.status.revision:
        note = f"What you leave empty comes from the study. {note}"
    return await _ask(app, state, "Audit photos", note, fields, start)


async def start_import(app: App[AuditError], state: AppState) -> CommandProcess | None:
    def start(values: FormValues) -> CommandProcess:
        estimates, decisions, scores = (
            _split_commas(values[name]) for name in ("estimates", "decisions", "scores")
        )
        low_and_high = _split_commas(values["range"])
        if len(low_and_high) not in (0, 2):
            raise AuditError("A range takes two columns.", "Name its low end and then its high end.")
        if low_and_high:
            estimates.append(",".join(low_and_high))
        if not values["table"] or not (estimates or decisions or scores):
            raise AuditError("Name the table, and its columns of estimates, decisions or scores.")
        if (decisions or scores) and not values["over"]:
            raise AuditError("Give the age that the decisions or scores are about.")
        flags = as_flags(estimate=estimates, decision=decisions, score=scores, over=values["over"])
        return state.start(_command("import", flags, values, "table"))

    columns = suggestions.columns("table")
    fields = {
        "table": Field("Table", example="CSV, workbook, JSON or Parquet", suggest=_TABLE_PATHS),
        "estimates": Field("Estimates", example="columns of ages, with commas between", suggest=columns),
        "range": Field("Range", example="two columns: the low end, the high end", suggest=columns),
        "decisions": Field("Decisions", example="columns where yes means old enough", suggest=columns),
        "scores": Field("Scores", example="columns where higher means older", suggest=columns),
        "over": Field("Over", example="the age that those two are about, such as 18"),
        "more": _more_options_field("--age-column years"),
    }
    note = "Each column becomes a provider. No photos are needed."
    return await _ask(app, state, "Import answers", note, fields, start)


async def start_stress(app: App[AuditError], state: AppState) -> CommandProcess | None:
    def start(values: FormValues) -> CommandProcess:
        if not state.view.study.specs():
            raise AuditError("Only a live provider can be asked again.", "This study has none.")
        factors = _split_commas(values["factors"])
        doses(factors)  # Refuses an unknown factor while the form is still open.
        sample = optional_whole_number(values["sample"])
        flags = as_flags(factor=factors, sample=sample, provider=_split_commas(values["providers"]))
        return state.start(_command("stress", flags, values))

    # No field starts with a value, since the same option under More options would then be a repeat.
    fields = {
        "factors": Field(
            "Factors", example="all, unless you list some", suggest=suggestions.listed(FACTORS.keys)
        ),
        "sample": Field("Photos", example="100, unless you give a number"),
        "providers": Field(
            "Providers",
            example="all that can be asked again",
            suggest=suggestions.listed(state.view.study.specs),
        ),
        "more": _more_options_field("--ages 0-17"),
    }
    note = "Degrade a sample of the photos, and ask again."
    return await _ask(app, state, "Stress the providers", note, fields, start)


async def start_triage(app: App[AuditError], state: AppState) -> CommandProcess | None:
    """A triage has a case file of its own, which the app then switches to."""

    def start(values: FormValues) -> CommandProcess:
        if not values["case"]:
            raise AuditError("Name the case file.")
        case = Study.open(Path(values["case"]).expanduser())
        if case.exists() and not read_status(case).is_triage:
            raise AuditError(f"{case.path} is an audit.", "A triage needs a case file of its own.")
        if not case.exists() and not (values["photos"] and values["provider"]):
            raise AuditError("Name the folder of photos, and the provider.")
        flags = as_flags(provider=values["provider"], audit=_existing_path(values["audit"]))
        return state.start(_command("triage", flags, values, "photos"), case)

    here = str(state.view.study.path)
    is_audit = state.status.has_answers and not state.status.is_triage
    studies = suggestions.paths(".db")
    fields = {
        "photos": Field("Photo folder", example="it is only ever read", suggest=suggestions.paths()),
        "provider": Field("Provider", example=_PROVIDER_EXAMPLES, suggest=suggestions.providers),
        "audit": Field("Audit", here if is_audit else "", "a study of that provider on known ages", studies),
        "case": Field("Case file", here if state.status.is_triage else "case.db", suggest=studies),
        "more": _more_options_field("--miss-rate 0.01"),
    }
    note = f"Rank faces of unknown age, youngest first. Without an audit there is no verdict. {_UPLOAD_NOTE}"
    return await _ask(app, state, "Triage photos", note, fields, start)


async def start_case_report(app: App[AuditError], state: AppState) -> CommandProcess | None:
    def start(values: FormValues) -> CommandProcess:
        path = writable_path(state.view.study, values)
        return state.start(Command("queue", as_flags(report=path, file_names=values["names"])))

    fields = {
        "file": file_field("case.html"),
        "replace": REPLACE,
        "names": Field("File names", False, "include them"),
    }
    note = "One short page for the case file. Space ticks a box."
    return await _ask(app, state, "Write the case report", note, fields, start)


async def start_report(app: App[AuditError], state: AppState) -> CommandProcess | None:
    def start(values: FormValues) -> CommandProcess:
        view, path = state.with_providers(state.view), writable_path(state.view.study, values)
        flags = as_flags(file_names=values["names"], photos=values["faces"], **_judged_by(view))
        return state.start(Command("report", flags, path))

    fields = {
        "file": file_field("audit.html"),
        "replace": REPLACE,
        "names": Field("File names", False, "include them, with exclusion reasons and labels"),
        "faces": Field("Photos", False, "include the faces with the largest errors"),
    }
    note = "One self-contained page on the whole study, whatever is filtered here. Space ticks a box."
    return await _ask(app, state, "Write the report", note, fields, start)


def _judged_by(view: View) -> dict[str, object]:
    """A criteria file brings its own legal age and threshold."""
    return {"criteria": _existing_path(view.criteria_file)} if view.criteria else view.gate


async def start_figure(app: App[AuditError], state: AppState) -> CommandProcess | None:
    view = state.with_providers(state.view)
    figures = await run_in_thread(view.study.figures)
    choices = [Choice(name, capitalised(spelled_out(name)), about) for name, about in figures.items()]
    name = await app.push_screen_wait(Picker("Which figure?", choices))
    if name is None:
        return None

    def accept(values: FormValues) -> CommandProcess:
        path = writable_path(view.study, values)
        provider = None if values["all"] else view.provider
        flags = as_flags(provider=provider, ages=view.ages, where=view.where, **_judged_by(view))
        return state.start(Command("figure", flags, words=(name, str(path))))

    fields = {
        "file": file_field(f"{name}.svg"),
        "all": Field("All providers", False, "where the figure has room for several"),
        "replace": REPLACE,
    }
    only = f", on only {' and '.join(filters_of(view))}" if filters_of(view) else ""
    note = printable(f"It shows {view.provider}{only}. The name ends in .svg, .png or .pdf.")
    return await app.push_screen_wait(Form("Write the figure", fields, accept, note))


async def start_describe(app: App[AuditError], state: AppState) -> CommandProcess | None:
    """The text model loads in a process of its own, which gives its memory back and cannot hold up keys."""

    def start(values: FormValues) -> CommandProcess:
        if not values["name"] or not values["text"]:
            raise AuditError("Give the flag a name and a description.")
        latest_run = next((job.options for job in state.status.jobs if job.kind == "run"), {})
        flags = as_flags(models=latest_run.get("models"), format="csv")  # With CSV, it logs only errors.
        return state.start(Command("describe", flags, words=(values["name"], values["text"])))

    fields = {
        "name": Field("Name", example="small letters, digits and _, such as food"),
        "text": Field("A child…", example="with food around the mouth"),
    }
    note = (
        "Add a yes or no of your own, after a run with Appearance. No photo is opened. Each description "
        "that you try counts as a test."
    )
    return await _ask(app, state, "Describe a flag", note, fields, start)


async def start_demo(app: App[AuditError], state: AppState) -> CommandProcess:
    """The demo asks nothing. It switches the app to a study of its own, in the user's cache."""

    def open_study() -> Study:
        demo_path().parent.mkdir(parents=True, exist_ok=True)
        return Study.open(demo_path())

    return await run_in_thread(state.start, Command("demo", ("--print",)), await run_in_thread(open_study))


async def resume_job(app: App[AuditError], state: AppState) -> CommandProcess | None:
    job = state.status.latest_job
    if job is None or state.running:
        raise AuditError("There is no job to resume.")
    command = resume_command(job)
    command_line = shlex.join(["ageaudit", command.name, *command.flags])
    text = f"This does only what is still missing.\n\n{command_line}\n"
    # A study may come from someone else, so say whose code would run before it does.
    for name, spec in (await run_in_thread(state.view.study.specs)).items():
        kind, _, place = spec.partition(":")
        if kind in _FROM_OUTSIDE:
            text += f"\n{name} is {_FROM_OUTSIDE[kind]} {place}"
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
