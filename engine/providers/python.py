"""The user's own model: a function of `(image, box)` in a file or a module."""

from __future__ import annotations

import hashlib
import importlib
import math
import reprlib
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ageaudit.engine.attributes import Value, is_estimate
from ageaudit.engine.errors import AuditError
from ageaudit.engine.providers.protocol import Answer, Box
from ageaudit.engine.text import described, printable

if TYPE_CHECKING:
    from ageaudit.engine.vision.decode import Picture


def resolve(text: str) -> tuple[str, str]:
    """The spec with its file made absolute, and the function's name. Nothing is imported."""
    place, function = _parts(text)
    if place.endswith(".py"):
        path = Path(place).expanduser().absolute()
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
        try:
            module = _import(place)
        except (Exception, SystemExit) as error:
            raise AuditError(f"Loading {printable(place)} failed: {described(error)}") from None
        self._function: Any = getattr(module, name, None)
        if not callable(self._function):
            raise AuditError(f"{printable(place)} has no function `{name}`.", "Check the name in --provider.")
        source = Path(module.__file__).read_bytes() if module.__file__ else b""
        self.fingerprint = {"function": name, "source": hashlib.sha256(source).hexdigest()}

    def ask(self, picture: Picture, box: Box | None) -> Answer:
        image = picture.pixels.copy()  # Other providers see the same array.
        try:
            return read_reply(self._function(image, box))
        except (Exception, SystemExit) as error:
            return Answer("failed", reason=described(error))


def _import(place: str) -> ModuleType:
    is_file = place.endswith(".py")
    folder = str(Path(place).parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    # Cached bytecode can outlive an edit made within the same second, and may land among the photos.
    sys.dont_write_bytecode = True
    if not is_file:
        return importlib.import_module(place)
    name = f"ageaudit_model_{hashlib.sha256(place.encode()).hexdigest()[:12]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = place
        try:
            exec(compile(Path(place).read_bytes(), place, "exec"), module.__dict__)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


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
