"""`findings`, `slices` and `whatif` on who passes, for each kind of answer, and with attributes named."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def gates(lab):
    """A hat adds eight years. The same model is imported as an age, a score and a decision."""
    rng = np.random.default_rng(0)
    age = rng.integers(8, 30, 1500)
    hat, coin, refused = rng.random((3, len(age))) < [[0.2], [0.5], [0.3]]
    guess = age + 8 * hat + rng.normal(0, 2, len(age))
    known = pd.DataFrame(
        {"file": [f"{n}.jpg" for n in range(len(age))], "age": age, "hat": hat, "coin": coin}
    )
    decision = pd.Series(np.where(guess >= 18, "yes", "no")).mask(coin & refused)
    table = known.assign(guess=guess, adult=guess / 64, gate=decision)
    lab.study.import_table(table, estimates="guess", scores="adult", decisions="gate", over=18)
    return lab


def hat_row(lab, **options):
    return lab.study.findings(**options).set_index("attribute").loc["label.hat"]


def test_an_age_and_a_score_that_pass_the_same_photos_give_the_same_finding(gates):
    by_age = hat_row(gates, provider="guess", threshold=20)
    by_score = hat_row(gates, provider="adult", threshold=20 / 64)
    assert by_age["verdict"] == "found" and by_age["outcome"] == "passed"
    assert (
        by_score[["effect", "low", "n", "sentence"]].tolist()
        == by_age[["effect", "low", "n", "sentence"]].tolist()
    )


def test_who_passes_is_the_default_for_a_decision(gates):
    output = gates.command("findings", "--provider", "gate").stdout
    assert "Hat: the share of minors passed is " in output and "passed when the provider says yes" in output
    assert "Coin: the share with no estimate is " in output
    assert "with hat" in gates.command("slices", "--provider", "gate").stdout
    assert (
        "minors passed from"
        in gates.command("whatif", "--provider", "gate", "--reject", "label.hat=1").stdout
    )


def test_a_scores_default_threshold_is_stated_and_no_filter_moves_it(gates):
    usual = hat_row(gates, provider="adult")["threshold"]
    assert 16 / 64 < usual < 21 / 64
    assert hat_row(gates, provider="adult", ages="13-17")["threshold"] == usual
    assert "Give --threshold" in gates.command("findings", "--provider", "adult").stdout


@pytest.mark.parametrize("command", ["findings", "slices", "whatif"])
def test_an_outcome_that_needs_ages_says_why_it_is_empty(gates, command):
    arguments = (command, "--provider", "gate", "--outcome", "absolute")
    assert "needs ages" in gates.command(*arguments).stdout
    assert gates.rows(*arguments) == []


def test_named_attributes_are_all_shown_with_what_could_be_detected(gates):
    [row] = gates.rows("findings", "--provider", "guess", "--only", "label.coin")
    output = gates.command("findings", "--provider", "guess", "--only", "label.coin").stdout
    assert "label.coin" in output and "label.hat" not in output
    assert f"about {row['detectable']:.1f} years between photos with and without coin." in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--only label.hats", "label.hat"),
        ("--only age", "no attribute"),
        ("--outcome signed --threshold 21", "has no threshold"),
        ("--provider guess --threshold nan", "threshold cannot be"),
        ("--provider gate --threshold 25", "no threshold of 25"),
        ("--paper --only label.hat", "does not go with"),
    ],
)
def test_options_that_make_no_sense_are_named(gates, arguments, message):
    result = gates.command("findings", *arguments.split())
    assert result.exit_code == 2 and message in result.stderr


def test_the_papers_fallen_cells_are_counted_unless_all_are_asked_for(gates):
    arguments = ("findings", "--paper", "--errors", "high", "--provider", "guess")
    gates.study.import_table(
        pd.DataFrame({"file": list("abcd"), "age": 60, "guess": [66, 67, 80, 81], "hat": [0, 0, 1, 1]}),
        estimates="guess",
    )
    fallen = [row["reason"] for row in gates.rows(*arguments) if not row["survives"]]
    output = gates.command(*arguments).stdout
    assert fallen and all(f"{fallen.count(reason)}  {reason}" in output for reason in fallen)
    assert "why the others fall" not in gates.command(*arguments, "--all").stdout
