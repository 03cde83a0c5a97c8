"""Each metric's figures and verdicts, and every doubt that must bar a pass."""

import numpy as np
import pandas as pd
import pytest
import scipy
import statsmodels.formula.api as smf

from ageaudit.engine.cases.frame import with_errors
from ageaudit.engine.criteria import Criteria, Limit
from ageaudit.engine.criteria.limits import METRICS
from ageaudit.engine.errors import AuditError
from ageaudit.engine.tables.criteria import CriteriaTable, overall_verdict
from ageaudit.engine.tables.display import shown
from ageaudit.engine.tables.shared.limit_rows import Baseline
from ageaudit.engine.tables.shared.verdicts import Omissions
from tests.support.frames import cases_of, shuffled
from tests.support.tables import check

pytestmark = pytest.mark.filterwarnings("error")

NO_OMISSIONS = Omissions()
TEENS = {"ages": "13-17", "max": 0.05}
BY_SEX = {"by": ("label.sex",)}


def judge(cases, metric, *, earlier=None, omissions=NO_OMISSIONS, threshold=25, **limit):
    criteria = Criteria(threshold=threshold, limits=(Limit(metric=metric, **limit),))
    baseline = None if earlier is None else Baseline("old", earlier)
    return CriteriaTable(criteria=criteria).rows(cases, omissions=omissions, read=lambda _: (cases, baseline))


def only(cases, metric, **limit):
    [row] = judge(cases, metric, **limit).to_dict("records")
    return row


def verdicts(cases, metric, **limit):
    rows = judge(cases, metric, **limit)
    return dict(zip(rows["group"], rows["verdict"], strict=True))


def people(*blocks):
    """Each block is (count, age, estimate), and perhaps a sex. Thirty adults of each sex get through."""
    blocks = [*blocks, (30, 30, 32, "f"), (30, 30, 32, "m")]
    rows = [(age, estimate, *(sex or ["f"])) for count, age, estimate, *sex in blocks for _ in range(count)]
    ages, estimates, sexes = zip(*rows, strict=True)
    return cases_of(ages, estimates, label_sex=sexes)


def teens(count, sex="f", ages=range(13, 18)):
    """This many at each age, all stopped."""
    return [(count, age, age + 2, sex) for age in ages]


def noisy(count=2000, seed=0):
    rng = np.random.default_rng(seed)
    ages, male = rng.integers(10, 40, count), rng.random(count) < 0.5
    estimates = ages + rng.normal(1, 2, count) * (1 + 0.5 * male)
    return cases_of(ages, estimates, label_sex=np.where(male, "m", "f").tolist())


@pytest.mark.parametrize(("passed", "verdict"), [(0, "pass"), (6, "not_shown"), (20, "fail")])
def test_a_share_has_the_exact_binomial_interval(passed, verdict):
    row = only(people((passed, 17, 25), (200 - passed, 17, 24.9)), "minors_passed", max=0.05)
    low, high = scipy.stats.binomtest(passed, 200).proportion_ci()
    assert (row["value"], row["low"], row["high"]) == pytest.approx((passed / 200, low, high))
    assert (row["verdict"], row["ages"], row["n"]) == (verdict, "17", 200)


def test_each_figure_equals_a_plain_count():
    cases = noisy()
    cases = with_errors(cases.assign(estimate=cases["estimate"][20:]))
    known = cases.dropna(subset="estimate")
    young = known[known["age"] <= 24]
    expected = {
        ("minors_passed", "15-17"): (known.query("15 <= age <= 17")["estimate"] >= 20).mean(),
        ("adults_challenged", None): (known.query("age >= 18")["estimate"] < 20).mean(),
        ("mae", "10-24"): young["error"].abs().mean(),
        ("bias", "10-24"): young["error"].mean(),
        ("unanswered", None): 0.01,
    }
    for (metric, ages), value in expected.items():
        assert only(cases, metric, ages=ages, threshold=20, max=0.5)["value"] == pytest.approx(value), metric


def test_a_bias_is_limited_both_ways():
    cases = noisy()
    too_low = with_errors(cases.assign(estimate=cases["estimate"] - 4))
    assert [only(one, "bias", max=2)["verdict"] for one in (cases, too_low)] == ["pass", "fail"]
    assert only(too_low, "bias", max=3)["verdict"] == "pass"
    assert "too low on average" in only(too_low, "bias", max=2)["sentence"]


