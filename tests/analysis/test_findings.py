import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from ageaudit.engine.cases.frame import with_errors
from ageaudit.engine.errors import AuditError
from ageaudit.engine.tables.display import shown
from ageaudit.engine.tables.findings import COLUMNS
from tests.support.frames import cases_of
from tests.support.simulate import simulate, worsen
from tests.support.tables import effect_by_age, findings, slices, strong_cells, whatif

ANALYSES = {
    "findings": lambda cases: findings(cases, provider="model"),
    "no_estimate": lambda cases: findings(cases, provider="model", outcome="no_estimate"),
    "by_age": lambda cases: effect_by_age(cases, attribute="face.blur"),
    "strong_cells": lambda cases: strong_cells(cases, provider="model", errors="high"),
    "slices": slices,
    "whatif": whatif,
}


def noise(cases, seed=1):
    return np.random.default_rng(seed).normal(0, 1, len(cases))


def found(cases, **options):
    return findings(cases, provider="model", **options).query("verdict == 'found'").set_index("attribute")


@pytest.fixture
def cases():
    """Blur adds a year for each standard deviation, and the flag adds two."""
    cases = simulate("1,000 x 5", seed=2, attributes=11)
    cases["face.blur"] = noise(cases, 7) + 5
    return worsen(cases, cases["face.blur"] + 2 * cases["label.flag"])


def test_findings_come_first_with_their_sentences(cases):
    table = findings(cases, provider="model")
    assert table["attribute"][table["leads"]].tolist() == ["face.blur", "label.flag"]
    assert (table["low"][:2] < [1, 2]).all() and (table["high"][:2] > [1, 2]).all()
    flag, people = table.iloc[1], cases["subject"][cases["label.flag"] == 1].nunique()
    assert flag["sentence"] == (
        f"Flag: the error is {flag.effect:.1f} years larger in these photos than in others of the same age "
        f"({flag.low:.1f} to {flag.high:.1f}), from {people} of 1,000 people."
    )


def test_a_curve_is_stated_with_both_of_its_ends(cases):
    curve = found(worsen(cases, 3 * (cases["face.yaw"].abs() > 19.2))).loc["face.yaw"]
    assert curve["shape"] == "curved" and curve["leads"]
    ends = re.search(
        r"Head turn: the error is (\S+) years larger in the [a-z ]+ tenth \((\S+) degrees or less\) "
        r"than in the middle .+, and (\S+) years larger in the [a-z ]+ tenth \((\S+) degrees or more\)",
        curve["sentence"],
    )
    assert [float(end) for end in ends.groups()] == pytest.approx([3, -19.2, 3, 19.2], rel=0.15)


def test_a_found_rate_has_an_interval_that_excludes_zero():
    cases = simulate(np.full(100, 6), seed=0, attributes=2)
    cases = with_errors(cases.assign(estimate=cases["estimate"].mask(cases["face.yaw"] > 29)))
    rows = found(cases, outcome="no_estimate")
    assert len(rows) and (rows["low"] > 0).all()


def test_a_lower_error_is_said_to_be_lower(cases):
    cases["label.flag"] = 1 - cases["label.flag"]
    flag = found(cases).loc["label.flag"]
    assert f"{-flag.effect:.1f} years smaller in these photos" in flag["sentence"]
    assert f"({-flag.high:.1f} to {-flag.low:.1f})" in flag["sentence"]


def test_without_subjects_photos_are_said_to_be_taken_as_independent(cases):
    sentence = found(cases.assign(subject=cases.index, has_subject=False))["sentence"].iloc[0]
    assert sentence.endswith("from 5,000 photos.")


def test_the_margin_decides_what_is_small_and_what_is_ruled_out(cases):
    assert found(cases, margin=1.5)["small"].to_dict() == {"label.flag": False, "face.blur": True}
    assert "ruled_out" in set(findings(cases, provider="model")["verdict"])
    assert "ruled_out" not in set(findings(cases, provider="model", margin=0.01)["verdict"])


def test_an_uncorrected_hint_is_said_to_be_possible_chance():
    table = findings(simulate("2,000 x 1", seed=1, attributes=90), provider="model").dropna(subset="p")
    hints = (table["verdict"] == "unclear") & ((table["low"] > 0) | (table["high"] < 0))
    hints &= table[["low", "high"]].abs().max(axis=1) >= 0.5  # Any smaller effect matters little anyway.
    assert hints.any()
    assert table["sentence"].str.contains("could be chance").tolist() == hints.tolist()


