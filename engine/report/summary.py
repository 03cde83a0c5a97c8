"""The first page: what a manager needs, in plain words, and how far it can be trusted."""

from collections.abc import Iterable, Iterator

import pandas as pd

from ageaudit.engine.analysis.intervals import FEW_SUBJECTS
from ageaudit.engine.cells import is_missing, percent
from ageaudit.engine.report import left_out, stress
from ageaudit.engine.report.audit import Audit, Cohort
from ageaudit.engine.report.blocks import Blocks, Heading, Points, Text, Tiles
from ageaudit.engine.text import counted

MOST_NAMED = 4

Point = tuple[str, str]
Tile = tuple[str, str, str]


def section(audit: Audit) -> Blocks:
    yield Text(_scope(audit))
    status = left_out.stages(audit)
    for stage, _, count in status[status["outcome"] == "pending"].to_numpy().tolist():
        name = left_out.STAGES.get(stage, stage)
        yield Text(f"Incomplete: {name} has no result for {counted(count, 'photo')} of the study.", "warning")
    experiments = stress.results(audit)
    for provider in audit.providers:
        yield Heading(provider)
        accuracy = [audit.study.accuracy(**cohort.scope(provider)).iloc[0] for cohort in audit.cohorts]
        gate = audit.study.gate(legal_age=audit.legal_age, **audit.everyone.scope(provider)).iloc[0]
        errors = list(map(_error_tile, audit.cohorts, accuracy))
        yield Tiles([errors[0], *_gate_tiles(gate, audit.legal_age), *errors[1:]])
        points = [
            *_lean(audit.lead, accuracy[0]),
            *_threshold(audit, provider, gate),
            _drivers(audit, provider),
        ]
        if experiments:
            points += _experiment(audit, provider, experiments[0][0])
        yield Points(points)
    yield Heading("How far this goes")
    yield Points([("", limit) for limit in _limits(audit, status)])


def _fullest(accuracy: pd.DataFrame) -> pd.Series:
    return accuracy.iloc[int(accuracy["n"].argmax())]


def _scope(audit: Audit) -> str:
    row = _fullest(audit.overall)
    people = f" of {counted(row['subjects'], 'person', 'people')}" if row["subjects"] < row["n"] else ""
    count = audit.study.accuracy(**audit.lead.scope(row["provider"]))["n"].iloc[0]
    minors = (
        "None is" if audit.lead.name != "minors" else "All are" if count == row["n"] else f"{count:,} are"
    )
    chosen = [f"ages {audit.ages}"] * bool(audit.ages) + list(audit.where)
    return (
        f"Estimated ages were compared with known ones on {counted(row['n'], 'photo')}{people}. "
        f"{minors} of minors, known to be under {audit.legal_age}. "
        + (f"Only photos with {_listed(chosen)} are included. " if chosen else "")
        + "Ranges after a figure are 95% intervals."
    )


def _error_tile(cohort: Cohort, row: pd.Series) -> Tile:
    name = f"Average error, {cohort.name}"
    if not row["n"]:
        return name, "none", "no photo has an estimate"
    spread = "" if is_missing(row["mae_low"]) else f"{row['mae_low']:.1f} to {row['mae_high']:.1f}; "
    return (
        name,
        f"{'≥ ' * bool(row['lower_bound'])}{row['mae']:.1f} years",
        spread + counted(row["n"], "photo"),
    )


def _gate_tiles(gate: pd.Series, legal_age: int) -> Iterator[Tile]:
    for name, rate, count in (
        ("Minors taken for adults", "passed", "minors"),
        (f"Aged {legal_age - 1}, taken for adults", "oldest", "oldest"),
    ):
        if gate[count]:
            spread = f"{percent(gate[f'{rate}_low'])} to {percent(gate[f'{rate}_high'])}"
            yield name, percent(gate[f"{rate}_rate"]), f"{spread}; {counted(gate[count], 'photo')}"


