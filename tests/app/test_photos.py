"""A study with files: previews, exclusions, stress curves, and names that try to be markup."""

import csv
import shutil

import numpy as np
import pytest
from rich.color import ColorSystem

from ageaudit.engine.study import Study
from ageaudit.tui.app.widgets.preview import Preview
from tests.app.driver import LARGE, opened
from tests.support.lab import Lab, jpeg

NAMES = [
    "face[old].jpg",
    "scans[/raw]/a.jpg",
    "esc\x1b[31m.jpg",
    "😀 $primary.jpg",
    "[@click=app.quit].jpg",
    "b.jpg",
]
LEVELS = ["[/x]", "\x1b[2J", "😀"]


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("audited"))
    with (lab.home / "labels.csv").open("w", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["file", "age", "kind"])
        for number, name in enumerate(NAMES):
            (lab.photos / name).parent.mkdir(parents=True, exist_ok=True)
            (lab.photos / name).write_bytes(jpeg(number))
            table.writerow([name, 10, LEVELS[number % 3]])
    (lab.photos / "broken.jpg").write_text("no photo")
    lab.run(lab.model(), labels=lab.home / "labels.csv")
    lab.study.stress(factors="blur", sample=4, options=lab.options)
    return lab


@pytest.fixture
def study(audited, tmp_path):
    return tmp_path / shutil.copy(audited.db, tmp_path)


async def test_outside_text_stays_text(study):
    async with opened(study, LARGE) as app:
        await app.press("6")
        for name in NAMES:
            await app.point(file=name.replace("\x1b", "\\x1b"))
            assert app.text.count(app.row["file"]) >= 2  # In the list, and over the panel.
            assert "\x1b" not in app.text
        await app.point(file=NAMES[1])
        await app.press("x")
        await app.fill(reason="[/not] a child")
        await app.until(lambda: NAMES[1] in app.notices)
        await app.press("3", "b")
        assert all(f"Kind ({level})" in app.text for level in ("[/x]", "\\x1b[2J", "😀"))
        await app.point(attribute="label.kind=[/x]", age=10)
        await app.press("enter")
        assert "Kind ([/x]) at age 10" in app.words


async def test_no_face_is_drawn_until_it_is_asked_for(study):
    async with opened(study) as app:
        await app.press("6", "enter")
        preview = app.page.query_one(Preview)
        assert "▀" not in app.text and "Measures and percentiles" in app.words
        await app.press("v")
        await app.see("▀▀▀")
        face = preview.pictures[0].image
        await app.press("v")
        await app.until(lambda: preview.pictures[0].image.size != face.size)
        assert preview.pictures[0].image.size == (128, 128)
        await app.press("full_stop")
        assert "▀" not in app.text

        await app.press("g", "right")
        await app.until(lambda: app.text.count("▀" * 16) == len(NAMES) * 8)
        assert "3 of 6" in app.words and "age 10 → " in app.words
        await app.press("4", "6")
        assert "▀" not in app.text


