"""Every page of an imported study, and that Enter opens the very photos that a number counts."""

import os
from pathlib import Path

import pandas as pd
import pytest

from ageaudit.engine.reading.snapshot import Snapshot
from ageaudit.engine.study import Study
from ageaudit.tui.app import typeahead
from ageaudit.tui.app.screens.findings import Findings
from ageaudit.tui.app.screens.pages import PAGES
from ageaudit.tui.app.screens.photo_list import PhotoList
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


async def test_every_page_draws_under_no_color_and_those_with_nothing_to_show_are_hidden(
    imported, monkeypatch
):
    monkeypatch.setenv("NO_COLOR", "1")
    assert len(PAGES) <= 10
    async with opened(imported, LARGE) as app:
        visited = []
        while app.page.NAME not in visited:
            visited.append(app.page.NAME)
            assert app.page.table.rows
            assert app.page.query_one("#words").region.right <= LARGE[0]
            await app.press("tab")
        assert visited == [
            "Overview",
            "Findings",
            "Correlations",
            "Accuracy",
            "Gate",
            "Photos",
            "Compare",
            "Jobs",
        ]
        assert "Stress" not in app.text.splitlines()[0]
        await app.press("8")
        assert "No experiment has been run" in app.words


async def test_the_overview_leads_to_the_evidence_for_each_sentence(imported, rows):
    minors = rows.query("age < 18")
    passed = minors.query("shaky >= 18")
    async with opened(imported) as app:
        assert f"{len(passed) / len(minors):.0%} of minors are taken for adults" in app.words
        assert "true age" in app.words and "█" in app.text
        await app.press("home")
        assert await photos_behind(app) == named(passed)
        await app.point(topic="error")
        await app.press("enter")
        assert "Overview ▸ Accuracy" in app.words
        await app.press("q")
        await app.point(topic="finding")
        await app.press("enter")
        assert "Only minors" in app.words and "Blur: the error" in app.words
        blurred = minors.set_index("file").loc[app.files, "blur"]
        assert len(blurred) == pytest.approx(len(minors) / 4, abs=2) and blurred.min() > 0.7

        await app.press("q", "s")
        await app.fill(threshold=21)
        await app.point(topic="adults_challenged")
        assert await photos_behind(app) == named(rows.query("age >= 18 and shaky < 21"))
        await app.point(topic="next")
        await app.press("enter")
        assert app.page.NAME == "Findings"


@pytest.mark.parametrize(
    ("keys", "ages"), [(["g"], 17), (["enter", "g"], 17), (["end", "g"], 17), (["2", "g"], 99)]
)
async def test_g_shows_the_faces_behind_the_top_finding(imported, rows, keys, ages):
    photos = rows[rows["age"] <= ages].set_index("file")
    async with opened(imported) as app:
        assert "Press g on one." in app.words and "g Gallery" in app.words
        await app.press(*keys)
        await app.until(lambda: app.page.has_class("-gallery"))
        assert "Blur: the highest quarter" in app.words
        assert len(app.files) == pytest.approx(len(photos) / 4, abs=2)
        assert photos.loc[app.files, "blur"].min() > 0.7


async def test_findings_opens_without_reading_the_cases(rows, tmp_path, monkeypatch):
    """Reading them is what takes longer in a larger study."""
    Study.open(tmp_path / "study.db").import_table(rows, estimates="shaky")
    async with opened(tmp_path / "study.db") as app:
        page = Findings(app.page.context)
        view = page.prepared(app.page.view)
        monkeypatch.setattr(Snapshot, "cases", None)
        assert page.load(view).records[0]["attribute"] == "label.blur"


async def test_findings_lists_stories_and_two_keys_reach_their_photos(imported, rows):
    async with opened(imported) as app:
        await app.press("2")
        assert (app.row["attribute"], app.row["verdict"]) == ("label.blur", "found")
        assert "Blur: the error is" in app.words and "Tilt" not in app.words
        blurred = rows.set_index("file").loc[list(await photos_behind(app)), "blur"]
        assert len(blurred) == pytest.approx(150, abs=2) and blurred.min() > 0.7
        await app.press("m")
        await app.point(attribute="label.tilt")
        assert app.row["verdict"] != "found" and "Tilt" in app.words


