"""What a user's function may return, and what it is given."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ageaudit.db.connection import dump
from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.steps import registry
from ageaudit.engine.steps.providers.replies import read_reply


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
    ],
)
def test_specs(given, name, text):
    provider = registry.parse(given)
    assert (provider.name, provider.spec) == (name, text)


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
