"""No sentence, in a table, at the end of a job or in the report, holds a raw name or a specialist's word."""

import re
from dataclasses import MISSING, fields

import numpy as np
import pandas as pd
import pytest

from ageaudit.engine.criteria import read_criteria
from ageaudit.engine.tables.display import shown
from ageaudit.engine.tables.registry import TABLES, table_named
from ageaudit.engine.tables.shared.titles import in_words
from tests.appearance.conftest import model, seen  # noqa: F401
from tests.support.lab import Lab

RAW = re.compile(r"\b(?:face|image|skin|label|appearance)\.\w+|\b[a-z]+_[a-z]+\b")
JARGON = re.compile(r"\b(?:slices?|held-out|cells?|SD|ingest)\b|(?<!\()(?<!an )\bMAE\b")
CRITERIA = """threshold = 18
[[limit]]
metric = "mae"
max = 0.1
by = ["{by}"]
where = ["{where}"]
"""


def faults(text):
    """What is in backquotes is there to be typed."""
    text = re.sub(r"`[^`]*`", "", text)
    return RAW.findall(text) + JARGON.findall(text)


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    lab, rng = Lab(tmp_path_factory.mktemp("sentences")), np.random.default_rng(0)
    age, hat, tilt = rng.integers(12, 24, 600), rng.random(600) < 0.3, rng.normal(0, 9, 600)
    table = pd.DataFrame({"file": [f"{row}.jpg" for row in range(600)], "age": age.astype(str)})
    table = table.assign(v=age + 4 * hat + tilt / 4 + rng.normal(0, 1, 600), w=age + rng.normal(0, 1, 600))
    table.loc[:50, "age"] = "unreadable"
    table.assign(sun_hat=hat, head_tilt=tilt).to_csv(lab.home / "t.csv", index=False)
    lab.summary = lab.command("import", str(lab.home / "t.csv"), "--estimate", "v", "--estimate", "w").stdout
    return lab


def sentences_of(lab, name, by, where):
    """All that is said about a table, with and without a grouping and a filter."""
    table, first = table_named(name), lab.study.providers()[0]
    criteria = lab.home / "criteria.toml"
    criteria.write_text(CRITERIA.format(by=by, where=where))
    given = {"a": first, "b": lab.study.providers()[-1], "attribute": by, "factor": "blur", "name": "sun_cap"}
    own = {field.name: field for field in fields(table)}
    options = {key: value for key, value in given.items() if key in own and own[key].default is MISSING}
    if "criteria" in own:
        options["criteria"] = read_criteria(criteria)
    grouped = {"by": by} if "by" in own and own["by"].type is not str else {}
    narrowed = {"where": [where]} if "where" in table.scope else {}
    for more, scope in ((grouped if name == "gaps" else {}, {}), (grouped, narrowed)):
        result = lab.study.table(name, options | more, **scope)
        yield table.empty
        yield from (statement.text for statement in (*result.headline, *result.warnings, *result.notes))
        text = shown(result.table, result.rows)
        for place, column in enumerate(text.columns):
            if column.key in ("sentence", "title", "reason"):
                yield from (row[place] for row in text.rows)


def test_no_table_of_measured_photos_speaks_in_raw_names(seen):  # noqa: F811
    seen.study.describe("sun_cap", "in a hat")
    seen.study.stress(factors="cover_eyes", sample=3, options=seen.options)
    said = {
        text for name in TABLES for text in sentences_of(seen, name, "appearance.bald", "image.width > 1")
    }
    assert any("often be wrong" in text and "eyes covered" in text for text in said)
    assert any("image width over 1 pixels" in text for text in said)
    assert {text: faults(text) for text in said if faults(text)} == {}


@pytest.mark.parametrize("name", sorted(set(TABLES) - {"matches", "outcomes", "photos"}))
def test_no_table_of_labels_speaks_in_raw_names(labelled, name):
    said = set(sentences_of(labelled, name, "label.sun_hat", "label.head_tilt < 15"))
    assert {text: faults(text) for text in said if faults(text)} == {}


def test_the_report_and_a_jobs_summary_do_not_speak_in_raw_names(labelled):
    criteria = labelled.home / "criteria.toml"
    criteria.write_text(CRITERIA.format(by="label.sun_hat", where="label.head_tilt < 15"))
    page = labelled.study.report(labelled.home / "r.html", criteria=criteria, where="label.head_tilt > -15")
    prose = re.findall(
        r"<(?:p|li|figcaption|caption|h\d)\b[^>]*>(.*?)</(?:p|li|figcaption|caption|h\d)>",
        page.read_text(),
        re.DOTALL,
    )
    assert any("head tilt over -15" in text for text in prose)
    assert [text for text in prose if RAW.search(re.sub(r"<[^>]*>", "", text))] == []
    summary = labelled.summary.partition("\nNext")[0]
    assert "Sun hat: the error" in summary and not faults(summary)


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        ("Only face.yaw>20.", "Only head turn over 20 degrees."),
        ("skin.fce_red <= 0.5 and label.sex != m", "skin FCE red at most 0.5 and sex: not m"),
        ("appearance.bald = 1 (rough)", "bald (rough): yes"),
        ("appearance.hair_colour = red", "hair colour: red (rough)"),
        ("label.race = East Asian", "race: East Asian"),
        ("aws.smile >= 3", "smile (according to aws) at least 3"),
        ("(11 many_faces)", "(11 many faces)"),
    ],
)
def test_a_condition_is_put_in_words(raw, words):
    assert in_words(raw) == words


def test_files_and_commands_stay_as_they_are():
    text = "face.jpg, a/face.blur, label.toml, skin_tone.csv, my_model and `--where face.blur>1`"
    assert in_words(text) == text
