"""`check --criteria`, from the files to the exit code, for each kind of answer."""

import json

import numpy as np
import pytest

from ageaudit.engine.errors import AuditError
from tests.support.lab import Lab, invoke

MINORS = '[[limit]]\nmetric = "minors_passed"\nages = "13-17"\nmax = "5%"\n'
MAE = '[[limit]]\nmetric = "mae"\nmax = 3\n'


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """`says` and `score` both follow `guess`, `crib` copies the labels, and `never` refuses everybody."""
    lab, rng = Lab(tmp_path_factory.mktemp("criteria")), np.random.default_rng(0)
    lines = ["file,age,guess,worse,says,score,crib,never,sex,sure,miss"]
    for number in range(3000):
        age, error = 8 + number % 25, round(rng.normal(0, 2), 2)
        guess, sex = age + error, "[red]f" if number % 2 else "m"
        answers = f"{guess},{age + 2 * error},{guess >= 21},{(guess - 21) / 10},{age >= 18},False"
        lines.append(f"{number}.jpg,{age},{answers},{sex},{guess / 50},{abs(error)}")
    result = lab.command(
        *("import", lab.table("t.csv", *lines), "--estimate", "guess", "--estimate", "worse"),
        *(
            "--decision",
            "says",
            "--decision",
            "crib",
            "--decision",
            "never",
            "--score",
            "score",
            "--over",
            18,
        ),
    )
    assert result.exit_code == 0, result.stderr
    return lab


def run(lab, text, *arguments, provider="guess"):
    named = ("--provider", provider) if provider else ()
    return lab.command("check", "--criteria", lab.table("lab.toml", text), *named, *arguments)


def rows(lab, text, provider="guess"):
    result = run(lab, text, "--format", "json", provider=provider)
    found = json.loads(result.stdout)
    assert result.exit_code == (0 if all(row["verdict"] == "pass" for row in found) else 1)
    return found


@pytest.mark.parametrize(
    ("text", "code", "headline"),
    [
        ("threshold = 21\n" + MINORS + MAE, 0, "Pass: it meets both limits."),
        ("threshold = 18\n" + MINORS + MAE, 1, "Fail: it breaks 1 of the 2 limits."),
        (
            "threshold = 25\n" + MINORS.replace("5%", "0.1%"),
            1,
            "Not shown: the test leaves the limit open",
        ),
    ],
)
def test_only_a_pass_exits_0(lab, text, code, headline):
    result = run(lab, text)
    assert result.exit_code == code and headline in result.stdout
    assert run(lab, text, "--format", "csv").exit_code == code


def test_the_api_gives_the_commands_rows(lab):
    printed = rows(lab, MAE + 'by = "label.sex"')
    path = lab.home / "lab.toml"
    found = lab.study.check(criteria=path, provider="guess")
    assert found["high"].tolist() == [row["high"] for row in printed]
    assert found["high"].tolist() == pytest.approx(
        lab.study.accuracy(by="label.sex", provider="guess")["mae_high"].tolist()[:2]
    )
    with pytest.raises(AuditError, match="states every limit"):
        lab.study.check(criteria=path, max_mae=3)
    assert run(lab, MAE, "--legal-age", "18").exit_code == 2


def test_the_labs_text_stays_text(lab):
    text = MAE.replace("3", "1") + 'by = "label.sex"\nname = "[/bold] \\u001b[2J"'
    printed = run(lab, text).stdout
    assert "Average error, sex: [red]f ([/bold] \\x1b[2J): fail" in printed


def test_a_filter_is_on_record(lab):
    result = run(lab, MAE, "--where", "label.sex = m")
    assert "This covers only photos with sex: m." in result.stdout
    assert run(lab, "threshold = 21\n" + MINORS, "--ages", "0-15").exit_code == 1


