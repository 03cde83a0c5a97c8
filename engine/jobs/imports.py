"""The `import` job: ready-made estimates from a table, or a service's saved responses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from ageaudit.db import files, providers, results, sources
from ageaudit.db import labels as stored_labels
from ageaudit.db.connection import connect, is_blank
from ageaudit.engine.errors import AuditError, JobStopped
from ageaudit.engine.ingest.labels import Labels, read_labels
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.jobs import labelling, versions
from ageaudit.engine.jobs.job import Job, refuse_if_held, started
from ageaudit.engine.jobs.options import Watcher
from ageaudit.engine.names import Names, names_in
from ageaudit.engine.providers import specs
from ageaudit.engine.providers.cloud.saved import read_responses
from ageaudit.engine.providers.protocol import Answer
from ageaudit.engine.text import counted, printable

_BLANK = Answer("no_face", reason="the table gives no estimate")


def import_table(
    study: Path,
    table: Path,
    *,
    estimates: Sequence[str],
    options: LabelOptions,
    watcher: Watcher,
    finish: Callable[[], None],
) -> None:
    columns = {specs.valid_name(name or column): column for name, column in map(specs.split_name, estimates)}
    if not columns:
        raise AuditError("No column of estimates was named.", "Give --estimate COLUMN.")
    known = _known_names(study)
    labels = read_labels(table, options, estimates=list(columns.values()), need_age=not known.current)
    names, joined = _join(labels, known, table)
    with started(study, "import", {"table": printable(table), "estimates": columns}, watcher) as job:
        job.note(*labels.notes, *joined)
        with job.commit():
            _store_labels(job, table, labels, names, options)
            ids = files.ids(job.db)
            photos = [ids[name] for name in names]
            for name, column in columns.items():
                new = zip(photos, labels.estimates[column].tolist(), strict=True)
                provider_id = _version(job, name, f"import:{printable(column)}", new)
                answers = zip(photos, _answers(labels, column), strict=True)
                results.save_answers(job.db, provider_id, "photo_id", job.tracked(name, answers, len(photos)))
            _settle(job)
        del known, labels, names, ids, photos, new, answers  # The analyses need the memory.
        finish()


def import_responses(
    study: Path,
    path: Path,
    *,
    service: str,
    table: Path | None,
    options: LabelOptions,
    watcher: Watcher,
    finish: Callable[[], None],
) -> None:
    spec = specs.parse(service)
    if spec.service is None:
        raise AuditError(f"`{spec.name}` has no saved responses.", "Give --responses aws or azure.")
    known = _known_names(study)
    labels = read_labels(table, options) if table else None
    names, joined = _join(labels, known, table) if labels and table else ([], [])
    if not known.current and not names:
        raise AuditError(
            "Saved responses hold no true ages, and the study has no photos yet.",
            "Give a table with --labels, or start with `ageaudit run PHOTOS`.",
        )
    saved = list(read_responses(path, spec.service))
    new_names = set(names) - known.current
    known = Names(known.current | new_names, known.spellings | {name: name for name in new_names})
    matches = known.match([name for name, _ in saved], by_stem=True)
    answers = _one_each((file, answer) for file, (_, answer) in zip(matches, saved, strict=True) if file)
    if not answers:
        example = f"`{printable(saved[0][0])}`" if saved else "nothing"
        raise AuditError(
            f"No response matches a photo: {printable(path)} holds {example}, and the photos are named like "
            f"`{min(known.current)}`.",
            "Name each response after its photo.",
        )
    if all(answer.outcome == "failed" for answer in answers.values()):
        reason = next(iter(answers.values())).reason
        raise JobStopped(f"Every response is a failure: {reason}.", "Check that they are from this service.")
    with started(study, "import", {"responses": printable(path), "service": spec.text}, watcher) as job:
        job.note(*(labels.notes if labels else []), *joined)
        job.note(f"{sum(map(bool, matches)):,} of {counted(len(saved), 'response')} matched a photo.")
        with job.commit():
            if labels and table:
                _store_labels(job, table, labels, names, options)
            ids = files.ids(job.db)
            new = [(ids[file], answer.estimate) for file, answer in answers.items()]
            provider_id = _version(job, spec.name, f"import:{spec.text}", new)
            results.save_answers(job.db, provider_id, "photo_id", ((ids[f], a) for f, a in answers.items()))
            versions.declare(job.db, f"{spec.name}.", spec.attributes)
            _settle(job)
        finish()


def _known_names(study: Path) -> Names:
    with nullcontext() if is_blank(study) else connect(study) as db:
        refuse_if_held(db, study)
        return names_in(db) if db else Names()


def _join(labels: Labels, known: Names, table: Path) -> tuple[list[str], list[str]]:
    """The study's name for each row, and a note of how many matched. The rest become photos of their own."""
    names: list[str] = labels.rows["file"].tolist()
    if not known.current:
        return names, []
    matches = known.match(names)
    matched = sum(map(bool, matches))
    if not matched and labels.rows["age_low"].isna().all():
        raise AuditError(
            f"{printable(table.name)} gives no ages, and none of its files is in the study: "
            f"it has `{names[0]}`, and the study `{min(known.current)}`.",
            "Check --file-column, or give --age-column.",
        )
    note = f"{matched:,} of {counted(len(names), 'row')} matched a photo in the study."
    respelt = ((name, match) for name, match in zip(names, matches, strict=True) if match not in (None, name))
    if example := next(respelt, None):
        note += f" `{example[0]}` was taken as `{example[1]}`."
    if matched < len(names):
        note += f" The rest are added without a file, such as `{names[matches.index(None)]}`."
    return [match or name for match, name in zip(matches, names, strict=True)], [note]


