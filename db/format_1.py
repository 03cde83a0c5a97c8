"""Converts a study in format 1 to format 2. Its cases keep their outcomes until a source is next read."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson
import pandas as pd

from ageaudit.db import counters, exclusions, images, label_values, results, sources, steps, values
from ageaudit.db.connection import Connection, Row, scalar, schema_editor, tuples
from ageaudit.db.result import DETECT, Result
from ageaudit.db.sources import Source

_TABLES = [
    "state",
    "sources",
    "images",
    "photos",
    "labels",
    "former_names",
    "exclusions",
    "measures",
    "providers",
    "variants",
    "answers",
    "responses",
    "attributes",
    "jobs",
    "progress",
    "counters",
    "cache",
]
_CHUNK = 10_000
_IMAGE_ATTRIBUTES = ("image.width", "image.height", "image.area", "image.jpeg_quality", "face.under_exposed")


def set_aside(db: Connection) -> None:
    """Rename the old tables, so that the new ones can take their names."""
    editor = schema_editor(db)
    editor.view("photo_facts").drop()
    for index in ("photos_by_image", "cache_by_revision"):
        db.execute(f"DROP INDEX {index}")
    db.execute("DELETE FROM cache")
    for table in _TABLES:
        editor.rename_table(table, f"old_{table}")


def convert(db: Connection) -> None:
    editor = schema_editor(db)
    editor.executescript(_UNCHANGED)
    db.execute("CREATE TEMP TABLE label_ids (photo_id, source_id, id, PRIMARY KEY (photo_id, source_id))")
    for old in db.execute("SELECT * FROM old_sources ORDER BY turn").fetchall():
        _source(db, old)
    _answers(db)
    _measures(db)
    editor.executescript(_CASES)
    _exclusions(db)
    counters.recount(db)
    for table in _TABLES:
        editor.table(f"old_{table}").drop()


# Every image gets one target, its largest face, under the image's own id.
_UNCHANGED = """
UPDATE state SET (revision, edits) = (SELECT revision + 1, edits FROM old_state);
INSERT INTO sources (id, kind, path, prefix, options, status, turn)
    SELECT id, kind, path, prefix, options, 'current', turn FROM old_sources;
INSERT INTO images (id, sha256) SELECT id, sha256 FROM old_images;
INSERT INTO targets SELECT id, id, '' FROM old_images;
INSERT INTO photos
    SELECT id, file, source_id, path, size, mtime_ns, NULL, image_id, image_id, NULL, fault, fault_reason
    FROM old_photos WHERE path IS NOT NULL;
INSERT OR IGNORE INTO photos (file, source_id, path, image_id, fault)
    SELECT f.file, p.source_id, f.file, p.image_id, 'missing'
    FROM old_former_names f JOIN photos p ON p.id = f.photo_id;
INSERT INTO exclusions SELECT *, 0, 0 FROM old_exclusions;
INSERT INTO steps SELECT id, iif(imported, 'import', 'provider'), name, spec, current, fingerprint, added
    FROM old_providers;
INSERT INTO variants SELECT * FROM old_variants WHERE id > 0;
INSERT INTO attributes SELECT * FROM old_attributes ORDER BY rowid;
INSERT INTO jobs SELECT * FROM old_jobs;
INSERT INTO progress SELECT * FROM old_progress ORDER BY rowid;
INSERT INTO responses SELECT * FROM old_responses;
INSERT INTO counters SELECT * FROM old_counters WHERE stage = 'ingest' AND outcome = 'pending';
"""

_CASES = """
INSERT INTO cases (file, photo_id, target_id, subject, age_low, age_high, outcome, reason)
    SELECT file, iif(path IS NULL, NULL, id), image_id, subject, age_low, age_high, outcome, reason
    FROM old_photos ORDER BY file;
INSERT INTO case_labels
    SELECT c.id, row_number() OVER (PARTITION BY c.id ORDER BY s.folder_id IS NULL, s.turn DESC) - 1, l.id, 0
    FROM labels l JOIN cases c ON c.file = l.file JOIN sources s ON s.id = l.source_id;
