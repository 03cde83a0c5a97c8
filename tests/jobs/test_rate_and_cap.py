"""`--rate`, `--max-calls` and `--allow-upload` either act, or the job says that they cannot."""

from dataclasses import replace

import numpy as np
import pytest

from ageaudit.engine.errors import AuditError, JobStopped
from ageaudit.engine.jobs.options import JobOptions
from tests.support.lab import counts
from tests.support.servers import SERVERS

LOG_START = "print(time.monotonic(), file=(HERE / 'starts').open('a'), flush=True)"


def test_the_rate_binds_a_function_across_workers_and_in_the_recheck(lab):
    names = lab.draw(14)
    for name in names[8:]:
        (lab.photos / name).rename(lab.home / name)
    spec = lab.model(LOG_START)
    lab.run(spec, workers=3, rate=4)
    for name in names[8:]:
        (lab.home / name).rename(lab.photos / name)
    assert counts(lab.run(workers=3, rate=4), "guess") == {"ok": 14}

    starts = np.sort(np.loadtxt(lab.home / "starts"))
    assert len(starts) == 8 + 5 + 6
    for of_job in (starts[:8], starts[8:]):
        assert (of_job[4:] - of_job[:-4]).min() > 0.95
    assert "--rate 4 applies to `guess`" in lab.notes.text


def test_the_cap_binds_a_function_across_workers_and_no_call_is_wasted(lab):
    lab.draw(20)
    done = lab.command("run", lab.photos, "--provider", lab.model(), "--workers", 2, "--max-calls", 7)
    assert (done.exit_code, "cap of 7 calls" in done.stderr) == (3, True)
    assert (lab.calls, counts(lab.study.status(), "guess")) == (7, {"ok": 7, "pending": 13})


def test_the_recheck_counts_against_the_cap_and_leaves_room_to_go_on(lab, in_process):
    lab.draw(12)
    spec = lab.model()
    for cap, calls, answers in [(6, 6, 6), (4, 10, 8), (1, 11, 9), (0, 11, 9)]:
        with pytest.raises(JobStopped, match="cap"):
            lab.run(spec, max_calls=cap)
        assert (lab.calls, counts(lab.study.status(), "guess")["ok"]) == (calls, answers)
    assert "leaves no call to check" in lab.notes.text
    assert counts(lab.run(max_calls=3, keep_answers=True), "guess") == {"ok": 12}
    assert counts(lab.run(max_calls=0), "guess") == {"ok": 12}

    before = lab.calls
    with pytest.raises(JobStopped, match="cap"):
        lab.study.stress(factors="blur", sample=4, options=replace(lab.options, max_calls=12))
    assert lab.calls - before == 12


def test_each_photo_of_a_batch_counts_also_when_the_batch_is_tried_again(lab):
    lab.draw(12)
    source = """
from pathlib import Path
def guess(images, boxes):
    with Path(__file__).with_name("calls").open("a") as calls:
        calls.write("." * len(images))
    return [5]  # Too few for a batch.
"""
    with pytest.raises(JobStopped, match="cap"):
        lab.run(lab.model(source=source) + ",batch=4", max_calls=9)
    assert (lab.calls, counts(lab.study.status(), "guess")["ok"]) == (4 + 4 + 1, 5)


def test_a_function_uses_up_none_of_a_services_cap(lab, in_process, monkeypatch):
    lab.draw(4)
    with SERVERS["aws"]() as server:
        for variable, value in server.environment.items():
            monkeypatch.setenv(variable, value)
        status = lab.run("aws", lab.model(), allow_upload=True, max_calls=4, rate=100)
    assert "pending" not in set(status["outcome"])
    assert "changes nothing" not in lab.notes.text


def test_what_has_nothing_to_act_on_is_said_and_not_refused(lab, in_process):
    lab.draw(2)
    done = lab.command("run", lab.photos, "--rate", 2, "--max-calls", 0, "--allow-upload")
    assert done.exit_code == 0
    for flag in ("--rate", "--max-calls", "--allow-upload"):
        assert f"{flag} changes nothing" in done.stderr

    consent = JobOptions(allow_upload=True)
    with pytest.warns(UserWarning, match="Whether `guess` sends photos anywhere is up to its own code"):
        lab.study.run(providers=lab.model(), options=consent)
    with pytest.warns(UserWarning, match="--allow-upload changes nothing"):
        lab.study.stress(factors="blur", sample=1, options=consent)


@pytest.mark.parametrize("rate", [0, -1, float("nan"), float("inf")])
def test_a_rate_that_is_none_is_refused(rate):
    with pytest.raises(AuditError, match="above 0"):
        JobOptions(rate=rate)
