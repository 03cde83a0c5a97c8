"""What a user's function may return, and what it is given."""

import io
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ageaudit.db.connection import dump
from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.errors import AuditError, JobStopped
from ageaudit.engine.steps import registry
from ageaudit.engine.steps.providers.replies import read_reply
from ageaudit.engine.steps.step import Result
from tests.support.lab import counts, jpeg


@pytest.mark.parametrize(
    ("reply", "outcome", "estimate"),
    [
        (0, "ok", 0),
        (-0.25, "ok", -0.25),
        (np.float32(7.5), "ok", 7.5),
        (np.array([[7]]), "ok", 7),
        ({"age": 3, "beard": True}, "ok", 3),
        (None, "no_face", None),
        ({"age": None}, "no_face", None),
        *(
            (wild, "failed", None)
            for wild in (-1, 900, 10**400, True, "7", np.nan, np.inf, np.ones(2), {"years": 7})
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_replies(reply, outcome, estimate):
    answer = read_reply(reply)
    assert (answer.outcome, answer.estimate) == (outcome, estimate)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ({"low": 8, "high": np.int64(13)}, Result("ok", 10.5, 8, 13)),
        ({"low": 8, "high": 8, "score": 0.5}, Result("ok", 8, 8, 8, {"score": 0.5})),
        ({"decision": np.False_, "over": 18}, Result("ok", decision=False, over=18)),
        (
            {"decision": 1, "score": 0.7, "over": 21},
            Result("ok", attributes={"score": 0.7}, decision=True, over=21),
        ),
        ({"score": -3, "over": 13, "live": True}, Result("ok", attributes={"live": True}, score=-3, over=13)),
        # Beside an age, every such key is an attribute.
        ({"age": 9, "low": 8, "high": 13}, Result("ok", 9, 8, 13, {"low": 8, "high": 13})),
        ({"age": 9, "low": 0.1, "high": 0.9}, Result("ok", 9, attributes={"low": 0.1, "high": 0.9})),
        (
            {"age": 9, "score": 0.7, "decision": "refer", "over": False},
            Result("ok", 9, attributes={"score": 0.7, "decision": "refer", "over": False}),
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_ranges_decisions_and_scores(reply, expected):
    assert read_reply(reply) == expected


@pytest.mark.parametrize(
    ("reply", "outcome", "reason"),
    [
        ({"low": None, "high": None}, "no_face", "None"),
        ({"decision": None, "over": 18}, "no_face", "None"),
        ({"score": None}, "no_face", "None"),
        ({"age": None, "score": 0.2, "over": 18}, "no_face", "None"),
        ({"low": 13, "high": 8}, "failed", "13 to 8, not a range"),
        ({"low": -1, "high": 8}, "failed", "not a range"),
        ({"low": 70, "high": None}, "failed", "not a range"),
        ({"decision": "no", "over": 18}, "failed", "not True or False"),
        ({"decision": 0.7, "over": 18}, "failed", "not True or False"),
        ({"decision": True}, "failed", "'over': 18"),
        ({"score": 0.5, "over": True}, "failed", "'over': 18"),
        ({"score": np.nan, "over": 18}, "failed", "not a number"),
        (False, "failed", "{'decision': False, 'over': 18}"),
    ],
)
def test_what_is_no_range_decision_or_score(reply, outcome, reason):
    answer = read_reply(reply)
    assert (answer.outcome, reason in answer.reason) == (outcome, True)


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()) | st.binary(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(st.characters()) | st.integers(), inner),
    max_leaves=5,
)


@given(st.dictionaries(st.text(st.characters()) | st.integers(), anything, max_size=4))
def test_any_attributes_can_be_stored(attributes):
    answer = read_reply({**attributes, "age": 5})
    assert "\x1b" not in dump(answer.attributes)
    assert all(type(value) in (bool, float, str) for value in answer.attributes.values())


@pytest.mark.parametrize(
    ("given", "name", "text"),
    [
        ("local", "local", "local"),
        ("eu = AWS", "eu", "aws"),
        ("py:a.b:f", "f", "py:a.b:f"),
        ("v2=py:m:f", "v2", "py:m:f"),
        ("py:m:f, batch=8, own_process", "f", "py:m:f,own_process,batch=8"),
    ],
)
def test_specs(given, name, text):
    provider = registry.parse(given)
    assert (provider.name, provider.spec) == (name, text)


@pytest.mark.parametrize("settings", ["gpu", "batch", "batch=two", "batch=2,batch=3", "own_process=no"])
def test_a_setting_that_would_do_nothing_is_refused(settings):
    with pytest.raises(AuditError, match=r"setting|batch"):
        registry.parse(f"py:m:f,{settings}")


def test_a_gate_counts_a_functions_decisions_and_an_age_keeps_its_own_score(lab, in_process):
    lab.draw(6)
    (lab.photos / "009A05.JPG").write_bytes(jpeg(9, size=140))
    source = """
def guess(image, box):
    return dict(decision=len(image) == 140, over=18)
def aged(image, box):
    return dict(age=6, score=0.25, over=18)
"""
    spec = lab.model(source=source)
    lab.run(spec, spec.replace(":guess", ":aged"))
    assert sorted(lab.study.cases("guess")["decision"]) == [0] * 6 + [1]
    assert lab.study.scale("aged").is_age
    assert set(lab.study.photos()["aged.score"]) == {0.25}
    assert lab.study.accuracy(provider="aged", where="aged.score < 0.5")["n"].item() == 7


@pytest.mark.parametrize("other", ["7", "dict(score=0.5, over=18)", "dict(decision=True, over=21)"])
def test_answers_of_two_kinds_are_never_stored_together(lab, in_process, other):
    lab.draw(3)
    lab.run(lab.model(f"return {other} if len(image) == 140 else dict(decision=True, over=18)"))
    (lab.photos / "009A05.JPG").write_bytes(jpeg(9, size=140))
    with pytest.raises(JobStopped, match=r"gave a decision \(18 or over, or not\) for one photo, and"):
        lab.run()
    assert counts(lab.study.status(), "guess") == {"ok": 3, "pending": 1}


def test_a_key_in_an_error_does_not_reach_the_study(lab, in_process, monkeypatch):
    monkeypatch.setenv("VENDOR_TOKEN", "from-the-environment")
    lab.draw(1)
    error = "429 for url: https://me:in-a-login@vendor.example/age?key=in-a-query with Bearer in-a-header, "
    with pytest.raises(JobStopped, match=r"429 for url: https://.*vendor\.example/age"):
        lab.run(lab.model(f"raise OSError({error!r} + os.environ['VENDOR_TOKEN'])"))
    for secret in (os.environ["VENDOR_TOKEN"], "in-a-login", "in-a-query", "in-a-header"):
        assert secret.encode() not in lab.db.read_bytes()


def test_a_model_gets_the_upright_full_size_photo_and_is_asked_even_without_a_face(lab):
    turned = Image.fromarray(portrait(size=900)[:, 100:800]).transpose(Image.Transpose.ROTATE_90)
    exif = Image.Exif()
    exif[0x0112] = 6
    turned.save(lab.photos / "001A05.JPG", exif=exif)
    blank = io.BytesIO()
    Image.new("RGB", (50, 60), "teal").save(blank, "JPEG")
    (lab.photos / "002A05.JPG").write_bytes(blank.getvalue())
    (lab.home / "engine.py").write_text("AGE = 4")
    source = """
import engine
def guess(image, box):
    return dict(age=engine.AGE, seen=repr((image.shape, str(image.dtype), box)))
"""
    lab.run(lab.model(source=source))
    face, nobody = lab.study.photo("001A05.JPG"), lab.study.photo("002A05.JPG")
    assert face.attributes["guess.seen"] == repr(((900, 700, 3), "uint8", face.box))
    assert 0 <= face.box[0] < 350 < face.box[2] <= 700
    assert nobody.attributes["guess.seen"] == repr(((60, 50, 3), "uint8", None))
    assert (nobody.measure_outcome, "face.blur" in nobody.attributes) == ("no_face", False)


def test_two_faces_keep_a_photo_out_of_every_analysis(lab):
    lab.draw(2)
    Image.fromarray(np.hstack([portrait(seed=1), portrait(seed=2)])).save(lab.photos / "009A09.JPG")
    lab.run(lab.model())
    assert lab.study.photo("009A09.JPG").measure_outcome == "many_faces"
    assert lab.study.accuracy()["n"].item() == lab.study.photos()["guess.estimate"].count() == 2
