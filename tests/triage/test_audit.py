"""Which audits a triage accepts, what it makes of them, and that it leaves them as they were."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageFilter
from scipy import stats

from ageaudit import AuditError, CaseFile, JobStopped
from ageaudit.engine.triage import unlike
from tests.support.lab import Lab, invoke
from tests.support.triage import painted

pytestmark = pytest.mark.usefixtures("in_process")


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.glob("*.db*")}


@pytest.fixture
def old_project(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "db" / "format_1.zip", tmp_path / "project")
    return tmp_path / "project"


def test_the_audit_is_only_read_and_is_needed_only_once(case, tmp_path):
    case.add("a.png", 50)
    (tmp_path / "shelf").mkdir()
    audit = Path(shutil.copy(case.audited.db, tmp_path / "shelf"))
    with closing(sqlite3.connect(audit)) as db, db:
        db.execute("DELETE FROM cache")
    before = contents(audit.parent)
    case.triage(audit=audit)
    assert contents(audit.parent) == before
    audit.unlink()
    case.triage(audit=None, miss_rate=0.1)
    assert case.rows("verdict") == [("adult",)]


def test_an_audit_in_the_released_format_is_read_and_not_upgraded(case, old_project):
    case.add("a.png", 50)
    before = contents(old_project)
    result = invoke("triage", case.photos, "--provider", case.spec(), "--db", old_project / "study.db")
    assert "holds an audit" in result.stderr
    with pytest.raises(AuditError, match="another provider or version"):
        case.triage(audit=old_project / "study.db")
    assert contents(old_project) == before


def test_an_audit_as_the_case_file_and_a_case_file_as_the_audit(case):
    case.add("a.png", 50)
    audit = case.own_audit().path
    before = contents(case.home)
    with pytest.raises(AuditError, match="holds an audit"):
        CaseFile(audit).triage(case.photos, provider=case.spec())
    assert contents(case.home) == before
    case.triage()
    with pytest.raises(AuditError, match="holds no true ages"):
        case.triage(audit=case.db)


@pytest.mark.parametrize(
    "command",
    [
        ["run", "--unlabelled"],
        ["stress"],
        ["accuracy"],
        ["providers", "--retire", "age"],
        ["sources", "--withdraw", "exhibit"],
        ["exclude", "a.png", "--reason", "test"],
        ["correct", "a.png", "--age", "5", "--reason", "test"],
    ],
    ids=lambda command: command[0],
)
def test_an_audits_commands_leave_a_case_file_alone(case, command):
    case.add("a.png", 50)
    case.triage()
    before = case.db.read_bytes()
    result = invoke(*command, "--db", case.db)
    assert (result.exit_code, "case file of a triage" in result.stderr) == (2, True), result.stderr
    assert case.db.read_bytes() == before


def test_another_provider_is_refused_before_a_file_is_made(case):
    case.add("a.png", 50)
    with pytest.raises(AuditError, match="not an audit of `aws`"):
        case.triage(provider="aws")
    assert not case.db.exists()


def test_another_version_is_refused_at_first_and_later(case):
    case.add("a.png", 50)
    model = Path(shutil.copy(case.audited.home / "model.py", case.home))
    case.triage(provider=f"py:{model}:age")
    model.write_text(model.read_text().replace("/ 2", "/ 1"))
    for audit, message in [(case.audited.db, "another provider or version"), (None, "does not hold for")]:
        with pytest.raises(AuditError, match=message):
            case.triage(provider=f"py:{model}:age", audit=audit, options={"keep_answers": False})
    with pytest.raises(AuditError, match="which is another provider"):
        case.triage("score", audit=None)
    assert case.rows("estimate", "verdict") == [(50, "adult")]


def small_audit(case, people, **options):
    """An audit of the same model, on these (true age, estimate) pairs."""
    lab = Lab(case.home / "small")
    for number, (_, estimate) in enumerate(people):
        (lab.photos / f"{number}.png").write_bytes(painted(estimate, seed=number))
    labels = lab.table("ages.csv", "file,age", *(f"{n}.png,{age}" for n, (age, _) in enumerate(people)))
    lab.run(case.spec(), labels=labels, **options)
    return lab.db


@pytest.mark.parametrize(
    ("people", "lack"),
    [
        ([(17, 15), (17, 19)] * 5, "It has 10 photos, where a miss rate of 5% needs 19"),
        ([(8, 9), (9, 11)] * 12, "It has 0 photos aged 15 or over, where a miss rate of 5% needs 15"),
        ([(20, 18), (21, 23)] * 12, "It has 0 photos under 18"),
        ([("10-19", 19), ("20-29", 21)] * 12, "It has 12 photos aged 15 or over"),
    ],
)
def test_a_small_audit_clears_nobody_and_says_what_it_lacks(case, people, lack):
    case.add("a.png", 90)
    summary = case.triage(audit=small_audit(case, people))
    assert case.rows("verdict", "age_low") == [("possible_minor", 0)]
    assert lack in next(summary.warnings())


def test_an_audit_that_was_seen_before_is_refused(case):
    case.add("a.png", 90)
    with pytest.raises(AuditError, match="probably seen these photos"):
        case.triage(audit=small_audit(case, [(age, age) for age in range(10, 60)]))


@pytest.mark.parametrize("function", ["score", "decision"])
def test_an_audit_of_a_gate_that_knows_every_birthday_is_refused(case, function):
    case.add("a.png", 90)
    (case.home / "recalled").mkdir()
    lab = Lab(case.home / "recalled")
    for number, (age, estimate) in enumerate([(17, 10), (18, 30)] * 40):
        (lab.photos / f"{number + 1:03}A{age}.png").write_bytes(painted(estimate, seed=number))
    lab.run(case.spec(function))
    with pytest.raises(AuditError, match="tells people a year apart too surely"):
        case.triage(function, audit=lab.db)


def test_an_unfinished_audit_clears_nobody(case):
    case.add("a.png", 90)
    with pytest.raises(JobStopped):
        small_audit(case, [(17, 15), (17, 19)] * 14, max_calls=25)
    summary = case.triage(audit=case.home / "small" / "study.db")
    assert case.rows("verdict") == [("possible_minor",)]
    assert next(summary.warnings()).endswith("It is unfinished, with 3 photos still to do.")


def test_corrections_and_exclusions_count(case):
    case.add("a.png", 30)
    audit = case.own_audit()
    adults = audit.cases("age").query("age == 30")["file"].tolist()
    for file in adults:
        audit.correct(file, age=17, reason="birth certificate")
    case.triage(audit=audit.path)
    assert case.rows("verdict") == [("possible_minor",)]
    for file in adults:
        audit.exclude(file, reason="doubtful")
    case.triage(audit=audit.path)
    assert case.rows("verdict") == [("adult",)]


def test_it_says_how_the_photos_are_unlike_the_audited_ones(case):
    for number in range(25):
        case.add(f"{number}.png", 30, seed=100 + number)
    assert case.triage().differences == []
    for file in sorted(case.photos.iterdir())[1:]:
        with Image.open(file) as photo:
            photo.filter(ImageFilter.GaussianBlur(2)).save(file)
    assert "blurrier" in next(case.triage().warnings())


def test_the_distance_is_kolmogorov_and_smirnovs():
    random = np.random.default_rng(0)
    old, new = random.integers(0, 9, 80), random.integers(2, 14, 50)
    assert unlike._signed_distance(old, new) == pytest.approx(stats.ks_2samp(old, new).statistic)


def test_faces_of_one_photo_are_too_few_to_differ():
    audited = {"face.size": list(range(100, 300))}
    crowd = pd.DataFrame({"image_id": 1, "face.size": range(40, 90)})
    assert list(unlike.differences(audited, 200, crowd)) == []
    assert list(unlike.differences(audited, 200, crowd.assign(image_id=range(50)))) == [
        "smaller (typically 64 pixels wide, against 200)"
    ]
