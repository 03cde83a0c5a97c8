"""The overview's sentences, against plain counts."""

import re

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table(lab):
    rng = np.random.default_rng(0)
    age, hat = rng.integers(10, 30, 800), rng.random(800) < 0.3
    table = pd.DataFrame({"file": [f"{row}.jpg" for row in range(800)], "age": age, "hat": hat})
    table["v"] = age + 4 * hat + rng.normal(1, 2, 800)
    table["ok"] = table["v"] >= 18
    lab.study.import_table(table, estimates="v", decisions="ok", over=18)
    return table


def sentences(rows):
    return rows.groupby("topic", sort=False)["sentence"].agg(" ".join)


def test_it_leads_with_minors_taken_for_adults(lab, table):
    minors = table[table["age"] < 18]
    rows = lab.study.overview(provider="v")
    said = sentences(rows)
    assert said.index.tolist() == ["minors_passed", "adults_challenged", "error", "finding", "next"]
    assert said["minors_passed"].startswith(f"{minors['ok'].mean():.0%} of minors are taken for adults")
    assert said["minors_passed"].endswith(f"{minors['ok'].sum()} of {len(minors)} photos.")
    assert f"{(minors['v'] - minors['age']).abs().mean():.1f} years off" in said["error"]
    assert rows["attribute"].dropna().tolist() == ["label.hat"]


def test_a_brief_sentence_keeps_its_figure_and_all_of_a_title(lab, table):
    lab.study.import_table(table.assign(hat=np.where(table["hat"], "dr. (1 to 2)", "none")), estimates="v")
    rows = lab.study.overview(provider="v").drop_duplicates("topic").set_index("topic")
    for topic in ("minors_passed", "error"):
        assert rows["brief"][topic] == re.sub(r" \(.*?likely .*?\)", "", rows["sentence"][topic])
    brief = rows["brief"]["finding"]
    assert brief.startswith("Hat (") and brief.endswith(" in these photos than in others of the same age.")
    assert rows["sentence"]["finding"].startswith(brief.removesuffix(".") + " (")


def test_one_attribute_that_shows_nothing_is_not_counted_as_many(lab, table):
    plain = table.assign(w=table["v"] - 4 * table["hat"]).drop(columns=["v", "ok"])
    lab.study.import_table(plain, estimates="w")
    assert sentences(lab.study.overview(provider="w"))["finding"].startswith("The one thing tested is not")


def test_a_decision_has_no_error_but_has_findings(lab, table):
    rows = lab.study.overview(provider="ok")
    assert "error" not in sentences(rows) and rows["attribute"].dropna().tolist() == ["label.hat"]


def test_criteria_give_the_verdict_and_the_threshold(lab, table):
    limit = ["threshold = 25", "[[limit]]", 'metric = "minors_passed"', "max = 0.2"]
    criteria = lab.table("criteria.toml", *limit)
    rows = lab.study.overview(provider="v", criteria=criteria)
    assert rows[["topic", "tone"]].iloc[0].tolist() == ["verdict", "good"]
    passed = ((table["age"] < 18) & (table["v"] >= 25)).sum()
    assert "pass as 25 or over" in rows["sentence"][1] and f": {passed} of" in rows["sentence"][1]


def test_a_failure_names_the_limit_that_is_broken(lab, table):
    limits = ["[[limit]]", 'metric = "mae"', "max = 9", "[[limit]]", 'metric = "minors_passed"', "max = 0.01"]
    criteria = lab.table("criteria.toml", "threshold = 18", *limits, 'ages = "13-17"')
    verdict = lab.study.overview(provider="v", criteria=criteria)["sentence"][0]
    assert verdict.endswith("Broken: Minors passed, ages 13-17.")


@pytest.mark.parametrize(
    ("scope", "doubt"),
    [
        ({"ages": "18+"}, "nothing about children"),
        ({"where": "age > 99"}, "nothing about children"),
        ({"ages": "17", "where": "label.hat = yes"}, "rest on only"),
    ],
)
def test_thin_data_is_a_doubt(lab, table, scope, doubt):
    for provider in ("v", "ok"):
        assert doubt in sentences(lab.study.overview(provider=provider, **scope))["doubt"]


def test_a_provider_that_copies_the_labels_is_a_doubt(lab, table):
    lab.study.import_table(table.assign(copy=table["age"]), estimates="copy")
    assert lab.study.overview(provider="copy")["check"].dropna().tolist() == ["seen_before"]
