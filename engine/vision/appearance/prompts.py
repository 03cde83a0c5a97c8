"""The sentences that the model is given, and the directions that their vectors make."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ageaudit.engine.vision.appearance.catalogue import CATEGORIES, FLAGS

Vectors = NDArray[Any]

PEOPLE = ("baby", "child", "teenager", "man", "woman", "person")
"""Each phrase is said of all of these and averaged, so that the wording favours no age or gender."""
PLAIN = ""
"""The empty phrase, which gives "a photo of a child."."""
AGE_WORDINGS = (
    "a photo of a {} year old person.",
    "the face of a person who is {} years old.",
    "a {} year old person.",
)
AGES = range(80)


def sentences(phrase: str) -> list[str]:
    return [f"a photo of a {person} {phrase}".rstrip() + "." for person in PEOPLE]


PHRASES = sorted(
    {PLAIN}
    | {phrase for flag in FLAGS for phrase in (*flag.signs, *flag.rivals)}
    | {choice.phrase for category in CATEGORIES for choice in category.choices}
)
TEXTS = (
    *(sentence for phrase in PHRASES for sentence in sentences(phrase)),
    *(wording.format(age) for age in AGES for wording in AGE_WORDINGS),
)


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


class Prompts:
    """What a head's vector is compared with, worked out from one vector for each of `TEXTS`."""

    def __init__(self, text_vectors: Vectors) -> None:
        of_phrases, of_ages = np.split(text_vectors.astype(np.float64), [len(PHRASES) * len(PEOPLE)])
        means = of_phrases.reshape(len(PHRASES), len(PEOPLE), -1).mean(axis=1)
        vector_of = dict(zip(PHRASES, means, strict=True))

        self.ages = unit(of_ages.reshape(len(AGES), len(AGE_WORDINGS), -1).mean(axis=1))
        self.choices = {
            category.name: np.stack([vector_of[choice.phrase] for choice in category.choices])
            for category in CATEGORIES
        }
        # For each flag, the direction from every rival to every sign, indexed by sign and then by rival.
        self.directions: dict[str, Vectors] = {}
        for flag in FLAGS:
            signs = np.stack([vector_of[sign] for sign in flag.signs])
            rivals = np.stack([vector_of[rival] for rival in (PLAIN, *flag.rivals)])
            self.directions[flag.name] = unit(signs[:, None] - rivals)
