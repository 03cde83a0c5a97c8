"""Sequences of moves, renames, additions and imports that must not mix photos up."""

import shutil

import pytest

from ageaudit.db import jobs
from ageaudit.engine.errors import AuditError, JobStopped
from tests.support.lab import counts, jpeg


def fill(folder, seeds, age=5):
    (folder / str(age)).mkdir(parents=True)
    for number, seed in enumerate(seeds):
        (folder / str(age) / f"{number}.jpg").write_bytes(jpeg(seed))
    (folder / "labels.csv").write_text(
        "file,age\n" + "".join(f"{age}/{n}.jpg,{age}\n" for n in range(len(seeds)))
    )
    return folder


def outcomes(lab):
    return lab.study.photos().set_index("file")["outcome"].to_dict()


@pytest.mark.parametrize("import_first", [False, True])
def test_two_folders_with_the_same_names_stay_apart(lab, import_first):
    fill(lab.photos, [0, 1])
    batch = fill(lab.home / "batch", [2, 3])
    table = lab.table("t.csv", "file,age,v", "photos/5/0.jpg,5,1", "batch/5/0.jpg,5,2", "batch/5/1.jpg,5,3")
    if import_first:
        lab.study.import_table(table, estimates="v")
    lab.run()
    lab.run(photos=batch, add=True)
    if not import_first:
        lab.study.import_table(table, estimates="v")
    estimates = lab.study.photos().set_index("file")["v.estimate"].dropna().to_dict()
    assert estimates == {"5/0.jpg": 1, "batch:5/0.jpg": 2, "batch:5/1.jpg": 3}

    for typed in ("batch/5/0.jpg", "batch:5/0.jpg", str(batch / "5" / "0.jpg")):
        assert lab.study.exclude(typed, reason="withdrawn") == "batch:5/0.jpg"
    with pytest.raises(AuditError, match="not one of the study's"):
        lab.study.exclude(str(fill(lab.home / "stranger", [9]) / "5" / "0.jpg"), reason="x")

    lab.run(photos=batch.rename(lab.home / "moved"), add=True)
    assert counts(lab.run(photos=None), "ingest") == {"ok": 3, "excluded": 1}


def test_part_of_the_folder_or_other_photos_in_its_place_are_refused(lab):
    fill(lab.photos, range(4))
    lab.run()
    with pytest.raises(AuditError, match="only about 1 of the 4"):
        lab.run(photos=fill(lab.home / "overlap", [0, 50]))
    shutil.rmtree(lab.photos)
    with pytest.raises(AuditError, match="is gone"):
        lab.run(photos=None)
    with pytest.raises(AuditError, match="shares no photo"):
        lab.run(photos=fill(lab.photos, [7, 8]))
    assert counts(lab.study.status(), "ingest") == {"ok": 4}


def test_imported_estimates_follow_a_rename_and_survive_a_duplicate(lab):
    for name, seed in {"001A05": 0, "002A05": 1, "003A05": 1, "004A05": 2}.items():
        (lab.photos / f"{name}.JPG").write_bytes(jpeg(seed))
    lab.run()
    table = lab.table("t.csv", "file,v", "001A05.JPG,16", "003A05.JPG,7", "004A05.JPG,9")
    lab.study.import_table(table, estimates="v")
    (lab.photos / "001A05.JPG").rename(lab.photos / "001A15.JPG")
    (lab.photos / "004A05.JPG").unlink()
    expected = {"001A15.JPG": "ok", "002A05.JPG": "duplicate", "003A05.JPG": "ok", "004A05.JPG": "missing"}
    for step in (lab.run, lambda: lab.study.import_table(table, estimates="v")):
        assert counts(step(), "v") == {"ok": 2}
        assert outcomes(lab) == expected
        assert lab.study.accuracy()["mae"].item() == 1.5


def test_named_columns_hold_for_a_new_table_until_they_are_forgotten(lab):
    fill(lab.photos, [0])
    run = ["run", lab.photos, "--models", lab.models, "--labels"]
    lab.command(*run, lab.table("1.csv", "file,age,verified", "5/0.jpg,15,5"), "--age-column", "verified")
    lab.command(*run, lab.table("2.csv", "file,age,verified", "5/0.jpg,15,6"))
    assert lab.study.photos()["age"].item() == 6
    refusal = lab.command(*run, lab.table("3.csv", "file,age", "5/0.jpg,7"))
    assert (refusal.exit_code, "remembers --age-column" in refusal.stderr) == (2, True)
    lab.command(*run, lab.home / "3.csv", "--age-column", "")
    assert lab.study.photos()["age"].item() == 7


def test_a_copied_case_reads_its_own_labels(lab):
    fill(lab.home / "case" / "photos", [0])
    lab.run(photos=lab.home / "case" / "photos", labels=lab.table("case/ages.csv", "file,age", "5/0.jpg,5"))
    shutil.copytree(lab.home / "case", lab.home / "copy")
    lab.table("copy/ages.csv", "file,age", "5/0.jpg,6")
    lab.run(photos=lab.home / "copy" / "photos")
    assert lab.study.photos()["age"].item() == 6


def test_check_fails_after_a_stop_during_ingest(lab, monkeypatch):
    lab.draw(2)
    lab.run(lab.model())
    (lab.photos / "009A05.JPG").write_bytes(jpeg(9))
    with monkeypatch.context() as patch, pytest.raises(JobStopped):
        patch.setattr(jobs, "stop_asked", lambda *_: True)
        lab.run()
    assert lab.command("check").exit_code == 1
    assert counts(lab.run(), "ingest") == {"ok": 3}
    assert lab.command("check").exit_code == 0


def test_an_exclusion_stays_with_its_image_when_names_are_swapped(lab):
    fill(lab.photos, [0, 1])
    lab.run()
    lab.study.exclude("5/0.jpg", reason="withdrawn")
    for number in (0, 1):
        (lab.photos / "5" / f"{number}.jpg").write_bytes(jpeg(1 - number))
    lab.run()
    assert outcomes(lab) == {"5/0.jpg": "ok", "5/1.jpg": "excluded"}
    with pytest.raises(AuditError, match="not excluded"):
        lab.study.undo_exclusion("5/0.jpg")


def test_the_latest_import_counts_also_when_it_is_a_repeat(lab):
    for name, age in [("a.csv", 4), ("b.csv", 5), ("a.csv", 6)]:
        lab.study.import_table(lab.table(name, "file,age,v", f"x.jpg,{age},9"), estimates="v")
    assert lab.study.photos()["age"].item() == 6
