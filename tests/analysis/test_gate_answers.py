"""Comparing and stressing providers that give a decision or a score."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_curve
from statsmodels.stats.contingency_tables import mcnemar

from ageaudit.engine.cases.answers import usual_threshold
from ageaudit.engine.stats.paired import rate_difference, sign_test
from ageaudit.engine.tables.shared.harms import harm_for
from tests.support.frames import cases_of

GATE = """
def guess(image, box):
    return {{"decision": bool(image.mean() < {before}), "over": 18}}
"""


@pytest.fixture
def gates(lab):
    rng = np.random.default_rng(1)
    age = rng.integers(12, 30, 900)
    looks, noisier = age + rng.normal(0, 2, 900), age + rng.normal(0, 6, 900)
    table = pd.DataFrame(
        {"file": [f"{row:03}.jpg" for row in range(900)], "age": age, "years": looks.round(1)}
    )
    table = table.assign(good=looks >= 20, poor=noisier >= 18, p=1 / (1 + np.exp(18 - looks)))
    lab.study.import_table(table, estimates="years", decisions=["good", "poor"], scores="p", over=18)
    return table


def test_two_decisions_are_compared_by_a_plain_count(lab, gates):
    minors, adults = lab.rows("compare", "good", "poor")
    young = gates["age"] < 18
    assert [minors["rate_a"], minors["rate_b"]] == gates.loc[young, ["good", "poor"]].mean().tolist()
    assert adults["rate_b"] == pytest.approx(1 - gates["poor"][~young].mean())
    assert minors["better"] == "a"
    assert lab.study.compare("good", "poor").empty and lab.study.compare_gates("good", "poor").empty


def test_an_age_meets_a_decision_at_its_threshold_and_at_its_cost(lab, gates):
    young = gates["age"] < 18
    minors, _ = lab.rows("compare", "years", "poor")
    assert minors["rate_a"] == (gates["years"][young] >= 18).mean()
    [matched] = lab.rows("compare", "p", "good")
    assert matched["challenged_rate"] == pytest.approx(1 - gates["good"][~young].mean())
    assert matched["passed_rate_b"] == pytest.approx(gates["good"][young].mean())
    # The decision is a cut of the same score, so at equal cost the two differ only between adults' scores.
    assert matched["passed_rate_a"] == pytest.approx(matched["passed_rate_b"], abs=0.01)


def test_every_pair_prints(lab, gates):
    names = ["years", "good", "p"]
    for a in names:
        for b in names:
            result = lab.command("compare", a, b)
            assert result.exit_code == 0 and "%" in result.stdout, result.output
    assert lab.command("compare", "years", "p", "--threshold", 18).exit_code == 2


def test_a_scores_usual_threshold_is_its_equal_error_point(lab, gates):
    passed, through, thresholds = roc_curve(gates["age"] >= 18, gates["p"], drop_intermediate=False)
    _, _, equal_error = min(zip(np.maximum(passed, 1 - through), passed - through, thresholds, strict=True))
    threshold = usual_threshold(lab.study.cases("p"), 18)
    assert (gates["p"] >= threshold).equals(gates["p"] >= equal_error)
    assert threshold == round(threshold, 5)


def test_tied_scores_do_not_move_the_usual_threshold_past_most_adults():
    cases = cases_of([15] * 14 + [30] * 63, [np.nan] * 77)
    cases = cases.assign(score=[0.1] * 13 + [0.95] + [0.9] * 62 + [0.97], over=18.0)
    assert usual_threshold(cases, 18) == 0.9


def test_the_sign_test_is_mcnemars():
    changes = np.repeat([1, -1, 0], [12, 3, 40])
    assert sign_test(changes, np.arange(55)) == pytest.approx(mcnemar([[20, 12], [3, 20]]).pvalue)
    assert sign_test(changes[:12], np.zeros(12)) == 1


@pytest.mark.parametrize(("people", "each"), [(30, 1), (200, 1), (30, 8)])
@pytest.mark.parametrize(("more", "fewer"), [(0.02, 0.0), (0.1, 0.1), (0.4, 0.1)])
def test_a_difference_of_rates_is_covered(people, each, more, fewer):
    rng, subjects = np.random.default_rng(0), np.arange(people).repeat(each)
    covered = 0
    for _ in range(200):
        own = rng.random(len(subjects))
        draw = np.where(rng.random(len(subjects)) < 0.7, rng.random(people)[subjects], own)
        found = rate_difference(draw < more, draw > 1 - fewer, subjects)
        covered += found.low <= more - fewer <= found.high
    assert covered >= 186


def test_stress_shows_darkness_passing_minors_through_a_gate(lab, in_process):
    lab.draw(40)
    lab.run(lab.model("60", source=GATE))
    arguments = ["stress", "--factor", "darken", "--factor", "greyscale", "--models", lab.models]
    doses = json.loads(lab.command(*arguments, "--format", "json").stdout)
    darkest = [row for row in doses if row["factor"] == "darken"][-1]
    assert darkest["crossed"] == darkest["flipped"] > 20 and darkest["error_change"] is None
    assert darkest["passed_change"] == darkest["crossed"] / darkest["minors"]
    verdicts = lab.study.tolerance().set_index("factor")
    assert verdicts["experiment"].to_dict() == {"darken": "experiment only", "greyscale": "neither"}
    assert "the share of minors who pass is" in verdicts["sentence"]["darken"]


def test_the_worst_mistakes_come_first_and_decisions_can_be_filtered_on(lab, gates):
    worst = lab.study.outliers(provider="poor", limit=900)
    is_wrong = worst["decision"] != (worst["age"] >= 18)
    assert (
        is_wrong.is_monotonic_decreasing and is_wrong.sum() == (gates["poor"] != (gates["age"] >= 18)).sum()
    )
    passed = lab.study.outliers(provider="poor", ages="0-17", where="decision = yes", limit=900)
    assert len(passed) == gates["poor"][gates["age"] < 18].sum() and passed["age"].is_monotonic_increasing
    assert lab.study.outliers(provider="years", where="score > 0").empty


def test_a_scores_mistakes_come_before_its_right_answers(lab):
    ages = np.r_[np.arange(5, 18), np.arange(20, 85, 5), 17, 18]
    scores = np.r_[np.full(13, 0.1), np.full(13, 0.9), 0.95, 0.05]
    files = [f"{row}.jpg" for row in range(len(ages))]
    lab.study.import_table(pd.DataFrame({"file": files, "age": ages, "p": scores}), scores="p", over=18)
    worst = lab.study.outliers(limit=3)
    assert set(worst["file"][:2]) == set(files[-2:])
    assert lab.study.outliers(ages="18+", limit=1)["file"].tolist() == files[-1:]


def test_someone_just_short_of_the_age_who_is_passed_is_a_mistake(lab):
    table = pd.DataFrame({"file": list("abcd"), "age": [30, 10, 40, 17.75], "ok": [1, 0, 1, 1]})
    lab.study.import_table(table, decisions="ok", over=18)
    assert lab.study.outliers(limit=1)["file"].tolist() == ["d"]


@pytest.mark.parametrize("gives", ["age", "decision"])
def test_no_drift_is_reported_where_the_first_answers_failed(gives):
    assert harm_for(gives).drift({"gives": gives, "drift": None}) is None
