"""The manual's page on vendors, followed from top to bottom against the loopback vendor."""

import os
import subprocess
from pathlib import Path

from ageaudit.engine.steps.remote.vendor.file import LAYOUT
from ageaudit.engine.study import Study
from tests.support.lab import jpeg
from tests.support.servers import Vendor, age_for
from tests.support.servers.photos import face, labelled_folder
from tests.test_docs import ROOT, blocks

PAGE = ROOT / "docs" / "vendor.md"


def test_its_examples_lead_to_a_report(tmp_path, program):
    labelled_folder(tmp_path / "photos", 8)
    (tmp_path / "face.jpg").write_bytes(jpeg(1))
    [file] = [text for language, text in blocks(PAGE) if language == "toml"]
    script = "".join(text for language, text in blocks(PAGE) if language == "sh")
    with Vendor() as server:
        (tmp_path / "acme.toml").write_text(file.replace("https://vendor.example", server.url))
        done = subprocess.run(
            ["bash", "-euc", script],
            input=f"{server.key}\n",
            cwd=tmp_path,
            env=os.environ | {"PATH": f"{Path(program).parent}{os.pathsep}{os.environ['PATH']}"},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr
    assert "acme.liveness" in done.stdout
    assert len(server.arrivals) == 9
    photos = Study.open(tmp_path / "study.db").photos().sort_values("file")
    assert photos["acme.estimate"].tolist() == [age_for(face(number)) for number in range(8)]
    assert "acme" in (tmp_path / "report.html").read_text()


def test_it_names_every_setting():
    text = PAGE.read_text()
    for key in {key for keys in LAYOUT.values() for key in keys}:
        assert any(form in text for form in (f"`{key}`", f"{key} = ", f"{key}]")), key
