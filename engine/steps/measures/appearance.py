"""What a head looks like: glasses, facial hair, make-up, hair, expression and what covers it."""

from collections.abc import Sequence

from ageaudit.engine.attributes import Attribute
from ageaudit.engine.steps.measures.detect import face_in
from ageaudit.engine.steps.measures.embedding import EMBEDDING, why_unseen
from ageaudit.engine.steps.step import DETECT, Input, Measure, Result
from ageaudit.engine.vision.appearance.catalogue import ATTRIBUTES, Category, Flag

APPEARANCE = "appearance"


def _declared(trait: Flag | Category) -> Attribute:
    choices = trait.choices if isinstance(trait, Category) else ()
    return Attribute(
        trait.name,
        trait.kind,
        "",
        trait.meaning,
        title=trait.title.lower(),
        fault="high" if trait.retake and trait.kind == "flag" else None,
        levels=tuple(choice.value for choice in choices),
        rough=trait.rough,
        rough_levels=tuple(choice.value for choice in choices if choice.rough),
    )


class Appearance(Measure):
    needs = (DETECT, "skin", EMBEDDING)
    attributes = tuple(map(_declared, ATTRIBUTES))
    optional = True

    def fingerprint(self) -> dict[str, str]:
        from ageaudit.engine.vision.appearance.attributes import VERSION

        return {"version": VERSION}

    def run(self, inputs: Sequence[Input]) -> list[Result]:
        return [self._describe(one) for one in inputs]

    def _describe(self, one: Input) -> Result:
        from ageaudit.engine.vision.appearance import files
        from ageaudit.engine.vision.appearance.attributes import describe_face, why_missing
        from ageaudit.engine.vision.appearance.encoder import shows_hair
        from ageaudit.engine.vision.appearance.prompt_store import load_prompts

        face, vector, reason = (
            face_in(one.results[DETECT]),
            one.results[EMBEDDING].data,
            why_unseen(one.results),
        )
        if reason or not (face and vector and one.box):
            return self.result({}, lambda _: reason or "the head has no vector")
        view = {
            "monochrome": bool(one.results["skin"].attributes["image.greyscale"]),
            "shows_hair": shows_hair(one.picture.size, one.box, face.roll),
        }
        values = describe_face(vector, load_prompts(files.require(self.setup.folder)), **view)
        return self.result(values, why_missing(values, **view).__getitem__)
