"""Every value of every recorded response, against a second reading that shares no code with the parsers."""

import json
import re
from collections import Counter

import pytest

from ageaudit.engine.steps.remote.saved import read_responses
from tests.support.servers import SERVICES


def snake(name):
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()


def aws_values(face):
    values = {"confidence": face["Confidence"]}
    for key, part in face.items():
        if isinstance(part, dict) and isinstance(part.get("Value"), bool):
            percent = part["Confidence"] if part["Value"] else 100 - part["Confidence"]
            values[snake(key).replace("mus", "mous")] = percent / 100
    for key, prefix in [("Pose", ""), ("Quality", ""), ("BoundingBox", "face_"), ("EyeDirection", "gaze_")]:
        values |= {prefix + name.lower(): value for name, value in face.get(key, {}).items()}
    if "gaze_confidence" in values:
        values["gaze_confidence"] /= 100
    values |= {f"emotion_{each['Type'].lower()}": each["Confidence"] / 100 for each in face["Emotions"]}
    values["emotion"] = max(face["Emotions"], key=lambda each: each["Confidence"])["Type"].lower()
    values["gender"] = face["Gender"]["Value"].lower()
    values["gender_confidence"] = face["Gender"]["Confidence"] / 100
    values["eye_left_x"], values["eye_left_y"] = face["Landmarks"][0]["X"], face["Landmarks"][0]["Y"]
    return (face["AgeRange"]["Low"] + face["AgeRange"]["High"]) / 2, values


def azure_values(face):
    values = {f"face_{side}": face["faceRectangle"][side] for side in ("width", "height")}
    for key, part in face["faceAttributes"].items():
        if key == "accessories":
            values |= {f"accessory_{kind}": 0 for kind in ("headwear", "glasses", "mask")}
            values |= {f"accessory_{each['type']}": each["confidence"] for each in part}
        elif key == "hair":
            values |= {"bald": part["bald"], "hair_invisible": part["invisible"]}
            values |= {f"hair_{each['color']}": each["confidence"] for each in part["hairColor"]}
        elif key == "emotion":
            values |= {f"emotion_{name}": value for name, value in part.items()}
        elif isinstance(part, dict):
            values |= {
                key if name in ("value", "type") else snake(name): value for name, value in part.items()
            }
        else:
            values[key] = part[0].lower() + part[1:] if key == "glasses" else part
    return values.pop("age", None), values


@pytest.mark.parametrize(
    ("name", "reading", "outcomes"),
    [("aws", aws_values, {"ok": 2}), ("azure", azure_values, {"ok": 200, "no_face": 3})],
)
def test_every_recorded_response_parses_to_its_values(data, name, reading, outcomes):
    seen = Counter()
    for photo, answer in read_responses(data / "responses", SERVICES[name]):
        if not photo.startswith(name):
            assert answer.outcome == "failed"
            continue
        seen[answer.outcome] += 1
        document = json.loads((data / "responses" / f"{photo}.json").read_text())
        faces = document["FaceDetails"] if name == "aws" else document
        age, values = reading(*faces) if faces else (None, {})
        assert answer.estimate == age, photo
        assert answer.attributes == pytest.approx(values), photo
    assert seen == outcomes
