"""The user's own model: a function of `(image, box)` in a file or a module."""

from __future__ import annotations

import hashlib
import importlib
import math
import os
import reprlib
import sys
import traceback
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ageaudit.engine.attributes import Value, is_estimate
from ageaudit.engine.errors import AuditError
from ageaudit.engine.paths import absolute
from ageaudit.engine.providers.homes import Home, home_of
from ageaudit.engine.providers.protocol import Answer, Box
from ageaudit.engine.text import described, printable

if TYPE_CHECKING:
    from ageaudit.engine.vision.decode import Picture

READ = "read:"
"""Starts the fingerprint's key for each file that the model read while it loaded."""


def resolve(text: str) -> tuple[str, str]:
    """The spec with its file made absolute, and the function's name. Nothing is imported."""
    place, function = _parts(text)
    if place.endswith(".py"):
        path = absolute(place)
        if not path.is_file():
            raise AuditError(f"There is no file {printable(path)}.", "Check the path in --provider.")
        place = str(path)
    return f"py:{place}:{function}", function


def _parts(text: str) -> tuple[str, str]:
    place, _, function = text.removeprefix("py:").rpartition(":")
    if not place or not function.isidentifier():
        raise AuditError(
            f"`{printable(text)}` names no function.", "Write py:FILE.py:FUNCTION or py:MODULE:FUNCTION."
        )
    return place, function


class Function:
    def __init__(self, text: str) -> None:
        place, name = _parts(text)
        if place.endswith(".py") and not Path(place).is_file():
            raise AuditError(f"{printable(place)} is gone.", "Name its new place with --provider.")
        self._home = home_of(Path(place).parent if place.endswith(".py") else Path.cwd())
        try:
            module, read = _load(place, self._home)
        except (Exception, SystemExit) as error:
            raise AuditError(f"Loading {printable(place)} failed: {self._located(error)}") from None
        self._function: Any = getattr(module, name, None)
        if not callable(self._function):
            raise AuditError(f"{printable(place)} has no function `{name}`.", "Check the name in --provider.")
        source = Path(module.__file__ or os.devnull)
        self.fingerprint = {"function": name, "source": _sha256(source)} | {
            READ + printable(os.path.relpath(path, source.parent)): _sha256(path) for path in read - {source}
        }

    def ask(self, picture: Picture, box: Box | None) -> Answer:
        image = picture.pixels.copy()  # Other providers see the same array.
        try:
            with self._home.entered():
                return read_reply(self._function(image, box))
        except (Exception, SystemExit) as error:
            return Answer("failed", reason=self._located(error))

    def _located(self, error: BaseException) -> str:
        """The error, with the last line of the user's own code that it passed through."""
        frames = [f for f in traceback.extract_tb(error.__traceback__) if self._home.holds(Path(f.filename))]
        if frames:
            return (
                f"{described(error)} ({printable(Path(frames[-1].filename).name)}, line {frames[-1].lineno})"
            )
        return described(error) + " (it is called with image and box)" * isinstance(error, TypeError)


def changed_reads(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """The files that a model read while loading, both times, and that differ."""
    return [
        key.removeprefix(READ)
        for key in before
        if key.startswith(READ) and now.get(key, before[key]) != before[key]
    ]


def changed_on_disk(text: str, fingerprint: Mapping[str, str]) -> list[str]:
    """A model file, and those that it read, where they are here and have changed. Nothing is imported."""
    place = text.removeprefix("py:").rpartition(":")[0]
    if not text.startswith("py:") or not place.endswith(".py"):
        return []
    source = Path(place)
    hashes = {key.removeprefix(READ): value for key, value in fingerprint.items() if key.startswith(READ)}
    return [
        printable(name)
        for name, sha256 in ({source.name: fingerprint["source"]} | hashes).items()
        if os.access(source.parent / name, os.R_OK) and _sha256(source.parent / name) != sha256
    ]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _load(place: str, home: Home) -> tuple[ModuleType, set[Path]]:
    with home.noting_reads() as read, home.entered():
        return _import(place), read


def _import(place: str) -> ModuleType:
    # Cached bytecode can outlive an edit made within the same second, and may land among the photos.
    sys.dont_write_bytecode = True
    if not place.endswith(".py"):
        return importlib.import_module(place)
    name = f"ageaudit_model_{hashlib.sha256(place.encode()).hexdigest()[:12]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = place
    exec(compile(Path(place).read_bytes(), place, "exec"), module.__dict__)
    return module


def read_reply(reply: object) -> Answer:
    """An age, None for no face, or a mapping of `age` and attributes."""
    fields = dict(reply) if isinstance(reply, Mapping) else {"age": reply}
    if "age" not in fields:
        return Answer("failed", reason="the function returned a dict without `age`")
    given = fields.pop("age")
    if given is None:
        return Answer("no_face", reason="the function returned None")
    age = _value(given)
    if not isinstance(age, float) or not is_estimate(age):
        return Answer("failed", reason=f"the function returned {printable(reprlib.repr(given))}, not an age")
    values = {printable(name): _value(value) for name, value in fields.items()}
    return Answer("ok", age, attributes={name: v for name, v in values.items() if v is not None})


def _value(given: Any) -> Value | None:
    """Plain values only. An array or a tensor that holds one value counts as that value."""
    if hasattr(given, "item") and math.prod(getattr(given, "shape", ())) == 1:
        given = given.item()
    if isinstance(given, bool):
        return given
    if isinstance(given, int | float):
        return float(given) if abs(given) <= sys.float_info.max else None  # Neither NaN nor infinite.
    return printable(given) if isinstance(given, str) else None
