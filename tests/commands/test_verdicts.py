"""What `check` and `gate` must never pass, from the files to the exit code."""

import json

import numpy as np
import pytest

from ageaudit.engine.cases.seen_before import KNOWS_THE_BIRTHDAY, SEEN_BEFORE
from tests.support.lab import Lab

GATE = ("--threshold", "25", "--max-minors-passed", "0.05")


def broken(lab, *arguments):
    result = lab.command("check", *arguments, "--format", "json")
    names = [row["check"] for row in json.loads(result.stdout) if not row["passed"]]
    assert result.exit_code == (1 if names else 0)
    return names


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """`fair` is an honest estimator, and `crib` knows the age of half of the teenagers and adults."""
    lab, rng = Lab(tmp_path_factory.mktemp("verdicts")), np.random.default_rng(0)
    lines = ["file,age,fair,crib,miss,close,hat"]
    for number in range(3000):
        age, error = 8 + number % 25, round(rng.normal(0, 1.5), 2)
        crib = age if age >= 13 and number % 2 else age + 2 * error
        close = "near" if abs(error) < 1 else "far"
        lines.append(f"{number}.jpg,{age},{age + error},{crib},{abs(error)},{close},{number % 3 == 0}")
    lab.summary = lab.command(
        "import", lab.table("t.csv", *lines), "--estimate", "fair", "--estimate", "crib"
    )
    return lab


def test_a_memorising_provider_is_named_wherever_its_accuracy_is(imported):
    assert broken(imported, "--provider", "fair", "--ages", "0-17", "--max-mae", "2", *GATE) == []
    assert broken(imported, "--provider", "crib", "--ages", "0-12", "--max-mae", "9") == ["seen_before"]
    rows = imported.rows("accuracy", "--ages", "0-12", "--by", "label.hat")
    assert {(row["provider"], row["seen_before"]) for row in rows} == {("fair", False), ("crib", True)}
    assert [row["threshold"] is None for row in imported.rows("gate", "--summary")] == [False, True]
    assert imported.summary.stdout.count(SEEN_BEFORE) == 1
    for command in (
        "accuracy --ages 0-12",
        "gate",
        "gate --summary",
        "gate --format csv",
        "compare fair crib",
    ):
        assert imported.command(*command.split()).output.count(SEEN_BEFORE) == 1, command


@pytest.mark.parametrize("answer", ["--decision", "--score"])
def test_a_memorising_decision_or_score_is_named_wherever_its_rates_are(lab, answer):
    rng = np.random.default_rng(0)
    lines = ["file,age,fair,crib"]
    for number in range(1200):
        age = 12 + number % 12
        lines.append(f"{number}.jpg,{age},{int(age + rng.normal(0, 2) >= 18)},{int(age >= 18)}")
    lab.command("import", lab.table("t.csv", *lines), answer, "fair", answer, "crib", "--over", "18")
    assert KNOWS_THE_BIRTHDAY not in lab.command("gate", "--provider", "fair").output
    for command in ("gate", "gate --summary", "gate --ages 12-14"):
        assert lab.command(*command.split(), "--provider", "crib").output.count(KNOWS_THE_BIRTHDAY) == 1
    assert "cannot be compared" in lab.command("compare", "fair", "crib").output
    lab.command("report", str(lab.home / "audit.html"))
    assert "too surely to be judging their faces" in (lab.home / "audit.html").read_text()


@pytest.mark.parametrize(
    "where", ["error < 2", "absolute < 2", "estimate != missing", "label.miss < 2", "label.close = near"]
)
def test_a_filter_on_the_error_is_refused(imported, where):
    chosen = ("--provider", "fair", "--where", where)
    assert imported.command("check", *chosen, "--max-mae", "9").exit_code == 2
    assert imported.rows("gate", "--summary", *chosen)[0]["threshold"] is None
    assert imported.rows("gate", *chosen)


