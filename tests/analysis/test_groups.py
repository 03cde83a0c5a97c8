import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ageaudit.engine.cases.groups import (
    MOST_GROUPS,
    age_bands,
    in_group,
    levels_of,
    parts,
    split,
    with_skin_tone,
)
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


def test_crossed_groups_keep_the_order_of_each_grouping():
    cases = cases_of([30, 3, 14, 3], [5] * 4, label_sex=["m", "m", "f", None])
    assert list(split(cases, ["label.sex", "age_band"]).cat.categories) == [
        "f, 13-17",
        "m, 0-5",
        "m, 25-39",
        "missing, 0-5",
    ]
    assert split(cases, ["age", "age"]).tolist() == [30, 3, 14, 3]
    assert in_group(cases, (("label.sex", "age"), "m, 3")).index.tolist() == [101]


LEVELS = st.sampled_from(["a", "b", "a, b", "b, a", '"a"', " a", "a\nb", ","])


@given(st.lists(st.tuples(LEVELS, LEVELS), min_size=1, max_size=12))
def test_a_crossed_group_gives_back_its_levels_whatever_they_hold(pairs):
    first, second = zip(*pairs, strict=True)
    by = ["label.x", "label.y"]
    groups = split(cases_of([5] * len(pairs), [5] * len(pairs), label_x=first, label_y=second), by)
    assert [tuple(levels_of(group, by).values()) for group in groups] == pairs


def test_every_subject_is_a_group_however_many_there_are():
    names = [f"p{number}" for number in range(MOST_GROUPS + 50)]
    cases = cases_of([5] * (len(names) + 1), [5] * (len(names) + 1))
    groups = split(cases.assign(subject_name=pd.Categorical([*names, None])), "subject")
    assert groups.tolist() == list(groups.cat.categories) == [*names, "missing"]
