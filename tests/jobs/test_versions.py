"""Stored results never pass for those of another model or another set-up."""

import pytest

from ageaudit.engine.errors import AuditError
from tests.support.lab import counts

WEIGHTED = """
from pathlib import Path
BIAS = float(Path(__file__).with_name("weights").read_text())
def guess(image, box):
    return BIAS + image.mean() / 100
"""


def test_a_retrained_model_starts_a_new_version(lab):
    lab.draw(8)
    (lab.home / "weights").write_text("5")
    spec = lab.model(source=WEIGHTED)
    lab.run(spec)
    assert set(lab.run(spec)["stage"]) == {"ingest", "measure", "guess"}

    (lab.home / "weights").write_text("7")
    assert "guess@1" not in set(lab.run(keep_answers=True)["stage"])
    status = lab.run()

    assert counts(status, "guess") == counts(status, "guess@1") == {"ok": 8}
    assert lab.study.providers() == ["guess"]
    both = lab.study.compare("guess", "guess@1").iloc[0]
    assert both["bias_a"] - both["bias_b"] == pytest.approx(2)
    assert "stay as `guess@1`" in lab.notes.text


def test_changed_source_starts_a_new_version_and_analysing_never_imports_it(lab):
    lab.draw(2)
    lab.run(lab.model())
    lab.run(lab.model("print('edited')"), keep_answers=True)
    assert lab.calls == 4
    assert {"guess.estimate", "guess@1.estimate"} <= set(lab.study.photos())

    lab.model(source="open(__file__ + '.imported', 'w')")
    for command in ("status", "photos", "accuracy", "findings", "gate", "check"):
        assert lab.command(command).exit_code == 0
    assert not (lab.home / "model.py.imported").exists()


def test_a_model_that_cannot_load_is_refused_and_not_stored(lab):
    lab.draw(1)
    with pytest.raises(AuditError, match="No module named 'torchless'"):
        lab.run(lab.model(source="import torchless"))
    assert lab.study.specs() == {}


def test_set_ups_are_never_mixed(lab, models):
    lab.draw(2)
    (none := lab.home / "none").mkdir()
    lab.run(lab.model(), models=none)
    photo = lab.study.photo("001A05.JPG")
    assert "face.yaw" not in photo.attributes
    assert "landmark" in photo.missing["face.yaw"]

    status = lab.run(models=models)
    assert lab.study.photos()["face.yaw"].notna().all()
    assert counts(status, "guess@1") == {"ok": 2}
    assert "another detector" in lab.notes.text

    with pytest.raises(AuditError, match="--remeasure"):
        lab.run()
    assert "guess@2" not in set(lab.run(remeasure=True)["stage"])
    assert "face.yaw" not in lab.study.photos()
