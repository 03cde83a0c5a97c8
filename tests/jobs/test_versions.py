"""Stored results never pass for those of another model or another set-up."""

import pytest

from ageaudit.engine.errors import AuditError
from tests.support.lab import counts, jpeg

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


@pytest.mark.parametrize(
    ("before", "now", "is_new"),
    [
        ("dict(decision=True, over=18)", "dict(decision=False, over=18)", True),
        ("dict(decision=True, over=18)", "dict(decision=True, over=21)", True),
        ("dict(decision=True, over=18)", "dict(score=1, over=18)", True),
        ("dict(decision=False, over=18)", "None", True),
        ("dict(score=0.5, over=18)", "dict(score=0.5005, over=18)", True),
        ("dict(score=0.5, over=18)", "dict(score=0.5000001, over=18)", False),
        ("dict(low=4, high=8)", "dict(low=3, high=9)", True),
        ("dict(low=4, high=8)", "dict(low=4, high=8)", False),
    ],
)
def test_the_recheck_compares_every_kind_of_answer(lab, in_process, monkeypatch, before, now, is_new):
    lab.draw(2)
    spec = lab.model("return eval(os.environ['service_says'])")
    for reply in (before, now):
        monkeypatch.setenv("service_says", reply)
        status = lab.run(spec)
    assert ("guess@1" in set(status["stage"])) == is_new


def test_changed_source_starts_a_new_version_and_analysing_never_imports_it(lab):
    lab.draw(2)
    lab.run(lab.model())
    lab.run(lab.model("print('edited')"), keep_answers=True)
    assert lab.calls == 4
    assert {"guess.estimate", "guess@1.estimate"} <= set(lab.study.photos())

    lab.model(source="open(__file__ + '.imported', 'w')")
    for command in ("status", "photos", "accuracy", "findings", "gate"):
        assert lab.command(command).exit_code == 0
    assert "model.py changed" in lab.command("check").stdout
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


def test_a_model_that_found_no_face_anywhere_is_asked_again_once_retrained(lab):
    lab.draw(3)
    lab.run(lab.model("if not (HERE / 'weights').exists(): return None"))
    (lab.home / "weights").touch()
    assert counts(lab.run(), "guess") == {"ok": 3}


def test_two_models_keep_their_own_helper_modules(lab):
    lab.draw(2)
    for name, age in {"old": 10, "new": 30}.items():
        (lab.home / name / "parts").mkdir(parents=True)
        (lab.home / name / "net.py").write_text(f"AGE = {age}")
        (lab.home / name / "parts" / "late.py").write_text(f"MORE = {age / 10}")
        source = (
            "import net\ndef guess(image, box):\n    import parts.late\n    return net.AGE + parts.late.MORE"
        )
        (lab.home / name / "model.py").write_text(source)
    lab.run(*(f"{name}=py:{lab.home / name / 'model.py'}:guess" for name in ("old", "new")))
    assert lab.study.photos()[["old.estimate", "new.estimate"]].to_numpy().tolist() == [[11, 33]] * 2


def test_a_retired_provider_is_no_longer_asked_or_checked(lab):
    lab.draw(1)
    lab.run(lab.model())
    assert lab.command("providers", "--retire", "guess").exit_code == 0
    (lab.photos / "009A05.JPG").write_bytes(jpeg(9))
    assert counts(lab.run(), "guess@1") == {"ok": 1, "not_asked": 1}
    assert [(row["name"], row["current"]) for row in lab.rows("providers")] == [("guess@1", False)]
    assert lab.calls == 1


def test_a_setting_that_moves_no_rechecked_photo_still_starts_a_version_and_fails_check(lab):
    lab.draw(2)
    (lab.home / "settings.json").write_text('{"cap": 100}')
    (lab.home / "helper.py").write_text("AGE = 6")
    source = (
        "import helper\nopen(helper.__file__[:-9] + 'settings.json').read()\nguess = lambda *_: helper.AGE"
    )
    lab.run(lab.model(source=source))
    for version, name in enumerate(["settings.json", "helper.py"], 1):
        assert lab.command("check").exit_code == 0
        with (lab.home / name).open("a") as file:
            file.write(" ")
        stale = lab.command("check")
        assert (stale.exit_code, f"{name} changed" in stale.stdout) == (1, True)
        assert f"guess@{version}" in set(lab.run()["stage"])


def test_an_error_names_the_line_of_the_users_code(lab):
    lab.draw(1)
    with pytest.raises(AuditError, match=r"JSONDecodeError.*\(model.py, line 3\)"):
        lab.run(lab.model(source="import json\ndef guess(image, box):\n    return json.loads('')"))
