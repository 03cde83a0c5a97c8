"""Who is a subject, and what could name someone. The names here belong to nobody."""

import pandas as pd
import pytest

from ageaudit.engine.errors import AuditError

CALL_SIGNS = ["Alfa Kilo", "Bravo Kilo", "Delta Zulu", "Echo Zulu", "Golf Tango", "Hotel Tango"]
GIVEN_NAMES = ["Anna", "ben", "Chloe", "David", "Fatima", "Giuseppe"]


def table(**columns):
    """Sixty rows, over which each column's values repeat."""
    filled = {name: (list(values) * 60)[:60] for name, values in columns.items()}
    return pd.DataFrame({"file": [f"{n}.jpg" for n in range(60)], "age": 9} | filled).to_csv(index=False)


@pytest.mark.parametrize("asked_for", [False, True])
@pytest.mark.parametrize(
    "header", ["Student name", "Pupil", "Full name", "Surname", "childName", "Name of child", "Name in photo"]
)
def test_the_names_of_those_pictured_are_subjects(read, header, asked_for):
    labels = read(table(**{header: CALL_SIGNS}), categories=(header,) if asked_for else ())
    assert labels.rows["subject"][:6].tolist() == CALL_SIGNS
    assert labels.attributes.columns.empty


def test_the_parts_of_a_name_make_one_subject(read):
    labels = read(table(first_name=["Alfa", "Bravo", "Echo"], last_name=["Kilo", "Zulu"]))
    assert labels.rows["subject"].nunique() == 6
    assert labels.attributes.columns.empty


@pytest.mark.parametrize("asked_for", [False, True])
@pytest.mark.parametrize(
    ("header", "names"),
    [
        *(
            (header, CALL_SIGNS)
            for header in ("Photographer", "Taken by", "Photo credit", "Mother's name", "Pupil")
        ),
        *((header, GIVEN_NAMES) for header in ("Alumno", "Photo of", "Model", "label")),
    ],
)
def test_other_names_are_never_attributes(read, header, names, asked_for):
    labels = read(table(subject=range(12), **{header: names}), categories=(header,) if asked_for else ())
    assert labels.rows["subject"].nunique() == 12
    assert labels.attributes.columns.empty


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Alumno", CALL_SIGNS),
        ("Notes", ["", "", "wriggled", ""]),
        ("Context", ["came with the older sister of Alfa", "indoors"]),
        ("scanned_from", ["album_of_alfa.jpg", "album_of_echo.jpg"]),
        ("Contact", ["a@example.org", "b@example.org"]),
        ("Handle", [f"user{n}" for n in range(8)] + [""] * 52),
    ],
)
def test_free_text_is_left_out_unless_asked_for(read, header, cells):
    text = table(subject=range(12), **{header: cells})
    assert read(text).attributes.columns.empty
    assert len(read(text, categories=(header,)).attributes.columns) == 1


def test_things_with_names_and_ids_are_not_people(read):
    kept = {
        "site_name": ["Santa Clara", "Victoria Park"],
        "Ethnicity (stated)": ["East Asian", "Native Hawaiian or Other Pacific Islander"],
        "iris": ["Brown", "Green", "Hazel"],
        "student": ["yes", "no"],
        "child": [0, 1],
        "subject_gender": ["f", "m"],
        "face_num": [1, 2],
        "rater": ["R1", "R2"],
    }
    labels = read(table(site_id=range(6), camera_id=range(4), photographer_id=range(5), **kept))
    assert labels.rows["subject"].isna().all()
    assert len(labels.attributes.columns) == len(kept)
    assert not any("person" in note or "people" in note for note in labels.notes)


@pytest.mark.parametrize("header", ["id_num", "Target ID", "studentid", "Pupil No.", "patient_code"])
def test_a_repeating_id_of_people_is_the_subject(read, header):
    text = table(**{header: range(2**60, 2**60 + 20)})
    assert read(text).rows["subject"].nunique() == 20
    assert read(text, subject_column="none").rows["subject"].isna().all()


@pytest.mark.parametrize(
    ("header", "cells"), [("case_id", range(6)), ("Alumno", GIVEN_NAMES), ("patient", ["case", "control"])]
)
def test_a_column_that_may_be_people_is_a_question(read, header, cells):
    text = table(**{header: cells})
    with pytest.raises(AuditError, match=f"--subject-column '{header}'.*--subject-column none"):
        read(text)
    assert read(text, subject_column=header).rows["subject"].nunique() == len(cells)
    assert read(text, subject_column="none").attributes.columns.empty


@pytest.mark.parametrize("columns", [{"case_id": range(60)}, {"case_id": range(5), "sex": ["f", "m"]}])
def test_an_id_that_cannot_be_people_is_no_question(read, columns):
    assert read(table(**columns)).rows["subject"].isna().all()


def test_an_id_that_counts_the_faces_in_each_photo_is_no_subject(read):
    lines = ["a.jpg,0,5,0,0,9,9", "a.jpg,1,6,20,0,29,9", "b.jpg,0,7,0,0,9,9"]
    assert read("\n".join(["file,face_id,age,x1,y1,x2,y2", *lines])).rows["subject"].isna().all()
