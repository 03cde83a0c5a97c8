"""Azure Face's detect: its attributes, and how to read what it returns."""

from ageaudit.engine.steps.remote import parsing
from ageaudit.engine.steps.remote.parsing import Field, LabelledFace, Node, category, field, flag, number
from ageaudit.engine.steps.step import Result

TITLE = "Azure Face"
SETTINGS = {"api_version": "v1.2", "detection_model": "detection_01"}
EMOTIONS = ("anger", "contempt", "disgust", "fear", "happiness", "neutral", "sadness", "surprise")
HAIR_COLOURS = ("black", "blond", "brown", "gray", "red", "white", "other", "unknown")
GLASSES = ("noGlasses", "readingGlasses", "sunglasses", "swimmingGoggles")
EXPOSURES = ("underExposure", "goodExposure", "overExposure")
MASKS = ("noMask", "faceMask", "otherMaskOrOcclusion", "uncertain")
LEVELS = ("low", "medium", "high")
FACE = "faceAttributes."


def _accessory(kind: str) -> Field:
    def read(face: Node) -> float | None:
        # The list names only what was seen, so an accessory that it leaves out is a real zero.
        accessories = face[FACE + "accessories"]
        if accessories.items is None:
            return None
        entry = accessories.entry("type", kind)
        return entry["confidence"].number() if entry.present else 0.0

    return field(f"accessory_{kind}", "number", "0-1", f"Confidence in the accessory '{kind}'", read)


def _hair_colour(colour: str) -> Field:
    return field(
        f"hair_{colour}",
        "number",
        "0-1",
        f"Confidence that the hair colour is '{colour}'",
        lambda face: face[FACE + "hair.hairColor"].entry("color", colour)["confidence"].number(),
    )


FIELDS = (
    number("blur", FACE + "blur.value", "0-1", "Blur of the face", fault="high"),
    category("blur_level", FACE + "blur.blurLevel", LEVELS, "Blur of the face, as a level"),
    number("exposure", FACE + "exposure.value", "0-1", "Exposure of the face, from dark to bright"),
    category("exposure_level", FACE + "exposure.exposureLevel", EXPOSURES, "Exposure, as a level"),
    number("noise", FACE + "noise.value", "0-1", "Noise in the face's pixels", fault="high"),
    category("noise_level", FACE + "noise.noiseLevel", LEVELS, "Noise, as a level"),
    number("roll", FACE + "headPose.roll", "degrees", "Tilt of the head towards a shoulder", fault="either"),
    number("yaw", FACE + "headPose.yaw", "degrees", "Turn of the head to one side", fault="either"),
    number("pitch", FACE + "headPose.pitch", "degrees", "Tilt of the head up or down", fault="either"),
    category("glasses", FACE + "glasses", GLASSES, "Kind of glasses"),
    flag("forehead_occluded", FACE + "occlusion.foreheadOccluded", "Something covers the forehead"),
    flag("eye_occluded", FACE + "occlusion.eyeOccluded", "Something covers an eye", fault="high"),
    flag("mouth_occluded", FACE + "occlusion.mouthOccluded", "Something covers the mouth", fault="high"),
    *map(_accessory, ("headwear", "glasses", "mask")),
    number("face_width", "faceRectangle.width", "pixels", "Width of the face in the picture sent"),
    number("face_height", "faceRectangle.height", "pixels", "Height of the face in the picture sent"),
    number("smile", FACE + "smile", "0-1", "Strength of the smile"),
    number("moustache", FACE + "facialHair.moustache", "0-1", "Amount of moustache"),
    number("beard", FACE + "facialHair.beard", "0-1", "Amount of beard"),
    number("sideburns", FACE + "facialHair.sideburns", "0-1", "Amount of sideburns"),
    number("bald", FACE + "hair.bald", "0-1", "Confidence that the head is bald"),
    flag("hair_invisible", FACE + "hair.invisible", "The hair cannot be seen"),
    *map(_hair_colour, HAIR_COLOURS),
    # The rest come only from saved responses: API v1.2 lacks them, or they need a model that gives no age.
    flag("eye_makeup", FACE + "makeup.eyeMakeup", "The eyes are made up"),
    flag("lip_makeup", FACE + "makeup.lipMakeup", "The lips are made up"),
    category("gender", FACE + "gender", ("female", "male", "genderless"), "Gender, as guessed from the face"),
    *(
        number(f"emotion_{name}", f"{FACE}emotion.{name}", "0-1", f"Confidence that the face shows '{name}'")
        for name in EMOTIONS
    ),
    category("mask", FACE + "mask.type", MASKS, "Kind of mask"),
    flag("nose_and_mouth_covered", FACE + "mask.noseAndMouthCovered", "A mask covers the nose and mouth"),
    category("recognition_quality", FACE + "qualityForRecognition", LEVELS, "Fitness for face recognition"),
)


def error_code(document: Node) -> str | None:
    """The most specific code in an error body."""
    return document["error.innererror.code"].code() or document["error.code"].code()


def parse(body: str | bytes, wanted: LabelledFace | None = None) -> Result:
    document = parsing.load(body)
    faces = document.items
    if faces is None or not all(f["faceRectangle"].present or f["faceAttributes"].present for f in faces):
        return parsing.failure(document, error_code(document), TITLE)
    return parsing.answer(
        body, faces, FIELDS, place=parsing.Place("faceRectangle"), ages=[FACE + "age"], wanted=wanted
    )
