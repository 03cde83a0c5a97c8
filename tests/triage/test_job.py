import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from PIL import Image

from ageaudit import AuditError, JobStopped, Watcher
from ageaudit.engine.triage import intake
from tests.support.lab import wait_for
from tests.support.triage import NO_ANSWER, SIDE

pytestmark = pytest.mark.usefixtures("in_process")


def test_every_file_is_accounted_for_and_only_clear_adults_are_cleared(case):
    case.add("group.png", 40, 6, 19)
    case.add("silent.png", NO_ANSWER)
    case.add(".thumbnails/hidden.json", 9)
    Image.new("RGB", (90, 90)).save(case.photos / "wall.jpg")
    (case.photos / "film.mp4").write_bytes(b"\0" * 100)
    (case.photos / "cut.png").write_bytes((case.photos / "group.png").read_bytes()[:4000])
    (case.photos / "nowhere.jpg").symlink_to("gone")
    summary = case.triage()
    assert case.rows("file", "estimate", "verdict", "outcome") == [
        ("group.png", 6, "minor", "ok"),
        (".thumbnails/hidden.json", 9, "minor", "ok"),
        ("group.png", 19, "possible_minor", "ok"),
        ("silent.png", None, "no_estimate", "no_answer"),
        ("cut.png", None, "no_estimate", "unreadable"),
        ("film.mp4", None, "no_estimate", "unreadable"),
        ("nowhere.jpg", None, "no_estimate", "unreadable"),
        ("wall.jpg", None, "no_estimate", "no_face"),
        ("group.png", 40, "adult", "ok"),
    ]
    assert summary.faces_sentence == "5 faces: 2 minor, 1 possible minor, 1 no estimate, 1 adult."
    assert (summary.to_review, list(summary.warnings())) == (8, [])


def test_verdicts_follow_the_possible_ages(case):
    for number, estimate in enumerate([10, 12, 13, 14, 15, 17, 20, 21, 22, 23, 23.5, 24, 26, 60]):
        case.add(f"{number}.png", estimate)
    case.triage()
    rows = case.rows("estimate", "age_low", "age_high", "verdict")
    for _, youngest, oldest, verdict in rows:
        assert verdict == ("adult" if youngest >= 18 else "minor" if oldest < 18 else "possible_minor")
    # Near 17, the audit's highest estimates are those of 18-year-olds: 21.5.
    assert [estimate for estimate, *_, verdict in rows if verdict == "adult"] == [22, 23, 23.5, 24, 26, 60]
    assert rows[0][3] == "minor"


def test_without_an_audit_it_only_ranks(case):
    case.add("a.png", 50, 5)
    summary = case.triage(audit=None)
    assert case.rows("estimate", "age_low", "age_high", "verdict") == [
        (5, None, None, None),
        (50, None, None, None),
    ]
    assert "nobody is cleared" in summary.rule_sentence


def test_copies_are_asked_about_once_and_each_is_listed(case):
    for name in ("a.png", "b.png", "deep/c.png"):
        case.add(name, 7)
    case.triage()
    assert (case.calls, case.rows("file")) == (1, [("a.png",), ("b.png",), ("deep/c.png",)])


def test_equal_estimates_are_listed_by_name_whichever_came_first(case):
    case.add("z.png", 7, seed=1)
    case.triage()
    case.add("a.png", 7, seed=2)
    case.triage()
    assert case.rows("file") == [("a.png",), ("z.png",)]


def test_another_rule_or_audit_asks_nobody_again(case):
    case.add("a.png", 21)
    case.triage(audit=None)
    remembered = {"photos": None, "provider": None, "audit": None}
    verdicts = []
    for change in [{"audit": case.audited.db}, {"legal_age": 13}, {}, {"miss_rate": 0.001}, {"audit": ""}]:
        case.triage(**remembered | change)
        verdicts += case.rows("verdict")[0]
    assert verdicts == ["possible_minor", "adult", "adult", "possible_minor", None]
    assert case.calls == 1


def test_a_face_much_smaller_than_the_audited_ones_is_not_cleared(case):
    case.add("small.png", 60, side=72)
    summary = case.triage()
    assert case.rows("verdict", "age_low", "age_high", "reason") == [
        ("possible_minor", 0, 120, "too small to judge")
    ]
    assert "much smaller than the audited" in " ".join(summary.notes())


