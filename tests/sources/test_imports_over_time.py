"""Imports that meet renumbered photos, reused file names, and each other."""

import json

import openpyxl
import pandas as pd
import pytest

from ageaudit.engine.ingest.options import LabelOptions
from tests.support.lab import counts, jpeg

pytestmark = pytest.mark.usefixtures("in_process")


def mae(lab):
    return {row["provider"]: (row["n"], row["mae"]) for row in lab.study.accuracy().to_dict("records")}


def swap(lab, first, second):
    one, other = (lab.photos / first).read_bytes(), (lab.photos / second).read_bytes()
    (lab.photos / first).write_bytes(other)
    (lab.photos / second).write_bytes(one)


def label(lab, names, extra=""):
    """The names get the ages 5, 6 and so on."""
    head = "file,age" + (",x_min,y_min,x_max,y_max" if extra else "")
    return lab.table("labels.csv", head, *(f"{name},{5 + place}{extra}" for place, name in enumerate(names)))


@pytest.fixture
def names(lab):
    names = [f"{number}.jpg" for number in range(4)]
    for drawn, name in zip(lab.draw(4), names, strict=True):
        (lab.photos / drawn).rename(lab.photos / name)
    lab.run(labels=label(lab, names))
    return names


def respond(lab, names, adult=32):
    folder = lab.home / "responses"
    folder.mkdir(exist_ok=True)
    for file in folder.iterdir():
        file.unlink()
    large = {"Left": 0, "Top": 0, "Width": 0.6, "Height": 0.6}
    small = {"Left": 0.75, "Top": 0.75, "Width": 0.2, "Height": 0.2}
    faces = [
        {"BoundingBox": box, "AgeRange": {"Low": age - 2, "High": age + 2}, "Confidence": 99}
        for box, age in ((large, adult), (small, 6))
    ]
    for name in names:
        (folder / f"{name}.json").write_text(json.dumps({"FaceDetails": faces}))
    return lab.study.import_responses(folder, service="aws")


def test_an_import_that_comes_before_the_run_which_sees_a_renumbering(lab, names):
    swap(lab, names[0], names[3])
    renumbered = [names[3], *names[1:3], names[0]]
    label(lab, renumbered)
    table = lab.table("v.csv", "file,v", *(f"{name},{5 + place}" for place, name in enumerate(renumbered)))
    lab.study.import_table(table, estimates="v")
    assert mae(lab) == {"v": (4, 0)}
    lab.run()
    assert mae(lab) == {"v": (4, 0)}


def test_a_second_column_of_an_unchanged_table_stays_with_the_same_photos(lab, names):
    table = lab.table("v.csv", "file,a,b", *(f"{name},{5 + n},{5 + n}" for n, name in enumerate(names)))
    lab.study.import_table(table, estimates="a")
    swap(lab, names[0], names[3])
    lab.run(labels=label(lab, [names[3], *names[1:3], names[0]]))
    lab.study.import_table(table, estimates="b")
    assert mae(lab) == {"a": (4, 0), "b": (4, 0)}
    assert "label.b" not in set(lab.study.attributes()["attribute"])


def test_a_further_part_about_an_edited_photo_does_not_contradict_the_first(lab, names):
    lab.study.import_table(lab.table("1.csv", "file,v", "0.jpg,9", "1.jpg,6"), estimates="v")
    (lab.photos / "0.jpg").write_bytes(jpeg(50))
    lab.run()
    lab.study.import_table(lab.table("2.csv", "file,v", "0.jpg,5"), estimates="v")
    assert mae(lab) == {"v": (2, 0)}


def test_a_name_that_a_renamed_photo_left_means_the_new_file_there(lab, names):
    (lab.photos / "0.jpg").rename(lab.photos / "x.jpg")
    lab.run(labels=label(lab, ["x.jpg", *names[1:]]))
    (lab.photos / "0.jpg").write_bytes(jpeg(50))
    lab.study.import_table(lab.table("v.csv", "file,v", "0.jpg,9", "x.jpg,5"), estimates="v")
    lab.run(labels=label(lab, ["x.jpg", *names[1:], "0.jpg"]))
    assert mae(lab) == {"v": (2, 0)}


def test_a_column_added_to_a_table_that_kept_its_old_names(lab, names):
    lines = [f"{name},{20 + 3 * n}" for n, name in enumerate(names)]
    lab.study.import_table(lab.table("v.csv", "file,a", *lines), estimates="a")
    swap(lab, names[0], names[3])
    lab.run(labels=label(lab, [names[3], *names[1:3], names[0]]))
    table = lab.table("v.csv", "file,a,b", *(f"{line},{5 + n}" for n, line in enumerate(lines)))
    lab.study.import_table(table, estimates="b")
    assert mae(lab)["b"] == (4, 0)


def test_a_second_vendor_s_table_without_ages_leaves_the_first_its_ages(lab):
    lab.study.import_table(lab.table("out.csv", "file,age,e", "1,5,6", "2,6,7", "3,7,17"), estimates="a=e")
    lab.study.import_table(lab.table("out.csv", "file,e", "3,9"), estimates="b=e")
    assert mae(lab) == {"a": (3, 4), "b": (1, 2)}


