"""Photos whose estimates are painted into them, the model that reads those, and an audit of that model."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ageaudit import CaseFile, JobOptions, Study
from ageaudit.engine.demo.drawing import portrait
from tests.support.lab import Lab

SIDE = 160
NO_ANSWER = 127
MODEL = """
import os, time
from pathlib import Path

def age(image, box):
    with (Path(__file__).parent / "calls").open("a") as calls:
        calls.write(".")
    time.sleep(float(os.environ.get("DELAY", 0)))
    painted = image[-1, (box[0] + box[2]) // 2, 0] / 2
    return None if painted == 127 else painted

def score(image, box):
    return dict(score=age(image, box) / 100, over=18)

def decision(image, box):
    return dict(decision=bool(age(image, box) >= 25), over=18)

def batch(images, boxes):
    return list(map(age, images, boxes))

def whole_photo(image, box):
    return image[-1, 0, 0] / 2
"""
ERRORS = (-3.5, -2, -1, 1, 2, 3.5)
"""Each audited age has one photo with each of these errors."""
AGES = (4, 8, 12, 15, 16, 17, 17, 17, 18, 18, 18, 20, 30)


def painted(*estimates, seed=0, side=SIDE):
    """A PNG of faces side by side, each over a strip whose colour is twice its estimate."""
    faces = [portrait(12, seed + place, size=side, tone=0.3).copy() for place in range(len(estimates))]
    for face, estimate in zip(faces, estimates, strict=True):
        face[-2:] = round(2 * estimate)
    file = io.BytesIO()
    Image.fromarray(np.hstack(faces)).save(file, "PNG")
    return file.getvalue()


def make_audit(home):
    lab = Lab(home)
    people = [(age, error) for age in AGES for error in ERRORS]
    for number, (age, error) in enumerate(people):
        (lab.photos / f"{number + 1:03}A{age:02}.png").write_bytes(painted(age + error, seed=number))
    (home / "model.py").write_text(MODEL)
    lab.run(*(f"py:{home / 'model.py'}:{name}" for name in ("age", "score", "decision", "whole_photo")))
    return lab


@dataclass
class Case:
    """A folder to triage, beside the audit of the painted model."""

    home: Path
    audited: Lab

    def __post_init__(self):
        self.photos, self.db = self.home / "exhibit", self.home / "case.db"
        self.photos.mkdir()
        self._calls_before = self.audited.calls

    @property
    def file(self):
        return CaseFile.open(self.db)

    @property
    def calls(self):
        return self.audited.calls - self._calls_before

    def spec(self, function="age"):
        return f"py:{self.audited.home / 'model.py'}:{function}"

    def add(self, name, *estimates, **drawing):
        (self.photos / name).parent.mkdir(exist_ok=True, parents=True)
        (self.photos / name).write_bytes(painted(*estimates, **drawing))

    def triage(self, function="age", *, options=None, **given):
        given = {"photos": self.photos, "provider": self.spec(function), "audit": self.audited.db} | given
        usual = {"workers": 1, "models": self.audited.models, "keep_answers": True}
        return self.file.triage(**given, options=JobOptions(**usual | (options or {})))

    def rows(self, *columns, **wanted):
        rows = self.file.queue(**wanted)[list(columns)]
        return [tuple(row) for row in rows.to_numpy(dtype=object, na_value=None)]

    def own_audit(self):
        """A copy of the audit that a test may change."""
        path = self.home / "audit.db"
        path.write_bytes(self.audited.db.read_bytes())
        return Study.open(path)
