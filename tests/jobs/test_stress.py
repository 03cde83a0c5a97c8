"""Stress experiments from end to end, on drawn faces and providers whose response is known."""

import pandas as pd
import pytest

from ageaudit.engine.demo.cohort import write_cohort
from ageaudit.engine.errors import AuditError
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.study import Study
from ageaudit.engine.vision.factors import FACTORS, doses

OPTIONS = JobOptions(workers=1, keep_answers=True)
SAMPLE = 12
PROVIDERS = """
from pathlib import Path

def blind(image, box):
    with Path(__file__).with_name("calls").open("a") as calls:
        calls.write(".")
    return 12

def brightness(image, box):
    return image.mean() / 10

def boxed(image, box):
    return None if image.max() < 100 else sum(box) / 20
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("stress")


@pytest.fixture(scope="module")
def study(home):
    labels = write_cohort(home / "photos", subjects=SAMPLE)
    (home / "models.py").write_text(PROVIDERS)
    providers = [f"py:{home / 'models.py'}:{name}" for name in ("blind", "brightness", "boxed")]
    study = Study.open(home / "study.db")
    study.run(labels.parent, labels=labels, providers=providers, options=OPTIONS)
    return study


@pytest.fixture(scope="module")
def before(study, home):
    return study.status(), study.photos(), study.accuracy(), set(home.rglob("*"))


@pytest.fixture(scope="module")
def curves(study, before):
    return study.stress(sample=SAMPLE, options=OPTIONS).set_index(["provider", "factor"]).sort_index()


def test_a_provider_that_ignores_the_image_shifts_by_exactly_zero(study, curves):
    blind = curves.loc["blind"]
    assert len(blind) == sum(len(factor.doses) + 1 for factor in FACTORS.values())
    assert (blind["n"] == SAMPLE).all()
    assert (blind[["shift", "low", "high", "moved", "error_change", "lost", "crossed"]] == 0).all(axis=None)
    borne = study.tolerance(provider="blind")
    assert borne["tolerated"].tolist() == [factor.doses[-1] for factor in FACTORS.values()]


def test_a_provider_that_reads_brightness_follows_the_light_and_hardly_the_noise(curves):
    dosed = curves[curves["dose"] > 0].loc["brightness"]
    darker, brighter = dosed.loc["darken"], dosed.loc["brighten"]
    assert (darker["high"] < -1).all() and darker["shift"].is_monotonic_decreasing
    assert (brighter["low"] > 1).all() and brighter["shift"].is_monotonic_increasing
    assert (dosed.loc["noise", "moved"] < 0.25).all()


def test_the_first_box_is_carried_through_and_lost_faces_are_counted(curves):
    boxed = curves.loc["boxed"]
    assert (boxed["moved"].dropna() == 0).all()
    assert (boxed["drift"] == 0).all()
    assert boxed.loc["darken", "lost"].iloc[[0, -1]].tolist() == [0, SAMPLE]


def test_degraded_photos_reach_neither_the_disk_nor_the_other_tables(study, home, before, curves):
    *tables, files = before
    for old, new in zip(tables, (study.status(), study.photos(), study.accuracy()), strict=True):
        pd.testing.assert_frame_equal(old, new)
    assert set(home.rglob("*")) == files


def test_a_larger_sample_asks_only_about_the_new_photos(study, home, curves):
    calls = (home / "calls").stat().st_size
    larger = study.stress(provider="blind", factors="greyscale", sample=SAMPLE + 3, options=OPTIONS)
    assert (home / "calls").stat().st_size - calls == 3 * len(doses(["greyscale"]))
    assert larger["n"].tolist() == [SAMPLE + 3] * 3


@pytest.mark.parametrize(("options", "words"), [({"factors": "smudge"}, "no factor"), ({"sample": 0}, "0")])
def test_bad_requests_are_refused(study, options, words):
    with pytest.raises(AuditError, match=words):
        study.stress(**options, options=OPTIONS)