def test_a_gap_is_the_difference_at_the_same_age():
    cases = noisy()
    fit = smf.ols("absolute ~ female + C(age)", cases.assign(female=1.0 * (cases["label.sex"] == "f"))).fit()
    row = only(cases, "mae_gap", max=0.3, **BY_SEX)
    assert (row["group"], row["verdict"]) == ("f minus m", "fail")
    assert row["value"] == pytest.approx(fit.params["female"])
    assert only(cases, "mae_gap", max=1.5, **BY_SEX)["verdict"] == "pass"


def test_an_interval_gives_its_direction_in_words():
    gap = only(noisy(), "mae_gap", max=0.1, **BY_SEX)
    assert f"between {-gap['high']:.1f} and {-gap['low']:.1f} years lower, which" in gap["sentence"]
    bias = only(noisy(), "bias", max=3)
    assert f"between {bias['low']:.1f} and {bias['high']:.1f} years too high, which" in bias["sentence"]
    even = only(cases_of([20] * 20, [17, 23] * 10), "bias", max=3)
    assert f"{-even['low']:.1f} years too low and {even['high']:.1f} years too high" in even["sentence"]


def test_a_tiny_upper_bound_is_not_rounded_to_nothing():
    sentence = only(noisy(20_000), "unanswered", max=0.05)["sentence"]
    assert f"between 0.00% and {1 - 0.025 ** (1 / 20_000):.2%}," in sentence


def test_a_gap_between_groups_of_different_ages_is_not_shown():
    apart = people((500, 10, 12, "f"), (500, 15, 17, "m"))
    assert "at ages that the other lacks" in only(apart, "mae_gap", max=1, **BY_SEX)["sentence"]
    assert "no age in common" in only(apart[:1000], "mae_gap", max=1, **BY_SEX)["sentence"]


def test_a_change_is_measured_photo_by_photo():
    earlier = noisy()
    now = cases_of(earlier["age"], earlier["estimate"] + 0.5)
    changes = now["absolute"] - earlier["absolute"]
    row = only(now, "mae_change", earlier=earlier[::-1], max=0.1)
    low, high = scipy.stats.ttest_1samp(changes, 0).confidence_interval()
    assert (row["value"], row["low"], row["high"]) == pytest.approx((changes.mean(), low, high), abs=1e-3)
    assert row["verdict"] == "fail"
    assert only(earlier, "mae_change", earlier=now, max=0)["verdict"] == "pass"
    assert only(now, "bias_change", earlier=earlier, max=1)["value"] == pytest.approx(0.5)
    assert only(now, "mae_change", max=9)["verdict"] == "not_shown"


@pytest.mark.parametrize(("metric", "limit"), [("mae_change", 0.25), ("unanswered_change", 0.01)])
def test_two_versions_that_agree_on_a_few_photos_show_nothing(metric, limit):
    few, many = noisy(30), noisy()
    assert only(few, metric, earlier=few, max=limit)["verdict"] == "not_shown"
    assert only(many, metric, earlier=many, max=limit)["verdict"] == "pass"


def test_a_range_label_counts_at_both_its_ends():
    cases = cases_of([(3, 9)] * 40, [5] * 40)
    row = only(cases, "mae", max=3)
    assert (row["low"], row["high"], row["verdict"]) == (0, 5, "not_shown")
    assert "takes exact ages" in row["sentence"]
    row = only(cases, "bias", max=3)
    assert (row["low"], row["high"], row["verdict"]) == (-5, 2, "not_shown")
    row = only(cases, "mae_change", earlier=cases_of([(3, 9)] * 40, [6] * 40), max=3)
    assert (row["low"], row["high"]) == (-1, 1)


def test_per_person_counts_each_person_once():
    cases = cases_of([20] * 1100, [20.5] * 1000 + [24] * 100, [0] * 1000 + list(range(1, 101)))
    assert only(cases, "mae", max=2)["value"] == pytest.approx(cases["absolute"].mean())
    row = only(cases, "mae", max=2, per_person=True)
    assert (row["value"], row["verdict"]) == (pytest.approx(400.5 / 101), "fail")


def repeated(passes_each, singles=()):
    """Each 17-year-old has five photos, of which this many pass. Then come those with one photo."""
    estimates = [26 if photo < count else 19 for count in passes_each for photo in range(5)]
    subjects = [*np.repeat(np.arange(len(passes_each)), 5), *range(5000, 5020 + len(singles))]
    return cases_of(
        [17] * (len(estimates) + len(singles)) + [30] * 20, [*estimates, *singles, *[32] * 20], subjects
    )


