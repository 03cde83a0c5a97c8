"""`run --appearance` and the `reference` provider share one pass of the model, and never repeat it."""

import shutil
from pathlib import Path

import pytest
from PIL import Image

from ageaudit import Study
from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.steps.measures.appearance import Appearance
from ageaudit.engine.steps.measures.detect import Detect
from ageaudit.engine.vision.appearance import encoder, files
from ageaudit.engine.vision.factors import FACTORS
from tests.support.lab import counts, jpeg
from tests.support.triage import painted

GLASSES = "appearance.glasses"


def test_adding_appearance_redoes_nothing_else_and_is_remembered(lab, model, monkeypatch):
    first, *_ = lab.draw(4)
    assert "--appearance" in lab.command("run", lab.photos, "--provider", lab.model()).stdout
    before = lab.study.photo(first)
    assert GLASSES not in before.attributes and not model.vectors

    with monkeypatch.context() as patch:
        patch.delattr(Detect, "run")
        assert "--appearance" not in lab.command("run", "--appearance", "--keep-answers").stdout
    after = lab.study.photo(first)
    assert (len(model.vectors), lab.calls) == (4, 4)
    assert before.attributes.items() < after.attributes.items()
    assert {one.name for one in Appearance.attributes} <= {*after.attributes, *after.missing}

    (lab.photos / "009A09.JPG").write_bytes(jpeg(99))
    lab.run()
    assert GLASSES in lab.study.photo("009A09.JPG").attributes
    assert len(model.vectors) == 5


@pytest.mark.parametrize("first", [["--appearance"], ["--provider", "reference"], []])
def test_reference_and_appearance_share_one_pass_in_either_order(lab, model, first):
    name, *_ = lab.draw(3)
    lab.command("run", lab.photos, *first)
    assert (GLASSES in lab.study.photo(name).attributes) == (first == ["--appearance"])
    lab.command("run", "--appearance", "--provider", "reference")
    assert len(model.vectors) == 3
    assert counts(lab.study.status(), "reference") == {"ok": 3}


def test_a_described_flag_adds_no_pass(seen, model):
    seen.study.describe("food", "with food around the mouth")
    (seen.photos / "099A09.JPG").write_bytes(jpeg(99))
    seen.command("run", "--appearance", "--provider", "reference")
    photo = seen.study.photo("099A09.JPG")
    assert {GLASSES, "appearance.food"} <= {*photo.attributes}
    assert counts(seen.study.status(), "reference") == {"ok": 25}
    assert len(model.vectors) == 25


@pytest.mark.parametrize("has_vectors", [True, False])
def test_a_stress_run_embeds_nothing_twice(seen, model, has_vectors):
    seen.run("second=reference")
    if not has_vectors:
        seen.study.drop_vectors()
    for _ in range(2):
        curves = seen.study.stress(factors=["noise", "noise"], sample=6, options=seen.options)
    degraded, controls = 6 * len(FACTORS["noise"].doses), 0 if has_vectors else 6
    assert len(model.vectors) == 24 + degraded + controls
    assert len(set(model.vectors)) == 24 + degraded
    assert {"reference", "second"} <= set(curves["provider"])


def test_the_control_of_a_large_jpeg_is_embedded_from_its_pixels_as_its_doses_are(lab, model):
    Image.fromarray(portrait(12, 0, size=1400, tone=0.3)).save(lab.photos / "001A12.JPG")
    lab.run("reference")
    lab.study.stress(factors="noise", options=lab.options)
    assert len(model.vectors) == len(set(model.vectors)) == 2 + len(FACTORS["noise"].doses)


def test_triage_embeds_each_face_once(lab, model):
    for number in range(3):
        (lab.photos / f"{number}.png").write_bytes(painted(10, 20, seed=2 * number))
    for _ in range(2):
        done = lab.command("triage", lab.photos, "--provider", "reference")
        assert done.exit_code == 0, done.stderr
    assert len(model.vectors) == len(set(model.vectors)) == 6


def test_under_stress_reference_sees_the_degraded_photo(seen, model):
    before, vectors = seen.study.accuracy(), set(model.vectors)
    curves = seen.study.stress(provider="reference", factors="noise", sample=6, options=seen.options)
    assert len(set(model.vectors) - vectors) >= 6 * 4
    assert (curves.query("dose > 0")["moved"] > 0).all()
    assert seen.study.accuracy().equals(before)
    assert seen.study.drop_vectors() == 24


def test_another_kind_of_processor_measures_again_and_keeps_the_earlier_estimates(seen, model, monkeypatch):
    monkeypatch.setattr(encoder, "variant", lambda: "another")
    seen.run("reference")
    assert len(model.vectors) == 48
    assert {"reference", "reference@1"} <= set(seen.study.versions()["name"])


@pytest.mark.parametrize("wanted", [["--appearance"], ["--provider", "reference"]])
@pytest.mark.parametrize(
    ("installed", "advice"), [(False, "[appearance]"), (True, "models fetch appearance")]
)
def test_without_the_extra_or_the_model_no_study_is_left(lab, monkeypatch, wanted, installed, advice):
    monkeypatch.setattr(files, "is_installed", lambda: installed)
    lab.draw(1)
    done = lab.command("run", lab.photos, *wanted, "--models", lab.models)
    assert (done.exit_code, advice in done.stderr) == (2, True)
    assert not list(lab.home.glob("study.db*"))


def test_a_study_in_format_1_gains_near_copies_and_appearance(lab, model, models):
    project = lab.home / "project"
    shutil.unpack_archive(Path(__file__).parents[1] / "db" / "format_1.zip", project)
    [original] = project.rglob("0.jpg")
    original.with_name("copy.jpg").write_bytes(original.read_bytes() + b"\0")
    for path in models.glob("*.dat"):
        (lab.models / path.name).symlink_to(path)
    study = Study.open(project / "study.db")
    assert "Looking for near-copies" in " ".join(map(str, study.table("review").notes))

    study.run(appearance=True, providers="reference", options=lab.options)
    assert GLASSES in study.photo("0.jpg").attributes
    assert ["0.jpg", "copy.jpg"] in study.review("near_copy")[["file", "other"]].to_numpy().tolist()
    assert "Looking for near-copies" not in " ".join(map(str, study.table("review").notes))
