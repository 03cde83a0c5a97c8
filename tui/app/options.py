"""The keys that change the view. A page lists its own, and shows each with its present value."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ageaudit.engine.cases.filters import parse_ages
from ageaudit.engine.cases.minors import MINORS
from ageaudit.engine.errors import AuditError
from ageaudit.engine.tables.shared.titles import grouping_title, in_words
from ageaudit.tui.app.view import View


@dataclass(frozen=True)
class Option:
    key: str
    purpose: str
    """For the help and the command palette."""
    label: Callable[[View], str]
    """The present value, for the header. An option whose label is empty does not apply to this view."""


@dataclass(frozen=True)
class CycleOption(Option):
    """The key steps through a few values."""

    name: str
    """The field of the view that it sets."""
    values: Callable[[View, list[str]], list[Any]]
    """Called with the view and the study's providers."""

    def next_value(self, view: View, providers: list[str]) -> Any:
        values, current = self.values(view, providers), getattr(view, self.name)
        if current in values:
            return values[(values.index(current) + 1) % len(values)]
        return values[0] if values else current


@dataclass(frozen=True)
class GroupingOption(Option):
    """The key offers the study's attributes."""

    name: str
    """The field of the view that it sets."""
    optional: bool = False
    """Whether the table may also have no groups."""


@dataclass(frozen=True)
class Setting:
    label: str
    parse: Callable[[Any], Any]
    example: str = ""
    offers: str = ""
    """What the form completes in its field: `attributes`, `criteria` or `providers`."""


@dataclass(frozen=True)
class FormOption(Option):
    """The key opens a form."""

    settings: Mapping[str, Setting] = field(default_factory=dict)
    """By the field of the view that each one sets."""


def cycle_option(key: str, purpose: str, name: str, labels: Mapping[Any, str]) -> CycleOption:
    """An option with fixed values, which are the keys of `labels`."""

    def label(view: View) -> str:
        value = getattr(view, name)
        return labels.get(value, f"{name} {value}")

    return CycleOption(key, purpose, label, name, lambda *_: list(labels))


def number_parser(highest: float = math.inf, *, needed: bool = True) -> Callable[[str], float | None]:
    """A parser of numbers from 0 to `highest`. A share, whose `highest` is 1, may be typed as `5%`."""

    def parse(text: str) -> float | None:
        if not text and not needed:
            return None
        with suppress(ValueError):
            value = float(text.removesuffix("%"))
            if text.endswith("%") and highest == 1:
                value /= 100
            if 0 <= value <= highest and math.isfinite(value):
                return value
        span = "of 0 or more" if highest == math.inf else f"from 0 to {highest:g}"
        raise AuditError(f"'{text}' is not a number {span}.")

    return parse


def parse_whole_number(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise AuditError(f"'{text}' is not a whole number over 0.")
    return int(text)


def _check_ages(text: str) -> str | None:
    return text if text and parse_ages(text) else None


def parse_conditions(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split(";") if part.strip())


def _parse_threshold(text: str) -> float | None:
    """A score may be negative, so the engine, which knows the provider's scale, checks the range."""
    with suppress(ValueError):
        return float(text) if text else None
    raise AuditError(f"'{text}' is not a number.")


def optional_whole_number(text: str) -> int | None:
    return parse_whole_number(text) if text else None


def gate_label(view: View) -> str:
    """Such as `legal age 18, threshold 25`."""
    threshold = "" if view.threshold is None else f", threshold {view.threshold:g}"
    return f"legal age {view.legal_age}{threshold}"


def _groups_label(groupings: tuple[str, ...]) -> str:
    return f"by {' and '.join(map(grouping_title, groupings))}" if groupings else "no groups"


LEGAL_AGE = Setting("Legal age", parse_whole_number)
TARGET = Setting("Minors passed", number_parser(1), "at most this share at any age, such as 0.05")
THRESHOLD = Setting("Threshold", _parse_threshold, "the estimate or score that passes, such as 25")
TRIES = Setting("Tries", optional_whole_number, "how many photos a minor may try, such as 3")
PER_PERSON = Setting("Per person", bool, "count each person once, however many photos")
CRITERIA = Setting("Criteria file", str, "your limits, as a .toml file", "criteria")
GATE_SETTINGS = {"legal_age": LEGAL_AGE, "threshold": THRESHOLD}

PROVIDER = CycleOption(
    "p", "Next provider", lambda view: view.provider or "", "provider", lambda _, names: names
)
AGES = cycle_option(
    "a", "All ages, minors or adults", "ages", {None: "all ages", MINORS: "minors", "18+": "adults"}
)
FILTER = FormOption(
    "f",
    "Filter the photos",
    lambda _: "filter",
    {
        "ages": Setting("Ages", _check_ages, "1-18, 7, 18+ or 1-5,17"),
        "where": Setting("Where", parse_conditions, "face.blur > 0.5; label.gender = female", "attributes"),
    },
)
SCOPE = (PROVIDER, AGES, FILTER)
ERRORS = cycle_option(
    "e",
    "All, low or high errors",
    "errors",
    {"all": "all errors", "low": "errors ≤ 5", "high": "errors > 5"},
)
GROUP_BY = GroupingOption("b", "Group by age or an attribute", lambda view: _groups_label(view.by), "by")
OPTIONAL_GROUP_BY = GroupingOption(
    "b", "Group by age or an attribute", lambda view: _groups_label(view.split_by), "split_by", optional=True
)
GATE_OPTION = FormOption("s", "Set the legal age and the threshold", gate_label, GATE_SETTINGS)


def filters_of(view: View) -> list[str]:
    """What narrows the photos, each in words that follow "only"."""
    names = {MINORS: f"minors ({MINORS})", "18+": "adults (18+)"}
    ages = [names.get(view.ages, f"ages {view.ages}")] if view.ages else []
    return [*ages, *map(in_words, view.where)]
