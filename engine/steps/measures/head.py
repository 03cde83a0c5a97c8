"""The cut-out head, which is made once for all the steps that measure it."""

from __future__ import annotations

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


def head_of(one: Input, setup: Setup) -> Head | None:
    from ageaudit.engine.vision.landmarks import cut_head

    if "head" not in one.shared:
        face = detected_face(one)
        one.shared["head"] = (
            cut_head(one.picture, face, setup.landmarks) if face and not why_no_head(one) else None
        )
    head: Head | None = one.shared["head"]
    return head
