"""What a job prints when it ends: what was counted, how the providers did, and what to type next."""

import shlex
from collections import Counter
from collections.abc import Hashable
from pathlib import Path

import pandas as pd
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ageaudit.engine.cases.answers import ANSWER_COLUMNS
from ageaudit.engine.errors import AuditError
from ageaudit.engine.export import records
from ageaudit.engine.study import Study
from ageaudit.engine.synthetic import NOTICE, is_demo
from ageaudit.engine.tables.shared.titles import in_words
from ageaudit.engine.text import counted, printable
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import console

_STYLES = {"good": "bold green", "bad": "bold red", "warning": "yellow", "plain": ""}


def print_summary(study: Study) -> None:
    out = console()
    if is_demo(study):
        out.print(NOTICE, style="bold yellow")
    status, retired = study.status(), study.versions().query("not current")["name"]
    if _print_unlabelled(out, study, status):
        return
    _counts(out, status[~status["stage"].isin(retired)])
    if not is_demo(study) and (advice := study.appearance_advice()):
        out.print(advice, style="dim")
    try:
        providers = study.providers()
    except AuditError as error:
        providers = []
        out.print(error.message)
    for provider in providers:
        out.print(f"\n{printable(provider)}", style="bold")
        _provider(out, study.overview(provider=provider))
    steps = (
        {
            "": "browse from each number to its photos",
            " findings": "what goes with the error",
            " gate": "minors passed and adults challenged",
            " report audit.html": "a report to hand in",
        }
        if providers
        else {" run --provider local": "ask an estimator", " photos --format csv": "every measure"}
    )
    _print_next(out, study, steps)


def _print_unlabelled(out: Console, study: Study, status: pd.DataFrame) -> bool:
    """The whole summary of a study whose photos were measured and have no ages. False for any other study.

    The status cannot tell this, since its later stages cover only the photos that have an age.
    """
    outcomes = set(status.loc[status["stage"] == "ingest", "outcome"])
    if "ok" in outcomes or "unlabelled" not in outcomes:
        return False
    total, filled = 0, Counter[Hashable]()
    for part in study.photos_in_parts():
        total += len(part)
        filled.update(dict(part.count().items()))
    if not filled["image.width"]:
        return False
    out.print(f"Measured {filled['image.width']:,} of {counted(total, 'photo')}")
    for name in study.versions().query("current")["name"]:
        answered = sum(filled[f"{name}.{column}"] for column in ANSWER_COLUMNS.values())
        out.print(f"{printable(name)} answered {answered:,} of {counted(total, 'photo')}")
    out.print("No photo has a usable age, so there are no errors to audit.")
    steps = {" photos --format csv": "every measure and answer", " run PHOTOS --labels ages.csv": "add ages"}
    _print_next(out, study, steps)
    return True


def _print_next(out: Console, study: Study, steps: dict[str, str]) -> None:
    out.print("\nNext", style="bold")
    is_default = study.path == options.default_db().resolve()
    suffix = "" if is_default else f" --db {shlex.quote(printable(_nearby(study.path)))}"
    for command, purpose in steps.items():
        out.print(Text.assemble(f"  ageaudit{command}{suffix}  ", (f"# {purpose}", "dim")), soft_wrap=True)


def print_sentences(table: pd.DataFrame, *, named: bool = False) -> None:
    """A table's plain sentences, under each provider's name if there are several."""
    out = console()
    said = table[table["sentence"].notna()]
    for provider, part in said.groupby("provider", sort=False):
        out.print(
            f"\n{printable(provider)}" if named or table["provider"].nunique() > 1 else "", style="bold"
        )
        for sentence in part["sentence"].unique():
            _line(out, f"- {in_words(sentence)}")


def _nearby(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _line(out: Console, text: str, style: str = "") -> None:
    """Indented, and wrapped under its own first word if it starts with a dash."""
    line = Table.grid()
    bullet = "- " if text.startswith("- ") else ""
    line.add_row(f"  {bullet}", Text(printable(text.removeprefix(bullet)), style))
    out.print(line)


def _counts(out: Console, status: pd.DataFrame) -> None:
    for stage, rows in status.groupby("stage", sort=False):
        counts = dict(zip(rows["outcome"], rows["count"].tolist(), strict=True))
        ok, total = counts.pop("ok", 0), sum(rows["count"].tolist())
        rest = ", ".join(f"{count:,} {outcome.replace('_', ' ')}" for outcome, count in counts.items())
        name = {"ingest": "Counted", "measure": "Measured"}.get(str(stage), f"{printable(stage)} answered")
        out.print(
            Text.assemble(f"{name} {ok:,} of {counted(total, 'photo')}", (rest and f" ({rest})", "yellow"))
        )
    if (status["outcome"] != "ok").any():
        retry = " `run --retry-failed` tries failures again." if "failed" in set(status["outcome"]) else ""
        out.print(f"`ageaudit status --left-out` lists the others, with reasons.{retry}", style="dim")


def _provider(out: Console, lines: pd.DataFrame) -> None:
    for line in records(lines[lines["topic"] != "next"]):
        if line["topic"] == "finding":
            _line(out, f"- {in_words(line['sentence'])}")
        else:
            _line(out, in_words(line["sentence"]), _STYLES[line["tone"]])
