import json
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from ageaudit.engine.errors import AuditError, JobStopped
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.steps.remote import calls, pace, service
from ageaudit.engine.steps.remote.calls import Abandoned, Allowance, Caller
from ageaudit.engine.steps.step import Result
from ageaudit.engine.vision.decode import BadImage, Picture
from tests.support.servers import SERVICES, age_for, mark
from tests.support.servers.photos import decoded, noise

BOTH = ("aws", "azure")


def connect(name, *, rate=1000, max_calls=None, tell=pytest.fail):
    allowance = Allowance(rate=rate, max_calls=max_calls, tell=tell)
    return Caller(SERVICES[name], allowance), allowance


def ask(caller, seed=0):
    return caller.ask(Picture.from_pixels(noise(seed)))


def ask_many(caller, count, threads=8):
    """Each photo's answer, or what it raised."""
    with ThreadPoolExecutor(threads) as pool:
        futures = [pool.submit(ask, caller, seed) for seed in range(count)]
    return [future.exception() or future.result() for future in futures]


def kinds(results):
    return [getattr(result, "outcome", type(result)) for result in results]


def assert_no_key(server, *things):
    for thing in things:
        text = "".join(traceback.format_exception(thing)) if isinstance(thing, Exception) else repr(thing)
        assert not [key for key in server.KEYS if key in text]


def test_an_answer_keeps_the_body_and_how_it_was_asked(serve, name):
    server = serve(name)
    caller, allowance = connect(name)
    answer = ask(caller)
    caller.close()
    assert (answer.outcome, answer.estimate) == ("ok", age_for(noise(0)))
    assert answer.raw == json.dumps(json.loads(answer.raw))  # The server's own spacing.
    assert SERVICES[name].parse(answer.raw).attributes == answer.attributes
    assert answer.request.items() >= SERVICES[name].settings.items()
    assert answer.request["endpoint"] == server.url.removeprefix("http://")
    assert answer.request["encoding"] == "png"
    assert answer.seconds > 0
    assert allowance.calls == len(server.arrivals) == 1


@pytest.mark.parametrize(
    ("name", "faults"),
    [("aws", ["throttle_500"]), ("azure", ["timeout", "unavailable"])],
)
def test_each_passing_fault_costs_one_more_request(serve, name, faults, monkeypatch):
    monkeypatch.setattr(service, "READ_SECONDS", 0.5)
    server = serve(name)
    caller, allowance = connect(name)
    for fault in [*server.PASSING, "hang", *faults]:
        server.script.append(fault)
        before = len(server.arrivals)
        assert ask(caller).attributes["yaw"] == mark(noise(0)), fault
        assert len(server.arrivals) - before == 2, fault
    assert allowance.calls == len(server.arrivals)


def test_a_refused_photo_fails_alone_and_for_good(serve, name):
    faults = ["bad_image", "bad_size", *(["bad_parameter"] if name == "aws" else [])]
    server = serve(name, script=faults)
    caller, _ = connect(name)
    answers = [ask(caller) for _ in faults]
    assert [(answer.outcome, answer.retry) for answer in answers] == [("failed", False)] * len(faults)
    assert "InvalidImage" in answers[0].reason
    assert ask(caller).outcome == "ok"
    assert len(server.arrivals) == len(faults) + 1
    assert_no_key(server, *answers)


@pytest.mark.parametrize(
    ("name", "fault", "fix"),
    [
        ("aws", "denied", "rekognition:DetectFaces"),
        ("aws", "bad_key", "aws configure"),
        ("aws", "expired", "expired"),
        ("aws", "bad_signature", "clock"),
        ("aws", "bad_operation", "region"),
        ("azure", "bad_key", "AZURE_FACE_KEY"),
        ("azure", "not_found", "AZURE_FACE_ENDPOINT"),
        ("azure", "bad_argument", "Face resource"),
        ("azure", "quota", "24.0 hours"),
        ("azure", "redirect", "proxy"),
    ],
)
def test_a_fault_that_every_photo_would_meet_stops_the_job_after_one_request(serve, name, fault, fix):
    server = serve(name, fault=lambda image: fault, latency=0.03)
    stops = ask_many(connect(name)[0], 12)
    assert kinds(stops) == [JobStopped] * 12
    assert all(fix in stop.hint for stop in stops)
    assert len(server.arrivals) == 1
    assert_no_key(server, *stops)


def test_a_service_that_is_down_stops_the_job(serve, name):
    serve(name).close()
    caller, allowance = connect(name)
    stops = ask_many(caller, 40, threads=4)
    assert kinds(stops) == [JobStopped] * 40
    assert "resume" in stops[0].hint
    assert allowance.calls <= 4 * calls.TRIES


def test_a_long_silence_stops_the_job_before_any_photo_runs_out_of_tries(serve, name, monkeypatch):
    monkeypatch.setattr(pace, "OUTAGE_SECONDS", 0.0)
    server = serve(name, fault=lambda image: "server_error")
    assert kinds(ask_many(connect(name)[0], 20)) == [JobStopped] * 20
    assert len(server.arrivals) == pace.DOUBT_AFTER


