"""The manual is true: its reference is current, its links lead somewhere, and its examples run."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from ageaudit.engine.study import Study
from ageaudit.tui.commands.main import main
from tests import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNABLE = ["tutorial.md", "api.md", "study-file.md", "certification.md", "release-gate.md", "providers.md"]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def test_the_command_reference_is_current():
    assert reference.PAGE.read_text() == reference.page(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]


def test_every_command_shown_is_one_that_parses():
    shown = [
        line
        for page in PAGES
        for _, text in blocks(page)
        for line in re.findall(
            r"^(?:\$ )?(?:\.venv/bin/)?ageaudit ([a-z].*)", text.replace("\\\n", ""), re.MULTILINE
        )
    ]
    assert len(shown) > 30
    for line in shown:
        name, *arguments = shlex.split(re.split(r" > | \|\| ", line)[0], comments=True)
        main.commands[name].make_context(name, arguments, click.Context(main))


def test_the_examples_run_on_the_demo(tmp_path, program):
    environment = os.environ | {
        "PATH": f"{Path(program).parent}{os.pathsep}{os.environ['PATH']}",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    printed = ""
    for name in RUNNABLE:
        for language, text in blocks(ROOT / "docs" / name):
            if file := re.match(r"# (\w+\.(?:py|toml))\n", text):
                (tmp_path / file[1]).write_text(text)
                continue
            runner = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}[language]
            done = subprocess.run(
                [*runner, text], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{name}:\n{text}\n{done.stderr}"
            printed += done.stdout

    assert "This study is synthetic" in printed
    study = Study.open(tmp_path / "study.db")
    found = study.findings(provider="clean").query("verdict == 'found'")["attribute"]
    assert {"label.glasses", "face.blur", "face.noise"} <= set(found)
    assert study.compare("clean", "varied")["low"].min() > 0
