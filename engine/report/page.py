"""Writes the report: one HTML file that holds its own figures and loads nothing."""

import tempfile
from datetime import UTC, datetime
from pathlib import Path

import jinja2

import ageaudit
from ageaudit.engine.api.base import Conditions, Providers
from ageaudit.engine.api.reading import ReadableStudy
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.cases.selection import ages_of, as_list
from ageaudit.engine.errors import AuditError
from ageaudit.engine.report import accuracy, drawing, findings, gate, left_out, paper, record, stress, summary
from ageaudit.engine.report.audit import Audit, asked
from ageaudit.engine.report.numbered import NumberedStudy
from ageaudit.engine.synthetic import NOTICE, is_demo
from ageaudit.engine.text import printable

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
    if target.suffix.lower() not in (".html", ".htm"):
        raise AuditError(f"{printable(target.name)} is not the name of a web page.", "End it with .html.")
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
    try:
        # Opened first, so that a place that cannot be written to is refused before the work.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".ageaudit-") as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            draft.write_text(_render(audit), encoding="utf-8")
            draft.replace(target)
    except OSError as error:
        raise AuditError(
            f"Cannot write {printable(target)}: {error.strerror}.", "Name another place."
        ) from None
    return target


def _render(audit: Audit) -> str:
    with drawing.style():
        sections = {title: list(section(audit)) for title, section in SECTIONS.items()}
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return templates.get_template("page.html").render(
        audit=audit,
        sections=sections,
        notice=NOTICE if is_demo(audit.study) else None,
        written=datetime.now(UTC),
        version=ageaudit.__version__,
    )
