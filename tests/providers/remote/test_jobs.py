"""Whole jobs, through the Python API."""

import json
import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

from ageaudit.engine.errors import ConsentNeeded, JobStopped
from ageaudit.engine.jobs.options import JobOptions, Watcher
from ageaudit.engine.steps.remote import calls
from ageaudit.engine.study import Study
from tests.support.servers import age_for, mark
from tests.support.servers.photos import decoded, encoded, face, labelled_folder, noise

BOTH = ["aws", "azure"]


def options(**changes):
    return JobOptions(**{"allow_upload": True, "rate": 1000, "workers": 1} | changes)


def counts(study, stage):
    rows = study.status().query("stage == @stage and count > 0")
    return dict(zip(rows["outcome"], rows["count"], strict=True))


@pytest.fixture
def study(tmp_path):
    return Study.open(tmp_path / "study.db")


@pytest.fixture
def photos(tmp_path):
    return tmp_path / "photos"


def test_with_a_fifth_of_requests_failing_1000_photos_each_get_their_own_answer(serve, study, photos):
    servers = [serve(name, fault_share=0.2) for name in BOTH]
    study.run(photos, labels=labelled_folder(photos, 1000), providers=BOTH, options=options())
    table = study.photos().set_index("file").loc[[f"{number}.png" for number in range(1000)]]
    pictures = [face(number) for number in range(1000)]
    for name, server in zip(BOTH, servers, strict=True):
        assert counts(study, name) == {"ok": 1000}
        assert table[f"{name}.estimate"].tolist() == [age_for(pixels) for pixels in pictures]
        assert table[f"{name}.yaw"].tolist() == pytest.approx([mark(pixels) for pixels in pictures])
        assert len(server.answered) == 1000
        assert 1200 < len(server.arrivals) < 1300
        assert {arrival.fault for arrival in server.arrivals} == {None, *server.PASSING}
    assert servers[1].arrivals[0].time < servers[0].arrivals[-1].time  # They ran beside each other.


def test_only_labelled_distinct_photos_are_sent_and_only_with_consent(serve, study, photos):
    server = serve("aws")
    labels = labelled_folder(photos, 4)
    shutil.copy(photos / "0.png", photos / "copy.png")
    (photos / "unlabelled.png").write_bytes(encoded(noise(99)))
    (photos / "3.png").write_bytes(encoded(noise(3)))  # The others look alike, and would be excluded with it.
    labels.write_text(labels.read_text() + "copy.png,1\n")
    with pytest.raises(ConsentNeeded, match="4 photos would be sent"):
        study.run(photos, labels=labels, providers="aws", options=options(allow_upload=False))
    assert not server.arrivals

    study.exclude("3.png", reason="consent withdrawn")
    study.run(providers="aws", options=options())
    sent = sorted(mark(decoded(arrival.image)) for arrival in server.arrivals)
    assert sent == sorted(mark(face(number)) for number in range(3))

    study.undo_exclusion("3.png")
    with pytest.raises(ConsentNeeded, match="1 photo would be sent"):
        study.run(options=options(allow_upload=False))
    assert len(server.arrivals) == 3


def test_an_outage_stops_the_job_and_later_runs_ask_only_what_is_missing(serve, study, photos):
    server = serve("azure", script=[None] * 5, fault=lambda image: "unavailable")
    with pytest.raises(JobStopped, match="not taking requests"):
        study.run(photos, labels=labelled_folder(photos, 12), providers="azure", options=options())
    assert counts(study, "azure") == {"ok": 5, "pending": 7}

    cursed = server.arrivals[-1].image
    server.fault = lambda image: "drop" if image == cursed else None
    study.run(options=options())
    assert counts(study, "azure") == {"ok": 11, "failed": 1}
    assert f"{calls.TRIES} tries" in study.outcomes("azure", "failed")["reason"][0]

    server.fault = lambda image: None
    study.run(options=options())
    assert counts(study, "azure") == {"ok": 12}
    assert len(server.answered) == 12


