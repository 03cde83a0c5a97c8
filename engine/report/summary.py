"""The section that follows the first page: each provider's results in plain words, and every caution."""

from collections.abc import Iterator

import pandas as pd

from ageaudit.engine.cases.groups import MISSING
from ageaudit.engine.cells import percent
from ageaudit.engine.export import records
from ageaudit.engine.report import cautions, headline, stress
from ageaudit.engine.report.audit import Audit, Cohort
from ageaudit.engine.report.blocks import Blocks, Heading, Points, Text, figure
from ageaudit.engine.report.figures.accuracy import estimate_against_age
from ageaudit.engine.report.wording import listed, without_ages
from ageaudit.engine.stats.intervals import FEW_SUBJECTS
from ageaudit.engine.tables.shared.catalogue import is_rough, title_of
from ageaudit.engine.tables.shared.titles import spelled_out
from ageaudit.engine.tables.tolerance import MOST_LOST
from ageaudit.engine.text import counted
from ageaudit.engine.vision.factors import FACTORS

Point = tuple[str, str]


def section(audit: Audit) -> Blocks:
    caption = (
        "Estimate against true age. Each mark stands for the photos of one age that got one estimate, and "
        "is larger where there are more. Marks above the sloping line are too old. Those at the upper left "
        "of the dashed lines are minors who got through, and those at the lower right are adults who did "
        "not."
    )
    yield from figure(caption, estimate_against_age(audit, audit.everyone))
    yield from without_ages(audit, "no plot of estimate against true age")
    experiments = stress.results(audit)
    for provider in audit.providers:
        yield Heading(provider)
        for warning in audit.warnings(provider):
            yield Text(warning, "warning")
        if len(audit.providers) > 1:  # The first page has a single provider's.
            yield headline.tiles(audit, provider)
        points = [*_safe_threshold(audit, provider)]
        if provider in audit.estimators:
            points += [*_accuracy(audit, provider), *_skin_tone(audit, provider), _drivers(audit, provider)]
        points += _who_passes(audit, provider)
        if experiments:
            points += _experiment(audit, provider, *experiments[0])
        yield Points(points)
    yield from _comparisons(audit)
    yield Heading(cautions.TITLE)
    yield Points([("", caution) for caution in cautions.cautions(audit)])


def _safe_threshold(audit: Audit, provider: str) -> Iterator[Point]:
    if audit.overall["minors"][audit.overall["provider"] == provider].any():
        result = audit.study.table(
            "safe_threshold", {"legal_age": audit.legal_age}, **audit.everyone.scope(provider)
        )
        target = f"{result.rows['target'].iloc[0]:.0%}"
        asked = "Does it pass" if audit.scales[provider].gives == "decision" else "Which threshold passes"
        aside = " This question is no part of the verdict." if audit.criteria else ""
        yield f"{asked} at most {target} of the oldest minors?", result.headline[0].text + aside


def _accuracy(audit: Audit, provider: str) -> Iterator[Point]:
    sentences = []
    for cohort in audit.cohorts:
        row = headline.accuracy_of(audit, cohort, provider)
        if row["n"]:
            truth = "the labelled age or range" if row["lower_bound"] else "the true age"
            sentences.append(
                f"Among {cohort.name}, the average error is {headline.error_figure(row)}, and "
                f"{percent(row['within_3'])} of estimates are within three years of {truth}."
            )
    if sentences:
        yield "How close are the estimates?", " ".join(sentences)


def _skin_tone(audit: Audit, provider: str) -> Iterator[Point]:
    """Only from a label: how light a face appears in a photo says as much about the lighting."""
    label, question = audit.skin_tone_label, "Does skin tone matter?"
    if label is None:
        return
    groups = audit.study.accuracy(by=label, **audit.lead.scope(provider))
    groups = groups[groups["group"] != MISSING]
    firm = groups[groups["subjects"] >= FEW_SUBJECTS].sort_values("mae")
    start = f"Among {audit.lead.name}, by the label “{title_of(label)}”,"
    if len(firm) < 2:
        yield question, f"{start} fewer than two groups are large enough to compare."
        return
    lowest, highest = (
        f"{headline.error_with_range(row)} for “{row['group']}”" for row in records(firm.iloc[[0, -1]])
    )
    text = f"{start} the average error runs from {lowest} to {highest}."
    text += " The groups may differ in age too, which “Differences between groups” allows for."
    if len(firm) < len(groups):
        text += f" Too small to compare: {listed(f'“{name}”' for name in groups['group'].drop(firm.index))}."
    yield question, text


def reasons(tests: pd.DataFrame) -> pd.DataFrame:
    """The leading findings. What a provider says of a photo is left out: it may be a mere symptom."""
    return tests[tests["leads"].astype(bool) & ~tests["own"].astype(bool)]


