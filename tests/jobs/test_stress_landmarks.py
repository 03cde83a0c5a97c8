"""Factors that are drawn on landmarks fit them once, and leave out the faces that have none."""

import pytest

from ageaudit.engine.errors import AuditError
from ageaudit.engine.jobs import dispatch, tasks
from ageaudit.engine.vision import landmarks
from tests.support.lab import InProcess, jpeg


@pytest.fixture
def lab(lab, monkeypatch):
    """Three ordinary faces aged 5 to 7, and one aged 9 that is too small for landmarks."""
    monkeypatch.setattr(dispatch, "Pool", InProcess)
    lab.draw(3)
    (lab.photos / "009A09.JPG").write_bytes(jpeg(9, size=40))
    lab.run(lab.model())
    return lab


def test_a_face_without_landmarks_is_neither_asked_about_nor_counted(lab):
    curves = lab.study.stress(factors=["glasses", "greyscale"], options=lab.options, watcher=lab.notes)
    dosed = curves[curves["dose"] > 0]
    assert dosed[["factor", "asked", "n", "lost"]].drop_duplicates().to_numpy().tolist() == [
        ["greyscale", 4, 4, 0],
        ["glasses", 3, 3, 0],
    ]
    assert (dosed["moved"] > 0).all()
    assert "Leaving 1 photo out of glasses" in lab.notes.text


def test_a_sample_with_no_face_to_draw_on_is_refused(lab):
    with pytest.raises(AuditError, match="too small or in profile"):
        lab.study.stress(factors="moustache", ages="9-9", options=lab.options)


@pytest.mark.parametrize(("factors", "fits"), [(["blur"], 0), (["glasses", "moustache"], 3)])
def test_landmarks_are_fitted_once_a_photo_and_only_if_needed(lab, monkeypatch, factors, fits):
    calls, fit = [], landmarks.landmarks_of
    monkeypatch.setattr(landmarks, "landmarks_of", lambda *given: calls.append(given) or fit(*given))
    tasks._landmarks.cache_clear()
    lab.study.stress(factors=factors, options=lab.options)
    assert len(calls) == fits
