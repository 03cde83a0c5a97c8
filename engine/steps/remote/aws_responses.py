"""AWS Rekognition's DetectFaces: its attributes, and how to read what it returns."""

from ageaudit.engine.attributes import Fault
from ageaudit.engine.steps.remote import parsing
from ageaudit.engine.steps.remote.parsing import Field, LabelledFace, Node, category, field, number
from ageaudit.engine.steps.step import Result

TITLE = "AWS Rekognition"
SETTINGS = {"operation": "DetectFaces", "api_version": "2016-06-27", "attributes": "ALL"}
EMOTIONS = ("happy", "sad", "angry", "confused", "disgusted", "surprised", "calm", "fear", "unknown")


def _chance(name: str, key: str, statement: str, *, fault: Fault | None = None) -> Field:
    def read(face: Node) -> float | None:
        # The confidence is in the value given: false at 99 is a 1% chance of true.
        value, confidence = face[key]["Value"].flag(), face[key]["Confidence"].number(per=100)
        if value is None or confidence is None:
            return None
        return confidence if value else 1 - confidence

    return field(name, "number", "0-1", f"Chance that {statement}", read, fault=fault)


def _emotion_score(face: Node, emotion: str) -> float | None:
    return face["Emotions"].entry("Type", emotion)["Confidence"].number(per=100)


def _emotion(emotion: str) -> Field:
    meaning = f"Confidence that the expression is '{emotion}'"
    return field(f"emotion_{emotion}", "number", "0-1", meaning, lambda face: _emotion_score(face, emotion))


def _strongest_emotion(face: Node) -> str | None:
    scores = {name: score for name in EMOTIONS if (score := _emotion_score(face, name)) is not None}
    return max(scores, key=scores.__getitem__, default=None)


def _left_eye(axis: str, extent: str) -> Field:
    return field(
        f"eye_left_{axis.lower()}",
        "number",
        f"share of {extent}",
        f"Position of the left eye along the photo's {extent}",
        lambda face: face["Landmarks"].entry("Type", "eyeLeft")[axis].number(),
    )


FIELDS = (
    _chance("smile", "Smile", "the face is smiling"),
    _chance("eyeglasses", "Eyeglasses", "the face wears glasses"),
    _chance("sunglasses", "Sunglasses", "the face wears sunglasses", fault="high"),
    _chance("beard", "Beard", "the face has a beard"),
    _chance("moustache", "Mustache", "the face has a moustache"),
    _chance("eyes_open", "EyesOpen", "the eyes are open", fault="low"),
    _chance("mouth_open", "MouthOpen", "the mouth is open"),
    _chance("face_occluded", "FaceOccluded", "something covers part of the face", fault="high"),
    category("gender", "Gender.Value", ("female", "male"), "Gender, as guessed from the face"),
    number("gender_confidence", "Gender.Confidence", "0-1", "Confidence in the gender guessed", per=100),
    field("emotion", "category", "", "The expression with the highest confidence", _strongest_emotion),
    *map(_emotion, EMOTIONS),
    number("roll", "Pose.Roll", "degrees", "Tilt of the head towards a shoulder", fault="either"),
    number("yaw", "Pose.Yaw", "degrees", "Turn of the head to one side", fault="either"),
    number("pitch", "Pose.Pitch", "degrees", "Tilt of the head up or down", fault="either"),
    number("gaze_yaw", "EyeDirection.Yaw", "degrees", "Direction of the gaze to one side"),
    number("gaze_pitch", "EyeDirection.Pitch", "degrees", "Direction of the gaze up or down"),
    number("gaze_confidence", "EyeDirection.Confidence", "0-1", "Confidence in the gaze", per=100),
    number("brightness", "Quality.Brightness", "0-100", "Brightness of the face"),
    number("sharpness", "Quality.Sharpness", "0-100", "Sharpness of the face", fault="low"),
    number("confidence", "Confidence", "0-100", "Confidence that this is a face"),
    number("face_left", "BoundingBox.Left", "share of width", "Left edge of the face"),
    number("face_top", "BoundingBox.Top", "share of height", "Top edge of the face"),
    number("face_width", "BoundingBox.Width", "share of width", "Width of the face"),
    number("face_height", "BoundingBox.Height", "share of height", "Height of the face"),
    _left_eye("X", "width"),
    _left_eye("Y", "height"),
)


def parse(body: str | bytes, wanted: LabelledFace | None = None) -> Result:
    document = parsing.load(body)
    faces = document["FaceDetails"].items
    if faces is None or not all(isinstance(face.value, dict) for face in faces):
        return parsing.failure(document, document["__type"].code() or document["Error.Code"].code(), TITLE)
    # AWS gives boxes as shares of the picture's width and height.
    place = parsing.Place("BoundingBox", scale=wanted.picture_size if wanted else (1, 1))
    return parsing.answer(
        body, faces, FIELDS, place=place, ages=["AgeRange.Low", "AgeRange.High"], wanted=wanted
    )
