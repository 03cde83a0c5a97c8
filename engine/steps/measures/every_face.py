"""Triage's search of a whole picture, which stands in for an audit's `detect`."""

from collections.abc import Sequence

import orjson

from ageaudit.engine.steps.measures.detect import Detect
from ageaudit.engine.steps.step import Input, Measure, Result
from ageaudit.engine.vision.decode import Picture

MORE_FRAMES = "only the first of its frames or pages was searched"


class EveryFace(Measure):
    """Its result lists the faces, and has a reason if there may be others that it could not look for."""

    def fingerprint(self) -> dict[str, str]:
        return Detect(self.name, self.setup).fingerprint() | {"every face": "1"}

    def run(self, inputs: Sequence[Input]) -> list[Result]:
        return [self._search(one.picture) for one in inputs]

    def _search(self, picture: Picture) -> Result:
        from ageaudit.engine.vision.detect import box_of
        from ageaudit.engine.vision.every_face import find_every_face, has_more_frames

        faces = find_every_face(picture, self.setup.yunet)
        caveat = MORE_FRAMES if has_more_frames(picture) else None
        if not faces:
            reason = f"no face was found, and {caveat}" if caveat else "no face was found"
            return Result("no_face", reason=reason, faces=())
        return Result(
            "ok",
            reason=caveat,
            faces=tuple((box_of(face, picture.size), face.score) for face in faces),
            data=orjson.dumps(faces, option=orjson.OPT_SERIALIZE_NUMPY),
        )


def detections(search: Result) -> list[Result]:
    """For each face that a search found, the result that `detect` would give about that face."""
    faces = orjson.loads(search.data or "[]")
    return [
        Result("ok", box=box, data=orjson.dumps(face))
        for (box, _), face in zip(search.faces or (), faces, strict=True)
    ]
