"""Crossed groups, tries, gaps and curves, from a stored study to what is printed."""

import numpy as np
import pandas as pd
import pytest

from tests.support.lab import Lab


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    """Two imported tables of one name, each with an estimate, a score and a decision about being 21."""
    lab, rng = Lab(tmp_path_factory.mktemp("audit")), np.random.default_rng(0)
    people = np.repeat(np.arange(400), np.tile([1, 4], 200))
    table = pd.DataFrame(
        {
            "file": [f"{number}.jpg" for number in range(len(people))],
            "subject": [f"person-{number}" for number in people],
            "age": rng.choice([15, 17, 17, 20, 30], 400)[people],
            "sex": rng.choice(["f", "m"], 400)[people],
            "site": np.where(people < 150, "north", "south"),
        }
    )
    table["v"] = (table["age"] + 2 * (table["sex"] == "m") + rng.normal(0, 2, len(table))).round(1)
    table["s"], table["d"] = table["v"] - 30, (table["v"] >= 21).astype(int)
    for site, rows in table.groupby("site"):
        (lab.home / site).mkdir()
        rows.to_csv(lab.home / site / "t.csv", index=False)
        lab.study.import_table(
            lab.home / site / "t.csv", estimates=["v"], scores=["s"], decisions=["d"], over=21
        )
    return lab, table


def said(result):
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())


def test_by_repeats_and_knows_sources_and_subjects(audit):
    lab, table = audit
    errors = (table["v"] - table["age"]).abs()
    rows = pd.DataFrame(lab.rows("accuracy", "--by", "source", "--by", "label.sex"))
    expected = errors.groupby([table["site"] + "/t.csv", table["sex"]]).mean()
    assert rows.set_index(["source", "label.sex"])["mae"].to_dict() == pytest.approx(expected.to_dict())
    assert rows["group"][0] == "north/t.csv, f"
    by_subject = lab.study.accuracy(by=["subject"]).set_index("group")["mae"]
    assert by_subject.to_dict() == pytest.approx(errors.groupby(table["subject"]).mean().to_dict())


@pytest.mark.parametrize("name", ["accuracy", "gate", "safe_threshold", "tradeoff", "gaps", "coverage"])
def test_every_table_with_groups_crosses_them(audit, name):
    lab, _ = audit
    rows = lab.rows("table", name, "--by", "label.sex", "--by", "label.site", "--provider", "v")
    assert {row["group"] for row in rows} == {"f, north", "f, south", "m, north", "m, south"}


def test_the_gate_by_subject_has_one_row_for_each_and_one_recommendation(audit):
    lab, _ = audit
    assert len(lab.rows("gate", "--by", "subject", "--provider", "v")) == 400
    assert said(lab.command("gate", "--by", "subject", "--provider", "v")).count("A threshold of") == 1


def test_tries_say_who_was_left_out_and_how_estimates_spread(audit):
    lab, table = audit
    minors = table[table["age"] < 18].groupby("subject")["v"]
    text = said(lab.command("gate", "--tries", "3", "--threshold", "21", "--provider", "v"))
    assert f"too few photos: {(minors.size() < 3).sum()} of {minors.ngroups} minors" in text
    assert f"standard deviation of {minors.var().mean() ** 0.5:.3g} years" in text
    assert "Passed in 3 tries" in text


def test_per_person_is_named(audit):
    lab, _ = audit
    for command in ("accuracy", "gate"):
        text = said(lab.command(command, "--per-person", "--provider", "v"))
        assert "per person" in text and "another quantity" in text


def test_a_provider_that_answers_about_another_age_is_pointed_out(audit):
    lab, _ = audit
    for arguments in ([], ["--format", "json"], ["--summary"], ["--tradeoff"]):
        assert "21 or over, but the legal age here is 18" in said(lab.command("gate", *arguments))
    assert "but the legal age" not in said(lab.command("gate", "--legal-age", "21"))


def test_a_negative_score_is_a_threshold_and_an_age_is_pointed_out(audit):
    lab, _ = audit
    rows = lab.rows("gate", "--threshold", "-9.05", "--provider", "s", "--provider", "d")
    assert [row["threshold"] for row in rows] == [-9.05, 21]
    assert rows[0]["minors_passed"] == rows[1]["minors_passed"] > 0
    assert "No score reaches 25." in said(lab.command("gate", "--threshold", "25", "--provider", "s"))


def test_gaps_name_the_group_that_is_worse_off(audit):
    lab, _ = audit
    text = said(lab.command("gaps", "--by", "label.sex", "--threshold", "21", "--provider", "v"))
    assert text.count("for “m” than for “f”") == 3 and text.count("for “f” than for “m”") == 1
    assert {row["metric"] for row in lab.rows("gaps", "--by", "label.sex", "--provider", "d")} == {
        "minors_passed",
        "adults_challenged",
    }


def test_the_report_names_no_subject(audit):
    lab, _ = audit
    assert "person-1" not in lab.study.report(lab.home / "r.html", provider="v").read_text()


def test_a_folder_names_its_photos_source_and_an_imported_table_its_own_rows(lab):
    lab.draw(4)
    lab.run(lab.model())
    lab.study.import_table(
        lab.table("more.csv", "file,age,v", "001A05.JPG,5,6", "z.jpg,9,7"), estimates=["v"]
    )
    rows = lab.study.accuracy(by="source").set_index(["provider", "group"])["n"]
    folder = lab.photos.name
    assert rows.to_dict() == {("guess", folder): 4, ("v", folder): 1, ("v", "more.csv"): 1}