"""


def _attributes(db: Connection, query: str) -> Iterator[dict[int, dict[str, Any]]]:
    """Each row's attributes by its new id, in parts. The query gives that id, and the row's JSON."""
    last = 0
    while rows := tuples(db, f"SELECT * FROM ({query}) WHERE id > ? ORDER BY id LIMIT {_CHUNK}", [last]):
        yield {id_: orjson.loads(text) for id_, text in rows}
        last = rows[-1][0]


def _json_values(db: Connection, step_id: int, query: str) -> None:
    for rows in _attributes(db, query):
        values.write_rows(db, step_id, rows)


def _label_values(db: Connection, source: Source, query: str) -> None:
    parts: dict[values.Key, list[pd.Series]] = defaultdict(list)
    for rows in _attributes(db, query):
        for (name, kind), cells in values.as_columns(rows.values()).items():
            parts[name, kind].append(pd.Series(cells, list(rows), object if kind == "category" else float))
    for (name, kind), some in parts.items():
        label_values.write(db, source, name, kind, pd.concat(some).reindex(source.rows))


def _source(db: Connection, old: Row) -> None:
    """Move a source's labels. A folder's become a source of their own."""
    source = next(one for one in sources.listed(db) if one.id == old["id"])
    rows = f"""SELECT photo_id, subject, age_low, age_high, outcome, reason
        FROM old_labels WHERE source_id = {source.id:d}"""
    if source.kind == "folder":
        table = old["label_table"] and source.folder / os.fsdecode(old["label_table"])
        rows += f""" UNION ALL SELECT id, NULL, NULL, NULL, outcome, reason FROM old_photos
            WHERE source_id = {source.id:d} AND outcome = 'missing'
            AND NOT EXISTS (SELECT 1 FROM old_labels WHERE photo_id = id AND source_id = {source.id:d})"""
        source = Source(kind="labels", path=table, folder_id=source.id, turn=source.turn)
    source = _add_rows(db, source, rows)
    _label_values(
        db,
        source,
        f"""SELECT l.id, old.attributes FROM labels l CROSS JOIN old_photos p USING (file)
        CROSS JOIN old_labels old ON old.photo_id = p.id AND old.source_id = {old["id"]:d}
        WHERE l.id BETWEEN {source.rows.start} AND {source.rows.stop - 1}""",
    )


def _add_rows(db: Connection, source: Source, rows: str) -> Source:
    source = sources.save(db, sources.with_rows(db, source, scalar(db, f"SELECT count(*) FROM ({rows})")))
    db.execute(
        f"""INSERT INTO labels (id, source_id, file, image_id, subject, age_low, age_high, outcome, reason)
        SELECT :first + row_number() OVER (ORDER BY p.id) - 1, :source, p.file, iif(:bound, p.image_id, NULL),
            r.subject, r.age_low, r.age_high, r.outcome, r.reason
        FROM ({rows}) r JOIN old_photos p ON p.id = r.photo_id""",
        {"first": source.first_row, "source": source.id, "bound": source.folder_id is None},
    )
    db.execute(
        """INSERT INTO label_ids SELECT p.id, l.source_id, l.id FROM labels l JOIN old_photos p USING (file)
        WHERE l.id BETWEEN ? AND ?""",
        [source.first_row, source.last_row],
    )
    return source


_ANSWER = (
    "a.id, a.provider_id, a.variant_id, a.outcome, a.reason, a.passing, a.estimate, a.low, a.high, a.stored"
)
_RESULT = "id, step_id, variant_id, outcome, reason, retry, estimate, low, high, stored"


def _answers(db: Connection) -> None:
    """Answers keep their ids, and with them their responses."""
    import_jobs = [
        {**orjson.loads(row["options"]), **dict(row)}
        for row in db.execute("SELECT * FROM jobs WHERE kind = 'import' ORDER BY id").fetchall()
    ]
    with_estimates = {job.get("table") for job in import_jobs}
    for source in sources.listed(db, "import"):
        if str(source.path) not in with_estimates:  # The ages that went with saved responses.
            sources.save(db, replace(source, kind="labels"))
    for provider in steps.providers(db):
        if provider.imported:
            _imported_answers(db, provider, import_jobs)
        else:
            db.execute(
                f"""INSERT INTO results ({_RESULT}, target_id, box)
                SELECT {_ANSWER}, a.image_id, iif(?, trim(m.box, '[]'), NULL)
                FROM old_answers a LEFT JOIN old_measures m USING (image_id) WHERE a.provider_id = ?""",
                ["box" in provider.fingerprint, provider.id],
            )
        _json_values(
            db,
            provider.id,
            f"""SELECT id, attributes FROM old_answers
            WHERE +provider_id = {provider.id:d} AND attributes != '{{}}'""",
        )


def _imported_answers(db: Connection, provider: steps.StoredStep, import_jobs: list[dict[str, Any]]) -> None:
    """Format 1 did not record which table gave an estimate, but the jobs' names and times show it."""
    name = provider.name if provider.current else provider.name.rpartition("@")[0]
    tables = {str(source.path): source for source in sources.listed(db, "import")}
    jobs = [job for job in import_jobs if name in job.get("estimates", ()) and job["table"] in tables]
    insert = f"""INSERT OR IGNORE INTO results ({_RESULT}, label_id) SELECT {_ANSWER}, l.id
        FROM label_ids l JOIN old_answers a USING (photo_id) WHERE a.provider_id = ? AND l.source_id = ?"""
    for job in reversed(jobs) if provider.current else jobs:
        during = [provider.id, tables[job["table"]].id, job["started"], job["ended"]]
        db.execute(f"{insert} AND a.stored >= ? AND a.stored <= coalesce(?, a.stored)", during)

    # The rest are saved responses, which had no rows.
    rest = f"""SELECT photo_id, NULL AS subject, NULL AS age_low, NULL AS age_high, 'unlabelled' AS outcome,
        'no label gives its age' AS reason
        FROM old_answers WHERE provider_id = {provider.id:d} AND id NOT IN (SELECT id FROM results)"""
    if scalar(db, rest):
        paths = [job["responses"] for job in import_jobs if provider.spec == f"import:{job.get('service')}"]
        path = paths[0] if len(set(paths)) == 1 else f"<estimates of {provider.name}>"
        source = _add_rows(db, Source(kind="import", path=Path(path), options=sources.RESPONSES), rest)
        db.execute(insert, [provider.id, source.id])


