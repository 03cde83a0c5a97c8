import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.multitest import multipletests

from ageaudit.engine.cases.columns import column
from ageaudit.engine.cases.frame import with_errors
from ageaudit.engine.cases.outcomes import sample_of
from ageaudit.engine.stats.effects import flag_effect
from ageaudit.engine.stats.multiple_testing import benjamini_hochberg
from tests.benchmarks.false_findings import shares, with_effects, with_traps, without_effect
from tests.support.simulate import DESIGNS, simulate, worsen
from tests.support.tables import findings


def regression(cases, outcome, terms):
    """The last term's coefficient by statsmodels, with a level and an age slope for each year."""
    weight = np.minimum(1, 10 / cases.groupby("subject")["subject"].transform("size"))
    years = pd.get_dummies(cases["group"], dtype=float).to_numpy()
    design = np.column_stack([years, years * (cases["age"] % 1).to_numpy()[:, None], *terms])
    known = ~np.isnan(design).any(axis=1)
    design = design[known]
    fit = sm.WLS(np.asarray(outcome, float)[known], design[:, design.any(axis=0)], weight[known]).fit()
    return np.asarray(fit.params)[-1]


def standard(values):
    return (values - values.mean()) / values.std(ddof=0)


@pytest.mark.parametrize("fractional", [False, True])
@pytest.mark.parametrize("outcome", ["absolute", "signed", "large", "no_estimate"])
def test_effects_equal_statsmodels(outcome, fractional):
    cases = simulate("uneven", seed=3, attributes=11)
    rng = np.random.default_rng(0)
    age = cases["age"] + fractional * rng.random(len(cases))
    estimate = cases["estimate"].mask(rng.random(len(cases)) < 0.1)
    cases = with_errors(cases.assign(age_low=age, age_high=age, estimate=estimate))
    table = findings(cases, provider="model", outcome=outcome).dropna(subset="effect")
    used = cases if outcome == "no_estimate" else cases.dropna(subset="estimate")
    values = {
        "absolute": used["absolute"],
        "signed": used["error"],
        "large": 100 * (used["absolute"] > 5),
        "no_estimate": 100 * used["estimate"].isna(),
    }[outcome]
    assert len(table) >= 18
    for row in table.itertuples():
        x = column(used, row.attribute)
        x = x if row.subjects_with is not None else standard(x)
        terms = [x, x**2] if row.shape == "curved" else [x]
        assert row.effect == pytest.approx(regression(used, values, terms), rel=1e-6), row.attribute


def test_adjusted_effects_equal_statsmodels():
    cases = simulate("1,000 x 5", seed=0, attributes=2)
    cases["face.yaw"] += 12 * cases["label.flag"]
    cases = worsen(cases, 2 * cases["label.flag"] + 0.05 * (cases["face.yaw"] + 70))
    table = findings(cases, provider="model").query("shape == 'linear'")
    adjusted = table.set_index("attribute")["adjusted"]
    flag, yaw = cases["label.flag"], standard(cases["face.yaw"])
    assert adjusted.to_dict() == pytest.approx(
        {
            "label.flag": regression(cases, cases["absolute"], [yaw, flag]),
            "face.yaw": regression(cases, cases["absolute"], [flag, yaw]),
        },
        rel=1e-5,
    )


def test_with_plenty_of_data_the_interval_is_the_usual_clustered_one():
    cases = simulate(np.full(5000, 4), seed=0, attributes=1)
    years = pd.get_dummies(cases["group"], dtype=float).to_numpy()
    fit = sm.OLS(cases["absolute"].to_numpy(), np.column_stack([years, cases["label.flag"]])).fit(
        cov_type="cluster", cov_kwds={"groups": cases["subject"]}
    )
    effect = flag_effect(sample_of(cases), cases["label.flag"].to_numpy())
    assert [effect.low, effect.high] == pytest.approx(fit.conf_int()[-1], abs=0.01)


def test_q_values_equal_statsmodels():
    p = np.random.default_rng(0).random(50) ** 4
    assert benjamini_hochberg(np.append(p, np.nan))[:-1] == pytest.approx(
        multipletests(p, method="fdr_bh")[1]
    )
    padded = multipletests(np.append(p, np.ones(30)), method="fdr_bh")[1]
    assert benjamini_hochberg(p, tests=80) == pytest.approx(padded[:50])


def test_datasets_without_an_effect_rarely_yield_one():
    results = pd.DataFrame(shares(without_effect, design, 12) for design in DESIGNS)
    assert results["either"].mean() <= 0.05
    assert results["paper: any corrected p"].mean() > 0.6
    assert results[["covers 0", "covers 0, rare flags"]].min(axis=None) >= 0.92


def test_a_flag_and_a_u_shape_are_found_and_covered():
    result = shares(with_effects, "2,000 x 1", 60)
    assert min(result["flag found"], result["U found"]) >= 0.9
    assert (result["covers flag"] + result["covers U"]) / 2 >= 0.92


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
