"""The contract that scripts rely on: keys, formats, streams and exit codes."""

import csv
import io
import subprocess
import sys

import numpy as np
import pytest
from rich.console import Console

from ageaudit.tui.commands import output
from tests.support.lab import Lab

KEYS = {
    "status": "stage outcome count",
    "photos": "file subject age outcome v.estimate label.hat",
    "attributes": "attribute kind meaning",
    "accuracy": "provider group n subjects mae mae_low mae_high bias",
    "accuracy --by label.hat": "provider group n mae",
    "accuracy --histogram --signed": "provider low high n",
    "correlations --errors low --method spearman": "provider age attribute n r strength fragile",
    "correlations --summary": "provider age strong_positive median",
    "outliers --age 17 --attribute label.hat": "provider file age estimate error influence",
    "findings": "provider attribute shape effect low high q verdict subjects",
    "findings --outcome large": "provider effect verdict",
    "findings --by-age label.hat": "provider group effect",
    "findings --paper": "provider age survives",
    "slices": "provider slice verdict",
    "whatif --reject label.hat=yes": "provider group lost_share mae_after",
    "coverage": "provider group thin more_subjects",
    "gate": "provider threshold minors minors_passed adults adults_challenged",
    "gate --by age --threshold 21": "provider group threshold",
    "gate --summary": "provider threshold sentence",
    "compare v w": "n mae_difference low high",
    "compare v w --gates": "challenged_rate passed_rate_a",
    "check --max-mae 9": "provider check passed",
}
HOSTILE = ["=1+1", "[red]x[/raw]", "\x1b[2Jgone", "@cmd", ":smile:"]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    lab, rng = Lab(tmp_path_factory.mktemp("commands")), np.random.default_rng(0)
    lines = ["file,subject,age,v,w,hat,site"]
    for number in range(600):
        age, hat = 14 + number % 8, rng.random() < 0.3
        v, w = age + rng.normal(4 * hat, 1), age + rng.normal()
        lines.append(
            f"{HOSTILE[number % 5]}{number}.jpg,{number // 2},{age},{v},{w},{hat},{HOSTILE[number % 5]}"
        )
    lab.summary = lab.command("import", lab.table("t.csv", *lines), "--estimate", "v", "--estimate", "w")
    return lab


@pytest.mark.parametrize("command", KEYS)
def test_every_table_has_its_keys_in_every_format(filled, command):
    rows = filled.rows(*command.split())
    assert rows
    assert all(set(KEYS[command].split()) <= row.keys() for row in rows)
    cells = list(csv.DictReader(io.StringIO(filled.command(*command.split(), "--format", "csv").stdout)))
    assert [list(row) for row in cells] == [list(row) for row in rows]
    assert not any(cell.startswith(("=", "@")) for row in cells for cell in row.values())
    table = filled.command(*command.split())
    assert (table.exit_code, bool(table.stdout), "\x1b" in table.output) == (0, True, False)


@pytest.mark.parametrize(
    "command", [name for name in KEYS if name.split()[0] not in ("status", "attributes")]
)
def test_every_analysis_copes_with_no_photos(filled, command):
    for form in ("table", "csv", "json"):
        result = filled.command(*command.split(), "--ages", "90", "--format", form)
        assert result.exit_code == (1 if command.startswith("check") else 0), result.stderr


def test_the_summary_leads_with_minors_and_the_planted_effect(filled):
    text = filled.summary.stdout
    assert (
        text.index("Counted 600 of 600")
        < text.index("of minors are taken for adults")
        < text.index("Estimates for minors")
        < text.lower().index("hat")
    )
    assert f"ageaudit findings --db {filled.db}" in text
    assert "Subjects from 'subject': 300" in filled.summary.stderr


def test_users_text_stays_text(filled):
    shown = filled.command("accuracy", "--by", "label.site").stdout
    assert all(text.replace("\x1b", "\\x1b") in shown for text in HOSTILE)
    assert filled.rows("accuracy", "--where", "label.site = [red]x[/raw]")[0]["n"] == 120
    assert filled.command("accuracy", "--where", "label.site = x' OR 1=1; --").exit_code == 2


def test_a_narrow_terminal_drops_columns_and_cuts_no_number(filled, monkeypatch):
    wide = filled.command("gate").stdout
    monkeypatch.setattr(
        output, "console", lambda stderr=False: Console(width=50, stderr=stderr, markup=False)
    )
    narrow = filled.command("gate").stdout
    assert max(map(len, narrow.splitlines())) <= 50
    wide_rows, narrow_rows = (text.split("─\n")[1].split("\n\n")[0].splitlines() for text in (wide, narrow))
    for whole, part in zip(wide_rows, narrow_rows, strict=True):
        assert set(part.split()) <= set(whole.split()) and part.split()[:5] == whole.split()[:5]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("check --max-mae 1.2", 1),
        ("check --max-mae 1.2 --provider w", 0),
        ("check --threshold 19 --max-minors-passed 0.05 --provider v", 1),
        ("check --threshold 21 --max-minors-passed 0.1 --provider w", 0),
        ("check --threshold 25 --max-minors-passed 0.1 --provider w", 1),  # No estimate reaches 25.
        ("check --max-mae nan", 2),
        ("check --threshold 25", 2),
        ("accuracy --provider x", 2),
        ("accuracy --by nothing", 2),
        ("accuracy --ages young", 2),
        ("import t.csv", 2),
        ("run", 2),
        ("stress", 2),
    ],
)
def test_exit_codes(filled, arguments, code):
    assert filled.command(*arguments.split()).exit_code == code


def test_a_closed_pipe_is_no_error(filled, program):
    process = subprocess.Popen(
        [program, "photos", "--format", "json", "--db", filled.db], stdout=-1, stderr=-1
    )
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_help_loads_no_numeric_cloud_or_textual_package():
    command = [sys.executable, "-X", "importtime", "-m", "ageaudit.tui.commands.main", "run", "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "click" in loaded
    assert not loaded & {
        "numpy",
        "pandas",
        "scipy",
        "cv2",
        "dlib",
        "PIL",
        "boto3",
        "azure",
        "textual",
        "rich",
    }


@pytest.mark.parametrize(
    "command",
    ["accuracy --by age", "gate", "status", "compare v w", "photos", "table gaps --by label.hat"],
)
def test_papers_get_the_columns_that_a_person_sees(filled, command):
    markdown, latex = (
        filled.command(*command.split(), "--format", form).stdout for form in ("markdown", "latex")
    )
    rows = len(filled.rows(*command.split()))
    assert len(markdown.splitlines()) == rows + 2 and latex.count("\\\\\n") == rows + 1
    assert "sha256" not in markdown.lower() and "mae_low" not in markdown


def test_table_iii_is_a_matrix(filled):
    cells = filled.rows("correlations", "--provider", "v")
    lines = filled.command(
        "correlations", "--provider", "v", "--all", "--format", "markdown"
    ).stdout.splitlines()
    lines = lines[next(at for at, line in enumerate(lines) if "| Age" in line and "| 16 |" in line) :]
    header, hat = (next(line for line in lines if name in line).split("|") for name in ("| Age", "Hat"))
    at_16 = next(cell["r"] for cell in cells if cell["attribute"] == "label.hat" and cell["age"] == 16)
    assert float(hat[header.index(" 16 ")].strip("*? ")) == pytest.approx(at_16, abs=0.005)
