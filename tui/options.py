"""The keys that change the view. A screen lists its own, and shows each with its present value."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from ageaudit.engine.analysis.filters import parse_ages
from ageaudit.engine.cells import plain
from ageaudit.engine.errors import AuditError
from ageaudit.engine.study import MINORS
from ageaudit.tui.view import View


@dataclass(frozen=True)
class Option:
    key: str
    purpose: str
    label: Callable[[View], str]


@dataclass(frozen=True)
class Cycle(Option):
    """The key steps through a few values."""

    name: str
    values: Callable[[View, list[str]], list[Any]]
    """Given the view and the study's providers."""

    def stepped(self, view: View, providers: list[str]) -> View:
        values, now = self.values(view, providers), getattr(view, self.name)
        following = values.index(now) + 1 if now in values else 0
        return replace(view, **{self.name: values[following % len(values)]}) if values else view


@dataclass(frozen=True)
class Grouping(Option):
    """The key offers the study's attributes."""

    name: str
    optional: bool = False


@dataclass(frozen=True)
class Setting:
    label: str
    read: Callable[[str], Any]
    example: str = ""


@dataclass(frozen=True)
class Settings(Option):
    """The key opens a form."""

    settings: Mapping[str, Setting] = field(default_factory=dict)


def cycle(key: str, purpose: str, name: str, labels: Mapping[Any, str]) -> Cycle:
    def label(view: View) -> str:
        value = getattr(view, name)
        return labels.get(value, f"{name} {value}")

    return Cycle(key, purpose, label, name, lambda *_: list(labels))


def number(highest: float = math.inf, *, needed: bool = True) -> Callable[[str], float | None]:
    def read(text: str) -> float | None:
        if not text and not needed:
            return None
        with suppress(ValueError):
            value = float(text.removesuffix("%")) / (100 if text.endswith("%") and highest == 1 else 1)
            if 0 <= value <= highest and math.isfinite(value):
                return value
        span = "of 0 or more" if highest == math.inf else f"from 0 to {highest:g}"
        raise AuditError(f"'{text}' is not a number {span}.")

    return read


def whole(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise AuditError(f"'{text}' is not a whole number over 0.")
    return int(text)


def _ages(text: str) -> str | None:
    return text if text and parse_ages(text) else None


def conditions(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split(";") if part.strip())


LEGAL_AGE = Setting("Legal age", whole)
TARGET = Setting("Oldest minors passed", number(1), "at most this share, such as 0.05")
THRESHOLD = Setting("Threshold", number(needed=False), "an age, such as 25")

PROVIDER = Cycle("p", "Next provider", lambda view: view.provider or "", "provider", lambda _, names: names)
AGES = cycle("a", "All ages, minors or adults", "ages", {None: "all ages", MINORS: "minors", "18+": "adults"})
FILTER = Settings(
    "f",
    "Filter the photos",
    lambda view: plain(list(view.where)) or "no filter",
    {
        "ages": Setting("Ages", _ages, "1-18, 7, 18+ or 1-5,17"),
        "where": Setting("Where", conditions, "face.blur > 0.5; label.gender = female"),
    },
)
SCOPE = (PROVIDER, AGES, FILTER)
ERRORS = cycle(
    "e",
    "All, low or high errors",
    "errors",
    {"all": "all errors", "low": "errors ≤ 5", "high": "errors > 5"},
)
METHOD = cycle("m", "Pearson or Spearman", "method", {"pearson": "Pearson", "spearman": "Spearman"})
BY = Grouping("b", "Group by age or an attribute", lambda view: f"by {view.by}", "by")
SPLIT = Grouping(
    "b",
    "Group by age or an attribute",
    lambda view: f"by {view.split_by}" if view.split_by else "no groups",
    "split_by",
    optional=True,
)
ADULTHOOD = Settings(
    "s", "Set the legal age", lambda view: f"legal age {view.legal_age}", {"legal_age": LEGAL_AGE}
)
