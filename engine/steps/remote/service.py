"""What a remote service is, and what a connection to one may report."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Protocol

from ageaudit.engine.attributes import Value
from ageaudit.engine.errors import JobStopped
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
    jpeg_only: bool = False


@dataclass(frozen=True)
class Price:
    per_photo: float
    currency: str = "USD"


class Monitor:
    """Follows one job's replies, for a service whose replies may not be what we expect. This one is idle."""

    def admission(self) -> AbstractContextManager[None]:
        """Is held for as long as one photo is being asked about, retries included."""
        return nullcontext()

    def objection(self, answer: Result) -> JobStopped | None:
        """Why no further photo is to be sent. The answer is kept, unless this raises."""
        return None


@dataclass(frozen=True, eq=False)
class Service(ABC):
    title: str
    limits: Limits
    rate: float
    """Requests a second, unless the user sets another."""
    price: Price | None
    retention: str
    destination: Callable[[], str]
    """Where photos would go, found without opening a connection."""
    connect: Callable[[int, Tell], Connection]
    """Takes the number of threads that will share the connection."""

    @abstractmethod
    def read(self, body: str, request: Mapping[str, Value], wanted: LabelledFace | None) -> Result:
        """Read a live body, given the record of the request that it answered."""

    def monitor(self, earlier: Result | None, tell: Tell) -> Monitor:
        """`earlier` is an answer that the study already holds from this service."""
        return Monitor()


@dataclass(frozen=True, eq=False)
class CloudService(Service):
    """A service whose requests and replies are built in."""

    settings: dict[str, str]
    """Whatever changes the answers. A change here makes users pay for every photo again."""
    parse: Callable[[str | bytes, LabelledFace | None], Result]
    """Reads a live or a saved body. Whatever it is given, it returns an answer."""

    def read(self, body: str, request: Mapping[str, Value], wanted: LabelledFace | None) -> Result:
        return self.parse(body, wanted)
