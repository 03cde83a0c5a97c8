import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_curve

from tests.support.frames import afad, cases_of
from tests.support.tables import compare, compare_gates


def test_only_photos_that_both_answered_are_paired():
    a = cases_of([10, 10, 30, 30, 10, 10], [11, 13, 35, None, 50, 90])
    b = cases_of([10, 10, 30, 30, 10], [12, 10, 29, 30, None])[::-1]
    columns = ["group", "n", "mae_difference", "highest_a", "lowest_b", "only_a", "only_b"]
    assert compare(a, b)[columns].values.tolist() == [
        ["minors", 2, 1, 13, 10, 1, 0],
        ["all", 3, 2, 35, 10, 1, 1],
    ]
    assert compare(a, b, by="age")["group"].tolist() == [10, 30]


def test_a_provider_is_no_better_than_itself():
    a = cases_of([30] * 20, range(20))
    minors, everyone = compare(a, a).to_dict("records")
    assert (minors["n"], minors["reason"]) == (0, "no photo that both answered")
    assert (everyone["low"], everyone["high"], everyone["better"]) == (0, 0, None)
    assert set(compare_gates(a, a)["reason"]) == {"no minors"}


def test_published_estimates_against_a_paired_t(data):
    coral, ordinal = afad(data)
    row = compare(coral, ordinal).iloc[1]
    paired = stats.ttest_rel(coral["absolute"], ordinal["absolute"]).confidence_interval()
    assert row["mae_difference"] == pytest.approx(3.4151 - 3.5577, abs=1e-4)
    assert (row["low"], row["high"]) == pytest.approx(tuple(paired), abs=1e-4)
    assert (row["better"], row["lowest_b"]) == ("a", 18)


def test_equal_adult_rates_read_off_the_roc_curve():
    rng = np.random.default_rng(0)
    ages = rng.integers(12, 26, 2000)
    a, b = (
        cases_of(ages, ages + rng.normal(0, 2, 2000)),
        cases_of(ages, (ages + rng.normal(5, 4, 2000)).round()),
    )
    table = compare_gates(a, b)
    for side, cases in (("a", a), ("b", b)):
        challenged, caught, _ = roc_curve(ages < 18, -cases["estimate"])
        expected = 1 - np.interp(table["challenged_rate"], challenged, caught)
        assert table[f"passed_rate_{side}"].tolist() == pytest.approx(expected.tolist())


def test_a_shifted_provider_makes_the_same_gate():
    ages = np.arange(200) % 30
    estimates = ages + np.arange(200) % 7
    table = compare_gates(cases_of(ages, estimates), cases_of(ages, estimates + 10))
    assert table["reason"][0] == "too few adults to challenge 1%"
    assert table["oldest_rate_a"][1:].tolist() == table["oldest_rate_b"][1:].tolist()
    assert (table["threshold_b"] - table["threshold_a"])[1:].tolist() == [10] * 7
