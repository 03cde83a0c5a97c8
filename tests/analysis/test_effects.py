import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests

from ageaudit.engine.cases.columns import column
from ageaudit.engine.cases.frame import with_errors
from ageaudit.engine.cases.outcomes import outcome_for, sample_of
from ageaudit.engine.stats.effects import flag_effect
from ageaudit.engine.stats.multiple_testing import benjamini_hochberg
from ageaudit.engine.stats.saddlepoint import ErrorDistribution, normal_p
from tests.benchmarks.false_findings import (
    any_found,
    papers_method,
    shares,
    with_curve,
    with_detectable_effect,
    with_flag,
    with_traps,
    with_wrong_ages,
    without_effect,
)
from tests.support.simulate import DESIGNS, simulate, worsen
from tests.support.tables import findings


def covariance(cases, outcome):
    """The model's covariance written out in full, from its correlation and its subjects' weights."""
    sample = sample_of(cases, outcome_for(cases, outcome, None, 18))
    weight = pd.Series(sample.weight, cases.index[sample.rows]).sort_index()
    subject, correlation = cases.loc[weight.index, "subject"].to_numpy(), sample.noise.correlation
    same = correlation * (subject[:, None] == subject) + (1 - correlation) * np.eye(len(subject))
    return same / np.sqrt(np.outer(weight, weight))


def regression(cases, outcome, terms, sigma):
    """The last term's coefficient by statsmodels, with a level and an age slope for each year."""
    years = pd.get_dummies(cases["group"], dtype=float).to_numpy()
    design = np.column_stack([years, years * (cases["age"] % 1).to_numpy()[:, None], *terms])
    known = ~np.isnan(design).any(axis=1)
    design, sigma = design[known], sigma[np.ix_(known, known)]
    fit = sm.GLS(np.asarray(outcome, float)[known], design[:, design.any(axis=0)], sigma).fit()
    return np.asarray(fit.params)[-1]


def standard(values):
    return (values - values.mean()) / values.std(ddof=0)


@pytest.mark.parametrize("fractional", [False, True])
@pytest.mark.parametrize("outcome", ["absolute", "signed", "large", "passed", "no_estimate"])
def test_effects_equal_statsmodels(outcome, fractional):
    # The first subject has enough of the photos to be weighted down.
    cases = simulate(np.array([90, 30, 12, *[1, 2, 3, 6] * 25]), seed=3, attributes=11)
    rng = np.random.default_rng(0)
    age = cases["age"] + fractional * rng.random(len(cases))
    estimate = cases["estimate"].mask(rng.random(len(cases)) < 0.1)
    cases = with_errors(cases.assign(age_low=age, age_high=age, estimate=estimate))
    table = findings(cases, provider="model", outcome=outcome).dropna(subset="effect")
    used = cases if outcome == "no_estimate" else cases.dropna(subset="estimate")
    used = used[used["age"] < 18] if outcome == "passed" else used
    values = {
        "absolute": used["absolute"],
        "signed": used["error"],
        "large": 100 * (used["absolute"] > 5),
        "passed": 100 * (used["estimate"] >= 18),
        "no_estimate": 100 * used["estimate"].isna(),
    }[outcome]
    sigma = covariance(cases, outcome)
    assert len(table) >= 16 and np.diag(sigma).max() > 1.5
    for row in table.itertuples():
        x = column(used, row.attribute)
        x = x if row.subjects_with is not None else standard(x)
        terms = [x, x**2] if row.shape == "curved" else [x]
        assert row.effect == pytest.approx(regression(used, values, terms, sigma), rel=1e-6), row.attribute


def test_adjusted_effects_and_the_quarters_in_a_sentence_equal_statsmodels():
    cases = simulate(np.full(200, 5), seed=0, attributes=2)
    cases["face.yaw"] += 12 * cases["label.flag"]
    cases = worsen(cases, 3 * cases["label.flag"] + 0.06 * (cases["face.yaw"] + 70))
    table = findings(cases, provider="model").query("shape == 'linear'").set_index("attribute")
    flag, yaw, sigma = cases["label.flag"], standard(cases["face.yaw"]), covariance(cases, "absolute")
    assert table["adjusted"].to_dict() == pytest.approx(
        {
            "label.flag": regression(cases, cases["absolute"], [yaw, flag], sigma),
            "face.yaw": regression(cases, cases["absolute"], [flag, yaw], sigma),
        },
        rel=1e-5,
    )
    rank = yaw.rank()
    quarters = regression(cases, cases["absolute"], [rank.between(251, 750), rank > 750], sigma)
    assert f"the error is {quarters:.1f} years larger in the " in table.loc["face.yaw", "sentence"]


def test_with_plenty_of_data_the_correlation_and_the_interval_are_those_of_gee():
    cases = simulate(np.full(1500, 4), seed=0, attributes=1, oldest=5)
    cases = with_errors(cases.assign(estimate=cases["age"] + cases["absolute"] / (0.6 + 0.16 * cases["age"])))
    design = np.column_stack([pd.get_dummies(cases["group"], dtype=float), cases["label.flag"]])
    fit = sm.GEE(
        cases["absolute"].to_numpy(), design, cases["subject"], cov_struct=sm.cov_struct.Exchangeable()
    ).fit()
    sample = sample_of(cases)
    effect = flag_effect(sample, sample.take(cases["label.flag"]))
    assert sample.noise.correlation == pytest.approx(fit.cov_struct.dep_params, abs=0.01)
    assert [effect.low, effect.high] == pytest.approx(fit.conf_int()[-1], abs=0.02)


