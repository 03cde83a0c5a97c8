"""Appearance, described flags and corrections, as the commands and the report state them."""

import json

import numpy as np
import pytest

from ageaudit.engine.report.appearance import NOT_MEASURED
from ageaudit.engine.report.page import write_report
from ageaudit.engine.report.vocabulary import stand_ins
from ageaudit.engine.tables.shared.catalogue import DESCRIBED, ROUGH, title_of
from ageaudit.engine.tables.shared.rough import marked
from ageaudit.engine.vision.appearance.catalogue import CATEGORIES
from ageaudit.engine.vision.appearance.pinned import IDENTITY
from tests.support.pages import Page

FLAG = "appearance.canary_smith"


@pytest.fixture
def planted(lab, model):
    """The error of `vendor` goes with a described flag and with baldness. `canary` is in all free text."""
    names = lab.draw(120)
    assert lab.command("run", lab.photos, "--appearance").exit_code == 0
    study = lab.study
    study.describe("canary_jones", "like Canary Jones")
    study.remove_description("canary_jones")
    study.describe(FLAG, "like Canary Smith", cut=0)
    for number, name in enumerate(names):
        study.correct(name, values={"appearance.bald": number % 4 < 2}, reason="canary said so")
    study.correct(names[0], age=6, reason="canary's passport")
    photos = study.photos().dropna(subset=FLAG)
    noise = np.random.default_rng(0).uniform(0, 5, len(photos))
    photos["vendor"] = photos["age"] + 4 * photos[FLAG] + 4 * photos["appearance.bald"] + noise
    photos[["file", "vendor"]].to_csv(lab.home / "vendor.csv", index=False)
    study.import_table(lab.home / "vendor.csv", estimates=["vendor"])
    return lab


def report_of(lab, **options):
    return write_report(lab.study, lab.home / "report.html", **options).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("appearance.bald", "appearance.bald (rough)"),
        ("appearance.bald (rough)", "appearance.bald (rough)"),
        ("appearance.hair_colour=red", "appearance.hair_colour=red (rough)"),
        ("appearance.expression = fear and age < 6", "appearance.expression = fear (rough) and age < 6"),
        ("appearance.mask = 1.", "appearance.mask = 1 (rough)."),
        *((name, name) for name in ("appearance.hair_colour=grey", "appearance.expression", "label.bald")),
        *((name, name) for name in ("appearance.bald_spot", "label.appearance.bald", "appearance.glasses")),
    ],
)
def test_only_what_is_rough_is_marked(text, shown):
    assert marked(text) == shown


def test_built_in_attributes_and_levels_are_printed_with_readable_titles():
    for category in CATEGORIES:
        assert stand_ins([choice.value for choice in category.choices]) == {}
    assert title_of("appearance.lip_makeup") == "lip make-up"
    assert title_of("appearance.hair_colour=blond") == "hair colour (blond)"
    assert title_of("skin.von_luschan_group=29-36") == "how the skin appears in the photo (very dark)"
    assert title_of("appearance.expression=fear") == "expression (fear, rough)"


def test_the_commands_mark_what_is_rough_and_keep_their_keys(planted):
    sentences = planted.study.findings().query("verdict == 'found'").set_index("attribute")["sentence"]
    assert ROUGH in sentences["appearance.bald"] and ROUGH not in sentences[FLAG]
    assert DESCRIBED in sentences[FLAG] and DESCRIBED not in sentences["appearance.bald"]
    for command in ("findings", "correlations", "attributes"):
        assert "appearance.bald (rough)" in planted.command(command).stdout
    assert "yes (rough)" in planted.command("accuracy", "--by", "appearance.bald").stdout
    assert "rough" not in planted.command("accuracy", "--by", "appearance.glasses").output.lower()
    assert "wrong: bald." in planted.command("accuracy", "--where", "appearance.bald=yes").stderr

    exported = planted.command("findings", "--format", "json")
    assert "appearance.bald" in {row["attribute"] for row in json.loads(exported.stdout)}
    assert "rough measures of appearance" in exported.stderr and "bald" in exported.stderr
    meanings = planted.study.attributes().set_index("attribute")["meaning"]
    assert "Rough" in meanings["appearance.bald"] and "Rough" not in meanings["appearance.glasses"]
    assert meanings["appearance.hair_colour"].endswith("wrong: red")


def test_the_default_report_counts_the_auditors_choices_and_prints_none_of_their_words(planted):
    named = Page(report_of(planted, file_names=True)).text  # This also fills the cache with the real names.
    assert all(words in named for words in (FLAG, "like Canary Smith", "canary's passport", "001A05.JPG"))

    html = report_of(planted)
    text = Page(html).text
    assert "canary" not in html.lower() and "001A05" not in html
    assert "the described flag “described 1” (precision unknown)" in text and "bald (rough)" in text
    assert (
        "The described flag “described 1” (precision unknown): " in text
        and DESCRIBED in text
        and ROUGH in text
    )
    assert "corrected 1 age and 120 values of attributes" in text
    assert "tried 2 descriptions, counting each wording and each cut, and kept 1" in text
    assert f"Appearance model {IDENTITY}" in text and NOT_MEASURED not in text

    html = report_of(planted, where=f"{FLAG} = yes")
    assert "canary" not in html.lower() and "Only photos with the described flag “described 1”" in html


def test_a_report_without_appearance_says_what_was_not_seen(report):
    text = Page(report.read_text(encoding="utf-8")).text
    assert NOT_MEASURED in text and "The auditor corrected nothing." in text
    assert "Appearance model" not in text and "Described flags" not in text


def test_corrected_labels_are_numbered_and_check_counts_corrected_ages_and_exclusions(lab):
    lines = [f"{n}.jpg,{10 + n % 9},{11 + n % 7},{('indoors', 'outdoors')[n % 2]}" for n in range(40)]
    lab.study.import_table(lab.table("t.csv", "file,age,vendor,place", *lines), estimates=["vendor"])
    assert not lab.study.table("check").notes
    lab.study.correct("0.jpg", age=11, values={"label.place": "Canary Wharf"}, reason="seen")
    lab.study.exclude("1.jpg", reason="a copy")
    lab.study.exclude("2.jpg", reason="a copy")
    assert "has 1 corrected age and 2 exclusions" in lab.command("check", "--max-mae", "9").stderr
    assert "canary" not in report_of(lab).lower()
