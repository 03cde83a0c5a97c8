import itertools
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pytest

from ageaudit.engine.errors import JobStopped
from ageaudit.engine.steps.remote import pace as pacing
from ageaudit.engine.steps.remote.pace import Pace
from ageaudit.engine.steps.remote.recent import RecentRequests
from ageaudit.engine.steps.remote.service import Throttled, TryAgain

FAST = 1e6


def request(pace, fault=None):
    with suppress(TryAgain), pace.turn(object(), last_try=False):
        if fault:
            raise fault


def test_the_rate_falls_when_throttled_and_recovers_no_higher_than_it_was():
    pace = Pace("Service", FAST)
    request(pace, Throttled("slow down"))
    assert pace.rate == FAST * pacing.CUT
    request(pace, Throttled("slow down"))
    assert pace.rate == FAST * pacing.CUT * pacing.CUT
    for _ in range(50):
        request(pace)
    assert pace.rate == FAST


def test_requests_that_were_throttled_together_cut_the_rate_once():
    pace = Pace("Service", FAST)
    request(pace)
    with suppress(Throttled), ExitStack() as together:
        for _ in range(5):
            together.enter_context(pace.turn(object(), last_try=False))
        raise Throttled("slow down")
    assert pace.rate == FAST * pacing.CUT


def test_the_rate_stays_near_what_the_service_has_just_answered(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: next(ticks) / 2000))
    pace = Pace("Service", 1000)
    for _ in range(100):
        request(pace)
    for _ in range(24):  # The first dozen count as occasional.
        request(pace, Throttled("slow down"))
    assert pace.rate == 100 * pacing.MARGIN


def test_other_faults_leave_the_rate_alone():
    pace = Pace("Service", FAST)
    request(pace, TryAgain("dropped"))
    assert pace.rate == FAST


def test_a_throttling_service_is_waited_for_longer_than_a_silent_one_but_not_for_ever(monkeypatch):
    monkeypatch.setattr(pacing, "OUTAGE_SECONDS", 0.0)
    pace = Pace("Service", FAST)
    for _ in range(pacing.DOUBT_AFTER):
        request(pace, Throttled("slow down"))
    monkeypatch.setattr(pacing, "THROTTLED_SECONDS", 0.0)
    with pytest.raises(JobStopped, match="slow down"):
        request(pace, Throttled("slow down"))


@pytest.mark.parametrize(("admitted", "every", "can_take"), [(50, 10, True), (50, 2, False), (25, 10, False)])
def test_throttling_is_ignored_only_if_it_is_occasional_and_the_full_rate_gets_through(
    admitted, every, can_take
):
    recent = RecentRequests()
    for number in range(5 * admitted):
        recent.add(number / admitted).throttled = number % every == 0
    assert recent.can_take(50) is can_take


def test_one_refusal_among_many_answers_leaves_the_rate_alone():
    pace = Pace("Service", FAST)
    for _ in range(9):
        request(pace)
    request(pace, Throttled("busy"))
    assert pace.rate == FAST
