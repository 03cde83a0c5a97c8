"""What a vendor's job sends, when it stops, and what is never paid for twice."""

import numpy as np
import pytest

from ageaudit.engine.errors import AuditError, ConsentNeeded, JobStopped
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.steps.remote.vendor import monitor
from ageaudit.engine.vision.boxes import around_head
from tests.support.servers import age_for
from tests.support.servers.base import Response
from tests.support.servers.photos import encoded, face, noise

AGES = sorted(age_for(face(number)) for number in range(6))
LOCATED = 'faces = "@"\nage = "age"\n[read.box]\nleft = "x"\ntop = "y"\nright = "r"\nbottom = "b"'


def test_nothing_is_sent_without_consent_or_past_the_cap(audit):
    with pytest.raises(ConsentNeeded, match=r"6 photos would be sent to `vendor` at 127\.0\.0\.1"):
        audit.run(allow_upload=False)
    assert audit.sent == 0
    with pytest.raises(JobStopped, match="cap of 2 calls"):
        audit.run(max_calls=2)
    assert (audit.sent, audit.counts) == (2, {"ok": 2, "pending": 4})
    audit.run()
    assert (audit.sent, audit.stored("estimate")) == (6, AGES)


def test_a_missing_variable_is_named_before_consent_is_asked_for(audit, monkeypatch):
    monkeypatch.delenv("VENDOR_KEY")
    with pytest.raises(AuditError, match="VENDOR_KEY, which is not set"):
        audit.run(allow_upload=False)


@pytest.mark.parametrize(
    "refusal",
    [
        Response(401, {"message": "No"}),
        Response(400, {"error": {"message": "API key not valid"}}),
        Response(200, {"status": "failure", "error": "AUTHENTICATION_ERROR"}),
        Response(429, {}, {"Retry-After": "86400"}),
    ],
)
def test_a_bad_key_or_a_spent_quota_stops_at_once_also_on_resuming(audit, refusal):
    with pytest.raises(JobStopped, match="cap"):
        audit.run(max_calls=1)
    audit.server.reply = lambda *_: refusal
    with pytest.raises(JobStopped, match=f"HTTP {refusal.status}"):
        audit.run()
    assert (audit.sent, audit.counts) == (2, {"ok": 1, "pending": 5})


def test_a_path_that_matches_nothing_costs_one_photo_however_often_it_is_run(audit):
    audit.server.script.extend(["server_error", "drop"])
    audit.edit('"result.age"', '"result.agee"')
    for _ in range(2):
        with pytest.raises(JobStopped, match=r"(?s)result.agee.*matches nothing.*Did you mean result.age\?"):
            audit.run()
        assert len({arrival.image for arrival in audit.server.arrivals}) == 1
    audit.edit("agee", "age")
    audit.run()
    assert (len(audit.server.answered), audit.stored("estimate"), audit.versions) == (6, AGES, ["vendor"])


def test_first_photos_with_no_face_prove_nothing_about_the_path(audit):
    audit.server.script.extend(["no_face", "bad_image", "no_face"])
    audit.edit('"result.age"', '"age"')
    with pytest.raises(JobStopped, match="matches nothing"):
        audit.run()
    assert audit.sent == 4


def test_a_file_by_which_no_photo_has_a_face_is_doubted(audit, monkeypatch):
    monkeypatch.setattr(monitor, "PATIENCE", 3)
    audit.read_with('age = "agee"\nno_face = "agee == null"')
    with pytest.raises(JobStopped, match="no answer about its first 3 photos"):
        audit.run()
    assert audit.sent == 3


def test_an_attribute_that_matches_nothing_is_named_before_a_second_photo(audit):
    audit.edit("result.live", "result.alive")
    told = {}
    audit.notes.note = lambda text: told.update({text: audit.sent})
    audit.run()
    assert [sent for text, sent in told.items() if "result.alive" in text] == [1]


