"""Every built-in appearance attribute: its words for the user, and its phrases and cuts for the model.

Each phrase completes "a photo of a child ...". docs/appearance.md says how they were chosen and checked.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal


@dataclass(frozen=True, kw_only=True)
class Trait:
    name: str
    title: str
    meaning: str
    retake: bool
    """Whether taking the photo again, there and then, can mend it."""
    rough: bool = False
    """Whether its precision is under 70%, or there were too few examples to tell."""


@dataclass(frozen=True, kw_only=True)
class Flag(Trait):
    """True when the head fits one of `signs` better than the plain sentence and every rival, by `cut`."""

    kind: ClassVar[Literal["flag"]] = "flag"
    signs: tuple[str, ...]
    rivals: tuple[str, ...]
    cut: float


@dataclass(frozen=True)
class Choice:
    value: str
    phrase: str
    bonus: float = 0.0
    """Added to the similarity. A rare value has a negative one, so that it needs clearer evidence."""
    rough: bool = False
    """As for a whole attribute, but of this value alone."""


@dataclass(frozen=True, kw_only=True)
class Category(Trait):
    """Its value is the choice that fits the head best."""

    kind: ClassVar[Literal["category"]] = "category"
    choices: tuple[Choice, ...]


_GLASSES, _SUNGLASSES, _GOGGLES = "wearing glasses", "wearing sunglasses", "wearing swimming goggles"
_BEARD, _MOUSTACHE, _SHAVEN = "with a beard", "with a moustache", "with a clean-shaven face"
_SHORT_HAIR, _LONG_HAIR, _FRINGE = "with short hair", "with long hair", "with bangs covering the forehead"
_HAND_ON_MOUTH, _HAND_ON_CHEEK = "with a hand covering the mouth", "with a hand on the cheek"
_MASK, _NO_MAKEUP, _CAP = "wearing a surgical mask", "with no makeup", "wearing a cap"
_PROFILE, _OPEN_MOUTH = "seen in profile", "with an open mouth"
_HAIR_COVERINGS = (_CAP, "wearing a headscarf", "wearing a hood", "wearing a helmet", "wearing a turban")

FLAGS = (
    Flag(
        name="appearance.glasses",
        title="Glasses",
        meaning="Wears glasses with clear lenses",
        retake=True,
        signs=(_GLASSES,),
        rivals=(_SUNGLASSES, _GOGGLES),
        cut=0.0,
    ),
    Flag(
        name="appearance.sunglasses",
        title="Sunglasses",
        meaning="Wears glasses with dark or tinted lenses",
        retake=True,
        signs=(_SUNGLASSES,),
        rivals=(_GLASSES, _GOGGLES),
        cut=0.0,
    ),
    Flag(
        name="appearance.goggles",
        title="Goggles",
        meaning="Wears swimming or safety goggles",
        retake=True,
        rough=True,
        signs=(_GOGGLES,),
        rivals=(_GLASSES, _SUNGLASSES),
        cut=0.03,
    ),
    Flag(
        name="appearance.beard",
        title="Beard",
        meaning="Has hair on the chin or jaw, from heavy stubble to a full beard",
        retake=False,
        signs=(_BEARD, "with a goatee"),
        rivals=(_SHAVEN, _MOUSTACHE),
        cut=0.045,
    ),
    Flag(
        name="appearance.moustache",
        title="Moustache",
        meaning="Has hair on the upper lip, alone or with a beard",
        retake=False,
        signs=(_MOUSTACHE, _BEARD),
        rivals=(_SHAVEN,),
        cut=0.06,
    ),
    Flag(
        name="appearance.sideburns",
        title="Sideburns",
        meaning="Has hair down the cheeks in front of the ears",
        retake=False,
        rough=True,
        signs=("with sideburns",),
        rivals=(_SHORT_HAIR,),
        cut=0.085,
    ),
    Flag(
        name="appearance.lip_makeup",
        title="Lip make-up",
        meaning="Wears lipstick that is plain to see",
        retake=True,
        signs=("wearing lipstick", "wearing red lipstick"),
        rivals=(_NO_MAKEUP, _PROFILE, _OPEN_MOUTH, "with food around the mouth"),
        cut=0.03,
    ),
    Flag(
        name="appearance.eye_makeup",
        title="Eye make-up",
        meaning="Wears eyeliner, mascara or eyeshadow that is plain to see",
        retake=True,
        signs=("wearing eyeliner and eyeshadow",),
        rivals=(_NO_MAKEUP,),
        cut=0.035,
    ),
    Flag(
        name="appearance.headwear",
        title="Headwear",
        meaning="Wears a hat, cap, hood, helmet, headscarf or turban",
        retake=True,
        signs=("wearing a hat", "wearing a beanie", *_HAIR_COVERINGS),
        rivals=(_SHORT_HAIR,),
        cut=0.05,
    ),
    Flag(
        name="appearance.mask",
        title="Face mask",
        meaning="Wears a mask over the nose and mouth",
        retake=True,
        rough=True,
        signs=(_MASK,),
        rivals=(_HAND_ON_MOUTH,),
        cut=0.03,
    ),
    Flag(
        name="appearance.bald",
        title="Bald",
        meaning="The top of the head is bald or shaved; a baby's thin hair does not count",
        retake=False,
        rough=True,
        signs=("with a bald head",),
        rivals=(_SHORT_HAIR, _CAP, _PROFILE, "with grey hair"),
        cut=0.03,
    ),
    Flag(
        name="appearance.hair_hidden",
        title="Hair hidden",
        meaning="Headwear hides most of the hair",
        retake=True,
        signs=_HAIR_COVERINGS,
        rivals=(_SHORT_HAIR, _LONG_HAIR, _FRINGE),
        cut=0.065,
    ),
    Flag(
        name="appearance.forehead_covered",
        title="Forehead covered",
        meaning="A fringe covers half of the forehead or more",
        retake=True,
        signs=(_FRINGE,),
        rivals=("with a bare forehead", _LONG_HAIR),
        cut=0.036,
    ),
    Flag(
        name="appearance.eyes_covered",
        title="Eyes covered",
        meaning="A hand, hair or a cloth hides the eyes",
        retake=True,
        rough=True,
        signs=("with a hand covering the eyes", "wearing a blindfold", "with hair covering the eyes"),
        rivals=("with closed eyes", "with wide open eyes", _HAND_ON_CHEEK, _FRINGE, _LONG_HAIR, _SUNGLASSES),
        cut=0.015,
    ),
    Flag(
        name="appearance.mouth_covered",
        title="Mouth covered",
        meaning="A hand, a mask or an object hides part of the mouth",
        retake=True,
        rough=True,
        signs=(
            _HAND_ON_MOUTH,
            _MASK,
            "with a pacifier in the mouth",
            "drinking from a cup",
            "with a microphone in front of the mouth",
        ),
        rivals=(_HAND_ON_CHEEK, _OPEN_MOUTH),
        cut=0.07,
    ),
)

HAIR_COLOUR = Category(
    name="appearance.hair_colour",
    title="Hair colour",
    meaning="The colour of the hair: black, brown, blond, red or grey",
    retake=False,
    choices=(
        Choice("black", "with black hair", 0.006),
        Choice("brown", "with brown hair"),
        Choice("blond", "with blond hair", -0.004),
        Choice("red", "with red hair", -0.010, rough=True),
        Choice("grey", "with grey hair", -0.004),
    ),
)
EXPRESSION = Category(
    name="appearance.expression",
    title="Expression",
    meaning="How the face looks, which need not be how the person feels",
    retake=True,
    choices=(
        Choice("neutral", "with a neutral expression"),
        Choice("happiness", "smiling"),
        Choice("sadness", "with a sad expression", -0.020, rough=True),
        Choice("surprise", "with a surprised expression", -0.026, rough=True),
        Choice("anger", "with an angry expression", -0.032, rough=True),
        Choice("fear", "with a fearful expression", -0.026, rough=True),
        Choice("disgust", "with a disgusted expression", -0.032, rough=True),
        Choice("contempt", "with a contemptuous smirk", -0.026, rough=True),
    ),
)
CATEGORIES = (HAIR_COLOUR, EXPRESSION)
ATTRIBUTES: tuple[Flag | Category, ...] = (*FLAGS, *CATEGORIES)
