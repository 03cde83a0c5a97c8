"""Label files and names as their authors published them."""

import pytest

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.folder import scan
from ageaudit.engine.ingest.labels import label_folder, read_labels
from ageaudit.engine.ingest.options import LabelOptions


def unaided(folder):
    return label_folder(folder, [found.file for found in scan(folder)], None, LabelOptions())


@pytest.mark.parametrize(
    ("name", "outcomes", "subjects", "attributes"),
    [
        ("fgnet", {"ok": 495}, 41, []),
        ("utkface", {"ok": 518}, 0, ["gender", "race"]),
        ("london", {"ok": 64, "unlabelled": 4}, 34, ["gender", "ethnicity", "expression"]),
        ("fairface", {"ok": 600}, 0, ["gender", "race", "service_test"]),
    ],
)
def test_folders_need_no_flag(data, name, outcomes, subjects, attributes):
    labels = unaided(data / name)
    assert labels.rows["outcome"].value_counts().to_dict() == outcomes
    assert labels.rows["subject"].nunique() == subjects
    assert labels.attributes.columns.tolist() == [f"label.{name}" for name in attributes]


def test_utkface_names_that_lack_a_code_keep_their_age(data):
    labels = unaided(data / "utkface")
    assert labels.rows["age_low"][labels.attributes.isna().any(axis=1)].tolist() == [61, 61]


def test_appa_real(data):
    labels = read_labels(data / "labels/appa_real_gt_avg.csv", LabelOptions())
    assert labels.rows["age_low"][:3].tolist() == [19, 76, 40]
    assert labels.attributes.columns.tolist() == ["label.num_ratings"]


def test_agedb_gives_the_same_from_its_table_and_its_names(data, tmp_path):
    labels = read_labels(data / "labels/agedb_index.csv", LabelOptions())
    from_names = label_folder(tmp_path, labels.rows["file"].tolist(), None, LabelOptions())
    columns = ["file", "subject", "age_low"]
    assert labels.rows[columns].equals(from_names.rows[columns])
    assert labels.attributes.columns.tolist() == ["label.sex"]


def test_adience(data):
    path = data / "labels/adience_fold_0.txt"
    labels = read_labels(path, LabelOptions())
    listed = {}
    for line in path.read_text().splitlines()[1:]:
        _, image, _, age, *_ = line.split("\t")
        listed.setdefault(image, set()).add(age)
    conflicts = {image for image, ages in listed.items() if len(ages - {"None"}) > 1}
    assert set(labels.rows["file"]) == set(listed)
    assert set(labels.rows["file"][labels.rows["outcome"] == "conflict"]) == conflicts
    assert labels.notes[1].startswith("Subjects from 'face_id'")


def test_fairface_after_a_spreadsheet(data):
    with pytest.raises(AuditError, match="'9-Mar': a spreadsheet has turned a range"):
        read_labels(data / "labels/fairface_after_excel.csv", LabelOptions())


@pytest.mark.parametrize(("column", "mae"), [("pred_coral", 3.4151), ("pred_ordinal", 3.5577)])
def test_the_afad_predictions(data, column, mae):
    labels = read_labels(data / "predictions/afad_test_predictions.csv", LabelOptions(), estimates=[column])
    assert (labels.estimates[column] - labels.rows["age_low"]).abs().mean() == pytest.approx(mae, abs=5e-5)
    assert labels.attributes.columns.tolist() == ["label.gender"]
