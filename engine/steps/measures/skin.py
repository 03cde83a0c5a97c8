"""Measures the skin's apparent tone, unless the photo is monochrome."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ageaudit.engine.attributes import PLAIN_ENDS, Attribute, Kind, Value
from ageaudit.engine.steps.measures.head import TOO_LITTLE, heads_of, why_no_head
from ageaudit.engine.steps.step import DETECT, Input, Measure, Result

if TYPE_CHECKING:
    from ageaudit.engine.vision.landmarks import Head

THUMBNAIL_SIDE = 144
"""With no head to look at, a copy of this size says whether the photo has colour."""
_GROUP_TITLES = {
    "1-5": "very light",
    "6-10": "light",
    "11-15": "fairly light",
    "16-21": "medium",
    "22-28": "dark",
    "29-36": "very dark",
}


def _tone(
    name: str, unit: str, meaning: str, kind: Kind = "number", *, ends: tuple[str, str] = PLAIN_ENDS
) -> Attribute:
    """To a reader, all measures of the skin are one thing."""
    caveat = "This also follows the lighting, so it need not be the person's skin tone."
    return Attribute(
        name, kind, unit, meaning, title="how the skin appears in the photo", caveat=caveat, ends=ends
    )


def _channels(name: str, meaning: str) -> list[Attribute]:
    return [
        _tone(
            f"{name}_{channel}", "0-255", f"{channel.capitalize()} in {meaning}", ends=("darkest", "lightest")
        )
        for channel in ("red", "green", "blue")
    ]


class SkinMeasures(Measure):
    needs = (DETECT,)
    attributes = (
        Attribute(
            "image.greyscale",
            "flag",
            "",
            "The photo is monochrome: grey, sepia or another single tint",
            title="being monochrome",
        ),
        *_channels("skin.ssd", "the photo's skin-coloured pixels (the paper's SSD); it loses dark skin"),
        *_channels("skin.fce", "the face's dominant colour (the paper's FCE)"),
        _tone(
            "skin.von_luschan",
            "tile 1-36",
            "The von Luschan tile nearest to FCE; higher is darker",
            ends=("lightest", "darkest"),
        ),
        replace(
            _tone(
                "skin.von_luschan_group", "tiles", "The von Luschan tile's group, as in the paper", "category"
            ),
            level_titles=_GROUP_TITLES,
        ),
        _tone(
            "skin.lightness",
            "L*",
            "How light the cheeks and nose appear, from 0 to 100",
            ends=("darkest", "lightest"),
        ),
        _tone(
            "skin.hue",
            "degrees",
            "The hue of cheeks and nose; lower is redder, higher is yellower",
            ends=("reddest", "yellowest"),
        ),
        _tone(
            "skin.ita",
            "degrees",
            "The individual typology angle of cheeks and nose; higher is lighter",
            ends=("darkest", "lightest"),
        ),
        _tone(
            "skin.monk",
            "tone 1-10",
            "The Monk tone nearest to cheeks and nose; higher is darker",
            ends=("lightest", "darkest"),
        ),
    )

    def fingerprint(self) -> dict[str, str]:
        return {"version": "2", "landmarks": self.setup.landmark_model}

    def run(self, inputs: Sequence[Input]) -> list[Result]:
        from ageaudit.engine.vision.skin import skin, ssd

        # Each part is done for all photos before the next, which keeps its tables in the processor's cache.
        heads = heads_of(inputs, self.setup)
        in_colour = [place for place, one in enumerate(inputs) if _has_colour(one, heads[place])]
        tones = {place: ssd(inputs[place].picture) for place in in_colour}
        for place in in_colour:
            if head := heads[place]:
                tones[place] |= skin(head)
        return [self._result(one, tones.get(place)) for place, one in enumerate(inputs)]

    def _result(self, one: Input, tones: dict[str, Value] | None) -> Result:
        if tones is None:
            return self.result({"image.greyscale": True}, lambda _: "the photo is monochrome")

        def why_missing(name: str) -> str:
            if name.startswith("skin.ssd_"):
                return "no pixel passed SSD's colour gate"
            return why_no_head(one) or TOO_LITTLE

        return self.result({"image.greyscale": False} | tones, why_missing)


def _has_colour(one: Input, head: "Head | None") -> bool:
    from ageaudit.engine.vision.copies import overview
    from ageaudit.engine.vision.raster import resized
    from ageaudit.engine.vision.whole_image import is_monochrome

    if head:
        return not is_monochrome(head.rgb)
    whole = overview(one.picture)
    return not is_monochrome(resized(whole, THUMBNAIL_SIDE / max(whole.shape)))
