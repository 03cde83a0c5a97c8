"""The `import` job: ready-made estimates from a table, or a service's saved responses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ageaudit.db import cases, imported, results, steps
from ageaudit.db.connection import Connection
from ageaudit.engine.attributes import Attribute
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.labels import Labels, TableInput, read_labels
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.scales import refuse_other_scales
from ageaudit.engine.jobs import versioning
from ageaudit.engine.jobs.job import Job, Meter, before_starting, started
from ageaudit.engine.jobs.named_columns import AnswerColumn
from ageaudit.engine.jobs.options import Watcher
from ageaudit.engine.sources import edits, importing, responses, settling, storing, tables, unseen
from ageaudit.engine.sources.importing import Provider
from ageaudit.engine.sources.names import Names, all_names
from ageaudit.engine.sources.tables import Table
from ageaudit.engine.steps import registry
from ageaudit.engine.steps.remote.provider import CloudProvider
from ageaudit.engine.text import printable

WriteResults = Callable[[Connection, int, Provider, slice, range], None]
"""Stores a provider's results under its id, for some rows given by their places and their ids."""


@dataclass
class _Import:
    """All that has been read, before anything is stored."""

    names: Names
    label_tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_labels(self, given: Sequence[TableInput], options: LabelOptions) -> None:
        for number, one in enumerate(given, 1):
            labels = read_labels(one, options)
            table = _as_table(labels, one, options, kind="labels", frame_name=f"labels {number}")
            table, notes = importing.joined(table, self.names)
            self.label_tables.append(table)
            self.notes += labels.notes + notes


def import_table(
    study: Path,
    given: TableInput,
    *,
    columns: Mapping[str, AnswerColumn],
    labels: Sequence[TableInput],
    options: LabelOptions,
    watcher: Watcher,
    finish: Callable[[], None],
) -> None:
    """`columns` are by the name of the provider that each becomes."""
    read = _begin(study, list(columns))
    if labels:  # Then the options describe those tables, but for the name of this one's file column.
        read.add_labels(labels, replace(options, file_column=None))
        options = LabelOptions(file_column=options.file_column, encoding=options.encoding)
    gives = {column.header: column.scale.gives for column in columns.values()}
    found = read_labels(given, options, estimates=list(gives), gives=gives, need_age=not read.names.current)
    found = found.in_file_order()
    table = _as_table(found, given, options, kind="import", frame_name=", ".join(columns))
    table, notes = importing.joined(table, read.names)
    read.notes += found.notes + notes
    ages = ((table.rows["age_low"] + table.rows["age_high"]) / 2).to_numpy(float)
    if np.isnan(ages).all():  # The reader could not set the estimates against the true ages.
        ages = _true_ages(study, read.label_tables).reindex(importing.study_names(table)).to_numpy(float)
        for header in (header for header, kind in gives.items() if kind == "age"):
            refuse_other_scales(header, found.estimates[header].to_numpy(float), ages)
    providers = [
        column.provider(name, found.estimates[column.header].to_numpy(float), ages)
        for name, column in columns.items()
    ]
    headers = {name: column.header for name, column in columns.items()}

    write = partial(_write_estimates, found, headers)
    record = {"table": printable(table.source.path), "estimates": headers}
    with started(study, "import", record, watcher) as job:
        _store(job, read, table, providers, write)
        del read, found, table, providers, write  # The analyses need the memory.
        finish()


def import_responses(
    study: Path,
    path: Path,
    *,
    service: str,
    labels: Sequence[TableInput],
    options: LabelOptions,
    watcher: Watcher,
    finish: Callable[[], None],
) -> None:
    step = registry.parse(service)
    if not isinstance(step, CloudProvider):
        raise AuditError(f"`{step.name}` has no saved responses.", "Give --responses aws or azure.")
    read = _begin(study, [step.name])
    read.add_labels(labels, options)
    with before_starting(study) as db:
        boxes = responses.label_boxes(db, read.label_tables)
    table, answers, note = responses.read_saved(path, step, read.names, boxes)
    read.notes.append(note)
    provider = Provider(
        step.name, f"import:{step.spec}", np.array([one.estimate for one in answers], dtype=float)
    )

    def write(db: Connection, step_id: int, _: Provider, part: slice, ids: range) -> None:
        results.save(db, step_id, "label_id", dict(zip(ids, answers[part], strict=True)))

    with started(study, "import", {"responses": printable(path), "service": step.spec}, watcher) as job:
        _store(job, read, table, [provider], write, step.attributes)
        finish()


