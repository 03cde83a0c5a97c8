"""A provider with a process of its own, which takes batches while the pool goes on measuring."""

import os
import signal

import numpy as np
import pandas as pd
import psutil
import pytest
from PIL import Image

from ageaudit.engine.errors import JobStopped
from ageaudit.engine.jobs import relay
from tests.support.lab import Lab, counts, jpeg, wait_for

BATCHED = """
import os, time, zlib
from pathlib import Path

HERE = Path(__file__).parent
with (HERE / "loads").open("a") as loads:
    print(os.getpid(), file=loads)

def guess(images, boxes):
    with (HERE / "calls").open("a") as calls:
        calls.write("." * len(images))
    {before}
    mates = zlib.crc32(b"".join(image.tobytes() for image in images))
    return [
        dict(age=zlib.crc32(image.tobytes()) % 200 / 10, size=len(images), mates=mates, box=str(box))
        for image, box in zip(images, boxes)
    ]
"""
ODD_ONE = "if any(len(image) == 140 for image in images): "


def batched(lab, before="pass", size=4):
    return f"{lab.model(before, source=BATCHED)},batch={size}"


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """The same estimates from a function that takes one photo at a time, in the pool."""
    lab = Lab(tmp_path_factory.mktemp("clean"))
    lab.draw(30)
    lab.run(lab.model())
    return lab


def test_batches_are_the_same_with_any_number_of_workers_and_the_model_loads_once(tmp_path, clean):
    photos = []
    for workers in (1, 3):
        lab = Lab(tmp_path / str(workers))
        names = lab.draw(30)
        lab.run(batched(lab), workers=workers)
        assert len((lab.home / "loads").read_text().split()) == 1
        photos.append(lab.study.photos())
    pd.testing.assert_frame_equal(*photos, check_exact=True)
    assert sorted(photos[0]["guess.size"]) == [2] * 2 + [4] * 28
    assert photos[0]["guess.estimate"].equals(clean.study.photos()["guess.estimate"])
    assert all(one.attributes["guess.box"] == str(one.box) for one in map(lab.study.photo, names))

    pd.testing.assert_frame_equal(
        lab.study.stress(factors="blur", sample=3, options=lab.options),
        clean.study.stress(factors="blur", sample=3, options=clean.options),
    )


def test_measuring_goes_on_while_the_model_is_busy_and_a_kill_loses_nothing(lab, clean):
    lab.draw(30)
    (lab.home / "hold").touch()
    spec = batched(lab, "while (HERE / 'hold').exists() and calls_made() > 8: time.sleep(0.02)")
    with (lab.home / "model.py").open("a") as source:
        source.write("calls_made = lambda: (HERE / 'calls').stat().st_size")
    process = lab.start(lab.photos, "--provider", spec, "--workers", 2)
    wait_for(lambda: lab.calls > 8)
    wait_for(lambda: counts(lab.study.status(), "measure") == {"ok": 30})
    wait_for(lambda: counts(lab.study.status(), "guess") == {"ok": 8, "pending": 22})
    own = psutil.Process(int((lab.home / "loads").read_text()))
    os.kill(process.pid, signal.SIGKILL)
    process.communicate()
    wait_for(lambda: not own.is_running() or own.status() == psutil.STATUS_ZOMBIE)

    (lab.home / "hold").unlink()
    lab.run(keep_answers=True)
    assert lab.calls == 12 + 22
    assert lab.study.photos()["guess.estimate"].equals(clean.study.photos()["guess.estimate"])


@pytest.mark.parametrize(
    ("fault", "reason", "options"),
    [
        ("raise ValueError('odd')", "ValueError: odd (model.py, line 12)", {}),
        ("return []", "returned 0 answers for 1 photo", {}),
        ("os._exit(9)", "crashed", {}),
        ("time.sleep(600)", "hung", {"timeout": 6}),
    ],
)
def test_one_bad_photo_in_a_batch_costs_one_answer(lab, fault, reason, options):
    lab.draw(8)
    (lab.photos / "002A09.JPG").write_bytes(jpeg(99, size=140))
    lab.run()
    assert counts(lab.run(batched(lab, ODD_ONE + fault), **options), "guess") == {"ok": 8, "failed": 1}
    assert reason in lab.study.photo("002A09.JPG").answers["guess"].reason