def test_near_copies_share_a_story_and_a_proxy_stands_in(cases):
    cases["label.copy"] = cases["face.blur"] * 100
    cases["label.near"] = cases["face.blur"] + 0.3 * noise(cases, 1)
    cases["label.proxy"] = cases["face.blur"] + 1.2 * noise(cases, 2)
    table = found(cases)
    assert table.index.tolist() == ["face.blur", "label.copy", "label.near", "label.flag", "label.proxy"]
    assert table["story"].tolist() == ["face.blur"] * 3 + ["label.flag", "label.proxy"]
    assert table["stands_in_for"].dropna().to_dict() == {"label.proxy": "face.blur"}
    assert table["adjusted"][["face.blur", "label.proxy"]].tolist() == pytest.approx([1, 0], abs=0.1)


def test_a_blend_of_causes_stands_in_though_it_is_the_strongest():
    cases = simulate("1,000 x 5", seed=0, attributes=0)
    causes = {f"label.cause_{seed}": noise(cases, seed) for seed in (1, 2, 3)}
    total = sum(causes.values())
    cases = worsen(cases.assign(**causes, **{"label.blend": total + 1.8 * noise(cases, 4)}), total + 10)
    table = found(cases)
    assert set(table.index[table["leads"]]) == set(causes)
    assert table.loc["label.blend", "stands_in_for"] in causes


def test_a_stand_in_is_put_down_to_its_cause_and_not_to_weaker_findings():
    cases = simulate(np.full(4000, 5), seed=0, attributes=0)
    cause, hue, blue = (noise(cases, seed) for seed in (1, 2, 3))
    columns = {"label.cause": cause, "skin.hue": hue, "skin.blue": blue, "face.exposure": cause + hue + blue}
    table = found(worsen(cases.assign(**columns), 10 + 2 * cause + 0.2 * (hue + blue)))
    assert table["stands_in_for"].dropna().to_dict() == {"face.exposure": "label.cause"}
    assert "follows the lighting" in table.loc["skin.hue", "sentence"]


def test_a_curve_does_not_explain_away_the_causes_of_its_two_arms(cases):
    cases["label.glasses"] = 1.0 * (noise(cases, 3) > 1.3)
    cases["face.contrast"] = cases["label.glasses"] - cases["label.flag"] + 0.05 * noise(cases)
    table = found(worsen(cases, 2 * cases["label.glasses"]))
    assert set(table.index[table["leads"]]) == {"face.blur", "label.flag", "label.glasses"}


def test_the_other_levels_of_a_category_stand_in_for_the_bad_one(cases):
    cases["label.site"] = pd.Categorical.from_codes(cases.index % 3, ["a", "b", "c"])
    table = found(worsen(cases, 3 * (cases["label.site"] == "b")))
    assert table["stands_in_for"].dropna().to_dict() == dict.fromkeys(
        ["label.site=a", "label.site=c"], "label.site=b"
    )


def test_echoes_and_symptoms_do_not_drown_the_rest(cases):
    before = found(cases)
    cases["label.error"] = cases["absolute"].round(1)
    cases["label.wrong"] = 1.0 * (cases["absolute"] > 9)
    cases["model.logit"] = np.log1p(cases["estimate"].clip(lower=0))
    cases["model.doubt"] = cases["absolute"] + noise(cases)
    table = found(cases)
    assert table.index[table["leads"]].tolist() == ["face.blur", "label.flag", "model.doubt"]
    assert table["adjusted"][:2].tolist() == pytest.approx(before["adjusted"].tolist())
    assert set(table.index[table["echo"]]) == {"label.error", "label.wrong", "model.logit"}
    assert set(table.index[table["own"]]) == {"model.logit", "model.doubt"}
    assert table["sentence"][table["leads"]].str.contains("symptom").tolist() == [False, False, True]


def test_a_great_effect_is_not_taken_for_an_echo(cases):
    cases = with_errors(cases.assign(estimate=cases["age"] + 8 * cases["label.flag"] + 0.1 * noise(cases)))
    assert found(cases).loc["label.flag", "leads"]


def test_columns_that_cannot_be_tested_say_why(cases):
    cases = cases.assign(**{"label.same": 0.1, "label.empty": np.nan, "label.months": cases["age"] * 12})
    cases["label.rare"] = 1.0 * (cases["subject"] < 4)
    table = findings(cases, provider="model").set_index("attribute")
    assert table.loc["label.rare", "sentence"].startswith("Fewer than 5 people would decide")
    assert table.loc["label.rare", ["p", "q", "detectable"]].isna().all()
    table = table.loc[["label.empty", "label.months", "label.same"]]
    assert table["sentence"].tolist() == [
        "No photo has a value for it.",
        "It hardly varies among photos of the same age.",
        "It is the same in every photo.",
    ]
    assert table[["effect", "q"]].isna().all(axis=None) and set(table["verdict"]) == {"unclear"}


