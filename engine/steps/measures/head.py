"""The cut-out head, which is made once for all the steps that measure it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ageaudit.engine.steps.measures.detect import detected_face
from ageaudit.engine.steps.step import DETECT, Input

if TYPE_CHECKING:
    from ageaudit.engine.vision.landmarks import Head
    from ageaudit.engine.vision.models import Setup

TOO_LITTLE = "too little of the face is visible"


def why_no_head(one: Input) -> str | None:
    from ageaudit.engine.vision.landmarks import why_unmeasurable

    face = detected_face(one)
    return why_unmeasurable(face) if face else one.results[DETECT].reason


def heads_of(inputs: Sequence[Input], setup: Setup) -> list[Head | None]:
    """Each input's head, or None where `why_no_head` gives a reason."""
    from ageaudit.engine.vision.landmarks import cut_heads, why_unmeasurable

    faces = [(one, detected_face(one)) for one in inputs if "head" not in one.shared]
    uncut = [(one, face) for one, face in faces if face and not why_unmeasurable(face)]
    heads = cut_heads(((one.picture, face) for one, face in uncut), setup.landmarks)
    for (one, _), head in zip(uncut, heads, strict=True):
        one.shared["head"] = head
    return [one.shared.get("head") for one in inputs]
