"""Every page of an imported study, and that Enter opens the very photos that a number counts."""

import os
from pathlib import Path

import pytest

from ageaudit.tui.app.screens.photo_list import PhotoList
from ageaudit.tui.app.screens.sections import SECTIONS
from tests.app.driver import LARGE, opened

SNAPSHOTS = Path(__file__).parent / "snapshots"


async def photos_behind(app):
    await app.press("enter")
    assert isinstance(app.page, PhotoList)
    files = app.files
    await app.press("q")
    return set(files)


def named(rows):
    assert len(rows)
    return set(rows["file"])


async def test_every_page_draws_under_no_color(imported, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with opened(imported, LARGE) as app:
        empty = []
        for number, pages in enumerate(SECTIONS.values(), 1):
            for place, page in enumerate(pages):
                if not isinstance(app.page, page):
                    await app.press("tab" if place else str(number))
                assert type(app.page) is page
                assert app.page.query_one("#words").region.right <= LARGE[0]
                if not app.page.table.rows:
                    empty.append(page.NAME)
        assert empty == ["Described", "Review", "Corrected", "Curves", "Doses"]


async def test_it_opens_on_the_findings_and_three_keys_reach_the_photos(imported, rows):
    async with opened(imported) as app:
        assert (app.row["attribute"], app.row["verdict"]) == ("label.blur", "found")
        assert app.words.index("Minors: MAE") < app.words.index("All ages: MAE")
        blurred = rows.set_index("file").loc[list(await photos_behind(app)), "blur"]
        assert len(blurred) == pytest.approx(150, abs=2) and blurred.min() > 0.7

        await app.press("2", "enter")
        assert "label.blur at age 12 · shaky" in app.words
        twelve = rows[rows["age"] == 12].assign(error=lambda t: abs(t["shaky"] - 12))
        assert set(app.files) == named(twelve)
        without = [twelve.drop(at)[["blur", "error"]].corr().iloc[0, 1] for at in twelve.index]
        pull = abs(without - twelve["blur"].corr(twelve["error"]))
        assert app.files[0] == twelve.nlargest(1, "error")["file"].item()
        await app.press("o")
        assert app.files[0] == twelve["file"].iloc[pull.argmax()]


async def test_outcomes_slices_and_what_if(imported, rows):
    async with opened(imported) as app:
        await app.press("tab")
        slice_size = app.row["photos"]
        await app.press("enter", "G")
        assert len(app.files) == slice_size

        await app.press("q", "tab", "s")
        await app.fill(reject="label.blur > 0.9; label.tilt < -15")
        await app.point(group="6-12")
        rejected = rows.query("(blur > 0.9 or tilt < -15) and age <= 12")
        assert app.row["lost"] == len(rejected)
        assert await photos_behind(app) == named(rejected)

        await app.press("tab")
        await app.point(age=12, attribute="label.blur")
        assert await photos_behind(app) == named(rows.query("age == 12"))

        await app.press("tab", "tab", "p", "o", "o", "o")
        assert "glasses" in app.row["attribute"]
        assert await photos_behind(app) == named(rows[rows["steady"].isna()])


async def test_correlation_keys(imported, rows):
    twelve = rows[rows["age"] == 12].assign(error=lambda t: abs(t["shaky"] - 12).round(9))
    async with opened(imported) as app:
        await app.press("2")
        assert f"{twelve['blur'].corr(twelve['error']):+.2f}" in app.words
        await app.press("m")
        assert app.row["r"] == pytest.approx(twelve["blur"].corr(twelve["error"], "spearman"), abs=0.01)
        await app.press("m", "w")
        assert "label.tilt" not in app.words and "label.blur" in app.words
        await app.press("w", "n")
        assert app.row["age"] != 12
        await app.point(age=12, attribute="label.blur")
        await app.press("e", "e")
        assert await photos_behind(app) == named(twelve.query("error > 5"))
        await app.press("tab")
        await app.point(age=12)
        assert await photos_behind(app) == named(twelve.query("error > 5"))


async def test_accuracy_histogram_and_coverage(imported, rows):
    error = abs(rows["shaky"] - rows["age"])
    async with opened(imported) as app:
        await app.press("3", "b")
        await app.see("Group by")
        await app.press("p", "l", "enter")
        await app.point(group="studio")
        assert app.row["mae"] == pytest.approx(error[rows["place"] == "studio"].mean())
        await app.press("tab")
        await app.point(low=3)
        assert await photos_behind(app) == named(rows[error.round(6).between(3, 4, "left")])
        await app.press("tab", "f")
        await app.fill(where="label.blurr > 0.5")
        assert "Did you mean label.blur" in app.words
        await app.fill(ages="10-13", where="label.blur > 0.5")
        await app.point(group="studio")
        assert await photos_behind(app) == named(rows.query("place == 'studio' and age < 14 and blur > 0.5"))


async def test_gate_check_and_compare(imported, rows):
    async with opened(imported) as app:
        await app.press("5", "j")
        assert await photos_behind(app) == named(rows.query("age < 18 and shaky >= 19"))
        await app.point("oldest_rate", threshold=19)
        assert await photos_behind(app) == named(rows.query("age == 17 and shaky >= 19"))
        await app.press("end")
        assert await photos_behind(app) == named(rows.query("age >= 18 and shaky < 19"))

        await app.press("tab", "s")
        await app.fill(max_mae="soon")
        assert "'soon' is not a number" in app.words
        await app.fill(max_mae=1, threshold=20, target="5%")
        rules = app.page.table.model.frame
        assert set(rules.query("not passed")["check"]) == {"mae", "minors_passed", "younger_passed"}
        assert f"Fails 3 of {len(rules)} limits" in app.words
        await app.point(check="younger_passed")
        assert await photos_behind(app) == named(rows.query("age < 17 and shaky >= 20"))
        await app.point(check="minors_passed")
        assert await photos_behind(app) == named(rows.query("age == 17 and shaky >= 20"))

        await app.press("p")
        await app.point(check="unanswered_oldest")
        assert await photos_behind(app) == named(rows[(rows["age"] == 17) & rows["steady"].isna()])

        await app.press("p", "6")
        assert "steady is the more accurate" in app.words
        await app.point("mae_b", group="minors")
        await app.press("enter")
        assert "Minors · steady" in app.words
        await app.press("q", "tab")
        await app.point("passed_rate_b")
        assert await photos_behind(app) == named(
            rows[(rows["age"] < 18) & (rows["steady"] >= app.row["threshold_b"])]
        )


async def test_snapshots(imported):
    """UPDATE_SNAPSHOTS=1 writes them afresh."""
    async with opened(imported) as app:
        for name, key in {"correlations": "2", "photos": "enter", "accuracy": "3"}.items():
            await app.press(key)
            file = SNAPSHOTS / f"{name}.txt"
            if os.environ.get("UPDATE_SNAPSHOTS"):
                file.write_text(app.text, encoding="utf-8")
            assert app.text == file.read_text(encoding="utf-8")


async def test_an_effect_that_adults_cancel_is_pointed_out_and_a_retired_provider_can_be_compared(lab):
    lines = [
        f"{n}.jpg,{age},{age + 1 + (hat == (age < 18)) * 2 + n % 7 / 9},{age},{hat}"
        for n, (age, hat) in enumerate([(12, True), (12, False), (30, True), (30, False)] * 100)
    ]
    lab.study.import_table(lab.table("t.csv", "file,age,v,w,hat", *lines), estimates=["v", "w"])
    lab.study.retire("w")
    async with opened(lab.db, LARGE) as app:
        await app.see("1 more among minors")
        await app.press("6")
        await app.see("B: w@1")


async def test_headlines_warn_of_memorised_photos_and_count_no_people_without_ids(lab):
    lines = [f"{n}.jpg,{10 + n % 20},{10 + n % 20},{10.5 + n % 20 + n % 7},{n % 3}" for n in range(400)]
    table = lab.table("t.csv", "file,age,copied,honest,tilt", *lines)
    lab.study.import_table(table, estimates=["copied", "honest"])
    warning = "copied: This provider gives the exact age too often"
    async with opened(lab.db, LARGE) as app:
        assert warning in app.words
        for key in ("6", "tab", "3"):
            await app.press(key)
            assert warning in app.words and "honest: This" not in app.words
        await app.press("p")
        assert "too often" not in app.words
        assert "; 400 photos" in app.words and "400 people" not in app.words
