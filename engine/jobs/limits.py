"""Holding users' functions to `--rate` and `--max-calls`, since such a function may call a web service."""

import math
import time
from collections import defaultdict

from ageaudit.engine.errors import JobStopped
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.steps.step import Provider, Step
from ageaudit.engine.text import counted

LEEWAY = 1.05
"""A function's request leaves a varying time after its call starts, so calls are spread a little wider."""


class Pacer:
    """Hands out one function's calls evenly, so that no second sees more of them start than the rate.

    A call may start long after it was handed out, as when its worker is still loading the model. So it
    counts against the rate for as long as it is out, and then by when it really started.
    """

    def __init__(self, rate: float) -> None:
        self._gap = 1 / rate
        self._calls_in_window = max(1, math.floor(rate))
        self._window = LEEWAY * self._calls_in_window / rate
        self._out = 0
        self._starts: list[float] = []
        self._next = -math.inf

    def delay(self) -> float:
        """Seconds until the next call may be handed out: infinite if one must come back first."""
        now = time.monotonic()
        self._starts = [start for start in self._starts if start > now - self._window]
        if self._out + len(self._starts) < self._calls_in_window:
            return max(self._next - now, 0)
        return min(self._starts, default=math.inf) + self._window - now

    def hand_out(self) -> None:
        self._out += 1
        self._next = time.monotonic() + self._gap

    def take_back(self, seconds: float | None) -> None:
        """A call has ended after running this long. Only its length is used: a cluster's clocks differ."""
        self._out -= 1
        self._starts.append(time.monotonic() - (seconds or 0))


class Limits:
    """One job's limits. Each function has the rate to itself, and all of them share the cap.

    Remote providers count their requests apart, so a model on this machine never uses up their cap.
    """

    def __init__(self, options: JobOptions) -> None:
        self.calls_left = math.inf if options.max_calls is None else options.max_calls
        self._rate = options.rate
        self._max_calls = options.max_calls
        self._pacers: dict[str, Pacer] = defaultdict(lambda: Pacer(options.rate or 1))

    def apply_to(self, step: Step) -> bool:
        is_function = isinstance(step, Provider) and step.runs_users_code
        return is_function and (self._rate is not None or self._max_calls is not None)

    def pacer(self, step: Step) -> Pacer | None:
        return self._pacers[step.name] if self._rate and self.apply_to(step) else None

    def spend(self, step: Step, calls: int) -> None:
        """Count these calls, each about one face, or stop the job if the cap does not allow them."""
        if not self.apply_to(step):
            return
        if calls > self.calls_left:
            raise JobStopped(
                f"Stopped at the cap of {counted(self._max_calls or 0, 'call')} to functions.",
                "Run again to go on, with a higher --max-calls or none.",
            )
        self.calls_left -= calls
        if pacer := self.pacer(step):
            pacer.hand_out()
