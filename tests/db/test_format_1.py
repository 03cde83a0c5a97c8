"""A study that release 0.1.0 stored opens whole, and nothing that can go wrong in upgrading it loses data."""

import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from operator import itemgetter
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from ageaudit import JobOptions, Study
from ageaudit.db import lock
from ageaudit.db.errors import StorageError
from ageaudit.engine.stats.intervals import FEWEST_SUBJECTS, TOO_FEW
from tests.db.freeze_format_1 import stored, tables
from tests.support.lab import counts
from tests.support.servers import Rekognition

COMMAND = [sys.executable, "-m", "ageaudit.tui.commands.main"]


@pytest.fixture
def project(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path / "project")
    assert format_of(tmp_path / "project") == 1
    return tmp_path / "project"


def format_of(project):
    with closing(sqlite3.connect(project / "study.db")) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def assert_same(now, then, place):
    """Later releases may add keys, and numbers may differ in their last digits."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_same(now[key], value, f"{place} {key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for number, pair in enumerate(zip(now, then, strict=True)):
            assert_same(*pair, f"{place} {number}")
    else:
        assert now == (pytest.approx(then, rel=1e-9, abs=1e-11) if isinstance(then, float) else then), place


def high_with_one_more_subject(events, subjects):
    """A rate's upper bound after adding a subject with the event in every photo."""
    people, photos = np.unique(subjects, return_counts=True)
    rate, count = events.mean(), photos.sum() ** 2 / (photos**2).sum()
    variance = rate * (1 - rate)
    if len(people) > 1:
        without_each = np.array([events[subjects != person].mean() for person in people])
        variance = min(variance, (count - 1) * (len(people) - 1) * without_each.var())
    mean = (count * rate + 1) / (count + 1)
    variance = (count * (variance + rate**2) + 1) / (count + 1) - mean**2
    if rate == 1:
        return 1
    trials = mean * (1 - mean) * (count + 2) / variance - 1
    return stats.beta.ppf(0.975, trials * mean, trials * (1 - mean))


def allow_for_one_more_subject(row, photos):
    """Widen a row of 0.1.0's gate as later releases do, using only what 0.1.0 gave. Its legal age was 7."""
    column = f"{row['provider']}.estimate"
    answered = [photo for photo in photos if photo["outcome"] == "ok" and photo[column] is not None]
    subjects = np.array([photo["subject"] or photo["file"] for photo in answered])
    ages = np.array([photo["age"] for photo in answered])
    passed = np.array([photo[column] >= row["threshold"] for photo in answered])
    rates = {"passed": (passed, ages < 7), "oldest": (passed, ages == 6), "challenged": (~passed, ages >= 7)}
    for name, (events, among) in rates.items():
        if among.any():
            low = 1 - high_with_one_more_subject(~events[among], subjects[among])
            high = high_with_one_more_subject(events[among], subjects[among])
            row[f"{name}_low"] = min(row[f"{name}_low"], low)
            row[f"{name}_high"] = max(row[f"{name}_high"], high)


def assert_opens_whole(project):
    expected = json.loads((project / "expected.json").read_text())
    now = tables(Study.open(project / "study.db"))
    for found in (now, expected):  # Rows that tie were in the order of ingest, and are now in that of names.
        found["outcomes"].sort(key=itemgetter("stage", "file"))
        found["outliers"].sort(key=itemgetter("provider", "absolute", "file"))
    for row in expected["accuracy"]:
        if row["subjects"] < FEWEST_SUBJECTS and row["n"]:  # So few people no longer get an interval.
            row |= dict.fromkeys(["mae_low", "mae_high", "bias_low", "bias_high"]) | {"reason": TOO_FEW}
    for row in expected["gate"]:
        allow_for_one_more_subject(row, expected["photos"])
    assert_same(now | stored(project / "study.db"), expected, "")
    with closing(sqlite3.connect(project / "study.db")) as db:
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        assert not db.execute("SELECT name FROM sqlite_master WHERE name LIKE 'old_%'").fetchall()


def test_it_opens_with_the_same_tables(project):
    assert_opens_whole(project)
    assert format_of(project) == 2