def test_a_wrong_field_stops_at_the_first_photo(audit):
    audit.edit('field = "image"', 'field = "photo"')
    audit.read_with('age = "result.age"')
    with pytest.raises(JobStopped, match=r"(?s)HTTP 400.*BAD_IMAGE.*`field`"):
        audit.run()
    assert audit.sent == 1


def test_a_first_photo_that_is_at_fault_does_not_stop_every_run(audit):
    audit.read_with('age = "result.age"')
    audit.server.fault = lambda image: "bad_image" if image == audit.server.arrivals[0].image else None
    audit.edit("rate = 1000", "rate = 2")  # Few threads, so that photos go in their order.
    with pytest.raises(JobStopped, match="bad_photo"):
        audit.run()
    audit.run()
    assert audit.counts == {"ok": 5, "failed": 1}


def test_an_address_that_only_gives_a_web_page_costs_one_photo(audit):
    audit.server.fault = lambda image: "html"
    with pytest.raises(JobStopped, match="Sign in to use this network"):
        audit.run()
    assert len({arrival.image for arrival in audit.server.arrivals}) == 1


def test_once_it_has_answered_an_odd_reply_fails_alone_and_many_stop_the_job(audit, monkeypatch):
    monkeypatch.setattr(monitor, "PATIENCE", 2)
    audit.edit("rate = 1000", "rate = 4")
    audit.server.reply = lambda *_: {"result": {"age": 9}} if audit.sent in (1, 3) else {"result": {}}
    with pytest.raises(JobStopped, match="failed on 2 photos since its last answer"):
        audit.run()
    assert audit.counts["ok"] == 2
    assert audit.counts["failed"] >= 3


def test_throttling_inside_a_200_is_tried_again(audit):
    audit.read_with('age = "age"\nretry = "code == `7`"')
    replies = iter([{"code": 7}, {"error": "Rate limit reached"}, {"age": 9}])
    audit.server.reply = lambda *_: next(replies)
    assert (audit.try_one().estimate, audit.sent) == (9, 3)


def test_a_new_key_rate_or_price_starts_no_version(audit, monkeypatch):
    audit.run()
    audit.server.key = "another-key-0123456789"
    monkeypatch.setenv("NEW_KEY", audit.server.key)
    audit.edit("VENDOR_KEY", "NEW_KEY")
    audit.edit("rate = 1000", "rate = 900\nprice = 0.5\ntimeout = 9 # A comment.")
    audit.edit("[read]", "[limits]\nmax_bytes = 1_000_000\n[read]")
    audit.run(allow_upload=False)
    assert (audit.sent, audit.versions) == (6, ["vendor"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("/v1/", "/v2/"),
        ("[read]", "[body]\nmode = 'fast'\n[read]"),
        ("[read]", "[limits]\nmax_side = 64\n[read]"),
        ("rate =", "version = 'March'\nrate ="),
    ],
)
def test_another_request_starts_a_version_and_needs_consent(audit, old, new):
    audit.run()
    audit.edit(old, new)
    with pytest.raises(ConsentNeeded, match="6 photos"):
        audit.run(allow_upload=False)
    audit.run()
    assert (audit.sent, audit.versions) == (12, ["vendor@1", "vendor"])


def test_new_rules_read_every_stored_reply_again_with_no_key_and_no_request(audit, monkeypatch):
    audit.server.script.extend([None, "no_face"])
    audit.read_with('age = "result.age"')
    audit.run()
    audit.study.stress(factors="blur", sample=2, options=JobOptions(allow_upload=True))
    sent, ages, seconds = audit.sent, audit.stored("estimate"), audit.stored("seconds")
    assert audit.counts == {"ok": 5, "failed": 1}
    assert len(ages) > 6

    monkeypatch.delenv("VENDOR_KEY")
    audit.read_with('score = "result.confidence"\nover = 18\nno_face = 422\n[read.attributes]\nv = "model"')
    audit.run(allow_upload=False)
    assert (audit.sent, audit.versions, audit.counts) == (sent, ["vendor"], {"ok": 5, "no_face": 1})
    assert audit.stored("score") == [age and age / 50 for age in ages]
    assert (set(audit.stored("estimate")), audit.stored("seconds")) == ({None}, seconds)
    assert set(audit.study.photos()["vendor.v"].dropna()) == {"age-1"}


