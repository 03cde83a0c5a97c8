"""The identity of a function that has no file: the same after a restart, and another after an edit.

Its pickle would not do, since that holds the names of temporary files and addresses in memory.
"""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes, PurePath, np.generic)


def digests(function: Callable[..., Any]) -> tuple[str, str]:
    """The SHA-256 of its code and of the helpers beside it, and that of the values which they refer to."""
    walk = _Walk(_home_of(function))
    walk.add(function)
    return walk.code.hexdigest(), walk.values.hexdigest()


def _home_of(function: Any) -> str | None:
    return _home_of(function.func) if isinstance(function, partial) else getattr(function, "__module__", None)


class _Walk:
    """Follows what a function refers to. A library's function or object counts only by its name."""

    def __init__(self, home: str | None) -> None:
        self.code, self.values = hashlib.sha256(), hashlib.sha256()
        self._homes = {home, "__main__"}
        self._seen: dict[int, object] = {}  # Holding each object keeps its id from being used again.

    def add(self, value: Any) -> None:
        if isinstance(value, _PLAIN):
            self._add_text(repr(value))
        elif isinstance(value, set | frozenset):
            self._add_text(_steady_text(value))
        elif id(value) not in self._seen:
            self._seen[id(value)] = value
            for part in self._parts(value):
                self.add(part)

    def _parts(self, value: Any) -> Iterator[Any]:
        if isinstance(value, np.ndarray):
            self._add_text(f"{value.dtype} {value.shape}")
            if not value.dtype.hasobject:
                self.values.update(value.tobytes())
        elif isinstance(value, list | tuple):
            yield len(value)
            yield from value
        elif isinstance(value, dict):
            yield from value.items()
        elif isinstance(value, partial):
            yield from (value.func, value.args, value.keywords)
        elif isinstance(value, MethodType):
            yield from (value.__func__, value.__self__)
        elif isinstance(value, property):
            yield value.fget
        elif isinstance(value, ModuleType):
            yield value.__name__
        elif isinstance(value, FunctionType) and value.__module__ in self._homes:
            yield from self._parts_of_function(value)
        elif isinstance(value, type) and value.__module__ in self._homes:
            members = vars(value).items()
            yield {name: one for name, one in members if isinstance(one, FunctionType) or name[:1] != "_"}
            yield value.__bases__
        elif isinstance(value, FunctionType | type):
            yield f"{value.__module__}.{value.__qualname__}"
        else:
            yield type(value)
            if type(value).__module__ in self._homes:
                yield getattr(value, "__dict__", None)
            elif callable(value):  # A wrapper, such as a cache or a static method.
                yield getattr(value, "__wrapped__", None)

    def _parts_of_function(self, function: FunctionType) -> Iterator[Any]:
        names = dict.fromkeys(self._add_code(function.__code__))
        yield {name: function.__globals__[name] for name in names if name in function.__globals__}
        yield [cell.cell_contents for cell in function.__closure__ or () if cell != type(cell)()]
        yield from (function.__defaults__, function.__kwdefaults__)

    def _add_code(self, code: CodeType) -> list[str]:
        """Add the instructions, which hold no comments or line numbers. Returns the names that they use."""
        self.code.update(code.co_code + repr(code.co_names).encode())
        names = list(code.co_names)
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                names += self._add_code(constant)
            else:
                self.code.update(_steady_text(constant).encode())
        return names

    def _add_text(self, text: str) -> None:
        self.values.update(f"{text}\n".encode(errors="backslashreplace"))


def _steady_text(value: object) -> str:
    """A set's order differs from one process to the next."""
    if isinstance(value, set | frozenset):
        return repr(sorted(repr(one) for one in value if isinstance(one, (*_PLAIN, tuple))))
    return repr(value)
