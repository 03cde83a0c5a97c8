"""What a reader meets first in the terminal, and what a paper gets."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def hats(lab):
    """A hat adds eight years to the estimate. A cap nearly always goes with it, and a coin with nothing."""
    rng = np.random.default_rng(0)
    age = rng.integers(1, 19, 900)
    hat, coin, slip = rng.random((3, len(age))) < [[0.2], [0.5], [0.02]]
    table = pd.DataFrame({"file": [f"{n}.jpg" for n in range(len(age))], "age": age})
    guess = age + 8 * hat + rng.exponential(2, len(age))
    lab.study.import_table(table.assign(hat=hat, cap=hat ^ slip, coin=coin, guess=guess), estimates="guess")
    return lab


def table_rows(markdown):
    return [line.strip("| ").split(" | ") for line in markdown.splitlines() if line.startswith("|")][2:]


def test_the_result_comes_before_its_table(hats):
    findings = hats.command("findings").stdout
    assert findings.index("Hat: the error is") < findings.index("3 tests") < findings.index("label.hat")
    assert "MAE" in hats.command("accuracy").stdout.splitlines()[0]


@pytest.mark.parametrize(
    ("command", "first"),
    [("gate", "hreshold "), ("gate --summary", "hreshold "), ("gate --tradeoff", "The area under the curve")],
)
def test_a_gate_leads_with_its_conclusion(hats, command, first):
    line = hats.command(*command.split()).stdout.splitlines()[0]
    assert first in line and line.endswith(".")


def test_a_paper_gets_the_distinct_findings_in_words_and_a_count_of_the_rest(hats):
    markdown = hats.command("findings", "--format", "markdown").stdout
    [(title, comparison, effect, _, q, photos)] = table_rows(markdown)
    assert (title, comparison, q, photos) == ("Hat", "with against without", r"\<0.001", "900")
    assert float(effect) == pytest.approx(8, abs=0.4)
    assert "guess: the absolute error, in years" in markdown
    assert "Found: 2 of 3 tests" in markdown and "follow from others: 1." in markdown


def test_a_paper_can_have_every_test_with_its_verdict(hats):
    rows = table_rows(hats.command("findings", "--all", "--format", "markdown").stdout)
    assert [(row[0], row[-1] == "found") for row in rows] == [("Hat", True), ("Cap", True), ("Coin", False)]


def test_table_iii_says_which_photos_it_rests_on(hats):
    markdown = hats.command("correlations", "--errors", "high", "--format", "markdown").stdout
    assert "Pearson's r with the absolute error, errors over 5 years" in markdown


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_and_stays_on_the_page(hats, tmp_path):
    commands = ("findings", "correlations --all", "accuracy --by age")
    tables = [hats.command(*command.split(), "--format", "latex").stdout for command in commands]
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n\n".join([preamble, *tables, r"\end{document}"]))
    log = subprocess.check_output(["pdflatex", "-interaction=nonstopmode", "paper.tex"], cwd=tmp_path)
    assert b"Overfull" not in log


def test_photos_without_ages_are_said_to_be_measured(lab):
    for number, name in enumerate(lab.draw(2)):
        (lab.photos / name).rename(lab.photos / f"{'ab'[number]}.jpg")
    output = lab.command(
        "run", lab.photos, "--unlabelled", "--provider", lab.model(), "--workers", 1, "--models", lab.models
    ).stdout
    assert "Measured 2 of 2 photos" in output and "answered 2 of 2 photos" in output
    assert "Counted 0" not in output and "ageaudit findings" not in output


def test_correlations_can_be_by_broad_ages(hats):
    assert {row["age"] for row in hats.rows("correlations", "--by", "age_band")} >= {"0-5", "6-12", "13-17"}