def _store_labels(job: Job, table: Path, labels: Labels, names: list[str], options: LabelOptions) -> None:
    """Rows that an earlier import of this table had, and this one lacks, keep their labels and answers."""
    db = job.db
    earlier = next((source.id for source in sources.listed(db, "import") if source.path == table), None)
    source_id = sources.save(db, sources.Source("import", table, "", None, asdict(options), earlier))
    files.add_names(db, names)
    stored_labels.add(db, source_id, job.tracked("ingest", labelling.rows(labels, names), len(names)))


def _answers(labels: Labels, column: str) -> Iterator[Answer]:
    for estimate, problem in zip(
        labels.estimates[column].tolist(), labels.estimate_problems[column], strict=True
    ):
        if not pd.isna(estimate):
            yield Answer("ok", estimate)
        else:
            yield _BLANK if pd.isna(problem) else Answer("failed", reason=problem)


def _one_each(answers: Iterable[tuple[str, Answer]]) -> dict[str, Answer]:
    """A log of retries holds a failure and an answer for one photo. Two different answers are a doubt."""
    chosen: dict[str, Answer] = {}
    for file, answer in answers:
        earlier = chosen.setdefault(file, answer)
        if earlier.outcome == "failed":
            chosen[file] = answer
        elif answer.outcome != "failed" and answer.estimate != earlier.estimate:
            raise AuditError(
                f"Two responses give `{file}` different ages.", "Keep one, or import them apart."
            )
    return chosen


def _version(job: Job, name: str, spec: str, new: Iterable[tuple[int, float | None]]) -> int:
    """More rows join the provider of that name. Other estimates for the same photos start a new version."""
    if stored := versions.same_kind(job.db, name, imported=True):
        old = results.imported_estimates(job.db, stored.id)
        again = {photo: estimate for photo, estimate in new if photo in old}
        if changed := sum(old[photo] != estimate for photo, estimate in again.items()):
            job.note(
                f"`{name}` had other estimates for {counted(changed, 'photo')}. "
                f"Its earlier answers stay as `{providers.retire(job.db, stored)}`."
            )
            if others := len(old) - len(again):
                job.note(
                    f"{others:,} more of those are not in this import. If they still hold, import them again."
                )
    return providers.save(job.db, name, spec, {}, imported=True)


def _settle(job: Job) -> None:
    stored_labels.settle(job.db)
    job.note(*labelling.disagreement(job.db))
