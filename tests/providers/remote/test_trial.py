"""`ageaudit providers --try`."""

import json

import pytest

from ageaudit.engine.errors import AuditError, ConsentNeeded
from ageaudit.engine.study import Study
from tests.support.lab import invoke, jpeg
from tests.support.servers import age_for
from tests.support.servers.photos import face

AGE = age_for(face(0))


def attempt(audit, *more, spec=None, photo="0.png"):
    return invoke(
        "providers", "--try", spec or audit.spec, audit.photos / photo, "--db", audit.study.path, *more
    )


def test_it_shows_the_reply_and_what_was_read_with_consent_and_writes_nothing(audit):
    before = sorted(audit.folder.rglob("*"))
    refused = attempt(audit)
    assert (refused.exit_code, audit.sent) == (ConsentNeeded.exit_code, 0)
    assert "1 photo would be sent" in refused.output

    done = attempt(audit, "--allow-upload")
    shown = " ".join(done.stdout.split())
    assert (done.exit_code, audit.sent) == (0, 1)
    assert f'"age": {AGE},' in shown and f"estimate {AGE} years" in shown and "vendor.liveness True" in shown
    assert sorted(audit.folder.rglob("*")) == before


def test_a_path_that_matches_nothing_shows_the_reply_and_fails(audit):
    audit.edit('"result.age"', '"age"')
    done = attempt(audit, "--allow-upload")
    assert done.exit_code == 3
    assert '"range"' in done.stdout and "Did you mean result.age?" in done.stderr


def test_the_cloud_providers_can_be_tried_and_give_json(audit, serve, name):
    server = serve(name)
    [row] = json.loads(attempt(audit, "--allow-upload", "--format", "json", spec=name).stdout)
    assert (row["outcome"], row["estimate"], len(server.arrivals)) == ("ok", AGE, 1)
    assert json.loads(row["reply"]) and row["seconds"] > 0


def test_a_studys_provider_is_known_by_its_name_and_the_study_is_left_alone(audit):
    audit.run()
    before = audit.study.path.read_bytes()
    assert f"{AGE} years" in attempt(audit, "--allow-upload", spec="vendor").stdout
    assert audit.study.path.read_bytes() == before


def test_a_file_that_is_no_photo_is_named_and_not_sent(audit):
    for photo in ("../labels.csv", "absent.png", "."):
        with pytest.raises(AuditError, match="cannot be read as a photo"):
            audit.try_one(photo)
    assert audit.sent == 0


def test_a_model_is_given_the_faces_box_in_a_worker_that_it_may_crash(tmp_path):
    (tmp_path / "face.jpg").write_bytes(jpeg(1))
    (tmp_path / "model.py").write_text(
        "import os\n"
        "def boxed(image, box): return {'age': 9, 'boxed': box is not None}\n"
        "def crash(image, box): os._exit(7)\n"
    )
    study = Study.open(tmp_path / "study.db")
    trial = study.try_provider(f"py:{tmp_path}/model.py:boxed", tmp_path / "face.jpg")
    assert (trial.estimate, trial.attributes, trial.reply) == (9, {"boxed": True}, None)
    assert "exit code 7" in study.try_provider(f"py:{tmp_path}/model.py:crash", tmp_path / "face.jpg").reason

    def by_height(image, box):
        return len(image) / 8

    assert study.try_provider(by_height, tmp_path / "face.jpg").estimate == 16
    assert not study.path.exists()