def test_azure_without_approval_explains_aws_and_gives_ages_once_approved(serve, study, photos):
    serve("aws")
    azure = serve("azure", approved=False)
    study.run(photos, labels=labelled_folder(photos, 40), providers=BOTH, options=options())
    assert sum("approval" in note for note in study.jobs()[0].notes if str(photos) not in note) == 1
    assert counts(study, "azure") == {"ok": 40}
    pooled = study.correlations(provider="aws").query("age == 'all'").set_index("attribute")
    errors = [abs(age_for(face(number)) - (1 + number % 17)) for number in range(40)]
    yaws = [mark(face(number)) for number in range(40)]
    assert pooled.loc["azure.yaw", "r"] == pytest.approx(np.corrcoef(errors, yaws)[0, 1], abs=1e-5)

    azure.approved = True
    study.run(options=options(retry_failed=True))
    assert study.photos()["azure.estimate"].notna().all()


def test_awkward_photos_arrive_within_the_limits_or_fail_with_the_reason(serve, study, photos):
    servers = [serve(name) for name in BOTH]
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 8
    files = {
        "cmyk.jpg": encoded(Image.fromarray(noise(1)).convert("CMYK"), "JPEG"),
        "turned.jpg": encoded(noise(2, 100, 80), "JPEG", exif=turned),
        "tiny.png": encoded(noise(3, 30, 30)),
        "huge.bmp": encoded(noise(4, 3000, 2400) // 2, "BMP"),
    }
    assert len(files["huge.bmp"]) > 20 * 2**20
    labels = labelled_folder(photos, 0)
    labels.write_text("file,age\n" + "".join(f"{file},9\n" for file in files))
    for file, content in files.items():
        (photos / file).write_bytes(content)
    study.run(photos, labels=labels, providers=BOTH, options=options())
    for name, server in zip(BOTH, servers, strict=True):
        assert counts(study, name) == {"ok": 3, "failed": 1}
        assert "30 x 30 pixels" in study.outcomes(name, "failed")["reason"][0]
        assert len(server.answered) == len(server.arrivals) == 3
        assert (100, 80, 3) in [decoded(arrival.image).shape for arrival in server.arrivals]


def test_a_heic_photo_arrives_in_a_format_that_the_services_take(serve, study, photos, data):
    servers = [serve(name) for name in BOTH]
    labels = labelled_folder(photos, 0)
    labels.write_text("file,age\nphoto.heic,30\n")
    shutil.copy(data / "formats" / "photo.heic", photos)
    study.run(photos, labels=labels, providers=BOTH, options=options())
    assert [len(server.answered) for server in servers] == [1, 1]


def test_saved_responses_join_a_label_table_and_bring_the_retired_attributes(study, tmp_path):
    def response(age):
        return [{"faceAttributes": {"age": age, "gender": "male", "emotion": {"fear": age / 10}}}]

    lines = [{"file": f"{age}.jpg", "response": response(age)} for age in (0, 4)]
    lines.append({"file": "none.jpg", "response": []})
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (tmp_path / "labels.csv").write_text("file,age\nkids/0.png,1\nkids/4.png,7\nkids/none.png,5\n")
    study.import_responses(tmp_path / "log.jsonl", service="azure", labels=tmp_path / "labels.csv")
    assert counts(study, "azure") == {"ok": 2, "no_face": 1}
    assert study.accuracy()["mae"][0] == 2
    assert study.photos().set_index("file").loc["kids/4.png", "azure.emotion_fear"] == pytest.approx(0.4)


def test_a_photo_excluded_while_it_waits_its_turn_is_not_sent(serve, study, photos):
    server = serve("aws")

    class Excluding(Watcher):
        def progress(self, stages):
            if server.arrivals and study.exclusions().empty:
                for number in range(8):
                    study.exclude(f"{number}.png", reason="withdrawn")
                self.sent = len(server.arrivals)

    watcher = Excluding()
    study.run(
        photos, labels=labelled_folder(photos, 8), providers="aws", options=options(rate=2), watcher=watcher
    )
    # Five wait at this rate. One more may have been on its way to the server.
    assert len(server.arrivals) <= watcher.sent + 1 < 5
