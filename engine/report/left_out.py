"""The section that accounts for every photo that is not in the figures."""

import pandas as pd

from ageaudit.db.corrections import AGE
from ageaudit.engine.report.audit import Audit
from ageaudit.engine.report.blocks import Blocks, Heading, Points, Text, plain_table, table
from ageaudit.engine.tables.shared.titles import STAGES, spelled_out, stage_title
from ageaudit.engine.text import counted

MOST_LISTED = 100
MEANINGS = {
    "ok": "Used",
    "duplicate": "A copy of another photo, which is counted once",
    "conflict": "The same photo with different ages; every copy is left out",
    "unlabelled": "No age is given",
    "missing": "An age is given, but there is no file",
    "bad_label": "The age cannot be read",
    "unreadable": "The file is damaged, or is not a photo",
    "too_large": "The file is past the size limit",
    "excluded": "Left out by the auditor",
    "no_file": "There is no file to look at",
    "no_face": "No face was found, so there is no estimate",
    "many_faces": "More than one face, so the age could be either's",
    "failed": "It ended in an error",
    "pending": "No answer yet",
}
UNMEASURED = "No face was found to measure; a provider's estimate still counts"


def stages(audit: Audit) -> pd.DataFrame:
    """The study's counts, without the providers that the report does not cover."""
    status = audit.study.status()
    return status[status["stage"].isin([*STAGES, *audit.providers])]


def section(audit: Audit) -> Blocks:
    status = stages(audit)
    rows: list[list[str | int]] = [
        [stage_title(stage), spelled_out(outcome), count, _meaning(stage, outcome)]
        for stage, outcome, count in status.to_numpy().tolist()
    ]
    if (status["outcome"] == "ok").all():
        yield Text("Nothing: every photo in the study has an age and an answer.")
    caption = "Every photo in the whole study. Each later stage adds up to the photos that were read as ok."
    yield plain_table(caption, ["Stage", "Outcome", "Photos", "Meaning"], rows)
    points = []
    for provider in audit.overall["provider"][audit.overall["no_estimate"] > 0]:
        tests = audit.study.findings(outcome="no_estimate", **audit.everyone.scope(provider))
        points += [
            (f"{provider}:", sentence) for sentence in tests["sentence"][tests["leads"].astype(bool)].head(3)
        ]
    if points:
        yield Heading("Who gets no estimate")
        yield Points(points)
    if audit.file_names:
        listed = [
            audit.study.outcomes(s, limit=MOST_LISTED).assign(stage=s) for s in status["stage"].unique()
        ]
        if any(map(len, listed)):
            yield table("outcomes", pd.concat(listed), f"The photos left out, up to {MOST_LISTED} a stage.")


def _meaning(stage: str, outcome: str) -> str:
    return UNMEASURED if (stage, outcome) == ("measure", "no_face") else MEANINGS.get(outcome, "")


def exclusions(audit: Audit) -> Blocks:
    made = audit.study.exclusions()
    if made.empty:
        yield Text("The auditor excluded no photo.")
    else:
        yield from _edits(audit, "exclusions", made, f"The auditor made {counted(len(made), 'exclusion')}.")


def corrections(audit: Audit) -> Blocks:
    if audit.corrections.empty:
        yield Text("The auditor corrected nothing.")
    else:
        yield from _edits(audit, "corrections", audit.corrections, count_corrections(audit))


def count_corrections(audit: Audit) -> str:
    ages = int((audit.corrections["attribute"] == AGE).sum())
    values = counted(len(audit.corrections) - ages, "value of an attribute", "values of attributes")
    return f"The auditor corrected {counted(ages, 'age')} and {values}."


def _edits(audit: Audit, name: str, made: pd.DataFrame, caption: str) -> Blocks:
    """The table `name` under its caption or, without `file_names`, the caption alone."""
    if not audit.file_names:
        yield Text(f"{caption} The reasons are free text, so only a report with --file-names gives them.")
        return
    if len(made) > MOST_LISTED:
        caption += f" These are the first {MOST_LISTED}."
    yield table(name, made.head(MOST_LISTED), caption)
