"""A study that lies in a new place tells the files that came with it from strangers of the same name."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ageaudit import Study

ESTIMATES = "file,age,e\na.jpg,5,6\nb.jpg,6,7\nc.jpg,7,8\n"


def forget_home(study):
    """Leave the study as the upgrade from format 1 does."""
    with closing(sqlite3.connect(study)) as db, db:
        db.execute("UPDATE state SET home = NULL")
        db.execute("UPDATE sources SET sha256 = NULL")


def folders_of_tables(study):
    return {Path(path).parent.name for path in Study.open(study).sources()["path"] if path.endswith(".csv")}


@pytest.fixture
def shared_photos(lab, in_process):
    """A study in `one` with its labels and its model, whose photos are in `../photos`."""
    (name,) = lab.draw(1)
    (lab.home / "one").mkdir()
    lab.db = lab.home / "one" / "study.db"
    model = lab.table("one/m.py", "guess = lambda *_: 11")
    lab.run(f"py:{model}:guess", labels=lab.table("one/labels.csv", "file,age", f"{name},5"))
    forget_home(lab.db)
    return name


def test_a_copy_of_an_old_study_uses_its_own_labels_and_model(lab, shared_photos):
    lab.db = shutil.copytree(lab.home / "one", lab.home / "two") / "study.db"
    lab.table("two/labels.csv", "file,age", f"{shared_photos},17")
    lab.table("two/m.py", "guess = lambda *_: 13")
    lab.run(photos=None)
    assert lab.study.accuracy()["bias"].item() == 13 - 17


def test_an_old_study_copied_without_its_model_ignores_a_namesake_of_its_labels(lab, shared_photos):
    (lab.home / "two").mkdir()
    lab.table("two/labels.csv", "file,age", f"{shared_photos},17")
    assert folders_of_tables(shutil.copy(lab.db, lab.home / "two")) == {"one"}


@pytest.mark.parametrize("name_of_copy", ["study.db", "build.db"])
@pytest.mark.parametrize(
    ("photos", "labels", "imported"),
    [
        ("one/photos", "one/labels.csv", "one/vendor.csv"),
        ("one/photos", "one/labels.csv", "vendor.csv"),
        ("one/photos", "labels.csv", "vendor.csv"),
        ("one/data/photos", "one/data/labels.csv", "one/data/vendor.csv"),
    ],
)
def test_an_old_study_in_a_checkout_without_its_imports_uses_that_checkout(
    lab, in_process, name_of_copy, photos, labels, imported
):
    (name,) = lab.draw(1)
    lab.photos = shutil.copytree(lab.photos, lab.home / photos)
    lab.db = lab.home / "one" / "study.db"
    model = lab.table("one/m.py", "guess = lambda *_: 11")
    lab.run(f"py:{model}:guess", labels=lab.table(labels, "file,age", f"{name},5"))
    lab.study.import_table(lab.table(imported, "file,vendor", f"{name},6"), estimates="vendor")
    forget_home(lab.db)

    checkout = lab.home / "builds" / "two"
    shutil.copytree(lab.home / "one", checkout, ignore=shutil.ignore_patterns("vendor.csv"))
    lab.db = (checkout / "study.db").rename(checkout / name_of_copy)
    lab.table("builds/two/m.py", "guess = lambda *_: 13")
    lab.run(photos=None)
    assert lab.study.accuracy(provider="guess")["bias"].item() == 13 - 5


@pytest.mark.parametrize("carry", [shutil.copytree, shutil.move])
@pytest.mark.parametrize("name_of_copy", ["study.db", "build.db"])
@pytest.mark.parametrize("inputs", [".", "audit"])
def test_an_old_study_in_a_subfolder_follows_its_project(lab, in_process, carry, name_of_copy, inputs):
    (name,) = lab.draw(1)
    lab.photos = shutil.copytree(lab.photos, lab.home / "one" / "photos")
    (lab.home / "one" / "audit").mkdir()
    lab.db = lab.home / "one" / "audit" / "study.db"
    model = lab.table(f"one/{inputs}/m.py", "guess = lambda *_: 11")
    lab.run(f"py:{model}:guess", labels=lab.table(f"one/{inputs}/labels.csv", "file,age", f"{name},5"))
    forget_home(lab.db)

    project = Path(carry(lab.home / "one", lab.home / "builds" / "two"))
    lab.db = (project / "audit" / "study.db").rename(project / "audit" / name_of_copy)
    lab.table(f"builds/two/{inputs}/labels.csv", "file,age", f"{name},17")
    lab.table(f"builds/two/{inputs}/m.py", "guess = lambda *_: 13")
    lab.run(photos=None)
    assert lab.study.accuracy()["bias"].item() == 13 - 17
    assert lab.study.sources().query("kind == 'folder'")["path"].item() == str(project / "photos")


def test_an_old_study_in_a_subfolder_keeps_the_photos_of_another_project(lab, in_process):
    lab.draw(1)
    shutil.copytree(lab.photos, lab.home / "two" / "photos")
    lab.photos = shutil.copytree(lab.photos, lab.home / "one" / "photos")
    (lab.home / "two" / "audit").mkdir()
    lab.db = lab.home / "two" / "audit" / "study.db"
    lab.run()
    forget_home(lab.db)
    assert lab.study.sources().query("kind == 'folder'")["path"].item() == str(lab.photos)


def test_an_old_study_that_has_not_moved_ignores_a_copy_of_its_photos(lab, in_process):
    lab.draw(1)
    lab.photos = shutil.copytree(lab.photos, lab.home / "data" / "photos")
    lab.run()
    forget_home(lab.db)
    assert lab.study.sources().query("kind == 'folder'")["path"].item() == str(lab.photos)


@pytest.mark.parametrize("records_home", [True, False])
@pytest.mark.parametrize("carry", [shutil.copy, shutil.move])
@pytest.mark.parametrize(
    ("neighbour", "used"),
    [
        ("file,age,e\na.jpg,40,41\nb.jpg,50,51\n", "one"),
        (ESTIMATES, "two"),
        (ESTIMATES.replace("7,8", "7,9"), "two"),
    ],
    ids=["stranger", "copy", "corrected copy"],
)
def test_a_study_of_imports_follows_only_copies_of_its_tables(tmp_path, records_home, carry, neighbour, used):
    for folder, text in {"one": ESTIMATES, "two": neighbour}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.csv").write_text(text)
    study = tmp_path / "one" / "study.db"
    Study.open(study).import_table(tmp_path / "one" / "a.csv", estimates="e")
    if not records_home:
        forget_home(study)
    assert folders_of_tables(carry(study, tmp_path / "two")) == {used}