@pytest.mark.parametrize(
    ("rules", "said"),
    [('age = "years"', "matches nothing"), ('age = "result.age"\nretry = "result"', "every stored reply")],
)
def test_new_rules_that_read_nothing_leave_the_answers_as_they_were(audit, rules, said):
    audit.run()
    audit.read_with(rules)
    with pytest.raises(JobStopped, match=said):
        audit.run(retry_failed=True)
    assert (audit.sent, audit.stored("estimate")) == (6, AGES)


def test_answers_from_two_of_the_vendors_models_are_never_mixed(audit):
    audit.edit("[read]", '[read]\nmodel = "model"')
    with pytest.raises(JobStopped, match="cap"):
        audit.run(max_calls=2)
    audit.server.model = "age-2"
    with pytest.raises(JobStopped, match=r'(?s)age-2.*age-1.*version = "age-2"'):
        audit.run()
    assert (audit.sent, audit.counts) == (3, {"ok": 2, "pending": 4})
    audit.add('version = "age-2"')
    audit.run()
    assert set(audit.study.photos()["vendor.model"]) == {"age-2"}


@pytest.fixture
def pair(audit):
    """One photo with two labelled faces."""
    pixels, boxes = noise(1, 400, 200), [(50, 60, 130, 140), (250, 60, 330, 140)]
    (audit.photos / "pair.png").write_bytes(encoded(pixels))
    rows = "".join(
        f"pair.png,{age},{','.join(map(str, box))}\n" for age, box in zip((7, 40), boxes, strict=True)
    )
    audit.labels.write_text(f"file,age,left,top,right,bottom\n{rows}")
    return pixels, boxes


def test_a_vendor_with_one_answer_for_a_picture_is_sent_each_labelled_head(audit, pair):
    pixels, boxes = pair
    with pytest.raises(ConsentNeeded, match="2 photos"):
        audit.run(allow_upload=False)
    with pytest.raises(JobStopped, match="cap"):
        audit.run(max_calls=1)
    with pytest.raises(ConsentNeeded, match="1 photo "):
        audit.run(allow_upload=False)
    audit.run()
    heads = [pixels[top:bottom, left:right] for left, top, right, bottom in map(around_head, boxes)]
    assert audit.study.photos().dropna(subset="age").sort_values("age")["vendor.estimate"].tolist() == list(
        map(age_for, heads)
    )
    assert audit.sent == 2


def test_a_vendor_that_locates_faces_is_sent_the_photo_once_even_if_scaled(audit, pair):
    def reply(request, pixels):
        sides = np.array(pair[1]) * pixels.shape[1] / 400
        return [
            dict(zip("xyrb", box, strict=True)) | {"age": age, "other": age + 1}
            for box, age in zip(sides, (9, 33), strict=True)
        ]

    audit.server.reply = reply
    audit.edit("[read]", "[limits]\nmax_side = 100\n[read]")
    audit.read_with(LOCATED)
    with pytest.raises(ConsentNeeded, match="1 photo "):
        audit.run(allow_upload=False)
    audit.run()
    assert audit.study.photos().dropna(subset="age").sort_values("age")["vendor.estimate"].tolist() == [9, 33]
    audit.edit('age = "age"', 'age = "other"')
    audit.run(allow_upload=False)
    assert audit.study.photos().dropna(subset="age").sort_values("age")["vendor.estimate"].tolist() == [
        10,
        34,
    ]

    audit.read_with('age = "[0].age"')  # The stored reply is about the whole photo, and not about a head.
    with pytest.raises(ConsentNeeded, match="2 photos"):
        audit.run(allow_upload=False)
