"""How a job runs. The command line imports this, so it stays light."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from ageaudit.db.jobs import Progress
from ageaudit.engine.errors import AuditError


@dataclass(frozen=True, kw_only=True)
class JobOptions:
    workers: int | None = None
    """Processes for measuring and local models; by default, one for each core."""
    models: str | Path | None = None
    """The only folder to look in for model files; by default `AGEAUDIT_MODELS`, else the usual places."""
    timeout: float = 120.0
    """Seconds that one step may take on one photo, or one batch, before it counts as hung."""
    remeasure: bool = False
    """Measure again even if that means giving up a model file that the study used."""
    keep_answers: bool = False
    """Do not ask your own functions about five stored photos again."""
    retry_failed: bool = False
    allow_upload: bool = False
    """Agree to send photos to the remote providers."""
    rate: float | None = None
    """Calls a second to each remote provider, and to each function of your own."""
    max_calls: int | None = None
    """The most requests to remote providers in all and, counted apart, calls to your own functions."""
    scheduler: str | None = None
    """The address of a Dask scheduler to hand local work to."""

    def __post_init__(self) -> None:
        if self.rate is not None and not 0 < self.rate < math.inf:
            raise AuditError("The rate must be a number above 0.", "Give calls a second, as in --rate 5.")


@dataclass(frozen=True)
class FunctionProvider:
    """A function as a provider, where it needs another name or takes batches. Otherwise give it bare."""

    function: Callable[..., Any]
    _: KW_ONLY
    name: str | None = None
    """By default, the function's own."""
    batch: int | None = None
    """Call it with lists of up to this many images and boxes."""


GivenProvider = str | Callable[..., Any] | FunctionProvider
"""A spec, the name of a provider in the study, or a function."""


class Watcher:
    """Hears how a job is going. Subclass it to show that; this one stays silent."""

    def note(self, text: str) -> None:
        """A sentence for the user, such as which columns were recognised."""

    def warn(self, text: str) -> None:
        """A note that something which the user asked for will not happen."""
        self.note(text)

    def progress(self, stages: Sequence[Progress]) -> None:
        """Called a few times a second."""
