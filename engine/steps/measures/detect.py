"""Finds every face in a picture, and which of them a case means."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import orjson

from ageaudit.engine.attributes import Attribute, Value
from ageaudit.engine.steps.step import DETECT, Input, Measure, Result, has_rival

if TYPE_CHECKING:
    from ageaudit.engine.vision.detectors import Face


class Detect(Measure):
    attributes = (
        Attribute(
            "face.profile",
            "flag",
            "",
            "The face is seen from the side, too far to measure anything else",
            title="a side view",
        ),
        Attribute(
            "image.faces",
            "number",
            "faces",
            "How many faces were found in the photo",
            title="the number of faces",
        ),
    )

    def fingerprint(self) -> dict[str, str]:
        return {"version": "2", "detector": self.setup.detector}

    def run(self, inputs: Sequence[Input]) -> list[Result]:
        from ageaudit.engine.vision.copies import working_copy
        from ageaudit.engine.vision.detect import find_faces
        from ageaudit.engine.vision.detectors import load_detector

        detector = load_detector(self.setup.yunet)
        pictures = dict.fromkeys(one.picture for one in inputs)
        for picture in pictures:  # Decoding them all first lets the detector stay in the processor's cache.
            working_copy(picture)
        found = {picture: find_faces(picture, detector) for picture in pictures}
        return [self._choose(one, found[one.picture]) for one in inputs]

    def _choose(self, one: Input, faces: list[Face]) -> Result:
        from ageaudit.engine.vision.detect import box_of, face_in_box
        from ageaudit.engine.vision.detectors import load_detector
        from ageaudit.engine.vision.landmarks import TOO_SMALL, why_unmeasurable

        size = one.picture.size
        if one.label_box:
            face = face_in_box(one.picture, load_detector(self.setup.yunet), one.label_box, faces)
            # Given no box, a provider would look for a face itself, and might find someone else's.
            result = Result("no_face", reason="no face was found in the label's box", box=one.label_box)
        else:
            face = faces[0] if faces else None
            result = Result("no_face", reason="no face was found")
        if face and not one.label_box and has_rival(other.width for other in faces):
            result = Result("many_faces", reason="more than one face of similar size", box=box_of(face, size))
        elif face:
            result = Result(
                "ok", box=box_of(face, size), data=orjson.dumps(face, option=orjson.OPT_SERIALIZE_NUMPY)
            )

        seen_only_closely = face is not None and face not in faces
        values: dict[str, Value] = {"image.faces": float(len(faces) + seen_only_closely)}
        obstacle = result.reason or (TOO_SMALL if face and why_unmeasurable(face) == TOO_SMALL else None)
        if face and face.profile is not None and not obstacle:
            values["face.profile"] = face.profile
        measured = self.result(values, lambda _: obstacle or "needs the YuNet model")
        every_face = tuple((box_of(other, size), other.score) for other in faces)
        return replace(result, attributes=measured.attributes, missing=measured.missing, faces=every_face)


def detected_face(one: Input) -> Face | None:
    """The face that `detect` chose, for a step that needs it."""
    return face_in(one.results[DETECT])


def face_in(detection: Result) -> Face | None:
    """The face that a result of `detect` holds."""
    from ageaudit.engine.vision.detectors import Face

    if detection.data:
        return Face(**orjson.loads(detection.data))
    if detection.outcome != "ok" or detection.box is None:
        return None
    left, top, right, bottom = detection.box  # Format 1 stored only the box.
    return Face((left + right) / 2, (top + bottom) / 2, max(right - left, bottom - top), roll=0, score=0)
