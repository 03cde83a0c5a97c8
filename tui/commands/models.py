"""The `models` command: listing, downloading and adding model files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import printable
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import console, export, say

if TYPE_CHECKING:
    from ageaudit.engine.vision.models import ModelFile

APPEARANCE = "appearance"
_PREPARING = "Checking the appearance model and preparing its prompts, which takes a minute or two."


@click.command()
@click.argument(
    "action", type=click.Choice(["fetch", "add"]), required=False, metavar="[fetch [appearance] |"
)
@click.argument("files", nargs=-1, metavar="add FILE...]")
@options.models
@click.option("--db", hidden=True, expose_value=False)
@options.output
def models(action: str | None, files: tuple[str, ...], models: Path | None, form: str) -> None:
    """List, download or add the optional model files.

    `fetch` downloads the two that find and measure faces, and `fetch appearance` the image-text model,
    which is 815 MB. On a machine with no network, bring them and `add` them, or their folder.
    """
    if action == "add" and files:
        for given in files:
            _add(Path(given).expanduser(), models)
    elif action == "fetch" and files == (APPEARANCE,):
        _fetch_appearance(models)
    elif action == "fetch" and files:
        raise click.UsageError("Give `fetch` alone, or `fetch appearance`. A FILE goes with `add`.")
    elif action == "add" or files:
        raise click.UsageError("A FILE goes with `add`, and only with it.")
    elif action == "fetch":
        _fetch_face_models(models)
    else:
        _list(models, form)


def _add(given: Path, folder: Path | None) -> None:
    from ageaudit.engine.vision.appearance import files
    from ageaudit.engine.vision.models import MODEL_FILES, add

    inside: Sequence[Path] = [given / model.name for model in MODEL_FILES if (given / model.name).is_file()]
    appearance = files.found_in(given)
    for file in inside if inside or appearance else [given]:
        say(f"Added {add(file, folder)}.")
    if appearance:
        say(_PREPARING)
        say(f"Added {files.add(appearance, folder)}.")


def _fetch_appearance(folder: Path | None) -> None:
    from ageaudit.engine.vision.appearance import files

    files.require_extra()
    say(_PREPARING)
    say(f"{files.fetch(folder)} is ready. Licence: {files.LICENCE}.")


def _fetch_face_models(folder: Path | None) -> None:
    from ageaudit.engine.vision.models import MODEL_FILES, fetch

    failures = []
    for model in MODEL_FILES:
        try:
            say(f"{_present(model, folder) or fetch(model, folder)} is ready. Licence: {model.licence}.")
        except AuditError as error:
            failures.append(str(error))
    if failures:
        raise AuditError("\n".join(failures))


def _present(model: ModelFile, folder: Path | None) -> Path | None:
    from ageaudit.engine.vision.models import locate

    try:
        return locate(model, folder)
    except AuditError:  # A damaged copy is what fetching mends.
        return None


def _list(folder: Path | None, form: str) -> None:
    import pandas as pd

    from ageaudit.engine.vision.appearance import files
    from ageaudit.engine.vision.models import MODEL_FILES, locate

    found = [(one.name, locate(one, folder), one.purpose, one.licence, one.without) for one in MODEL_FILES]
    found.append((files.NAME, files.locate(folder), files.PURPOSE, files.LICENCE, files.WITHOUT))
    rows = [(name, path and str(path), *rest) for name, path, *rest in found]
    if not export(pd.DataFrame(rows, columns=["model", "path", "purpose", "licence", "without"]), form):
        for name, path, purpose, licence, without in found:
            console().print(f"{name} {purpose}", style="bold")
            state = f"Found at {printable(path)}." if path else f"Not found, so {without}."
            console().print(f"{state} Licence: {licence}.\n")
