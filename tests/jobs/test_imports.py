"""Importing estimates, alone and joined to photos."""

import pandas as pd
import pytest

from ageaudit.engine.errors import AuditError
from tests.support.lab import Lab, counts, jpeg


def test_the_afad_predictions_give_their_authors_maes(lab, data):
    table = data / "predictions" / "afad_test_predictions.csv"
    result = lab.command("import", table, "--estimate", "pred_coral", "--estimate", "pred_ordinal")
    assert result.exit_code == 0
    maes = {row["provider"]: round(row["mae"], 4) for row in lab.rows("accuracy")}
    assert maes == {"pred_coral": 3.4151, "pred_ordinal": 3.5577}


def test_photos_and_a_table_join_in_either_order(tmp_path):
    first, second = Lab(tmp_path / "first"), Lab(tmp_path / "second")
    rows = [
        "file,age,vendor,site",
        r"D:\case\001a05.jpg,5,6,x",
        r"D:\case\001a06.jpg,6,,y",
        r"D:\case\far.jpg,9,8,y",
    ]
    for lab in (first, second):
        lab.draw(3)
    first.study.import_table(first.table("t.csv", *rows), estimates="vendor")
    first.run()
    second.run()
    second.study.import_table(second.table("t.csv", *rows), estimates="vendor", watcher=second.notes)

    pd.testing.assert_frame_equal(first.study.photos(), second.study.photos())
    assert "2 of 3 imported rows matched" in first.notes.text
    assert "2 of 3 rows matched" in second.notes.text
    for status in (first.study.status(), second.study.status()):
        assert counts(status, "measure") == {"ok": 3, "no_file": 1}
        assert counts(status, "vendor") == {"ok": 2, "no_face": 1, "pending": 1}


def test_photos_take_their_ages_from_an_imported_table(lab):
    (lab.photos / "holiday.jpg").write_bytes(jpeg(0))
    lab.study.import_table(lab.table("t.csv", "file,age,vendor", "holiday.jpg,4,6"), estimates="vendor")
    assert counts(lab.run(), "measure") == {"ok": 1}
    assert lab.study.accuracy()["mae"].item() == 2


def test_more_rows_extend_a_provider_and_other_estimates_start_a_version(lab):
    study = lab.study
    study.import_table(lab.table("1.csv", "file,age,v", "a.jpg,4,6"), estimates="v")
    study.import_table(lab.table("2.csv", "file,age,v", "b.jpg,4,8"), estimates="v")
    study.import_table(lab.home / "2.csv", estimates="v")
    assert counts(study.status(), "v") == {"ok": 2}

    study.import_table(lab.table("3.csv", "file,new", "a.jpg,4", "b.jpg,5"), estimates="v=new")
    assert study.accuracy(provider=["v@1", "v"])["mae"].tolist() == [3, 0.5]


def test_a_corrected_age_counts_and_a_disagreement_is_told(lab):
    lab.study.import_table(lab.table("1.csv", "file,age,v", "a.jpg,4,6"), estimates="v")
    lab.study.import_table(lab.table("1.csv", "file,age,v", "a.jpg,5,6"), estimates="v", watcher=lab.notes)
    assert "different ages" not in lab.notes.text
    lab.study.import_table(lab.table("2.csv", "file,age,w", "a.jpg,6,6"), estimates="w", watcher=lab.notes)
    assert "different ages for 1 photo" in lab.notes.text
    assert lab.study.accuracy()["mae"].tolist() == [0, 0]


def test_a_refused_import_changes_nothing(lab):
    lab.draw(1)
    lab.run(lab.model())
    before = lab.study.photos()
    with pytest.raises(AuditError, match="already has a live provider"):
        lab.study.import_table(
            lab.table("t.csv", "file,age,v,guess", "x.jpg,4,6,6"), estimates=["v", "guess"]
        )
    with pytest.raises(AuditError, match="none of its files"):
        lab.study.import_table(lab.table("t.csv", "file,v", "x.jpg,6"), estimates="v")
    pd.testing.assert_frame_equal(lab.study.photos(), before)


def test_rows_that_name_no_file_can_be_numbered(lab):
    table = lab.table("anonymous.csv", "age,v", "4,6", "", "4,6", "9,8")
    assert "--file-column '#'" in lab.command("import", table, "--estimate", "v").stderr
    assert lab.command("import", table, "--estimate", "v", "--file-column", "#").exit_code == 0
    assert lab.study.accuracy()[["n", "mae"]].to_numpy().tolist() == [[3, 5 / 3]]
    assert len(lab.study.photos()) == 3


def test_an_imported_provider_cannot_be_asked_again(lab):
    [name] = lab.draw(1)
    lab.run()
    lab.study.import_table(lab.table("t.csv", "file,age,vendor", f"{name},5,6"), estimates="vendor")
    for command in ("run", "stress"):
        done = lab.command(command, "--provider", "vendor")
        assert done.exit_code == 2
        assert "were imported, so it cannot be asked again" in done.stderr