def test_no_threshold_is_recommended_for_groups_made_from_the_error(imported):
    rows = imported.rows("gate", "--summary", "--provider", "fair", "--by", "label.close", "--target", "0.5")
    assert [row["threshold"] for row in rows] == [None, None]


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_filters_are_on_record(imported, form):
    chosen = ("--provider", "fair", "--ages", "0-17", "--where", "label.hat = no", "--format", form)
    for command in (("check", "--max-mae", "2"), ("gate", "--summary")):
        result = imported.command(*command, *chosen)
        assert result.exit_code == 0
        condition = "hat: no" if form == "table" else "label.hat = no"
        assert f"ages 0-17 and {condition}" in result.stdout + result.stderr


def test_photos_without_ids_are_never_called_people(imported):
    outputs = [imported.command(name).stdout for name in ("gate", "findings", "slices")]
    text = " ".join([imported.summary.stdout, *outputs, imported.command("check", *GATE).stdout])
    assert not any(word in text for word in ("people", "person", " subject"))


def test_findings_point_out_whose_photos_get_no_estimate(tmp_path):
    lab = Lab(tmp_path)
    rows = (f"{n}.jpg,{10 + n % 7},{'' if n % 4 == 0 else 9 + n % 11},{n % 2 == 0}" for n in range(400))
    lab.command("import", lab.table("t.csv", "file,age,guess,hat", *rows), "--estimate", "guess")
    output = lab.command("findings").stdout
    assert "Hat: the share with no estimate is 50.0% in these photos, 50.0 points higher" in output


def test_a_misspelt_keyword_is_refused(imported):
    with pytest.raises(TypeError, match="'age'"):
        imported.study.cases("fair", age="17")


def test_a_lost_photo_fails_until_it_is_excluded(tmp_path):
    lab = Lab(tmp_path)
    names = lab.draw(3)
    labels = lab.table("ages.csv", "file,age", *(f"{name},{5 + n}" for n, name in enumerate(names)))
    lab.run(lab.model(), labels=labels)
    assert broken(lab) == []
    (lab.photos / names[0]).unlink()
    (lab.photos / names[1]).write_bytes(b"damaged")
    lab.run(photos=None)
    assert broken(lab) == ["lost_photos"]
    assert "1 missing, 1 unreadable" in lab.command("gate", "--summary").stdout
    for name in names[:2]:
        lab.study.exclude(name, reason="the disk failed")
    assert {row["check"]: row["value"] for row in lab.rows("check")}["excluded"] == 2


def test_a_providers_own_attribute_cannot_choose_its_test(tmp_path):
    lab = Lab(tmp_path)
    lab.draw(2)
    lab.run(lab.model(source="def guess(image, box):\n    return {{'age': 6, 'sure': 0.9}}\n"))
    [name] = lab.study.providers()
    result = lab.command("check", "--where", f"{name}.sure > 0.5")
    assert result.exit_code == 2
    assert "choosing its own test" in result.stderr


def test_photos_that_a_provider_never_answered_fail(tmp_path):
    lab = Lab(tmp_path)
    lab.draw(2)
    lab.run(lab.model())
    [name] = lab.study.providers()
    lab.draw(3)
    lab.run(lab.model("version = 2"))
    assert broken(lab, "--provider", f"{name}@1") == ["not_asked"]
    lab.command("import", lab.table("t.csv", "file,age,other", "002A07.JPG,7,9"), "--estimate", "other")
    (lab.photos / "002A07.JPG").unlink()
    lab.run()
    assert broken(lab, "--provider", name) == ["lost_photos"]


def test_a_failure_is_unfinished_work_whatever_may_be_unanswered(tmp_path):
    lab = Lab(tmp_path)
    lab.draw(3)
    lab.run(lab.model('assert (HERE / "calls").stat().st_size != 2'))
    assert broken(lab, "--max-unanswered", "0.5") == ["failed"]
