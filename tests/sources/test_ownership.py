"""A source owns its rows: reading it again replaces them, and withdrawing it removes them."""

import hashlib
import os
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from ageaudit import AuditError, Study
from ageaudit.db import jobs
from ageaudit.engine.errors import JobStopped
from ageaudit.engine.sources import storing
from tests.support.lab import Lab, counts, invoke, jpeg

pytestmark = pytest.mark.usefixtures("in_process")


def imported(lab, name, *rows, estimates="v", header="file,age,v"):
    lab.study.import_table(lab.table(name, header, *rows), estimates=estimates, watcher=lab.notes)


def column(lab, name):
    return lab.study.photos().set_index("file")[name].dropna().to_dict()


def put(lab, **seeds):
    for name, seed in seeds.items():
        (lab.photos / f"{name}.jpg").write_bytes(jpeg(seed))


def test_a_corrected_import_keeps_no_row_that_it_lost(lab):
    imported(lab, "t.csv", "a.jpg,10,11", "bb.jpg,12,13", "withdrawn.jpg,5,45")
    imported(lab, "t.csv", "a.jpg,10,11", "b.jpg,12,13")
    assert column(lab, "v.estimate") == {"a.jpg": 11, "b.jpg": 13}
    assert counts(lab.study.status(), "ingest") == {"ok": 2}
    assert lab.study.versions()["name"].tolist() == ["v"]
    assert "Dropped 2 rows" in lab.notes.text


def test_correcting_one_part_keeps_the_others_and_the_earlier_version(lab):
    imported(lab, "1.csv", "a.jpg,10,11", "b.jpg,12,13")
    imported(lab, "2.csv", "c.jpg,16,25")
    imported(lab, "1.csv", "a.jpg,10,9", "b.jpg,12,13")
    assert column(lab, "v.estimate") == {"a.jpg": 9, "b.jpg": 13, "c.jpg": 25}
    assert column(lab, "v@1.estimate") == {"a.jpg": 11, "b.jpg": 13, "c.jpg": 25}


def test_a_file_overwritten_with_quite_other_rows_is_a_question(lab):
    imported(lab, "t.csv", "a.jpg,10,11")
    with pytest.raises(AuditError, match=r"none of the rows.*--withdraw t\.csv"):
        imported(lab, "t.csv", "z.jpg,10,12")
    imported(lab, "t.csv", "z.jpg,10,12", estimates="w=v")
    assert (column(lab, "v.estimate"), column(lab, "w.estimate")) == ({"a.jpg": 11}, {"z.jpg": 12})


def test_a_table_overwritten_for_another_provider_leaves_the_first_its_estimates(lab):
    imported(lab, "t.csv", "a.jpg,10,11", estimates="old=v")
    imported(lab, "t.csv", "a.jpg,12,15", estimates="new=v")
    assert lab.study.accuracy()["bias"].tolist() == [-1, 3]


def test_a_table_that_loses_the_studys_only_ages_is_refused(lab):
    imported(lab, "t.csv", "a.jpg,10,11")
    with pytest.raises(AuditError, match="only ages"):
        imported(lab, "t.csv", "a.jpg,12", header="file,v")
    assert lab.study.accuracy()["mae"].item() == 1


def test_a_retired_imports_ages_count_last(lab):
    imported(lab, "right.csv", "a.jpg,10,11")
    imported(lab, "wrong.csv", "a.jpg,30,31", "b.jpg,8,9", estimates="w=v")
    lab.study.retire("w")
    assert column(lab, "age") == {"a.jpg": 10, "b.jpg": 8}


