"""Measures the face: how well it was captured, its pose and its expression."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ageaudit.engine.attributes import Value, number
from ageaudit.engine.steps.measures.head import TOO_LITTLE, heads_of, why_no_head
from ageaudit.engine.steps.step import DETECT, Input, Measure, Result

if TYPE_CHECKING:
    from ageaudit.engine.vision.landmarks import Head

_FROM_LANDMARKS = (
    number(
        "face.yaw",
        "degrees",
        "Head turned; positive is towards the photo's right",
        title="head turn",
        fault="either",
        ends=("most leftward", "most rightward"),
    ),
    number(
        "face.pitch",
        "degrees",
        "Head nodded; positive is up",
        title="looking up or down",
        fault="either",
        ends=("most downward", "most upward"),
    ),
    number(
        "face.roll",
        "degrees",
        "Head tilted; positive is clockwise, and near 90 or -90 is sideways",
        title="head tilt",
        fault="either",
        ends=("most anticlockwise", "most clockwise"),
    ),
    number(
        "face.eyes_open",
        "ratio",
        "The eyes' height over their width",
        title="how open the eyes are",
        fault="low",
        ends=("most closed", "most open"),
    ),
    number(
        "face.mouth_open",
        "ratio",
        "The gap between the lips over the mouth's width",
        title="how open the mouth is",
        ends=("most closed", "most open"),
    ),
    number(
        "face.smile",
        "ratio",
        "The mouth's width over the distance between the outer eye corners",
        title="smiling",
        ends=("narrowest", "broadest"),
    ),
)


class FaceMeasures(Measure):
    needs = (DETECT,)
    attributes = (
        number(
            "face.blur",
            "ratio",
            "How soft the face's strongest edges are; higher is blurrier",
            fault="high",
            ends=("sharpest", "blurriest"),
        ),
        number(
            "face.noise",
            "grey levels",
            "Grain on the face, as a standard deviation",
            fault="high",
            ends=("cleanest", "grainiest"),
        ),
        # Exposure and contrast have no `fault`: they follow skin tone, so a rule would reject people.
        number(
            "face.exposure",
            "0-1",
            "The face's mean brightness; it also follows skin tone",
            title="the face's brightness",
            caveat="A face's brightness also follows skin tone.",
            ends=("darkest", "brightest"),
        ),
        number(
            "face.over_exposed",
            "0-1",
            "The share of the face that is burnt out",
            title="over-exposure",
            fault="high",
            ends=("least burnt-out", "most burnt-out"),
        ),
        number("face.contrast", "ratio", "The spread of the face's brightness over its mean"),
        number(
            "face.lighting_asymmetry",
            "0-1",
            "How much brighter one side of the face is than the other",
            title="uneven lighting",
            fault="high",
            ends=("most even", "most uneven"),
        ),
        number(
            "face.size",
            "pixels",
            "The face's width in the original photo",
            title="the face's size",
            fault="low",
            ends=("smallest", "largest"),
        ),
        *_FROM_LANDMARKS,
    )

    def fingerprint(self) -> dict[str, str]:
        return {"version": "2", "landmarks": self.setup.landmark_model}

    def run(self, inputs: Sequence[Input]) -> list[Result]:
        heads = heads_of(inputs, self.setup)
        return [self._measure(one, head) for one, head in zip(inputs, heads, strict=True)]

    def _measure(self, one: Input, head: "Head | None") -> Result:
        from ageaudit.engine.vision.geometry import geometry
        from ageaudit.engine.vision.quality import quality

        def why_missing(name: str) -> str:
            needs_model = any(attribute.name == name for attribute in _FROM_LANDMARKS)
            return why_no_head(one) or ("needs the landmark model" if needs_model else TOO_LITTLE)

        values: dict[str, Value] = {}
        if head:
            values |= {"face.size": head.width} | quality(head)
            if self.setup.landmarks:
                values |= geometry(head.points)
        return self.result(values, why_missing)
