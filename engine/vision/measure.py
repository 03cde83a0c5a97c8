"""Measures one picture: finds its face, and gives every attribute a value or a reason."""

from ageaudit.engine.attributes import Value
from ageaudit.engine.providers.protocol import has_rival
from ageaudit.engine.vision.catalogue import ATTRIBUTES
from ageaudit.engine.vision.copies import overview
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.detect import box_of, find_faces
from ageaudit.engine.vision.detectors import load_detector
from ageaudit.engine.vision.geometry import geometry
from ageaudit.engine.vision.landmarks import TOO_SMALL, cut_head, why_unmeasurable
from ageaudit.engine.vision.measurement import Measurement, Outcome
from ageaudit.engine.vision.models import Setup
from ageaudit.engine.vision.quality import quality
from ageaudit.engine.vision.raster import resized
from ageaudit.engine.vision.shape import MEAN_FACE
from ageaudit.engine.vision.skin import skin, ssd
from ageaudit.engine.vision.whole_image import is_monochrome, whole_image

_REASONS = {"ok": None, "no_face": "no face was found", "many_faces": "more than one face of similar size"}
_NEED_LANDMARKS = frozenset(geometry(MEAN_FACE[:, :2]))


def measure(picture: Picture, setup: Setup) -> Measurement:
    """Raises `BadImage` if the picture cannot be decoded."""
    pixels = overview(picture)
    faces = find_faces(picture, load_detector(setup.yunet))
    outcome: Outcome = (
        "many_faces" if has_rival(face.width for face in faces) else "ok" if faces else "no_face"
    )
    obstacle = _REASONS[outcome] or why_unmeasurable(faces[0])
    profile = faces[0].profile if outcome == "ok" and obstacle != TOO_SMALL else None
    head = None if obstacle else cut_head(picture, faces[0], setup.landmarks)

    values = whole_image(picture, pixels)
    monochrome = is_monochrome(head.rgb if head else resized(pixels, 144 / max(pixels.shape)))
    values["image.greyscale"] = monochrome
    if not monochrome:
        values |= ssd(picture)
    if profile is not None:
        values["face.profile"] = profile
    if head:
        values |= {"face.size": head.width} | quality(head)
        if setup.landmarks:
            values |= geometry(head.points)
        if not monochrome:
            values |= skin(head)

    missing = {
        attribute.name: _why_missing(attribute.name, values, obstacle)
        for attribute in ATTRIBUTES
        if attribute.name not in values
    }
    box = box_of(faces[0], picture.size) if faces else None
    return Measurement(outcome, _REASONS[outcome], box, values, missing)


def _why_missing(name: str, values: dict[str, Value], obstacle: str | None) -> str:
    if name == "image.jpeg_quality":
        return "not a JPEG"
    if name.startswith("skin.") and values["image.greyscale"]:
        return "the photo is monochrome"
    if name.startswith("skin.ssd_"):
        return "no pixel passed SSD's colour gate"
    if obstacle:
        return obstacle
    if name == "face.profile":
        return "needs the YuNet model"
    return "needs the landmark model" if name in _NEED_LANDMARKS else "too little of the face is visible"
