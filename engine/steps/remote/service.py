"""What a cloud service is, and what a connection to one may report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ageaudit.engine.attributes import Value
from ageaudit.engine.steps.remote.parsing import LabelledFace
from ageaudit.engine.steps.step import Result

Tell = Callable[[str], None]

CONNECT_SECONDS = 10.0
READ_SECONDS = 30.0


class TryAgain(Exception):
    """This request failed, and the same one may succeed later."""


class Throttled(TryAgain):
    """The service wants fewer requests, and none for `pause` seconds."""

    def __init__(self, reason: str, pause: float = 0.0) -> None:
        super().__init__(reason)
        self.pause = pause


class Refused(Exception):
    """The service will never take this picture."""


@dataclass(frozen=True)
class Reply:
    body: str
    options: dict[str, Value]


class Connection(Protocol):
    def send(self, image: bytes) -> Reply:
        """Make exactly one request. Raise `TryAgain`, `Refused` or `JobStopped`, with no key in the text."""
        ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Limits:
    min_bytes: int
    max_bytes: int
    min_side: int
    max_side: int


@dataclass(frozen=True, eq=False)
class Service:
    title: str
    settings: dict[str, str]
    """Whatever changes the answers. A change here makes users pay for every photo again."""
    parse: Callable[[str | bytes, LabelledFace | None], Result]
    """Reads a live or a saved body. Whatever it is given, it returns an answer."""
    limits: Limits
    rate: float
    """Requests a second, unless the user sets another."""
    dollars_per_photo: float
    retention: str
    destination: Callable[[], str]
    """Where photos would go, found without opening a connection."""
    connect: Callable[[int, Tell], Connection]
    """Takes the number of threads that will share the connection."""