@pytest.mark.parametrize("z", [2.0, 3.5, 5.0, -2.2])
def test_the_saddlepoint_tail_is_that_of_a_sum_of_skewed_errors(z):
    """The sum of twelve exponential errors has a gamma distribution, whose tails are far from normal."""
    errors = stats.expon.ppf((np.arange(200_000) + 0.5) / 200_000)
    tail = stats.gamma(12).sf if z > 0 else stats.gamma(12).cdf
    exact = 2 * tail(12 + z * np.sqrt(12))
    assert ErrorDistribution(errors).p_value(z, np.ones(12)) == pytest.approx(exact, rel=0.1)
    assert normal_p(z) != pytest.approx(exact, rel=0.3)


def test_one_much_photographed_person_neither_decides_nor_prevents_a_finding():
    in_everyone, in_that_person = [], []
    for seed in range(20):
        cases = simulate(np.array([3000, *[2] * 400]), seed=seed, attributes=1)
        years = 2 * cases["label.flag"]
        in_everyone.append(any_found(findings(worsen(cases, years))))
        in_that_person.append(any_found(findings(worsen(cases, years * (cases["subject"] == 0)))))
    assert all(in_everyone) and sum(in_that_person) <= 3


def test_a_flag_that_only_widens_the_spread_does_not_move_the_signed_error():
    def is_found(seed):
        cases = simulate("2,000 x 1", seed=seed, attributes=1)
        error = np.random.default_rng(seed).normal(0, 1 + 3 * cases["label.flag"])
        cases = with_errors(cases.assign(estimate=cases["age"] + error))
        return findings(cases, outcome="signed")["p"][0] < 0.005

    assert sum(map(is_found, range(100))) <= 2


def test_q_values_equal_statsmodels():
    p = np.random.default_rng(0).random(50) ** 4
    assert benjamini_hochberg(np.append(p, np.nan))[:-1] == pytest.approx(
        multipletests(p, method="fdr_bh")[1]
    )
    padded = multipletests(np.append(p, np.ones(30)), method="fdr_bh")[1]
    assert benjamini_hochberg(p, tests=80) == pytest.approx(padded[:50])
    assert benjamini_hochberg(p, discarded=30) == pytest.approx(padded[:50])


def test_datasets_without_an_effect_rarely_yield_one():
    results = pd.DataFrame(shares(without_effect, design, 12) for design in DESIGNS)
    assert results["any finding"].mean() <= 0.05 and results["any slice"].mean() <= 0.05
    assert results[["covers 0", "covers 0, rare flags"]].min(axis=None) >= 0.92
    assert shares(papers_method, "82 x 12", 5)["paper: any corrected p"] > 0.6


@pytest.mark.parametrize(("design", "least"), [("82 x 12", 0.88), ("uneven", 0.9)])
def test_a_flag_is_found_where_people_repeat(design, least):
    result = shares(with_flag, design, 50)
    assert result["flag found"] >= least and result["covers flag"] >= 0.92


def test_a_u_shape_is_found_and_covered():
    result = shares(with_curve, "2,000 x 1", 40)
    assert result["U found"] >= 0.9 and result["covers U"] >= 0.92


def test_the_detectable_effect_is_found_about_four_times_in_five():
    assert 0.7 <= shares(with_detectable_effect, "2,000 x 1", 40)["detectable effect found"] <= 0.98


def test_wrong_ages_make_no_finding_of_what_follows_age_and_hide_no_real_one():
    assert max(shares(with_wrong_ages, "1,000 x 5", 20).values()) <= 0.1


def test_one_photo_one_subject_or_age_in_disguise_makes_no_finding():
    results = pd.DataFrame(shares(with_traps, design, 8) for design in DESIGNS).mean()
    # That photo's number also varies by chance among the others, so it is held to the usual 5%.
    assert results.pop("one extreme photo found, by a number") <= 0.05
    assert results.tolist() == [0, 0, 0]


def test_a_noisy_measure_of_exact_age_is_no_finding_even_in_a_large_study():
    cases = simulate(np.ones(50_000, int), seed=0, attributes=0, oldest=5)
    rng = np.random.default_rng(0)
    age = cases["age"] + rng.random(len(cases))
    cases = with_errors(cases.assign(age_low=age, age_high=age, estimate=20 + cases["absolute"]))
    cases["label.height"] = age + rng.normal(0, 0.5, len(cases))
    assert set(findings(cases, provider="model")["verdict"]) == {"ruled_out"}


def test_a_few_photos_without_a_failure_rule_nothing_out():
    cases = simulate("2,000 x 1", seed=0, attributes=1)
    cases["label.rare"] = 1.0 * (cases.index < 12)
    table = findings(cases, provider="model", outcome="no_estimate").set_index("attribute")
    assert table["verdict"].to_dict() == {"label.flag": "ruled_out", "label.rare": "unclear"}
    assert table.loc["label.rare", "high"] > 20
    assert set(table["sentence"]) == {"Every photo has an estimate."}


@pytest.mark.parametrize("fractional", [False, True])
def test_the_arithmetic_for_large_studies_equals_that_for_small_ones(monkeypatch, fractional):
    cases = simulate("uneven", seed=1, attributes=11)
    age = cases["age"] + fractional * np.random.default_rng(0).random(len(cases))
    cases = with_errors(cases.assign(age_low=age, age_high=age))
    small = findings(cases)
    monkeypatch.setattr("ageaudit.engine.stats.design._LEAST_MEAN_BLOCK", 0)
    monkeypatch.setattr("ageaudit.engine.stats.age_model._ALWAYS_FILLED", 0)
    pd.testing.assert_frame_equal(findings(cases), small, rtol=1e-6)
