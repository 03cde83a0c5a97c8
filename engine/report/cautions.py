"""What a reader must know before relying on the figures: warnings, and what the test cannot show."""

from collections.abc import Iterator

from ageaudit.engine.report import left_out
from ageaudit.engine.report.appearance import NOT_MEASURED
from ageaudit.engine.report.audit import Audit
from ageaudit.engine.report.wording import by_provider, listed, photos_and_people
from ageaudit.engine.stats.intervals import FEW_SUBJECTS
from ageaudit.engine.synthetic import NOTICE, is_demo
from ageaudit.engine.tables.shared.titles import stage_title
from ageaudit.engine.text import counted

TITLE = "What this test cannot show"
SMALL_TEST = 3 * FEW_SUBJECTS


def warnings(audit: Audit) -> list[str]:
    """Reasons not to trust the figures at all. The first page gives every one."""
    found = [NOTICE] if is_demo(audit.study) else []
    status = left_out.stages(audit)
    waiting = [
        f"{stage_title(stage)} has no result for {counted(count, 'photo')}"
        for stage, _, count in status[status["outcome"] == "pending"].to_numpy().tolist()
    ]
    if waiting:
        found.append(f"Incomplete: {listed(waiting)} of the study.")
    found += [warning.text for warning in audit.study.table("status").warnings]
    about_providers = [(name, warning) for name in audit.providers for warning in audit.warnings(name)]
    return found + by_provider(audit, about_providers)


def cautions(audit: Audit) -> Iterator[str]:
    """The weightiest come first, since the first page may have room for only a few."""
    yield "The figures hold for photos like these. Other cameras, faces or lighting can give other results."
    yield from _auditors_choices(audit)
    yield from _sample(audit)
    yield from _unused(audit)
    yield "The test did not try to fool the provider with a mask, a screen or another person's photo."
    if audit.skin_tone_label is None:
        yield "No label gives skin tone, so this report cannot say whether the results differ with it."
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


def _auditors_choices(audit: Audit) -> Iterator[str]:
    """Either can turn a fail into a pass."""
    read = left_out.stages(audit).query("stage == 'ingest'")
    sentences = []
    if excluded := read["count"][read["outcome"] == "excluded"].sum():
        total = counted(read["count"].sum(), "photo")
        sentences.append(f"The auditor chose to exclude {excluded:,} of the study's {total}.")
    if len(audit.corrections):
        sentences.append(left_out.count_corrections(audit))
    if sentences:
        yield " ".join(sentences)


def _sample(audit: Audit) -> Iterator[str]:
    everyone, leading = audit.answered(audit.everyone), audit.answered(audit.lead)
    if leading["subject"].nunique() < SMALL_TEST:
        yield f"The figures for {audit.lead.name} rest on only {photos_and_people(leading)}."
    if audit.overall["minors"].any() and not audit.overall["oldest"].any():
        yield (
            f"No photo is known to be of someone aged {audit.legal_age - 1}. Those minors are the hardest to "
            "stop, so the share of minors passed may look better than it is."
        )
    if not everyone["has_subject"].all():
        yield (
            "A photo with no record of who is in it is counted as a separate person. If anyone is in "
            "several, the figures are less certain than they look."
        )
    if everyone["age"].isna().any():
        sentence = "Some ages are known only as ranges"
        yield (
            f"{sentence}, so the true error is at least the one shown."
            if audit.estimators
            else f"{sentence}."
        )


def _unused(audit: Audit) -> Iterator[str]:
    status = left_out.stages(audit)
    read = status[status["stage"] == "ingest"]
    dropped = read["count"][~read["outcome"].isin(["ok", "excluded"])].sum()
    dropped += status["count"][(status["stage"] == "measure") & (status["outcome"] == "many_faces")].sum()
    sentences = []
    if dropped:
        sentences.append(
            f"{dropped:,} of the study's {counted(read['count'].sum(), 'photo')} could not be used."
        )
    unanswered = audit.overall[audit.overall["no_estimate"] > 0]
    if len(unanswered):
        counts = (
            counted(count, "photo") + (f" for {name}" if len(audit.providers) > 1 else "")
            for name, count in zip(unanswered["provider"], unanswered["no_estimate"], strict=True)
        )
        sentences.append(f"The main figures leave out what got no answer: {listed(counts)}.")
    if sentences:
        yield " ".join([*sentences, "“What was left out” says why."])
