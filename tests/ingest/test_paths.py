import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.labels import label_folder
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.paths import folded, match_paths

ZOE = unicodedata.normalize("NFD", "a/Zoé.JPG")
FILES = ["a/1.jpg", "b/1.jpg", ZOE, "b/x.png", "b/X.png", "2.jpg"]


@pytest.mark.parametrize(
    ("name", "file"),
    [
        (".\\a\\1.jpg", "a/1.jpg"),
        ("D:\\cases\\b\\1.jpg", "b/1.jpg"),
        ("file:///old%20disk/a/Zo%C3%A9.JPG", ZOE),
        ("zoé.jpg", ZOE),
        ("zoé", ZOE),
        ("./b/X.png", "b/X.png"),
        ("1.jpg", None),
        ("b/x.PNG", None),
        ("c/1.jpg", None),
        ("a/2.jpg", None),
        ("2.png", None),
        ("", None),
    ],
)
def test_what_a_name_means(name, file):
    assert match_paths([name], FILES) == [file]


def test_by_stem():
    files = ["images/001A02.JPG", "a.jpg", "a.png", "b.jpg.chip.jpg", "c.jpg"]
    names = ["001a02", "a", "a.png", "b.jpg.chip", "c.png"]
    assert match_paths(names, files, by_stem=True) == [files[0], None, "a.png", files[3], "c.jpg"]
    assert match_paths(["001A02.JPG"], files, by_stem=True) == [files[0]]


def test_folders_that_compete_for_a_file_are_never_dropped():
    assert match_paths(["train/1.jpg", "val/1.jpg", "train/2.jpg"], ["1.jpg", "2.jpg"]) == [None] * 3
    assert match_paths(["1.jpg", "old/1.jpg", "old/2.jpg"], ["1.jpg", "2.jpg"]) == ["1.jpg", None, None]


PATHS = st.from_regex(r"(\./)?([abA][/\\]){0,3}[12xX](\.jpg|\.JPG|\.png)?", fullmatch=True)


@given(st.lists(PATHS, max_size=8), st.lists(PATHS, max_size=8, unique=True), st.booleans())
def test_one_path_to_a_file_whatever_the_order(names, files, by_stem):
    matches = match_paths(names, files, by_stem=by_stem)
    assert matches == match_paths(names[::-1], files[::-1], by_stem=by_stem)[::-1]
    for name, file in zip(names, matches, strict=True):
        assert file == name if name in files else file is None or file in files
    for file in set(matches) - {None}:
        assert len({folded(name) for name, match in zip(names, matches, strict=True) if match == file}) == 1


def ages(tmp_path, table, rows, files):
    """The age under each name, for photos in `val` and a table at that place."""
    path = tmp_path / table
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("file,age\n" + "".join(f"{name},{age}\n" for name, age in rows.items()))
    labels = label_folder(tmp_path / "val", files, path, LabelOptions())
    return dict(zip(labels.rows["file"], labels.rows["age_low"], strict=True))


@pytest.mark.parametrize(
    ("table", "start"), [("t.csv", ""), ("lists/t.csv", "../"), ("lists/t.csv", ""), ("t.csv", "{}/")]
)
def test_rows_for_a_sister_folder_never_label_this_one(tmp_path, table, start):
    start = start.format(tmp_path)
    rows = {f"{start}train/1.jpg": 1, f"{start}train/2.jpg": 2, f"{start}val/1.jpg": 3}
    assert ages(tmp_path, table, rows, ["1.jpg", "2.jpg"]) == {
        "../train/1.jpg": 1,
        "../train/2.jpg": 2,
        "1.jpg": 3,
    }


def test_paths_from_a_table_inside_the_folder(tmp_path):
    assert ages(tmp_path, "val/b/t.csv", {"1.jpg": 4}, ["a/1.jpg", "b/1.jpg"]) == {"b/1.jpg": 4}
    with pytest.raises(AuditError, match="one photo from the table's folder and another"):
        ages(tmp_path, "val/b/t.csv", {"1.jpg": 4}, ["1.jpg", "b/1.jpg"])


def test_a_row_without_a_file_keeps_its_name(tmp_path):
    assert ages(tmp_path, "t.csv", {"A.JPG": 1, ".\\x\\gone.jpg": 2}, ["a.jpg"]) == {
        "a.jpg": 1,
        "x/gone.jpg": 2,
    }


def test_a_table_for_other_photos_shows_both_sides(tmp_path):
    with pytest.raises(AuditError, match=r"table has 'x.jpg', and the folder has 'a.jpg'"):
        ages(tmp_path, "t.csv", {"x.jpg": 1}, ["a.jpg"])


def test_a_bare_name_that_fits_two_photos_is_reported(tmp_path):
    (tmp_path / "labels.csv").write_text("file,age\n1.jpg,3\n2.jpg,4\n")
    labels = label_folder(tmp_path, FILES, None, LabelOptions())
    assert any(note.startswith("Not matched: 1 row, such as '1.jpg'") for note in labels.notes)


def test_adience_rows_find_their_crops(tmp_path):
    table = tmp_path / "fold.txt"
    table.write_text(
        "user_id\toriginal_image\tface_id\tage\nu\t9_o.jpg\t1\t(0, 2)\nu\t9_o.jpg\t2\t(25, 32)\n"
    )
    files = [f"u/coarse_tilt_aligned_face.{face}.9_o.jpg" for face in (1, 2)]
    rows = label_folder(tmp_path, files, table, LabelOptions()).rows
    assert rows[["file", "subject", "age_high"]].to_numpy().tolist() == [
        [files[0], "1", 2],
        [files[1], "2", 32],
    ]


def test_a_table_for_another_split_is_refused_but_a_copied_folder_is_not(tmp_path):
    for split in ("train", "val"):
        (tmp_path / split).mkdir()
        (tmp_path / split / "1.jpg").write_text(split)
    with pytest.raises(AuditError, match=r"'train/1.jpg', which exists and is not"):
        ages(tmp_path, "t.csv", {"train/1.jpg": 1}, ["1.jpg"])
    (tmp_path / "val/1.jpg").write_text("train")
    assert ages(tmp_path, "t.csv", {"train/1.jpg": 1}, ["1.jpg"]) == {"1.jpg": 1}


def test_a_number_finds_its_padded_file_unless_that_is_a_guess():
    files = ["00000/00000.png", "00000/00012.png", "7.png", "007.png", "03.png", "003.png"]
    assert match_paths(["0", "12", "7", "3", "120"], files) == [*files[:3], None, None]
    assert match_paths(["00012.png"], ["12"]) == ["12"]
    assert match_paths(["12.png", "7"], ["012.png", "007"]) == [None, None]
