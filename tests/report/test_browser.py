"""The report in a real browser."""

import os
import shutil
import subprocess

import pytest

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
    assert 5 <= (tmp_path / "report.pdf").read_bytes().count(b"/Type /Page\n") <= 15
