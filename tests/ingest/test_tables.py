import csv
import io
import os
import unicodedata
from datetime import date

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import blocks, delimited, workbook
from ageaudit.engine.ingest.labels import read_labels
from ageaudit.engine.ingest.options import LabelOptions

CLEAN = """file,subject,age,gender,height,glasses,beard
kids/zoé.jpg,007,4.5,Female,104.5,true,None
kids/b.jpg,007,0,Female,55,false,None
kids/c.jpg,7,17,Male,178.25,false,stubble
kids/d.jpg,010,NA,Female,,,None
"""
HEADER, BODY = CLEAN.split("\n", 1)
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
    "quoted decimal commas": CLEAN.replace(",4.5", ',"4,5"').replace("104.5", '"104,5"'),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "header case": " File Name ,SUBJECT_ID,Age (years),Gender,HEIGHT,Glasses,beard\n" + BODY,
    "titles": "Ages, by photo; second draft\nFile:,labels.csv\n\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,,,,\n\n"),
    "footer": CLEAN + "Average,,7.2,,112.6,,\nExported from the case system\n",
    "header again": CLEAN + HEADER,
    "spaces": CLEAN.replace(",", " , "),
    "trailing commas": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "row counter": "".join(f"{at or ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
    "unnamed file column": CLEAN.removeprefix("file"),
    "Windows paths": CLEAN.replace("kids/", ".\\kids\\"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "level spellings": CLEAN.replace("0,Female", "0, female."),
    "yes and no": CLEAN.replace("true", "Yes").replace("false", "no"),
    "units": CLEAN.replace("104.5", "104.5 cm").replace(",17,", ",17 years,"),
}


def assert_same(labels, expected):
    assert_frame_equal(labels.rows.fillna({"reason": ""}), expected.rows.fillna({"reason": ""}))
    assert_frame_equal(labels.attributes, expected.attributes)


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_clean_table(read):
    labels = read(CLEAN)
    assert labels.rows["subject"].tolist() == ["007", "007", "7", "010"]
    assert labels.rows["age_low"][:3].tolist() == labels.rows["age_high"][:3].tolist() == [4.5, 0, 17]
    assert labels.rows["outcome"].tolist() == ["ok", "ok", "ok", "unlabelled"]
    assert labels.attributes.dtypes.astype(str).to_dict() == {
        "label.gender": "category",
        "label.height": "float64",
        "label.glasses": "boolean",
        "label.beard": "category",
    }
    assert labels.attributes.iloc[0].tolist() == ["Female", 104.5, True, "None"]
    assert "Subjects from 'subject': 3." in labels.notes


@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved(read, way):
    assert_same(read(SAVED[way]), read(CLEAN))


def test_a_workbook_reads_as_its_text_does(read, tmp_path):
    rows = [
        ["Photos by age"],
        [],
        [None, *HEADER.split(",")],
        [None, "kids/zoé.jpg", "007", 4.5, "Female", 104.5, True, "None"],
        [None, "kids/b.jpg", "007", 0, "Female", 55, False, "None"],
        [None, "kids/c.jpg", 7, 17, "Male", 178.25, False, "stubble"],
        [None, "kids/d.jpg", "010", "#N/A", "Female", None, None, "None"],
    ]
    path = save_workbook(tmp_path / "a.xlsx", notes=[["Read me"]], labels=rows)
    assert_same(read_labels(path, LabelOptions()), read(CLEAN))


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in ([], [None, "subject", "file", "age"], [None, "s1", "a.jpg", 3], [None, None, "b.jpg", 4]):
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "a.xlsx")
    assert read_labels(tmp_path / "a.xlsx", LabelOptions()).rows["subject"].tolist() == ["s1", "s1"]


def test_two_sheets_of_labels_are_a_question(tmp_path):
    sheets = {name: [["file", "age"], ["a.jpg", age]] for name, age in (("old", 3), ("new", 4))}
    path = save_workbook(tmp_path / "a.xlsx", **sheets)
    with pytest.raises(AuditError, match=r"'old', 'new'.*--sheet"):
        read_labels(path, LabelOptions())
    assert read_labels(path, LabelOptions(sheet="New")).rows["age_low"].tolist() == [4]