@pytest.mark.parametrize("table_too", [False, True])
def test_renumbered_photos_keep_their_own_imported_estimates(lab, table_too):
    put(lab, a=0, b=1, c=2)
    labels = lab.table("ages.csv", "file,age", "a.jpg,5", "b.jpg,6", "c.jpg,7")
    lab.run(labels=labels)
    imported(lab, "t.csv", "a.jpg,15", "b.jpg,16", "c.jpg,17", header="file,v")
    put(lab, a=1, b=2, c=0)
    lab.run(labels=lab.table("ages.csv", "file,age", "a.jpg,6", "b.jpg,7", "c.jpg,5"))
    assert column(lab, "v.estimate") == {"a.jpg": 16, "b.jpg": 17, "c.jpg": 15}
    rows = ["a.jpg,16", "b.jpg,17", "c.jpg,14"] if table_too else ["a.jpg,14", "b.jpg,16", "c.jpg,17"]
    imported(lab, "t.csv", *rows, header="file,v")
    assert column(lab, "v.estimate") == {"a.jpg": 16, "b.jpg": 17, "c.jpg": 14}


def test_a_replaced_photo_has_no_imported_estimate_until_it_is_imported_again(lab):
    put(lab, a=0, b=1)
    imported(lab, "t.csv", "a.jpg,5,15", "b.jpg,6,16")
    lab.run()
    put(lab, a=9)
    assert counts(lab.run(), "ingest") == {"ok": 1, "missing": 1}
    assert column(lab, "v.estimate") == {"b.jpg": 16}
    imported(lab, "t.csv", "a.jpg,5,15", "b.jpg,6,16")
    assert column(lab, "v.estimate") == {"a.jpg": 15, "b.jpg": 16}


def test_files_of_one_size_and_time_that_swap_names_are_noticed(lab):
    for number in (1, 2):
        (lab.photos / f"{number}.pgm").write_bytes(b"P5 8 8 255\n" + bytes([number * 50]) * 64)
        os.utime(lab.photos / f"{number}.pgm", (0, 0))
    lab.run(lab.model(), labels=lab.table("ages.csv", "file,age", "1.pgm,5", "2.pgm,6"))
    first, second = column(lab, "guess.estimate").values()
    for old, new in [("1.pgm", "x"), ("2.pgm", "1.pgm"), ("x", "2.pgm")]:
        (lab.photos / old).rename(lab.photos / new)
    lab.run()
    assert (
        column(lab, "guess.estimate")
        == {"1.pgm": second, "2.pgm": first}
        != {"1.pgm": first, "2.pgm": second}
    )


def test_two_imports_that_name_different_copies_both_count(lab):
    put(lab, a=0, copy=0, b=1)
    lab.run(labels=lab.table("ages.csv", "file,age", "a.jpg,10", "copy.jpg,10", "b.jpg,12"))
    imported(lab, "x.csv", "a.jpg,11", "b.jpg,13", header="file,x", estimates="x")
    imported(lab, "y.csv", "copy.jpg,30", "b.jpg,13", header="file,y", estimates="y")
    assert lab.study.accuracy()[["n", "mae"]].to_numpy().tolist() == [[2, 1], [2, 10.5]]


@pytest.mark.parametrize("import_first", [False, True])
def test_rows_about_another_folder_are_not_joined(lab, import_first):
    put(lab, a=0)
    (lab.home / "val").mkdir()
    (lab.home / "val" / "a.jpg").write_bytes(jpeg(5))
    steps = [
        lambda: lab.run(labels=lab.table("ages.csv", "file,age", "a.jpg,5"), add=True),
        lambda: imported(lab, "val.csv", "val/a.jpg,30,31"),
    ]
    for step in reversed(steps) if import_first else steps:
        step()
    assert column(lab, "v.estimate") == {"val/a.jpg": 31}


def test_several_label_tables_are_all_read_and_remembered(lab):
    put(lab, a=0, b=1, c=2)
    first, second = (
        lab.table("1.csv", "file,age", "a.jpg,4", "c.jpg,5"),
        lab.table("2.csv", "file,age", "b.jpg,31", "c.jpg,6"),
    )
    assert (
        lab.command(
            "run", lab.photos, "--labels", first, "--labels", second, "--models", lab.models
        ).exit_code
        == 0
    )
    assert column(lab, "outcome") == {"a.jpg": "ok", "b.jpg": "ok", "c.jpg": "conflict"}
    lab.table("2.csv", "file,age", "b.jpg,32")
    assert lab.study.sources()["changed"].tolist() == [False, False, True]
    lab.run(photos=None)
    assert column(lab, "age") == {"a.jpg": 4, "b.jpg": 32, "c.jpg": 5}
    assert "labels in 2.csv differ" in lab.notes.text and "labels in 1.csv differ" not in lab.notes.text
    lab.study.withdraw("1.csv")
    lab.run(photos=None)
    assert column(lab, "age") == {"b.jpg": 32}


