"""Measures one picture: finds its face, and gives every attribute a value or a reason."""

from ageaudit.engine.attributes import Value
from ageaudit.engine.vision.catalogue import ATTRIBUTES
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.detect import box_of, find_faces, working_copy
from ageaudit.engine.vision.detectors import load_detector
from ageaudit.engine.vision.geometry import geometry
from ageaudit.engine.vision.landmarks import cut_head
from ageaudit.engine.vision.measurement import Measurement
from ageaudit.engine.vision.models import Setup
from ageaudit.engine.vision.quality import quality
from ageaudit.engine.vision.raster import resized
from ageaudit.engine.vision.shape import MEAN_FACE
from ageaudit.engine.vision.skin import skin, ssd
from ageaudit.engine.vision.whole_image import is_monochrome, whole_image

_NEED_LANDMARKS = frozenset(geometry(MEAN_FACE[:, :2]))


def measure(picture: Picture, setup: Setup) -> Measurement:
    """Raises `BadImage` if the picture cannot be decoded."""
    pixels = working_copy(picture)
    faces = find_faces(picture, load_detector(setup.yunet))
    # With several faces nobody knows whom the label describes, so none is measured.
    head = cut_head(picture, faces[0], setup.landmarks) if len(faces) == 1 else None

    values = whole_image(picture, pixels)
    monochrome = is_monochrome(head.rgb if head else resized(pixels, 144 / max(pixels.shape)))
    values["image.greyscale"] = monochrome
    if not monochrome:
        values |= ssd(pixels)
    if head:
        values |= {"face.size": head.width} | quality(head)
        if setup.landmarks:
            values |= geometry(head.points)
        if not monochrome:
            values |= skin(head)

    reason = None if head else f"{len(faces)} faces of similar size" if faces else "no face was found"
    missing = {
        attribute.name: _why_missing(attribute.name, values, reason)
        for attribute in ATTRIBUTES
        if attribute.name not in values
    }
    outcome = "ok" if head else "many_faces" if faces else "no_face"
    return Measurement(outcome, reason, box_of(faces[0], picture.size) if faces else None, values, missing)


def _why_missing(name: str, values: dict[str, Value], no_head: str | None) -> str:
    if name == "image.jpeg_quality":
        return "not a JPEG"
    if name.startswith("skin.") and values["image.greyscale"]:
        return "the photo is monochrome"
    if name.startswith("skin.ssd_"):
        return "no pixel passed SSD's colour gate"
    if no_head:
        return no_head
    return "needs the landmark model" if name in _NEED_LANDMARKS else "too little of the face is visible"
