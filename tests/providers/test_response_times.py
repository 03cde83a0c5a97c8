"""Response times: what is timed, and the table of them."""

import shutil
import sqlite3
import statistics
from contextlib import closing

import pandas as pd
import pytest

from tests.support.lab import jpeg

# The model moves the clock itself, so that the test waits for nothing and knows each time exactly.
CLOCKED = """
import time
now = [0]
time.perf_counter = lambda: now[0]
now[0] += 1000

def guess(image, box):
    if len(image) == 140:
        raise ValueError
    seconds = int(image.sum()) % 97 + 1
    now[0] += seconds
    return dict(age=6, took=seconds)

def batch(images, boxes):
    now[0] += 12
    return [6] * len(images)
"""


def test_the_table_gives_the_times_of_the_answers_without_loading_copies_or_failures(lab):
    names = lab.draw(24)
    shutil.copy(lab.photos / names[0], lab.photos / "001A05b.JPG")
    (lab.photos / "099A05.JPG").write_bytes(jpeg(99, size=140))
    lab.run(lab.model(source=CLOCKED))
    took = [lab.study.photo(name).attributes["guess.took"] for name in names]

    [row] = lab.rows("table", "response_times")
    assert (row["n"], row["failed"], row["slowest"]) == (24, 1, max(took))
    assert row["median"] == statistics.median(took)
    assert row["p95"] == pytest.approx(statistics.quantiles(took, n=20, method="inclusive")[-1])
    printed = " ".join(lab.command("table", "response_times").output.split())
    assert f"Half of the answers came within {row['median']:.2f} s" in printed
    assert "leave out 1 photo" in printed

    few = lab.study.response_times(ages=6).iloc[0]
    assert (few["n"], few["median"]) == (8, statistics.median(took[1::3]))
    assert pd.isna(few["p95"]) and "needs 20" in few["reason"]


def test_a_batchs_time_is_shared_among_its_photos(lab):
    lab.draw(4)
    lab.run(lab.model(source=CLOCKED).replace(":guess", ":batch,batch=4"))
    assert lab.study.response_times()[["n", "median"]].to_numpy().tolist() == [[4, 3]]


def test_answers_that_were_not_timed_give_a_reason_and_no_zero(lab, in_process):
    names = lab.draw(2)
    lab.run(lab.model())
    with closing(sqlite3.connect(lab.db)) as db, db:
        db.execute("UPDATE results SET seconds = NULL")
    lab.study.import_table(pd.DataFrame({"file": names, "old": [5, 6]}), estimates="old")

    assert lab.study.response_times()["provider"].tolist() == ["guess"]
    table = lab.study.response_times(provider=["guess", "old"])
    assert table["reason"].tolist() == ["no answer was timed", "its answers were imported"]
    assert table[["median", "p95", "slowest"]].isna().all(axis=None)
