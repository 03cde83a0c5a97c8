import re

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from ageaudit.engine.cases.filters import parse_condition, select
from ageaudit.engine.cases.frame import attribute_names, with_errors
from ageaudit.engine.cases.outcomes import choosing_half
from tests.support.simulate import simulate, worsen
from tests.support.tables import slices


@pytest.fixture
def cases():
    cases = simulate("1,000 x 5", seed=4, attributes=20)
    rng = np.random.default_rng(0)
    cases["label.hat"] = 1.0 * (rng.random(len(cases)) < 0.4)
    cases["label.the site"] = pd.Categorical.from_codes(rng.integers(0, 3, len(cases)), ["a", "b = c", "d"])
    return cases


def found(cases):
    return slices(cases).query("verdict == 'found'")


def test_three_conditions_are_found_together_and_open_their_photos(cases):
    planted = (cases["label.hat"] == 1) & (cases["label.the site"] == "b = c") & (cases["age"] < 13)
    cases = worsen(cases, 4 * planted)
    (row,) = found(cases).itertuples()
    opened = select(cases, [parse_condition(text, attribute_names(cases)) for text in row.conditions])
    assert opened.index.equals(cases.index[planted])
    assert row.low < 4 < row.high
    unseen = cases[planted & ~choosing_half(cases, seed=0)]
    assert (row.photos, row.n, row.subjects) == (planted.sum(), len(unseen), unseen["subject"].nunique())
    assert row.mae == pytest.approx(unseen["absolute"].mean())


def test_separate_slices_are_each_listed_once_worst_first(cases):
    cases = worsen(cases, 2 * cases["label.hat"] + 5 * cases["label.flag"])
    assert found(cases)["slice"].tolist() == ["label.flag = 1", "label.hat = 1"]
    assert len(slices(cases, limit=1)) == 1


def test_a_slice_that_holds_only_where_it_was_picked_is_not_confirmed(cases):
    cases = worsen(cases, 5 * cases["label.hat"] * choosing_half(cases, seed=0))
    assert slices(cases).set_index("slice").loc["label.hat = 1", "verdict"] == "ruled_out"


def test_a_slice_that_turns_out_better_is_not_confirmed(cases):
    cases = worsen(cases, 5 * (cases["label.hat"] == choosing_half(cases, seed=0)))
    row = slices(cases).set_index("slice").loc["label.hat = 1"]
    assert row["effect"] < -4 and row["verdict"] == "ruled_out"


def test_age_and_echoes_of_the_error_make_no_slice(cases):
    cases = with_errors(cases.assign(estimate=30 + cases["absolute"]))
    cases["label.error"] = cases["absolute"]
    cases["model.band"] = pd.cut(cases["estimate"], [0, 32, 36, 200], labels=["low", "middle", "high"])
    assert found(cases).empty


def test_the_halves_share_no_subject_and_follow_the_seed(cases):
    half = choosing_half(cases, seed=0)
    assert cases["subject"][half].nunique() == cases["subject"][~half].nunique() == 500
    assert (half != choosing_half(cases, seed=1)).any()


def test_a_slice_on_the_providers_own_report_is_marked(cases):
    cases = worsen(cases, 3 * cases["label.hat"]).rename(columns={"label.hat": "model.beard"})
    row = slices(cases, provider="model").iloc[0]
    assert row["own"] and "symptom" in row["sentence"]
    assert not slices(cases, provider="other")["own"].any()


def test_a_slice_is_said_in_plain_words(cases):
    planted = (cases["label.hat"] == 0) & (cases["face.yaw"] >= cases["face.yaw"].quantile(0.75))
    sentence = found(worsen(cases, 6 * (planted & (cases["age"] < 13))))["sentence"].iloc[0]
    assert re.match(
        r"Photos at ages under 13, in the [a-z ]+ quarter for head turn \(\d+ degrees or more\) "
        r"and without hat: the error is [56]\.\d years larger in these photos than in others of the same age",
        sentence,
    )


def test_slices_of_the_minors_who_pass(cases):
    planted = (cases["label.hat"] == 1) & (cases["label.the site"] == "a")
    cases = with_errors(cases.assign(estimate=cases["estimate"] + 30 * planted))
    row = slices(cases, threshold=25).iloc[0]
    assert set(row["conditions"]) == {"label.hat = 1", '"label.the site" = a'}
    assert row["n"] == (planted & (cases["age"] < 18) & ~choosing_half(cases, seed=0)).sum()
    assert row["rate"] == 1 and "the share of minors passed is 100.0% in these photos" in row["sentence"]


def test_discarded_descriptions_count_as_tests(cases):
    table = slices(worsen(cases, 1.2 * cases["label.hat"]), discarded=40)
    p = table["p"].dropna()
    expected = multipletests([*p, *np.ones(40)], method="fdr_bh")[1][: len(p)]
    assert table["q"].dropna().tolist() == pytest.approx(expected, rel=1e-9, abs=0)
