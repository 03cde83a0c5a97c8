from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ageaudit.engine.cases.filters import Condition, parse_ages, parse_condition, select
from ageaudit.engine.cases.frame import attribute_names
from ageaudit.engine.errors import AuditError
from tests.support.frames import cases_of

CASES = cases_of(
    [0.5, 7, 18.9, 19, (3, 9), (10, 19), (70, 120)],
    [1, 9, 15, None, 12, 12, 60],
    face_blur=[0.1, 0.5, 0.9, None, 0.5, 0.2, 0.3],
    aws_smile=[1, 0, None, 1, 0, 0, 0],
    **{"label.camera (a=b)": ["007", "7", "O'Neil 2", None, "missing", "<5", "007"]},
)


def where(*texts):
    conditions = [parse_condition(text, attribute_names(CASES)) for text in texts]
    return [photo - 100 for photo in select(CASES, conditions).index]


@pytest.mark.parametrize(
    ("ages", "rows"),
    [
        ("1-18", [1, 2, 4]),
        ("0", [0]),
        ("18+", [2, 3, 6]),
        (" 7 , 19 ", [1, 3]),
        ("6\u20139,1-5", [1, 4]),
        ("1-5,7-9", [1]),
        ("all", range(7)),
        (None, range(7)),
    ],
)
def test_ages_are_whole_years_and_a_range_must_lie_inside(ages, rows):
    assert [photo - 100 for photo in select(CASES, ages=ages).index] == list(rows)


@pytest.mark.parametrize("ages", ["", "18-1", "1-", "-3", "teen", "1.5", "1,,2", "9" * 5000])
def test_unreadable_ages_are_refused(ages):
    with pytest.raises(AuditError):
        parse_ages(ages)


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 9)), min_size=1))
def test_joined_spans_hold_the_same_years(spans):
    parsed = parse_ages(",".join(f"{first}-{first + more}" for first, more in spans))
    years = {year for first, more in spans for year in range(first, first + more + 1)}
    assert [year for first, last in parsed for year in range(first, last + 1)] == sorted(years)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("face.blur>0.5", [2]),
        ("Face.Blur >= .50", [1, 2, 4]),
        ("face.blur != 0.5", [0, 2, 5, 6]),
        ("face.blur = missing", [3]),
        ("estimate != missing", [0, 1, 2, 4, 5, 6]),
        ("aws.smile == yes", [0, 3]),
        ("error < -3", [2]),
        ("absolute <= 0", [5]),
        ("age < 18", [0, 1, 4]),
        ("age >= 18", [2, 3, 6]),
        ("age != 7", [0, 2, 3, 5, 6]),
        ("label.camera (a=b) = 007", [0, 6]),
        ("label.camera (a=b)=7", [1]),
        ("'label.camera (a=b)' = o'neil 2", [2]),
        ('label.camera (a=b) = "missing"', [4]),
        ("label.camera (a=b) = missing", [3]),
        ("label.camera (a=b) = <5", [5]),
        ("label.camera (a=b) != 007", [1, 2, 4, 5]),
    ],
)
def test_conditions(text, rows):
    assert where(text) == rows


def test_every_condition_must_hold():
    assert where("face.blur = 0.5", "estimate > 10") == [4]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("face.blurr > 1", "Did you mean face.blur"),
        ("face.blur", "no operator"),
        ("face.blur >", "no value"),
        ("face.blur > missing", "Nothing is"),
        ("face.blur > nan", "is not one"),
        ("face.blur > 0,5", "is not one"),
        ("face.blur > 0 and age < 3", "on its own"),
        ("label.camera (a=b) = 0077", "Did you mean 007"),
        ("label.camera (a=b) > 7", "no order"),
        ("print(1) == None", "no attribute"),
        ("\x1b[2J = 1", r"\\x1b"),
    ],
)
def test_a_bad_condition_names_its_fault(text, said):
    with pytest.raises(AuditError, match=said):
        where(text)


AWKWARD = st.text("ab1.0 =<>!'\"\n-e") | st.text() | st.sampled_from(["missing", "7", "1e3", "nan"])


@given(
    AWKWARD,
    st.sampled_from(["=", "!="]),
    st.none() | AWKWARD | st.floats(allow_nan=False, allow_infinity=False),
)
def test_a_printed_condition_parses_back(name, op, value):
    condition = Condition(f"label.{name}", op, value)
    assert parse_condition(str(condition), ["label.", condition.attribute]) == condition


@given(st.sampled_from(["", "age", "face.blur <", "label.camera (a=b) ="]), AWKWARD)
def test_any_text_selects_rows_or_is_refused(start, rest):
    with suppress(AuditError):
        assert set(where(start + rest)) <= set(range(7))
