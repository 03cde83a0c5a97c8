"""Writes the report: one HTML file that holds its own figures and loads nothing."""

from pathlib import Path

from ageaudit.engine.api.base import Conditions, Providers
from ageaudit.engine.api.reading import ReadableStudy
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.cases.selection import ages_of, as_list
from ageaudit.engine.errors import AuditError
from ageaudit.engine.report import accuracy, findings, gate, left_out, paper, record, stress, summary
from ageaudit.engine.report.audit import Audit, asked
from ageaudit.engine.report.blocks import Text
from ageaudit.engine.report.document import Document, write_document
from ageaudit.engine.report.numbered import NumberedStudy
from ageaudit.engine.synthetic import NOTICE, is_demo

SECTIONS = {
    "Summary": summary.section,
    "Accuracy": accuracy.section,
    "What goes with the error": findings.section,
    "Age gate": gate.section,
    "Stress experiments": stress.section,
    "Correlations by age": paper.section,
    "What was left out": left_out.section,
    "Provenance": record.section,
}


def write_report(
    study: ReadableStudy,
    path: str | Path,
    *,
    ages: str | int | None = None,
    where: Conditions = (),
    provider: Providers = None,
    legal_age: int = LEGAL_AGE,
    file_names: bool = False,
    photos: bool = False,
) -> Path:
    """Write the page and return its path. `Study.report` describes the options."""
    target = study.output_path(path)
    audit = Audit(
        study=study if file_names else NumberedStudy(study.path),
        ages=ages_of({"ages": ages}),
        where=as_list(where),
        chosen=as_list(provider),
        legal_age=legal_age,
        file_names=file_names,
        photos=photos,
    )
    if not asked(audit.overall):
        raise AuditError("There are no photos to report on.", "Widen --ages and --where.")
    return write_document(target, lambda: _compose(audit))


def _compose(audit: Audit) -> Document:
    sections = {title: list(section(audit)) for title, section in SECTIONS.items()}
    if is_demo(audit.study):
        sections["Summary"].insert(0, Text(NOTICE, "warning"))
    faces = "It shows faces" if audit.photos else "It shows no face"
    files = "names files" if audit.file_names else "names no file"
    return Document(
        title="Age estimation audit",
        subject=", ".join(audit.providers),
        note=f"{faces} and {files}.",
        sections=sections,
        has_photos=audit.photos,
    )
