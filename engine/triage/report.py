"""The short report of a triage, for the case's own papers."""

import hashlib
from pathlib import Path

import pandas as pd

from ageaudit.db.connection import dump
from ageaudit.db.study_file import connect
from ageaudit.db.triage import judgements
from ageaudit.engine.export import as_csv
from ageaudit.engine.reading.provenance import Provenance
from ageaudit.engine.report.blocks import Blocks, Facts, Text, Tiles, plain_table
from ageaudit.engine.report.document import Document, write_document
from ageaudit.engine.study import Study
from ageaudit.engine.text import counted
from ageaudit.engine.triage.queue import JUDGEMENTS, VERDICTS
from ageaudit.engine.triage.rule import as_percent
from ageaudit.engine.triage.summary import NOT_PROOF, OUTCOMES, Summary

_MEANINGS = {
    "minor": "an answer lower than adults usually get",
    "possible_minor": "it could be either",
    "no_estimate": "never cleared",
    "adult": "an answer higher than minors usually get",
}


def write_report(
    study: Study, path: str | Path, summary: Summary, rows: pd.DataFrame, *, file_names: bool
) -> Path:
    target, provenance = study.output_path(path), study.provenance()
    with connect(study.path) as db:
        undone = judgements.count_undone(db)
    sections = {
        "Result": _result(summary),
        "The rule": _rule(summary),
        "The examiner's judgements": _judgements(summary, rows, undone, file_names=file_names),
        "What was used": _record(summary, provenance, rows, file_names=file_names),
    }
    faces, files = counted(summary.count(is_face=True), "face"), counted(rows["file"].nunique(), "file")
    document = Document(
        title="Triage report",
        subject=f"{faces} in {files}",
        note="It shows no face." if file_names else "It shows no face and no file name.",
        sections={title: list(blocks) for title, blocks in sections.items()},
    )
    return write_document(target, lambda: document)


def _result(summary: Summary) -> Blocks:
    yield Text(NOT_PROOF, "warning")
    for warning in summary.warnings():
        yield Text(warning, "warning")
    if summary.terms.rule is None:
        yield Text(summary.faces_sentence)
    else:
        counts = {one: summary.count(is_face=True, verdict=one) for one in VERDICTS}
        yield Tiles([(_title(one), f"{count:,}", _MEANINGS[one]) for one, count in counts.items()])
    others = {why: summary.count(is_face=False, outcome=outcome) for outcome, why in OUTCOMES.items()}
    if any(others.values()):
        listed: list[list[str | int]] = [[_title(why), count] for why, count in others.items() if count]
        yield plain_table("Files listed apart from any face. None is cleared.", ["Why", "Files"], listed)
    yield Text(
        "A face counts once for each file that holds it. Ages were estimated from faces alone: nobody was "
        "identified, and nothing else in a picture was assessed. A person whose face is hidden, tiny or "
        "missed has no row, also in a photo whose other faces are called adult.",
        "note",
    )


def _rule(summary: Summary) -> Blocks:
    terms = summary.terms
    if terms.rule:
        yield Facts([("Legal age", str(terms.legal_age)), ("Miss rate", as_percent(terms.miss_rate))])
    for note in summary.notes():
        if note != NOT_PROOF:
            yield Text(note)
    if terms.rule:
        yield Text(
            "The miss rate holds on average over audits, and only if the people and photos here are like the "
            "audited ones of their age.",
            "note",
        )


def _judgements(summary: Summary, rows: pd.DataFrame, undone: int, *, file_names: bool) -> Blocks:
    judged = rows.dropna(subset="judgement")
    yield Text(f"Rows that are not cleared: {summary.to_review:,}. Judged so far: {summary.reviewed:,}.")
    if undone:
        yield Text(f"{counted(undone, 'judgement was', 'judgements were')} undone or replaced.", "note")
    if judged.empty:
        return
    verdicts = VERDICTS if summary.terms.rule else ()
    table: list[list[str | int]] = [
        [
            _title(judgement),
            *(summary.count(judgement=judgement, verdict=verdict) for verdict in verdicts),
            summary.count(judgement=judgement),
        ]
        for judgement in JUDGEMENTS
    ]
    caption = f"Rows judged, from {judged['judged'].min()} to {judged['judged'].max()} UTC."
    yield plain_table(
        caption, ["Judged", *(f"Verdict: {_title(one).lower()}" for one in verdicts), "All"], table
    )
    minors = judged[judged["judgement"] == "minor"]
    if file_names and len(minors):
        shown = minors[["file", "box", "sha256", "examiner", "judged"]].fillna("").to_numpy().tolist()
        yield plain_table("Judged to be minors.", ["File", "Face's box", "SHA-256", "Examiner", "UTC"], shown)


def _record(summary: Summary, provenance: Provenance, rows: pd.DataFrame, *, file_names: bool) -> Blocks:
    provider, audit = summary.terms.provider, summary.terms.audit
    facts = [("Photo folder", str(source.path)) for source in provenance.sources if file_names]
    facts += [
        ("Distinct photos", f"{provenance.images:,}"),
        ("SHA-256 of their hashes", provenance.photo_set or "none"),
        ("SHA-256 of the queue's CSV", _sha256("".join(as_csv(rows)))),
        ("Face detector", provenance.setup.get("detector", "none")),
    ]
    if provider:
        kind = provider.spec if file_names else provider.spec.partition(":")[0]
        facts += [
            ("Provider", provider.name if kind == provider.name else f"{provider.name} ({kind})"),
            ("It gives", summary.terms.scale.description),
            ("SHA-256 of its version", _sha256(dump(dict(sorted(provider.fingerprint.items()))))),
        ]
    if audit:
        facts.append(("Audit", f"{audit.size}, read at {audit.read} UTC"))
        if file_names:
            facts.append(("Audit's file", audit.path))
        facts.append(("SHA-256 of that file", audit.sha256))
    else:
        facts.append(("Audit", "none"))
    if provenance.jobs:
        latest = provenance.jobs[0]
        facts.append(("Latest job", f"started at {latest.started} UTC, {latest.state.replace('_', ' ')}"))
    yield Facts(facts)
    yield Text(
        "The photos' hashes are sorted and put one to a line. The CSV has the hash of each photo, and is "
        "what the command ageaudit queue --format csv gave when this page was written.",
        "note",
    )


def _title(words: str) -> str:
    return words.replace("_", " ").capitalize()


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
