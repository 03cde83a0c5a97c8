import csv
import hashlib
import io
import json
import os

import pytest
from PIL import Image

from tests.support.lab import invoke
from tests.support.triage import painted

pytestmark = pytest.mark.usefixtures("in_process")

ODD_NAMES = ["=cmd().png", "<script>x.png", "[bold]a\x1b[31m.png", os.fsdecode(b"caf\xe9.png")]


def triage(case, *more):
    arguments = ["--provider", case.spec(), "--audit", case.audited.db, "--models", case.audited.models]
    return invoke("triage", case.photos, *arguments, "--db", case.db, *more)


def test_json_has_every_row_with_the_documented_keys(case):
    case.add("a.png", 50, 5)
    result = triage(case, "--format", "json")
    child, adult = json.loads(result.stdout)
    assert (result.exit_code, child["verdict"], adult["verdict"]) == (0, "minor", "adult")
    assert child["age_low"] <= 5 <= child["age_high"] < 18 <= adult["age_low"]
    assert int(adult["box"].split(",")[2]) < 160 < int(child["box"].split(",")[0])
    assert {child["face"], adult["face"]} == {1, 2}
    assert child["sha256"] == hashlib.sha256((case.photos / "a.png").read_bytes()).hexdigest()


def test_file_names_stay_text(case):
    for number, name in enumerate(ODD_NAMES):
        case.add(name, 5, seed=number)
    shown = triage(case)
    assert "[bold]a\\x1b[31m.png" in shown.stdout
    assert "\x1b" not in shown.stdout + shown.stderr
    for name in ODD_NAMES:
        assert invoke("judge", name, "minor", "--db", case.db).exit_code == 0
    exported = invoke("queue", "--format", "csv", "--db", case.db).stdout
    assert "'=cmd().png" in [row["file"] for row in csv.DictReader(io.StringIO(exported))]
    invoke("queue", "--report", case.home / "case.html", "--file-names", "--db", case.db)
    page = (case.home / "case.html").read_text()
    assert "&lt;script&gt;x.png" in page
    assert "<script" not in page


def test_the_report_has_the_hashes_the_rule_and_no_name(case):
    case.add("secret.png", 50, 5)
    triage(case)
    child = case.rows("face", verdict="minor")[0][0]
    invoke("judge", "secret.png", "minor", "--face", child, "--db", case.db)
    assert invoke("queue", "--report", case.home / "case.html", "--db", case.db).exit_code == 0
    page = (case.home / "case.html").read_text()
    exported = invoke("queue", "--format", "csv", "--db", case.db).stdout_bytes
    photo = hashlib.sha256((case.photos / "secret.png").read_bytes()).hexdigest()
    for hashed in (exported, case.audited.db.read_bytes(), f"{photo}\n".encode()):
        assert hashlib.sha256(hashed).hexdigest() in page
    for words in ("not proof of age", "above 21.5", "78 photos of 78 people", "Judged so far: 1."):
        assert words in page
    assert "secret" not in page
    assert str(case.home.parent) not in page
    assert invoke("queue", "--report", case.photos / "case.html", "--db", case.db).exit_code == 2


def test_the_export_has_the_judgement_until_it_is_undone(case):
    case.add("a.png", 19)
    triage(case)
    invoke("judge", "a.png", "unsure", "--db", case.db)
    [row] = json.loads(invoke("queue", "--format", "json", "--db", case.db).stdout)
    assert (row["judgement"], row["verdict"]) == ("unsure", "possible_minor")
    assert row["judged"][:2] == "20"
    invoke("judge", "a.png", "--undo", "--db", case.db)
    assert json.loads(invoke("queue", "--judged", "--format", "json", "--db", case.db).stdout) == []


def test_judge_says_when_it_means_the_further_pages_and_not_the_face(case):
    with Image.open(io.BytesIO(painted(19))) as first:
        first.save(case.photos / "pages.tif", save_all=True, append_images=[first.rotate(5)])
    triage(case)
    assert "pages that were not searched" in invoke("judge", "pages.tif", "nobody", "--db", case.db).stderr
    assert case.rows("face", "judgement") == [(1, None), (None, "nobody")]


def test_status_only_points_to_the_queue(case):
    case.add("a.png", 19)
    triage(case)
    said = invoke("status", "--db", case.db).stderr
    assert "`ageaudit queue`" in said
    assert "no photos" not in said


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ([], "needs an estimator"),
        (["--provider", "aws", "--miss-rate", "0"], "cannot be 0"),
        (["--provider", "aws", "--audit", "nothing.db"], "no audit at"),
    ],
)
def test_a_mistyped_command_leaves_no_file(case, more, message):
    result = invoke("triage", case.photos, *more, "--db", case.db)
    assert (result.exit_code, message in result.stderr, case.db.exists()) == (2, True, False)
