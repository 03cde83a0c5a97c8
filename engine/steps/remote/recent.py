"""Telling a service that is at its limit from one that turns a few requests away at any rate."""

from bisect import bisect_left
from collections import deque
from dataclasses import dataclass
from itertools import islice

MEMORY_SECONDS = 10.0
WARM_UP_SECONDS = 3.0
LATEST = 30
"""How many of the latest requests are looked at."""
OCCASIONAL = 0.4
"""The largest share of the latest requests that may have been throttled."""
NEARLY = 0.8
"""The share of a rate that the service must have let in during one second."""


@dataclass
class Request:
    started: float
    throttled: bool = False


class RecentRequests:
    def __init__(self) -> None:
        self._requests: deque[Request] = deque()
        self._first: float | None = None

    def add(self, now: float) -> Request:
        if self._first is None:
            self._first = now
        self._requests.append(Request(now))
        while len(self._requests) > LATEST and self._requests[0].started < now - MEMORY_SECONDS:
            self._requests.popleft()
        return self._requests[-1]

    def can_take(self, rate: float) -> bool:
        """Whether throttling is occasional, and the service has lately let in nearly this many in a second.

        Slowing down would not end such throttling, so each refusal would slow the job further.
        """
        latest = list(islice(reversed(self._requests), LATEST))
        if self._first is None or sum(one.throttled for one in latest) > OCCASIONAL * len(latest):
            return False
        if latest[0].started - self._first < WARM_UP_SECONDS:  # It has had no chance to show that yet.
            return True
        starts = [one.started for one in self._requests if not one.throttled]
        busiest = max(bisect_left(starts, start + 1) - index for index, start in enumerate(starts))
        return busiest >= NEARLY * rate