@pytest.mark.parametrize("colours", [ColorSystem.EIGHT_BIT, ColorSystem.TRUECOLOR])
async def test_faces_are_grey_unless_the_terminal_has_truecolor(study, colours, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    async with opened(study) as app:
        app.app.console._color_system = colours
        await app.press("6", "v")
        await app.see("▀▀▀")
        strip = app.page.query_one(Preview).render_line(5)
        shades = [len(set(cell.style.color.triplet)) for cell in strip if cell.text == "▀"]
        assert (set(shades) == {1}) == (colours == ColorSystem.EIGHT_BIT)


async def test_one_persons_photos_are_listed_youngest_first(imported, rows):
    async with opened(imported) as app:
        await app.press("6", "a")
        subject = app.row["subject"]
        await app.press("y")
        own = rows[rows["subject"] == subject].sort_values("age", kind="stable")
        assert app.files == own["file"].tolist() and "Only minors" not in app.words


async def test_a_moved_or_changed_file_says_so(study, audited):
    changed, moved = audited.photos / NAMES[0], audited.photos / "b.jpg"
    changed.write_bytes(jpeg(99))
    moved.unlink()
    try:
        async with opened(study) as app:
            await app.press("6")
            await app.point(file="b.jpg")
            assert "The file has moved or gone" in app.words
            await app.point(file=NAMES[0])
            await app.press("v")
            await app.until(lambda: "has changed" in app.notices)
            assert "The file has changed" in app.words and "▀" not in app.text
    finally:
        changed.write_bytes(jpeg(0))
        moved.write_bytes(jpeg(5))


async def test_the_tables_follow_an_exclusion_and_its_undoing(study):
    async with opened(study) as app:
        await app.press("6", "x", "enter")
        assert "needs a reason" in app.words
        worst = app.app.screen_stack[1].selected.row["file"]
        await app.fill(reason="wrong label")
        await app.until(lambda: worst not in app.files)
        await app.press("u")
        await app.until(lambda: worst in app.files)
        assert "counts again" in app.notices and "is excluded" not in app.notices

        await app.point(file=worst)
        await app.press("x")
        await app.fill(reason="wrong label")
        await app.until(lambda: worst not in app.files)
        await app.press("4")
        assert app.row["n"] == 5
        await app.press("0", "o")
        assert set(app.files) == {worst, "broken.jpg"}
        await app.point(file=worst)
        assert "wrong label" in app.words
        await app.press("u")
        await app.until(lambda: app.files == ["broken.jpg"])


async def test_the_detail_lines_up_long_values_and_gives_the_error_against_a_range(tmp_path):
    rows = ["file,age,guess,tiny,plain", "a.jpg,10-19,25,-0.0007303,1.5", "b.jpg,10-19,12,0.5,2.5"]
    (tmp_path / "rows.csv").write_text("\n".join([*rows, "c.jpg,20-29,17,0.7,3.5"]))
    Study.open(tmp_path / "study.db").import_table(tmp_path / "rows.csv", estimates=["guess"])
    async with opened(tmp_path / "study.db", LARGE) as app:
        await app.press("6")
        gauges = [line for line in app.text.splitlines() if ("Tiny" in line or "Plain" in line)]
        assert len(gauges) == 2 and gauges[0].index("●") == gauges[1].index("●")
        assert "at least 6.00 too old" in app.words
        await app.press("j")
        assert "at least 3.00 too young" in app.words
        await app.press("j")
        assert "within the range" in app.words


async def test_a_wide_terminal_shows_long_names_whole(rows, tmp_path):
    rows.rename(columns={"tilt": "tilt_of_the_head_in_degrees"}).to_csv(tmp_path / "rows.csv", index=False)
    Study.open(tmp_path / "study.db").import_table(tmp_path / "rows.csv", estimates=["shaky"])
    async with opened(tmp_path / "study.db", LARGE) as app:
        await app.press("2", "m")
        assert "ruled out" in [cell.text for line in app.page.table.rows for cell in line]
        await app.press("3")
        assert "│ Tilt of the head in degrees " in app.text


async def test_curves_lead_to_the_photos_that_moved_most(study):
    async with opened(study) as app:
        await app.press("8")
        assert "Shift, years" in app.words and "◆" in app.text and "made adult" in app.words
        assert len(app.page.table.rows) == 1
        assert "The worst is “blur” at 4% of face width" in app.words
        assert f"estimates are {abs(app.row['shift']):.1f} years" in app.words
        await app.press("m", "end")
        shift = app.row["shift"]
        await app.press("enter")
        assert app.page.table.model.frame["shift"].mean() == pytest.approx(shift)
        assert "▀" not in app.text
        await app.press("v")
        await app.see("Untouched: ")
        untouched, blurred = (np.asarray(one.image, float) for one in app.page.query_one(Preview).pictures)
        assert abs(np.diff(blurred, axis=0)).mean() < abs(np.diff(untouched, axis=0)).mean() / 2
        await app.press("7")
        assert "Comparing takes two providers" in app.words


@pytest.mark.parametrize("factor", ["noise", "glasses"])
def test_the_degraded_photo_is_the_one_that_the_provider_saw(lab, factor):
    lab.draw(1)
    lab.run(
        lab.model(source="import numpy\ndef guess(image, box):\n    return numpy.asarray(image).std() / 2")
    )
    lab.study.stress(factors=factor, options=lab.options)
    [row] = lab.study.stressed(factor).to_dict("records")
    picture = lab.study.photo(row["file"]).degraded(factor, row["dose"], models=lab.models)
    assert picture.pixels.std() / 2 == pytest.approx(row["estimate"], abs=1e-6)
    assert abs(row["shift"]) > 1e-4