def test_a_tilted_face_with_a_high_estimate_comes_before_upright_possible_minors(case):
    case.add("teenager.png", 18)
    case.add("adult.png", 60)
    with Image.open(case.photos / "adult.png") as upright:
        turned = upright.rotate(90)
        turned.paste(upright.crop((0, SIDE - 2, SIDE, SIDE)), (0, SIDE - 2))
    turned.save(case.photos / "turned.png")
    case.add("child.png", 4)
    case.triage()
    assert case.rows("file", "verdict") == [
        ("child.png", "minor"),
        ("turned.png", "possible_minor"),
        ("teenager.png", "possible_minor"),
        ("adult.png", "adult"),
    ]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_face_that_is_not_upright_is_not_cleared(case, angle):
    case.add("upright.png", 60)
    with Image.open(case.photos / "upright.png") as upright:
        turned = upright.rotate(angle)
        turned.paste(upright.crop((0, SIDE - 2, SIDE, SIDE)), (0, SIDE - 2))
    turned.save(case.photos / "turned.png")
    summary = case.triage()
    assert case.rows("file", "estimate", "verdict") == [
        ("turned.png", 60, "possible_minor"),
        ("upright.png", 60, "adult"),
    ]
    assert case.rows("age_low", "age_high", file="turned.png") == [(0, 120)]
    assert "1 face is more than 30 degrees from upright" in " ".join(summary.notes())


def test_a_function_that_ignores_the_box_clears_nobody_in_a_group(case):
    case.add("alone.png", 50)
    case.add("group.png", 50, 5)
    case.triage("whole_photo")
    assert case.rows("file", "verdict") == [*[("group.png", "possible_minor")] * 2, ("alone.png", "adult")]


def test_an_animation_is_listed_beside_the_faces_of_its_first_frame(case):
    case.add("first.png", 50)
    with Image.open(case.photos / "first.png") as first:
        first.save(case.photos / "pages.tif", save_all=True, append_images=[first.rotate(5)])
    (case.photos / "first.png").unlink()
    case.triage()
    assert case.rows("outcome", "verdict") == [("more_frames", "no_estimate"), ("ok", "adult")]


@pytest.mark.parametrize(("function", "answers"), [("score", [0.05, 0.5]), ("decision", [False, True])])
def test_scores_and_decisions_are_calibrated_and_never_taken_for_years(case, function, answers):
    case.add("a.png", 50, 5)
    case.triage(function)
    rows = case.rows(function, "estimate", "verdict")
    assert [row[:2] for row in rows] == [(answer, None) for answer in answers]
    assert [row[2] == "adult" for row in rows] == [False, True]


def test_changed_new_and_vanished_files(case):
    for number, name in enumerate(["changed.png", "gone.png", "same.png"]):
        case.add(name, 50, seed=number)
    case.triage()
    case.add("changed.png", 5)
    case.add("new.png", 6)
    (case.photos / "gone.png").unlink()
    case.triage()
    assert case.rows("file", "verdict", "outcome") == [
        ("changed.png", "minor", "ok"),
        ("new.png", "minor", "ok"),
        ("gone.png", "no_estimate", "missing"),
        ("same.png", "adult", "ok"),
    ]
    assert case.calls == 5


def test_a_moved_folder_is_followed_and_another_is_refused(case, tmp_path):
    case.add("a.png", 5)
    case.triage()
    moved = case.photos.rename(tmp_path / "moved")
    case.triage(photos=moved)
    assert (case.calls, case.file.photo("a.png").read()) == (1, (moved / "a.png").read_bytes())
    case.photos.mkdir()
    case.add("a.png", 50)
    with pytest.raises(AuditError, match="not the folder of this case"):
        case.triage()


def test_rows_come_before_the_folder_is_listed_and_a_stop_clears_nothing_more(case, monkeypatch):
    monkeypatch.setattr(intake, "LISTED_AT_ONCE", 1)
    monkeypatch.setattr("ageaudit.engine.jobs.loop.COMMIT_SECONDS", 0)
    for number in range(30):
        case.add(f"{number:02}.png", 50, seed=number)

    class StopAtFirstRow(Watcher):
        def progress(self, stages):
            if any(stage.stage == "age" and stage.done for stage in stages):
                case.file.stop()

    with pytest.raises(JobStopped):
        case.triage(watcher=StopAtFirstRow())
    summary = case.file.summary()
    assert 0 < summary.count(verdict="adult") <= case.calls < 10
    assert summary.count(outcome="pending") == summary.count(verdict="no_estimate") > 0
    assert "has not been listed to its end" in next(summary.warnings())
    assert case.triage().count(verdict="adult") == 30


