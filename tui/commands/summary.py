"""What a job prints when it ends: what was counted, how the providers did, and what to type next."""

import shlex
from pathlib import Path

import pandas as pd
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ageaudit.engine.cases.frame import answered, counted_subjects
from ageaudit.engine.cases.seen_before import SEEN_BEFORE
from ageaudit.engine.cells import is_missing, plain, signed, years
from ageaudit.engine.demo.audit import NOTICE, is_demo
from ageaudit.engine.errors import AuditError
from ageaudit.engine.study import MINORS, Study
from ageaudit.engine.text import counted, printable
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import console, say

INDEPENDENT = "Photos without an id are taken as independent. If people repeat, give subject ids."
MOST_FINDINGS = 4
MOST_CORRELATIONS = 3


def print_summary(study: Study) -> None:
    out = console()
    if is_demo(study):
        out.print(NOTICE, style="bold yellow")
    status, retired = study.status(), study.versions().query("not current")["name"]
    _counts(out, status[~status["stage"].isin(retired)])
    try:
        providers = study.providers()
    except AuditError as error:
        providers = []
        out.print(error.message)
    for provider in providers:
        out.print(f"\n{printable(provider)}", style="bold")
        _provider(out, study, provider)
    out.print("\nNext", style="bold")
    is_default = study.path == options.default_db().resolve()
    suffix = "" if is_default else f" --db {shlex.quote(printable(_nearby(study.path)))}"
    steps = (
        {
            "": "browse from each number to its photos",
            " findings": "what drives the error",
            " correlations --errors high": "the paper's tables",
            " gate": "minors passed and adults challenged",
            " report audit.html": "a report to hand in",
        }
        if providers
        else {" run --provider local": "ask an estimator", " photos --format csv": "every measure"}
    )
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
            _line(out, f"- {sentence}")


def warn_if_seen_before(table: pd.DataFrame, *, name: str = "provider", flag: str = "seen_before") -> None:
    """Name each of the table's providers that seems to have memorised the photos."""
    for provider in table.loc[table[flag], name].unique():
        say(f"{provider}: {SEEN_BEFORE}", "bold yellow")


def note_missing_ids(study: Study, table: pd.DataFrame) -> None:
    """Say so if any of the table's providers was asked about photos that have no subject id."""
    if any(not study.cases(name, attributes=[])["has_subject"].all() for name in table["provider"].unique()):
        say(INDEPENDENT, "dim")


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
        rest = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())
        name = {"ingest": "Counted", "measure": "Measured"}.get(str(stage), f"{printable(stage)} answered")
        out.print(
            Text.assemble(f"{name} {ok:,} of {counted(total, 'photo')}", (rest and f" ({rest})", "yellow"))
        )
    if (status["outcome"] != "ok").any():
        retry = " `run --retry-failed` tries failures again." if "failed" in set(status["outcome"]) else ""
        out.print(f"`ageaudit status --left-out` lists the others, with reasons.{retry}", style="dim")


def _provider(out: Console, study: Study, provider: str) -> None:
    everyone = study.accuracy(provider=provider).iloc[0]
    minors = study.accuracy(provider=provider, ages=MINORS).iloc[0]
    groups = {"Minors": (MINORS, minors)} if minors["n"] or minors["no_estimate"] else {}
    if minors["n"] < everyone["n"] or not groups:
        groups["All ages" if groups else "All ages (no minors)"] = (None, everyone)  # type: ignore[assignment]
    if everyone["seen_before"]:
        _line(out, SEEN_BEFORE, "bold yellow")
    for title, (ages, accuracy) in groups.items():
        has_subject = answered(study.cases(provider, attributes=[], ages=ages))["has_subject"]
        _line(out, f"{title}: {_accuracy(accuracy, has_subject)}", "bold")
        tested = study.findings(provider=provider, ages=ages)
        leads = tested[tested["leads"]]
        for sentence in leads["sentence"].head(MOST_FINDINGS):
            _line(out, f"- {sentence}")
        if len(leads) > MOST_FINDINGS:
            _line(out, f"- And {len(leads) - MOST_FINDINGS} more.")
        if leads.empty and len(tested):
            unclear = int((tested["verdict"] == "unclear").sum())
            _line(out, f"- No finding: of {counted(len(tested), 'test')}, {unclear:,} unclear.")
    cells = study.correlations(provider=provider).dropna(subset="r")
    ranked = cells.assign(size=-cells["r"].abs()).sort_values(["fragile", "size"], kind="stable")
    strongest = [
        f"{cell.attribute} at {'all ages' if cell.age == 'all' else f'age {cell.age}'} "
        f"(r {signed(cell.r)}, n {plain(cell.n)}{', fragile' if cell.fragile else ''})"  # type: ignore[arg-type]
        for cell in ranked.head(MOST_CORRELATIONS).itertuples()
    ]
    if strongest:
        _line(out, f"Strongest correlations, uncorrected: {'; '.join(strongest)}.", "dim")


def _accuracy(row: pd.Series, has_subject: pd.Series) -> str:
    if not row["n"]:
        return "no estimates"
    text = f"MAE {'at least ' if row['lower_bound'] else ''}{years(row['mae'])} years"
    if not is_missing(row["mae_low"]) and not is_missing(row["mae_high"]):
        text += f" ({years(row['mae_low'])} to {years(row['mae_high'])})"
    if not is_missing(row["bias"]):
        text += f", bias {signed(row['bias'])}"
    people = f" of {counted_subjects(row['subjects'], has_subject)}" if row["subjects"] < row["n"] else ""
    silent = f", and {row['no_estimate']:,} with no estimate" if row["no_estimate"] else ""
    return f"{text}; {counted(row['n'], 'photo')}{people}{silent}"
