import csv
from collections import Counter

from ageaudit.engine.demo.cohort import write_cohort


def contents(table):
    return {path.name: path.read_bytes() for path in table.parent.iterdir()}


def test_the_same_seed_gives_the_same_bytes(tmp_path):
    first, again = (contents(write_cohort(tmp_path / name, subjects=3)) for name in "ab")
    assert first == again != contents(write_cohort(tmp_path / "c", subjects=3, seed=1))


def test_the_table_describes_the_photos(tmp_path):
    with write_cohort(tmp_path, subjects=80).open() as table:
        rows = list(csv.DictReader(table))
    assert sorted(row["file"] for row in rows) == sorted(path.name for path in tmp_path.glob("*.jpg"))
    assert set(Counter(row["subject"] for row in rows).values()) == {4}
    assert {int(row["age"]) for row in rows} == set(range(1, 26))
    assert {row["glasses"] for row in rows} == {"yes", "no"}
