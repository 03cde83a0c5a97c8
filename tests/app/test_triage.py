"""The Triage page, driven by keys."""

import csv

import pytest

from ageaudit import JobStopped
from ageaudit.tui.app.screens import photo_list
from ageaudit.tui.app.widgets.preview import Preview
from tests.app.driver import LARGE, opened
from tests.triage.conftest import audited, case  # noqa: F401


@pytest.fixture
def triaged(case, in_process):  # noqa: F811
    for name, estimate in {"[b]a.png": 5, "b.png": 9, "copy of b.png": 9, "c.png": 19, "d.png": 50}.items():
        case.add(name, estimate)
    (case.photos / "film.mp4").write_bytes(b"film")
    case.triage()
    return case


async def test_it_opens_on_the_queue_and_shows_no_face_until_asked(triaged):
    async with opened(triaged.db) as app:
        assert app.files == ["[b]a.png", "b.png", "copy of b.png", "c.png", "film.mp4", "d.png"]
        assert "0 of 5 judged" in app.words
        assert "[b]a.png" in app.words
        assert not app.page.query_one(Preview).display
        await app.press("v")
        await app.until(lambda: "▀" in app.text)
        await app.press("full_stop")
        assert "▀" not in app.text


async def test_keys_that_arrive_together_each_judge_another_face_and_can_be_undone(triaged):
    async with opened(triaged.db) as app:
        await app.burst("less_than_sign", "less_than_sign", "greater_than_sign")
        await app.see("4 of 5 judged")
        assert triaged.rows("file", "judgement", judged=True) == [
            ("[b]a.png", "minor"),
            ("b.png", "minor"),
            ("copy of b.png", "minor"),
            ("c.png", "adult"),
        ]
        assert app.row["file"] == "film.mp4"
        await app.press("u")
        await app.see("3 of 5 judged")
        assert app.row["file"] == "c.png"
        await app.press("space", "down", "down", "enter")
        await app.see("4 of 5 judged")
        assert triaged.rows("judgement", file="c.png") == [("unsure",)]


async def test_undo_means_the_last_judgement_though_the_cursor_moved_on_to_a_judged_row(triaged):
    triaged.file.judge("b.png", "minor")
    async with opened(triaged.db) as app:
        await app.press("m", "greater_than_sign")
        await app.see("3 of 5 judged")
        assert app.row["file"] == "b.png"
        await app.press("u")
        await app.see("2 of 5 judged")
        assert triaged.rows("file", judged=True) == [("b.png",), ("copy of b.png",)]
        await app.press("down", "u")
        await app.see("0 of 5 judged")


async def test_the_cursor_stays_on_its_face_while_younger_ones_arrive(triaged, monkeypatch):
    monkeypatch.setattr(photo_list, "FIRST_PHOTOS", 3)
    async with opened(triaged.db) as app:
        await app.press("v")
        for number in range(4):
            triaged.add(f"baby {number}.png", 1, seed=number)
        triaged.triage()
        await app.see("9 faces")
        await app.settle()
        assert (app.files[0], app.row["file"]) == ("baby 0.png", "[b]a.png")


async def test_a_stopped_job_says_what_is_left(triaged):
    triaged.add("e.png", 3)
    with pytest.raises(JobStopped):
        triaged.triage(options={"max_calls": 0})
    async with opened(triaged.db) as app:
        assert "Unfinished: 1 file or face is to do. Press 0 to resume." in app.words


async def test_one_verdict_the_judged_rows_and_the_export(triaged):
    triaged.file.judge("b.png", "minor")
    async with opened(triaged.db, LARGE) as app:
        await app.press("o")
        assert (app.files, "Only the verdict minor" in app.words) == (["[b]a.png"], True)
        await app.press("m", "w", "enter")
        await app.fill(file=triaged.home / "minors.csv")
    with (triaged.home / "minors.csv").open() as file:
        assert [row["judgement"] for row in csv.DictReader(file)] == ["", "minor", "minor"]
