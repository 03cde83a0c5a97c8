"""The commands of a triage: `triage` runs the job, `queue` lists it, and `judge` records a judgement."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ageaudit.engine.jobs.options import JobOptions, Watcher
from ageaudit.engine.text import printable
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import console, export, print_rows, say

if TYPE_CHECKING:
    from ageaudit.engine.records import Progress
    from ageaudit.engine.triage.case_file import CaseFile

ROWS_SHOWN = 50
YOUNGEST_FOLLOWED = 10
FOLLOW_SECONDS = 2

_case_file = click.option(
    "--db", type=options.PATH, metavar="FILE", help="The case file. Default: AGEAUDIT_DB, else study.db."
)


def _open(db: Path | None) -> CaseFile:
    from ageaudit.engine.triage.case_file import CaseFile

    return CaseFile.open(options.study_path(db))


@click.command(short_help="Rank the faces in photos of unknown age, youngest first.")
@click.argument("photos", type=options.PATH, required=False)
@click.option("--provider", metavar="[NAME=]SPEC", help="The estimator, as for `run`.")
@click.option("--audit", metavar="FILE", help="A study of that estimator on known ages. It is only read.")
@click.option(
    "--miss-rate",
    type=options.SHARE,
    metavar="SHARE",
    help="The share of minors, at any one age, that may be called adult. At first, 0.05.",
)
@click.option("--legal-age", type=click.IntRange(1, 120), help="The age of adulthood. At first, 18.")
@options.job
@_case_file
@options.output
def triage(
    photos: Path | None,
    provider: str | None,
    audit: str | None,
    miss_rate: float | None,
    legal_age: int | None,
    job: JobOptions,
    db: Path | None,
    form: str,
) -> None:
    """Find every face in a folder, ask its age, and list the faces youngest first.

    With an audit, each face gets the ages that it could be, and a verdict. Run again, it does only what is
    missing, and whatever is not named comes from the case file. A new rule or audit asks no provider again.
    """
    from ageaudit.tui.commands.progress import watching

    case = _open(db)
    with watching() as display:
        case.triage(
            photos,
            provider=provider,
            audit=audit,
            miss_rate=miss_rate,
            legal_age=legal_age,
            options=job,
            watcher=_Youngest(case, display),
        )
    _show(case, form)


@click.command(short_help="List a triage's rows, or write its report.")
@click.option(
    "--verdict",
    type=click.Choice(["minor", "possible_minor", "no_estimate", "adult"]),
    help="Only the rows with this verdict.",
)
@click.option("--judged/--unjudged", default=None, help="Only the rows that have been judged, or have not.")
@click.option(
    "--limit", type=options.COUNT, metavar="N", help=f"Only the first rows. A table shows {ROWS_SHOWN}."
)
@click.option("--report", type=options.PATH, metavar="FILE.html", help="Write the case's report instead.")
@click.option("--file-names", is_flag=True, help="Put paths, and the files judged minor, in the report.")
@_case_file
@options.output
def queue(
    verdict: str | None,
    judged: bool | None,
    limit: int | None,
    report: Path | None,
    file_names: bool,
    db: Path | None,
    form: str,
) -> None:
    """List the faces of a triage youngest first, and the files with none. It works while the job runs.

    The faces called adult come last, after the faces and files that have no estimate.
    """
    if report is None:
        if file_names:
            raise click.UsageError("--file-names is for --report.")
        _show(_open(db), form, verdict=verdict, judged=judged, limit=limit)
    elif verdict or limit or judged is not None:
        raise click.UsageError("A report covers the whole case. Leave out --verdict, --limit and the like.")
    else:
        say(f"Wrote {_open(db).report(report, file_names=file_names)}.")


@click.command(short_help="Record your own judgement of a face in a triage.")
@click.argument("file")
@click.argument("judgement", type=click.Choice(["minor", "adult", "unsure", "nobody"]), required=False)
@click.option("--face", type=options.COUNT, metavar="N", help="Which face, if the file has several.")
@click.option("--undo", is_flag=True, help="Take the judgement back.")
@_case_file
def judge(file: str, judgement: str | None, face: int | None, undo: bool, db: Path | None) -> None:
    """Record your own judgement of a row of the queue, with your user name and the time.

    It holds for the file's exact copies too. It changes no verdict, and is never used as a true age.
    """
    if undo == bool(judgement):
        raise click.UsageError("Give either a judgement or --undo.")
    if judgement:
        case = _open(db)
        case.judge(file, judgement, face=face)
        if face is None and len(case.queue(file=printable(file))) > 1:
            say(f"Judged {judgement}: the frames or pages that were not searched. For a face, give --face.")
        else:
            say(f"Judged {judgement}.")
    else:
        _open(db).undo_judgement(file, face=face)
        say("The judgement is undone.")


def _show(
    case: CaseFile,
    form: str,
    *,
    verdict: str | None = None,
    judged: bool | None = None,
    limit: int | None = None,
) -> None:
    from ageaudit.engine.triage.queue import QueueTable

    summary = case.summary()
    if form != "table":
        export(case.queue(verdict=verdict, judged=judged, limit=limit), form, QueueTable())
    else:
        most = limit or ROWS_SHOWN
        rows = case.queue(verdict=verdict, judged=judged, limit=most + 1)
        console().print("\n".join(filter(None, [summary.faces_sentence, summary.files_sentence])) + "\n")
        print_rows(QueueTable(), rows.head(most))
        if len(rows) > most:
            say(f"These are the first {most:,} rows. `ageaudit queue --format csv` gives them all.", "dim")
        for note in summary.notes():
            say(note, "dim")
    for warning in summary.warnings():
        say(warning, "bold yellow")


class _Youngest(Watcher):
    """Passes everything on, and names each face as it becomes one of the youngest found so far."""

    def __init__(self, case: CaseFile, display: Watcher) -> None:
        self._case, self._display = case, display
        self._named: set[tuple[str, int]] = set()
        self._next_look = 0.0

    def note(self, text: str) -> None:
        self._display.note(text)

    def warn(self, text: str) -> None:
        self._display.warn(text)

    def progress(self, stages: Sequence[Progress]) -> None:
        from ageaudit.engine.triage.backlog import FILES

        self._display.progress(stages)
        has_answers = any(stage.done for stage in stages if stage.stage != FILES)
        is_working = any(stage.done < stage.total for stage in stages)
        if has_answers and is_working and time.monotonic() >= self._next_look:
            self._name_youngest()
            self._next_look = time.monotonic() + FOLLOW_SECONDS

    def _name_youngest(self) -> None:
        from ageaudit.engine.export import records
        from ageaudit.engine.triage.queue import answer_text

        for row in records(self._case.queue(limit=YOUNGEST_FOLLOWED)):
            if row["outcome"] == "ok" and (row["file"], row["face"]) not in self._named:
                if not self._named:
                    self.note("The youngest faces so far, as they are found:")
                self._named.add((row["file"], row["face"]))
                self.note(f"  {printable(row['file'])}, face {row['face']}: {answer_text(row)}")
