"""What a study lacks for one provider, read from its counts, for the rules of `check`."""

from collections.abc import Iterator
from pathlib import Path

from ageaudit.db import corrections, exclusions
from ageaudit.db.study_file import connect
from ageaudit.engine.cases.columns import source_of
from ageaudit.engine.cases.groups import BUILT_IN, By, groupings
from ageaudit.engine.cases.selection import Selection, ages_of
from ageaudit.engine.errors import AuditError
from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.shared.verdicts import Omissions, circular_choice
from ageaudit.engine.text import counted


def omissions_of(view: View, provider: str, selection: Selection) -> Omissions:
    counts = {(stage, outcome): int(n) for stage, outcome, n in view.status().itertuples(index=False)}

    def count(stage: str, outcome: str) -> int:
        return counts.get((stage, outcome), 0)

    # An imported table has no photos to open, and its blank cells cannot be tried again.
    imported = next(one.imported for one in view.stored if one.name == provider)
    lost = view.lost_photos()
    if not imported and count(provider, "no_file"):
        lost["no_file"] = view.kept_without_file()
    ambiguous = {
        "conflict": count("ingest", "conflict"),
        "bad_label": count("ingest", "bad_label"),
        "many_faces": count("measure", "many_faces"),
    }
    filters = [str(condition) for condition in view.conditions(selection.get("where"))]
    if (ages := ages_of(selection)) is not None:
        filters.insert(0, f"ages {ages}")
    # A photo can wait at both later stages, so the larger count is taken and not their sum.
    return Omissions(
        pending=count("ingest", "pending") + max(count("measure", "pending"), count(provider, "pending")),
        failed=max(count("measure", "failed"), 0 if imported else count(provider, "failed")),
        not_asked=count(provider, "not_asked"),
        lost={outcome: n for outcome, n in lost.items() if n},
        ambiguous={outcome: n for outcome, n in ambiguous.items() if n},
        changed=view.changed_files(provider),
        changed_labels=len(view.changed_labels()),
        excluded=count("ingest", "excluded"),
        filters=filters,
    )


def circular_selection(view: View, provider: str, selection: Selection, by: By = None) -> str | None:
    """Why these filters, or this grouping, cannot be the ground of a pass, if they cannot."""
    names = [condition.attribute for condition in view.conditions(selection.get("where"))]
    known = [*BUILT_IN, *view.snapshot.contents.kinds]
    names += [source_of(name, known) for name in groupings(by)]
    attributes = [name for name in names if "." in name]
    return circular_choice(view.cases(provider, {}, attributes), provider, names)


def refuse_circular(view: View, provider: str, selection: Selection, by: By = None) -> None:
    if why := circular_selection(view, provider, selection, by):
        raise AuditError(
            f"This {'choice of photos' if by else 'filter'} cannot be part of a check: {why}.",
            "Choose photos by the age, a label or one of ageaudit's own measures.",
        )


def edits_note(study: Path) -> Iterator[str]:
    with connect(study) as db:
        ages = sum(row["attribute"] == corrections.AGE for row in corrections.listed(db))
        excluded = len(exclusions.listed(db))
    if ages or excluded:
        yield (
            f"The study has {counted(ages, 'corrected age')} and {counted(excluded, 'exclusion')}. "
            "Either can turn a fail into a pass."
        )
