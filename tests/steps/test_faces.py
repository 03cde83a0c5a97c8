"""Every face is stored, and a label's box says which one a case means."""

import io
import json
import sqlite3
from contextlib import closing

import pytest
from PIL import Image

from ageaudit import ConsentNeeded
from ageaudit.engine.demo.drawing import portrait
from tests.support.lab import counts
from tests.support.servers import Rekognition

pytestmark = pytest.mark.usefixtures("in_process", "models")

WHERE = "guess = lambda image, box: (box[0] + box[2]) / 20 if box else None"
"""A model that gives the middle of its box, in tens of pixels, as the age."""
LARGE, SMALL = "60,60,260,280", "420,110,500,210"
HEADER = "file,age,x_min,y_min,x_max,y_max"


@pytest.fixture
def lab(lab):
    pair = Image.new("RGB", (560, 320), "grey")
    pair.paste(Image.fromarray(portrait(30, 1, size=320)), (0, 0))
    pair.paste(Image.fromarray(portrait(9, 2, size=140)), (390, 85))
    pair.save(lab.photos / "pair.png")
    return lab


def estimates(lab, provider="guess"):
    return lab.study.photos()[f"{provider}.estimate"].tolist()


def test_without_a_box_the_largest_face_is_meant_and_every_face_is_stored(lab):
    lab.run(lab.model(source=WHERE), labels=lab.table("ages.csv", "file,age", "pair.png,30"))
    photo = lab.study.photo("pair.png")
    assert estimates(lab) == [pytest.approx(16, abs=1)]
    assert (photo.attributes["image.faces"], len(photo.faces), photo.faces[0]) == (2, 2, photo.box)


def test_a_labels_box_chooses_the_smaller_face(lab):
    lab.run(lab.model(source=WHERE), labels=lab.table("ages.csv", HEADER, f"pair.png,9,{SMALL}"))
    assert estimates(lab) == [pytest.approx(46, abs=1)]
    assert lab.study.photo("pair.png").attributes["face.size"] < 100


def test_several_rows_for_one_photo_are_several_cases(lab):
    labels = lab.table("ages.csv", HEADER, f"pair.png,9,{SMALL}", f"pair.png,30,{LARGE}")
    assert counts(lab.run(lab.model(source=WHERE), labels=labels), "guess") == {"ok": 2}
    cases = lab.study.cases("guess").set_index("box")
    assert cases["age"].to_dict() == {SMALL: 9, LARGE: 30}
    assert cases["estimate"].to_dict() == {SMALL: pytest.approx(46, abs=1), LARGE: pytest.approx(16, abs=1)}
    assert lab.study.photo("pair.png", box=LARGE).age_low == 30
    stressed = lab.study.stress(factors="greyscale", options=lab.options)
    assert (stressed["n"].tolist(), stressed["drift"].max()) == ([2, 2, 2], 0)
    lab.study.exclude("pair.png", reason="consent withdrawn")
    assert counts(lab.study.status(), "ingest") == {"excluded": 2}


def test_a_box_with_no_face_in_it_never_falls_back_on_another_person(lab):
    lab.run(lab.model(source=WHERE), labels=lab.table("ages.csv", HEADER, "pair.png,9,330,10,380,60"))
    assert (lab.study.photo("pair.png").measure_outcome, estimates(lab)) == ("no_face", [35.5])


def test_a_box_from_the_uncropped_original_is_ignored(lab):
    Image.fromarray(portrait(9, 2, size=140)).save(lab.photos / "pair.png")
    lab.run(lab.model(source=WHERE), labels=lab.table("ages.csv", HEADER, f"pair.png,9,{SMALL}"))
    assert estimates(lab) == [pytest.approx(7, abs=1)]


def test_a_vendors_boxes_are_matched_to_the_labels_by_overlap(lab):
    lab.run(labels=lab.table("ages.csv", HEADER, f"pair.png,9,{SMALL}", f"pair.png,30,{LARGE}"))
    vendor = lab.table(
        "v.csv", HEADER.replace("age", "v"), "pair.png,33,80,90,250,270", "pair.png,12,425,120,505,200"
    )
    lab.study.import_table(vendor, estimates="v")
    assert lab.study.cases("v")[["age", "estimate"]].to_numpy().tolist() == [[9, 12], [30, 33]]


def aws_face(left, top, width, height, age):
    place = {"Left": left / 560, "Top": top / 320, "Width": width / 560, "Height": height / 320}
    return {"BoundingBox": place, "AgeRange": {"Low": age, "High": age}}


BOTH_FACES = {"FaceDetails": [aws_face(70, 50, 180, 230, 33), aws_face(425, 105, 75, 100, 12)]}


@pytest.fixture
def aws(monkeypatch):
    with Rekognition() as server:
        server.faces = lambda *_: BOTH_FACES
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


def test_a_service_is_asked_once_for_an_image_however_many_faces_are_labelled(lab, aws):
    labels = lab.table("ages.csv", HEADER, f"pair.png,9,{SMALL}", f"pair.png,30,{LARGE}")
    with pytest.raises(ConsentNeeded, match=r"^1 photo would be sent"):
        lab.run("aws", labels=labels)
    lab.run("aws", labels=labels, allow_upload=True)
    assert estimates(lab, "aws") == [12, 33]
    lab.table("ages.csv", HEADER, "pair.png,9,415,100,510,220", "pair.png,30,330,10,380,60")
    assert counts(lab.run(), "aws") == {"ok": 1, "no_face": 1}
    assert len(aws.arrivals) == 1


def test_saved_responses_are_matched_to_the_labels_boxes(lab):
    lab.run(labels=lab.table("ages.csv", HEADER, f"pair.png,9,{SMALL}"))
    (lab.home / "pair.json").write_text(json.dumps(BOTH_FACES))
    lab.study.import_responses(lab.home / "pair.json", service="aws")
    assert estimates(lab, "aws") == [12]


def test_a_photo_with_no_age_can_be_measured_and_asked_about_but_is_never_uploaded(lab, aws):
    file = io.BytesIO()
    Image.fromarray(portrait(9, 3)).save(file, "PNG")
    (lab.photos / "labelled.png").write_bytes(file.getvalue())
    labels = lab.table("ages.csv", "file,age", "labelled.png,9")
    status = lab.run(lab.model(source=WHERE), "aws", labels=labels, unlabelled=True, allow_upload=True)
    assert counts(status, "guess") == counts(status, "aws") == {"ok": 1}
    assert len(aws.arrivals) == lab.study.accuracy(provider="guess")["n"].item() == 1
    stranger = lab.study.photos().set_index("file").loc["pair.png"]
    assert (stranger["outcome"], stranger["image.faces"]) == ("unlabelled", 2)
    assert stranger["guess.estimate"] == pytest.approx(16, abs=1)
    with closing(sqlite3.connect(lab.db)) as db:
        assert db.execute("SELECT count(*) FROM faces").fetchone() == (3,)
