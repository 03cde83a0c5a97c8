"""How a job runs. The command line imports this, so it stays light."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ageaudit.db.jobs import Progress


@dataclass(frozen=True, kw_only=True)
class JobOptions:
    workers: int | None = None
    """Processes for measuring and local models; by default, one for each core."""
    models: str | Path | None = None
    """The only folder to look in for model files; by default `AGEAUDIT_MODELS`, else the usual places."""
    timeout: float = 120.0
    """Seconds that one step may take on one photo before it counts as hung."""
    remeasure: bool = False
    """Measure again even if that means giving up a model file that the study used."""
    keep_answers: bool = False
    """Do not ask `py:` providers about five stored photos again."""
    retry_failed: bool = False
    allow_upload: bool = False
    rate: float | None = None
    """Requests a second to each cloud service."""
    max_calls: int | None = None
    scheduler: str | None = None
    """The address of a Dask scheduler to hand local work to."""


class Watcher:
    """Hears how a job is going. Subclass it to show that; this one stays silent."""

    def note(self, text: str) -> None:
        """A sentence for the user, such as which columns were recognised."""

    def progress(self, stages: Sequence[Progress]) -> None:
        """Called a few times a second."""