def test_tries_count_those_who_get_through_once():
    cases = repeated([1] * 150 + [0] * 850)
    assert only(cases, "minors_passed", max=0.05)["verdict"] == "pass"
    row = only(cases, "minors_passed", max=0.05, tries=3)
    assert (row["value"], row["verdict"]) == (pytest.approx(0.15 * 3 / 5), "fail")
    assert "Nobody at age 17 has 6" in only(cases, "minors_passed", max=0.05, tries=6)["sentence"]


def test_tries_cannot_leave_out_those_who_stopped_once_they_were_through():
    row = only(repeated([0] * 100, [19] * 50), "minors_passed", max=0.05, tries=3)
    assert row["verdict"] == "pass" and "leaves out 50 photos" in row["sentence"]
    assert only(repeated([0] * 100, [26] * 50), "minors_passed", max=0.05, tries=3)["verdict"] == "not_shown"


@pytest.mark.parametrize(("count", "more"), [(0, 72), (1, 71), (71, 1)])
def test_with_nobody_passed_the_people_needed_are_exact(count, more):
    assert only(people((count, 17, 19)), "minors_passed", max=0.05)["more_people"] == more
    assert only(people((count + more, 17, 19)), "minors_passed", max=0.05)["verdict"] == "pass"


@pytest.mark.parametrize(
    ("metric", "limit", "settled"),
    [
        ("adults_challenged", {"max": 0.3}, "pass"),
        ("adults_challenged", {"max": 0.2}, "fail"),
        ("mae", {"max": 2.3}, "pass"),
        ("mae", {"max": 2.0}, "fail"),
        ("bias", {"max": 1.5}, "pass"),
        ("mae_gap", {"max": 1.3, **BY_SEX}, "pass"),
    ],
)
def test_that_many_more_people_like_these_settle_it(metric, limit, settled):
    cases = noisy(200)

    def with_copies(times):
        copies = pd.concat([cases] * times, ignore_index=True)
        return only(copies.assign(subject=copies.index), metric, **limit)

    row = with_copies(1)
    times = 1 + row["more_people"] / row["subjects"]
    assert f"it would {settled}" in row["sentence"]
    assert with_copies(int(np.ceil(1.1 * times)))["verdict"] == settled
    assert with_copies(max(int(0.6 * times), 1))["verdict"] == "not_shown"


def test_a_model_can_pass_overall_and_fail_for_boys():
    cases = people(*teens(400), *teens(16, "m"), *[(4, age, 26, "m") for age in range(13, 18)])
    assert verdicts(cases, "minors_passed", **TEENS) == {"all": "pass"}
    assert verdicts(cases, "minors_passed", **TEENS, **BY_SEX) == {"f": "pass", "m": "fail"}


def test_a_group_with_no_photos_does_not_pass():
    cases = people(*teens(20))
    assert verdicts(cases, "minors_passed", **TEENS, **BY_SEX) == {"f": "pass", "m": "not_shown"}
    assert verdicts(cases[cases["label.sex"] == "f"], "minors_passed", **TEENS, **BY_SEX) == {
        "f": "not_shown"
    }
    cases = people(*teens(40), *teens(20, "m"))
    cases["label.hat"] = 1.0 * ((cases["label.sex"] == "f") & (cases.index % 2 == 0))
    crossed = verdicts(cases, "minors_passed", **TEENS, by=("label.sex", "label.hat"))
    assert crossed == {"f, no": "pass", "f, yes": "pass", "m, no": "pass", "m, yes": "not_shown"}


def test_photos_of_unknown_group_cannot_hide_a_failure():
    known = [*teens(40), *teens(40, "m")]
    rows = judge(people(*known, (3, 17, 19, None)), "minors_passed", **TEENS, **BY_SEX)
    assert overall_verdict(rows) == "pass"
    assert "leaves out 3 photos whose group is unknown" in rows["sentence"][0]
    blanked = people(*known, (12, 17, 26, None))
    assert set(verdicts(blanked, "minors_passed", **TEENS, **BY_SEX).values()) == {"not_shown"}
    assert only(blanked, "minors_passed_gap", **TEENS, **BY_SEX)["verdict"] == "not_shown"
    assert (
        verdicts(people(*known, (50, 17, 26, None)), "minors_passed", **TEENS, **BY_SEX)["missing"] == "fail"
    )
    younger = people(*teens(80), *teens(80, "m"), (40, 14, 26, None))
    assert overall_verdict(judge(younger, "minors_passed", max=0.05, **BY_SEX)) == "fail"


