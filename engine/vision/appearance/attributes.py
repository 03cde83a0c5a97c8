"""A head's stored vector in; its flags, categories and apparent age out. No model is loaded for these."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ageaudit.engine.errors import AuditError
from ageaudit.engine.vision.appearance.catalogue import CATEGORIES, FLAGS, HAIR_COLOUR
from ageaudit.engine.vision.appearance.prompts import (
    AGE_WORDINGS,
    AGES,
    PLAIN,
    Prompts,
    Vectors,
    sentences,
    unit,
)

LOGIT_SCALE = math.exp(4.764997)
"""The model's own factor from similarity to log odds: `logit_scale` among its weights."""
DEFAULT_CUT = 0.05
"""The score along a user's own direction above which a head is flagged, until the user moves it."""


def _digest(*settings: object) -> str:
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:16]


VERSION = _digest(
    sentences(PLAIN),
    [(flag.name, flag.signs, flag.rivals, flag.cut) for flag in FLAGS],
    [(choice.value, choice.phrase, choice.bonus) for category in CATEGORIES for choice in category.choices],
)
"""It changes with any phrase or cut, but not with a title or a meaning."""
AGE_VERSION = _digest(AGE_WORDINGS, AGES, LOGIT_SCALE)


def describe_face(
    vector: bytes, prompts: Prompts, *, monochrome: bool = False, shows_hair: bool = True
) -> dict[str, bool | str]:
    """Every flag and category of a head, except those for which `why_missing` gives a reason.

    `shows_hair` is the answer of `encoder.shows_hair`.
    """
    head = _unpacked(vector)
    values: dict[str, bool | str] = {}
    for flag in FLAGS:
        lead_of_each_sign = (prompts.directions[flag.name] @ head).min(axis=1)
        values[flag.name] = bool(lead_of_each_sign.max() > flag.cut)
    for category in CATEGORIES:
        fits = prompts.choices[category.name] @ head + [choice.bonus for choice in category.choices]
        values[category.name] = category.choices[fits.argmax()].value
    missing = why_missing(values, monochrome=monochrome, shows_hair=shows_hair)
    return {name: value for name, value in values.items() if name not in missing}


def why_missing(
    values: Mapping[str, object], *, monochrome: bool = False, shows_hair: bool = True
) -> dict[str, str]:
    """The attributes that cannot be seen on a head with these values, each with the reason."""
    if not shows_hair:
        # The model would still answer, by guessing from the skin and the age.
        return dict.fromkeys((HAIR_COLOUR.name, "appearance.bald"), "the photo is cut off below the hair")
    if monochrome:
        return {HAIR_COLOUR.name: "the photo is monochrome"}
    if values["appearance.hair_hidden"]:
        return {HAIR_COLOUR.name: "the hair is hidden"}
    if values["appearance.bald"]:
        return {HAIR_COLOUR.name: "the head is bald"}
    return {}


def reference_age(vector: bytes, prompts: Prompts) -> float:
    """The median of the model's probabilities for the ages from 0 to 79, in whole years."""
    logits = LOGIT_SCALE * (prompts.ages @ _unpacked(vector))
    cumulative = np.exp(logits - logits.max()).cumsum()
    return float(AGES[cumulative.searchsorted(cumulative[-1] / 2)])


def direction(description: str, model_folder: Path) -> Vectors:
    """The unit vector from a plain head to one that fits a phrase, such as "with food around the mouth".

    This alone loads the text tower, which takes a few seconds.
    """
    from ageaudit.engine.vision.appearance.encoder import embed_texts

    if not any(character.isalnum() for character in description):
        raise AuditError(
            "The description holds no words.",
            'Give words that complete "a photo of a child ...", such as "with food around the mouth".',
        )
    described, plain = np.split(embed_texts(sentences(description) + sentences(PLAIN), model_folder), 2)
    return unit(described.mean(axis=0) - plain.mean(axis=0))


def scores(vectors: Sequence[bytes], along: Vectors) -> Vectors:
    """How far each head lies along a `direction`. A head's score does not depend on the others."""
    along = along.astype(np.float64)
    return np.array([_unpacked(vector) @ along for vector in vectors])


def _unpacked(vector: bytes) -> Vectors:
    return np.frombuffer(vector, "<f2").astype(np.float64)
