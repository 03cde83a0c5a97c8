"""The commands that look closer at the photos: `describe`, `review` and `correct`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ageaudit.engine.text import counted
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import say, show

if TYPE_CHECKING:
    from ageaudit.engine.study import Study


@click.command(short_help="Add a flag of your own, described in words.")
@click.argument("name", required=False)
@click.argument("text", required=False)
@click.option("--cut", type=float, metavar="SCORE", help="Flag the faces that score above this.")
@click.option("--remove", is_flag=True, help="Remove the flag. It still counts as a test.")
@click.option("--drop-vectors", is_flag=True, help="Erase vectors and hashes, before sharing the study.")
@options.models
@options.study
@options.output
def describe(
    study: Study,
    name: str | None,
    text: str | None,
    cut: float | None,
    remove: bool,
    drop_vectors: bool,
    models: Path | None,
    form: str,
) -> None:
    """Add the flag appearance.NAME, from the vectors that `run --appearance` stored.

    TEXT completes "a photo of a child ...", as in: describe food "with food around the mouth".
    With NAME alone, shows the flag's best and borderline matches. With nothing, lists the described flags.
    """
    changes = text is not None or cut is not None
    needs_name = changes or remove
    if (changes and remove) or (needs_name and name is None) or (drop_vectors and name is not None):
        raise click.UsageError("Give NAME with TEXT, --cut or --remove; or give --drop-vectors alone.")
    if drop_vectors:
        vectors = counted(study.drop_vectors(), "vector")
        say(f"Erased {vectors}, and the photos' hashes. The next `run` makes them again.")
    elif name is None:
        show(study.table("descriptions"), form)
    elif remove:
        study.remove_description(name)
        say(f"The flag `{name}` is removed.")
    else:
        if changes:
            study.describe(name, text, cut=cut, models=models)
        show(study.table("matches", {"name": name}), form)


@click.command(short_help="List doubtful ages, near-copies and other faces.")
@click.option("--kind", type=click.Choice(["age_doubt", "near_copy", "other_face"]), help="Default: all.")
@options.study
@options.output
def review(study: Study, kind: str | None, form: str) -> None:
    """List what a person should look at. Nothing is dropped or changed.

    Ages are judged after `run --appearance`, by the study's other photos and never by a provider.
    """
    show(study.table("review", {"kind": kind}), form)


@click.command(short_help="Correct a photo's age or attributes.")
@click.argument("file", required=False)
@click.option("--age", metavar="N", help="Its true age.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="ATTRIBUTE=VALUE",
    help="Such as appearance.glasses=no. Repeatable.",
)
@click.option("--reason", metavar="TEXT", help="Why, for the record.")
@click.option("--box", metavar="BOX", help="Which face, where the photo has several labelled ones.")
@click.option("--undo", is_flag=True, help="Undo the photo's corrections.")
@options.study
@options.output
def correct(
    study: Study,
    file: str | None,
    age: str | None,
    settings: tuple[str, ...],
    reason: str | None,
    box: str | None,
    undo: bool,
    form: str,
) -> None:
    """Correct a photo's age or attributes, on record. With no FILE, lists the corrections.

    The label table is not touched, and the report counts the corrections.
    """
    changes = age is not None or bool(settings) or reason is not None
    if (undo and changes) or (file is None and (undo or changes or box)):
        raise click.UsageError("Give FILE with --age or --set and a --reason, or with --undo.")
    if file is None:
        show(study.table("corrections"), form)
    elif undo:
        say(f"The corrections of {study.undo_correction(file, box=box)} are undone.")
    else:
        name = study.correct(file, age=age, values=_values(settings), reason=reason or "", box=box)
        say(f"{name} is corrected. --undo takes that back.")


def _values(settings: tuple[str, ...]) -> dict[str, str]:
    values: dict[str, str] = {}
    for setting in settings:
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise click.UsageError(f"--set takes ATTRIBUTE=VALUE, and {setting!r} has no `=`.")
        if values.setdefault(name, value) != value:
            raise click.UsageError(f"--set gives {name!r} two values.")
    return values
