"""Printing what `providers --try` found."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

from ageaudit.engine.errors import JobStopped
from ageaudit.engine.text import counted, printable
from ageaudit.tui.commands.output import console, export, say

if TYPE_CHECKING:
    from ageaudit.engine.study import Trial

MOST_LINES = 200


def show_trial(trial: Trial, form: str) -> None:
    """Print the reply and what was read from it. A failure then ends the program, as it would a job."""
    import pandas as pd

    if not export(pd.DataFrame([asdict(trial)]), form):
        if trial.reply is not None:
            _print_reply(trial, trial.reply)
        if trial.outcome != "failed":
            _print_answer(trial)
    if trial.outcome == "failed":
        raise JobStopped(f"`{trial.provider}` failed: {trial.reason}.", trial.advice or "")


def _print_reply(trial: Trial, body: str) -> None:
    import orjson

    out, request = console(), trial.request or {}
    size = f"{request['width']} x {request['height']} pixels, {counted(int(request['bytes']), 'byte')}"
    out.print(printable(f"Sent to {request['endpoint']}: {size}, encoding {request['encoding']}."))
    out.print(f"\nThe reply (HTTP {request.get('status', 200)})", style="bold")
    try:
        lines = orjson.dumps(orjson.loads(body), option=orjson.OPT_INDENT_2).decode().splitlines()
    except orjson.JSONDecodeError:
        lines = body.splitlines()
    for line in lines[:MOST_LINES]:
        out.print(printable(line))
    if len(lines) > MOST_LINES:
        say(f"These are only {MOST_LINES} of its {len(lines):,} lines. --format json gives them all.")
    out.print()


def _print_answer(trial: Trial) -> None:
    out, rows = console(), list(_rows(trial))
    out.print("What was read", style="bold")
    width = max(len(name) for name, _ in rows)
    for name, value in rows:
        out.print(printable(f"{name:{width}}  {value}"))


def _rows(trial: Trial) -> Iterator[tuple[str, str]]:
    yield "outcome", f"{trial.outcome}: {trial.reason}" if trial.reason else trial.outcome
    if trial.estimate is not None:
        yield "estimate", f"{trial.estimate:g} years"
    if trial.low is not None:
        yield "range", f"{trial.low:g} to {trial.high:g}"
    if trial.score is not None:
        yield "score", f"{trial.score:g} (higher means older)"
    if trial.decision is not None:
        age = "the legal age" if trial.over is None else f"{trial.over:g}"
        yield "decision", f"{age} or over" if trial.decision else f"under {age}"
    for name, value in trial.attributes.items():
        yield f"{trial.provider}.{name}", f"{value:g}" if isinstance(value, float) else str(value)
    if trial.seconds is not None:
        time = f"{trial.seconds * 1000:,.0f} ms"
        yield "response time", time if trial.request else f"{time}, which may include loading the model"
