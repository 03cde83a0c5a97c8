import numpy as np
import pytest

from ageaudit.engine.cases.filters import Condition, parse_condition
from ageaudit.engine.cases.frame import attribute_names, with_errors
from ageaudit.engine.cases.outcomes import choosing_half
from tests.support.simulate import simulate, worsen
from tests.support.tables import whatif


@pytest.fixture
def cases():
    cases = simulate("1,000 x 5", seed=5, attributes=2)
    rng = np.random.default_rng(0)
    for name in ("face.blur", "face.noise", "face.exposure", "skin.lightness", "aws.sharpness"):
        cases[name] = rng.random(len(cases))
    return cases


def rules(cases):
    return [parse_condition(text, attribute_names(cases)) for text in whatif(cases)["rules"][0]]


def test_given_rules_reject_photos_that_meet_any_and_are_judged_on_all(cases):
    cases.loc[:99, ["face.blur", "skin.lightness"]] = np.nan
    table = whatif(cases, reject=[Condition("face.blur", ">", 0.9), Condition("skin.lightness", "<", 0.2)])
    lost = (cases["face.blur"] > 0.9) | (cases["skin.lightness"] < 0.2)
    rows = table.set_index("group")
    for group, inside in (("all", cases["age"] >= 0), ("6-12", cases["age"].between(6, 12))):
        errors = cases["absolute"][inside]
        assert rows.loc[group, ["n", "lost_share", "mae_before", "mae_after"]].tolist() == pytest.approx(
            [inside.sum(), lost[inside].mean(), errors.mean(), errors[~lost].mean()]
        )
    darkest, _, lightest = rows.filter(like="(lightness ", axis=0).to_dict("records")
    assert darkest["lost_low"] > 0.5 > lightest["lost_high"]
    assert rows.loc["missing", ["n", "lost"]].tolist() == [100, 0]
    assert set(table.groupby("by")["n"].sum()) == {len(cases)}
    assert not table["held_out"].any()


def test_found_faults_become_rules_that_are_judged_on_other_subjects(cases):
    cases = worsen(cases, 5 * (cases["aws.sharpness"] < 0.1) + 4 * (cases["face.yaw"].abs() > 25))
    chosen = {(rule.attribute, rule.op): rule.value for rule in rules(cases)}
    assert chosen == pytest.approx(
        {("aws.sharpness", "<="): 0.1, ("face.yaw", "<="): -25, ("face.yaw", ">="): 25}, rel=0.15
    )
    overall = whatif(cases).iloc[0]
    unseen = cases["absolute"][~choosing_half(cases, seed=0)]
    assert overall["held_out"] and overall["mae_before"] == pytest.approx(unseen.mean())
    assert overall["mae_after_high"] < overall["mae_before"] and overall["low"] > 3


def test_a_rule_that_holds_only_where_it_was_chosen_shows_no_gain(cases):
    cases = worsen(cases, 5 * (cases["face.blur"] > 0.8) * choosing_half(cases, seed=0))
    overall = whatif(cases).iloc[0]
    assert overall["rules"] and overall["sentence"].endswith("so no gain is shown.")


def test_no_rule_names_the_person_or_the_good_end_of_a_fault(cases):
    years = (cases["skin.lightness"] < 0.2) + (cases["face.exposure"] < 0.2) + cases["label.flag"]
    table = whatif(worsen(cases, 5 * years + 5 * (cases["face.blur"] < 0.05)))
    assert table["rules"].tolist() == [[]] and table["lost"][0] == 0 and table["lost_high"].isna().all()
    assert "nothing is rejected" in table["sentence"][0]


def test_chosen_rules_keep_most_photos(cases):
    cases = worsen(cases, 9 * (cases["face.blur"] + cases["face.noise"] + 1 - cases["aws.sharpness"]))
    assert 0.2 < whatif(cases)["lost_share"][0] < 0.33


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (Condition("age", ">=", 18.0), "age may be the whole reason"),
        (Condition("face.blur", ">=", 0.0), "loses all of the photos"),
        (Condition("face.blur", "<", 0.0), "loses none of the photos"),
    ],
)
def test_rules_that_prove_nothing_say_so(cases, rule, words):
    assert words in whatif(cases, reject=[rule])["sentence"][0]


def test_a_fault_that_only_marks_a_fact_about_the_person_is_called_out(cases):
    cases["face.eyes_open"] = cases["face.noise"] - 0.6 * cases["label.flag"]
    sentence = whatif(worsen(cases, 5 * cases["label.flag"]))["sentence"][0]
    assert "How open the eyes are may only stand in for flag" in sentence


def test_a_rule_is_judged_on_the_minors_that_it_stops(cases):
    cases = with_errors(cases.assign(estimate=cases["estimate"] + 12 * (cases["face.blur"] > 0.9)))
    assert whatif(cases, threshold=21)["rules"][0] in (["face.blur >= 0.89"], ["face.blur >= 0.9"])
    overall = whatif(cases, threshold=21, reject=["face.blur > 0.9"]).iloc[0]
    minors = cases[cases["age"] < 18]
    passed, kept = minors["estimate"] >= 21, minors["face.blur"] <= 0.9
    assert overall[["n", "rate_before", "rate_after"]].tolist() == pytest.approx(
        [len(minors), passed.mean(), passed[kept].mean()]
    )
    assert f"minors passed from {passed.mean():.1%} to {passed[kept].mean():.1%}" in overall["sentence"]
    assert "face.blur" not in overall["sentence"] and np.isnan(overall["mae_before"])


def test_discarded_descriptions_count_against_a_rule(cases):
    cases["appearance.scarf"] = cases["label.flag"]
    weak = worsen(cases, 0.45 * cases["label.flag"])
    rule = ["appearance.scarf = yes"]
    assert "no gain" not in whatif(weak, reject=rule)["sentence"][0]
    assert "could be chance" in whatif(weak, reject=rule, discarded=10**6)["sentence"][0]
    blurred = worsen(cases, 0.8 * (cases["face.blur"] > 0.8))
    assert whatif(blurred)["rules"][0] and not whatif(blurred, discarded=10**15)["rules"][0]
