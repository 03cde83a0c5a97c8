import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ageaudit.engine.cases.groups import MOST_GROUPS, age_bands, parts, split, with_skin_tone
from ageaudit.engine.errors import AuditError
from tests.support.frames import cases_of


def groups_of(values, name="label.x"):
    return split(cases_of([5] * len(values), [5] * len(values), **{name: values}), name)


def test_ages_are_whole_years_or_their_range():
    cases = cases_of([17.9, 0, (3, 9), 41, (70, 120), 6], [1] * 6)
    assert split(cases, "age").tolist() == [17, 0, "3-9", 41, "70+", 6]
    assert age_bands(cases).tolist() == ["13-17", "0-5", "3-9", "40+", "70+", "6-12"]
    assert [name for name, _ in parts(cases[1:], "age")] == [0, "3-9", 6, 41, "70+"]


def test_flags_levels_and_few_values():
    assert groups_of([1, 0, None]).tolist() == ["yes", "no", "missing"]
    assert groups_of([2, 10, 2]).cat.categories.tolist() == ["2", "10"]
    assert groups_of(["b", "missing", None, "a"]).tolist() == ["b", '"missing"', "missing", "a"]
    assert groups_of([None, None]).tolist() == ["missing", "missing"]


def test_numbers_are_cut_in_quarters_and_ties_stay_together():
    counts = groups_of(list(range(1, 101))).value_counts(sort=False)
    assert counts.to_dict() == {"1 to 25": 25, "26 to 50": 25, "51 to 75": 25, "76 to 100": 25}
    counts = groups_of([100] * 80 + list(range(20))).value_counts(sort=False)
    assert counts.to_dict() == {"0 to 19": 20, "100": 80}


def test_rare_levels_are_pooled():
    counts = groups_of([f"n{i}" for i in range(MOST_GROUPS + 50)]).value_counts()
    assert len(counts) == MOST_GROUPS + 1
    assert counts["other levels"] == 50


def test_skin_tone_keeps_the_whole_studys_thirds():
    cases = cases_of([5] * 7, [5] * 7, skin_lightness=[20, 30, 40, 50, 60, 70, None])
    dark, middle = "appears darkest (lightness 20 to 30)", "appears in between (lightness 40 to 50)"
    light = "appears lightest (lightness 60 to 70)"
    thirds = [dark, dark, middle, middle, light, light, "missing"]
    assert split(cases, "skin_tone").tolist() == split(cases, "skin.lightness").tolist() == thirds
    assert split(with_skin_tone(cases)[3:], "skin_tone").tolist() == thirds[3:]
    assert split(cases_of([5], [5]), "skin_tone").tolist() == ["missing"]


def test_a_third_that_ties_leave_empty_does_not_lend_its_name():
    groups = split(cases_of([5] * 4, [5] * 4, skin_lightness=[20, 20, 70, 70]), "skin_tone")
    assert list(groups.cat.categories) == [
        "appears darkest (lightness 20)",
        "appears lightest (lightness 70)",
    ]


def test_an_unknown_grouping_points_to_the_nearest():
    with pytest.raises(AuditError, match="Did you mean age"):
        split(cases_of([5], [5]), "ages")


@given(st.lists(st.none() | st.floats(-1e18, 1e18) | st.floats(1, 1 + 1e-12), max_size=40))
def test_every_number_has_one_group_and_groups_rise(values):
    groups = groups_of(values)
    numbers = np.array(values, dtype=float)
    assert groups.notna().all()
    assert ((groups == "missing") == np.isnan(numbers)).all()
    assert (np.diff(groups.cat.codes.to_numpy()[np.argsort(numbers)]) >= 0).all()
