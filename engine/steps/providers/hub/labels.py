"""What a model's outputs mean, going by its labels, and how they become an answer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import softmax

from ageaudit.engine.attributes import OLDEST, Value, is_estimate
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.ages import parse_age
from ageaudit.engine.steps.step import Result
from ageaudit.engine.text import first_few, printable
from ageaudit.engine.vision.raster import Array

LABELS_QUOTED = 3
LOWEST_TOP_AGE = 15
"""Bare numbers that all lie below this are the numbers of classes, and not ages."""

_AGE_WORDS = re.compile(
    r"\b(ages?|aged|group|range|baby|babies|infant|toddler|child|children|kid|preteen|teen|teenage|teenager"
    r"|adolescent|youth|young|minor|adult|middle|mature|senior|elder|elderly|old)s?\b"
)
_USE_A_FUNCTION = "call it from a py: function that turns its outputs into an age"


class Band(NamedTuple):
    low: float
    high: float

    def __str__(self) -> str:
        if self.high == OLDEST:
            return f"{self.low:g}+"
        return f"{self.low:g}" if self.low == self.high else f"{self.low:g}-{self.high:g}"


class Outputs(Protocol):
    @property
    def description(self) -> str:
        """What the model gives, for a sentence."""

    def answer(self, logits: Array) -> Result:
        """The answer in one face's outputs, all of which are finite."""


class Regression:
    description = "one number, which is read as years"

    def answer(self, logits: Array) -> Result:
        age = float(logits[0])
        if not is_estimate(age):
            return Result("failed", reason=f"the model gave {age:g}, not an age")
        return Result("ok", age)


@dataclass(frozen=True)
class Gate:
    """Two classes that lie either side of an age. The middle of either would say nothing about a person."""

    older_class: int
    over: float

    @property
    def description(self) -> str:
        return f"two classes, which are read as a score: the probability of being {self.over:g} or over"

    def answer(self, logits: Array) -> Result:
        return Result("ok", score=float(softmax(logits)[self.older_class]), over=self.over)


@dataclass(frozen=True)
class Classes:
    bands: tuple[Band, ...]
    """In the order of the model's outputs, which need not be that of age."""

    @property
    def description(self) -> str:
        return f"{len(self.bands)} classes of age, from {min(self.bands)} to {max(self.bands)}"

    def answer(self, logits: Array) -> Result:
        """The range is the likeliest band, which is the answer that the model's users act on.

        The estimate is the median age, with each band's probability spread evenly over it, held to that band.
        """
        probabilities = softmax(logits)
        likeliest = int(np.argmax(probabilities))
        band = self.bands[likeliest]
        attributes: dict[str, Value] = {"confidence": float(probabilities[likeliest])}
        if band.low == band.high:
            return Result("ok", band.low, attributes=attributes)
        younger = sum(share for other, share in zip(self.bands, probabilities, strict=True) if other < band)
        position = np.clip((0.5 - younger) / probabilities[likeliest], 0, 1)
        estimate = float(band.low + position * self._width(band))
        return Result("ok", estimate, band.low, band.high, attributes=attributes)

    def _width(self, band: Band) -> float:
        """Few people in an open band such as 70+ are near its end, so it counts as wide as the one before."""
        if band.high < OLDEST:
            return band.high - band.low
        before = max(other for other in self.bands if other < band)
        return min(before.high - before.low, band.high - band.low)


def outputs_of(config: Mapping[str, Any], model: str) -> Outputs:
    """Read a model's `config.json`, and refuse one whose outputs are not ages."""
    labels = _labels_of(config, model)
    problem = config.get("problem_type")
    if len(labels) == 1:
        if problem in (None, "regression") and re.search(
            r"^label_0$|(?<![a-z])(age|years)", labels[0].lower()
        ):
            return Regression()
        raise AuditError(
            f"{model} has one output, {_quoted(labels)}, and nothing says that it is an age.",
            f"Choose a model of age, or {_USE_A_FUNCTION}.",
        )
    if problem not in (None, "single_label_classification"):
        raise AuditError(
            f"{model} has {len(labels)} outputs for `{printable(problem)}`, so it does not choose one age.",
            f"To audit it, {_USE_A_FUNCTION}.",
        )
    bands = _bands_of(labels, model)
    if len(bands) == 2:
        return Gate(bands.index(max(bands)), max(bands).low)
    return Classes(bands)


def read_label(label: str) -> Band | None:
    """The ages that a label such as `3-9`, `age_20_29`, `Child (0-12)` or `more than 70` stands for."""
    text = re.sub(r"(?<=\d)_(?=\d)", "-", label.lower()).replace("_", " ")
    text = re.sub(r"(?<=[a-z])-?(?=\d)|(?<=[a-z])-|:", " ", text)
    text = " ".join(_AGE_WORDS.sub("", text).split()).replace("plus", "+")
    text = re.sub(r"^\(([^,]*)\)$", r"\1", text)
    text = re.sub(r"^(\d)0s$", r"\g<1>0-\g<1>9", text)
    age = parse_age(text)
    return Band(float(age.age_low), float(age.age_high)) if age.outcome == "ok" else None


def _labels_of(config: Mapping[str, Any], model: str) -> list[str]:
    """A model that names no labels has the library's own: two, unless it says how many."""
    try:
        named = config.get("id2label") or {str(n): f"LABEL_{n}" for n in range(config.get("num_labels", 2))}
        return [str(named[str(number)]) for number in range(max(len(named), 1))]
    except (KeyError, TypeError):
        raise AuditError(
            f"The labels of {model} are not numbered from 0.", "Correct `id2label` in its config.json."
        ) from None


def _bands_of(labels: list[str], model: str) -> tuple[Band, ...]:
    bands = [read_label(label) for label in labels]
    unread = [label for label, band in zip(labels, bands, strict=True) if band is None]
    read = tuple(band for band in bands if band is not None)
    if unread or all(band.low == band.high < LOWEST_TOP_AGE for band in read):
        raise AuditError(
            f"{model} has labels that are not ages: {_quoted(unread or labels)}.",
            "If its classes do stand for ages, save it in a folder, and write them into `id2label` in its "
            "config.json, as in `3-9` or `70+`.",
        )
    # Neighbours may share an end, as 10-20 and 20-30 do.
    for band, following in pairwise(sorted(read)):
        if following.low < band.high or following == band:
            raise AuditError(
                f"{model} has labels that overlap: {band} and {following}.",
                f"To audit it, {_USE_A_FUNCTION}.",
            )
    return read


def _quoted(labels: list[str]) -> str:
    return first_few(labels, LABELS_QUOTED, lambda label: f"`{printable(label)}`")