def test_a_group_that_gets_no_estimate_is_found(cases):
    lost = np.random.default_rng(0).random(len(cases)) < 0.02 + 0.2 * cases["label.flag"]
    cases["model.smile"] = np.where(lost, np.nan, noise(cases))
    cases = with_errors(cases.assign(estimate=cases["estimate"].mask(lost)))
    table = findings(cases, provider="model", outcome="no_estimate")
    assert table.loc[0, ["attribute", "unit", "verdict"]].tolist() == ["label.flag", "points", "found"]
    assert table.loc[0, "low"] < 20 < table.loc[0, "high"]
    assert set(table.query("attribute == 'model.smile'")["verdict"]) == {"unclear"}


def test_with_range_labels_the_range_is_the_age_group(cases):
    low = cases["age"] // 10 * 10
    cases = with_errors(cases.assign(age_low=low, age_high=low + 9, **{"label.decade": low}))
    assert {"face.blur", "label.flag"} <= set(found(cases).index)
    assert "label.decade" not in found(cases).index
    assert findings(cases, provider="model", outcome="signed").empty
    assert effect_by_age(cases, attribute="face.blur")["group"].tolist() == ["0-9", "10-19", "20-29"]


def test_the_effect_by_age_shows_where_it_lies(cases):
    table = effect_by_age(worsen(cases, 4 * cases["label.flag"] * (cases["age"] < 6)), attribute="label.flag")
    assert table["group"].tolist() == ["0-5", "6-12", "13-17", "18-24", "25-39"]
    assert table["effect"][:4].tolist() == pytest.approx([6, 2, 2, 2], abs=0.8)
    assert table["n"].sum() == len(cases)


def test_every_band_uses_the_findings_own_scale(cases):
    cases["face.blur"] *= 1 + cases["age"] / 100
    compares = (
        findings(cases, provider="model").query("attribute == 'face.blur'").set_index("shape")["compares"]
    )
    for shape in ("linear", "curved"):
        assert set(effect_by_age(cases, attribute="face.blur", shape=shape)["compares"]) == {compares[shape]}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cases: findings(cases, provider="model", outcome="big"), "no outcome 'big'"),
        (lambda cases: findings(cases, provider="model", margin=-1), "margin"),
        (lambda cases: effect_by_age(cases, attribute="face.blurr"), "no attribute"),
        (lambda cases: effect_by_age(cases, attribute="face.blur", shape="wavy"), "no shape"),
        (lambda cases: effect_by_age(cases, attribute="label.flag", shape="curved"), "no curve"),
        (lambda cases: slices(cases, limit=0), "0 slices"),
    ],
)
def test_bad_options_are_named(cases, call, message):
    with pytest.raises(AuditError, match=message):
        call(cases)


def test_strong_cells_say_why_they_fall():
    cases = simulate(np.ones(1200, int), seed=0, attributes=1, oldest=3)
    cases.loc[:4, ["age_low", "age_high"]] = 9.0
    lone = cases.index == cases.index[cases["age"] == 1][-1]
    cases = worsen(with_errors(cases), 9 * cases["label.flag"] * (cases["age_low"] == 0) + 60 * lone)
    cases["label.lone"] = 1.0 * lone
    cases["label.error"] = cases["absolute"]
    cases["label.thin"] = (cases["absolute"] + noise(cases) / 9).where(cases["age"] == 9)
    table = strong_cells(cases, provider="model").set_index(["age", "attribute"])
    assert table.index[table["survives"]].tolist() == [(0, "label.flag")]
    assert table.loc[(1, "label.lone"), "reason"] == "It rests on 1 person."
    assert table.loc[(9, "label.thin"), "reason"] == "It has fewer than 10 people."
    assert "worked out from" in table.loc[(2, "label.error"), "reason"]


def test_a_pooled_cell_that_follows_age_does_not_survive(cases):
    cases = with_errors(cases.assign(estimate=30 + noise(cases), **{"label.years": cases["age"]}))
    table = strong_cells(cases, provider="model").set_index("attribute")
    assert not table["survives"].any()
    assert table.loc["label.years", "reason"] == "It only follows age."
    assert "same age" in table.loc["label.aged_4", "reason"]