@pytest.mark.parametrize(
    ("provider", "line", "cause"),
    [
        ("guess", 'where = "absolute < 2"', "would hide the very errors"),
        ("guess", 'by = ["label.sex", "label.miss"]', "is worked out from"),
        ("guess", 'by = "label.gender"', "limit 1: there is no attribute 'label.gender'"),
        ("says", 'where = "label.sure < 0.4"', "is worked out from"),
        ("score", 'where = "label.sure < 0.4"', "is worked out from"),
        ("score", 'where = "score < 0"', "would hide the very errors"),
    ],
)
def test_a_provider_cannot_choose_its_own_test(lab, provider, line, cause):
    result = run(lab, MINORS + line, provider=provider)
    assert result.exit_code == 2 and cause in result.stderr


def test_a_decision_and_a_score_get_the_verdict_of_the_age_behind_them(lab):
    thresholds = {"guess": "threshold = 21\n", "says": "", "score": "threshold = 0\n"}
    found = [rows(lab, line + MINORS, provider)[0] for provider, line in thresholds.items()]
    assert len({(row["value"], row["high"], row["verdict"]) for row in found}) == 1
    assert found[0]["verdict"] == "pass" and found[0]["value"] > 0
    flags = {"guess": ("--threshold", 21), "says": (), "score": ("--threshold", 0)}
    tables = [
        lab.rows("check", "--provider", provider, *threshold, "--max-minors-passed", 0.1)
        for provider, threshold in flags.items()
    ]
    assert len({table[-1]["value"] for table in tables}) == 1
    assert (
        lab.command("check", "--provider", "score", "--threshold", -1, "--max-minors-passed", 0.1).exit_code
        == 1
    )
    assert lab.command("check", "--provider", "score", "--max-minors-passed", 0.1).exit_code == 2


@pytest.mark.parametrize(
    ("provider", "text", "cause"),
    [
        ("never", MINORS, "must also be shown to let adults through"),
        ("crib", MINORS, "has probably seen these photos"),
        ("says", "threshold = 25\n" + MINORS, "leave the threshold out"),
        ("score", "threshold = 25\n" + MINORS, "lets through 0%"),
        ("score", MAE, "This limit needs ages"),
    ],
)
def test_what_a_decision_or_a_score_cannot_show_does_not_pass(lab, provider, text, cause):
    found = rows(lab, text, provider)
    assert {row["verdict"] for row in found} == {"not_shown"} and cause in found[0]["sentence"]


def test_the_flags_bar_the_same(lab):
    for provider, limit, rule in (
        ("never", ("--max-minors-passed", 0.05), "adults_passed"),
        ("crib", ("--max-minors-passed", 0.05), "seen_before"),
        ("score", ("--max-mae", 99), "mae"),
    ):
        printed = lab.command("check", "--provider", provider, *limit, "--format", "json").stdout
        assert [row["check"] for row in json.loads(printed) if not row["passed"]] == [rule]


def test_a_named_baseline_is_not_itself_judged(lab):
    change = '[[limit]]\nmetric = "mae_change"\nbaseline = "worse"\nmax = 0'
    found = {row["provider"]: row["verdict"] for row in rows(lab, change, provider=None)}
    assert found["guess"] == "pass" and "worse" not in found
    assert rows(lab, change, "worse")[0]["verdict"] == "not_shown"
    assert "no provider 'wrose'" in run(lab, change.replace("worse", "wrose")).stderr


def test_the_default_baseline_is_the_version_before(tmp_path):
    lab = Lab(tmp_path)
    lab.draw(2)
    change = '[[limit]]\nmetric = "bias_change"\nmax = 1'
    for age in (5, 7, 10):
        lab.run(lab.model(source=f"def guess(image, box):\n    return {age}\n"))
    [name] = lab.study.providers()
    changes = [rows(lab, change, provider)[0]["value"] for provider in (name, f"{name}@2", f"{name}@1")]
    assert changes == [3, 2, None]
    lab.model(source="def guess(image, box):\n    return 11\n")
    assert rows(lab, change, name)[0]["name"] == "unchanged"


def test_the_example_needs_no_study_and_runs_as_it_is(lab):
    example = invoke("check", "--example")
    assert example.exit_code == 0
    assert {row["verdict"] for row in rows(lab, example.stdout)} == {"pass"}
