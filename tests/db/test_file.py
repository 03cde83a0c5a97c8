"""The study as a file."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from ageaudit.db.schema import FORMAT
from ageaudit.engine.errors import AuditError

READING = [
    "status",
    "photos",
    "accuracy",
    "correlations",
    "outliers",
    "findings",
    "gate",
    "check",
    "stop",
    "stress",
]


@pytest.fixture
def filled(lab):
    lab.study.import_table(lab.table("t.csv", "file,age,v,site", "a.jpg,4,6,x", "b.jpg,5,5,y"), estimates="v")
    return lab


def sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


@pytest.mark.parametrize("command", READING)
def test_no_reading_command_creates_a_study(lab, command):
    result = lab.command(command)
    assert (result.exit_code, "no study" in result.stderr) == (2, True)
    assert not list(lab.home.glob("study.db*"))


@pytest.mark.parametrize("foreign", ["text", "sqlite"])
def test_a_file_that_is_not_a_study_is_refused_untouched(lab, foreign):
    if foreign == "text":
        lab.db.write_text("file,age\n" * 100)
    else:
        sql(lab.db, "CREATE TABLE photos (id)")
    before = lab.db.read_bytes()
    lab.draw(1)
    for command in (["status"], ["run", lab.photos]):
        result = lab.command(*command)
        assert (result.exit_code, "not an ageaudit study" in result.stderr) == (2, True)
    assert list(lab.home.glob("study.db*")) == [lab.db]
    assert lab.db.read_bytes() == before


def test_a_newer_format_is_refused(filled):
    sql(filled.db, f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(AuditError, match="Upgrade"):
        filled.study.status()


def test_the_view_gives_a_row_for_each_photo(filled):
    rows = sql(filled.db, "SELECT file, age_low, outcome, labels, estimates FROM photo_facts ORDER BY file")
    assert [(*row[:3], *map(json.loads, row[3:])) for row in rows] == [
        ("a.jpg", 4, "ok", {"site": "x"}, {"v": 6}),
        ("b.jpg", 5, "ok", {"site": "y"}, {"v": 5}),
    ]
    assert sql(filled.db, "PRAGMA journal_mode") == [("delete",)]
    assert sql(filled.db, "PRAGMA foreign_key_check") == []


def test_a_read_only_study_opens_for_reading(filled):
    sql(filled.db, "DELETE FROM cache")
    (filled.home / "study.db.lock").unlink()
    filled.db.chmod(0o444)
    filled.home.chmod(0o555)
    # Root ignores permissions unless it gives up that power.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*unprivileged, sys.executable, "-m", "ageaudit.tui.commands.main", "--db", filled.db]
    try:
        read = subprocess.run([*command, "accuracy", "--format", "json"], capture_output=True, text=True)
        write = subprocess.run(
            [*command, "exclude", "a.jpg", "--reason", "x"], capture_output=True, text=True
        )
    finally:
        filled.home.chmod(0o755)
    assert json.loads(read.stdout)[0]["mae"] == 1
    assert (write.returncode, "work on a copy" in write.stderr) == (2, True)
