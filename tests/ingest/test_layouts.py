from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.labels import label_folder
from ageaudit.engine.ingest.layouts import LAYOUTS
from ageaudit.engine.ingest.options import LAYOUT_NAMES, LabelOptions


def labelled(files, folder=Path(), **options):
    return label_folder(folder, files, None, LabelOptions(**options))


def test_the_command_line_knows_every_layout():
    assert tuple(LAYOUTS) == LAYOUT_NAMES


@pytest.mark.parametrize(
    ("layout", "file", "subject", "age", "attributes"),
    [
        ("fgnet", "images/001A43b.JPG", "001", 43, []),
        ("utkface", "9_1_2_20161219204347420.jpg.chip.jpg", None, 9, ["female", "asian"]),
        ("utkface", "61_1_20170109142408075.jpg", None, 61, []),
        ("utkface", "53__0_20170116184028385.jpg", None, 53, ["white"]),
        ("agedb", "14_Subject One _35_f.jpg", "Subject One", 35, ["female"]),
        ("afad", "AFAD/15/111/116590-3.jpg", "116590", 15, ["male"]),
        ("folders", "train/age_07/girls/a.jpg", None, 7, []),
        ("folders", "3-9/a.jpg", None, 3, []),
    ],
)
def test_a_layout_is_recognised_unaided(tmp_path, layout, file, subject, age, attributes):
    labels = labelled([file], tmp_path)
    assert f"the {layout} layout" in labels.notes[0]
    assert labels.rows.iloc[0, :3].tolist() == [file, subject, age]
    assert labels.attributes.iloc[0].tolist() == attributes


def test_a_few_odd_names_neither_make_nor_break_a_layout(tmp_path):
    named = [f"001A{age:02}.JPG" for age in range(9)]
    others = [f"IMG_{n}.jpg" for n in range(9)]
    assert labelled(named + others[:2], tmp_path).rows["file"].tolist() == named
    assert labelled(named[:2] + others, tmp_path) is None


@pytest.mark.parametrize(
    "files",
    [
        [],
        ["2019/05/a.jpg"],
        ["001/a.jpg", "002/a.jpg"],
        [f"{n}/a.jpg" for n in range(1, 150)],
        ["12/3/a.jpg"],
        [f"{n:02}/a.jpg" for n in range(100)],
        [f"{n:02}/a.jpg" for n in range(20)],
        [f"{n}/a.jpg" for n in range(1, 101)],
        ["11/a.jpg", "12/a.jpg", "1f/a.jpg"],
    ],
)
def test_other_numbered_folders_are_not_taken_for_ages(tmp_path, files):
    assert labelled(files, tmp_path) is None


def test_layouts_that_disagree_are_a_question(tmp_path):
    assert labelled(["2/001A02.JPG"], tmp_path).rows["subject"].tolist() == ["001"]
    with pytest.raises(AuditError, match=r"fgnet, folders.*--layout"):
        labelled(["1/001A02.JPG"], tmp_path)


def test_a_table_at_the_top_counts_for_more_than_numbered_folders(tmp_path):
    (tmp_path / "Labels.csv").write_text("file,age\n1/a.jpg,9\n")
    assert labelled(["1/a.jpg"], tmp_path).rows["age_low"].tolist() == [9]
    assert "Labels.csv was not read" in labelled(["001A02.JPG"], tmp_path).notes[-1]


def test_a_pattern_with_other_groups():
    pattern = r"(?<site>\w+)/(?P<subject>\w+)-(?P<age>[\d.]+)y(_(?P<pose>\d+))?"
    files = ["north/zoe\u0301-4.5y_30.jpg", "south/07-130y.jpg", "other.jpg"]
    labels = labelled(files, pattern=pattern)
    assert labels.rows[["file", "subject", "outcome"]].to_numpy().tolist() == [
        [files[0], "zoé", "ok"],
        [files[1], "07", "bad_label"],
    ]
    assert labels.attributes.iloc[0].to_dict() == {"label.site": "north", "label.pose": 30}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pattern": "(?P<age>"}, "not a regular expression"),
        ({"pattern": r"(\d+)"}, "no group named age"),
        ({"pattern": r"(?P<age>\d+)"}, "No path fits the pattern.*'a.jpg'"),
        ({"layout": "fgnet"}, "No path fits the fgnet layout"),
        ({"layout": "morph"}, "no layout 'morph'"),
        ({"layout": "fgnet", "pattern": "x"}, "only one place"),
    ],
)
def test_a_refusal_names_the_cause(options, message):
    with pytest.raises(AuditError, match=message):
        labelled(["a.jpg"], **options)


@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 99)), min_size=1, unique=True))
def test_names_give_back_what_was_written_in_them(people):
    files = [f"x/{subject:03}A{age:02}.jpg" for subject, age in people]
    for options in ({"layout": "fgnet"}, {"pattern": r"(?P<subject>\d+)A(?P<age>\d+)"}):
        rows = labelled(files, **options).rows
        assert list(zip(map(int, rows["subject"]), rows["age_low"], strict=True)) == people


PIECES = [
    r"(?P<age>\d+)",
    "(?P<age>.*)",
    "(?P<subject>.)",
    "(?P<_>.)",
    "(?P<x>a)?",
    "(",
    "|",
    "_",
    ".*",
    "\\",
    "?",
]


@given(st.lists(st.sampled_from(PIECES), max_size=4), st.lists(st.text("a1_/-.", min_size=1), unique=True))
def test_any_pattern_labels_or_is_refused(pieces, files):
    try:
        rows = labelled(files, pattern="".join(pieces)).rows
    except AuditError as error:
        assert error.hint
        return
    assert set(rows["file"]) <= set(files)
    assert rows["age_low"].between(0, 120).equals(rows["outcome"] == "ok")
