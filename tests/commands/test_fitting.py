"""Fitting a table to the terminal."""

from hypothesis import given, seed
from hypothesis import strategies as st
from rich.cells import cell_len

from ageaudit.engine.cells import number, text
from ageaudit.engine.tables.display import Shown
from ageaudit.tui.commands.fitting import fitted

COLUMNS = [
    text("file"), number("n", "Photos counted"), number("rate"), number("high", "At most", glued=True),
    text("kind"), text("reason"),
]  # fmt: skip
texts = st.text("ab 写/", min_size=1, max_size=90)
numbers = st.integers(0, 10**7).map("{:,}".format)


@seed(0)
@given(
    st.lists(st.tuples(texts, numbers, numbers, numbers, texts, texts), min_size=1, max_size=4),
    st.integers(40, 200),
)
def test_every_row_takes_one_line_and_no_number_is_cut(rows, width):
    fit = fitted(Shown(COLUMNS, [list(row) for row in rows]), width)
    assert max(map(cell_len, fit.headings + fit.lines)) <= width and len(fit.lines) == len(rows)
    assert "At most" in fit.dropped or "Rate" not in fit.dropped
    for row, line in zip(rows, fit.lines, strict=True):
        shown = [
            cell
            for column, cell in zip(COLUMNS, row, strict=True)
            if column.numeric and column.heading not in fit.dropped
        ]
        assert [word for word in line.split() if word[0].isdigit()] == shown
        assert row[-1].rstrip() in line or any(remark.endswith(row[-1]) for remark in fit.remarks)


def test_optional_columns_go_first():
    table = Shown(COLUMNS[:5], [["photo.jpg", "1,000,000", "12.5%", "15.0%", "portrait"]])
    assert fitted(table, 36).dropped == ["Kind"]
    assert fitted(table, 36, optional=["n"]).dropped == ["Photos counted"]