@pytest.mark.parametrize(("ages", "lacking"), [((13, 14, 15, 16), "age 17"), ((15, 16, 17), "ages 13 to 14")])
def test_ages_that_were_not_tested_do_not_pass(ages, lacking):
    cases = people(*teens(100, ages=ages))
    for metric, limit in (("minors_passed", 0.05), ("mae", 5)):
        row = only(cases, metric, ages="13-17", max=limit)
        assert row["verdict"] == "not_shown" and f"nobody was tested at {lacking}" in row["sentence"]
    by_age = verdicts(cases, "minors_passed", **TEENS, by=("age",))
    assert by_age == {**dict.fromkeys(map(str, ages), "pass"), "all": "not_shown"}


def test_all_minors_need_not_include_babies():
    assert only(people(*teens(5, ages=range(1, 18))), "mae", ages="0-17", max=5)["verdict"] == "pass"


def test_an_interval_that_says_nothing_is_not_shown():
    rows = judge(people((2, 17, 19)), "minors_passed", max=0.05)
    assert "too few people" in shown("criteria", rows).rows[0] and "84" not in rows["sentence"][0]


def test_adults_need_not_have_every_year():
    cases = cases_of([30, 33, 38, 70] * 50, [40] * 200)
    for ages, verdict in (("30+", "pass"), ("30-40", "pass"), ("30-70", "not_shown"), ("28+", "not_shown")):
        assert only(cases, "adults_challenged", ages=ages, max=0.1)["verdict"] == verdict, ages


def test_a_group_needs_its_own_oldest_minors():
    cases = people(*teens(40), *teens(40, "m", ages=range(13, 17)))
    assert verdicts(cases, "minors_passed", **TEENS, **BY_SEX) == {"f": "pass", "m": "not_shown"}


def test_young_children_cannot_carry_a_pooled_limit():
    lopsided = people((2000, 13, 15), *teens(3, ages=range(14, 18)))
    toddlers = people(*teens(100, ages=range(17)), (60, 17, 19), (40, 17, 26))
    for cases, ages in ((lopsided, "13-17"), (toddlers, "0-17")):
        row = only(cases, "minors_passed", ages=ages, max=0.05)
        assert row["high"] < 0.05 and row["verdict"] == "not_shown"
        assert "lean towards younger children" in row["sentence"]
    nearly_even = people(*teens(15, ages=(13, 14)), *teens(14, ages=(15, 16, 17)))
    mostly_oldest = people((1000, 17, 19), *teens(1, ages=range(13, 17)))
    for cases in (nearly_even, mostly_oldest):
        assert only(cases, "minors_passed", **TEENS)["verdict"] == "pass"


def test_a_pooled_pass_names_an_age_that_is_over_the_limit():
    row = only(people(*teens(400, ages=range(13, 17)), (352, 17, 19), (48, 17, 26)), "minors_passed", **TEENS)
    assert row["verdict"] == "pass"
    assert "At age 17 alone, 12.0% got through" in row["caution"] and row["caution"] in row["sentence"]


def test_without_ages_each_younger_year_is_judged_too():
    rows = judge(people((100, 17, 19), (60, 14, 12), (40, 14, 26)), "minors_passed", max=0.05)
    assert rows[["ages", "verdict"]].to_numpy().tolist() == [["17", "pass"], ["14", "fail"]]


def test_ranges_that_straddle_the_ages_are_not_passed_over():
    cases = people(*teens(40), (100, (10, 19), 26))
    assert "lies partly outside" in only(cases, "minors_passed", **TEENS)["sentence"]
    assert "lies partly outside" in only(cases, "minors_passed", **TEENS, by=("age_band",))["sentence"]
    assert (
        overall_verdict(judge(people((100, 17, 19), (100, (10, 19), 26)), "minors_passed", max=0.05))
        == "not_shown"
    )


def test_declining_the_hard_photos_does_not_pass():
    one_group = people(*teens(400), *teens(40, "m"), (20, 16, None, "m"))
    assert verdicts(one_group, "minors_passed", **TEENS, **BY_SEX) == {"f": "pass", "m": "not_shown"}
    one_age = people(*teens(400), (20, 40, 42), (20, 40, None))
    assert "no estimate for 20 of 40 photos at age 40" in only(one_age, "mae", max=5)["sentence"]
    elsewhere = judge(people(*teens(40), (100, 50, None)), "minors_passed", **TEENS)
    assert elsewhere[["metric", "verdict"]].to_numpy().tolist() == [
        ["safeguard", "not_shown"],
        ["minors_passed", "not_shown"],
    ]


