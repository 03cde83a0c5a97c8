"""Triage with remote providers and on a cluster, all on loopback."""

import io
from contextlib import suppress

import pytest
from PIL import Image

from ageaudit import AuditError, ConsentNeeded, JobStopped
from ageaudit.engine.steps.remote import calls
from tests.providers.remote.conftest import serve  # noqa: F401
from tests.support.servers.vendor import Vendor

CONSENT = {"allow_upload": True, "rate": 1000}


@pytest.fixture
def exhibit(case, in_process):
    """Two photos with faces, one of them twice, and one with none."""
    case.add("group.png", 40, 6, 19)
    case.add("copy.png", 40, 6, 19)
    case.add("one.png", 30, seed=9)
    Image.new("RGB", (200, 200), "green").save(case.photos / "lawn.png")
    return case


@pytest.fixture
def vendor(monkeypatch):
    with Vendor() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


def test_aws_is_sent_each_photo_with_a_face_once_and_only_with_consent(exhibit, serve):  # noqa: F811
    server = serve("aws")
    with pytest.raises(ConsentNeeded, match=r"^2 photos would be sent"):
        exhibit.triage(provider="aws", audit=None)
    assert (server.arrivals, exhibit.file.summary().count(outcome="pending")) == ([], 7)
    exhibit.triage(provider="aws", audit=None, options=CONSENT)
    exhibit.triage(provider="aws", audit=None)
    assert len(server.arrivals) == 2
    # The service saw only the middle one of the three faces, and the others must not get its answer.
    assert [row[0] for row in exhibit.rows("outcome", file="group.png")] == ["ok", "no_answer", "no_answer"]


def test_a_vendor_that_answers_for_a_photo_is_sent_each_crop(exhibit, vendor):
    spec = vendor.spec(exhibit.home)
    with pytest.raises(ConsentNeeded, match=r"^4 photos would be sent"):
        exhibit.triage(provider=spec, audit=None)
    with pytest.raises(JobStopped):
        exhibit.triage(provider=spec, audit=None, options=CONSENT | {"max_calls": 3})
    with pytest.raises(ConsentNeeded, match=r"^1 photo would be sent"):
        exhibit.triage(provider=spec, audit=None)
    summary = exhibit.triage(provider=spec, audit=None, options=CONSENT)
    sizes = [Image.open(io.BytesIO(arrival.image)).size for arrival in vendor.arrivals]
    assert (len(sizes), summary.count(outcome="ok")) == (4, 7)
    assert max(width for width, _ in sizes) < 200


def test_it_says_when_the_audit_sent_whole_photos(exhibit, vendor, lab):
    lab.draw(4)
    spec = vendor.spec(exhibit.home)
    lab.run(spec, **CONSENT)
    summary = exhibit.triage(provider=spec, audit=lab.db, options=CONSENT)
    assert "audited on whole photos" in " ".join(summary.warnings())


def test_a_request_that_failed_is_tried_again(exhibit, vendor, monkeypatch):
    monkeypatch.setattr(calls, "FIRST_BACK_OFF", 0.002)
    monkeypatch.setattr(calls, "LONGEST_BACK_OFF", 0.02)
    spec = vendor.spec(exhibit.home)
    exhibit.triage(provider=spec, audit=None, options=CONSENT)
    exhibit.add("a first.png", 20, seed=30)
    vendor.fault = lambda image: "server_error"
    with suppress(JobStopped):
        exhibit.triage(provider=spec, audit=None, options=CONSENT)
    assert exhibit.rows("outcome", file="a first.png") == [("no_answer",)]
    vendor.fault = lambda image: None
    assert exhibit.triage(provider=spec, audit=None, options=CONSENT).count(outcome="ok") == 8


def test_replies_that_are_read_in_a_new_way_need_the_audit_again_and_no_new_request(exhibit, vendor, lab):
    lab.draw(4)
    spec = vendor.spec(exhibit.home)
    lab.run(spec, **CONSENT)
    exhibit.triage(provider=spec, audit=lab.db, options=CONSENT)
    before, requests = exhibit.rows("estimate", file="one.png"), len(vendor.arrivals)
    file = exhibit.home / "vendor.toml"
    file.write_text(file.read_text().replace('"result.age"', '"result.range.high"'))
    with pytest.raises(AuditError, match="does not hold for"):
        exhibit.triage(provider=spec, audit=None)
    assert exhibit.rows("estimate", file="one.png") == before
    exhibit.triage(provider=spec, audit=lab.db)
    assert exhibit.rows("estimate", file="one.png") == [(before[0][0] + 2,)]
    assert len(vendor.arrivals) == requests


def test_a_provider_with_a_process_of_its_own_answers_every_face(case):
    for number in range(7):
        case.add(f"{number}.png", 5 + number, 50, seed=number)
    case.triage("batch,batch=4", audit=None)
    assert case.rows("estimate") == [(5 + number,) for number in range(7)] + [(50,)] * 7


def test_a_cluster_gives_the_same_rows(case):
    distributed = pytest.importorskip("distributed")
    from tests.jobs.test_cluster import LOOPBACK

    for number in range(8):
        case.add(f"{number}.png", 5 + number, 50, seed=number)
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as cluster:
        case.triage(options={"scheduler": cluster.scheduler_address})
    assert case.rows("estimate") == [(5 + number,) for number in range(8)] + [(50,)] * 8