def _begin(study: Path, provider_names: Sequence[str]) -> _Import:
    with before_starting(study) as db:
        if db is None:
            return _Import(Names())
        for name in provider_names:
            versioning.same_kind(db, name, imported=True)
        names = all_names(db)
    unseen.take_back_reused_names(names)
    return _Import(names)


def _true_ages(study: Path, label_tables: Sequence[Table]) -> pd.Series:
    """The age of each file, from these tables or else from the study."""
    with before_starting(study) as db:
        ages = dict(cases.ages(db)) if db else {}
    for table in label_tables:
        middles = (table.rows["age_low"] + table.rows["age_high"]) / 2
        ages |= dict(zip(importing.study_names(table), middles, strict=True))
    return pd.Series(ages, dtype=float)


def _as_table(
    labels: Labels, given: TableInput, options: LabelOptions, *, kind: str, frame_name: str
) -> Table:
    table = tables.as_table(labels, given, kind=kind, frame_name=frame_name)
    return replace(table, source=replace(table.source, options=asdict(options)))


def _write_estimates(
    labels: Labels,
    columns: dict[str, str],
    db: Connection,
    step_id: int,
    provider: Provider,
    part: slice,
    ids: range,
) -> None:
    column = columns[provider.name]
    estimates, problems = provider.estimates[part], labels.estimate_problems[column].iloc[part]
    given, blank = ~np.isnan(estimates), problems.isna().to_numpy()
    answers: dict[str, list[object]] = {
        "estimate" if provider.gives == "age" else provider.gives: estimates.tolist(),
        "outcome": np.select([given, blank], ["ok", "no_face"], "failed").tolist(),
    }
    if not given.all():
        answers["reason"] = storing.cells(problems.where(~blank, "the table gives no estimate").mask(given))
    if provider.over is not None:
        answers["over_age"] = [provider.over] * len(ids)
    if column in labels.estimate_lows:
        answers["low"] = labels.estimate_lows[column].iloc[part].tolist()
        answers["high"] = labels.estimate_highs[column].iloc[part].tolist()
    imported.add(db, step_id, {"label_id": ids, **answers})


def _store(
    job: Job,
    read: _Import,
    table: Table,
    providers: Sequence[Provider],
    write: WriteResults,
    attributes: Sequence[Attribute] = (),
) -> None:
    """Write the rows in short transactions that readers do not see, and then put them in force in one."""
    db = job.db
    changed = unseen.changed_images(db, [table, *read.label_tables])
    table, rebound = importing.in_earlier_names(db, unseen.rebound(table, changed), providers, read.names)
    label_tables = [
        importing.in_earlier_names(db, unseen.rebound(one, changed), [], read.names)[0]
        for one in read.label_tables
    ]
    replaced, dropped = importing.earlier_readings(db, table, providers)
    importing.refuse_mixed_scales(db, providers, replaced)
    job.note(*read.notes, *rebound, *dropped)
    by_id = {}
    for unused_id, provider in enumerate(providers, steps.next_id(db)):
        stored = steps.provider_named(db, provider.name)
        by_id[stored.id if stored else unused_id] = provider
    meter = job.meters["ingest"] = Meter(len(table.rows))

    def write_results(part: slice, ids: range) -> None:
        for step_id, provider in by_id.items():
            write(db, step_id, provider, part, ids)
        meter.done += len(ids)
        job.check_stop()

    label_sources = [storing.write(db, job.commit, one) for one in label_tables]
    source = storing.write(db, job.commit, table, write_results)
    edits.link_new_versions(db)
    with job.commit():
        notes = importing.publish(db, table, source, by_id, replaced)
        importing.publish_labels(db, label_sources)
        versioning.declare(db, f"{providers[0].name}.", attributes)
        notes += settling.settle(db, {source.id: table.rows})
        if replaced and not cases.any_age(db):
            raise AuditError(
                f"{tables.title(source)} gave the study's only ages, and now gives none.",
                "Give --age-column, or the ages with --labels.",
            )
        job.note(*notes)
