import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from ageaudit.engine.cases.frame import with_errors
from ageaudit.engine.cases.groups import parts, with_levels
from ageaudit.engine.export import records
from ageaudit.engine.tables.accuracy import error_summary
from ageaudit.engine.tables.display import shown
from tests.support.frames import afad, cases_of
from tests.support.simulate import simulate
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


def labelled(seed=0):
    """Uneven subjects, each with a name, and a few photos with no estimate."""
    cases = simulate("uneven", seed=seed, attributes=11, oldest=45)
    cases = with_errors(cases.assign(estimate=cases["estimate"].mask(cases.index % 17 == 0)))
    return cases.assign(subject_name=pd.Categorical([f"p{code}" for code in cases["subject"]]))


def test_a_cross_table_equals_pandas():
    cases = labelled()
    by = ["label.kind_10", "age_band", "label.flag"]
    table = with_levels(accuracy(cases, by=by), by).set_index(by)
    bands = ["0-5", "6-12", "13-17", "18-24", "25-39", "40+"]
    keys = [
        cases["label.kind_10"].astype(object).fillna("missing"),
        pd.cut(cases["age"], [0, 6, 13, 18, 25, 40, 200], right=False, labels=bands).astype(str),
        cases["label.flag"].map({0: "no", 1: "yes"}),
    ]
    expected = cases.groupby(keys).agg(
        n=("absolute", "count"),
        mae=("absolute", "mean"),
        bias=("error", "mean"),
        error_sd=("error", "std"),
        absolute_sd=("absolute", "std"),
        median_absolute=("absolute", "median"),
        rmse=("error", lambda error: (error**2).mean() ** 0.5),
        within_3=("absolute", lambda size: (size.dropna() <= 3).mean()),
        no_estimate=("estimate", lambda estimate: estimate.isna().sum()),
    )
    assert len(table) == len(expected) > 30
    np.testing.assert_allclose(table.loc[expected.index, expected.columns].astype(float), expected)


@pytest.mark.parametrize("per_person", [False, True])
@pytest.mark.parametrize("by", ["age_band", "subject", ["label.kind_10", "label.flag"]])
def test_each_group_gets_the_row_that_it_would_get_alone(by, per_person):
    cases = labelled().query("subject < 30")
    alone = pd.concat([accuracy(part, per_person=per_person) for _, part in parts(cases, by)])
    figures = alone.select_dtypes("number").columns
    together = accuracy(cases, by=by, per_person=per_person)
    np.testing.assert_allclose(together[figures], alone[figures], atol=1e-9)


def test_per_person_equals_giving_everyone_equally_many_photos():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(30), np.tile([1, 2, 3, 6], 8)[:30])
    cases = cases_of(rng.integers(5, 9, 30)[subjects], rng.integers(3, 16, len(subjects)), subjects)
    evened = cases.loc[cases.index.repeat(6 // np.bincount(subjects)[subjects])]
    figures = ["mae", "bias", "median_absolute", "rmse", "within_3", "balanced_mae"]
    row = accuracy(cases, per_person=True).iloc[0]
    assert row[figures].tolist() == pytest.approx(accuracy(evened).iloc[0][figures].tolist())
    assert row["mae"] == pytest.approx(cases.groupby("subject")["absolute"].mean().mean())
    assert row["mae"] != pytest.approx(cases["absolute"].mean())
    weights = 1 / np.bincount(subjects)[subjects]
    assert row["error_sd"] ** 2 == pytest.approx(np.cov(cases["error"], aweights=weights))


def test_one_persons_spread_is_the_residual_of_a_regression_on_person_and_age():
    cases = labelled().dropna(subset="estimate").query("subject < 12")
    cell = cases["subject"].astype(str) + " " + cases["age"].astype(str)
    fit = sm.OLS(cases["estimate"], pd.get_dummies(cell, dtype=float)).fit()
    assert accuracy(cases)["person_sd"][0] == pytest.approx(fit.scale**0.5)
    assert np.isnan(accuracy(cases_of([5, 6, (3, 9), (3, 9)], [5, 9, 2, 7], [0] * 4))["person_sd"][0])


def test_too_few_people_are_named_in_place_of_an_interval():
    table = accuracy(cases_of([30, 30], [31, 45]))
    assert "too few people" in shown("accuracy", table).rows[0]
    assert "8.00 years off on average (MAE, too few people for an interval)," in error_summary(
        next(records(table)), True
    )
