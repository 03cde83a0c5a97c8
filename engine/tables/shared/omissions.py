"""What a study lacks for one provider, read from its counts, for the rules of `check`."""

from ageaudit.engine.cases.columns import source_of
from ageaudit.engine.cases.groups import SKIN_TONE
from ageaudit.engine.cases.selection import Selection, ages_of
from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.shared.verdicts import Omissions, circular_choice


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


def circular_selection(view: View, provider: str, selection: Selection, by: str | None = None) -> str | None:
    """Why these filters, or this grouping, cannot be the ground of a pass, if they cannot."""
    names = [condition.attribute for condition in view.conditions(selection.get("where"))]
    if by not in (None, "age", SKIN_TONE):
        names.append(source_of(str(by), view.cases(provider, {}, [by]).columns))
    attributes = [name for name in names if "." in name]
    return circular_choice(view.cases(provider, {}, attributes), provider, names)