def test_resuming_asks_no_provider_again_and_changes_no_accuracy(project, models, monkeypatch):
    study = Study.open(project / "study.db")
    names = study.versions()["name"].tolist()
    before = study.accuracy(provider=names), study.status()
    with Rekognition() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        options = JobOptions(workers=1, keep_answers=True)
        study.run(options=options)
        study.stress(factors="blur", sample=3, options=options, where="label.lux != 4.5")
    assert not server.arrivals and not (project / "calls").exists()
    assert study.accuracy(provider=names).equals(before[0]) and study.status().equals(before[1])
    assert study.photo("0.jpg").attributes["image.faces"] == 1


def test_it_can_be_stressed_before_it_is_measured_again(project, models):
    options = JobOptions(workers=1, keep_answers=True)
    study = Study.open(project / "study.db")
    local = next(name for name, spec in study.specs().items() if spec.startswith("py:"))
    curves = study.stress(factors=["noise", "glasses"], sample=3, provider=local, options=options)
    assert set(curves["factor"]) == {"noise", "glasses"} and (curves["n"] == 3).all()


def test_its_imports_own_their_rows(project):
    study = Study.open(project / "study.db")
    feeds = {Path(row.path).name: row.providers for row in study.sources().itertuples() if row.providers}
    assert feeds == {"1.csv": ["vendor@1", "vendor"], "2.csv": ["vendor"], "saved": ["azure"]}
    study.import_table(project / "1.csv", estimates="vendor")
    assert len(study.versions()) == 6
    study.withdraw("2.csv")
    assert counts(study.status(), "vendor") == {"ok": 5, "no_face": 1, "pending": 7}


@pytest.mark.parametrize("function", ["_answers", "_exclusions"])
def test_an_upgrade_that_is_killed_loses_nothing(project, function):
    code = f"""
import os, signal
from ageaudit import Study
from ageaudit.db import format_1
def die(db):
    db.execute("PRAGMA cache_size = 1")  # So that changed pages reach the file.
    db.execute("UPDATE old_measures SET attributes = '{{}}'")
    os.kill(os.getpid(), signal.SIGKILL)
format_1.{function} = die
Study.open("study.db")
"""
    before = (project / "study.db").read_bytes()
    assert subprocess.run([sys.executable, "-c", code], cwd=project).returncode == -9
    assert (project / "study.db").read_bytes() != before
    assert_opens_whole(project)


def test_an_upgrade_that_fills_the_disk_loses_nothing(project):
    before = (project / "study.db").read_bytes()

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 20_000, len(before) + 20_000))

    done = subprocess.run(
        [*COMMAND, "status"], cwd=project, preexec_fn=fill_disk, capture_output=True, text=True
    )
    assert (done.returncode, "space" in done.stderr, format_of(project)) == (2, True, 1)
    assert (project / "study.db").read_bytes() == before
    assert_opens_whole(project)


def test_a_read_only_study_is_analysed_and_left_as_it_is(project, tmp_path):
    before = (project / "study.db").read_bytes()
    (scratch := tmp_path / "scratch").mkdir()
    (project / "study.db").chmod(0o444)
    project.chmod(0o555)
    # Root ignores permissions unless it gives up that power.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def command(*arguments):
        environment = os.environ | {"TMPDIR": str(scratch)}
        return subprocess.run(
            [*unprivileged, *COMMAND, *arguments],
            cwd=project,
            env=environment,
            capture_output=True,
            text=True,
        )

    try:
        read, write = command("accuracy", "--format", "json"), command("exclude", "1.jpg", "--reason", "x")
    finally:
        project.chmod(0o755)
    expected = {
        row["provider"]: row["mae"] for row in json.loads((project / "expected.json").read_text())["accuracy"]
    }
    assert {row["provider"]: row["mae"] for row in json.loads(read.stdout)} == pytest.approx(
        {name: mae for name, mae in expected.items() if "@" not in name}
    )
    assert (write.returncode, "work on a copy" in write.stderr) == (2, True)
    assert (project / "study.db").read_bytes() == before and not list(scratch.iterdir())


def test_it_is_not_upgraded_under_a_job_of_the_earlier_release(project):
    with lock.hold(project / "study.db"):
        study = Study.open(project / "study.db")
        assert counts(study.status(), "guess") == {"ok": 13, "no_file": 1}
        with pytest.raises(StorageError, match="earlier ageaudit"):
            study.exclude("1.jpg", reason="x")
    assert format_of(project) == 1
