"""When the next request to one service may start, going by how the last ones ended."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ageaudit.engine.errors import JobStopped
from ageaudit.engine.steps.remote.recent import RecentRequests, Request
from ageaudit.engine.steps.remote.service import Refused, Throttled, TryAgain

OUTAGE_SECONDS = 30.0
THROTTLED_SECONDS = 300.0
SLOWEST = 0.2  # Requests a second: under the 20 a minute of Azure's free tier.
CUT = 0.75  # What the rate is multiplied by when the service throttles.
MARGIN = 0.9  # No cut takes the rate below this share of the answers that came in the last second.
RECOVERY = 1.02  # What the rate is multiplied by after each answer.
# A thread that wakes this late costs no turn. Turns are spaced out by as much, so that no second overflows.
CATCH_UP_SECONDS = 0.02
DOUBT_AFTER = 8  # Failures in a row.


class Abandoned(JobStopped):
    """The job is stopping, and this picture was left without an answer."""

    def __init__(self) -> None:
        super().__init__("The photo was not sent.")


@dataclass
class _Streak:
    """The failures since the service last answered."""

    since: float = field(default_factory=time.monotonic)
    failures: int = 0
    photos: set[object] = field(default_factory=set)
    throttled: bool = False


class Pace:
    """Spaces requests evenly, slows when throttled, and gives up on a service that stays silent.

    Until the service has answered, and again when it seems down, only one request is out at a time.
    That is why a wrong key costs one upload, and not one for each thread.
    """

    def __init__(self, title: str, ceiling: float) -> None:
        self.rate = self.ceiling = ceiling
        self._title = title
        self._queue = threading.Lock()
        self._changed = threading.Condition()
        self._ended = threading.Event()
        self._fault: JobStopped | None = None
        self._streak: _Streak | None = None
        self._trusted = False
        self._in_flight = 0
        self._next = self._last_cut = float("-inf")
        self._answers: deque[float] = deque()
        self._recent = RecentRequests()

    def end(self, fault: JobStopped | None = None) -> None:
        """Start nothing more. Waiting threads raise `fault`, or `Abandoned` without one."""
        with self._changed:
            if not self._ended.is_set():
                self._fault = fault
                self._ended.set()
            self._changed.notify_all()

    def check(self) -> None:
        if self._ended.is_set():
            raise JobStopped(self._fault.message, self._fault.hint) if self._fault else Abandoned()

    def sleep(self, seconds: float) -> None:
        self._ended.wait(seconds)
        self.check()

    @contextmanager
    def turn(self, photo: object, *, last_try: bool) -> Iterator[None]:
        """Wait until a request may start, and learn from how it ends."""
        request = self._wait()
        try:
            yield
        except Abandoned:
            raise
        except JobStopped as fault:
            self.end(fault)
            raise
        except TryAgain as fault:
            self._failed(fault, photo, request, last_try)
            raise
        except Refused:
            self._answered()
            raise
        else:
            self._answered()
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify()

    def _wait(self) -> Request:
        # Only the thread at the head of the queue watches the clock, so a new rate applies at once.
        with self._queue, self._changed:
            while True:
                self.check()
                now = time.monotonic()
                if self._in_flight and not self._trusted:
                    self._changed.wait()
                elif now < self._next:
                    self._changed.wait(self._next - now)
                else:
                    self._next = max(self._next, now - CATCH_UP_SECONDS) + (1 + CATCH_UP_SECONDS) / self.rate
                    self._in_flight += 1
                    return self._recent.add(now)

    def _answered(self) -> None:
        with self._changed:
            self._trusted, self._streak = True, None
            self._answers.append(time.monotonic())
            self._forget_old_answers()
            self.rate = min(self.rate * RECOVERY, self.ceiling)

    def _failed(self, fault: TryAgain, photo: object, request: Request, last_try: bool) -> None:
        with self._changed:
            streak = self._streak = self._streak or _Streak()
            streak.failures += 1
            streak.photos.add(photo)
            if isinstance(fault, Throttled):
                streak.throttled = request.throttled = True
                self._slow_down(request.started, fault.pause)
            if streak.failures < DOUBT_AFTER:
                return
            self._trusted = False
            patience = THROTTLED_SECONDS if streak.throttled else OUTAGE_SECONDS
            # One photo that always fails says nothing about the service.
            if len(streak.photos) > 1 and (last_try or time.monotonic() - streak.since > patience):
                hint = "Check the network, any proxy and the service's quota, then run again to resume."
                self.end(JobStopped(f"{self._title} is not taking requests. Last: {fault}.", hint))
                self.check()

    def _slow_down(self, started: float, pause: float) -> None:
        now = time.monotonic()
        self._next = max(self._next, now + pause)
        # Requests sent before the last cut say nothing about the new rate.
        if started > self._last_cut and not self._recent.can_take(self.ceiling):
            self._forget_old_answers()
            # The service has just shown what it can take, so there is no need to go far below that.
            floor = max(len(self._answers) * MARGIN, SLOWEST)
            self.rate, self._last_cut = min(max(self.rate * CUT, floor), self.rate), now

    def _forget_old_answers(self) -> None:
        while self._answers and self._answers[0] < time.monotonic() - 1:
            self._answers.popleft()
