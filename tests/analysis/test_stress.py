"""The sample, the dose-response table and the tolerance table."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ageaudit.engine.cases.sampling import choose_sample
from ageaudit.engine.errors import AuditError
from ageaudit.engine.vision.factors import FACTORS
from tests.support.frames import cases_of
from tests.support.tables import dose_response, tolerance

PEOPLE = cases_of([10] * 40, [12] * 40)
WOBBLE = np.resize([-0.1, 0.1], 40)


def candidates_of(rows):
    frame = pd.DataFrame(rows, columns=["age_low", "subject"]).astype({"age_low": float})
    return frame.assign(age_high=frame["age_low"], sha256=[f"{place:064x}" for place in frame.index])


def answers_of(cases, doses, factor="blur", control=None):
    """An estimate for each case at each dose, or else the outcome that it had."""
    variants = {("none", 0.0): cases["estimate"] if control is None else control}
    variants |= {(factor, float(dose)): estimates for dose, estimates in doses.items()}
    rows = [
        (photo, *variant, *((value, math.nan) if isinstance(value, str) else ("ok", value)))
        for variant, values in variants.items()
        for photo, value in zip(cases.index, values, strict=False)
    ]
    return pd.DataFrame(rows, columns=["photo", "factor", "dose", "outcome", "answer"])


def findings_of(*rows):
    return pd.DataFrame(rows, columns=["attribute", "shape", "verdict", "effect"])


def judged(doses, *findings, factor="blur", control=None):
    curves = dose_response(PEOPLE, answers_of(PEOPLE, doses, factor, control))
    return tolerance(curves.assign(provider="p"), findings_of(*findings)).iloc[0]


photos = st.lists(st.tuples(st.integers(1, 6), st.sampled_from([*"abcd", None])), min_size=1, max_size=40)


@given(photos, st.integers(1, 50), st.integers())
def test_a_sample_is_nested_balanced_and_blind_to_order_and_ids(rows, size, seed):
    candidates = candidates_of(rows)
    chosen = choose_sample(candidates, size=size, seed=seed)
    assert len(set(chosen)) == len(chosen) == min(size, len(rows))
    assert choose_sample(candidates, size=size + 5, seed=seed)[:size] == chosen
    others = candidates.sample(frac=1, random_state=0).reset_index(drop=True)
    again = choose_sample(others, size=size, seed=seed)
    assert others["sha256"][again].tolist() == candidates["sha256"][chosen].tolist()
    offered = candidates["age_low"].value_counts()
    taken = candidates["age_low"][chosen].value_counts().reindex(offered.index, fill_value=0)
    assert ((taken >= taken.max() - 1) | (taken == offered)).all()


def test_a_sample_spreads_over_subjects_and_follows_the_seed():
    candidates = candidates_of([(age, who) for age in range(5) for who in "a" * 30 + "bcdefghij"])
    chosen = choose_sample(candidates, size=10, seed=0)
    assert candidates["subject"][chosen].nunique() == 10
    assert chosen != choose_sample(candidates, size=10, seed=1)


def test_an_empty_sample_is_refused():
    with pytest.raises(AuditError, match="cannot hold 0"):
        choose_sample(candidates_of([(1, "a")]), size=0, seed=0)


def test_the_shift_is_a_paired_t_interval():
    random = np.random.default_rng(0)
    cases = cases_of([10] * 40, random.normal(20, 4, 40))
    changes = random.normal(0, 1, 20)
    after = cases["estimate"] + 2 + np.concatenate([changes, -changes])
    zero, row = dose_response(cases, answers_of(cases, {1: after})).to_dict("records")
    assert (zero["dose"], zero["shift"], zero["n"]) == (0, 0, 40)
    expected = stats.ttest_rel(after, cases["estimate"]).confidence_interval()
    assert (row["shift"], row["low"], row["high"]) == pytest.approx((2, *expected))


def test_copies_of_one_subject_do_not_narrow_the_interval():
    rows = []
    for copies in (1, 4):
        cases = cases_of([10] * 12 * copies, [12] * 12 * copies, list(range(12)) * copies)
        rows.append(dose_response(cases, answers_of(cases, {1: list(range(12)) * copies})).iloc[1])
    assert rows[1][["low", "high"]].tolist() == pytest.approx(rows[0][["low", "high"]].tolist())


def test_every_photo_is_counted_in_its_place():
    cases = cases_of([15, 16, 17, 30, (10, 19), 5, 6, 7, 8], [16, 19, 17, 17, 15, 5, 6, 7, 8])
    control = [*cases["estimate"][:-1], "no_face"]
    after = [18, 17, 17.5, 20, 21, "no_face", "many_faces", "failed", 40]
    answers = answers_of(cases, {1: after}, control=control)
    row = dose_response(cases, answers).iloc[1]
    counts = {"n": 5, "asked": 8, "lost": 3, "failed": 1, "minors": 3, "crossed": 1, "crossed_back": 1}
    assert row[list(counts)].to_dict() == counts
    assert row["shift"] == pytest.approx((2 - 2 + 0.5 + 3 + 6) / 5)
    assert row["moved"] == pytest.approx((2 + 2 + 0.5 + 3 + 6) / 5)
    assert row["error_change"] == pytest.approx((2 - 2 + 0.5 - 3 + 2) / 5)
    assert dose_response(cases, answers, legal_age=21).iloc[1]["minors"] == 4


def test_only_the_given_cases_count_and_a_partial_run_is_paired():
    answers = answers_of(PEOPLE, {1: [13] * 40, 2: [15] * 20})
    curves = dose_response(PEOPLE[10:], answers)
    assert curves[["n", "shift"]].to_numpy().tolist() == [[30, 0], [30, 1], [10, 3]]


def test_the_columns_are_the_same_when_there_is_nothing():
    answers = answers_of(PEOPLE, {1: [13] * 40})
    full, empty = dose_response(PEOPLE, answers), dose_response(PEOPLE, answers[:0])
    assert empty.empty
    assert list(empty) == list(full)
    assert list(tolerance(empty, findings_of())) == list(tolerance(full, findings_of()))


def test_a_dose_that_loses_every_face_has_no_shift():
    row = dose_response(PEOPLE, answers_of(PEOPLE, {1: ["no_face"] * 40})).iloc[1]
    assert (row["lost"], row["n"], row["reason"]) == (40, 0, "no photos")
    assert math.isnan(row["shift"])


@pytest.mark.parametrize(
    ("doses", "tolerated", "words"),
    [
        ({dose: [12] * 40 for dose in (0.5, 1, 2, 4)}, 4, "the most that was tried"),
        ({0.5: [12.5] * 40, 1: [14] * 40, 2: [12] * 40}, 0.5, "move by 2.0 years"),
        ({0.5: [9, 15] * 20}, 0, "Even at 0.5%"),
        ({0.5: [12] * 40, 1: [12] * 30 + ["no_face"] * 10}, 0.5, "lost in 10 of 40"),
        (
            {0.5: [12] * 40, 1: ["failed"] * 40, 2: [12] * 40},
            0.5,
            "40 of 40 photos (counting 40 failed calls)",
        ),
        ({0.5: [12] * 40, 2: [12] * 40}, 0.5, "up to 0.5%"),
        ({0.5: [12] * 36 + [21] * 4}, 0.5, "too small to be sure"),
        ({1: [12] * 40}, math.nan, "no answers yet"),
    ],
)
def test_tolerance_ends_at_the_first_dose_that_is_not_borne(doses, tolerated, words):
    row = judged(doses)
    assert row["tolerated"] == pytest.approx(tolerated, nan_ok=True)
    assert words in row["sentence"]


@pytest.mark.parametrize(
    ("factor", "finding", "after", "experiment", "confirmed"),
    [
        ("blur", ("face.blur", "linear", "found", 1), 15, "confirmed", True),
        ("blur", ("face.blur", "linear", "found", 1), 12, "not confirmed", False),
        ("blur", ("face.blur", "linear", "found", -1), 15, "contradicted", False),
        ("blur", ("face.blur", "linear", "unclear", 1), 15, "experiment only", None),
        ("blur", ("face.blur", "curved", "found", 1), 12, "neither", None),
        ("darken", ("face.exposure", "linear", "found", -1), 15, "confirmed", True),
        ("brighten", ("face.exposure", "linear", "found", -1), 15, "experiment only", None),
        ("roll", ("face.roll", "curved", "found", 1), 15, "confirmed", True),
        ("cover_eyes", ("face.blur", "linear", "found", 1), 15, "experiment only", None),
    ],
)
def test_a_finding_is_confirmed_only_in_its_own_direction(factor, finding, after, experiment, confirmed):
    row = judged({1: after + WOBBLE}, finding, factor=factor)
    assert (row["experiment"], row["confirmed"]) == (experiment, confirmed)


def test_the_few_faces_left_at_a_strong_dose_do_not_decide():
    row = judged({1: 15 + WOBBLE, 4: [12] * 12 + ["no_face"] * 28}, ("face.blur", "linear", "found", 1))
    assert row["confirmed"]


def test_a_provider_that_answers_differently_each_time_is_pointed_out():
    assert "Asking again" in judged({0.5: [12] * 40}, control=[10, 14] * 20)["sentence"]


@pytest.mark.parametrize("outcome", ["no_face", "failed"])
@pytest.mark.parametrize("finding", [[], [("face.blur", "linear", "found", 1)]])
def test_a_factor_that_loses_most_faces_is_never_harmless(outcome, finding):
    doses = {0.5: [12] * 19, 1: [12] * 19, 2: [12] * 17 + [outcome] * 2, 4: [12] * 2 + [outcome] * 17}
    row = judged(doses, *finding)
    assert (row["experiment"], row["confirmed"], row["tolerated"]) == ("loses faces", None, 1)
    assert "At 4% of face width, the face is lost in 17 of 19 photos" in row["sentence"]
    assert "the error on the faces still found is unchanged" in row["sentence"]


def test_a_few_lost_faces_leave_the_verdict_open():
    assert judged({0.5: [12] * 37 + ["no_face"] * 3})["experiment"] == "may lose faces"


@pytest.mark.parametrize(("photos", "sure"), [(71, False), (72, True)])
def test_a_tolerance_is_sure_only_with_enough_photos_to_bound_the_lost_faces(photos, sure):
    cases = cases_of([10] * photos, [12] * photos)
    curves = dose_response(cases, answers_of(cases, {0.5: [12] * photos}))
    assert tolerance(curves, findings_of())["sure"].tolist() == [sure]


def test_verdicts_are_corrected_for_the_number_of_factors():
    spread = np.resize([-1.0, 1.0], 40)
    changes = dict.fromkeys(FACTORS, spread) | {"blur": spread + 0.36, "noise": spread + 1}
    answers = [answers_of(PEOPLE, {1: 12 + change}, factor) for factor, change in changes.items()]
    table = tolerance(dose_response(PEOPLE, pd.concat(answers).drop_duplicates()), findings_of())
    p_values = [stats.ttest_1samp(change, 0).pvalue for change in changes.values()]
    assert p_values[0] < 0.05
    assert table["q"].tolist() == pytest.approx(stats.false_discovery_control(p_values))
    assert table["factor"][table["experiment"] != "neither"].tolist() == ["noise"]
    assert "could still be chance" in table["sentence"][0]
    assert judged({1: 12 + changes["blur"]})["experiment"] == "experiment only"


def test_harm_at_a_middle_dose_counts_and_is_corrected_for_the_number_of_doses():
    spread = np.resize([-1.0, 1.0], 40)
    row = judged({0.5: 12 + spread, 1: 13 + spread, 2: 12 + spread, 4: 12 + spread})
    assert row["experiment"] == "experiment only"
    assert row["q"] == pytest.approx(4 * stats.ttest_1samp(1 + spread, 0).pvalue)
    assert "At 1% of face width, the error is 1.0 years higher" in row["sentence"]
    assert row["sentence"].startswith("Blur, by its radius: ") and "face.blur" not in row["sentence"]
