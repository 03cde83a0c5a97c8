"""Workbooks' traps, JSON and Parquet."""

import json
from datetime import date

import arro3.io
import openpyxl
import pandas as pd
import pytest
import xlwt
from arro3.core import Array, DataType, Field, Table, struct_array
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.labels import label_folder, read_labels
from ageaudit.engine.ingest.options import LabelOptions
from tests.ingest.ods import cell, row, save_ods


def save_xlsx(path, *rows):
    book = openpyxl.Workbook()
    for cells in rows:
        book.active.append(cells)
    book.save(path)
    return path


def test_merged_cells_and_errors_in_an_ods(tmp_path):
    margin = "<table:table-cell/>"
    error = cell("#DIV/0!", 'office:string-value="" calcext:value-type="error"')
    path = save_ods(
        tmp_path / "a.ods",
        row(margin, repeats=2),
        row(margin, *map(cell, ["file", "subject", "age", "m"])),
        row(margin, cell("a.jpg"), cell("s1", 'table:number-rows-spanned="2"'), cell(3), cell(4)),
        row(margin, cell("b.jpg"), "<table:covered-table-cell/>", cell(4), error),
        row(margin, cell("c.jpg"), margin, cell(5), cell(6)),
        row('<table:table-cell table:number-columns-repeated="16384"/>', repeats=1_000_000),
    )
    labels = read_labels(path, LabelOptions(), estimates=["m"])
    assert labels.rows["subject"].tolist() == ["s1", "s1", None]
    assert labels.estimate_problems["m"].tolist() == [None, "'#DIV/0!' is not an age", None]


def test_a_formula_with_no_stored_value_in_an_ods(tmp_path):
    formula = '<table:table-cell table:formula="of:=1+2"/>'
    path = save_ods(tmp_path / "a.ods", row(cell("file"), cell("age")), row(cell("a.jpg"), formula))
    with pytest.raises(AuditError, match="Row 2 of column 'age' is a formula"):
        read_labels(path, LabelOptions())


def test_an_xls(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("labels")
    for at, cells in enumerate([["file", "age", "yaw"], ["a.jpg", 4, 7]]):
        for column, value in enumerate(cells):
            sheet.write(at, column, value)
    book.save(tmp_path / "a.xls")
    assert read_labels(tmp_path / "a.xls", LabelOptions()).rows["age_low"].tolist() == [4]


def test_an_error_cell_is_a_failed_estimate_and_no_subject_or_level(tmp_path):
    path = save_xlsx(
        tmp_path / "a.xlsx",
        ["file", "age", "m", "subject", "site"],
        ["a.jpg", 5, "#VALUE!", "#REF!", "#REF!"],
        ["b.jpg", 5, 6, "s1", "north"],
    )
    labels = read_labels(path, LabelOptions(), estimates=["m"])
    assert labels.estimate_problems["m"].tolist() == ["'#VALUE!' is not an age", None]
    assert labels.rows["subject"].tolist() == [None, "s1"]
    assert labels.attributes["label.site"].cat.categories.tolist() == ["north"]


@pytest.mark.parametrize("column", ["file", "age", "m", "subject"])
def test_a_formula_with_no_stored_value_is_not_read_as_blank(tmp_path, column):
    cells = {"file": "a.jpg", "age": 5, "m": 6, "subject": "s1"}
    second = cells | {"file": "b.jpg", column: "=1+2"}
    path = save_xlsx(
        tmp_path / "a.xlsx", *([None, *line] for line in (cells, cells.values(), second.values()))
    )
    with pytest.raises(AuditError, match=f"Row 3 of column '{column}' is a formula"):
        read_labels(path, LabelOptions(), estimates=["m"])


def test_formulas_that_the_audit_does_not_need_are_passed_over(tmp_path):
    path = save_xlsx(tmp_path / "a.xlsx", ["file", "age", "twice"], ["a.jpg", 5, "=2*B2"], ["Mean", "=B2"])
    assert read_labels(path, LabelOptions()).rows["age_low"].tolist() == [5]


CSV = "file,subject,age,face.yaw,glasses\na.jpg,007,4.5,-3,true\nb.jpg,9007199254740993,,2.5,false\n"
RECORDS = [
    {"file": "a.jpg", "subject": "007", "age": 4.5, "face": {"yaw": -3}, "glasses": True, "points": [1, 2]},
    {"file": "b.jpg", "subject": 2**53 + 1, "age": float("nan"), "face": {"yaw": 2.5}, "glasses": False},
]
FRAME = pd.DataFrame(RECORDS).drop(columns="points")
JSON_SHAPES = {
    "list": json.dumps(RECORDS, indent=2),
    "lines": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "wrapped": json.dumps({"version": 1, "annotations": RECORDS}),
    "by file": FRAME.set_index("file").to_json(orient="index"),
    "lists": json.dumps(FRAME.to_dict("list")),
    "columns by file": FRAME.set_index("file").to_json(),
} | {orient: FRAME.to_json(orient=orient) for orient in ("columns", "split", "index", "table")}


@pytest.mark.parametrize("shape", JSON_SHAPES)
def test_json_reads_as_csv_does(read, tmp_path, shape):
    (tmp_path / "a.json").write_text(JSON_SHAPES[shape])
    labels, expected = read_labels(tmp_path / "a.json", LabelOptions()), read(CSV)
    assert_frame_equal(labels.rows, expected.rows)
    assert_frame_equal(labels.attributes, expected.attributes)


def test_json_labels_are_found_unaided_unless_there_is_a_csv(tmp_path):
    (tmp_path / "labels.json").write_text('{"a.jpg": 4}')
    assert label_folder(tmp_path, ["a.jpg"], None, LabelOptions()).rows["age_low"].tolist() == [4]
    (tmp_path / "labels.csv").write_text("file,age\na.jpg,5\n")
    assert label_folder(tmp_path, ["a.jpg"], None, LabelOptions()).rows["age_low"].tolist() == [5]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"file": "a.jpg"}\n{"file": ', "not valid JSON.*line 2"),
        ("a.json", "[1, 2]", "not a table"),
        ("a.json", "", "empty"),
        ("a.json", '{"a.jpg": 4, "a.jpg": 5}', "'a.jpg' has two values"),
        ("a.json", '{"train": [{"age": 1}], "test": [{"age": 2}]}', "'train', 'test'"),
        ("a.parquet", "PAR1 cut short", "not a whole Parquet file"),
        ("a.parquet", "PAR1 damaged in the middle PAR1", "cannot be read"),
        ("a.xls", "<html></html>", "not a workbook"),
        ("a.ods", "file,age", "not a workbook"),
    ],
)
def test_a_refusal_names_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(AuditError, match=message):
        read_labels(tmp_path / name, LabelOptions())