def test_check_fails_while_the_labels_differ_from_those_read(lab):
    put(lab, a=0)
    lab.run(lab.model(), labels=lab.table("ages.csv", "file,age", "a.jpg,5"))
    assert lab.study.check()["passed"].all()
    lab.table("ages.csv", "file,age", "a.jpg,6")
    assert lab.study.check().query("not passed")["check"].tolist() == ["labels_unchanged"]


def test_estimates_in_one_table_and_ages_in_another(lab):
    vendor = lab.table("vendor.csv", "image_path,age", "/a.jpg,17.5", "/b.jpg,21", "/c.jpg,15")
    truth = lab.table("truth.csv", "file,age", "a.jpg,16", "b.jpg,18", "c.jpg,15")
    assert lab.command("import", vendor, "--estimate", "age", "--labels", truth).exit_code == 0
    assert lab.study.accuracy()[["n", "mae"]].to_numpy().tolist() == [[3, 1.5]]


def test_months_are_noticed_when_the_ages_come_from_elsewhere(lab):
    truth = lab.table("truth.csv", "file,age", *(f"{n}.jpg,{n % 8 + 2}" for n in range(40)))
    vendor = lab.table("vendor.csv", "file,v", *(f"{n}.jpg,{(n % 8 + 2) * 12 + n % 5}" for n in range(40)))
    with pytest.raises(AuditError, match="does not hold ages in years"):
        lab.study.import_table(vendor, estimates="v", labels=truth)


def test_a_range_of_estimates_keeps_its_ends(lab):
    imported(lab, "t.csv", "a.jpg,10,8,14", header="file,age,lo,hi", estimates="aws=lo,hi")
    assert lab.study.cases("aws")[
        ["file", "estimate", "estimate_low", "estimate_high"]
    ].to_numpy().tolist() == [["a.jpg", 11, 8, 14]]


def test_data_frames_serve_as_labels_and_as_imports(lab):
    put(lab, a=0, b=1)
    lab.run(labels=pd.DataFrame({"file": ["a.jpg", "b.jpg"], "age": [5, 6]}))
    lab.run(photos=None)
    for rows in ({"file": ["a.jpg"], "v": [7]}, {"file": ["b.jpg"], "v": [9]}, {"file": ["a.jpg"], "v": [8]}):
        lab.study.import_table(pd.DataFrame(rows), estimates="v")
    assert column(lab, "age") == {"a.jpg": 5, "b.jpg": 6}
    assert column(lab, "v.estimate") == {"a.jpg": 8, "b.jpg": 9}


def test_withdrawing_leaves_no_row_or_value_in_the_file(lab):
    put(lab, a=0)
    lab.run(lab.model(), labels=lab.table("ages.csv", "file,age", "a.jpg,5"))
    before = lab.study.photos(), lab.study.status(), lab.study.versions()
    other = Lab(lab.home / "other")
    put(other, secretfile=7)
    lab.run(photos=other.photos, labels=other.table("x.csv", "file,age", "secretfile.jpg,9"), add=True)
    imported(lab, "t.csv", "a.jpg,6,7,secretvalue", "b.jpg,6,7,secretvalue", header="file,age,v,site")
    assert b"secretvalue" in lab.db.read_bytes()

    assert lab.command("sources", "--withdraw", "t.csv").exit_code == 0
    assert "Give the whole path" in lab.command("sources", "--withdraw", "photos").stderr
    lab.study.withdraw(other.photos)
    for old, new in zip(before, (lab.study.photos(), lab.study.status(), lab.study.versions()), strict=True):
        pd.testing.assert_frame_equal(old, new)
    assert b"secret" not in lab.db.read_bytes()
    with closing(sqlite3.connect(lab.db)) as db:
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        assert db.execute("SELECT count(*) FROM images").fetchone() == (1,)


