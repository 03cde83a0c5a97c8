"""Running with appearance, describing a flag, reviewing and correcting, all by keys."""

import io

import pytest
from PIL import Image

from ageaudit.engine.records import Job
from ageaudit.tui.app import state
from ageaudit.tui.app.processes import resume_command
from ageaudit.tui.app.screens.described import Described, Matches
from tests.app.driver import LARGE, opened
from tests.support.lab import jpeg


async def open_described(app):
    await app.press("2")
    await app.open_row("Your own flags")
    assert isinstance(app.page, Described)


async def correct(app, name, value, reason="seen in the passport"):
    await app.press("c")
    await app.see("What is to be corrected?")
    await app.press(*name, "enter")
    await app.fill(value=value, reason=reason)


async def test_a_study_without_appearance_says_how_to_get_it_and_the_form_asks_for_it(lab, monkeypatch):
    lab.draw(6)
    lab.run(lab.model())
    commands = []
    monkeypatch.setattr(state, "start_process", lambda _, command: commands.append(command))
    async with opened(lab.db) as app:
        await app.press("2")
        assert "were not measured" in app.words and "tick Appearance" in app.words
        await app.choose("n", "audit")
        assert "api:FILE.toml, hf:MODEL" in app.words
        await app.fill(providers="reference", appearance=True)
    assert commands[0].flags == ("--provider=reference", "--appearance")


def test_resuming_asks_again_for_the_appearance_that_the_job_asked_for():
    job = Job(**dict.fromkeys(Job.__annotations__) | {"kind": "run", "options": {"appearance": True}})
    assert resume_command(job).flags == ("--appearance",)


async def test_a_description_is_added_by_a_process_of_its_own(seen):
    # The study keeps each text's direction, so the process needs no model for this one.
    seen.study.describe("earlier", "-in a hat")
    seen.study.remove_description("earlier")
    async with opened(seen.db) as app:
        await app.choose("n", "describe")
        await app.fill(name="Hat!", text="-in a hat")
        await app.see("Not added. ")
        assert "cannot be called" in app.words
        await app.choose("n", "describe")
        await app.fill(name="hat")
        await app.until(lambda: isinstance(app.page, Matches))
        await app.see("hat · -in a hat")
        assert app.files == seen.study.matches("hat")["file"].tolist()

        await app.press("q")
        await app.until(lambda: app.page.selected)
        await app.press("x")
        await app.see("Remove the flag?")
        await app.press("right", "enter")
        await app.see("No flag has been described")
    assert seen.study.descriptions().empty


@pytest.mark.parametrize("size", [(80, 23), LARGE])
async def test_moving_the_cut_stores_nothing_until_it_is_stored_once(seen, size):
    seen.study.describe("hat", "in a hat", cut=-0.9)
    before = seen.study.revision()
    async with opened(seen.db, size) as app:
        await open_described(app)
        await app.press("enter", "plus", "plus", "plus", "minus")
        assert "A cut of -0.89 would flag 24 of 24 photos. The stored one is -0.9." in app.words
        assert "▀" not in app.text
        await app.press("g", "right", "right", "equals_sign")
        await app.see("▀▀▀")
        await app.see("not flagged")
        await app.press("g")
        assert "would flag 3 of 24" in app.words and "just below the cut" in app.words
        assert "error" not in app.words and "Age" not in app.words
        assert seen.study.revision() == before

        await app.press("s")
        await app.see("flags 3 of 24")
        await app.press("s")
        await app.until(lambda: "is the stored one" in app.notices)
    descriptions = seen.study.table("descriptions")
    assert descriptions.rows["flagged"].tolist() == [3]
    assert "for 1 description or cut tried before" in descriptions.notes[0].text


async def test_both_photos_of_a_near_copy_can_be_seen_excluded_and_corrected(lab):
    lab.draw(2)
    original = jpeg(50, size=256)
    (lab.photos / "050A09.JPG").write_bytes(original)
    Image.open(io.BytesIO(original)).resize((192, 192)).save(lab.photos / "051A12.JPG", "JPEG")
    lab.run(lab.model())
    async with opened(lab.db) as app:
        await app.press("6")
        await app.choose("o", "review")
        await app.point(file="050A09.JPG", other="051A12.JPG")
        assert "labelled 9 and 12" in app.words
        await app.press("enter")
        assert app.files == ["050A09.JPG", "051A12.JPG"]
        await app.press("g")
        await app.until(lambda: "▀ ▀" in app.text)
        await app.press("right", "enter")
        assert app.row["file"] == "051A12.JPG"

        await correct(app, "age", 9)
        await app.see("9 (corrected)")
        await app.press("x")
        await app.fill(reason="a copy")
        await app.press("q", "q")
        await app.until(lambda: "051A12.JPG" not in {row["other"] for row in app.page.table.model.records})
    assert lab.study.photo("051A12.JPG").age_low == 9
    assert lab.study.exclusions()["file"].tolist() == ["051A12.JPG"]


async def test_a_correction_is_checked_marked_listed_and_undone(seen):
    async with opened(seen.db, LARGE) as app:
        await app.press("6", "u")
        await app.until(lambda: "nothing to undo" in app.notices)
        file = app.row["file"]
        before = seen.study.photo(file)
        await correct(app, "bald", "yes", reason="")
        assert "needs a value and a reason" in app.words
        await app.fill(value="perhaps", reason="[/looked]")
        assert "Give yes or no" in app.words
        await app.fill(value="no" if before.attributes["appearance.bald"] else "yes")
        await app.see("Bald (rough): [/looked]")
        assert seen.study.photo(file).attributes["appearance.bald"] != before.attributes["appearance.bald"]

        await correct(app, "age", 15)
        await app.choose("o", "corrected")
        assert [row["attribute"] for row in app.page.table.model.records] == ["age", "appearance.bald"]
        assert "15 (corrected)" in app.words
        await app.press("u")
        await app.see("Age = 15: seen in the passport")
        await app.press("right", "enter")
        await app.see("Nothing has been corrected")
    assert seen.study.photo(file) == before


async def test_what_a_provider_reported_is_not_offered_for_correction(lab):
    lab.draw(2)
    lab.run("v=" + lab.model(source='def guess(image, box):\n    return {{"age": 9, "mood": 1.5}}'))
    assert "v.mood" in lab.study.photo("001A05.JPG").attributes
    async with opened(lab.db) as app:
        await app.press("6", "c")
        await app.see("What is to be corrected?")
        offered = {option.id for option in app.page.query_one("OptionList").options}
    assert {"age", "image.width"} <= offered and "v.mood" not in offered


async def test_rough_attributes_are_marked_and_the_new_keys_are_in_the_help(seen):
    async with opened(seen.db) as app:
        await app.press("2", "m")
        await app.point(attribute="appearance.eyes_covered")
        assert app.text.count("Eyes covered (rough)") == 2  # In the table, and over the panel.
        assert "unclear" in app.text.split("Attribute")[1]
        await app.press("3")
        await app.point(attribute="appearance.eyes_covered")
        assert "│ Eyes covered (rough)" in app.text
        await app.press("6")
        detail = " ".join(str(app.page.query_one("#words").content).split())
        assert "Goggles no (rough)" in detail or "Goggles yes (rough)" in detail
        assert "Sunglasses no (rough)" not in detail
        await app.press("question_mark")
        help_text = str(app.page.query_one("Static").content)
        assert all(words in help_text for words in ("Correct this", "Undo this photo's", "New: audit"))
