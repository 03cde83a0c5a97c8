"""The first page, the lab's criteria and threshold, and the tables that labs publish."""

import hashlib
import re

import pytest

from ageaudit.engine.errors import AuditError
from ageaudit.engine.report import page
from ageaudit.engine.study import Study
from tests.report.studies import criteria_file, gate_study, gate_table
from tests.support.lab import invoke
from tests.support.pages import MARKUP, Page

PHOTOS = gate_table().assign(passed=lambda photos: photos["model"] >= 25)
MINORS, ADULTS = PHOTOS[PHOTOS["age"] < 18], PHOTOS[PHOTOS["age"] >= 18]
ABOUT = {"lab": MARKUP, "product": "Gate 2.10", "signatory": "Head of testing", "case_number": "7 & 8"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("verdict")


@pytest.fixture(scope="module")
def gate(home):
    return gate_study(home)


@pytest.fixture(scope="module")
def html(gate, home):
    criteria = criteria_file(home / "canary.toml", about=ABOUT)
    return gate.report(home / "r.html", criteria=criteria, provider="model").read_text()


@pytest.fixture
def briefly(gate, tmp_path, monkeypatch):
    """Writes only the first page and the verdict."""
    monkeypatch.setattr(page, "SECTIONS", dict([next(iter(page.SECTIONS.items()))]))
    return lambda **options: gate.report(
        tmp_path / "r.html", annex=False, **{"provider": "model", **options}
    ).read_text()


def first_page(html):
    return Page(re.search("<header.*</header>", html, re.DOTALL)[0])


def test_the_first_page_says_who_tested_what_and_has_a_place_to_sign(html):
    front = first_page(html)
    assert f"Tested by {MARKUP} Product Gate 2.10 Case number 7 & 8" in front.text
    assert "2,400 photos: 600 of minors (under 18) and 1,800 of adults" in front.text
    assert "They show 600 people, aged 13 to 32." in front.text
    assert front.text.endswith("Head of testing Name Signature Date")
    assert not Page(html).named("img")


def test_the_first_page_shows_the_group_that_fails(html):
    front, boys = first_page(html), MINORS[MINORS["sex"] == "male"]
    assert "The verdict Fail" in front.text
    [broken, met] = front.rows[1:]
    assert broken[:3] == [
        "1. Minors passed, ages 13-17, sex: male (worst of 2)",
        "at most 10%",
        f"{boys['passed'].mean():.1%}",
    ]
    error = (PHOTOS["model"] - PHOTOS["age"]).abs().mean()
    assert (broken[-1], met[2], met[-1]) == ("Fail", f"{error:.2f} years", "Pass")
    assert re.search(r"What the averages hide, among minors\. [^.]*\.?[^.]*male", front.text)


def test_the_headline_is_at_the_labs_threshold_beside_the_usual_terms(html):
    text = first_page(html).text
    assert f"Minors passed as adults {MINORS['passed'].mean():.1%} The false positive rate." in text
    assert f"Adults challenged {(~ADULTS['passed']).mean():.1%} The false negative rate." in text
    assert f"{(~ADULTS['passed'])[ADULTS['age'] < 25].mean():.1%} at ages 18 to 24" in text
    assert "“Challenge 25”" in text and "It had no part in this test" in html
    assert not re.search("complian|certified", html, re.IGNORECASE)


def test_every_table_by_group_is_at_the_labs_threshold(html):
    read, boys = Page(html), MINORS[MINORS["sex"] == "male"]
    assert ["male", f"{boys['passed'].sum()} of 300"] in [row[:2] for row in read.rows]
    assert ["13-17", f"{MINORS['passed'].sum()} of 600"] in [row[:2] for row in read.rows]
    gap = 100 * (boys["passed"].mean() - MINORS["passed"].drop(boys.index).mean())  # Their ages are alike.
    assert any(row[0] == "male" and row[1].startswith(f"{gap:+.1f} (") for row in read.rows)
    assert "Threshold 25</text>" in html


def test_the_table_by_group_and_age_band_equals_pandas(html):
    girls = PHOTOS[PHOTOS["sex"] == "female"]
    errors = (
        (girls["model"] - girls["age"]).abs().groupby((girls["age"] >= 18).astype(int) + (girls["age"] >= 25))
    )
    assert ["sex: female", *(f"{part.mean():.1f} ({len(part)})" for _, part in errors)] in Page(html).rows


def test_three_tries_equal_a_count(html):
    passes = MINORS.groupby("subject")["passed"].sum()
    share = (
        passes.map({0: 0, 1: 3 / 4}).fillna(1).mean()
    )  # Three of four photos miss one, a quarter of the time.
    assert ["150", f"{share:.1%}"] in [row[:2] for row in Page(html).rows]


def test_the_criteria_are_identified_by_their_hash_and_not_their_name(html, home):
    assert hashlib.sha256((home / "canary.toml").read_bytes()).hexdigest() in html
    assert "canary" not in html.lower()


def test_limits_on_sources_and_free_text_name_nobody(gate, briefly, tmp_path):
    limits = "".join(
        f'[[limit]]\nmetric = "mae"\nmax = 1\nages = "17"\n{line}\n'
        for line in (
            'by = "source"',
            'by = "label.room"',
            "where = \"label.room = 'Canary B'\"",
        )
    )
    criteria, where = criteria_file(tmp_path / "c.toml", limits), "label.room != 'Canary Z'"
    with pytest.raises(AuditError, match="Canary Z"):
        briefly(criteria=criteria, where=where)
    named = Page(
        briefly(criteria=criteria, file_names=True)
    )  # This also fills the cache with the real names.
    assert "canary.csv" in named.text and "Canary B" in named.text
    numbered = briefly(criteria=criteria)
    assert "canary" not in numbered.lower()
    assert sorted(row[1:] for row in Page(numbered).rows) == sorted(row[1:] for row in named.rows)
    assert "canary" not in briefly(criteria=criteria, where="label.room != 'Canary A'").lower()


def test_a_limit_on_some_photos_is_named_with_its_condition(briefly, tmp_path):
    limit = '[[limit]]\nmetric = "mae"\nmax = 1\nwhere = "label.sex = male"'
    [_, row] = first_page(briefly(criteria=criteria_file(tmp_path / "c.toml", limit))).rows
    assert row[:2] == ["1. Average error, sex: male", "at most 1 year"]


def test_findings_are_tabled_in_plain_words(html):
    before_annex = html.partition("This annex is for researchers")[0]
    names = [row[0] for row in Page(before_annex).rows]
    assert "Sex (male)" in names and "label.sex=male" not in names


def test_a_gate_at_25_gets_no_warning_for_challenging_young_adults(tmp_path):
    PHOTOS[["file", "age", "yes"]].to_csv(tmp_path / "yes.csv", index=False)
    study = Study.open(tmp_path / "study.db")
    study.import_table(tmp_path / "yes.csv", decisions=["yes"], over=25)
    text = first_page(study.report(tmp_path / "r.html", annex=False).read_text()).text
    assert "at ages 18 to 24, who are meant to be checked." in text and "--legal-age" not in text


def test_nothing_is_said_of_which_minors_pass_when_none_does(gate, tmp_path):
    path = gate.report(tmp_path / "r.html", provider="model", threshold=60, annex=False)
    text = Page(path.read_text()).text
    assert "No minor got through in this test" in text and "Which minors get through?" not in text


@pytest.mark.parametrize(("most", "verdict"), [(9, "Pass"), (5, "Not shown"), (1, "Fail")])
def test_the_verdict_is_that_of_check(gate, briefly, tmp_path, most, verdict):
    criteria = criteria_file(tmp_path / "c.toml", f'[[limit]]\nmetric = "mae"\nmax = {most}')
    assert gate.check(criteria=criteria, provider="model")["verdict"].tolist() == [
        verdict.lower().replace(" ", "_")
    ]
    assert f"The verdict {verdict} " in first_page(briefly(criteria=criteria)).text


def test_limits_that_fail_keep_their_place_on_a_crowded_first_page(briefly, tmp_path):
    limits = "".join(f'[[limit]]\nmetric = "mae"\nmax = {most}\n' for most in (*range(10, 39), 1))
    html = briefly(criteria=criteria_file(tmp_path / "c.toml", limits))
    front = first_page(html)
    assert (front.rows[-1][0], front.rows[-1][-1]) == ("30. Average error", "Fail")
    assert f"Section 1 gives the rest: {31 - len(front.rows)} “Pass”." in front.text
    assert len(Page(html).rows) - len(front.rows) == 31


def test_each_of_several_providers_gets_its_own_verdict(briefly, tmp_path):
    criteria = criteria_file(tmp_path / "c.toml", '[[limit]]\nmetric = "mae"\nmax = 9')
    front = first_page(briefly(criteria=criteria, provider=["model", "yes"]))
    assert "1 of 2 pass Not shown: “yes”. Pass: “model”." in front.text
    assert [row[-1] for row in front.rows[-2:]][1] == "gives no ages"


def test_a_threshold_alone_gives_figures_and_no_verdict(briefly):
    for threshold, rule in ((21, "(“Challenge 21”)"), (None, "No threshold was given")):
        text = first_page(briefly(threshold=threshold)).text
        assert f"Minors passed as adults {(MINORS['model'] >= (threshold or 18)).mean():.1%}" in text
        assert rule in text and "No verdict" in text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"criteria": True, "threshold": 21}, "sets the threshold at 25"),
        ({"criteria": True, "legal_age": 16}, "sets the legal age at 18"),
        ({"threshold": 25, "provider": ["model", "score"]}, "both an age and a score"),
        ({"threshold": 25, "provider": "yes"}, "no threshold of 25"),
        ({"threshold": 250}, "cannot be 250"),
    ],
)
def test_a_threshold_that_could_be_misread_is_refused(briefly, tmp_path, options, words):
    if "criteria" in options:
        options = {**options, "criteria": criteria_file(tmp_path / "c.toml")}
    with pytest.raises(AuditError, match=words):
        briefly(**options)


def test_the_command_takes_the_files_legal_age_and_can_leave_out_the_annex(gate, briefly, html, tmp_path):
    criteria = criteria_file(tmp_path / "c.toml", settings="legal_age = 21\nthreshold = 25")
    flags = ("--db", gate.path, "--provider", "model", "--criteria", criteria, "--no-annex")
    assert invoke("report", tmp_path / "r.html", *flags).exit_code == 0
    written = (tmp_path / "r.html").read_text()
    assert "960 of minors (under 21)" in written
    assert "Correlations by age" not in written and "Annex A Correlations by age" in Page(html).text
    assert invoke("report", tmp_path / "r.html", *flags, "--legal-age", "18").exit_code == 2
