import json
import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ageaudit.engine.steps import registry
from tests.support.servers import SERVICES

AWS, AZURE = SERVICES["aws"], SERVICES["azure"]
FACES = {
    "aws": {
        "AgeRange": {"Low": 6, "High": 11},
        "Smile": {"Value": False, "Confidence": 99},
        "Mustache": {"Value": True, "Confidence": 60},
        "Gender": {"Value": "Female", "Confidence": 80},
        "Emotions": [{"Type": "SAD", "Confidence": 70}, {"Type": "FEAR", "Confidence": 90}],
        "Landmarks": [{"Type": "nose", "X": 0.5, "Y": 0.5}, {"Type": "eyeLeft", "X": -0.1, "Y": 0.4}],
    },
    "azure": {
        "faceRectangle": {"top": 1, "left": 2, "width": 40, "height": 41},
        "faceAttributes": {
            "age": 0.0,
            "glasses": "SwimmingGoggles",
            "headPose": {"yaw": -3},
            "accessories": [{"type": "headWear", "confidence": 0.8}],
            "hair": {"invisible": True, "hairColor": []},
        },
    },
}


def body(name, *faces):
    return json.dumps({"FaceDetails": faces} if name == "aws" else faces)


def test_aws_gives_the_middle_of_its_range_and_the_chance_that_a_statement_is_true():
    answer = AWS.parse(body("aws", FACES["aws"]))
    assert (answer.estimate, answer.low, answer.high) == (8.5, 6, 11)
    assert answer.attributes == pytest.approx(
        {
            "smile": 0.01,
            "moustache": 0.6,
            "gender": "female",
            "gender_confidence": 0.8,
            "emotion": "fear",
            "emotion_sad": 0.7,
            "emotion_fear": 0.9,
            "eye_left_x": -0.1,
            "eye_left_y": 0.4,
        }
    )


def test_azure_takes_age_zero_as_real_and_leaves_unseen_hair_missing():
    answer = AZURE.parse(body("azure", FACES["azure"]))
    assert (answer.outcome, answer.estimate, answer.low) == ("ok", 0, None)
    assert answer.attributes == {
        "glasses": "swimmingGoggles",
        "yaw": -3,
        "accessory_headwear": 0.8,
        "accessory_glasses": 0,
        "accessory_mask": 0,
        "face_width": 40,
        "face_height": 41,
        "hair_invisible": True,
    }


def test_a_response_saved_with_snake_case_keys_reads_the_same(name):
    text = body(name, FACES[name])
    snake = re.sub(r'"\w+":', lambda key: re.sub("(?<=[a-z])(?=[A-Z])", "_", key[0]).lower(), text)
    assert snake != text
    first, second = SERVICES[name].parse(text), SERVICES[name].parse(snake)
    assert (first.estimate, first.attributes) == (second.estimate, second.attributes)


def test_no_face_and_many_faces_give_no_age(name):
    for faces, outcome in [([], "no_face"), ([FACES[name]] * 2, "many_faces")]:
        answer = SERVICES[name].parse(body(name, *faces))
        assert (answer.outcome, answer.estimate, answer.attributes) == (outcome, None, {})


@pytest.mark.parametrize(("other_width", "estimate"), [(19, 8), (20, None), (None, None)])
def test_the_largest_face_counts_only_if_the_others_are_known_to_be_small(name, other_width, estimate):
    def face(width, age):
        if name == "aws":
            return {"BoundingBox": {"Width": width and width / 100}, "AgeRange": {"Low": age, "High": age}}
        return {"faceRectangle": {"width": width}, "faceAttributes": {"age": age}}

    assert SERVICES[name].parse(body(name, face(other_width, 40), face(40, 8))).estimate == estimate


@pytest.mark.parametrize("text", ["", "<html>", "{}", "null", "[1]", '[{"a": 1}]', '{"FaceDetails": [3]}'])
def test_what_is_not_a_response_is_a_failure_and_never_no_face(name, text):
    assert SERVICES[name].parse(text).outcome == "failed"


