"""Kills, interrupts, crashes, hangs and full disks: a resume ends as a clean run does."""

import json
import random
import resource
import signal
import time

import pandas as pd
import psutil
import pytest

from ageaudit.db.study_file import create
from ageaudit.engine.errors import AuditError, JobStopped
from tests.support.lab import Lab, counts, jpeg, wait_for

PHOTOS = 60
SLOW = "time.sleep(0.05)"
ODD_ONE = "if image.shape[0] == 140: "


def tables(study):
    return [study.status(), study.photos(), study.accuracy(by="age"), study.correlations()]


def assert_resumes_to(lab, expected):
    lab.run(lab.model(SLOW), workers=2)
    for table, clean in zip(tables(lab.study), expected, strict=True):
        pd.testing.assert_frame_equal(table, clean, check_exact=True)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("clean"))
    lab.draw(PHOTOS)
    lab.run(lab.model())
    return tables(lab.study)


def start_slowly(lab, **popen):
    return lab.start(lab.photos, "--provider", lab.model(SLOW), "--workers", 1, "--keep-answers", **popen)


def test_kills_at_twenty_random_moments(lab, clean):
    lab.draw(PHOTOS)
    moments = random.Random(0)
    lock = lab.home / "study.db.lock"
    for attempt in range(20):
        # Each job is timed from when it takes hold, so the kills land in its work and not in its imports.
        jobs = len(lab.study.jobs(99)) if lock.exists() else 0
        process = start_slowly(lab)
        if attempt == 0:
            wait_for(lab.db.exists)
        else:
            wait_for(lambda jobs=jobs: lock.exists() and len(lab.study.jobs(99)) > jobs)
            time.sleep(moments.random() ** 2 * 1.6)
        process.kill()
        process.communicate()  # Returns once the workers, which share the pipes, have gone too.
    assert lab.study.jobs(1)[0].state in ("dead", "done")
    assert_resumes_to(lab, clean)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_what_was_finished(lab, clean, number):
    lab.draw(PHOTOS)
    process = start_slowly(lab, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for(lambda: lab.calls > 10)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(number)
    _, errors = process.communicate()
    assert (process.returncode, lab.study.jobs(1)[0].state) == (130, "interrupted")
    assert "Traceback" not in errors
    assert 0 < counts(lab.study.status(), "guess")["ok"] < PHOTOS
    wait_for(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers))
    assert_resumes_to(lab, clean)


def test_a_running_job_holds_the_study_and_honours_exclude_and_stop(lab):
    last = lab.draw(PHOTOS)[-1]
    process = lab.start(
        lab.photos, "--provider", lab.model("while (HERE / 'hold').exists(): time.sleep(0.02)")
    )
    (lab.home / "hold").touch()
    wait_for(lambda: lab.calls)
    with pytest.raises(AuditError, match=f"held by a job of .*process {process.pid}"):
        lab.run()
    assert lab.command("stop").exit_code == 0
    process.communicate()
    assert (process.returncode, lab.study.jobs(1)[0].state) == (3, "stopped")

    asked = lab.calls
    process = lab.start("--workers", 1)
    wait_for(lambda: lab.calls > asked)
    lab.study.exclude(last, reason="not a child")
    (lab.home / "hold").unlink()
    process.communicate()
    assert (process.returncode, lab.calls - asked) == (0, PHOTOS - 1)
    assert lab.study.photo(last).answers == {}


def test_a_full_disk_stops_the_job_resumably(lab, clean):
    lab.draw(PHOTOS)

    create(lab.home / "empty.db")
    room = (lab.home / "empty.db").stat().st_size + 30_000

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    process = start_slowly(lab, preexec_fn=fill_disk)
    _, errors = process.communicate()
    assert process.returncode == 3
    assert "space" in errors
    assert "Traceback" not in errors
    assert_resumes_to(lab, clean)


@pytest.mark.parametrize(
    ("fault", "reason", "options"),
    [("os._exit(9)", "crashed", {}), ("time.sleep(600)", "hung", {"timeout": 6})],
)
def test_a_crash_or_a_hang_costs_one_answer(lab, fault, reason, options):
    lab.draw(8)
    lab.run()
    (lab.photos / "002A09.JPG").write_bytes(jpeg(99, size=140))
    status = lab.run(lab.model(ODD_ONE + fault), workers=2, **options)
    assert counts(status, "measure") == {"ok": 9}
    assert counts(status, "guess") == {"ok": 8, "failed": 1}
    assert reason in lab.study.photo("002A09.JPG").answers["guess"].reason


def test_a_file_that_changes_during_the_job_is_not_taken_for_the_old_one(lab):
    last = lab.photos / lab.draw(12)[-1]
    (lab.home / "new.jpg").write_bytes(jpeg(77))
    swap = f"if (HERE / 'new.jpg').exists(): os.replace(HERE / 'new.jpg', {str(last)!r})"
    assert counts(lab.run(lab.model(swap)), "guess") == {"ok": 11, "failed": 1}
    assert counts(lab.run(), "guess") == {"ok": 12}
    assert lab.study.photo(last.name).read() == jpeg(77)


def test_a_wild_model_corrupts_neither_the_study_nor_json(lab):
    lab.draw(6)
    source = """
import os
replies = iter([lambda: 1 / 0, lambda: float("nan"), lambda: "ten", lambda: 900, lambda: None, lambda: 7])
print("loading")
def guess(image, box):
    os.write(1, b"thinking")
    return next(replies)()
"""
    process = lab.start(
        lab.photos, "--provider", lab.model(source=source), "--workers", 1, "--format", "json"
    )
    output, _ = process.communicate()
    assert counts(pd.DataFrame(json.loads(output)), "guess") == {"ok": 1, "no_face": 1, "failed": 4}
    assert [row["guess.estimate"] for row in lab.rows("photos")] == [None] * 5 + [7]


def test_a_provider_that_always_fails_stops_the_job_and_is_asked_again_once_mended(lab):
    lab.draw(3)
    with pytest.raises(JobStopped, match="failed on every photo: FileNotFoundError"):
        lab.run(lab.model("(HERE / 'weights').read_text()"))
    (lab.home / "weights").touch()
    assert counts(lab.run(), "guess") == {"ok": 3}
