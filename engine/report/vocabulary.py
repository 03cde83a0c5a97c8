"""Which levels of a category, and which names of described flags, a report may print.

No filter can recognise every name, so this works the other way round: a level is printed only if it is made
of the words below and of short numbers.
"""

import re
from collections.abc import Iterable, Sequence

from ageaudit.engine.tables.shared.catalogue import APPEARANCE, is_described
from ageaudit.engine.text import natural

_WORDS_BY_TOPIC = {
    "answers": "yes no y n true false none not with without present absent unknown uncertain other others "
    "unspecified na n/a and or of to very prefer say",
    "gender": "female male f m x woman women man men girl girls boy boys non binary nonbinary genderless "
    "trans transgender",
    "race and ethnicity": "african afro alaska american arab asian bangladeshi black british caribbean "
    "caucasian central chinese east eastern european hawaiian hispanic indian indigenous irish islander "
    "japanese korean latina latino latinx middle mixed multiracial native north pacific pakistani south "
    "southeast west western white",
    "skin tone": "type tone skin fitzpatrick fst monk mst i ii iii iv v vi light lighter dark darker fair "
    "pale medium intermediate olive tan brown",
    "hair": "hair bald blond blonde gray grey red beard moustache mustache stubble shaven long short",
    "things worn": "glasses eyeglasses sunglasses reading swimming goggles hat cap hood headscarf mask face "
    "makeup occlusion occluded",
    "expression": "neutral smile smiling happy happiness sad sadness angry anger calm confused contempt "
    "disgust disgusted fear surprise surprised crying open closed",
    "capture": "low high good bad poor under over exposure normal bright dim sharp blurred blurry small "
    "large indoor indoors outdoor outdoors day night front frontal profile side left right up down "
    "colour color monochrome selfie webcam phone camera scan passport studio",
    "data sets": "train training val validation test real synthetic baby child teen teenager minor adult",
}
WORDS = frozenset(word for words in _WORDS_BY_TOPIC.values() for word in words.split())
MOST_NUMBERS = 2
"""Enough for a range, and too few for a date."""

_NUMBER = re.compile(r"[0-9]{1,4}|[0-9]{1,3}\.[0-9]{1,3}")
# Words are parted by punctuation, by a capital as in `noGlasses`, and by a number as in `MST3`.
_BETWEEN_WORDS = re.compile(r"[ _,/()<>=+&%\u2013-]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=[0-9])")


def is_plain(text: str) -> bool:
    """Whether the text holds nothing but known words, and a number or a range."""
    unknown = [word for word in _BETWEEN_WORDS.split(text) if word and word.lower() not in WORDS]
    return text.lower() in WORDS or (len(unknown) <= MOST_NUMBERS and all(map(_NUMBER.fullmatch, unknown)))


def stand_ins(levels: Sequence[str]) -> dict[str, str]:
    """`level 1`, `level 2` and so on, in alphabetical order, for each level that may not be printed."""
    hidden = [level for level in levels if not is_plain(level)]
    if len(hidden) >= len(levels) / 2:
        # In a column that is mostly free text, `White` may be a surname.
        hidden = list(levels)
    return {level: f"level {number}" for number, level in enumerate(sorted(hidden, key=natural), 1)}


def flag_stand_ins(attributes: Iterable[str]) -> dict[str, str]:
    """`appearance.described_1` and so on, for each described flag whose name may not be printed."""
    hidden = [
        name for name in attributes if is_described(name) and not is_plain(name.removeprefix(APPEARANCE))
    ]
    return {
        name: f"{APPEARANCE}described_{number}" for number, name in enumerate(sorted(hidden, key=natural), 1)
    }
