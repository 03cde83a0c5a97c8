"""What the report says, what it keeps back, and how it is written."""

import base64
import io
import re

import pytest
from PIL import Image

from ageaudit.engine.errors import AuditError
from ageaudit.engine.report import page
from ageaudit.engine.report.page import ANNEX, SECTIONS, write_report
from tests.support.pages import FORMULA, MARKUP, Page


@pytest.fixture(scope="module")
def read(report):
    return Page(report.read_text())


def test_the_sections_come_in_order_and_minors_lead(read):
    titles = [*list(SECTIONS)[1:], ANNEX]  # With no criteria, there is no section on the verdict.
    places = [
        read.text.rindex(f"{mark} {title}") for mark, title in zip([*range(1, 11), "A"], titles, strict=True)
    ]
    assert places == sorted(places)
    assert read.text.index("Among minors, the average") < read.text.index("Among all ages, the average")


def test_the_headline_figures_are_those_of_the_photos(study, read):
    photos = study.photos().dropna(subset="guess.estimate")
    minors = photos[photos["age"] < 18]
    error = (minors["guess.estimate"] - minors["age"]).abs().mean()
    assert f"Average error, minors {error:.1f} years" in read.text
    assert f"Minors passed as adults {(minors['guess.estimate'] >= 18).mean():.1%}" in read.text


def test_it_holds_the_papers_figures_and_every_dose(study, read):
    for part in ("Figures 1 and 6", "Figure 2", "Figures 5 and 7", "Table III", "Tables I and II"):
        assert part in read.text
    darkest = study.dose_response(ages="0-17").query("factor == 'darken'").iloc[-1]
    assert ["Darken", "4 stops", str(darkest["n"]), f"{darkest['shift']:+.2f}"] in [r[:4] for r in read.rows]


def test_every_photo_is_accounted_for_and_the_inputs_are_hashed(study, read):
    counted = [row[1:3] for row in read.rows]
    assert all([outcome, str(count)] in counted for _, outcome, count in study.status().to_numpy())
    record = study.provenance()
    assert record.photo_set in read.text
    assert record.providers[0].fingerprint["source"] in read.text
    assert "sample: 14" in read.text


def test_the_summary_tells_the_auditors_exclusions_from_unusable_photos(study, read):
    total = len(study.photos())
    summary = read.text[: read.text.rindex("2 Age gate")]
    assert f"The auditor chose to exclude 3 of the study's {total} photos" in summary
    # One file is damaged, and two are the same photo with different ages.
    assert f"3 of the study's {total} photos could not be used" in summary


def test_by_default_it_names_no_file_folder_or_subject_and_shows_no_photo(study, report, read):
    assert study.outcomes("guess", "failed")["reason"].str.contains("secret").any()
    assert not re.findall(".{0,60}secret.{0,30}", report.read_text(), re.IGNORECASE)
    assert re.search(r"guess\.match Reported by the provider \d+ level \d", read.text)
    assert 'where: label.sheet != "level 2"' in read.text
    assert "base64" not in report.read_text()
    assert "consent" not in read.text
    assert "The auditor made 3 exclusions." in read.text
    assert "level 3" in [row[0] for row in read.rows]


def test_measured_lightness_is_shown_with_its_ranges_and_never_as_skin_tone(study, read):
    lightness = study.cases("guess")["skin.lightness"]
    assert f"appears darkest (lightness {lightness.min():.3g} to " in read.text
    assert "Does skin tone matter?" not in read.text
    assert "apparent skin tone" not in read.text


def test_a_changed_model_file_is_reported_without_its_name(study, tmp_path):
    model = study.path.parent / "secret_model.py"
    source = model.read_text()
    model.write_text(f"{source}\nEDITED = True\n")
    try:
        html = write_report(study, tmp_path / "r.html").read_text()
    finally:
        model.write_text(source)
    assert "The provider's files changed after these answers were given" in Page(html).text
    assert "secret" not in html.lower()


def test_it_can_load_nothing(report, read):
    [policy] = [tag["content"] for tag in read.named("meta") if "http-equiv" in tag]
    assert policy.startswith("default-src 'none'; style-src 'unsafe-inline'; base-uri")
    assert not read.named("script", "link", "img", "image", "iframe")
    links = [value for _, tag in read.tags for key, value in tag.items() if key.endswith(("href", "src"))]
    assert all(link.startswith("#") for link in links + re.findall(r"url\((.)", report.read_text()))


def test_labels_stay_text(named_report):
    read = Page(named_report.read_text())
    assert {MARKUP, FORMULA} <= {row[0] for row in read.rows}


def test_file_names_when_asked(study, named_report):
    read = Page(named_report.read_text())
    assert study.outliers(ages="0-17")["file"][0] in read.text
    assert "see secret notes.docx" in read.text
    assert not read.named("img")


def test_photos_when_asked_are_faces_alone_and_still_unnamed(study, tmp_path):
    worst = study.photo(study.outliers(ages="0-17")["file"][0])
    html = write_report(study, tmp_path / "r.html", photos=True).read_text()
    first = Page(html).named("img")[0]["src"].removeprefix("data:image/jpeg;base64,")
    left, top, right, bottom = worst.box
    assert Image.open(io.BytesIO(base64.b64decode(first))).size == (right - left + 1, bottom - top + 1)
    assert "secret" not in html.lower()


def test_the_file_is_private_and_stands_alone(report):
    assert report.stat().st_mode & 0o777 == 0o600
    assert list(report.parent.iterdir()) == [report]


def test_an_interrupted_report_leaves_the_old_one(study, tmp_path, monkeypatch):
    def interrupted(audit):
        raise KeyboardInterrupt

    target = tmp_path / "r.html"
    target.write_text("earlier")
    monkeypatch.setitem(page.SECTIONS, "Summary", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_report(study, target)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("secret_photos/r.html", {}, "only ever read"),
        ("secret.db", {}, "part of this study"),
        ("r.pdf", {}, "web page"),
        ("nowhere/r.html", {}, "Cannot write"),
        ("r.html", {"ages": "90"}, "no photos"),
        ("r.html", {"provider": ["nobody"]}, "nobody"),
        ("r.html", {"legal_age": 0}, "legal age"),
    ],
)
def test_bad_requests_are_refused(study, name, options, words):
    with pytest.raises(AuditError, match=words):
        write_report(study, study.path.parent / name, **options)
