"""The user's own model: a function of `(image, box)` in a file or a module."""

import hashlib
import importlib
import math
import os
import reprlib
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from ageaudit.engine.attributes import Value, is_estimate
from ageaudit.engine.errors import AuditError
from ageaudit.engine.paths import absolute, sha256_of
from ageaudit.engine.steps.providers import model_files
from ageaudit.engine.steps.providers.isolation import ModelFolder, model_folder
from ageaudit.engine.steps.providers.model_files import FILE, READ
from ageaudit.engine.steps.step import DETECT, Input, Provider, Result
from ageaudit.engine.text import described, printable


class Function(Provider):
    usage = "py:FILE.py:FUNCTION, py:MODULE:FUNCTION"
    needs = (DETECT,)
    runs_users_code = True

    @classmethod
    def resolve(cls, spec: str) -> tuple[str, str]:
        place, function = _parts(spec)
        if place.endswith(".py"):
            path = absolute(place)
            if not path.is_file():
                raise AuditError(f"There is no file {printable(path)}.", "Check the path in --provider.")
            place = str(path)
        return f"py:{place}:{function}", function

    def moved_spec(self, move: Callable[[Path], Path]) -> str:
        place, function = _parts(self.spec)
        return f"py:{move(Path(place))}:{function}" if place.endswith(".py") else self.spec

    def fingerprint(self) -> dict[str, str]:
        place, function = _parts(self.spec)
        model = _model(self.spec)
        source = Path(model.module.__file__ or os.devnull)
        read = sorted(model.files_read - {source})
        fingerprint = {"function": function, "source": sha256_of(source)}
        if not place.endswith(".py"):
            fingerprint[model_files.PLACE] = printable(source)
        fingerprint |= {model_files.key(READ, path, source.parent): sha256_of(path) for path in read}
        working = Path.cwd()
        if working in source.parent.parents:  # Any other path would put folders' names in the report.
            fingerprint[model_files.WORKING] = os.path.relpath(working, source.parent)
        return fingerprint | model_files.hashes(_files_of(source, read, working), source.parent)

    def changed_files(self, fingerprint: Mapping[str, str]) -> list[str]:
        place, _ = _parts(self.spec)
        source = Path(place if place.endswith(".py") else fingerprint.get(model_files.PLACE, ""))
        if not (os.access(source, os.R_OK) and source.is_file()):  # A study can be judged on another machine.
            return []
        if sha256_of(source) != fingerprint["source"]:
            return [printable(source.name)]

        def still_there(prefix: str) -> list[Path]:
            paths = (
                source.parent / one.removeprefix(prefix) for one in fingerprint if one.startswith(prefix)
            )
            return [Path(os.path.normpath(path)) for path in paths if os.access(path, os.R_OK)]

        read = still_there(READ)
        now = {model_files.key(READ, path, source.parent): sha256_of(path) for path in read}
        # The folder that the model was run from, so that the answer is the same wherever we are now.
        working = Path(os.path.normpath(source.parent / fingerprint.get(model_files.WORKING, ".")))
        now |= model_files.hashes({*still_there(FILE), *_files_of(source, read, working)}, source.parent)
        return model_files.changed(fingerprint, now)

    def run(self, inputs: Sequence[Input]) -> list[Result]:
        model = _model(self.spec)
        return [model.ask(one) for one in inputs]


def source_file(spec: str) -> Path | None:
    """The file of a `py:FILE.py:FUNCTION` provider. Any other provider has none."""
    place = _parts(spec)[0] if spec.startswith("py:") else ""
    return Path(place) if place.endswith(".py") else None


def _parts(spec: str) -> tuple[str, str]:
    place, _, function = spec.partition(":")[2].rpartition(":")
    if not place or not function.isidentifier():
        raise AuditError(
            f"`{printable(spec)}` names no function.", "Write py:FILE.py:FUNCTION or py:MODULE:FUNCTION."
        )
    return place, function


def _files_of(source: Path, read: list[Path], working: Path) -> set[Path]:
    return model_files.find([source, *(path for path in read if path.suffix == ".py")], working)


class _Model:
    """The user's function, loaded in a worker."""

    def __init__(self, spec: str) -> None:
        place, name = _parts(spec)
        if place.endswith(".py") and not Path(place).is_file():
            raise AuditError(f"{printable(place)} is gone.", "Name its new place with --provider.")
        self._folder = model_folder(Path(place).parent if place.endswith(".py") else Path.cwd())
        try:
            self.module, self.files_read = _load(place, self._folder)
        except (Exception, SystemExit) as error:
            raise AuditError(f"Loading {printable(place)} failed: {self._located(error)}") from None
        self._function: Any = getattr(self.module, name, None)
        if not callable(self._function):
            raise AuditError(f"{printable(place)} has no function `{name}`.", "Check the name in --provider.")

    def ask(self, one: Input) -> Result:
        image = one.picture.pixels.copy()  # Other providers see the same array.
        try:
            with self._folder.entered():
                return read_reply(self._function(image, one.box))
        except (Exception, SystemExit) as error:
            return Result("failed", reason=self._located(error))

    def _located(self, error: BaseException) -> str:
        """The error, with the last line of the user's own code that it passed through."""
        frames = [
            f for f in traceback.extract_tb(error.__traceback__) if self._folder.holds(Path(f.filename))
        ]
        if frames:
            return (
                f"{described(error)} ({printable(Path(frames[-1].filename).name)}, line {frames[-1].lineno})"
            )
        if isinstance(error, TypeError):
            return f"{described(error)} (it is called with image and box)"
        return described(error)


_model = cache(_Model)


@cache
def _load(place: str, folder: ModelFolder) -> tuple[ModuleType, set[Path]]:
    with folder.noting_reads() as read, folder.entered():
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


def read_reply(reply: object) -> Result:
    """An age, None for no face, or a mapping of `age` and attributes."""
    fields = dict(reply) if isinstance(reply, Mapping) else {"age": reply}
    if "age" not in fields:
        return Result("failed", reason="the function returned a dict without `age`")
    given = fields.pop("age")
    if given is None:
        return Result("no_face", reason="the function returned None")
    age = _value(given)
    if not isinstance(age, float) or not is_estimate(age):
        return Result("failed", reason=f"the function returned {printable(reprlib.repr(given))}, not an age")
    values = {printable(name): _value(value) for name, value in fields.items()}
    return Result("ok", age, attributes={name: v for name, v in values.items() if v is not None})


def _value(given: Any) -> Value | None:
    """Plain values only. An array or a tensor that holds one value counts as that value."""
    if hasattr(given, "item") and math.prod(getattr(given, "shape", ())) == 1:
        given = given.item()
    if isinstance(given, bool):
        return given
    if isinstance(given, int | float):
        return float(given) if abs(given) <= sys.float_info.max else None  # Neither NaN nor infinite.
    return printable(given) if isinstance(given, str) else None
