"""A function that is handed over from Python, as from a notebook. The study never holds the function."""

import inspect
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from ageaudit.engine.errors import AuditError
from ageaudit.engine.steps.providers import model_files
from ageaudit.engine.steps.providers.calling import LoadedFunction
from ageaudit.engine.steps.providers.function_digest import digests
from ageaudit.engine.steps.providers.settings import Settings, batch_size, split_settings
from ageaudit.engine.steps.step import DETECT, Input, OwnProcess, Provider, Result
from ageaudit.engine.text import described, printable

KIND = "function"
_USE_A_FILE = "Put the function and what it loads in a file, and give 'py:FILE.py:FUNCTION'."

_received: list[bytes] = []
"""In the function's own process: the function, pickled."""


@dataclass(frozen=True)
class NotebookFunction(Provider):
    identity: tuple[str, str] | None = None
    """The digests of its code and of the values that it uses. None where only the study's record is known."""
    pickled: bytes = field(default=b"", compare=False, repr=False)

    usage = "a function (from Python)"
    needs = (DETECT,)
    runs_users_code = True
    loads_to_identify = True

    @classmethod
    def of(cls, function: Callable[..., Any], name: str, batch: int | None) -> Self:
        import cloudpickle

        settings = Settings(batch=None if batch is None else batch_size(batch))
        try:
            pickled = cloudpickle.dumps(function)
        except Exception as error:  # Pickling runs the code of whatever the function refers to.
            raise AuditError(
                f"`{name}` uses something that cannot be copied to another process: {described(error)}.",
                _USE_A_FILE,
            ) from None
        return cls(name, f"{KIND}:{name}{settings}", identity=digests(function), pickled=pickled)

    @classmethod
    def resolve(cls, spec: str) -> tuple[str, str]:
        return spec, split_settings(spec.partition(":")[2], ["batch"])[0] or KIND

    @property
    def why_unavailable(self) -> str | None:
        return None if self.identity else "was given as a function from Python, and a study keeps no code"

    @property
    def placement(self) -> OwnProcess:
        """Whatever model it refers to is copied with it, so it gets one process, not one for each core."""
        return OwnProcess(self._batch or 1, start_up=partial(_receive, self.pickled))

    @property
    def _batch(self) -> int | None:
        return split_settings(self.spec, ["batch"])[1].batch

    def __getstate__(self) -> dict[str, Any]:
        """The step travels with every task. The function may be large, and travels once, at start-up."""
        return vars(replace(self, pickled=b""))

    def fingerprint(self) -> dict[str, str]:
        assert self.identity, "a function that is not at hand is never asked"
        _loaded(self.name)
        code, values = self.identity
        return {"code": code, model_files.VALUES: values}

    def run(self, inputs: Sequence[Input]) -> list[Result]:
        return _loaded(self.name).ask(inputs, batched=self._batch is not None)


def usual_name(function: Callable[..., Any]) -> str:
    name = getattr(function.func if isinstance(function, partial) else function, "__name__", None)
    if name == "<lambda>":
        raise AuditError(
            "A lambda has no name to call the provider by.",
            "Give ageaudit.FunctionProvider(function, name='...').",
        )
    return printable(name or type(function).__name__)


def _receive(pickled: bytes) -> None:
    _received.append(pickled)


@cache
def _loaded(name: str) -> LoadedFunction:
    try:
        function = pickle.loads(_received[0])
    except Exception as error:
        raise AuditError(
            f"`{name}` could not be loaded in another process: {described(error)}.", _USE_A_FILE
        ) from None
    _received.clear()
    code = getattr(inspect.unwrap(function), "__code__", None)
    return LoadedFunction(function, lambda path: code is not None and path == Path(code.co_filename))
