"""A flag that the user has described in words, judged from each head's stored vector."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ageaudit.engine.attributes import Attribute, Value
from ageaudit.engine.steps.measures.embedding import EMBEDDING, why_unseen
from ageaudit.engine.steps.step import DETECT, Input, Measure, Result


@dataclass(frozen=True)
class Described(Measure):
    """Its name is its one attribute's, such as `appearance.food`."""

    text: str
    direction: bytes
    """From a plain head to one that fits the text, as float32 values."""
    cut: float

    needs = (DETECT, EMBEDDING)

    def declared(self) -> tuple[Attribute, ...]:
        return (
            Attribute(
                self.name, "flag", "", "Fits a description of the user's own; its precision is unknown"
            ),
        )

    def fingerprint(self) -> dict[str, str]:
        return {"version": hashlib.sha256(self.direction).hexdigest()[:16], "cut": repr(self.cut)}

    def run(self, inputs: Sequence[Input]) -> list[Result]:
        return [self.judge(one.results) for one in inputs]

    def judge(self, results: Mapping[str, Result]) -> Result:
        """This needs no picture. The result's `estimate` is the head's score."""
        import numpy as np

        from ageaudit.engine.vision.appearance.attributes import scores

        vector, reason = results[EMBEDDING].data, why_unseen(results)
        if reason or not vector:
            return self.result({}, lambda _: reason or "the head has no vector")
        [score] = scores([vector], np.frombuffer(self.direction, "<f4")).tolist()
        return Result("ok", score, attributes=self.flag(score))

    def flag(self, score: float) -> dict[str, Value]:
        return {self.name: score > self.cut}
