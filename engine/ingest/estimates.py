"""Read ready-made estimates: one age or a band in a column, or the two ends of a range in a column each."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ageaudit.engine.attributes import is_estimate
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.ages import PER_YEAR, estimate_of_range, is_open_ended, parse_age, refuse_dates
from ageaudit.engine.ingest.cells import Floats, distinct, number, quoted
from ageaudit.engine.ingest.gate_answers import read_decisions, read_scores
from ageaudit.engine.ingest.scales import refuse_other_scales
from ageaudit.engine.ingest.table import Table


@dataclass(frozen=True)
class Estimates:
    """Each frame has a row for each row of the table, and a column for each estimate that was asked for."""

    values: pd.DataFrame  # in years, also for a range; or a score; or a decision as 1 or 0
    lows: pd.DataFrame  # this and `highs` have only the columns that hold ranges
    highs: pd.DataFrame
    problems: pd.DataFrame  # why a cell that was not blank gave no estimate


class _Cell(NamedTuple):
    low: float = math.nan
    high: float = math.nan
    problem: str | None = None


def estimate_columns(names: Sequence[str], wanted: str, gives: str = "age") -> list[str]:
    """The one column that an option names, or the two of `--estimate LOW,HIGH`."""
    if gives != "age":
        return [headers.named(names, wanted, f"--{gives}")]
    is_pair = wanted.count(",") == 1 and not headers.usual(names, [headers.key(wanted)])
    parts = [part.strip() for part in wanted.split(",")] if is_pair else [wanted]
    return [headers.named(names, part, "--estimate") for part in parts]


def read_estimates(
    table: Table, asked: Mapping[str, Sequence[str]], ages: Floats, gives: Mapping[str, str]
) -> Estimates:
    """`asked` gives the columns of each estimate, by the name that it gets in the result.

    `ages` are the true ages, where known. They help to tell whether a column is in years. `gives` says
    which of the names hold a `score` or a `decision`, and not an age.
    """
    values, lows, highs, problems = (pd.DataFrame(index=range(len(table.index))) for _ in range(4))
    for name, columns in asked.items():
        if gives.get(name, "age") != "age":
            values[name], problems[name] = _read_gate_answers(table, columns[0], gives[name])
            continue
        ends = [_read_column(table.columns[column], ages) for column in columns]
        cells = _paired(*ends) if len(ends) == 2 else ends[0]
        if cells["low"].isna().all():
            problem = next(iter(cells["problem"].dropna()), "it is blank")
            raise AuditError(
                f"Column {quoted(','.join(columns))} holds no estimates: {problem}.",
                "Give --estimate a column of ages in years, or the two ends of a range as LOW,HIGH.",
            )
        values[name], problems[name] = cells["low"], cells["problem"]
        is_range = cells["low"].notna() if len(ends) == 2 else cells["low"] < cells["high"]
        if is_range.any():
            ranges = cells[is_range]
            middles = map(estimate_of_range, ranges["low"].tolist(), ranges["high"].tolist())
            values.loc[is_range, name] = list(middles)
            lows[name], highs[name] = cells["low"].where(is_range), cells["high"].where(is_range)
    return Estimates(values, lows, highs, problems)


def _read_gate_answers(table: Table, column: str, gives: str) -> tuple[Floats, pd.Series]:
    cells = table.columns[column]
    answers, problems = read_decisions(cells) if gives == "decision" else read_scores(cells, table.decimal)
    if np.isnan(answers).all():
        raise AuditError(
            f"Column {quoted(column)} holds no {gives}s: {next(iter(problems.dropna()), 'it is blank')}.",
            "Give --decision a column of yes and no, or 1 and 0, and --score a column of numbers.",
        )
    return answers, problems.reset_index(drop=True)


def _read_column(column: pd.Series, ages: Floats) -> pd.DataFrame:
    """A column of estimates as the columns of `_Cell`."""
    unit = headers.stated_unit(str(column.name)) or "y"
    codes, texts = distinct(column, str)
    numbers = np.array(list(map(number, texts)))
    refuse_other_scales(str(column.name), numbers[codes], ages)
    # A negative whole number is a code for "no answer", in any unit.
    is_code = (numbers < 0) & (numbers == numbers.round())
    lows = numbers / PER_YEAR[unit]
    is_plain = np.array(list(map(is_estimate, lows.tolist()))) & ~is_code
    highs, problems = lows.copy(), np.full(len(texts), None, dtype=object)
    for at in np.flatnonzero(~is_plain):
        lows[at], highs[at], problems[at] = _parse(texts[at], unit)
    refuse_dates(column, (texts[at] for at in np.flatnonzero(pd.notna(problems))))
    _refuse_decisions(str(column.name), [texts[at] for at in np.flatnonzero(~np.isnan(lows))])
    return pd.DataFrame(
        {"low": lows[codes], "high": highs[codes], "problem": pd.Series(problems[codes], dtype=object)}
    )


def _parse(text: str, unit: str) -> _Cell:
    """A cell that is not simply a possible age: a band, a blank, an age with its unit, or a failure."""
    age = parse_age(text, unit)
    return _Cell(age.age_low, age.age_high, age.reason if age.outcome == "bad_label" else None)


def _refuse_decisions(header: str, answers: Sequence[str]) -> None:
    """Stop if the only answers are such as `under 18` and `18+`, which say nothing about years of error."""
    if answers and all(map(is_open_ended, answers)):
        raise AuditError(
            f"Column {quoted(header)} holds no ages, but only open-ended bands such as {quoted(answers[0])}.",
            "If they say who is old enough, give them as --decision COLUMN --over AGE.",
        )


def _paired(lower: pd.DataFrame, upper: pd.DataFrame) -> pd.DataFrame:
    """One range from the two columns that hold its ends."""
    low, high = lower["low"], upper["high"]
    problem = pd.Series(None, low.index, dtype=object)
    problem[low.isna() != high.isna()] = "only one end of the range is given"
    problem[low > high] = "the range is reversed"
    for end in (upper, lower):
        problem = problem.mask(end["problem"].notna(), end["problem"])
    is_sound = low <= high
    return pd.DataFrame({"low": low.where(is_sound), "high": high.where(is_sound), "problem": problem})
