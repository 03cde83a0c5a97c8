"""Asking a remote service about a picture, within the job's rate and call cap, with every retry made here."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

import tenacity

from ageaudit.engine.errors import JobStopped
from ageaudit.engine.steps.remote.pace import Abandoned, Pace
from ageaudit.engine.steps.remote.service import Refused, Service, Tell, TryAgain
from ageaudit.engine.steps.step import Result
from ageaudit.engine.text import counted

if TYPE_CHECKING:
    from ageaudit.engine.steps.remote.upload import Upload
    from ageaudit.engine.vision.decode import Picture

__all__ = ["Abandoned", "Allowance", "Caller"]

TRIES = 10
# Early waits are short, since the last photos' retries hold up the end of a job. Later ones outlast a blip.
FIRST_BACK_OFF, BACK_OFF_GROWTH, LONGEST_BACK_OFF = 0.05, 2.5, 20.0
SLOW_REPLY_SECONDS = 1.5
MOST_THREADS = 96
# Preparing may decode a photo at full size, and the allocator keeps that memory for each thread that did.
PREPARERS = 2


class Allowance:
    """What one job may send: a rate for each service, and a cap on requests to all of them."""

    def __init__(self, *, rate: float | None, max_calls: int | None, tell: Tell) -> None:
        self.tell = tell
        self.calls = 0
        self.preparers = ThreadPoolExecutor(PREPARERS)
        self._rate = rate
        self._max_calls = max_calls
        self._paces: dict[Service, Pace] = {}
        self._stopped = False
        self._lock = threading.RLock()  # A signal handler may call `stop` on a thread that holds it.

    def pace(self, service: Service) -> Pace:
        with self._lock:
            pace = self._paces.setdefault(service, Pace(service.title, self._rate or service.rate))
            if self._stopped:
                pace.end()
            return pace

    def spend(self) -> None:
        with self._lock:
            if self._max_calls is not None and self.calls >= self._max_calls:
                raise JobStopped(
                    f"Stopped at the cap of {counted(self._max_calls, 'call')}.",
                    "Run again to go on, with a higher --max-calls or none.",
                )
            self.calls += 1

    def stop(self) -> None:
        """Start no new request. Those on the wire finish, and every other `ask` raises `Abandoned`."""
        with self._lock:
            self._stopped = True
            for pace in self._paces.values():
                pace.end()


class Caller:
    """Sends pictures to one service. Run it on `threads` threads to reach the rate.

    `earlier` is an answer that the study already holds from the service, if there is one.
    """

    def __init__(
        self, service: Service, allowance: Allowance, earlier: Result | None = None, *, tries: int = TRIES
    ) -> None:
        self._tries = tries
        self._monitor = service.monitor(earlier, allowance.tell)
        self._service = service
        self._allowance = allowance
        self._pace = allowance.pace(service)
        self.threads = min(math.ceil(self._pace.ceiling * SLOW_REPLY_SECONDS) + 2, MOST_THREADS)
        self._connection = service.connect(self.threads, allowance.tell)

    def ask(self, picture: Picture, wanted: Callable[[], bool] = lambda: True) -> Result:
        """A picture may be excluded while it waits, so `wanted` is asked again just before each request."""
        with self._monitor.admission():
            answer = self._answer(picture, wanted)
            try:
                if objection := self._monitor.objection(answer):
                    self._pace.end(objection)
            except JobStopped as fault:
                self._pace.end(fault)
                raise
            return answer

    def _answer(self, picture: Picture, wanted: Callable[[], bool]) -> Result:
        try:
            upload = self._allowance.preparers.submit(self._prepare, picture).result()
            return self._send_until_answered(upload, wanted)
        except Refused as refusal:
            return Result("failed", reason=str(refusal))
        except TryAgain as fault:
            return Result("failed", reason=f"no answer in {self._tries} tries: {fault}", retry=True)

    def _prepare(self, picture: Picture) -> Upload:
        from ageaudit.engine.steps.remote.upload import prepare

        self._pace.check()
        return prepare(picture, self._service)

    def _send_until_answered(self, upload: Upload, wanted: Callable[[], bool]) -> Result:
        photo = object()
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TryAgain),
            stop=tenacity.stop_after_attempt(self._tries),
            wait=tenacity.wait_random_exponential(FIRST_BACK_OFF, LONGEST_BACK_OFF, BACK_OFF_GROWTH),
            sleep=self._pace.sleep,
            reraise=True,
        )
        for attempt in retrying:
            is_last = attempt.retry_state.attempt_number == self._tries
            with attempt, self._pace.turn(photo, last_try=is_last):
                if not wanted():
                    raise Abandoned
                answer = self._send(upload)
        return answer

    def _send(self, upload: Upload) -> Result:
        self._allowance.spend()
        started = time.monotonic()
        reply = self._connection.send(upload.data)
        seconds = time.monotonic() - started
        request = reply.options | upload.record
        answer = self._service.read(reply.body, request, None)
        if answer.raw is None:  # A proxy's page, say, which must not pass for "no face".
            raise TryAgain(answer.reason)
        return replace(answer, request=request, seconds=seconds)

    def check(self) -> None:
        """Raise whatever has stopped further pictures from being sent."""
        self._pace.check()

    def close(self) -> None:
        self._connection.close()