def test_a_killed_job_resumes_to_the_same_rows(case):
    for number in range(40):
        case.add(f"{number:02}.png", number + 1, seed=number)
    arguments = [case.photos, "--provider", case.spec(), "--audit", case.audited.db, "--db", case.db]
    command = [sys.executable, "-m", "ageaudit.tui.commands.main", "triage", *map(str, arguments)]
    command += ["--workers=1", "--keep-answers", f"--models={case.audited.models}"]
    slow = os.environ | {"DELAY": "0.1"}
    with subprocess.Popen(command, env=slow, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        wait_for(lambda: case.calls > 12)
        os.killpg(process.pid, signal.SIGKILL)  # Its worker too, whose calls the next test would count.
    assert "Unfinished" in next(case.file.summary().warnings())
    case.triage()
    assert case.rows("file", "estimate") == [(f"{number:02}.png", number + 1) for number in range(40)]
    assert case.calls < 70


def test_a_cap_on_calls_stops_the_job_and_leaves_the_rest_uncleared(case):
    for number in range(6):
        case.add(f"{number}.png", 50, seed=number)
    with pytest.raises(JobStopped):
        case.triage(options={"max_calls": 4})
    assert case.calls == case.file.summary().count(verdict="adult") == 4


def test_the_folder_is_only_read(case):
    case.add("a.png", 5)
    case.db = case.photos / "case.db"
    with pytest.raises(AuditError, match="only ever read"):
        case.triage()
    assert [file.name for file in case.photos.iterdir()] == ["a.png"]


def test_a_judgement_follows_its_photo_and_is_counted_while_that_is_gone(case):
    judgements = {"changed.png": "adult", "gone.png": "minor", "renamed.png": "minor"}
    for number, name in enumerate(judgements):
        case.add(name, 19, seed=number)
    case.add("same.png", 50)
    case.triage()
    for name, judgement in judgements.items():
        case.file.judge(name, judgement)
    case.add("changed.png", 5)
    away = (case.photos / "gone.png").rename(case.home / "away.png")
    (case.photos / "renamed.png").rename(case.photos / "new name.png")
    [warning] = case.triage().warnings()
    assert warning.startswith("2 judgements have no row any longer (1 judged minor).")
    assert case.rows("file", "judgement", judged=True) == [("new name.png", "minor")]
    away.rename(case.photos / "gone.png")
    [warning] = case.triage().warnings()
    assert warning.startswith("1 judgement has no row any longer (0 judged minor).")
    assert case.rows("judgement", file="gone.png") == [("minor",)]


@pytest.mark.parametrize("name", ["damaged.jpg", "film.mp4"])
def test_the_judgement_of_an_unreadable_file_does_not_pass_to_another_of_its_name(case, name):
    (case.photos / name).write_bytes(b"one")
    case.triage()
    case.file.judge(name, "nobody")
    case.triage()
    assert case.rows("judgement") == [("nobody",)]
    (case.photos / name).write_bytes(b"another")
    case.triage()
    assert case.rows("judgement") == [(None,)]


def test_judgements_are_kept_with_their_time_and_change_nothing_else(case):
    case.add("a.png", 50, 19)
    case.add("copy.png", 50, 19)
    (case.photos / "film.mp4").write_bytes(b"film")
    case.triage()
    before = case.rows("file", "face", "verdict", "age_low")
    [(_, face, *_)] = [row for row in before if row[0] == "a.png" and row[2] != "adult"]
    case.file.judge("a.png", "adult", face=face)
    case.file.judge("a.png", "minor", face=face)
    case.file.judge("film.mp4", "nobody")
    case.triage()
    assert case.rows("file", "face", "verdict", "age_low") == before
    assert case.rows("file", "judgement", judged=True) == [
        ("a.png", "minor"),
        ("copy.png", "minor"),
        ("film.mp4", "nobody"),
    ]
    assert (case.file.summary().reviewed, case.file.summary().to_review) == (3, 3)

    case.file.undo_judgement("copy.png", face=face)
    assert case.rows("file", judged=True) == [("film.mp4",)]
    with closing(sqlite3.connect(case.db)) as db:
        assert db.execute("SELECT count(made), count(undone) FROM judgements").fetchone() == (3, 2)
        assert db.execute("SELECT count(*) FROM labels UNION SELECT count(*) FROM cases").fetchall() == [(0,)]
    with pytest.raises(AuditError, match="has 2 faces"):
        case.file.judge("a.png", "minor")
