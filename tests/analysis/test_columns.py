import numpy as np
import pytest

from ageaudit.engine.cases.columns import MOST_LEVELS, column, column_names, source_of
from ageaudit.engine.errors import AuditError
from tests.support.frames import cases_of, expand


@pytest.fixture
def cases():
    return cases_of(
        [1, 2, 3, 4],
        [1, 2, 3, 4],
        face_blur=[0.1, None, 0.3, 0.4],
        label_gender=["male", "female", None, "male"],
        label_code=["a=1", "b", "c", "b"],
    )


def test_levels_become_flags_and_two_levels_make_one(cases):
    wide = expand(cases)
    assert list(wide) == ["face.blur", "label.gender=male", "label.code=a=1", "label.code=b", "label.code=c"]
    np.testing.assert_array_equal(wide["label.gender=male"], [1, 0, np.nan, 1])
    np.testing.assert_array_equal(column(cases, "label.gender=female"), [0, 1, np.nan, 0])
    assert np.shares_memory(wide["face.blur"].to_numpy(), cases["face.blur"].to_numpy())


def test_only_the_commonest_levels_get_a_column():
    notes = [f"note {i}" for i in range(500)] + ["usual"] * 5
    wide = expand(cases_of([1] * 505, [1] * 505, label_note=notes))
    assert wide.shape[1] == MOST_LEVELS
    assert wide["label.note=usual"].sum() == 5


def test_names_and_levels_may_hold_equals_signs():
    attributes = ["label.a", "label.a=b"]
    assert source_of("label.a=c=d", attributes) == "label.a"
    assert source_of("label.a=b", attributes) == source_of("label.a=b=c", attributes) == "label.a=b"


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("blur", "Did you mean face.blur"),
        ("label.gender=mael", "Did you mean label.gender=male"),
        ("label.code", "name a level"),
        ("face.blur=1", "has no levels"),
    ],
)
def test_a_wrong_name_says_what_to_write(cases, name, said):
    with pytest.raises(AuditError, match=said):
        column(cases, name)


def test_levels_with_numbers_come_in_numeric_order():
    cases = cases_of([1] * 3, [1] * 3, label_tile=["11-15", "6-10", "1-5"])
    assert column_names(cases) == ["label.tile=1-5", "label.tile=6-10", "label.tile=11-15"]
