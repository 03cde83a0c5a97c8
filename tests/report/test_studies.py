"""The report on studies of other shapes, all imported."""

import html
import re

import numpy as np
import pandas as pd
import pytest

from ageaudit.engine.cases.seen_before import SEEN_BEFORE
from ageaudit.engine.report.page import write_report
from ageaudit.engine.study import Study
from tests.support.pages import FORMULA, MARKUP, Page


@pytest.fixture
def reported(tmp_path):
    def report(columns, estimates=("model",), **options):
        table = pd.DataFrame(columns)
        table.assign(file=[f"{place}.jpg" for place in table.index]).to_csv(tmp_path / "t.csv", index=False)
        study = Study.open(tmp_path / "study.db")
        study.import_table(tmp_path / "t.csv", estimates=estimates)
        read = Page(write_report(study, tmp_path / "r.html", **options).read_text())
        assert not re.search(r"\b(nan|NaN|inf)\b|None\b(?! is| of)", read.text)
        return read

    return report


def test_adults_alone_with_no_photos_attributes_or_experiment(reported):
    read = reported({"age": range(20, 60), "model": range(22, 62)}, photos=True)
    assert "Average error, all ages 2.0 years" in read.text
    for words in (
        "0 of minors (under 18) and 40 of adults",
        "No experiment has been run",
        "nothing to test",
        "cannot be shown",
    ):
        assert words in read.text
    assert "Minors passed as adults Not tested" in read.text


def test_one_photo(reported):
    read = reported({"age": [7], "model": [9]})
    assert "Average error, minors 2.0 years" in read.text
    assert "rest on only 1 photo." in read.text


def test_ranges_give_a_lower_bound(reported):
    ages = ["3-9", "10-19", "20-29", "70+"] * 15
    read = reported({"age": ages, "model": np.arange(60) % 23 + 5, "light": np.arange(60) % 7})
    assert "Average error, minors at least" in read.text
    assert "a range that spans 18: 15" in read.text


def test_providers_with_awkward_names_and_one_that_answers_only_for_adults(reported):
    ages = np.arange(60) % 20 + 8
    columns = {"age": ages, "a": ages + 1, "b": ages + 3, "c": np.where(ages < 18, np.nan, ages)}
    read = reported(columns, [f"{FORMULA}=a", "_b=b", "c"])
    assert f"The average error of {FORMULA} is 2.00 years lower than that of _b." in read.text
    assert "No photo has an estimate" in read.text
    assert not read.named("script")


def test_the_selection_and_the_legal_age_are_applied_and_stated(reported):
    ages = np.arange(120) % 30
    site = np.where(np.arange(120) < 60, "north", "south")
    columns = {"age": ages, "site": site, "model": ages + np.where(site == "south", 9, 1 + (ages > 12))}
    read = reported(columns, ages="10-25", where=["label.site = north"], legal_age=13)
    assert "on 32 photos: 6 of minors (under 13) and 26 of adults." in read.text
    assert "Average error, minors 1.0 years" in read.text
    assert "label.site = north" in read.text


def test_seventy_ages_and_150_attributes_stay_a_sensible_size(reported, tmp_path):
    random = np.random.default_rng(0)
    ages = np.arange(1400) % 70
    columns = {f"trait_{number}": random.normal(size=1400).round(3) for number in range(149)}
    flag = random.random(1400) < 0.3
    estimates = ages + np.abs(random.normal(0, 4, 1400)) + 4 * flag
    kind = np.where(flag, FORMULA, random.choice([MARKUP, "plain"], 1400))
    read = reported({"age": ages, "model": estimates, "kind": kind, **columns}, file_names=True)
    assert "Among minors, the error varies with kind" in read.text and FORMULA in read.text
    assert "Figures 3 and 4" in read.text
    assert not read.named("img", "script")
    assert f"{html.escape(FORMULA[-15:])})</text>" in (tmp_path / "r.html").read_text()
    assert (tmp_path / "r.html").stat().st_size < 500_000
    assert max(map(len, read.rows)) <= 20


@pytest.mark.parametrize("header", ["Fitzpatrick", "skin_type", "Monk tone"])
def test_skin_tone_is_headlined_from_a_label(reported, header):
    place = np.arange(65)
    tone = np.select([place < 30, place < 60], [1, 6], 3)
    read = reported({"age": place % 15, header: tone, "model": place % 15 + tone + place % 2})
    assert re.search(
        r"skin tone matter\? .* from 1\.5 years \(.*?\) for “1” to 6\.5 years \(.*?\) for “6”", read.text
    )
    assert "Too small to compare: “3”." in read.text
    assert "No label gives skin tone" not in read.text


def test_race_stays_a_label_and_is_not_skin_tone(reported):
    place = np.arange(60)
    race = np.where(place < 30, "East Asian", "Black")
    read = reported({"age": place % 15, "race": race, "model": place % 15 + 1 + place % 2})
    assert "Does skin tone matter?" not in read.text
    assert "No label gives skin tone" in read.text
    assert {"East Asian", "Black"} <= {row[0] for row in read.rows}


def test_photos_without_ids_are_not_counted_as_people(reported):
    subjects = [f"s{place % 4}" if place < 12 else "" for place in range(20)]
    read = reported({"age": np.arange(20) % 15, "subject": subjects, "model": np.arange(20) + 1})
    assert "20 photos (12 of 4 people, and 8 with no subject id)" in read.text
    assert "12 people" not in read.text
    assert "counted as a separate person" in read.text


def test_a_provider_that_has_memorised_the_photos_is_not_headlined_without_a_warning(reported):
    place = np.arange(300)
    ages = place % 23 + 13
    columns = {"age": ages, "parrot": ages + 3 * (place % 2), "honest": ages + place % 9 - 4}
    read = reported(columns, ["parrot", "honest"])
    assert f"parrot {SEEN_BEFORE} Minors passed" in read.text
    assert "honest Minors passed" in read.text
    assert f"parrot: {SEEN_BEFORE}" in read.text
    assert "cannot be compared here: parrot may have seen these photos" in read.text


def test_one_vendors_report_does_not_name_another(lab):
    rows = [f"{row}.jpg,{10 + row % 15},{12 + row % 14},{9 + row % 17}" for row in range(60)]
    lab.study.import_table(lab.table("t.csv", "file,age,acme,rival", *rows), estimates=["acme", "rival"])
    page = lab.study.report(lab.home / "r.html", provider="acme").read_text()
    assert "estimates: acme" in page and "rival" not in page
