"""The first page: what a manager needs, in plain words, and how far it can be trusted."""

from collections.abc import Iterable, Iterator

import pandas as pd

from ageaudit.engine.cases.groups import MISSING
from ageaudit.engine.cells import Row, percent, years
from ageaudit.engine.export import records
from ageaudit.engine.report import gate, left_out, stress
from ageaudit.engine.report.appearance import NOT_MEASURED
from ageaudit.engine.report.audit import Audit, Cohort
from ageaudit.engine.report.blocks import Blocks, Heading, Points, Text, Tiles
from ageaudit.engine.stats.intervals import FEW_SUBJECTS
from ageaudit.engine.tables.accuracy import mae_bounds, mae_figure
from ageaudit.engine.tables.shared.catalogue import title_of
from ageaudit.engine.tables.tolerance import MOST_LOST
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
    for warning in audit.study.table("status").warnings:
        yield Text(warning.text, "warning")
    experiments = stress.results(audit)
    for provider in audit.providers:
        yield Heading(provider)
        results = [audit.study.table("accuracy", **cohort.scope(provider)) for cohort in audit.cohorts]
        for warning in results[0].warnings:
            yield Text(warning.text, "warning")
        accuracy = [next(records(result.rows)) for result in results]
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
    cases = audit.answered(audit.everyone, row["provider"])
    sentences = [f"Estimated ages were compared with known ones on {_photos_and_people(cases)}."]
    minors = len(audit.answered(audit.lead, row["provider"])) if audit.lead.name == "minors" else 0
    if not minors:
        how_many = "None is"
    elif minors == len(cases):
        how_many = "All are"
    else:
        how_many = f"{counted(minors, 'photo')} {'is' if minors == 1 else 'are'}"
    sentences.append(f"{how_many} of minors, known to be under {audit.legal_age}.")
    chosen = audit.conditions(audit.where)
    if audit.narrows_ages:
        chosen.insert(0, f"ages {audit.ages}")
    if chosen:
        sentences.append(f"Only photos with {_listed(chosen)} are included.")
    return " ".join([*sentences, "Ranges after a figure are 95% intervals."])


def _photos_and_people(cases: pd.DataFrame) -> str:
    """Such as `40 photos of 12 people`. Photos with no subject id are not counted as people."""
    known = cases[cases["has_subject"]]
    photos, people = counted(len(cases), "photo"), counted(known["subject"].nunique(), "person", "people")
    if known.empty:
        return photos
    if len(known) == len(cases):
        return f"{photos} of {people}"
    return f"{photos} ({len(known):,} of {people}, and {len(cases) - len(known):,} with no subject id)"


def _error_tile(cohort: Cohort, row: Row) -> Tile:
    name = f"Average error, {cohort.name}"
    if not row["n"]:
        return name, "none", "no photo has an estimate"
    return name, mae_figure(row), "; ".join(filter(None, [mae_bounds(row), counted(row["n"], "photo")]))


def _gate_tiles(rates: pd.Series, legal_age: int) -> Iterator[Tile]:
    for name, rate, count in (
        ("Minors taken for adults", "passed", "minors"),
        (f"Aged {legal_age - 1}, taken for adults", "oldest", "oldest"),
    ):
        if rates[count]:
            spread = f"{percent(rates[f'{rate}_low'])} to {percent(rates[f'{rate}_high'])}"
            yield name, percent(rates[f"{rate}_rate"]), f"{spread}; {counted(rates[count], 'photo')}"


def _lean(cohort: Cohort, row: Row) -> Iterator[Point]:
    if not row["n"]:
        return
    text = f"Among {cohort.name}, {percent(row['within_3'])} of estimates are within three years"
    text += " of the labelled age or range." if row["lower_bound"] else "."
    if (row["bias_low"] or 0) > 0 or (row["bias_high"] or 0) < 0:
        direction = "old" if row["bias"] > 0 else "young"
        text += f" On average they are {years(abs(row['bias']))} years too {direction}."
    if row["no_estimate"]:
        text += f" There is no estimate for another {counted(row['no_estimate'], 'photo')}."
    yield "Accuracy.", text


def _skin_tone(audit: Audit, provider: str) -> Iterator[Point]:
    """Only from a label: how light a face appears in a photo says as much about the lighting."""
    label = audit.skin_tone_label
    if label is None:
        return
    groups = audit.study.accuracy(by=label, **audit.lead.scope(provider))
    groups = groups[groups["group"] != MISSING]
    firm = groups[groups["subjects"] >= FEW_SUBJECTS].sort_values("mae")
    start = f"Among {audit.lead.name}, by {label},"
    if len(firm) < 2:
        yield "Skin tone.", f"{start} fewer than two groups are large enough to compare."
        return
    lowest, highest = (
        f"{mae_figure(row)} ({mae_bounds(row)}) for “{row['group']}”" for row in records(firm.iloc[[0, -1]])
    )
    text = f"{start} the average error runs from {lowest} to {highest}. The groups may differ in age too."
    if len(firm) < len(groups):
        text += f" Too small to compare: {_listed(f'“{name}”' for name in groups['group'].drop(firm.index))}."
    yield "Skin tone.", text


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
        names = [name for name in leads.map(title_of) if name not in said]
        if names:
            also = "also " if said else ""
            sentences.append(f"Among {cohort.name}, the error {also}goes with {_listed(names)}.")
        elif not sentences:
            unclear = (tests["verdict"] == "unclear").sum()
            doubt = (
                f"; {unclear:,} of {counted(len(tests), 'test')} had too little evidence" if unclear else ""
            )
            sentences.append(
                f"Among {cohort.name}, nothing about the photos is shown to go with the error{doubt}."
            )
        said.update(names)
    return "Findings.", " ".join(sentences) or "There are no attributes to relate the error to."


