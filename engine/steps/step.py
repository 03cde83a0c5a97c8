"""What a step is: something that looks at a face and gives a result, which the study stores by version."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ageaudit.db.result import DETECT, Result
from ageaudit.engine.attributes import Attribute
from ageaudit.engine.vision.boxes import Box, around_head
from ageaudit.engine.vision.models import Setup

if TYPE_CHECKING:
    from ageaudit.engine.vision.decode import Picture

__all__ = [
    "DETECT", "BatchFailed", "Input", "Measure", "OwnProcess", "Placement", "Provider", "Result", "Step",
    "has_rival",
]  # fmt: skip


class BatchFailed(Exception):
    """A step gave no results for its inputs, for the reason in the text. Just one of them may be to blame."""


@dataclass
class Input:
    """One face to look at: the one in the label's box, or else the picture's largest."""

    picture: Picture
    label_box: Box | None = None
    results: dict[str, Result] = field(default_factory=dict)
    """Those of the measures that the step needs, by name."""
    reply: Result | None = None
    """For a remote step: what its service said about the whole picture."""
    shared: dict[str, Any] = field(default_factory=dict)
    """Work that one step keeps for another, while the picture is in memory."""

    @property
    def box(self) -> Box | None:
        """The face's box, for a step that needs `detect`."""
        return self.results[DETECT].box if DETECT in self.results else None


@dataclass(frozen=True)
class Placement:
    """Where a step runs. This one is the pool of workers that all steps share unless they say otherwise."""


@dataclass(frozen=True)
class OwnProcess(Placement):
    """One process on this machine for this step alone, so that its model is loaded once."""

    batch_size: int = 1
    """The most inputs that one `run` is given."""
    start_up: Callable[[], None] | None = None
    """Is called first in that process, and in any that replaces it."""


@dataclass(frozen=True)
class Step(ABC):
    """A step is a plain value that travels to workers, so it loads its models in `run`, through a cache."""

    name: str

    needs: ClassVar[tuple[str, ...]] = ()
    """The measures whose results it is given. They include all that those measures need in turn."""
    attributes: ClassVar[tuple[Attribute, ...]] = ()

    @property
    def placement(self) -> Placement:
        return Placement()

    def declared(self) -> tuple[Attribute, ...]:
        """Its attributes, for a step whose class cannot list them."""
        return self.attributes

    @abstractmethod
    def fingerprint(self) -> dict[str, str]:
        """All that is known to change its results. When this changes, the step is done again."""

    def prepare(self, one: Input) -> Input:
        """The input as it waits for a batch to fill. It is decoded now, so a bad file costs only itself."""
        _ = one.picture.pixels
        return one

    @abstractmethod
    def run(self, inputs: Sequence[Input]) -> list[Result]:
        """A result for each input. Raise `JobStopped` for a fault that every other photo would meet too."""


@dataclass(frozen=True)
class Measure(Step):
    """Gives attributes, under their full names. A change replaces its results."""

    setup: Setup

    optional: ClassVar[bool] = False
    """If so, it runs only in a study that has asked for it, or that has a step which needs it."""

    def result(self, values: Mapping[str, Any], why_missing: Callable[[str], str]) -> Result:
        """Every declared attribute gets either its value or the reason that it has none."""
        missing = {one.name: why_missing(one.name) for one in self.declared() if one.name not in values}
        return Result("ok", attributes=dict(values), missing=missing)


@dataclass(frozen=True)
class Provider(Step):
    """Gives an age, a score or a decision. After a change, its earlier answers stay as another version."""

    spec: str
    """What the user typed, such as `local` or `py:/models/age.py:predict`."""
    setup: Setup = field(default=Setup(None, None))

    usage: ClassVar[str]
    """How a spec of this kind is written."""
    runs_users_code: ClassVar[bool] = False
    """If so, each run checks a few stored answers, and its calls are held to the job's rate and cap."""
    loads_to_identify: ClassVar[bool] = False
    """If so, `fingerprint` loads the model, and only workers may call it."""

    @property
    def why_unavailable(self) -> str | None:
        """Why it cannot be asked from here although the study knows it, as words that follow its name."""
        return None

    @property
    def answers_each_face(self) -> bool:
        """Whether it can tell a picture's faces apart. If not, it gives one answer for a picture."""
        return True

    def picture_for(self, one: Input) -> Picture:
        """What to send: the photo or, where a face must be singled out, the head in the label's box."""
        if self.answers_each_face or one.label_box is None:
            return one.picture
        return one.picture.cropped(around_head(one.label_box))

    @classmethod
    def resolve(cls, spec: str) -> tuple[str, str] | None:
        """The spec as the study is to keep it and the provider's usual name, or None if it is miswritten."""
        return (cls.usage, cls.usage) if spec.lower() == cls.usage else None

    def made_ready(self) -> Self:
        """The provider with all that it needs at hand. A job calls this first, to refuse it early."""
        if not self.loads_to_identify:
            self.fingerprint()  # Refuses one that is not installed.
        return self

    def remarks(self, fingerprint: Mapping[str, str]) -> list[str]:
        """Sentences for the user about how it was loaded."""
        return []

    def changed_files(self, fingerprint: Mapping[str, str]) -> list[str]:
        """The files that are no longer as a stored fingerprint has them. This runs no user's code."""
        return []

    def moved_spec(self, move: Callable[[Path], Path]) -> str:
        """The spec once `move` has been applied to each path in it."""
        return self.spec


def has_rival(widths: Iterable[float]) -> bool:
    """Whether a second face is at least half as wide as the largest, which makes the label ambiguous."""
    ranked = sorted(widths, reverse=True)
    return len(ranked) > 1 and ranked[1] >= ranked[0] / 2
