"""One of the report's figures as a file of its own, for a paper or a talk."""

import inspect
from pathlib import Path
from typing import Any

from ageaudit.engine.api.reading import ReadableStudy
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.report import drawing
from ageaudit.engine.report.audit import audit_of
from ageaudit.engine.report.document import private_draft
from ageaudit.engine.report.figures import FIGURES
from ageaudit.engine.text import printable

FORMATS: dict[str, dict[str, None]] = {"svg": {"Date": None}, "png": {}, "pdf": {"CreationDate": None}}
"""Each with the metadata to leave out, so that the same study always gives the same file."""
DOTS_PER_INCH = 300


def descriptions() -> dict[str, str]:
    return {name: inspect.getdoc(draw) or "" for name, draw in FIGURES.items()}


def write_figure(study: ReadableStudy, name: str, path: str | Path, **options: Any) -> Path:
    """Write the figure and return its path. `Study.figure` describes the options."""
    if name not in FIGURES:
        raise unknown("figure", name, FIGURES)
    target = study.output_path(path)
    form = target.suffix.lower().removeprefix(".")
    if form not in FORMATS:
        raise AuditError(
            f"{printable(target.name)} is not the name of a figure's file.", "End it with .svg, .png or .pdf."
        )
    with private_draft(target) as draft, drawing.style():
        audit = audit_of(study, **options)
        figure = FIGURES[name](audit, audit.everyone)
        if figure is None:
            needs = "" if audit.estimators else " The provider gives no ages, which most figures need."
            raise AuditError(
                f"These photos give nothing to draw in {name}.{needs}",
                "`ageaudit figure` lists what each figure shows.",
            )
        figure.savefig(draft, format=form, dpi=DOTS_PER_INCH, metadata=FORMATS[form])
    return target