def test_parquet_reads_as_csv_does(read, tmp_path):
    image = struct_array(
        [Array([b"x", b"y"], DataType.binary()), Array(["a.jpg", "b.jpg"], DataType.string())],
        fields=[Field("bytes", DataType.binary()), Field("path", DataType.string())],
    )
    days = [(day - date(1970, 1, 1)).days for day in (date(2010, 1, 2), date(2011, 3, 4))]
    columns = {
        "image": image,
        "subject": Array([2**53 + 1, None], DataType.int64()),
        "dob": Array(days, DataType.int32()).cast(DataType.date32()),
        "date": Array(["2020-01-02"] * 2, DataType.string()),
        "m": Array([9.1, None], DataType.float32()),
        "yaw": Array([-3, 4], DataType.int8()),
        "glasses": Array([True, None], DataType.bool()),
    }
    arro3.io.write_parquet(Table.from_pydict(columns), tmp_path / "a.parquet")
    labels = read_labels(tmp_path / "a.parquet", LabelOptions(), estimates=["m"])
    expected = read(
        "file,subject,dob,date,m,yaw,glasses\n"
        "a.jpg,9007199254740993,2010-01-02,2020-01-02,9.1,-3,true\nb.jpg,,2011-03-04,2020-01-02,,4,\n",
        estimates=["m"],
    )
    for part in ("rows", "attributes", "estimates"):
        assert_frame_equal(getattr(labels, part), getattr(expected, part), check_exact=True)


KEYS = st.sampled_from(["file", "age", "a.jpg", "b.jpg", "columns", "data", "id", "name", "x", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100, derandomize=True)
@given(VALUES)
def test_any_json_is_read_soundly_or_refused(tmp_path, document):
    (tmp_path / "a.json").write_text(json.dumps(document))
    try:
        rows = read_labels(tmp_path / "a.json", LabelOptions()).rows
    except AuditError as error:
        assert error.hint
        return
    assert rows["age_low"].between(0, 120).equals(rows["outcome"] == "ok")