@pytest.mark.parametrize("name", ANALYSES)
def test_the_order_of_the_photos_changes_nothing(cases, name):
    cases["label.copy"] = cases["face.blur"] * 3
    table = ANALYSES[name](cases)
    pd.testing.assert_frame_equal(table, ANALYSES[name](cases.sample(frac=1, random_state=0)), rtol=1e-5)
    json.dumps(table.to_dict("records"))


@pytest.mark.parametrize("name", ANALYSES)
def test_no_photos_give_the_same_columns(cases, name):
    empty = ANALYSES[name](cases.iloc[:0])
    assert empty.empty and list(empty) == list(ANALYSES[name](cases.iloc[:300]))


ROW = st.tuples(
    st.integers(0, 30),
    st.sampled_from([0.0, 3.0, 3.5, 17.0]),
    st.sampled_from([np.nan, 0.0, 3.0, 25.0]),
    st.sampled_from([np.nan, np.inf, 0.0, 1.0, 0.1, -1e9]),
    st.sampled_from([None, "a", "b = c"]),
)


@pytest.mark.filterwarnings("error")
@given(st.lists(ROW, min_size=1, max_size=60))
def test_any_small_frame_gives_orderly_tables(rows):
    frame = pd.DataFrame(rows, columns=["subject", "age_low", "estimate", "face.blur", "label.kind"])
    cases = with_errors(frame.assign(age_high=frame["age_low"]).astype({"label.kind": "category"}))
    for analysis in ANALYSES.values():
        table = analysis(cases)
        if "low" in table:
            assert not ((table["low"] > table["effect"]) | (table["high"] < table["effect"])).any()
    table = findings(cases, provider="model")
    assert tuple(table) == COLUMNS
    assert ((table["verdict"] == "found") == (table["q"] < 0.05)).all()


def row_for(cases, attribute, shape="linear", **options):
    table = findings(cases, provider="model", **options)
    return table.set_index(["attribute", "shape"]).loc[attribute, shape]


def in_decades(seed, decades=4):
    """An estimator that runs four years old, so its error grows towards the top of each range."""
    rng = np.random.default_rng(seed)
    age = rng.uniform(0, 10 * decades, 6000)
    low = age // 10 * 10
    hat = rng.random(len(age)) < 0.3
    return cases_of(
        list(zip(low, low + 9, strict=True)),
        age + 4 + rng.normal(0, 2, len(age)) + 8 * hat,
        face_wrinkles=age / 10 + rng.normal(0, 0.5, len(age)),
        label_beard=rng.random(len(age)) < age / 45,
        label_hat=hat,
    )


@pytest.mark.parametrize("outcome", ["absolute", "large"])
@pytest.mark.parametrize("seed", range(3))
def test_following_age_inside_a_range_is_no_finding_but_a_real_effect_is(seed, outcome):
    cases = in_decades(seed)
    wrinkles = row_for(cases, "face.wrinkles", outcome=outcome)
    assert wrinkles["q"] < 0.001, "the test alone is fooled"
    assert wrinkles["verdict"] == "unclear" and "inside a range" in wrinkles["sentence"]
    assert list(found(cases, outcome=outcome).index) == ["label.hat"]


def test_a_single_range_shows_nothing_about_what_follows_age():
    assert list(found(in_decades(0, decades=1)).index) == ["label.hat"]


def test_who_passes_is_tested_among_minors_at_the_threshold(cases):
    flag = row_for(cases, "label.flag", outcome="passed", threshold=21, legal_age=16)
    assert flag[["verdict", "unit", "outcome", "threshold"]].tolist() == ["found", "points", "passed", 21]
    assert flag["n"] == (cases["age"] < 16).sum()


def test_no_sentence_holds_a_raw_name(cases):
    cases["label.near"] = cases["face.blur"] + 0.3 * noise(cases, 1)
    cases["model.doubt"] = cases["face.blur"] + 1.2 * noise(cases, 2)
    cases["label.the_site"] = pd.Categorical.from_codes(cases.index % 3, ["a", "b", "c"])
    said = found(worsen(cases, 3 * (cases["label.the_site"] == "b")))["sentence"]
    assert said["label.near"].endswith("It measures nearly the same thing as blur.")
    assert said["label.the_site=b"].startswith("The site (b): ")
    assert said["model.doubt"].startswith("Doubt (according to model): ")
    assert not said.str.contains(r"[a-z]\.[a-z]|[_=]").any()


