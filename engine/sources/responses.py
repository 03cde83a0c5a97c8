"""A service's saved responses, as the rows of an import."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ageaudit.db import cases
from ageaudit.db.connection import Connection
from ageaudit.db.result import Result, parse_box
from ageaudit.db.sources import RESPONSES, Source
from ageaudit.engine.errors import AuditError, JobStopped
from ageaudit.engine.sources import tables
from ageaudit.engine.sources.importing import study_names
from ageaudit.engine.sources.names import Names
from ageaudit.engine.sources.tables import Table
from ageaudit.engine.steps.remote.provider import CloudProvider
from ageaudit.engine.steps.remote.saved import read_responses
from ageaudit.engine.steps.step import Input
from ageaudit.engine.text import counted, printable
from ageaudit.engine.vision.boxes import inside_picture
from ageaudit.engine.vision.decode import BadImage, Picture


def label_boxes(db: Connection | None, label_tables: Sequence[Table]) -> dict[str, list[str]]:
    """The boxes that the labels give, for each file that has any."""
    pairs = cases.boxes(db) if db else []
    for table in label_tables:
        boxed = table.rows["box"].notna()
        pairs += zip(study_names(table)[boxed], table.rows["box"][boxed], strict=True)
    boxes: dict[str, list[str]] = {}
    for file, box in dict.fromkeys(pairs):
        boxes.setdefault(file, []).append(box)
    return boxes


def read_saved(
    path: Path, step: CloudProvider, names: Names, boxes: dict[str, list[str]]
) -> tuple[Table, list[Result], str]:
    """A row for each labelled face that a response is about, the answer for each row, and a note."""
    if not names.current:
        raise AuditError(
            "Saved responses hold no true ages, and the study has no photos yet.",
            "Give a table with --labels, or start with `ageaudit run PHOTOS`.",
        )
    saved = list(read_responses(path, step.service))
    matches = names.match([name for name, _ in saved], by_stem=True)
    replies = _one_each((file, reply) for file, (_, reply) in zip(matches, saved, strict=True) if file)
    if not replies:
        example = f"`{printable(saved[0][0])}`" if saved else "nothing"
        raise AuditError(
            f"No response matches a photo: {printable(path)} holds {example}, and the photos are named like "
            f"`{min(names.current)}`.",
            "Name each response after its photo.",
        )
    if all(reply.outcome == "failed" for reply in replies.values()):
        reason = next(iter(replies.values())).reason
        raise JobStopped(f"Every response is a failure: {reason}.", "Check that they are from this service.")

    answers: dict[tuple[str, str | None], Result] = {}
    for file, reply in replies.items():
        if file not in boxes:
            answers[file, None] = reply
        for box in boxes.get(file, []):
            answers[file, box] = _in_box(step, reply, names.path_of(file), box)
    rows = pd.DataFrame(list(answers), columns=["file", "box"], dtype=object)
    rows = rows.assign(
        image_id=rows["file"].map(names.images).astype(float),
        outcome="unlabelled",
        reason="no label gives its age",
    )
    sha256 = tables.digest([(file, reply.raw) for file, reply in replies.items()])
    source = Source(kind="import", path=path, options=RESPONSES, digest=sha256)
    table = Table(source, rows, pd.DataFrame(index=rows.index))
    note = f"{sum(map(bool, matches)):,} of {counted(len(saved), 'response')} matched a photo."
    return table, list(answers.values()), note


def _in_box(step: CloudProvider, reply: Result, photo: Path | None, box: str) -> Result:
    """Setting a service's faces against a label's box takes the photo's size."""
    label_box = parse_box(box)
    try:
        if photo and label_box:
            picture = Picture(photo.read_bytes())
            return step.run([Input(picture, inside_picture(label_box, picture.size), reply=reply)])[0]
    except (OSError, BadImage):
        pass
    reason = (
        "the label gives a box, and finding that face takes the photo; run on its folder, and import again"
    )
    return replace(Result("failed", reason=reason), raw=reply.raw)


def _one_each(replies: Iterable[tuple[str, Result]]) -> dict[str, Result]:
    """A log of retries holds a failure and an answer for one photo. Two different answers are a doubt."""
    chosen: dict[str, Result] = {}
    for file, reply in replies:
        earlier = chosen.setdefault(file, reply)
        if earlier.outcome == "failed":
            chosen[file] = reply
        elif reply.outcome != "failed" and reply.estimate != earlier.estimate:
            raise AuditError(
                f"Two responses give `{file}` different ages.", "Keep one, or import them apart."
            )
    return chosen
