"""The image-text model's own estimate of age: a yardstick for any vendor. Nothing is fitted to the study."""

import time
from collections.abc import Sequence

from ageaudit.engine.steps.measures.embedding import EMBEDDING, Embedding
from ageaudit.engine.steps.step import DETECT, Input, Provider, Result


class Reference(Provider):
    usage = "reference"
    needs = (DETECT, EMBEDDING)

    def fingerprint(self) -> dict[str, str]:
        from ageaudit.engine.vision.appearance.attributes import AGE_VERSION

        embedding = Embedding(EMBEDDING, self.setup).fingerprint()
        return {"model": embedding["model"], "arithmetic": embedding["version"], "wording": AGE_VERSION}

    def run(self, inputs: Sequence[Input]) -> list[Result]:
        return [self._estimate(one.results[EMBEDDING]) for one in inputs]

    def _estimate(self, embedding: Result) -> Result:
        from ageaudit.engine.vision.appearance import files
        from ageaudit.engine.vision.appearance.attributes import reference_age
        from ageaudit.engine.vision.appearance.prompt_store import load_prompts

        if embedding.data is None:
            return Result(embedding.outcome, reason=embedding.reason, retry=embedding.retry)
        prompts = load_prompts(files.require(self.setup.folder))
        start = time.perf_counter()
        age = reference_age(embedding.data, prompts)
        if embedding.seconds is None:
            return Result("ok", age)
        # Nearly all of its time goes on the model's pass over the head, which it shares with the measures.
        return Result("ok", age, seconds=embedding.seconds + time.perf_counter() - start)