def _step_of(attribute: str) -> str:
    if attribute == "face.profile":
        return DETECT
    if attribute in _IMAGE_ATTRIBUTES:
        return "image"
    return "face" if attribute.startswith("face.") else "skin"


def _measures(db: Connection) -> None:
    """Format 1 measured in one step, whose values now belong to four."""
    if not scalar(db, "SELECT 1 FROM old_measures"):
        return
    setup = orjson.loads(scalar(db, "SELECT setup FROM old_state"))
    version, landmarks = {"version": setup["recipe"]}, {"landmarks": setup["landmarks"]}
    fingerprints = {
        DETECT: version | {"detector": setup["detector"]},
        "image": version,
        "face": version | landmarks,
        "skin": version | landmarks,
    }
    ids = {name: steps.save(db, "measure", name, name, value) for name, value in fingerprints.items()}
    query, last = f"SELECT * FROM old_measures WHERE image_id > ? ORDER BY image_id LIMIT {_CHUNK}", 0
    while rows := db.execute(query, [last]).fetchall():
        split = {row["image_id"]: _split(row) for row in rows}
        for name, step_id in ids.items():
            results.save(db, step_id, "target_id", {image: parts[name] for image, parts in split.items()})
        last = rows[-1]["image_id"]


def _split(row: Row) -> dict[str, Result]:
    def each_step() -> Result:
        if row["outcome"] == "failed":
            return Result("failed", reason=row["reason"], retry=bool(row["passing"]))
        return Result("ok")

    box = row["box"] and tuple(orjson.loads(row["box"]))
    parts: dict[str, Result] = defaultdict(each_step)
    parts[DETECT] = Result(row["outcome"], reason=row["reason"], retry=bool(row["passing"]), box=box)
    for name, value in orjson.loads(row["attributes"]).items():
        parts[_step_of(name)].attributes[name] = value
    for name, reason in orjson.loads(row["missing"]).items():
        parts[_step_of(name)].missing[name] = reason
    return parts


def _exclusions(db: Connection) -> None:
    """Format 1 covered an edited photo by its name alone."""
    edited = """SELECT e.image_id, p.image_id FROM exclusions e JOIN photos p USING (file)
        WHERE e.image_id != p.image_id"""
    for original, edit in tuples(db, edited):
        images.link_versions(db, original, edit)
    exclusions.apply(db)
