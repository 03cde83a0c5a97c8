"""A correction counts everywhere, stays with its photo, and can be undone."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.lab import counts, jpeg

CHANGES = ["--age", "12", "--set", "label.hat=yes", "--set", "face.blur=0.9", "--reason", "I looked."]


@pytest.fixture
def lab(lab, in_process):
    for number in range(6):
        (lab.photos / f"{number}.jpg").write_bytes(jpeg(number))
    rows = (f"{number}.jpg,5,{'yes' if number > 3 else 'no'},{'ab'[number % 2]}" for number in range(6))
    lab.run(lab.model(), labels=lab.table("ages.csv", "file,age,hat,site", *rows))
    return lab


def facts(lab):
    with closing(sqlite3.connect(lab.db)) as db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute("SELECT * FROM photo_facts ORDER BY file")]


def tables(lab):
    commands = ["photos", "status", "accuracy --by age", "accuracy --by label.hat", "findings", "correct"]
    return [lab.rows(*command.split()) for command in commands], facts(lab)


def assert_corrected(lab, file):
    row = {row["file"]: row for row in lab.rows("photos")}[file]
    assert (row["age"], row["label.hat"], row["face.blur"]) == (12, True, pytest.approx(0.9))
    photo = lab.study.photo(file)
    assert (photo.age_low, photo.attributes["label.hat"], photo.attributes["face.blur"]) == (12, True, 0.9)
    assert lab.study.accuracy(ages=12)["mae"].tolist() == [pytest.approx(abs(row["guess.estimate"] - 12))]
    assert lab.study.accuracy(where="label.hat=yes")["n"].tolist() == [3]
    [fact] = [fact for fact in facts(lab) if fact["file"] == file]
    attributes = json.loads(fact["measures"]) | json.loads(fact["labels"])
    assert (fact["age_low"], attributes["hat"], attributes["face.blur"]) == (12, True, 0.9)
    assert [row["file"] for row in lab.rows("correct")] == [file] * 3


def test_it_counts_everywhere_and_undoing_restores_every_table(lab):
    before = tables(lab)
    assert lab.command("correct", "0.jpg", "--age", "11", "--reason", "A guess.").exit_code == 0
    assert lab.command("correct", "0.jpg", *CHANGES).exit_code == 0
    assert_corrected(lab, "0.jpg")
    assert lab.command("correct", "0.jpg", "--undo").exit_code == 0
    assert tables(lab) == before


def test_it_survives_a_rerun_measuring_again_and_a_rename(lab):
    lab.command("correct", "0.jpg", *CHANGES)
    lab.run(photos=None, remeasure=True)
    assert_corrected(lab, "0.jpg")
    (lab.photos / "0.jpg").rename(lab.photos / "new.jpg")
    labels = lab.home / "ages.csv"
    labels.write_text(labels.read_text().replace("0.jpg", "new.jpg"))
    lab.run(photos=None)
    assert_corrected(lab, "new.jpg")


def test_it_does_not_pass_to_another_photo_that_takes_the_name(lab):
    lab.command("correct", "0.jpg", *CHANGES)
    (lab.photos / "0.jpg").write_bytes(jpeg(77))
    lab.run(photos=None)
    assert lab.study.photo("0.jpg").age_low == 5
    assert lab.study.corrections().empty
    assert "no longer apply to 1 photo" in lab.command("correct").output


def test_it_settles_copies_that_disagree_on_the_age(lab):
    (lab.photos / "copy.jpg").write_bytes(jpeg(0))
    with (lab.home / "ages.csv").open("a") as labels:
        labels.write("copy.jpg,9,no,a\n")
    lab.run(photos=None)
    assert lab.study.accuracy()["n"].tolist() == [5]
    lab.study.correct("copy.jpg", age=9, reason="The register says so.")
    assert lab.study.accuracy(ages=9)["n"].tolist() == [1]


def test_it_survives_a_column_that_changes_its_kind(lab):
    lab.study.correct("0.jpg", values={"label.hat": True, "label.site": "c"}, reason="I looked.")
    rows = (f"{number}.jpg,5,{['cap', 'none'][number % 2]},{number}.5" for number in range(6))
    lab.run(labels=lab.table("ages.csv", "file,age,hat,site", *rows))
    photos = lab.study.photos().set_index("file")
    assert photos.loc["1.jpg", "label.hat"] == "none"
    assert float(photos.loc["1.jpg", "label.site"]) == 1.5
    assert photos.loc["0.jpg", "label.site"] == "c"


def test_imported_rows_with_no_file_stay_corrected_when_imported_again(lab):
    lab.db = lab.home / "imported.db"
    lab.command("import", lab.table("t.csv", "file,age,v,hat", "a,5,6,no", "b,?,7,yes"), "--estimate", "v")
    lab.study.correct("a", age="18 months", values={"label.hat": "yes"}, reason="The register says so.")
    lab.study.correct("b", age=7, reason="The register says so.")
    lab.command("import", lab.table("t.csv", "file,age,v,hat", "b,?,8,yes", "a,5,2,no"), "--estimate", "v")
    accuracy = lab.study.accuracy(where="label.hat=yes")
    assert accuracy[["n", "mae"]].to_numpy().tolist() == [[2, 0.75]]
    assert counts(lab.study.status(), "v") == {"ok": 2}


def test_one_of_a_photos_labelled_faces_is_corrected(lab):
    lab.db = lab.home / "boxed.db"
    rows = ["file,age,left,top,right,bottom", "0.jpg,5,0,0,60,60", "0.jpg,6,64,64,128,128"]
    lab.run(labels=lab.table("boxes.csv", *rows))
    boxes = lab.study.photos().query("file == '0.jpg'")["box"].tolist()
    refused = lab.command("correct", "0.jpg", "--age", "9", "--reason", "x")
    assert refused.exit_code == 2 and all(box in refused.stderr for box in boxes)
    lab.study.correct("0.jpg", age=9, box=boxes[1], reason="x")
    assert [fact["age_low"] for fact in facts(lab) if fact["file"] == "0.jpg"] == [5, 9]
    lab.study.undo_correction("0.jpg", box=boxes[1])
    assert [fact["age_low"] for fact in facts(lab) if fact["file"] == "0.jpg"] == [5, 6]


def test_bad_corrections_are_refused_and_change_nothing(lab):
    refusals = {
        "0.jpg --age -1": "not one age",
        "0.jpg --age 500": "not one age",
        "0.jpg --age 3-9": "not one age",
        "0.jpg --age nan": "not one age",
        "0.jpg --age 7 --set label.hat=maybe": "yes or no",
        "0.jpg --set face.blur=inf": "Give a number",
        "0.jpg --set label.hta=yes": "label.hat",
        "0.jpg --set label.site=": "label.site",
        "0.jpg --set label.hat": "ATTRIBUTE=VALUE",
        "0.jpg --set label.hat=yes --set label.hat=no": "two values",
        "0.jpg --set age=7": "--age",
        "0.jpg --age 7 --box 1,1,9,9": "box",
        "9.jpg --age 7": "9.jpg",
        "0.jpg": "Nothing to correct",
    }
    before = tables(lab)
    for arguments, message in refusals.items():
        done = lab.command("correct", *arguments.split(), "--reason", "x")
        assert (done.exit_code, message in done.stderr) == (2, True), (arguments, done.stderr)
    assert "needs a reason" in lab.command("correct", "0.jpg", "--age", "7").stderr
    assert "no correction" in lab.command("correct", "0.jpg", "--undo").stderr
    assert tables(lab) == before
