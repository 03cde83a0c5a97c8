"""Packed label attributes read back exactly, both through the engine and in plain SQL."""

import json
import sqlite3

import numpy as np
import pandas as pd
import pytest

from ageaudit.db import cache, label_values
from ageaudit.db.study_file import connect
from ageaudit.engine.study import Study

ROWS = 2_300
EDGES = [0.0, -0.0, 5e-324, -2.2250738585072014e-308, 1.7976931348623157e60, 1 / 3, np.nan]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    wide = rng.normal(size=ROWS) * 10.0 ** rng.integers(-300, 60, ROWS)
    wide[: len(EDGES)] = EDGES
    return pd.DataFrame(
        {
            "file": [f"{row:04}.jpg" for row in rng.permutation(ROWS)],
            "age": rng.integers(1, 40, ROWS),
            "model": rng.uniform(1, 40, ROWS),
            "wide": wide,
            "few": rng.choice([-1.5, 200, np.nan], ROWS),
            "hat": pd.array(rng.choice([True, False, None], ROWS), dtype="boolean"),
            "camera": rng.choice([f"type{number}" for number in range(300)], ROWS),
        }
    )


def test_every_value_comes_back_to_the_last_bit(table, tmp_path):
    Study.open(tmp_path / "s.db").import_table(table, estimates="model")
    names, given = ["wide", "few", "hat", "camera"], table.set_index("file").sort_index()
    engine = Study.open(tmp_path / "s.db").photos().set_index("file")
    query = "SELECT file, name, value FROM label_values JOIN labels ON id = label_id"
    with sqlite3.connect(tmp_path / "s.db") as db:
        in_sql = pd.read_sql(query, db).pivot(index="file", columns="name", values="value")
        [(labels,)] = db.execute("SELECT labels FROM photo_facts WHERE file = ?", [table["file"][5]])
    for name in names:
        known = given[name].notna()
        for found in (engine[f"label.{name}"], in_sql[name]):
            assert (found.notna() == known).all()
            assert found[known].tolist() == given[name][known].tolist()
    assert json.loads(labels)["wide"] == pytest.approx(1 / 3)


def test_a_reader_that_is_open_sees_a_table_replaced_whole(table, tmp_path):
    study = Study.open(tmp_path / "s.db")
    study.import_table(table, estimates="model")
    reader = Study.open(tmp_path / "s.db")
    reader.accuracy(by="label.hat")
    study.import_table(table[:900].assign(few=7.0), estimates="model")
    assert reader.cases("model")["label.few"].tolist() == [7.0] * 900
    with sqlite3.connect(tmp_path / "s.db") as db:
        assert db.execute("SELECT count(*) FROM label_blocks").fetchall() == [(4,)]


def test_a_table_withdrawn_between_a_columns_codes_and_its_levels_is_read_again(table, tmp_path, monkeypatch):
    path = tmp_path / "s.db"
    table[["file", "age", "model"]].to_csv(tmp_path / "kept.csv", index=False)
    table[["file", "model", "camera"]].to_csv(tmp_path / "gone.csv", index=False)
    Study.open(path).import_table(tmp_path / "kept.csv", estimates="model")
    Study.open(path).import_table(tmp_path / "gone.csv", estimates="other=model")
    with connect(path, write=True) as db:
        cache.clear(db)
    tuples = label_values.tuples

    def withdrawing_first(db, query, *parameters):
        if "label_levels" in query:
            monkeypatch.undo()
            Study.open(path).withdraw("gone.csv")
        return tuples(db, query, *parameters)

    monkeypatch.setattr(label_values, "tuples", withdrawing_first)
    photos = Study.open(path).photos()
    assert len(photos) == ROWS and "label.camera" not in photos