def test_date_cells_in_a_workbook(tmp_path):
    born = [["file", "dob", "date"], ["a.jpg", date(2010, 1, 2), date(2020, 1, 2)]]
    path = save_workbook(
        tmp_path / "a.xlsx", born=born, ranges=[[], ["file", "age"], ["a.jpg", date(2024, 3, 9)]]
    )
    assert read_labels(path, LabelOptions(sheet="born")).rows["age_low"].tolist() == [10]
    with pytest.raises(AuditError, match=r"row 3 .* turned a range"):
        read_labels(path, LabelOptions(sheet="ranges"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_must_be_named(read, encoding):
    with pytest.raises(AuditError, match="--encoding"):
        read(CLEAN.encode(encoding))
    assert_same(read(CLEAN.encode(encoding), encoding=encoding), read(CLEAN))


LONG = "file,age\n" + "".join(f"{n}.jpg,5\n" for n in range(600))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("", {}, "empty"),
        ("file,age\n", {}, "names no file"),
        ("a.jpg,3\nb.jpg,4\n", {}, "no header row"),
        ("age,count\n1,2\n", {}, "--file-column one of: 'age', 'count'"),
        ("file,years\na.jpg,3\n", {}, "--age-column one of: 'years'"),
        ("file,age\na.jpg,child\n", {}, "No age could be read: 'child'"),
        ("file,age,Age\na.jpg,3,4\n", {}, "Two different columns"),
        ("file,age\na.jpg,3\nb.jpg,4,5\n", {}, "row 3 has more cells"),
        (LONG + "b.jpg,4,5,6\n", {}, "row 602 has more cells"),
        ('file,age\na.jpg,3\n"b.jpg,4\nc.jpg,5\n', {}, "quotation in row 3"),
        ('file,age,note\na.jpg,3,"tall\nb.jpg,4,\nc.jpg,5,"short\n', {}, "quotation in row 2"),
        (CLEAN, {"subject_column": "who"}, "no column 'who'"),
        (CLEAN, {"encoding": "klingon"}, "no encoding 'klingon'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_cause(read, table, options, message):
    with pytest.raises(AuditError, match=message):
        read(table, **options)


def test_what_is_not_a_table(tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    (tmp_path / "text.xlsx").write_text(CLEAN)
    for name, message in {
        "": "folder",
        "pipe.csv": "pipe",
        "text.xlsx": "workbook",
        "no.csv": "No such",
    }.items():
        with pytest.raises(AuditError, match=message):
            read_labels(tmp_path / name, LabelOptions())


def test_columns_can_be_named(read):
    table = "Liste\nBild;Alter;Kind;Ort\nx;4;01;1\ny;5;01;2\n"
    labels = read(table, file_column="bild", age_column="ALTER", subject_column="Kind", categories=("ort",))
    assert labels.rows.iloc[1, :3].tolist() == ["y", "01", 5]
    assert labels.attributes["label.ort"].tolist() == ["1", "2"]


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_text_far_down_a_column_of_numbers(read, monkeypatch, separator, mark):
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", 5_000)
    cells = [f"{n}{mark}25" for n in range(900)] + [f"1{mark}125", "failed", "n/A"]
    lines = [["file", "age", "yaw"]] + [[f"{n}.jpg", "5", cell] for n, cell in enumerate(cells)]
    labels = read("\n".join(map(separator.join, lines)))
    assert labels.attributes["label.yaw"].dropna().tolist() == [n + 0.25 for n in range(900)] + [1.125]
    assert any("'failed' is read as missing (1 row)" in note for note in labels.notes)


SOUND_REMARKS = ["plain", "", '"a, b"', '"two\nlines"', '"a ""b""\n\nc"', "5'11\""]
BROKEN_REMARKS = ['"never ends', "one,more", "a,b,c"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(SOUND_REMARKS * 8 + BROKEN_REMARKS), min_size=1, max_size=20), st.integers(1, 60)
)
def test_where_the_blocks_are_cut_changes_nothing(tmp_path, monkeypatch, cells, characters):
    text = "file,age,remark\n" + "".join(f"{n}.jpg,5,{cell}\n" for n, cell in enumerate(cells))
    (tmp_path / "table.csv").write_text(text)
    monkeypatch.setattr(delimited, "HEAD_ROWS", 1)

    def remarks(block_characters):
        monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", block_characters)
        try:
            table = delimited.read_delimited(tmp_path / "table.csv", LabelOptions(), lambda _: True)
        except AuditError:
            return "refused"
        return table.columns["remark"].to_dict()

    assert remarks(characters) == remarks(len(text))
    if set(cells) <= set(SOUND_REMARKS):
        rows = list(enumerate(csv.reader(io.StringIO(text)), 1))[1:]
        assert remarks(characters) == {number: row[2] for number, row in rows}
    elif '"never ends' not in cells:
        assert remarks(characters) == "refused"


@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 599), ("MAX_CELLS", 1_000), ("MAX_LINE", 8)])
def test_limits_on_text(read, monkeypatch, limit, value):
    monkeypatch.setattr(delimited, limit, value)
    with pytest.raises(AuditError, match=f"the limit is {value:,}"):
        read(LONG)