def test_one_changed_response_costs_no_other_its_place(lab, names):
    respond(lab, names)
    status = respond(lab, names[3:], adult=40)
    assert counts(status, "aws") == counts(status, "aws@1") == {"ok": 4}
    assert lab.study.cases("aws")["estimate"].tolist() == [32, 32, 32, 40]


def test_a_correction_stays_listed_after_its_photo_is_deleted_and_a_lapse_is_told(lab, names):
    lab.study.import_table(lab.table("v.csv", "file,v", "0.jpg,15", "1.jpg,6"), estimates="v")
    for name in names[::2]:
        lab.study.correct(name, age=15, reason="birth certificate")
    (lab.photos / "0.jpg").unlink()
    (lab.photos / "2.jpg").write_bytes(jpeg(50))
    lab.run()
    assert "such as 2.jpg, no longer apply" in lab.notes.text
    assert lab.study.corrections()["file"].tolist() == ["0.jpg"] and mae(lab) == {"v": (2, 0)}
    lab.study.undo_correction("0.jpg")
    assert mae(lab) == {"v": (2, 5)}


def test_a_data_frame_of_labels_takes_the_place_of_a_remembered_layout(lab):
    names = lab.draw(2)
    lab.study.run(lab.photos, label_options=LabelOptions(layout="fgnet"), options=lab.options)
    lab.run(labels=pd.DataFrame({"file": names, "age": [15, 16]}))
    assert lab.study.photos()["age"].tolist() == [15, 16]


def test_one_file_name_used_for_two_vendors_costs_the_first_no_row(lab):
    lab.study.import_table(lab.table("out.csv", "file,age,e", "1,5,6", "2,6,7", "3,7,17"), estimates="a=e")
    lab.study.import_table(lab.table("out.csv", "file,age,e", "1,5,7", "2,6,8"), estimates="b=e")
    assert mae(lab) == {"a": (3, 4), "b": (2, 2)}
    lab.study.retire("a")
    assert len(lab.study.photos()) == 2


def test_each_sheet_is_a_table_of_its_own(lab):
    workbook = openpyxl.Workbook()
    for start, title in ((0, "A"), (3, "B")):
        sheet = workbook.create_sheet(title)
        for row in (["file", "age", "e"], *([f"{start + n}.jpg", 5 + n, 6 + n] for n in range(3))):
            sheet.append(row)
    workbook.save(lab.home / "t.xlsx")
    for title in "ABA":
        lab.study.import_table(lab.home / "t.xlsx", estimates="e", label_options=LabelOptions(sheet=title))
    assert mae(lab) == {"e": (6, 1)}


def test_a_row_with_no_file_does_not_keep_the_next_vendor_from_the_photos(lab, names):
    for vendor in "ab":
        rows = (f"x/{name},{5 + place},9" for place, name in enumerate([*names, "9.jpg"]))
        status = lab.study.import_table(
            lab.table(f"{vendor}.csv", "file,age,e", *rows), estimates=f"{vendor}=e"
        )
    assert counts(status, "ingest") == counts(status, "a") == counts(status, "b") == {"ok": 5}


def test_responses_that_came_through_one_folder_in_batches_all_stay(lab, names):
    respond(lab, names[:3])
    assert counts(respond(lab, names[2:]), "aws") == {"ok": 4}


def test_a_response_about_the_largest_face_is_not_given_to_a_box_that_came_later(lab, names):
    respond(lab, names)
    status = lab.run(labels=label(lab, names, ",96,96,122,122"))
    assert counts(status, "aws") == {"pending": 4}
    respond(lab, names)
    assert lab.study.cases("aws")["estimate"].tolist() == [6] * 4


def failed_checks(lab, provider):
    return lab.study.check(provider=provider).query("not passed")["check"].tolist()


def test_a_photo_that_only_a_vendor_names_is_not_lost_but_a_deleted_one_is(lab, names):
    lab.run(lab.model())
    rows = (f"{name},{5 + place},9" for place, name in enumerate([*names, "9.jpg"]))
    lab.study.import_table(lab.table("v.csv", "file,age,v", *rows), estimates="v")
    assert failed_checks(lab, "guess") == []
    (lab.photos / names[0]).unlink()
    lab.run()
    assert failed_checks(lab, "guess") == ["lost_photos"]
    assert lab.study.exclude_lost(reason="gone") == [names[0]]
    assert failed_checks(lab, "guess") == []


def test_check_fails_while_the_labels_of_an_import_have_changed(lab):
    table, files = lab.table("v.csv", "file,v", "a.jpg,5", "b.jpg,6"), ["a.jpg", "b.jpg"]
    lab.study.import_table(table, estimates="v", labels=label(lab, files))
    labels = label(lab, files[::-1])
    assert failed_checks(lab, "v") == ["labels_unchanged"]
    lab.study.import_table(table, estimates="v", labels=labels)
    assert failed_checks(lab, "v") == []