async def test_outcomes_slices_and_what_if(imported, rows):
    async with opened(imported) as app:
        await app.press("2")
        await app.open_row("worst combinations")
        slice_size = app.row["photos"]
        await app.press("enter", "end")
        assert len(app.files) == slice_size

        await app.press("q", "q")
        await app.open_row("What if")
        await app.press("s")
        await app.fill(reject="label.blur > 0.9; label.tilt < -15")
        await app.point(group="6-12")
        rejected = rows.query("(blur > 0.9 or tilt < -15) and age <= 12")
        assert app.row["lost"] == len(rejected)
        assert await photos_behind(app) == named(rejected)

        await app.press("q", "p", "o", "o", "o", "o", "home")
        assert "glasses" in app.row["attribute"]
        assert await photos_behind(app) == named(rows[rows["steady"].isna()])


async def test_correlation_keys(imported, rows):
    twelve = rows[rows["age"] == 12].assign(error=lambda t: abs(t["shaky"] - 12).round(9))
    async with opened(imported) as app:
        await app.press("3")
        r = twelve["blur"].corr(twelve["error"])
        assert f"{r:+.2f}" in app.words and "It holds up" in app.words
        assert f"{r:+.2f}*".replace("0.", ".") in app.text
        await app.press("enter")
        assert "Blur at age 12 · shaky" in app.words
        assert set(app.files) == named(twelve)
        without = [twelve.drop(at)[["blur", "error"]].corr().iloc[0, 1] for at in twelve.index]
        assert app.files[0] == twelve.nlargest(1, "error")["file"].item()
        await app.press("o")
        assert app.files[0] == twelve["file"].iloc[abs(without - r).argmax()]

        await app.press("q", "o")
        assert app.row["r"] == pytest.approx(twelve["blur"].corr(twelve["error"], "spearman"), abs=0.01)
        await app.press("o", "full_stop")
        assert app.row["age"] != 12
        await app.press("comma", "e", "e")
        await app.point(age=12, attribute="label.blur")
        assert "Only errors over 5 years" in app.words
        assert await photos_behind(app) == named(twelve.query("error > 5"))

        await app.press("backspace", "b")
        await app.point(age="13-17", attribute="label.blur")
        band = rows.query("13 <= age <= 17")
        assert app.row["r"] == pytest.approx(band["blur"].corr(abs(band["shaky"] - band["age"])))
        await app.press("enter", "end")
        assert set(app.files) == named(band)


async def test_thin_years_give_way_to_bands_and_their_cells_are_dim(rows, tmp_path):
    rows.head(70).to_csv(tmp_path / "rows.csv", index=False)
    Study.open(tmp_path / "study.db").import_table(tmp_path / "rows.csv", estimates=["shaky"])
    async with opened(tmp_path / "study.db") as app:
        await app.press("3")
        assert "by band" in app.words and "13-17" in app.words
        await app.press("b")
        cells = [cell for row in app.page.table.rows for cell in row if cell.text.endswith("?")]
        assert any(abs(cell.value) > 0.5 for cell in cells) and {cell.style for cell in cells} == {"faint"}


async def test_ages_1_to_18_fit_in_160_columns(rows, tmp_path):
    wide = rows.assign(age=rows.index % 18 + 1).rename(columns={"tilt": "a_rather_long_name_" * 3})
    wide.to_csv(tmp_path / "rows.csv", index=False)
    Study.open(tmp_path / "study.db").import_table(tmp_path / "rows.csv", estimates=["shaky"])
    async with opened(tmp_path / "study.db", (160, 45)) as app:
        await app.press("3")
        assert "age all " + " ".join(map(str, range(1, 19))) in app.words