def test_an_import_that_is_stopped_half_way_shows_nothing_and_leaves_nothing(lab, monkeypatch):
    imported(lab, "t.csv", "a.jpg,5,6")
    before = lab.study.photos()
    with monkeypatch.context() as patch, pytest.raises(JobStopped):
        patch.setattr(storing, "ROWS_AT_ONCE", 2)
        stops = iter([False, False, True])
        patch.setattr(jobs, "stop_asked", lambda *_: next(stops))
        imported(
            lab, "big.csv", *(f"{n}.jpg,5,6,{n}" for n in range(20)), header="file,age,w,lux", estimates="w"
        )
    pd.testing.assert_frame_equal(lab.study.photos(), before)
    imported(lab, "u.csv", "a.jpg,5,9", estimates="x=v")
    assert list(lab.study.photos()) == [*before, "x.outcome", "x.estimate"]
    with closing(sqlite3.connect(lab.db)) as db:
        assert db.execute("SELECT count(*) FROM results").fetchone() == (2,)


def test_a_copied_project_uses_its_own_labels_and_model(tmp_path):
    original = Lab(tmp_path / "a")
    put(original, a=0)
    source = "guess = lambda *_: {before}"
    original.run(
        original.model("11", source=source), labels=original.table("ages.csv", "file,age", "a.jpg,5")
    )
    copy = shutil.copytree(original.home, tmp_path / "b", symlinks=True)
    (copy / "ages.csv").write_text("file,age\na.jpg,6\n")
    (copy / "model.py").write_text(source.format(before="13"))
    study = Study.open(copy / "study.db")
    assert {"unchanged", "labels_unchanged"} <= set(study.check().query("not passed")["check"])
    study.run(options=original.options)
    assert (study.accuracy()["bias"].item(), original.study.accuracy()["bias"].item()) == (7, 6)
    assert study.photo("a.jpg").path == copy / "photos" / "a.jpg"


def test_a_study_moved_alone_ignores_its_new_neighbours(tmp_path):
    original, stranger = Lab(tmp_path / "a"), Lab(tmp_path / "b")
    put(original, a=0)
    put(stranger, a=5)
    original.run(labels=original.table("ages.csv", "file,age", "a.jpg,5"))
    stranger.table("ages.csv", "file,age", "a.jpg,40")
    shutil.move(original.db, stranger.db)
    stranger.run(photos=None)
    assert column(stranger, "age") == {"a.jpg": 5}


def test_the_report_gives_the_hash_of_the_labels_and_of_the_photos_that_are_there(lab):
    put(lab, a=0, b=1)
    labels = lab.table("ages.csv", "file,age", "a.jpg,5", "b.jpg,6")
    lab.run(lab.model(), labels=labels)
    (lab.photos / "b.jpg").unlink()
    lab.run()
    assert invoke("report", lab.home / "r.html", "--db", lab.db).exit_code == 0
    page = (lab.home / "r.html").read_text()
    photo_set = hashlib.sha256(f"{hashlib.sha256(jpeg(0)).hexdigest()}\n".encode()).hexdigest()
    assert f"1 image, SHA-256 {photo_set}" in page
    assert hashlib.sha256(labels.read_bytes()).hexdigest() in page


def test_withdrawing_also_clears_what_an_earlier_import_of_the_table_left_in_free_space(lab):
    imported(lab, "kept.csv", "a.jpg,6,7", header="file,age,v")
    for rows, estimate in [(600, 7), (50, 8)]:
        imported(lab, "t.csv", *(f"secret{row}.jpg,6,{estimate}" for row in range(rows)), header="file,age,v")
    lab.study.withdraw("t.csv")
    held = lab.db.read_bytes()  # A job's notes may name the first row, and they stay.
    assert not any(f"secret{row}.jpg".encode() in held for row in range(1, 600))
