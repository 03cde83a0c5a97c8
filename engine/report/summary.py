"""The first page: what a manager needs, in plain words, and how far it can be trusted."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

from ageaudit.engine.analysis.groups import SKIN_THIRDS, SKIN_TONE
from ageaudit.engine.analysis.intervals import FEW_SUBJECTS
from ageaudit.engine.cells import is_missing, percent, years
from ageaudit.engine.report import gate, left_out, stress
from ageaudit.engine.report.audit import Audit, Cohort
from ageaudit.engine.report.blocks import Blocks, Heading, Points, Text, Tiles
from ageaudit.engine.text import counted
from ageaudit.engine.vision.factors import FACTORS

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
        rates = audit.study.gate(legal_age=audit.legal_age, **audit.everyone.scope(provider)).iloc[0]
        errors = list(map(_error_tile, audit.cohorts, accuracy))
        yield Tiles([errors[0], *_gate_tiles(rates, audit.legal_age), *errors[1:]])
        points = [
            *_lean(audit.lead, accuracy[0]),
            *_skin_tone(audit, provider),
            *_threshold(audit, provider, rates),
            _drivers(audit, provider),
        ]
        if experiments:
            points += _experiment(audit, provider, *experiments[0])
        yield Points(points)
    yield from _comparisons(audit)
    yield from gate.passed_by_age(audit)
    yield Heading("Limits")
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
    chosen = [f"ages {audit.ages}"] * audit.narrows_ages + list(audit.where)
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


def _gate_tiles(rates: pd.Series, legal_age: int) -> Iterator[Tile]:
    for name, rate, count in (
        ("Minors taken for adults", "passed", "minors"),
        (f"Aged {legal_age - 1}, taken for adults", "oldest", "oldest"),
    ):
        if rates[count]:
            spread = f"{percent(rates[f'{rate}_low'])} to {percent(rates[f'{rate}_high'])}"
            yield name, percent(rates[f"{rate}_rate"]), f"{spread}; {counted(rates[count], 'photo')}"


def _lean(cohort: Cohort, row: pd.Series) -> Iterator[Point]:
    if not row["n"]:
        return
    text = f"Among {cohort.name}, {percent(row['within_3'])} of estimates are within three years"
    text += " of the labelled age or range." if row["lower_bound"] else "."
    if row["bias_low"] > 0 or row["bias_high"] < 0:
        text += (
            f" On average they are {abs(row['bias']):.1f} years too {'old' if row['bias'] > 0 else 'young'}."
        )
    if row["no_estimate"]:
        text += f" There is no estimate for another {counted(row['no_estimate'], 'photo')}."
    yield "Accuracy.", text


def _skin_tone(audit: Audit, provider: str) -> Iterator[Point]:
    groups = audit.study.accuracy(by=SKIN_TONE, **audit.lead.scope(provider)).set_index("group")
    ends = groups.reindex([SKIN_THIRDS[0], SKIN_THIRDS[-1]])
    if (ends["subjects"] >= FEW_SUBJECTS).all():
        dark, light = (
            f"{row['mae']:.1f} years ({row['mae_low']:.1f} to {row['mae_high']:.1f})"
            for _, row in ends.iterrows()
        )
        yield (
            "Skin tone.",
            (
                f"Among {audit.lead.name}, the average error is {dark} for the darkest third of faces and "
                f"{light} for the lightest. Lighting and age may differ between them too."
            ),
        )


def _threshold(audit: Audit, provider: str, rates: pd.Series) -> Iterator[Point]:
    if rates["minors"]:
        safe = audit.study.safe_threshold(legal_age=audit.legal_age, **audit.everyone.scope(provider))
        yield "As an age gate.", safe["sentence"].iloc[0]


def _drivers(audit: Audit, provider: str) -> Point:
    sentences, said = [], set[str]()
    for cohort in audit.cohorts:
        tests = audit.study.findings(**cohort.scope(provider))
        if tests.empty:
            continue
        # What a provider says of a photo may be a symptom of its mistake, so it is not offered as a reason.
        leads = tests["attribute"][tests["leads"] & ~tests["own"]]
        names = [name for name in leads.map(audit.conceal).map(_in_words) if name not in said]
        if names:
            also = "also " * bool(said)
            sentences.append(f"Among {cohort.name}, the error {also}goes with {_listed(names)}.")
        elif not sentences:
            unclear = (tests["verdict"] == "unclear").sum()
            doubt = f"; {unclear:,} of {counted(len(tests), 'test')} had too little evidence" * bool(unclear)
            sentences.append(
                f"Among {cohort.name}, nothing about the photos is shown to go with the error{doubt}."
            )
        said.update(names)
    return "Findings.", " ".join(sentences) or "There are no attributes to relate the error to."


def _experiment(audit: Audit, provider: str, cohort: Cohort, curves: pd.DataFrame) -> Iterator[Point]:
    borne = audit.study.tolerance(legal_age=audit.legal_age, **cohort.scope(provider))
    borne = borne.dropna(subset="tolerated")
    if borne.empty:
        return
    own = curves[curves["provider"] == provider]
    weakest = borne["factor"][borne["tolerated"] == 0]
    sentences = [
        f"Of {counted(len(borne), 'degradation')} tried on {counted(own['asked'].max(), 'photo')} of "
        f"{cohort.name}, "
        f"{borne['breaks_at'].count() or 'none'} moved estimates by over a year or lost faces"
        + (f"; {_listed(map(_in_words, weakest))} did so at the smallest dose." if len(weakest) else ".")
    ]
    for result, words in (("confirmed", "Confirmed as a cause"), ("not confirmed", "Not confirmed")):
        if len(names := borne["factor"][borne["experiment"] == result]):
            sentences.append(f"{words}: {_listed(map(_in_words, names))}.")
    worst = own.iloc[int(own["crossed"].argmax())]
    if worst["crossed"]:
        sentences.append(
            f"At worst ({_in_words(worst['factor'])}, {FACTORS[worst['factor']].amount(worst['dose'])}), "
            f"minors were pushed to {audit.legal_age} or over in {worst['crossed']:,} of "
            f"{counted(worst['minors'], 'photo')}."
        )
    yield "By experiment.", " ".join(sentences)


def _comparisons(audit: Audit) -> Blocks:
    first, *others = audit.providers
    sentences = []
    for other in others:
        row = audit.study.compare(first, other, **audit.lead.selection).iloc[-1]
        if row["better"] in ("a", "b"):
            better, worse = (first, other) if row["better"] == "a" else (other, first)
            gap = f"{years(abs(row['mae_difference']))} years"
            sentences.append(f"The average error of {better} is {gap} lower than that of {worse}.")
        elif row["n"]:
            sentences.append(f"Neither {first} nor {other} is shown to be more accurate.")
    if sentences:
        yield Heading(f"Compared on the same photos, {audit.lead.name}")
        yield Text(" ".join(sentences))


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
    total = counted(read["count"].sum(), "photo")
    if excluded := read["count"][read["outcome"] == "excluded"].sum():
        yield f"The auditor chose to exclude {excluded:,} of the study's {total}. “Provenance” says why."
    dropped = read["count"][~read["outcome"].isin(["ok", "excluded"])].sum()
    dropped += status["count"][(status["stage"] == "measure") & (status["outcome"] == "many_faces")].sum()
    if dropped:
        yield f"{dropped:,} of the study's {total} could not be used. “What was left out” says why."


def _in_words(name: str) -> str:
    """`face.eyes_open` as `eyes open`. All measures of skin are one thing to a reader."""
    if name.startswith("skin."):
        return "apparent skin tone"
    return re.sub(r"^(face|label)\.|_|(?<=^image)\.", " ", name).strip()


def _listed(names: Iterable[str]) -> str:
    *others, last = dict.fromkeys(names)
    if len(others) > MOST_NAMED:
        others, last = others[:MOST_NAMED], f"{len(others) + 1 - MOST_NAMED} others"
    return f"{', '.join(others)} and {last}" if others else last
