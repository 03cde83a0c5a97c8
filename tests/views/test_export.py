"""CSV and JSON, against pandas' own writer, and a study's photos in parts."""

import io
import json

import numpy as np
import pandas as pd
from hypothesis import given, seed
from hypothesis import strategies as st

from ageaudit.engine.export import as_csv, as_json
from ageaudit.engine.reading import listings
from ageaudit.engine.study import Study

rows = st.tuples(
    st.floats(), st.floats(allow_infinity=False), st.integers(-9, 9), st.none() | st.booleans(),
    st.none() | st.text('ab ,"\n\ré[]null').map("x".__add__),
)  # fmt: skip


@seed(0)
@given(st.lists(rows, max_size=6))
def test_csv_reads_back_as_that_of_pandas_does(cells):
    table = pd.DataFrame(cells, columns=["a", "b,c", "n", "flag", "text"])
    table = table.astype({"a": float, "b,c": float, "flag": "boolean", "text": "str"})
    table = table.assign(level=table["text"].astype("category"), mixed=table["flag"].astype(object))
    ours, theirs = (
        pd.read_csv(io.StringIO(text, newline=""))
        for text in ("".join(as_csv(table)), table.to_csv(index=False, lineterminator="\r\n"))
    )
    pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


def test_text_that_a_spreadsheet_would_run_stays_text():
    table = pd.DataFrame({"=a": ["=1+1", " @x", "-2", "a=b"], "n": [-1.5, -2, np.nan, 1]})
    assert "".join(as_csv(table)) == "'=a,n\n'=1+1,-1.5\n' @x,-2.0\n'-2,\na=b,1.0\n"


def test_photos_in_parts_are_the_whole_table(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"file": [f"{row}.jpg" for row in range(25)], "age": rng.integers(1, 30, 25)})
    table = table.assign(v=rng.uniform(1, 30, 25), lux=rng.random(25), site=rng.choice(["in", "out"], 25))
    Study.open(tmp_path / "s.db").import_table(table.assign(hat=table["lux"] > 0.5), estimates="v")
    monkeypatch.setattr(listings, "PART_ROWS", 7)
    for where in ([], ["label.site = in"], ["age > 99"]):
        study = Study.open(tmp_path / "s.db")
        parts = list(study.photos_in_parts(where=where))
        assert max(map(len, parts)) <= 7
        assert "".join(as_csv(parts)) == "".join(as_csv(study.photos(where=where)))
        assert json.loads("".join(as_json(parts))) == json.loads("".join(as_json(study.photos(where=where))))