async def test_accuracy_by_crossed_groups_with_gaps_coverage_and_a_histogram(imported, rows):
    error = abs(rows["shaky"] - rows["age"])
    async with opened(imported, LARGE) as app:
        await app.press("4")
        assert "Age 10: photos" in app.words
        await app.choose("b", "place")
        await app.point(group="studio")
        assert app.row["mae"] == pytest.approx(error[rows["place"] == "studio"].mean())
        gaps = Study.open(imported).gaps(by="label.place", provider="shaky").set_index(["metric", "group"])
        assert "Against others of that age, in years" in app.words
        assert f"{gaps.loc[('mae', 'studio'), 'gap']:+.2f} (" in app.words
        await app.press("s")
        await app.fill(per_person=True, precision=0.05)
        by_person = error[rows["place"] == "studio"].groupby(rows["subject"]).mean()
        assert app.row["mae"] == pytest.approx(by_person.mean())
        assert "Knowing that within ±0.05" in app.words

        await app.press("f")
        await app.fill(where="label.blurr > 0.5")
        assert "Did you mean label.blur" in app.words
        await app.fill(ages="10-13", where="label.blur > 0.5")
        await app.choose("b", "cross")
        await app.see("Cross with")
        await app.burst(*"glasses", "enter")
        await app.point(group="studio, no")
        chosen = rows.query("place == 'studio' and glasses == 'no' and age < 14 and blur > 0.5")
        assert await photos_behind(app) == named(chosen)


async def test_gate_limits_and_compare(imported, rows):
    async with opened(imported) as app:
        await app.press("5", "j")
        assert await photos_behind(app) == named(rows.query("age < 18 and shaky >= 19"))
        await app.point("oldest_rate", threshold=19)
        assert await photos_behind(app) == named(rows.query("age == 17 and shaky >= 19"))
        await app.point("challenged_rate", threshold=19)
        assert await photos_behind(app) == named(rows.query("age >= 18 and shaky < 19"))

        await app.press("o", "s")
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

        await app.press("p", "7")
        assert "steady is the more accurate" in app.words
        await app.point("mae_b", group="minors")
        await app.press("enter")
        assert "Minors · steady" in app.words
        await app.press("q", "o")
        await app.point("rate_b", metric="adults_challenged")
        assert await photos_behind(app) == named(rows.query("age >= 18 and steady < 20"))
        await app.press("o")
        await app.point("passed_rate_b")
        assert await photos_behind(app) == named(
            rows[(rows["age"] < 18) & (rows["steady"] >= app.row["threshold_b"])]
        )


async def test_the_gate_by_quarters_of_a_number_and_with_tries(imported, rows):
    async with opened(imported, LARGE) as app:
        await app.press("5")
        assert "adults challenged, %" in app.words
        await app.choose("b", "blur")
        await app.press("end")
        await app.point(group=app.row["group"], threshold=18)
        count, photos = app.row["minors_passed"], await photos_behind(app)
        assert len(photos) == count > 0
        assert photos <= named(rows.query("blur > 0.7 and age < 18 and shaky >= 18"))

        await app.choose("b", "no groups")
        await app.press("s")
        await app.fill(tries=2)
        await app.point(threshold=18)
        expected = Study.open(imported).gate(provider="shaky", thresholds=18, tries=2)["passed_rate"].item()
        assert f"{expected:.1%} in 2 tries" in app.words


async def test_a_narrow_gate_gives_no_bound_without_its_rate(imported):
    async with opened(imported) as app:
        await app.press("5")
        await app.choose("b", "blur")
        table = app.page.table
        assert [row["threshold"] for row in table.model.records] == [18] * 4
        for width in range(60, 110, 3):
            await app.pilot.resize_terminal(width, 23)
            kept = {table.model.columns[at].key for at in table._kept_columns}
            assert ("oldest_high" in kept) == ("oldest_rate" in kept)


async def test_a_criteria_file_gives_the_verdict_and_its_threshold(imported, rows, tmp_path):
    criteria = tmp_path / "lab.toml"
    criteria.write_text(
        'threshold = 19\n[[limit]]\nmetric = "minors_passed"\nages = "16-17"\n'
        'by = ["label.place"]\nmax = 0.01\n'
    )
    async with opened(imported, criteria=criteria) as app:
        assert app.row["topic"] == "verdict" and "Fail: it breaks the limit" in app.words
        assert "pass as 19 or over" in app.words
        await app.press("enter")
        await app.point(group="studio")
        assert await photos_behind(app) == named(
            rows.query("place == 'studio' and 16 <= age < 18 and shaky >= 19")
        )
        await app.press("5")
        assert "Fail: it breaks" in app.words and app.row["threshold"] == 19

        await app.press("s")
        await app.fill(criteria_file=tmp_path / "none.toml")
        assert "No such file" in app.words
        await app.fill(criteria_file="")
        assert "Fail:" not in app.words