def test_a_crash_in_the_pool_costs_the_batches_nothing(lab):
    lab.draw(7)
    (lab.photos / "002A09.JPG").write_bytes(jpeg(99, size=140))
    (lab.home / "crash.py").write_text(
        "import os\nguess = lambda image, box: len(image) == 140 and os._exit(9) or 5"
    )
    status = lab.run(batched(lab), f"crash=py:{lab.home / 'crash.py'}:guess")
    assert (counts(status, "guess"), counts(status, "crash")) == ({"ok": 8}, {"ok": 7, "failed": 1})
    assert set(lab.study.photos()["guess.size"]) == {4}


def test_a_photo_that_is_excluded_while_it_waits_is_not_asked_about(lab):
    last = lab.draw(20)[-1]
    (lab.home / "hold").touch()
    process = lab.start(
        lab.photos, "--provider", batched(lab, "while (HERE / 'hold').exists(): time.sleep(0.02)")
    )
    wait_for(lambda: lab.calls)
    lab.study.exclude(last, reason="not a child")
    (lab.home / "hold").unlink()
    process.communicate()
    assert (process.returncode, lab.calls) == (0, 19)


def test_only_the_shared_workers_are_held_to_one_thread(lab, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    lab.draw(1)
    source = """
from threadpoolctl import threadpool_info
guess = lambda *_: max(one["num_threads"] for one in threadpool_info() if "openblas" in one["internal_api"])
"""
    spec = lab.model(source=source)
    lab.run(f"shared={spec}", f"own={spec},own_process")
    threads = lab.study.photos()[["shared.estimate", "own.estimate"]].to_numpy().tolist()
    assert threads == [[1, min(2, len(os.sched_getaffinity(0)))]]


def test_a_file_that_is_cut_off_never_reaches_a_batch(lab):
    lab.draw(5)
    (lab.photos / "002A09.JPG").write_bytes(jpeg(99)[:1500])
    status = lab.run(batched(lab))
    assert (counts(status, "ingest"), counts(status, "guess")) == ({"ok": 5, "unreadable": 1}, {"ok": 5})
    assert lab.calls == 5


def test_a_batch_of_large_photos_is_cut_short(lab):
    for number in range(4):
        Image.fromarray(np.full((5000, 5000, 3), number * 9, np.uint8)).save(
            lab.photos / f"00{number}A05.JPG"
        )
    lab.run(batched(lab))
    assert lab.study.photos()["guess.size"].tolist() == [3, 3, 3, 1]


def test_short_queues_hold_up_no_provider_for_ever(lab, clean, monkeypatch):
    monkeypatch.setattr(relay, "MOST_WAITING", 5)
    lab.draw(30)
    spec = lab.model(source=BATCHED)
    (lab.home / "one.py").write_text("guess = lambda image, box: 5")
    single = f"py:{lab.home / 'one.py'}:guess"
    lab.run(f"a={spec},batch=4", f"b={spec},batch=3", f"c={single},own_process", f"d={single}")
    photos, expected = lab.study.photos(), clean.study.photos()["guess.estimate"]
    assert photos["a.estimate"].equals(expected) and photos["b.estimate"].equals(expected)
    assert set(photos["c.estimate"]) == set(photos["d.estimate"]) == {5}


def test_a_function_that_takes_no_lists_is_told_so(lab):
    lab.draw(3)
    with pytest.raises(JobStopped, match="called with a list of images"):
        lab.run(lab.model() + ",batch=2")
    assert "failed on a batch" in lab.notes.text
