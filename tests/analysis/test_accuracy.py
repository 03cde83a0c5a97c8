import numpy as np
import pytest
from scipy import stats

from tests.support.frames import afad, cases_of
from tests.support.tables import accuracy, error_histogram


def test_each_figure_by_hand():
    cases = cases_of(
        [7.3, 7.5, 7, 12.5, 12],
        [12.3, 6.5, 7, 22.5, None],
        [0, 0, 1, 2, 3],
        estimate_low=[8, 4, None, 8, None],
        estimate_high=[16, 9, None, 12, None],
    )
    row = accuracy(cases).iloc[0]
    assert row[["group", "n", "subjects", "no_estimate", "lower_bound"]].tolist() == ["all", 4, 3, 1, False]
    figures = ["mae", "bias", "balanced_mae", "within_1", "within_3", "within_5", "range_holds"]
    assert row[figures].tolist() == pytest.approx([4, 3.5, 6, 0.5, 0.5, 0.75, 2 / 3])


def test_range_labels_give_a_lower_bound_and_no_bias():
    table = accuracy(cases_of([(3, 9)] * 3 + [20, 20], [1, 5, 13, 21, 24]), by="age").set_index("group")
    assert table["mae"].to_dict() == {"3-9": 2, 20: 2.5}
    assert table["lower_bound"].tolist() == [True, False]
    assert np.isnan(table.loc["3-9", "bias"]) and "ranges" in table.loc["3-9", "reason"]


def test_groups_of_none_one_and_five_and_a_missing_group_are_all_counted():
    cases = cases_of([5] * 8, [None, 6, 7, 9, 6, 8, 7, 5], label_site=["a", "b", *"ccccc", None])
    table = accuracy(cases, by="label.site")
    assert table["group"].tolist() == ["a", "b", "c", "missing"]
    assert table["n"].tolist() == [0, 1, 5, 1]
    assert table["mae_low"].isna().tolist() == table["reason"].notna().tolist() == [True, True, False, True]


def test_histograms_count_whole_years():
    cases = cases_of([10, 10, 10.1, 10, (3, 9)], [10.5, 7.5, 13.1, None, 10])
    assert error_histogram(cases)[["low", "n"]].values.tolist() == [[0, 1], [1, 1], [2, 1], [3, 1]]
    signed = error_histogram(cases, signed=True)
    assert signed.loc[signed["n"] > 0, "low"].tolist() == [-3, 0, 3]
    assert signed["share"].sum() == pytest.approx(1)


def test_published_maes(data):
    for cases, published in zip(afad(data), (3.4151, 3.5577), strict=True):
        row = accuracy(cases).iloc[0]
        assert (row["n"], round(row["mae"], 4)) == (32_762, published)
        plain = stats.ttest_1samp(cases["absolute"], 0).confidence_interval()
        assert (row["mae_low"], row["mae_high"]) == pytest.approx(tuple(plain), abs=1e-3)
