"""Importing decisions and scores."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.gate_answers import read_decisions, read_scores
from tests.support.lab import counts

AGES = np.arange(10, 30).repeat(3)
WORDS = [
    ("1", "0"), ("1.0", "0.0"), ("TRUE", "FALSE"), ("Yes", "no"), ("y", "n"), ("PASS", "FAIL"),
    ("passed", "failed"), ("allow", "deny"), ("adult", "minor"), ("over 18", "under 18"), ("18+", "<18"),
    ("OVER_18", "UNDER_18"), (">=18", "<18"), ("pass", "challenge"), (">17", "<18"),
]  # fmt: skip


def table_of(**columns):
    return pd.DataFrame({"file": [f"{row}.jpg" for row in range(len(AGES))], "age": AGES, **columns})


@seed(0)
@given(st.sampled_from(WORDS), st.lists(st.sampled_from([1.0, 0.0, None]), min_size=1), st.booleans())
def test_decisions_read_the_same_in_any_words(words, truth, padded):
    cells = [{1.0: words[0], 0.0: words[1], None: "NA"}[one] + " " * padded for one in truth]
    values, problems = read_decisions(pd.Series(cells))
    np.testing.assert_array_equal(values, np.array(truth, dtype=float))
    assert problems.isna().all()


def test_a_failed_call_among_yes_and_no_is_not_a_refusal():
    values, problems = read_decisions(pd.Series(["yes", "no", "no", "failed", "-1", "TRUE"]))
    np.testing.assert_array_equal(values, [1, 0, 0, np.nan, np.nan, 1])
    assert problems.tolist()[3] == "'failed' is not a yes or a no"


@pytest.mark.parametrize(
    ("cells", "scores"),
    [
        (["0,25", "0,5", "1", ""], [0.25, 0.5, 1, np.nan]),
        (["25%", "0.5", "100%"], [0.25, 0.5, 1]),
        (["0.2", "0.4", "0.9", "-1", "999", "error"], [0.2, 0.4, 0.9, np.nan, np.nan, np.nan]),
        (["25%", "0.5", "100%", "999"], [0.25, 0.5, 1, np.nan]),
        (["-2.5", "-1", "0", "3"], [-2.5, -1, 0, 3]),
    ],
)
def test_scores_as_people_save_them(cells, scores):
    np.testing.assert_array_equal(read_scores(pd.Series(cells), None)[0], scores)


def test_decisions_and_scores_become_providers_with_no_estimates(lab):
    table = table_of(ok=np.where(AGES >= 17, "yes", "no"), p=AGES / 40)
    table.loc[0, "ok"] = ""
    table.to_csv(lab.home / "t.csv", index=False)
    result = lab.command("import", lab.home / "t.csv", "--decision", "ok", "--score", "p", "--over", 18)
    assert result.exit_code == 0, result.stderr
    assert counts(lab.study.status(), "ok") == {"ok": 59, "no_face": 1}
    assert (lab.study.scale("ok").gives, lab.study.scale("p").over) == ("decision", 18)
    cases = lab.study.cases("p")
    assert (cases["score"] == cases["age"] / 40).all() and cases["estimate"].isna().all()
    assert lab.study.photos()["ok.decision"].sum() == (AGES >= 17).sum()
    correlations = lab.study.table("correlations", provider="ok")
    assert correlations.rows.empty and "needs ages" in correlations.headline[0].text


def test_a_column_that_marks_minors_is_refused_until_it_is_reversed(lab):
    table = table_of(flag=AGES < 18, young=1 - AGES / 40)
    for columns in ({"decisions": "flag"}, {"scores": "young"}):
        with pytest.raises(AuditError, match="mean younger, by the true ages"):
            lab.study.import_table(table, over=18, **columns)
    assert not lab.study.exists()
    lab.study.import_table(table, decisions="flag", scores="young", over=18, reverse=True)
    cases = lab.study.cases("flag")
    assert (cases["decision"] == (cases["age"] >= 18)).all()
    assert lab.study.cases("young")[["age", "score"]].corr().iloc[0, 1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"d": AGES >= 18}, {"decisions": "d"}, "needs the age that it is about"),
        ({"d": AGES >= 18}, {"decisions": "d", "over": 18, "reverse": True}, "already goes with older"),
        ({"is_minor": AGES < 0}, {"decisions": "is_minor", "over": 18}, "by its header"),
        ({"over_21": AGES >= 21}, {"decisions": "over_21", "over": 18}, "about age 21"),
        ({"d": AGES / 40}, {"decisions": "d", "over": 18}, "no decisions"),
        ({"d": np.where(AGES > 18, "yes", "no")}, {"scores": "d", "over": 18}, "holds no scores"),
        ({"d": AGES}, {"estimates": "d", "over": 18}, "go with --decision or --score"),
        ({"d": AGES >= 18}, {"decisions": "d", "scores": "s=d", "over": 18}, "named twice"),
    ],
)
def test_what_is_ambiguous_is_named(lab, columns, options, cause):
    with pytest.raises(AuditError, match=cause):
        lab.study.import_table(table_of(**columns), **options)


def test_one_provider_never_mixes_kinds_but_a_table_can_be_corrected(lab):
    table = table_of(v=AGES >= 18)
    table[:30].to_csv(lab.home / "a.csv", index=False)
    table[30:].to_csv(lab.home / "b.csv", index=False)
    lab.study.import_table(lab.home / "a.csv", decisions="v", over=21)
    with pytest.raises(AuditError, match="already has decisions about age 21"):
        lab.study.import_table(lab.home / "b.csv", decisions="v", over=18)
    lab.study.import_table(lab.home / "a.csv", decisions="v", over=18)
    lab.study.import_table(lab.home / "b.csv", decisions="v", over=18)
    assert lab.study.scale("v").over == 18 and lab.study.cases("v")["decision"].count() == 60


def test_changed_decisions_start_a_version(lab):
    for cut in (18, 20):
        table_of(v=cut <= AGES).to_csv(lab.home / "t.csv", index=False)
        lab.study.import_table(lab.home / "t.csv", decisions="v", over=18)
    assert [lab.study.cases(name)["decision"].sum() for name in ("v@1", "v")] == [36, 30]


@pytest.mark.parametrize("cells", [["under 13", "13-17", "18+"], ["UNDER_13", "OVER_13", "OVER_18"]])
def test_bands_about_several_ages_are_no_decisions(cells):
    with pytest.raises(AuditError, match="bands of age"):
        read_decisions(pd.Series(cells))