def test_a_number_that_is_mostly_one_value_is_stated_with_its_true_shares(cases):
    cases["label.faces"] = np.where(cases.index % 20 == 0, 2.0 + cases.index % 3, 1.0)
    said = row_for(worsen(cases, 4 * (cases["label.faces"] > 1)), "label.faces")["sentence"]
    size = re.search(r"is (\S+) years larger in the highest 5% than in the lowest 95%", said)
    assert float(size[1]) == pytest.approx(4, abs=0.4)


@pytest.mark.parametrize("share", [0.02, 0.002])
def test_a_number_whose_extreme_does_harm_is_never_ruled_out(share):
    cases = simulate(np.ones(20_000, int), seed=0, attributes=0)
    rng = np.random.default_rng(0)
    cases["label.wide"], cases["label.inert"] = rng.random((2, len(cases)))
    # The harm is made up for nearby, so that neither a line nor a curve sees it.
    worst, next_worst = cases["label.wide"] > 1 - share, cases["label.wide"].between(0.9, 1 - share)
    table = findings(worsen(cases, 1 + 3 * worst - 3 * share / (0.1 - share) * next_worst)).set_index(
        "attribute"
    )
    assert set(table.loc["label.inert", "verdict"]) == {"ruled_out"}
    assert set(table.loc["label.wide", "verdict"]) == {"unclear"}
    assert table.loc["label.wide", "sentence"].str.contains(f"larger in the highest {100 * share:g}%").all()


def test_named_attributes_are_their_own_family(cases):
    everything = findings(cases).set_index(["attribute", "shape"])
    table = findings(cases, only=("label.normal_9", "label.kind_10", "label.kind_10=b"))
    named = table.set_index(["attribute", "shape"])
    assert set(table["attribute"]) == {"label.normal_9", *(f"label.kind_10={level}" for level in "abc")}
    assert len(table) == 5 and named["p"].tolist() == everything.loc[named.index, "p"].tolist()
    assert table["q"].tolist() == pytest.approx(multipletests(table["p"], method="fdr_bh")[1])
    assert (named["detectable"] < everything.loc[named.index, "detectable"]).all()


def test_discarded_descriptions_count_only_in_a_family_with_a_described_flag(cases):
    cases["appearance.scarf"] = 1.0 * (noise(cases) > 1)
    [plain] = findings(cases, only=("label.flag",), discarded=3).itertuples()
    [described] = findings(cases, only=("appearance.scarf",), discarded=3).itertuples()
    assert plain.q == plain.p and described.q == pytest.approx(min(4 * described.p, 1))


def test_the_detectable_effect_of_one_test_is_2_8_standard_errors(cases):
    [row] = findings(cases, only=("label.flag",)).itertuples()
    assert row.detectable == pytest.approx(2.8 * (row.high - row.low) / 3.92, rel=0.001)


def test_found_rows_can_be_shown_without_their_verdict(cases):
    table = findings(cases).query("verdict == 'found'").drop(columns="verdict")
    assert "detectable" not in [column.key for column in shown("findings", table).columns]


def in_two_ranges_of_minors():
    """The face grows with age, and does nothing to the estimate. A hat adds 0.8 years to the error."""
    rng = np.random.default_rng(0)
    age = rng.uniform(3, 18, 4000)
    hat, error = rng.random(len(age)) < 0.3, rng.normal(0, 3, len(age))
    return cases_of(
        [(3, 9) if years < 10 else (10, 17) for years in age],
        age + error + 0.8 * np.sign(error) * hat,
        face_size=age + rng.normal(0, 2, len(age)),
        label_hat=hat,
    )


def test_who_passes_inside_a_range_is_not_put_down_to_what_follows_age():
    cases = in_two_ranges_of_minors().drop(columns="label.hat")
    table = findings(cases, threshold=17)
    assert (table["q"] < 0.001).all() and set(table["verdict"]) == {"unclear"}
    worst = slices(cases, threshold=17)
    assert worst["q"].min() < 0.001 and "found" not in set(worst["verdict"])
    assert "inside a range" in whatif(cases, threshold=17, reject=["face.size > 16"])["sentence"][0]


def test_an_effect_that_ranges_hide_in_part_is_not_called_small():
    hat = row_for(in_two_ranges_of_minors(), "label.hat")
    assert hat["verdict"] == "found" and hat["effect"] < 0.5 and not hat["small"]


def test_with_nobody_passed_no_detectable_effect_is_claimed(cases):
    table = findings(cases, threshold=120)
    assert table["detectable"].isna().all() and set(table["sentence"]) == {"No minor is passed."}
