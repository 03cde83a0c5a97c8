"""Reading a study through the API: selections, exclusions and the cache."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from ageaudit.db import counters
from ageaudit.db.study_file import connect
from ageaudit.engine.errors import AuditError
from ageaudit.engine.reading import cache, columns
from tests.support.lab import counts


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    ages = rng.integers(10, 26, 300)
    return pd.DataFrame(
        {
            "file": [f"{number:03}.jpg" for number in range(300)],
            "subject": rng.integers(0, 90, 300),
            "age": ages,
            "v": ages + rng.integers(-4, 9, 300),
            "w": ages + rng.integers(-2, 3, 300),
            "site": rng.choice(["north", "south", "o'hare"], 300),
            "lux": np.where(rng.random(300) < 0.1, np.nan, rng.random(300).round(6)),
            "hat": rng.random(300) < 0.3,
        }
    )


@pytest.fixture
def study(lab, rows):
    rows.to_csv(lab.home / "t.csv", index=False)
    lab.study.import_table(lab.home / "t.csv", estimates=["v", "w"])
    return lab.study


def test_what_goes_in_comes_out(study, rows):
    photos = study.photos()
    for ours, theirs in {"age": "age", "v.estimate": "v", "label.site": "site", "label.hat": "hat"}.items():
        assert photos[ours].tolist() == rows[theirs].tolist()
    np.testing.assert_array_equal(photos["label.lux"], rows["lux"])
    kinds = study.attributes().set_index("attribute")
    assert kinds["kind"].to_dict() == {"label.hat": "flag", "label.lux": "number", "label.site": "category"}
    assert kinds.loc["label.lux", "median"] == pytest.approx(rows["lux"].median())


def test_selections_agree_with_pandas(study, rows):
    selection = {"ages": "12-17", "where": ["label.site = o'hare", "label.lux > 0.2"]}
    chosen = rows[rows["age"].between(12, 17) & (rows["site"] == "o'hare") & (rows["lux"] > 0.2)]
    assert study.accuracy(provider="v", **selection)["mae"].item() == pytest.approx(
        (chosen["v"] - chosen["age"]).abs().mean()
    )
    assert study.photos(**selection)["file"].tolist() == chosen["file"].tolist()
    pd.testing.assert_frame_equal(study.photos(limit=7), study.photos().head(7))
    assert len(study.photos(provider="v", where="error > 5")) == (rows["v"] - rows["age"] > 5).sum()
    with pytest.raises(AuditError, match="--provider"):
        study.photos(where="error > 5")
    with pytest.raises(TypeError, match="'age'"):
        study.accuracy(age=7)


def test_each_group_leads_to_its_own_photos(study):
    for by in ("age", "label.lux", "label.site", "label.hat", "skin_tone"):
        for row in study.accuracy(provider="v", by=by).itertuples():
            photos = study.outliers(provider="v", group=(by, row.group), limit=999)
            assert (len(photos), photos["absolute"].mean()) == (row.n, pytest.approx(row.mae))


def test_tables_and_counts_follow_an_exclusion_made_elsewhere(lab, study):
    before, worst = study.accuracy(), study.outliers(provider="v", limit=1)["file"].item()
    assert lab.command("exclude", worst, "--reason", "wrong label").exit_code == 0
    assert study.accuracy()["n"].tolist() == [299, 299]
    assert counts(study.status(), "ingest") == {"ok": 299, "excluded": 1}
    assert study.outcomes()[["file", "reason"]].to_numpy().tolist() == [[worst, "wrong label"]]
    with connect(lab.db, write=True) as db:
        kept = counters.read(db)
        counters.recount(db)
        assert counters.read(db) == kept

    assert lab.command("exclude", worst, "--undo").exit_code == 0
    pd.testing.assert_frame_equal(study.accuracy(), before)
    assert lab.command("exclude", worst, "--undo").exit_code == 2
    assert lab.command("exclude", "nobody.jpg", "--reason", "x").exit_code == 2


def test_the_cache_is_used_and_changes_no_table(lab, study, monkeypatch):
    def tables(study):
        return [study.correlations(), study.findings(), study.gate(), study.accuracy(by="label.site")]

    with monkeypatch.context() as patch:
        patch.delattr(columns, "build")
        cached = tables(study)
    half_read = lab.study
    half_read.providers()
    with closing(sqlite3.connect(lab.db)) as db, db:
        db.execute("DELETE FROM cache")
    for fresh, kept in zip(tables(half_read), cached, strict=True):
        pd.testing.assert_frame_equal(fresh, kept, check_exact=True)


def test_results_of_other_code_are_not_reused(lab, study, monkeypatch):
    built, build = [], columns.build
    monkeypatch.setattr(cache, "CODE_VERSION", "later")
    monkeypatch.setattr(columns, "build", lambda db: built.append(1) or build(db))
    lab.study.accuracy()
    assert built == [1]
    with closing(sqlite3.connect(lab.db)) as db:
        assert {key.split()[0] for (key,) in db.execute("SELECT key FROM cache")} == {"later"}


def test_numbers_in_one_source_and_text_in_another_make_a_category(lab):
    lab.study.import_table(
        lab.table("1.csv", "file,age,v,room", "a.jpg,4,6,70", "c.jpg,9,6,12"), estimates="v"
    )
    lab.study.import_table(lab.table("2.csv", "file,age,v,room", "b.jpg,4,8,attic"), estimates="v")
    assert lab.study.photos()["label.room"].tolist() == ["70", "attic", "12"]
