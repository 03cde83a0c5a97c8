"""What can be started from any page. Each asks in a form, and commands then run detached."""

from __future__ import annotations

import shlex
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ageaudit.engine.demo.audit import demo_path
from ageaudit.engine.errors import AuditError
from ageaudit.engine.study import Study
from ageaudit.engine.vision.factors import FACTORS, doses
from ageaudit.tui.asking import REPLACE, free_path
from ageaudit.tui.background import off_thread
from ageaudit.tui.launch import Command, flags, resuming
from ageaudit.tui.options import whole
from ageaudit.tui.screens.correlations import Correlations
from ageaudit.tui.screens.dialogs import Confirm, Field, Form
from ageaudit.tui.screens.photos import Named

if TYPE_CHECKING:
    from ageaudit.tui.desk import Desk

Values = dict[str, Any]

_MORE = Field("More options", example="as on the command line, such as --workers 4")


async def _ask(
    desk: Desk, title: str, note: str, fields: Mapping[str, Field], command: Callable[[Values], Command]
) -> None:
    """What was typed is offered again, so that a refused command is mended and not retyped."""
    before = desk.typed.get(title, {})
    fields = {name: replace(field, value=before.get(name, field.value)) for name, field in fields.items()}

    def accept(values: Values) -> Any:
        desk.typed[title] = {name: value for name, value in values.items() if isinstance(value, str)}
        return desk.launch(command(values))

    desk.follow(await desk.app.push_screen_wait(Form(title, fields, accept, note)))


def _listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _existing(text: str) -> Path | None:
    path = Path(text).expanduser()
    if text and not path.exists():
        raise AuditError(f"There is nothing at {path.absolute()}.")
    return path if text else None


def _more(text: str) -> tuple[str, ...]:
    try:
        words = tuple(shlex.split(text))
    except ValueError as error:
        raise AuditError(f"The options cannot be read. {error}.") from None
    if "--allow-upload" in words:
        raise AuditError("Leave out --allow-upload.", "The app asks before any photo is sent.")
    if any(word.partition("=")[0] == "--db" for word in words):
        raise AuditError("Leave out --db.", "A job works on the study that is open.")
    return words


async def run(desk: Desk) -> None:
    def command(values: Values) -> Command:
        if not values["photos"] and not desk.view.study.exists():
            raise AuditError("Name the folder of photos.")
        chosen = flags(labels=_existing(values["labels"]), provider=_listed(values["providers"]))
        return Command("run", chosen + _more(values["more"]), _existing(values["photos"]))

    fields = {
        "photos": Field("Photo folder", example="it is only ever read"),
        "labels": Field("Labels", example="CSV or xlsx; none if the ages are in the paths"),
        "providers": Field("Providers", example="local, aws, azure, py:FILE.py:FUNCTION"),
        "more": _MORE,
    }
    note = "What you leave empty comes from the study. " * bool(desk.pulse.revision)
    await _ask(desk, "Audit photos", f"{note}Nothing is uploaded until you confirm it.", fields, command)


async def import_table(desk: Desk) -> None:
    def command(values: Values) -> Command:
        if not values["table"] or not values["estimates"]:
            raise AuditError("Name the table, and its columns of estimates.")
        chosen = flags(estimate=_listed(values["estimates"])) + _more(values["more"])
        return Command("import", chosen, _existing(values["table"]))

    fields = {
        "table": Field("Table", example="CSV or xlsx, with files, ages and estimates"),
        "estimates": Field("Estimates", example="column names, with commas between"),
        "more": replace(_MORE, example="as on the command line, such as --age-column years"),
    }
    await _ask(
        desk, "Import estimates", "Each column becomes a provider. No photos are needed.", fields, command
    )


async def stress(desk: Desk) -> None:
    def command(values: Values) -> Command:
        if not desk.view.study.specs():
            raise AuditError("Only a live provider can be asked again.", "This study has none.")
        doses(factors := _listed(values["factors"]))
        sample = whole(values["sample"]) if values["sample"] else None
        chosen = flags(factor=factors, sample=sample, provider=_listed(values["providers"]))
        return Command("stress", chosen + _more(values["more"]))

    fields = {
        "factors": Field("Factors", example="all, unless you list some"),
        "sample": Field("Photos", example="100, unless you give a number"),
        "providers": Field("Providers", example="all that can be asked again"),
        "more": replace(_MORE, example="as on the command line, such as --ages 0-17"),
    }
    note = f"Degrade a sample of the photos and ask again. The factors are {', '.join(FACTORS)}."
    await _ask(desk, "Stress the providers", note, fields, command)


async def report(desk: Desk) -> None:
    def command(values: Values) -> Command:
        chosen = flags(file_names=values["names"], photos=values["faces"], legal_age=desk.view.legal_age)
        return Command("report", chosen, free_path(desk.view.study, values))

    fields = {
        "file": Field("File", "audit.html"),
        "replace": REPLACE,
        "names": Field("File names", False, "include them"),
        "faces": Field("Photos", False, "include the faces with the largest errors"),
    }
    note = "One self-contained page on the whole study, whatever is filtered here. Space ticks a box."
    await _ask(desk, "Write the report", note, fields, command)


async def resume(desk: Desk) -> None:
    if not desk.pulse.jobs or desk.running:
        raise AuditError("There is no job to resume.")
    command = resuming(desk.pulse.jobs[0])
    # A study may come from someone else, so say whose code would run before it does.
    specs = await off_thread(desk.view.study.specs)
    code = "".join(f"\n{name} is the code at {spec[3:]}" for name, spec in specs.items() if spec[:3] == "py:")
    typed = shlex.join(["ageaudit", command.name, *command.flags])
    text = f"This does only what is still missing.\n\n{typed}\n{code}"
    if await desk.app.push_screen_wait(Confirm("Resume the job?", text, "Resume")):
        desk.follow(await off_thread(desk.launch, command))


async def find(desk: Desk) -> None:
    def identify(values: Values) -> str:
        return desk.view.study.photo(values["file"]).file

    form = Form(
        "Find a photo", {"file": Field("File", example="its name, or its path in the folder")}, identify
    )
    if file := await desk.app.push_screen_wait(form):
        desk.app.push_screen(Named(desk, file))


async def papers_table(desk: Desk) -> None:
    desk.view = replace(desk.view, ages="1-18", where=(), errors="high", method="pearson")
    desk.show(Correlations)


async def demo(desk: Desk) -> None:
    """The demo has a study of its own, in the user's cache."""

    def study() -> Study:
        demo_path().parent.mkdir(parents=True, exist_ok=True)
        return Study.open(demo_path())

    desk.view = replace(desk.view, study=await off_thread(study))
    desk.follow(await off_thread(desk.launch, Command("demo", ("--print",))))


TASKS: dict[str, tuple[str, Callable[[Desk], Awaitable[None]]]] = {
    "F": ("Find a photo by its name", find),
    "T": ("Show the paper's Table III: errors over 5, ages 1-18", papers_table),
    "N": ("Audit photos: start a new job", run),
    "I": ("Import a table of estimates", import_table),
    "S": ("Stress the providers", stress),
    "R": ("Write the report", report),
}