def test_a_huge_or_wide_table_is_refused_unread(read, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as stream:
        stream.truncate(delimited.MAX_BYTES + 1)
    with pytest.raises(AuditError, match="too large"):
        read_labels(tmp_path / "huge.csv", LabelOptions())
    with pytest.raises(AuditError, match="2,000 columns"):
        read("file,age" + ",x" * 2_000)


@pytest.mark.parametrize("limit", ["MAX_WORKBOOK_BYTES", "MAX_WORKBOOK_CELLS"])
def test_limits_on_workbooks(tmp_path, monkeypatch, limit):
    path = save_workbook(tmp_path / "a.xlsx", labels=[line.split(",") for line in LONG.splitlines()])
    monkeypatch.setattr(workbook, limit, path.stat().st_size if "BYTES" in limit else 1_000)
    with pytest.raises(AuditError, match="too large"):
        read_labels(path, LabelOptions())


def test_a_stray_cell_in_the_far_corner_of_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "file"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(AuditError, match="stray cells"):
        read_labels(tmp_path / "a.xlsx", LabelOptions())


CELLS = st.text(max_size=6) | st.sampled_from(
    [
        "a.jpg",
        "A.JPG",
        "b.png",
        "3",
        "4.5",
        "3-9",
        "NA",
        "true",
        "2010-01-02",
        '"',
        "1,234",
        "=1+1",
        "\x1b[2J",
    ]
)
COLUMNS = st.lists(
    st.sampled_from(["age", "subject", "dob", "date", "x", "X", "", "guess", "id"]), max_size=5
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(COLUMNS, st.data(), st.sampled_from(",;\t"))
def test_any_table_is_read_soundly_or_refused(read, columns, data, separator):
    rows = data.draw(st.lists(st.lists(CELLS, min_size=len(columns), max_size=len(columns) + 1), max_size=6))
    text = "\n".join(map(separator.join, [["file", *columns], *rows]))
    try:
        labels = read(text, need_age=False, estimates=["guess"] if "guess" in columns else [])
    except AuditError as error:
        assert "\x1b" not in str(error)
        return
    rows = labels.rows
    assert rows["file"].is_unique
    assert rows.index.equals(labels.attributes.index) and rows.index.equals(labels.estimates.index)
    assert (rows["age_low"] <= rows["age_high"]).equals(rows["outcome"] == "ok")
    assert rows["reason"].isna().equals(rows["outcome"] == "ok")
    assert "\x1b" not in rows.to_csv() + labels.attributes.to_csv() + "".join(labels.notes)
