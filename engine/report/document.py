"""Turns blocks into one HTML file that holds its own figures and loads nothing. Every report uses it."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import jinja2

import ageaudit
from ageaudit.engine.errors import AuditError
from ageaudit.engine.report import drawing
from ageaudit.engine.report.blocks import Block
from ageaudit.engine.text import printable

Sections = Mapping[str, Sequence[Block]]
"""Each section's title and its blocks, in order."""


@dataclass(frozen=True, kw_only=True)
class Document:
    title: str
    subject: str
    """The line under the title."""
    note: str
    """Small print after the date, such as whether faces and file names are shown."""
    front: Sequence[Block] = ()
    """Printed on a page of their own with the title, before the list of sections."""
    sections: Sections
    annexes: Sections = field(default_factory=dict)
    """Lettered, and each begun on a new page."""
    has_photos: bool = False
    """Without this, the page's policy lets no image be shown."""


def write_document(target: Path, compose: Callable[[], Document]) -> Path:
    """Write the page whole or not at all, for its owner alone to read.

    `compose` is called in the figures' style, and only once the place is known to be writable.
    """
    if target.suffix.lower() not in (".html", ".htm"):
        raise AuditError(f"{printable(target.name)} is not the name of a web page.", "End it with .html.")
    with private_draft(target) as draft:
        with drawing.style():
            document = compose()
        draft.write_text(_html(document), encoding="utf-8")
    return target


@contextmanager
def private_draft(target: Path) -> Iterator[Path]:
    """A file that only its owner can read. It takes the target's place if the block ends without an error."""
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".ageaudit-") as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            yield draft
            draft.replace(target)
    except OSError as error:
        raise AuditError(
            f"Cannot write {printable(target)}: {error.strerror}.", "Name another place."
        ) from None


def _html(document: Document) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return templates.get_template("page.html").render(
        document=document, written=datetime.now(UTC), version=ageaudit.__version__
    )
