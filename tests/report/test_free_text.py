"""No name or free text reaches the default report, wherever it entered the study."""

import re

import numpy as np
import pandas as pd
import pytest

from ageaudit.engine.report.numbered import WITHHELD, NumberedStudy
from ageaudit.engine.report.page import write_report
from ageaudit.engine.report.vocabulary import is_plain, stand_ins
from ageaudit.engine.steps.remote import aws_responses as aws
from ageaudit.engine.steps.remote import azure_responses as azure
from ageaudit.engine.study import Study
from tests.support.pages import Page

WHERE = ["label.room != 'CANARY C'"]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """`canary` is in the paths, subjects, labels and exclusion, and one such level drives the error."""
    home = tmp_path_factory.mktemp("canary")
    random, size = np.random.default_rng(0), 900
    ages = np.arange(size) % 20 + 3
    room = random.choice(
        ["Canary A", "Canary B", "Canary C", 'Canary "D", of a name that is cut to fit'], size
    )
    table = {
        "file": [f"canary_{place}.jpg" for place in range(size)],
        "subject": [f"canary {place % 300}" for place in range(size)],
        "age": ages,
        "room": room,
        "gender": random.choice(["Female", "Male", "ask canary"], size),
        "model": ages + random.random(size) + 6 * np.char.startswith(room, 'Canary "D"'),
    }
    pd.DataFrame(table).to_csv(home / "canary.csv", index=False)
    study = Study.open(home / "canary.db")
    study.import_table(home / "canary.csv", estimates="model")
    study.exclude("canary_0.jpg", reason="Canary withdrew")
    return study


def test_only_file_names_shows_the_text_and_the_two_reports_share_no_cached_table(planted, tmp_path):
    for file_names in (True, False, True):
        html = write_report(planted, tmp_path / "r.html", where=WHERE, file_names=file_names).read_text()
        if file_names:
            assert 'Room (Canary "D"' in Page(html).text
            assert "Canary withdrew" in html
            continue
        assert not re.findall(".{0,60}(?:canary|cut to fit).{0,30}", html, re.IGNORECASE)
        read = Page(html)
        assert 'Only photos with room: not "level 4" are included.' in read.text
        assert "Room (level 1): " in read.text
        assert re.search(r"Worst combination\. [^.]*room[^.]*level 1", read.text)
        assert "room (level 1)</text>" in html
        assert {"Female", "Male", "level 1"} <= {row[0] for row in read.rows}


def test_numbering_changes_no_figure(planted):
    study = NumberedStudy(planted.path)
    real = planted.accuracy(by="label.room", where=WHERE)
    numbered = study.accuracy(by="label.room", where=study.numbered_conditions(WHERE))
    assert numbered["group"].tolist() == ["level 1", "level 2", "level 3"]
    pd.testing.assert_frame_equal(real.drop(columns="group"), numbered.drop(columns="group"))


def test_subjects_are_numbered_even_in_a_study_with_no_other_free_text(lab):
    rows = (f"{n}.jpg,canary {n % 2},9,{10 + n % 2}" for n in range(4))
    lab.study.import_table(lab.table("t.csv", "file,subject,age,model", *rows), estimates="model")
    table = NumberedStudy(lab.db).accuracy(by="subject")
    assert table.set_index("group")["mae"].to_dict() == {"subject 1": 1, "subject 2": 2}


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("label.gender = female", "label.gender = Female"),
        ("label.room = missing", "label.room = missing"),
        ("age>=13", "age >= 13"),
        ("label.room = Canary Z", WITHHELD),
        ("label.canary = 1", WITHHELD),
        ("age = canary", WITHHELD),
    ],
)
def test_conditions(planted, typed, printed):
    assert NumberedStudy(planted.path).condition(typed) == printed


def test_ordinary_levels_are_printed():
    levels = [
        "F",
        "non-binary",
        "Latino_Hispanic",
        "Black or African American",
        "Type IV",
        "MST3",
        "22-28",
        "N/A",
    ]
    services = [*aws.EMOTIONS, *azure.GLASSES, *azure.EXPOSURES, *azure.MASKS, *azure.LEVELS]
    assert stand_ins(levels + services) == {}


@pytest.mark.parametrize("text", ["Alfa White", "2011-03-04", "04.03.11", "5550123456", "1.jpg", "顔", "a@b"])
def test_other_text_is_not(text):
    assert not is_plain(text)


def test_a_known_word_among_names_is_numbered_too():
    assert stand_ins(["White", "Alfa", "Bravo"]) == {
        "Alfa": "level 1",
        "Bravo": "level 2",
        "White": "level 3",
    }