def _experiment(audit: Audit, provider: str, cohort: Cohort, curves: pd.DataFrame) -> Iterator[Point]:
    limits = audit.study.tolerance(legal_age=audit.legal_age, **cohort.scope(provider))
    limits = limits.dropna(subset="tolerated")
    if limits.empty:
        return
    own = curves[curves["provider"] == provider]
    weakest = limits["factor"][limits["tolerated"] == 0]
    sentences = [
        f"Of {counted(len(limits), 'degradation')} tried on {counted(own['asked'].max(), 'photo')} of "
        f"{cohort.name}, "
        f"{limits['breaks_at'].count() or 'none'} moved estimates by over a year or lost faces"
        + (f"; {_listed(map(title_of, weakest))} did so at the smallest dose." if len(weakest) else ".")
    ]
    for result, words in (("confirmed", "Confirmed as a cause"), ("not confirmed", "Not confirmed")):
        if len(names := limits["factor"][limits["experiment"] == result]):
            sentences.append(f"{words}: {_listed(map(title_of, names))}.")
    losing = own.iloc[int(own["lost_rate"].fillna(0).argmax())]
    if losing["lost_rate"] > MOST_LOST:
        sentences.append(
            f"The greatest loss of faces was with {_dose(losing)}: {losing['lost']:,} of {losing['asked']:,}."
        )
    worst = own.iloc[int(own["crossed"].argmax())]
    if worst["crossed"]:
        sentences.append(
            f"At worst, with {_dose(worst)}, minors were pushed to {audit.legal_age} or over in "
            f"{worst['crossed']:,} of {counted(worst['minors'], 'photo')}."
        )
    yield "By experiment.", " ".join(sentences)


def _dose(row: pd.Series) -> str:
    return f"{title_of(row['factor'])} at {FACTORS[row['factor']].amount(row['dose'])}"


def _comparisons(audit: Audit) -> Blocks:
    first, *others = audit.providers
    pairs = ({"a": first, "b": other, "legal_age": audit.legal_age} for other in others)
    results = (audit.study.table("compare", pair, **audit.lead.selection) for pair in pairs)
    sentences = [statement.text for result in results for statement in result.headline]
    if sentences:
        yield Heading(f"Compared on the same photos, {audit.lead.name}")
        yield Text(" ".join(sentences))


def _limits(audit: Audit, status: pd.DataFrame) -> Iterator[str]:
    row = _fullest(audit.study.accuracy(**audit.lead.scope()))
    yield "The figures hold for photos like these. Other cameras, faces or lighting can give other results."
    cases = audit.answered(audit.lead, row["provider"])
    if row["subjects"] < 3 * FEW_SUBJECTS:
        yield f"The figures for {audit.lead.name} rest on only {_photos_and_people(cases)}."
    notes = audit.study.table("accuracy", **audit.everyone.scope()).notes
    yield from dict.fromkeys(note.text for note in notes)
    if audit.skin_tone_label is None:
        yield "No label gives skin tone, so this report cannot say whether the error differs with it."
    if audit.appearance.was_skipped:
        yield NOT_MEASURED
    if tried := audit.appearance.tried:
        yield (
            f"The auditor tried {counted(tried, 'description')} of their own as a flag. "
            "The precision of such a flag is unknown."
        )
    if audit.numbered_attributes:
        yield (
            "Values that could be names or free text are numbered, as in “level 3”. A report written with "
            "--file-names shows them."
        )
    if audit.overall["lower_bound"].any():
        yield "Some ages are known only as ranges, so the true error is at least the one shown."
    read = status[status["stage"] == "ingest"]
    total = counted(read["count"].sum(), "photo")
    if excluded := read["count"][read["outcome"] == "excluded"].sum():
        yield f"The auditor chose to exclude {excluded:,} of the study's {total}."
    if len(audit.corrections):
        yield left_out.count_corrections(audit)
    dropped = read["count"][~read["outcome"].isin(["ok", "excluded"])].sum()
    dropped += status["count"][(status["stage"] == "measure") & (status["outcome"] == "many_faces")].sum()
    if dropped:
        yield f"{dropped:,} of the study's {total} could not be used. “What was left out” says why."


def _listed(names: Iterable[str]) -> str:
    *others, last = dict.fromkeys(names)
    if len(others) > MOST_NAMED:
        others, last = others[:MOST_NAMED], f"{len(others) + 1 - MOST_NAMED} others"
    return f"{', '.join(others)} and {last}" if others else last
