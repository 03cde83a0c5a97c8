"""Providers that give a range, a decision or a score, what identifies a provider, and the figures."""

import re
from xml.etree import ElementTree

import pytest

from ageaudit.engine.errors import AuditError
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.records import StoredStep
from ageaudit.engine.report import drawing, providers
from ageaudit.engine.report.audit import audit_of
from ageaudit.engine.report.figures import FIGURES
from ageaudit.engine.study import Study
from ageaudit.engine.tables.response_times import time_taken
from tests.report.studies import gate_study, gate_table
from tests.support.lab import invoke
from tests.support.pages import FORMULA, Page
from tests.support.servers.photos import labelled_folder
from tests.support.servers.vendor import KEY, Vendor

SIZE = 800
PHOTOS = gate_table(SIZE)


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    return gate_study(tmp_path_factory.mktemp("answers"), SIZE)


@pytest.mark.parametrize(("provider", "threshold"), [("band", 25), ("yes", None), ("score", 0.25)])
def test_each_kind_of_answer_gives_the_rates_of_a_plain_count(gate, tmp_path, provider, threshold):
    text = Page(gate.report(tmp_path / "r.html", provider=provider, threshold=threshold).read_text()).text
    minor = PHOTOS["age"] < 18
    assert f"Minors passed as adults {PHOTOS['yes'][minor].mean():.1%}" in text
    assert f"Adults challenged {1 - PHOTOS['yes'][~minor].mean():.1%}" in text
    assert "passing varies with sex" in text and not re.search(r"\b(nan|inf|None(?! of))\b", text)
    if provider == "band":
        assert "Range holds" in text and "Estimate against true age" in text
    else:
        assert re.search(
            f"Accuracy “{provider}” gives only a .*?, and no age, so it has no error in years", text
        )
        assert "so it has no correlations" in text and "Average error" not in text


def test_all_kinds_share_one_report(gate, tmp_path):
    read = Page(gate.report(tmp_path / "r.html", annex=False).read_text())
    assert {row[0] for row in read.rows[1:5]} == {"model", "band", "yes", "score"}
    assert "this score was chosen" in read.text and "Response times" not in read.text


def test_the_plot_has_a_mark_for_every_pair_of_age_and_estimate_and_colours_the_minors_passed(gate):
    counts = gate.table("estimates", provider="model").rows.set_index(["group", "estimate"])["n"]
    assert counts.to_dict() == PHOTOS.groupby(["age", "model"]).size().to_dict()
    audit = audit_of(gate, provider="model", threshold=25)
    [axes] = FIGURES["estimate_against_age"](audit, audit.everyone).axes
    marks = {}
    for line in axes.lines:
        if line.get_linestyle() == "None":
            marks |= dict.fromkeys(map(tuple, line.get_xydata()), line.get_color())
    assert marks.keys() == set(counts.index)
    passed = {(age, estimate) for age, estimate in marks if age < 18 and estimate >= 25}
    assert passed and passed == {place for place, colour in marks.items() if colour == drawing.ORANGE}


@pytest.mark.parametrize("name", FIGURES)
def test_every_figure_can_be_written_by_name(study, gate, name, tmp_path):
    assert study.figure(name, tmp_path / "f.pdf").read_bytes().startswith(b"%PDF")
    if name in ("rates_by_age", "leading_effects"):
        assert gate.figure(name, tmp_path / "f.png", provider="yes").read_bytes().startswith(b"\x89PNG")
    else:
        with pytest.raises(AuditError, match="gives no ages"):
            gate.figure(name, tmp_path / "f.png", provider="yes")
        assert [file.name for file in tmp_path.iterdir()] == ["f.pdf"]


def test_the_figure_command_lists_refuses_and_keeps_names_as_text(tmp_path):
    db, file = gate_study(tmp_path, 80, [FORMULA]).path, tmp_path / "f.svg"
    assert all(name in invoke("figure", "--db", db).stdout for name in FIGURES)
    for wrong in (["tradeoff"], ["tradeof", file], ["tradeoff", tmp_path / "f.gif"]):
        assert invoke("figure", *wrong, "--db", db).exit_code == 2
    chosen = ("--provider", "model", "--provider", FORMULA, "--threshold", 21)
    assert invoke("figure", "estimate_against_age", file, *chosen, "--db", db).exit_code == 0
    assert {FORMULA, "Threshold 21"} <= set(ElementTree.parse(file).getroot().itertext())


def test_a_web_service_is_named_with_its_version_and_times_and_never_its_key(tmp_path, monkeypatch):
    study, photos = Study.open(tmp_path / "study.db"), tmp_path / "photos"
    with Vendor() as server:
        monkeypatch.setenv("VENDOR_KEY", KEY)
        spec, file = server.spec(tmp_path, gives="decision"), tmp_path / "vendor.toml"
        file.write_text(
            f'version = "2.1"\n{file.read_text()}'.replace("/v1/age", "/v1/age?key=${VENDOR_KEY}")
        )
        options = JobOptions(allow_upload=True, workers=1)
        study.run(photos, labels=labelled_folder(photos, 20), providers=spec, options=options)
        study.stress(factors=["darken"], sample=5, options=options)
    times = study.table("response_times").rows.iloc[0]
    for file_names in (False, True):
        html = study.report(tmp_path / "r.html", file_names=file_names).read_text()
        assert "The provider “vendor” (a web service at 127.0.0.1, version 2.1)" in html
        assert study.provenance().providers[0].fingerprint["request"] in html
        assert ["20", time_taken(times["median"]), time_taken(times["p95"])] in [
            row[:3] for row in Page(html).rows
        ]
        assert "0123456789abcd" not in html and "Decisions changed" in html
        assert ("vendor.toml" in html) == file_names


def test_a_hub_model_is_named_with_its_revision_and_a_folder_is_not_named():
    def described(spec, **fingerprint):
        return providers.in_brief(
            StoredStep(1, "provider", "m", spec, True, {"version": "1", **fingerprint}, "")
        )

    assert described("hf:lab/ages", revision=f"lab/ages@{'ab' * 20}") == (
        "a Hugging Face model, lab/ages, revision abababababab"
    )
    assert described("hf:/home/canary/ages") == "a Hugging Face model"