def test_the_other_services_response_is_a_failure():
    assert AWS.parse(body("azure", FACES["azure"])).outcome == "failed"
    assert AWS.parse("[]").outcome == "failed"
    assert AZURE.parse(body("aws", FACES["aws"])).outcome == "failed"


@pytest.mark.parametrize(
    ("name", "error", "code"),
    [
        ("aws", {"__type": "com.amazon#ThrottlingException", "message": "KEY"}, "ThrottlingException"),
        ("aws", {"Error": {"Code": "AccessDeniedException", "Message": "KEY"}}, "AccessDeniedException"),
        ("azure", {"error": {"code": "InvalidImage", "message": "KEY"}}, "InvalidImage"),
        ("azure", {"error": {"code": "Outer", "innererror": {"code": "Inner"}}}, "Inner"),
    ],
)
def test_an_error_body_gives_its_code_and_is_not_kept(name, error, code):
    answer = SERVICES[name].parse(json.dumps(error))
    assert answer.outcome == "failed"
    assert answer.reason.endswith(f"answered {code}")
    assert "KEY" not in repr(answer)


@pytest.mark.parametrize("ages", [(-1, 4), (9, 3), (5, 900), (5, None), ("5", "9"), (True, True)])
def test_an_impossible_range_is_a_failure(ages):
    face = {"AgeRange": dict(zip(["Low", "High"], ages, strict=True))}
    assert AWS.parse(body("aws", face)).outcome == "failed"


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


def damaged(value):
    """Strategy: the same document with any of its parts left out, or replaced by any JSON."""
    if isinstance(value, dict):
        return st.fixed_dictionaries({}, optional={key: damaged(item) | JSON for key, item in value.items()})
    if isinstance(value, list):
        return st.tuples(*(damaged(item) | JSON for item in value))
    return st.just(value)


def assert_well_formed(answer, service):
    kinds = {attribute.name: attribute.kind for attribute in registry.parse(service).attributes}
    for key, value in answer.attributes.items():
        assert type(value) is {"number": float, "flag": bool, "category": str}[kinds[key]]
        assert value.isalpha() if isinstance(value, str) else math.isfinite(value)
    assert answer.estimate is None or (answer.outcome == "ok" and 0 <= answer.estimate <= 120)
    assert answer.outcome != "failed" or answer.reason.isprintable()


@pytest.mark.parametrize("service", ["aws", "azure"])
class TestAnyBody:
    @given(data=st.data())
    def test_a_damaged_face_gives_a_well_formed_answer(self, service, data):
        text = body(service, data.draw(damaged(FACES[service])))
        assert_well_formed(SERVICES[service].parse(text), service)

    @given(text=st.binary() | st.text(st.characters()) | JSON.map(json.dumps))
    def test_anything_else_does_too(self, service, text):
        assert_well_formed(SERVICES[service].parse(text), service)

    @given(data=st.data())
    def test_a_body_cut_anywhere_is_a_failure(self, service, data):
        text = body(service, FACES[service])
        assert SERVICES[service].parse(text[: data.draw(st.integers(0, len(text) - 1))]).outcome == "failed"


@given(value=st.booleans(), confidence=st.floats(0, 100))
def test_false_at_some_confidence_is_true_at_the_rest(value, confidence):
    one, other = (
        AWS.parse(body("aws", {"Beard": {"Value": said, "Confidence": sure}})).attributes["beard"]
        for said, sure in [(value, confidence), (not value, 100 - confidence)]
    )
    assert one == pytest.approx(other, abs=1e-9)
    assert 0 <= one <= 1


@given(st.permutations([("HAPPY", 99), ("CALM", 98), ("SAD", 97), ("NEW_KIND", 1)]))
def test_the_order_of_emotions_does_not_matter(emotions):
    face = {"Emotions": [{"Type": kind, "Confidence": confidence} for kind, confidence in emotions]}
    assert AWS.parse(body("aws", face)).attributes == pytest.approx(
        {"emotion": "happy", "emotion_happy": 0.99, "emotion_calm": 0.98, "emotion_sad": 0.97}
    )


def test_attribute_names_are_unique(name):
    names = [attribute.name for attribute in registry.parse(name).attributes]
    assert len(set(names)) == len(names)