def test_one_photo_that_always_fails_is_left_for_the_next_run(serve, name):
    cursed = mark(noise(0))
    server = serve(name, fault=lambda image: "server_error" if mark(decoded(image)) == cursed else None)
    answers = ask_many(connect(name)[0], 6)
    assert kinds(answers) == ["failed"] + ["ok"] * 5
    assert answers[0].retry
    assert len(server.arrivals) == calls.TRIES + 5
    assert_no_key(server, answers[0])


def test_the_cap_counts_retries_and_both_services(serve):
    servers = [serve(name, script=[None, "drop", "html"]) for name in BOTH]
    allowance = Allowance(rate=1000, max_calls=12, tell=pytest.fail)
    results = [ask_many(Caller(SERVICES[name], allowance), 6) for name in BOTH]
    assert kinds(results[0]) == ["ok"] * 6
    assert (kinds(results[1]).count("ok"), kinds(results[1]).count(JobStopped)) == (2, 4)
    assert [len(server.arrivals) for server in servers] == [8, 4]
    assert allowance.calls == 12


def test_two_providers_of_one_service_share_its_rate(serve):
    server = serve("azure")
    allowance = Allowance(rate=40, max_calls=None, tell=pytest.fail)
    callers = [Caller(SERVICES["azure"], allowance) for _ in range(2)]
    started = time.monotonic()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(ask_many, callers, [8, 8]))
    assert len(server.answered) == 16
    assert server.arrivals[-1].time - started >= 15 / 40 - pace.CATCH_UP_SECONDS


def test_requests_overlap_once_the_service_has_answered(serve, name):
    server = serve(name, latency=0.25)
    ask_many(connect(name)[0], 5)
    first, *rest = server.arrivals
    assert first.finished <= rest[0].time
    assert rest[1].time < rest[0].finished


def test_stop_lets_requests_on_the_wire_finish_and_starts_no_other(serve, name):
    on_the_wire = threading.Event()
    server = serve(name, latency=0.2, fault=lambda image: on_the_wire.set())
    caller, allowance = connect(name, rate=0.01)
    with ThreadPoolExecutor(1) as pool:
        results = pool.submit(ask_many, caller, 8)
        on_the_wire.wait(10)
        allowance.stop()
    assert (kinds(results.result()).count("ok"), kinds(results.result()).count(Abandoned)) == (1, 7)
    with pytest.raises(Abandoned):
        ask(Caller(SERVICES[name], allowance))
    assert len(server.arrivals) == 1


def test_stop_wakes_a_thread_that_is_backing_off(serve, monkeypatch):
    monkeypatch.setattr(calls, "FIRST_BACK_OFF", 1e6)
    monkeypatch.setattr(calls, "LONGEST_BACK_OFF", 1e6)
    serve("azure", script=["server_error"])
    caller, allowance = connect("azure")
    threading.Timer(0.2, allowance.stop).start()
    with pytest.raises(Abandoned):
        ask(caller)


def test_retry_after_holds_back_every_thread(serve):
    server = serve("azure", script=["throttle_with_wait"])
    assert kinds(ask_many(connect("azure")[0], 3)) == ["ok"] * 3
    assert server.arrivals[1].time - server.arrivals[0].time >= 1


def test_an_account_without_approval_gives_the_open_attributes_and_one_message(serve):
    server = serve("azure", approved=False)
    told = []
    answers = ask_many(connect("azure", tell=told.append)[0], 10)
    assert {(answer.outcome, answer.estimate) for answer in answers} == {("ok", None)}
    assert all("blur" in answer.attributes and "smile" not in answer.attributes for answer in answers)
    assert "age" not in answers[0].request["attributes"].split(",")
    assert len(told) == 1
    assert "approval" in told[0]
    assert len(server.arrivals) == 12


def test_an_account_approved_for_age_alone_still_gives_ages(serve):
    server = serve("azure", approved={"age"})
    told = []
    answers = ask_many(connect("azure", tell=told.append)[0], 10)
    assert all(answer.estimate is not None for answer in answers)
    assert all("blur" in answer.attributes and "smile" not in answer.attributes for answer in answers)
    assert len(told) == 1
    assert "gives this account ages" in told[0]
    assert len(server.arrivals) == 11


def test_an_account_that_is_refused_even_the_open_attributes_stops_the_job(serve):
    server = serve("azure", fault=lambda image: "unsupported")
    assert kinds(ask_many(connect("azure", tell=lambda message: None)[0], 5)) == [JobStopped] * 5
    assert len(server.arrivals) == 3


def test_a_picture_that_cannot_go_costs_no_call(serve, name):
    server = serve(name)
    caller, _ = connect(name)
    tiny = caller.ask(Picture.from_pixels(noise(0, 30, 200)))
    assert tiny == Result("failed", reason=tiny.reason)
    assert "30 x 200" in tiny.reason
    with pytest.raises(BadImage):
        caller.ask(Picture(b"not a photo"))
    assert not server.arrivals


@pytest.mark.parametrize("rate", [0, -1, float("nan"), float("inf")])
def test_a_rate_must_be_a_positive_number(rate):
    with pytest.raises(AuditError, match="above 0"):
        JobOptions(rate=rate)
