"""The research photos as the appearance model sees them, with their labels and their half of the split."""

import csv
import hashlib
import re
from dataclasses import dataclass

from ageaudit.engine.vision.copies import overview
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.detect import box_of, find_faces
from ageaudit.engine.vision.detectors import load_detector
from ageaudit.engine.vision.models import find_setup
from ageaudit.engine.vision.whole_image import is_monochrome

SETS = ("portraits", "fairface", "fgnet", "clap", "utkface", "london")
_TABLES = {"portraits": "truth.csv", "fairface": "labels.csv", "clap": "labels.csv", "london": "labels.csv"}


@dataclass(frozen=True)
class Head:
    picture: Picture
    box: tuple
    roll: float
    monochrome: bool


def labels_of(data, name):
    """Each photo's labels, by its path within the data folder."""
    if name in _TABLES:
        with (data / name / _TABLES[name]).open() as table:
            return {f"{name}/{row['file']}": row for row in csv.DictReader(table)}
    pattern, age = {"fgnet": ("fgnet/images/*", r"\d+A(\d+)"), "utkface": ("utkface/*", r"(\d+)_")}[name]
    return {
        str(path.relative_to(data)): {"age": re.match(age, path.name, re.IGNORECASE)[1]}
        for path in sorted(data.glob(pattern))
    }


def is_held_out(file):
    """Whether a photo is in the half that no prompt or cut was tuned on. FG-NET is split by person."""
    key = file[: len("fgnet/images/001")] if file.startswith("fgnet/") else file
    return hashlib.sha256(f"seed 0:{key}".encode()).digest()[0] % 2 == 1


def head_in(path, models):
    """The photo's largest face, or None if it has none."""
    picture = Picture(path.read_bytes())
    faces = find_faces(picture, load_detector(find_setup(models).yunet))
    if not faces:
        return None
    return Head(picture, box_of(faces[0], picture.size), faces[0].roll, is_monochrome(overview(picture)))
