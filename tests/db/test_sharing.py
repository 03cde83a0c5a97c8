"""A study that other programs use too, and the work that a large one takes."""

import errno
import fcntl
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from ageaudit.db import connection
from ageaudit.engine.sources import settling, storing
from tests.support.lab import Lab


def rows(count):
    return pd.DataFrame({"file": [f"{n}.jpg" for n in range(count)], "age": 5, "v": 7, "lux": range(count)})


def test_a_command_says_that_it_waits_for_a_lock_and_obeys_ctrl_c(lab):
    lab.study.import_table(rows(1), estimates="v")
    with closing(sqlite3.connect(lab.db, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        process = subprocess.Popen(
            [sys.executable, "-m", "ageaudit.tui.commands.main", "status", "--db", lab.db],
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        assert "Waiting for another program" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=30)
    assert process.returncode == 130


def test_a_file_system_without_locks_gets_a_message(lab, monkeypatch):
    lab.study.import_table(rows(1), estimates="v")

    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", no_locks)
    refusal = lab.command("import", lab.table("t.csv", "file,age,w", "0.jpg,5,6"), "--estimate", "w")
    assert (refusal.exit_code, "does not support locks" in refusal.stderr) == (2, True)
    assert lab.rows("accuracy")[0]["mae"] == 2


def test_others_can_read_all_through_a_large_import_and_see_none_of_it(lab, monkeypatch):
    lab.study.import_table(rows(1), estimates="v")
    seen = []

    def look(*_):
        with closing(sqlite3.connect(lab.db, timeout=0)) as db:
            seen.append(db.execute("SELECT count(*) FROM photo_facts").fetchone()[0])

    def looking_after(function):
        return lambda *arguments: (function(*arguments), look())[0]

    # Both are called inside a transaction, once it has written far more than SQLite's cache holds.
    monkeypatch.setattr(storing.label_values, "write", looking_after(storing.label_values.write))
    monkeypatch.setattr(settling, "settle", looking_after(settling.settle))
    lab.study.import_table(rows(60_000), estimates="w=v")
    assert len(seen) >= 2 and set(seen) == {1}


def test_attributes_take_about_the_room_of_plain_columns(lab):
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 60))).add_prefix("measure_")
    table = pd.concat([rows(20_000), values], axis=1)
    lab.study.import_table(table, estimates="v")
    assert len(lab.study.attributes()) == 61
    with closing(sqlite3.connect(lab.home / "plain.db")) as db:
        table.to_sql("plain", db)
    assert lab.db.stat().st_size < 1.5 * (lab.home / "plain.db").stat().st_size


@pytest.mark.usefixtures("in_process")
def test_sqlite_does_work_in_proportion_to_the_photos(tmp_path, monkeypatch):
    """Counted in SQLite's own instructions, so a query that scans a table for each row shows at any speed."""
    instructions = []
    connect = sqlite3.connect

    def counting(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_progress_handler(lambda: instructions.append(1), 100)
        return db

    def work(count):
        lab = Lab(tmp_path / str(count))
        for number in range(count):
            (lab.photos / f"{number}.pgm").write_bytes(b"P5 2 2 255\n" + number.to_bytes(4))
        table = rows(count).assign(file=lambda frame: frame["file"].str.replace("jpg", "pgm"))
        instructions.clear()
        lab.study.import_table(table, estimates="v")
        lab.run(lab.model(), labels=table[["file", "age"]])
        lab.study.import_table(table.assign(v=8), estimates="v")
        lab.study.exclude("0.pgm", reason="x")
        (lab.photos / "1.pgm").rename(lab.photos / "renamed.pgm")
        lab.run()
        lab.study.photos(), lab.study.outcomes(), lab.study.provenance()
        with closing(sqlite3.connect(lab.db)) as db:
            db.execute("SELECT * FROM photo_facts").fetchall()
        lab.study.withdraw(lab.photos)
        return len(instructions)

    monkeypatch.setattr(connection.sqlite3, "connect", counting)
    assert work(400) < 4.4 * work(100)
