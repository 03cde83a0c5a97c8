"""Runs every measuring step on one picture, as a job would, and gathers what they give."""

from dataclasses import dataclass
from functools import cache

from ageaudit.engine.steps import registry
from ageaudit.engine.steps.step import DETECT, Input
from ageaudit.engine.vision.models import Setup

ATTRIBUTES = [attribute for step in registry.measures(Setup(None, None)) for attribute in step.attributes]

_steps = cache(registry.measures)


@dataclass(frozen=True)
class Measurement:
    outcome: str
    reason: str | None
    box: tuple | None
    values: dict
    missing: dict


def measure(picture, setup, label_box=None):
    face = Input(picture, label_box)
    values, missing = {}, {}
    for step in _steps(setup):
        [result] = step.run([face])
        face.results[step.name] = result
        values |= result.attributes
        missing |= result.missing
    detection = face.results[DETECT]
    return Measurement(detection.outcome, detection.reason, detection.box, values, missing)