@pytest.mark.parametrize("provider", ["span", "door", "meter"])
async def test_every_page_works_for_a_range_a_decision_and_a_score(gates, rows, provider):
    passed = rows.query("age < 18 and shaky >= 18")
    async with opened(gates, LARGE) as app:
        while app.page.shown_view.provider != provider:
            await app.press("p")
        if provider == "meter":
            await app.press("s")
            await app.fill(threshold=0.18)
        await app.press("home")
        assert await photos_behind(app) == named(passed)
        assert ("Correlations" in app.text.splitlines()[0]) == (provider == "span")
        await app.press("5")
        assert await photos_behind(app) == named(passed)
        await app.press("o", "q", "6")
        assert provider in app.words and app.files

        await app.press("2", "m", "enter")
        assert provider == "span" or set(app.files) <= named(passed)
        await app.press("q", "m")
        await app.open_row("worst combinations")
        await app.press("q")
        await app.open_row("What if")
        for key in "34":
            await app.press(key)
            assert ("needs ages" in app.words) == (provider != "span")
        await app.press("7")
        for _ in range(3):
            assert app.page.table.rows
            await app.press("o")


async def test_a_threshold_in_years_is_not_applied_to_a_score(gates):
    async with opened(gates) as app:
        while app.page.shown_view.provider != "span":
            await app.press("p")
        await app.press("s")
        await app.fill(threshold=21)
        for _ in range(2):
            await app.press("p")
            assert "threshold 21" not in app.words and "of minors" in app.words


async def test_enter_that_is_typed_before_the_findings_have_come_opens_the_top_one(imported, monkeypatch):
    monkeypatch.setattr(typeahead, "MAX_LOAD_SECONDS", 90)
    async with opened(imported) as app:
        await app.burst("2", "enter")
        assert isinstance(app.page, PhotoList) and "Blur: " in app.words


async def test_snapshots(imported):
    """UPDATE_SNAPSHOTS=1 writes them afresh."""
    async with opened(imported) as app:
        for name, key in {"overview": "1", "correlations": "3", "photos": "enter", "accuracy": "4"}.items():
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
        await app.press("2")
        await app.see("1 more finding among minors")
        await app.press("7")
        await app.see("B: w@1")


async def test_headlines_warn_of_memorised_photos_and_count_no_people_without_ids(lab):
    lines = [f"{n}.jpg,{10 + n % 20},{10 + n % 20},{10.5 + n % 20 + n % 7},{n % 3}" for n in range(400)]
    table = lab.table("t.csv", "file,age,copied,honest,tilt", *lines)
    lab.study.import_table(table, estimates=["copied", "honest"])
    warning = "copied: This provider gives the exact age too often"
    async with opened(lab.db, LARGE) as app:
        await app.point(topic="doubt", check="seen_before")
        for key in ("2", "7", "o", "4"):
            await app.press(key)
            assert warning in app.words and "honest: This" not in app.words
        await app.press("p")
        assert "too often" not in app.words
        assert "; 400 photos" in app.words and "400 people" not in app.words


@pytest.mark.parametrize("ages", ["", "99"])
async def test_every_page_copes_with_ages_as_ranges_and_with_no_photos(rows, tmp_path, ages):
    bands = pd.cut(rows["age"], [9, 14, 19, 99], labels=["10-14", "15-19", "20+"])
    rows.assign(age=bands).to_csv(tmp_path / "rows.csv", index=False)
    Study.open(tmp_path / "study.db").import_table(tmp_path / "rows.csv", estimates=["shaky", "steady"])
    async with opened(tmp_path / "study.db", LARGE) as app:
        await app.press("f")
        await app.fill(ages=ages)
        for key in "1234567":
            await app.press(key)
            assert app.page.table.rows or app.page.table.model.empty
            assert ages or app.page.table.rows
            await app.press("enter")
