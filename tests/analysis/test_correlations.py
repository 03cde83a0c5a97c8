import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ageaudit.engine.cases.filters import in_subset
from ageaudit.engine.errors import AuditError
from tests.support.frames import cases_of, expand
from tests.support.simulate import simulate, worsen
from tests.support.tables import correlation_summary, correlations

SCIPY = {"pearson": stats.pearsonr, "spearman": stats.spearmanr}


@pytest.fixture(scope="module")
def cases():
    cases = simulate(np.tile([1, 2, 6], 22), seed=3, attributes=11, oldest=5)
    cases = worsen(cases, 4 * cases["label.flag"])
    rng = np.random.default_rng(0)
    cases["image.area"] = 1e10 + rng.integers(0, 5, len(cases))
    cases["label.tied"] = (cases["absolute"] / 4 + rng.normal(0, 2, len(cases))).round()
    cases["label.only_large"] = cases["face.yaw"].where(cases["absolute"] > 6)
    cases.loc[::17, ["estimate", "error", "absolute"]] = np.nan
    return cases


def plain(x, y, method):
    return SCIPY[method](x, y) if len(x) >= 3 and np.ptp(x) and np.ptp(y) else (np.nan, np.nan)


def cells(cases, table, errors):
    """Each row of the table with its photos' values, errors and subjects, picked the plain way."""
    wide, y = expand(cases), cases["absolute"]
    subset = {"all": y >= 0, "low": y <= 5, "high": y > 5}[errors]
    for row in table.itertuples():
        x = wide[row.attribute]
        keep = subset & x.notna() & ((cases["age"] == row.age) | (row.age == "all"))
        yield row, x[keep].to_numpy(), y[keep].to_numpy(), cases["subject"][keep].to_numpy()


@pytest.mark.parametrize("method", SCIPY)
@pytest.mark.parametrize("errors", ["all", "low", "high"])
def test_every_cell_equals_scipy(cases, errors, method):
    table = correlations(cases, errors=errors, method=method)
    assert table["r"].count() > 50
    for row, x, y, subjects in cells(cases, table, errors):
        assert (row.r, row.p) == pytest.approx(tuple(plain(x, y, method)), abs=1e-9, nan_ok=True), row
        assert (row.n, row.subjects) == (len(x), len(set(subjects)))
        assert pd.isna(row.r) == pd.isna(row.strength) == pd.notna(row.reason)


@pytest.mark.parametrize("method", SCIPY)
def test_fragile_equals_dropping_each_subject(cases, method):
    table = correlations(cases, method=method)
    seen = set()
    for row, x, y, subjects in cells(cases, table, "all"):
        expected = row.subjects < 10
        if not expected and abs(row.r) >= 0.3:
            rest = (plain(x[subjects != one], y[subjects != one], method)[0] for one in set(subjects))
            expected = not all(np.sign(row.r) * r >= 0.3 for r in rest)
            seen.add(expected)
        assert row.fragile == expected, row
    assert seen == {True, False}


def test_one_bearded_baby_is_strong_and_fragile():
    cases = cases_of([1] * 30, [*(7 + np.arange(29) % 3), 30], azure_beard=[0] * 29 + [1])
    row = correlations(cases, errors="high").iloc[0]
    assert (row["age"], row["strength"], row["fragile"]) == (1, "strong", True)


def test_degenerate_columns():
    errors = np.arange(12.0)
    cases = cases_of(
        [5] * 12,
        5 + errors,
        label_constant=[0.1] * 12,
        label_same=errors,
        label_copy=errors,
        label_mirror=-errors,
        label_pair=[1, 2] + [None] * 9 + [np.inf],
    )
    table = correlations(cases).query("age == 5")
    assert table["r"].tolist() == pytest.approx([np.nan, 1, 1, -1, np.nan], nan_ok=True)
    assert table["reason"].dropna().tolist() == ["the attribute is constant", "fewer than 3 photos"]


def test_rounding_noise_is_not_a_varying_error():
    ages = np.arange(20.0)
    row = correlations(cases_of(ages, ages + 0.1, face_blur=ages)).iloc[-1]
    assert (row["age"], row["reason"]) == ("all", "the error is constant")


@pytest.mark.parametrize(
    ("r", "strength"),
    [(0.099, "minuscule"), (0.1, "weak"), (-0.299, "weak"), (0.3, "mild"), (0.499, "mild"), (-0.5, "strong")],
)
def test_strength_at_each_boundary(r, strength):
    y, other = np.array([1, 1, -1, -1]), np.array([1, -1, 1, -1])
    cases = cases_of([5] * 4, 8 + y, face_blur=r * y + np.sqrt(1 - r * r) * other)
    assert correlations(cases)["strength"].tolist() == [strength] * 2


def test_a_range_is_an_age_of_its_own():
    cases = cases_of([(3, 9)] * 3 + [4], [9, 10, 11, 4], face_blur=[1, 2, 3, 1])
    assert correlations(cases)[["age", "n"]].values.tolist() == [["3-9", 3], [4, 1], ["all", 4]]


def test_exactly_five_years_is_low():
    cases = cases_of([7.3, 7, 7], [12.3, 12.1, None])
    assert [cases[in_subset(cases, errors, 5)].index.tolist() for errors in ("low", "high")] == [[100], [101]]


@pytest.mark.parametrize("options", [{"errors": "large"}, {"method": "kendall"}, {"split": np.nan}])
def test_bad_options_are_refused(cases, options):
    with pytest.raises(AuditError):
        correlations(cases, **options)


def test_summary_counts_and_spread(cases):
    table = correlations(cases, errors="high")
    summary = correlation_summary(table)
    assert summary["age"].tolist() == [0, 1, 2, 3, 4, 5, "all"]
    for row in summary.itertuples():
        r = table.loc[table["age"] == row.age, "r"].dropna()
        assert (row.attributes, row.strong_positive) == (len(r), (r >= 0.5).sum())
        assert row.mild_negative == ((r <= -0.3) & (r > -0.5)).sum()
        assert (row.lowest, row.median, row.highest) == pytest.approx((r.min(), r.median(), r.max()))
