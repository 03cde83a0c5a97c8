"""Whole jobs against the loopback vendor, in each encoding and with each kind of answer."""

import sqlite3
from contextlib import closing

import pytest

from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.study import Study
from tests.support.servers import age_for, mark
from tests.support.servers.photos import face, labelled_folder

AGREED = JobOptions(allow_upload=True, workers=1)


def test_with_a_fifth_of_requests_failing_1000_photos_get_their_own_answer_in_each_encoding(serve, tmp_path):
    servers = {send: serve("vendor", send=send, fault_share=0.2) for send in ("json", "multipart", "raw")}
    specs = [server.spec(tmp_path, name=send) for send, server in servers.items()]
    study, photos = Study.open(tmp_path / "study.db"), tmp_path / "photos"
    study.run(photos, labels=labelled_folder(photos, 1000), providers=specs, options=AGREED)
    table = study.photos().set_index("file").loc[[f"{number}.png" for number in range(1000)]]
    pictures = [face(number) for number in range(1000)]
    for send, server in servers.items():
        assert table[f"{send}.estimate"].tolist() == [age_for(pixels) for pixels in pictures]
        assert table[f"{send}.yaw"].tolist() == pytest.approx([mark(pixels) for pixels in pictures])
        assert len(server.answered) == 1000
        assert 1200 < len(server.arrivals) < 1300
        assert {arrival.fault for arrival in server.arrivals} == {None, *server.PASSING}


def test_ranges_decisions_and_scores_are_stored_with_their_response_times(serve, tmp_path, in_process):
    server = serve("vendor", send="form")
    specs = [server.spec(tmp_path, gives=gives, name=gives) for gives in ("range", "decision", "score")]
    study, photos = Study.open(tmp_path / "study.db"), tmp_path / "photos"
    study.run(photos, labels=labelled_folder(photos, 20), providers=specs, options=AGREED)
    ages = [age_for(face(number)) for number in range(20)]
    assert study.scale("decision").over == 18
    with closing(sqlite3.connect(study.path)) as db:

        def column(name, provider):
            query = (
                f"SELECT {name} FROM results JOIN steps s ON s.id = step_id WHERE name = ? AND seconds > 0"
            )
            return sorted(value for (value,) in db.execute(query, [provider]))

        assert column("decision", "decision") == sorted(age >= 18 for age in ages)
        assert column("score", "score") == sorted(age / 50 for age in ages)
        assert column("high", "range") == sorted(age + 2 for age in ages)
