"""Every attribute that ageaudit measures.

To add one, declare it here and return it from the function that measures its kind: `quality`, `geometry`,
`skin` or `whole_image`. Then raise `RECIPE`.
"""

from ageaudit.engine.attributes import Attribute

RECIPE = "1"
"""The version of the measuring code. Studies measure again when it changes."""


def _number(name: str, unit: str, meaning: str) -> Attribute:
    return Attribute(name, "number", unit, meaning)


def _channels(name: str, meaning: str) -> list[Attribute]:
    return [
        _number(f"{name}_{channel}", "0-255", f"{channel.capitalize()} in {meaning}")
        for channel in ("red", "green", "blue")
    ]


ATTRIBUTES: tuple[Attribute, ...] = (
    _number("face.blur", "ratio", "How soft the face's strongest edges are; higher is blurrier"),
    _number("face.noise", "grey levels", "Grain on the face, as a standard deviation"),
    _number("face.exposure", "0-1", "The face's mean brightness; it also follows skin tone"),
    _number("face.under_exposed", "0-1", "How far the photo's highlights fall short of white"),
    _number("face.over_exposed", "0-1", "The share of the face that is burnt out"),
    _number("face.contrast", "ratio", "The spread of the face's brightness over its mean"),
    _number("face.lighting_asymmetry", "0-1", "How much brighter one side of the face is than the other"),
    _number("face.size", "pixels", "The face's width in the original photo"),
    Attribute("face.profile", "flag", "", "The face is seen from the side, too far to measure anything else"),
    _number("face.yaw", "degrees", "Head turned; positive is towards the photo's right"),
    _number("face.pitch", "degrees", "Head nodded; positive is up"),
    _number("face.roll", "degrees", "Head tilted; positive is clockwise, and near 90 or -90 is sideways"),
    _number("face.eyes_open", "ratio", "The eyes' height over their width"),
    _number("face.mouth_open", "ratio", "The gap between the lips over the mouth's width"),
    _number("face.smile", "ratio", "The mouth's width over the distance between the outer eye corners"),
    _number("image.width", "pixels", "The upright photo's width"),
    _number("image.height", "pixels", "The upright photo's height"),
    _number("image.area", "pixels", "Width times height"),
    _number("image.jpeg_quality", "1-100", "The quality setting at which the JPEG was last saved"),
    Attribute("image.greyscale", "flag", "", "The photo is monochrome: grey, sepia or another single tint"),
    *_channels("skin.ssd", "the photo's skin-coloured pixels (the paper's SSD); it loses dark skin"),
    *_channels("skin.fce", "the face's dominant colour (the paper's FCE)"),
    _number("skin.von_luschan", "tile 1-36", "The von Luschan tile nearest to FCE; higher is darker"),
    Attribute("skin.von_luschan_group", "category", "tiles", "The von Luschan tile's group, as in the paper"),
    _number("skin.lightness", "L*", "How light the cheeks and nose appear, from 0 to 100"),
    _number("skin.hue", "degrees", "The hue of cheeks and nose; lower is redder, higher is yellower"),
    _number("skin.ita", "degrees", "The individual typology angle of cheeks and nose; higher is lighter"),
    _number("skin.monk", "tone 1-10", "The Monk tone nearest to cheeks and nose; higher is darker"),
)
