"""Keeping users' models apart in one worker.

Two versions of a model usually lie in two folders, each with a `net.py` or the like. Python would import
the first for both, and the second model would silently give the first one's answers.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import ModuleType
from typing import Any

_INSTALLED = (
    sys.prefix + "/lib",
    sys.base_prefix + "/lib",
    "/proc",
    "/sys",
    "/etc",
    str(Path(__file__).parents[3]),
)


class ModelFolder:
    """A folder's import path and modules, which are in force only while one of its models runs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = [str(folder), *sys.path]
        self._modules: dict[str, ModuleType] = {}

    def holds(self, path: Path) -> bool:
        """Whether a file is the user's own: below this folder or the working one, and not installed."""
        installed = any(map(path.is_relative_to, _INSTALLED)) or "site-packages" in path.parts
        return not installed and any(map(path.is_relative_to, [self._folder, Path.cwd()]))

    @contextmanager
    def noting_reads(self) -> Iterator[set[Path]]:
        """Collect the user's own files that Python reads meanwhile: modules, settings, weights."""
        opened: list[Path] | None = []
        read: set[Path] = set()

        def note_open(event: str, arguments: tuple[Any, ...]) -> None:
            if opened is None or event != "open" or isinstance(arguments[0], int):
                return
            if arguments[2] & os.O_ACCMODE == os.O_RDONLY:
                opened.append(Path(os.fsdecode(arguments[0])).absolute())

        sys.addaudithook(note_open)
        try:
            yield read
        finally:
            paths, opened = opened or [], None  # A hook cannot be removed, only silenced.
        sources = [
            Path(source_from_cache(path)) if path.match("__pycache__/*.pyc") else path for path in paths
        ]
        read.update(path for path in sources if self.holds(path) and path.is_file())

    @contextmanager
    def entered(self) -> Iterator[None]:
        outside = sys.path[:]
        sys.path[:] = self._path
        sys.modules.update(self._modules)
        before = set(sys.modules)
        try:
            yield
        finally:
            self._path, sys.path[:] = sys.path[:], outside
            if fresh := sys.modules.keys() - before:
                roots = [self._path[0], ".", *(entry for entry in self._path if entry not in outside)]
                self._modules |= {name: sys.modules[name] for name in fresh if _is_own(name, roots)}
            for name in self._modules:
                sys.modules.pop(name, None)


model_folder = cache(ModelFolder)


def _is_own(name: str, roots: list[str]) -> bool:
    """Whether a module was found in one of these folders, not in an environment that lies below one."""
    top = name.partition(".")[0]
    facts = getattr(sys.modules.get(top), "__dict__", {})
    places = [facts["__file__"]] if facts.get("__file__") else list(facts.get("__path__", []))
    return any(
        Path(place).absolute().is_relative_to(Path(root, start).absolute())
        for place in places
        for root in roots
        for start in (top, f"{top}.py")
    )
