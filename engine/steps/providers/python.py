"""The user's own model: a function of `(image, box)` in a file or a module."""

import hashlib
import importlib
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import ModuleType

from ageaudit.engine.errors import AuditError
from ageaudit.engine.paths import absolute, is_readable_file, sha256_of
from ageaudit.engine.steps.providers import model_files
from ageaudit.engine.steps.providers.calling import LoadedFunction, explain
from ageaudit.engine.steps.providers.isolation import ModelFolder, model_folder
from ageaudit.engine.steps.providers.model_files import FILE, READ
from ageaudit.engine.steps.providers.settings import Settings, refuse_other_settings, split_settings
from ageaudit.engine.steps.step import DETECT, Input, Placement, Provider, Result
from ageaudit.engine.text import printable

SETTINGS = ("own_process", "batch")


class Function(Provider):
    usage = "py:FILE.py:FUNCTION, py:MODULE:FUNCTION"
    needs = (DETECT,)
    runs_users_code = True
    loads_to_identify = True

    @classmethod
    def resolve(cls, spec: str) -> tuple[str, str]:
        place, function, settings = _parts(spec)
        if place.endswith(".py"):
            path = absolute(place)
            if not path.is_file():
                raise AuditError(f"There is no file {printable(path)}.", "Check the path in --provider.")
            place = str(path)
        return f"py:{place}:{function}{settings}", function

    @property
    def placement(self) -> Placement:
        _, _, settings = _parts(self.spec)
        return settings.placement

    def moved_spec(self, move: Callable[[Path], Path]) -> str:
        place, function, settings = _parts(self.spec)
        return f"py:{move(Path(place))}:{function}{settings}" if place.endswith(".py") else self.spec

    def fingerprint(self) -> dict[str, str]:
        place, function, _ = _parts(self.spec)
        model = _model(place, function)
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
        place, _, _ = _parts(self.spec)
        source = Path(place if place.endswith(".py") else fingerprint.get(model_files.PLACE, ""))
        if not is_readable_file(source):  # A study can be judged on another machine.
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
        place, function, settings = _parts(self.spec)
        return _model(place, function).loaded.ask(inputs, batched=settings.batch is not None)


def source_file(spec: str) -> Path | None:
    """The file of a `py:FILE.py:FUNCTION` provider. Any other provider has none."""
    place = _parts(spec)[0] if spec.startswith("py:") else ""
    return Path(place) if place.endswith(".py") else None


@cache
def _parts(spec: str) -> tuple[str, str, Settings]:
    """The file or module, the function's name, and the settings."""
    place, _, last = spec.partition(":")[2].rpartition(":")
    function, settings = split_settings(last, SETTINGS)
    if place:
        refuse_other_settings(function, SETTINGS)
    if not place or not function.isidentifier():
        raise AuditError(
            f"`{printable(spec)}` names no function.", "Write py:FILE.py:FUNCTION or py:MODULE:FUNCTION."
        )
    return place, function, settings


def _files_of(source: Path, read: list[Path], working: Path) -> set[Path]:
    return model_files.find([source, *(path for path in read if path.suffix == ".py")], working)


class _Model:
    """The user's function, loaded in a worker."""

    def __init__(self, place: str, name: str) -> None:
        if place.endswith(".py") and not Path(place).is_file():
            raise AuditError(f"{printable(place)} is gone.", "Name its new place with --provider.")
        folder = model_folder(Path(place).parent if place.endswith(".py") else Path.cwd())
        try:
            self.module, self.files_read = _load(place, folder)
        except (Exception, SystemExit) as error:
            raise AuditError(f"Loading {printable(place)} failed: {explain(error, folder.holds)}") from None
        function = getattr(self.module, name, None)
        if not callable(function):
            raise AuditError(f"{printable(place)} has no function `{name}`.", "Check the name in --provider.")
        self.loaded = LoadedFunction(function, folder.holds, folder.entered)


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
