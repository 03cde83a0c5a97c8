"""Writes the report of an audit."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ageaudit.engine.api.reading import ReadableStudy
from ageaudit.engine.report import (
    accuracy,
    findings,
    front,
    gate,
    groups,
    left_out,
    paper,
    providers,
    record,
    stress,
    summary,
    terms,
    verdict,
)
from ageaudit.engine.report.audit import Audit, audit_of
from ageaudit.engine.report.document import Document, write_document

SECTIONS = {
    verdict.TITLE: verdict.section,
    "Summary": summary.section,
    "Age gate": gate.section,
    "Accuracy": accuracy.section,
    "Differences between groups": groups.section,
    "What goes with the mistakes": findings.section,
    "Stress experiments": stress.section,
    "Response times": providers.response_times,
    "What was left out": left_out.section,
    "Terms": terms.section,
    "Provenance": record.section,
}
"""One that gives no blocks is left out."""
ON_A_SECOND_THREAD = (groups.section,)
"""Half of the work in a large study. Matplotlib is not thread-safe, so these must draw no figure."""
ANNEX = "Correlations by age"


def write_report(study: ReadableStudy, path: str | Path, *, annex: bool = True, **options: Any) -> Path:
    """Write the page and return its path. `Study.report` describes the options."""
    return write_document(study.output_path(path), lambda: _compose(audit_of(study, **options), annex))


def _compose(audit: Audit, annex: bool) -> Document:
    with ThreadPoolExecutor(1) as pool:
        aside = {
            title: pool.submit(list, section(audit))
            for title, section in SECTIONS.items()
            if section in ON_A_SECOND_THREAD
        }
        sections = {
            title: [] if title in aside else list(section(audit)) for title, section in SECTIONS.items()
        }
        annexes = {ANNEX: list(paper.section(audit))} if annex else {}
        sections |= {title: blocks.result() for title, blocks in aside.items()}
    faces = "It shows faces" if audit.photos else "It shows no face"
    files = "names files" if audit.file_names else "names no file"
    return Document(
        title="Age estimation audit",
        subject=front.subject(audit),
        note=f"{faces} and {files}.",
        front=front.page(audit),
        sections={title: blocks for title, blocks in sections.items() if blocks},
        annexes=annexes,
        has_photos=audit.photos,
    )