def _titles(tests: pd.DataFrame) -> list[str]:
    """What the leading findings are about. A level is named only where it must be marked as rough."""
    names = reasons(tests)["attribute"]
    return [title_of(name if is_rough(name) else name.partition("=")[0]) for name in names]


def _nothing_shown(tests: pd.DataFrame) -> str:
    unclear = (tests["verdict"] == "unclear").sum()
    if unclear == len(tests):
        return "there is too little evidence to say what matters."
    if not unclear:
        return "nothing about the photos is shown to matter."
    return (
        f"nothing about the photos is shown to matter, though {unclear:,} of {counted(len(tests), 'test')} "
        "had too little evidence to say."
    )


def _drivers(audit: Audit, provider: str) -> Point:
    sentences, said = [], set[str]()
    for cohort in audit.cohorts:
        tests = audit.error_findings(cohort, provider).rows
        if tests.empty:
            continue
        names = [name for name in _titles(tests) if name not in said]
        if names:
            also = "also " if said else ""
            sentences.append(f"Among {cohort.name}, the error {also}varies with {listed(names)}.")
        elif not sentences:
            sentences.append(f"Among {cohort.name}, {_nothing_shown(tests)}")
        said.update(names)
    return "What goes with the error?", " ".join(sentences) or "There are no attributes to relate it to."


def _who_passes(audit: Audit, provider: str) -> Iterator[Point]:
    tests = audit.passing_findings(provider).rows
    if tests.empty or not audit.passes_a_minor(provider):
        return
    names = _titles(tests)
    text = f"passing varies with {listed(names)}." if names else _nothing_shown(tests)
    yield "Which minors get through?", f"Among those of the same age, {text}"


def _experiment(audit: Audit, provider: str, cohort: Cohort, curves: pd.DataFrame) -> Iterator[Point]:
    limits = audit.study.table("tolerance", audit.passing(provider), **cohort.scope(provider)).rows
    limits = limits.dropna(subset="tolerated")
    if limits.empty:
        return
    own = curves[curves["provider"] == provider]
    weakest = limits["factor"][limits["tolerated"] == 0]
    harm = (
        "moved estimates by over a year" if provider in audit.estimators else "changed over 5% of decisions"
    )
    sentences = [
        f"Of {counted(len(limits), 'kind')} of damage tried on {counted(own['asked'].max(), 'photo')} of "
        f"{cohort.name}, {limits['breaks_at'].count() or 'none'} {harm} or left photos unanswered"
        + (f"; {listed(map(_factor, weakest))} did so at the smallest dose." if len(weakest) else ".")
    ]
    for result, words in (("confirmed", "Confirmed as a cause"), ("not confirmed", "Not confirmed")):
        if len(names := limits["factor"][limits["experiment"] == result]):
            sentences.append(f"{words}: {listed(map(_factor, names))}.")
    losing = own.iloc[int(own["lost_rate"].fillna(0).argmax())]
    if losing["lost_rate"] > MOST_LOST:
        sentences.append(
            f"The greatest loss of faces was with {_dose(losing)}: {losing['lost']:,} of {losing['asked']:,}."
        )
    worst = own.iloc[int(own["crossed"].argmax())]
    if worst["crossed"]:
        sentences.append(
            f"At worst, with {_dose(worst)}, a minor who had been stopped got through in "
            f"{worst['crossed']:,} of {counted(worst['minors'], 'photo')}."
        )
    yield "What do worse photos do?", " ".join(sentences)


def _factor(name: str) -> str:
    """In quotes, since a name such as `darken` is not a noun."""
    return f"“{spelled_out(name)}”"


def _dose(row: pd.Series) -> str:
    return f"{_factor(row['factor'])} at {FACTORS[row['factor']].amount(row['dose'])}"


def _comparisons(audit: Audit) -> Blocks:
    first, *others = audit.providers
    points = []
    for other in others:
        pair = {"a": first, "b": other, "legal_age": audit.legal_age}
        if first in audit.estimators and other in audit.estimators:
            errors = audit.study.table("compare", pair, **audit.lead.selection)
            points += [(f"The error among {audit.lead.name}.", one.text) for one in errors.headline]
        # Without the lab's threshold, a score has none in common with another provider.
        adjustable = [name for name in (first, other) if audit.scales[name].gives != "decision"]
        if audit.threshold is not None or set(adjustable) <= set(audit.estimators):
            threshold = audit.thresholds[adjustable[0]] if adjustable else None
            gates = audit.study.table(
                "compare_passes", pair | {"threshold": threshold}, **audit.everyone.selection
            )
            if gates.headline:
                points.append(("As gates.", " ".join(one.text for one in gates.headline)))
    if points:
        yield Heading("Compared on the same photos")
        yield Points(points)