def _lean(cohort: Cohort, row: pd.Series) -> Iterator[Point]:
    if not row["n"]:
        return
    text = f"Among {cohort.name}, {percent(row['within_3'])} of estimates are within three years."
    if row["bias_low"] > 0 or row["bias_high"] < 0:
        text += (
            f" On average they are {abs(row['bias']):.1f} years too {'old' if row['bias'] > 0 else 'young'}."
        )
    if row["no_estimate"]:
        text += f" There is no estimate for another {counted(row['no_estimate'], 'photo')}."
    yield "Accuracy.", text


def _threshold(audit: Audit, provider: str, gate: pd.Series) -> Iterator[Point]:
    if gate["minors"]:
        safe = audit.study.safe_threshold(legal_age=audit.legal_age, **audit.everyone.scope(provider))
        yield "As an age gate.", safe["sentence"].iloc[0]


def _drivers(audit: Audit, provider: str) -> Point:
    sentences, said = [], set[str]()
    for cohort in audit.cohorts:
        tests = audit.study.findings(**cohort.scope(provider))
        if tests.empty:
            continue
        names = [name for name in tests["attribute"][tests["leads"]].unique() if name not in said]
        if names:
            sentences.append(f"Among {cohort.name}, it {'also ' * bool(said)}goes with {_listed(names)}.")
        elif not sentences:
            unclear = (tests["verdict"] == "unclear").sum()
            doubt = f"; {unclear:,} of {counted(len(tests), 'test')} had too little evidence" * bool(unclear)
            sentences.append(f"Among {cohort.name}, no attribute is shown to go with it{doubt}.")
        said.update(names)
    return "The error.", " ".join(sentences) or "There are no attributes to relate it to."


def _experiment(audit: Audit, provider: str, cohort: Cohort) -> Iterator[Point]:
    borne = audit.study.tolerance(legal_age=audit.legal_age, **cohort.scope(provider))
    borne = borne.dropna(subset="tolerated")
    if borne.empty:
        return
    weakest = borne["factor"][borne["tolerated"] == 0]
    sentences = [
        f"Of {counted(len(borne), 'degradation')} tried on {cohort.name}, "
        f"{borne['breaks_at'].count() or 'none'} moved estimates by over a year or lost faces"
        + (f"; {_listed(weakest)} did so at the smallest dose." if len(weakest) else ".")
    ]
    for result, words in (("confirmed", "Confirmed as a cause"), ("not confirmed", "Not confirmed")):
        if len(names := borne["factor"][borne["experiment"] == result]):
            sentences.append(f"{words}: {_listed(names)}.")
    yield "By experiment.", " ".join(sentences)


def _limits(audit: Audit, status: pd.DataFrame) -> Iterator[str]:
    row = _fullest(audit.study.accuracy(**audit.lead.scope()))
    yield "The figures hold for photos like these. Other cameras, people or lighting can give other results."
    if row["subjects"] < 3 * FEW_SUBJECTS:
        yield f"The figures for {audit.lead.name} rest on only {counted(row['subjects'], 'subject')}."
    if (audit.overall["subjects"] == audit.overall["n"]).all():
        yield "Each photo is taken to show a different person. If some repeat, the intervals are too narrow."
    if audit.overall["lower_bound"].any():
        yield "Some ages are known only as ranges, so the true error is at least the one shown."
    read = status[status["stage"] == "ingest"]
    dropped = read["count"][read["outcome"] != "ok"].sum()
    dropped += status["count"][(status["stage"] == "measure") & (status["outcome"] == "many_faces")].sum()
    if dropped:
        total = counted(read["count"].sum(), "photo")
        yield f"{dropped:,} of the study's {total} could not be used. “What was left out” says why."


def _listed(names: Iterable[str]) -> str:
    *others, last = names
    if len(others) > MOST_NAMED:
        others, last = others[:MOST_NAMED], f"{len(others) + 1 - MOST_NAMED} others"
    return f"{', '.join(others)} and {last}" if others else last