def test_refusing_everybody_in_a_group_does_not_pass():
    cases = people(*teens(40), *teens(40, "m"))
    cases.loc[cases["label.sex"] == "m", "estimate"] = 10
    assert verdicts(cases, "minors_passed", **TEENS, **BY_SEX) == {"f": "pass", "m": "not_shown"}


@pytest.mark.parametrize(
    ("name", "omissions"),
    [
        ("pending", Omissions(pending=1)),
        ("failed", Omissions(failed=1)),
        ("not_asked", Omissions(not_asked=1)),
        ("lost_photos", Omissions(lost={"missing": 1})),
        ("ambiguous", Omissions(ambiguous={"conflict": 200})),
        ("unchanged", Omissions(changed=["model.py"])),
        ("labels_unchanged", Omissions(changed_labels=1)),
    ],
)
def test_a_doubt_about_the_test_bars_a_pass_and_leaves_a_fail(name, omissions):
    rows = judge(noisy(), "mae", max=5, omissions=omissions)
    assert (rows["name"][0], rows["verdict"].tolist()) == (name, ["not_shown", "not_shown"])
    assert overall_verdict(judge(noisy(), "mae", max=1, omissions=omissions)) == "fail"


def test_the_flags_are_shorthand_for_a_file():
    file = Criteria(
        threshold=23, limits=(Limit(metric="mae", max=2.2), Limit(metric="minors_passed", max=0.2))
    )
    outcomes = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        ages = rng.integers(14, 27, rng.choice([60, 600, 1200]))
        estimates = (
            ages + rng.normal(0, rng.uniform(2, 2.8), len(ages)) + (ages == 15) * rng.choice([0, 0, 6])
        )
        estimates[rng.random(len(ages)) < rng.choice([0, 0.03])] = np.nan
        cases = cases_of(ages, estimates)
        outcomes.append(check(cases, max_mae=2.2, threshold=23, max_minors_passed=0.2)["passed"].all())
        assert (overall_verdict(CriteriaTable(criteria=file).rows(cases)) == "pass") == outcomes[-1], seed
    assert 10 < sum(outcomes) < 50


def test_a_gate_with_no_threshold_is_refused():
    with pytest.raises(AuditError, match="limit 1: minors_passed needs a threshold"):
        judge(noisy(), "minors_passed", max=0.05, threshold=None)


@pytest.mark.parametrize("metric", METRICS)
def test_awkward_photos_never_pass_and_their_order_does_not_matter(metric):
    cases = noisy(300)
    limit = {"max": 0.5, **BY_SEX}
    rows = judge(cases, metric, earlier=cases if "change" in metric else None, **limit)
    for one in (
        cases[:0],
        cases[:1],
        cases.assign(subject=0),
        with_errors(cases.assign(estimate=np.nan)),
        shuffled(cases),
    ):
        found = judge(one, metric, earlier=one if "change" in metric else None, **limit)
        assert list(found) == list(rows) and "nan" not in " ".join(found["sentence"]).replace("unan", "")
        assert overall_verdict(found) != "pass" or len(one) == one["subject"].nunique() == len(cases)
    pd.testing.assert_frame_equal(found, rows)


def test_photos_without_ids_are_not_called_people():
    cases = noisy(100).assign(has_subject=False)
    text = " ".join(
        only(cases, metric, max=0.3)["sentence"] for metric in ("adults_challenged", "unanswered")
    )
    assert "more photos" in text and "people" not in text


def test_one_child_with_too_few_photos_does_not_hold_back_a_large_test():
    assert only(repeated([0] * 500, [26]), "minors_passed", max=0.05, tries=3)["verdict"] == "pass"


def test_those_who_stopped_at_a_late_try_count_as_through():
    """Half of the children pass with their fourth photo, and stop. That is only a quarter of their photos."""
    subjects = [*np.repeat(np.arange(100), 5), *np.repeat(np.arange(100, 200), 4), *range(200, 220)]
    cases = cases_of([17] * 900 + [30] * 20, [19] * 500 + [19, 19, 19, 26] * 100 + [32] * 20, subjects)
    row = only(cases, "minors_passed", max=0.3, tries=5)
    assert row["verdict"] == "not_shown" and "100% of them got through" in row["sentence"]


def test_uneven_photos_are_named_where_they_leave_a_limit_in_doubt():
    cases = repeated([0] * 100)
    cases = pd.concat([cases, *[cases.head(5)] * 200], ignore_index=True)
    row = only(cases, "minors_passed", max=0.05)
    assert row["verdict"] == "not_shown" and "per_person = true" in row["sentence"]
    assert only(cases, "minors_passed", max=0.05, per_person=True)["verdict"] == "pass"
