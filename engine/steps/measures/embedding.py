"""The image-text model's one pass over each head, which all that needs it shares."""

import itertools
import time
from collections.abc import Mapping, Sequence

from ageaudit.engine.steps.measures.detect import face_in
from ageaudit.engine.steps.step import DETECT, Input, Measure, Result

EMBEDDING = "embedding"

_passes = itertools.count()


class Embedding(Measure):
    """It gives no attribute. Its result's `data` is the head's vector."""

    needs = (DETECT,)
    optional = True

    def fingerprint(self) -> dict[str, str]:
        from ageaudit.engine.vision.appearance import encoder, files, prompt_store

        prompt_store.load_prompts(files.require(self.setup.folder))  # Made once here, and not by each worker.
        return {"version": encoder.variant(), "model": files.IDENTITY}

    def run(self, inputs: Sequence[Input]) -> list[Result]:
        return [self._embed(one) for one in inputs]

    def _embed(self, one: Input) -> Result:
        from ageaudit.engine.vision.appearance import encoder, files

        detection = one.results[DETECT]
        face = face_in(detection)
        if face is None or one.box is None:
            return Result(detection.outcome, reason=detection.reason)
        start = time.perf_counter()
        vector = encoder.embed_head(one.picture, one.box, face.roll, files.require(self.setup.folder))
        # For `reference`'s response time. A process's first pass also loads the model, so has none.
        return Result("ok", data=vector, seconds=time.perf_counter() - start if next(_passes) else None)


def why_unseen(results: Mapping[str, Result]) -> str | None:
    """Why a head's appearance cannot be judged, given the results of `detect` and `embedding`."""
    from ageaudit.engine.vision.landmarks import TOO_SMALL, why_unmeasurable

    face = face_in(results[DETECT])
    if face is None:
        return results[DETECT].reason
    return TOO_SMALL if why_unmeasurable(face) == TOO_SMALL else None
