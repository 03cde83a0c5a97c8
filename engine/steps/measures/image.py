"""Measures the photo as a whole, which needs no face."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ageaudit.engine.attributes import number
from ageaudit.engine.steps.step import Input, Measure, Result

if TYPE_CHECKING:
    from ageaudit.engine.vision.decode import Picture


class ImageMeasures(Measure):
    attributes = (
        number(
            "face.under_exposed",
            "0-1",
            "How far the photo's highlights fall short of white",
            title="under-exposure",
            fault="high",
            ends=("brightest", "darkest"),
        ),
        number("image.width", "pixels", "The upright photo's width", ends=("narrowest", "widest")),
        number("image.height", "pixels", "The upright photo's height", ends=("shortest", "tallest")),
        number("image.area", "pixels", "Width times height", ends=("smallest", "largest")),
        number(
            "image.jpeg_quality",
            "1-100",
            "The quality setting at which the JPEG was last saved",
            title="JPEG quality",
            fault="low",
        ),
    )

    def fingerprint(self) -> dict[str, str]:
        return {"version": "2"}

    def run(self, inputs: Sequence[Input]) -> list[Result]:
        return [self._measure(one.picture) for one in inputs]

    def _measure(self, picture: "Picture") -> Result:
        """The result's `data` is the perceptual hash, by which near-copies are found."""
        from ageaudit.engine.vision.copies import overview
        from ageaudit.engine.vision.perceptual_hash import perceptual_hash
        from ageaudit.engine.vision.whole_image import whole_image

        # Only the JPEG quality can be missing.
        result = self.result(whole_image(picture, overview(picture)), lambda _: "not a JPEG")
        return replace(result, data=perceptual_hash(picture))
