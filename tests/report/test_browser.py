"""The report in a real browser."""

import os
import re
import shutil
import subprocess

import pytest

from tests.report.studies import criteria_file, gate_study
from tests.support.pages import FORMULA, MARKUP, Page

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --enable-logging=stderr"
)


@pytest.fixture
def browse(tmp_path):
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("there is no `chromium` on PATH")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []

    def run(page, action):
        profile = f"--user-data-dir={tmp_path / 'profile'}"
        command = [chromium, *FLAGS.split(), *as_root, profile, action, page.as_uri()]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)

    return run


def test_a_label_holding_html_stays_text_and_nothing_tries_to_load(browse, named_report):
    opened = browse(named_report, "--dump-dom")
    dom = Page(opened.stdout)
    assert {MARKUP, FORMULA} <= {row[0] for row in dom.rows}
    assert not dom.named("img", "script")
    assert len(dom.named("figure")) >= 6
    assert "Content Security Policy" not in opened.stderr


def test_the_policy_would_stop_a_script_that_got_in(browse, report, tmp_path):
    tampered = tmp_path / "tampered.html"
    tampered.write_text(
        report.read_text().replace("<body>", "<body><script>document.write(7 * 99999)</script>")
    )
    opened = browse(tampered, "--dump-dom")
    assert str(7 * 99999) not in Page(opened.stdout).text
    assert "Content Security Policy" in opened.stderr


def test_it_prints(browse, report, tmp_path):
    browse(report, f"--print-to-pdf={tmp_path / 'report.pdf'}")
    assert 8 <= (tmp_path / "report.pdf").read_bytes().count(b"/Type /Page\n") <= 20


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_the_first_page_is_one_sheet_however_much_there_is_to_say(browse, first_pages, tmp_path, paper):
    """Each first page starts a sheet of one file, so any that ran over would add a sheet."""
    head = first_pages[0].partition("</style>")[0]
    fronts = "".join(re.search("<header.*</header>", html, re.DOTALL)[0] for html in first_pages)
    page = tmp_path / "fronts.html"
    page.write_text(f"{head} @page {{ size: {paper}; }}</style></head><body>{fronts}</body></html>")
    browse(page, f"--print-to-pdf={tmp_path / 'fronts.pdf'}")
    assert (tmp_path / "fronts.pdf").read_bytes().count(b"/Type /Page\n") == len(first_pages)


@pytest.fixture(scope="module")
def first_pages(tmp_path_factory):
    home = tmp_path_factory.mktemp("fronts")
    names = [f"The Very Wide Model With Many Words and Mark {number}" for number in range(9)]
    study = gate_study(home, size=400, more_estimates=names)
    essay = "WWW Wide words, at the length of an essay. " * 40
    wordy = dict.fromkeys(("lab", "client", "product", "signatory", *(f"k{n}" for n in range(12))), essay)
    many = "".join(
        f'[[limit]]\nmetric = "mae"\nmax = {1 + n / 4}\nby = ["label.sex"]\nname = "{essay[:90]}"\n'
        for n in range(14)
    )
    requests = [
        {"provider": "model"},
        {"provider": "model", "criteria": criteria_file(home / "a.toml", about={"lab": "Example Lab"})},
        {"provider": "model", "criteria": criteria_file(home / "b.toml", many)},
        {
            "provider": "model",
            "criteria": criteria_file(home / "c.toml", many, dict.fromkeys(wordy, "顔" * 300)),
        },
        {"provider": names[:2], "criteria": criteria_file(home / "d.toml", many)},
        {"provider": [*names, "yes"], "criteria": criteria_file(home / "e.toml", about=wordy)},
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ageaudit.engine.report.page.SECTIONS", {})
        return [study.report(home / "r.html", annex=False, **one).read_text() for one in requests]
