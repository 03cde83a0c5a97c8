"""Every measure and every kind of provider. A new one is a file, and a line in one of these two lists."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from ageaudit.engine.errors import AuditError
from ageaudit.engine.steps.step import Measure, Provider
from ageaudit.engine.text import printable

if TYPE_CHECKING:
    from ageaudit.engine.attributes import Attribute
    from ageaudit.engine.vision.models import Setup

# Each class is imported only when it is used. A measure comes after those that it needs.
MEASURES = {
    "detect": ".measures.detect:Detect",
    "face": ".measures.face:FaceMeasures",
    "image": ".measures.image:ImageMeasures",
    "skin": ".measures.skin:SkinMeasures",
    "embedding": ".measures.embedding:Embedding",
    "appearance": ".measures.appearance:Appearance",
}
PROVIDERS = {
    "api": ".remote.vendor.provider:WebApi",
    "aws": ".remote.aws:Rekognition",
    "azure": ".remote.azure:AzureFace",
    "function": ".providers.notebook:NotebookFunction",
    "hf": ".providers.hub.provider:HubModel",
    "local": ".providers.local:AgeAndGender",
    "py": ".providers.python:Function",
    "reference": ".providers.reference:Reference",
}
"""By the kind of spec, which is all that stands before its first colon."""


def _load(place: str) -> Any:
    return resolve_name(f"{__package__}{place}" if place.startswith(".") else place)


def measure_kinds() -> dict[str, type[Measure]]:
    return {name: _load(place) for name, place in MEASURES.items()}


def measures_named(setup: Setup, names: Collection[str]) -> list[Measure]:
    """Just these measures, in the order of running."""
    return [kind(name, setup) for name, kind in measure_kinds().items() if name in names]


@cache
def measured_attributes() -> dict[str, Attribute]:
    return {one.name: one for kind in measure_kinds().values() for one in kind.attributes}


def measures(setup: Setup, wanted: Collection[str] = ()) -> list[Measure]:
    """The measures that always run, the optional ones that are wanted, and those that these need."""
    kinds, names = measure_kinds(), set(wanted)
    for name, kind in reversed(kinds.items()):
        if name in names or not kind.optional:
            names |= {name, *kind.needs}
    return measures_named(setup, names)


def _kind_of(spec: str) -> type[Provider] | None:
    place = PROVIDERS.get(spec.partition(":")[0].lower())
    return _load(place) if place else None


def parse(given: str) -> Provider:
    """The provider that a user means by `[NAME=]SPEC`."""
    name, spec = split_name(given)
    kind = _kind_of(spec)
    resolved = kind.resolve(spec) if kind else None
    if not kind and (spec.endswith(".toml") or "://" in given):  # An address may hold a key.
        raise AuditError("A web API is named by a file that describes it.", "Write api:FILE.toml.")
    if not (kind and resolved):
        usages = ", ".join(_load(place).usage for place in PROVIDERS.values())
        raise AuditError(
            f"There is no provider `{printable(spec)}`.",
            f"Did you mean py:{printable(spec)}?" if ":" in spec and not kind else f"Use one of: {usages}.",
        )
    return kind(valid_name(name or resolved[1]), resolved[0])


def stored(name: str, spec: str) -> Provider:
    """A provider that the study remembers."""
    kind = _kind_of(spec)
    if kind is None:
        raise AuditError(
            f"The study's provider `{name}` is `{printable(spec)}`, a kind that this ageaudit does not know.",
            f"Upgrade ageaudit, or leave it out with `ageaudit providers --retire {name}`.",
        )
    return kind(name, spec)


def with_moved_files(spec: str, move: Callable[[Path], Path]) -> str:
    kind = _kind_of(spec)
    return kind("", spec).moved_spec(move) if kind else spec


def changed_files(spec: str, fingerprint: dict[str, str]) -> list[str]:
    kind = _kind_of(spec)
    return kind("", spec).changed_files(fingerprint) if kind else []


def split_name(given: str) -> tuple[str | None, str]:
    """Take apart `NAME=REST`, where the name is optional."""
    named = re.fullmatch(r"([^=:]+)=(.+)", given.strip(), re.DOTALL)
    return (named[1].strip(), named[2].strip()) if named else (None, given.strip())


def valid_name(name: str) -> str:
    """A provider's name starts its attributes' names, so it must not pass for another source or version."""
    reserved = ("face", "image", "skin", "appearance", "label", "ingest", "measure")
    if name.partition(".")[0] in reserved or re.search(r"@\d+$", name):
        raise AuditError(
            f"A provider cannot be called `{printable(name)}`.", "Put another name in front, as in NAME=..."
        )
    return printable(name)
