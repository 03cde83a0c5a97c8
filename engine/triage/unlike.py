"""Whether a case's faces were captured unlike the audit's. The miss rate only holds if they are alike."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

SAMPLE = 2000
"""About this many faces of each side are compared."""
LARGE_DISTANCE = 0.25
FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Aspect:
    """A measure of capture, and what to call faces that have less and more of it."""

    less: str
    more: str
    unit: str = ""
    """Figures are given only with a unit. A blur of 0.36 would tell the reader nothing."""
    either_way: bool = False
    """Whether only its size matters, as with a turn to the left or the right."""


ASPECTS = {
    "face.size": Aspect("smaller", "larger", " pixels wide"),
    "face.blur": Aspect("sharper", "blurrier"),
    "face.noise": Aspect("less grainy", "grainier"),
    "face.exposure": Aspect("darker", "brighter"),
    "face.contrast": Aspect("lower in contrast", "higher in contrast"),
    "face.lighting_asymmetry": Aspect("more evenly lit", "less evenly lit"),
    "face.yaw": Aspect("turned less to the side", "turned further to the side", " degrees", either_way=True),
}


def differences(audited: Mapping[str, Sequence[float]], subjects: int, case: pd.DataFrame) -> Iterator[str]:
    """A phrase for each measure whose Kolmogorov-Smirnov distance is both large and beyond chance.

    `case` has a row for each face, with its `image_id`. Chance is counted in the audit's subjects and the
    case's photos, since faces of one person or in one photo are alike.
    """
    for name, aspect in ASPECTS.items():
        if not audited.get(name) or name not in case:
            continue
        measured = case.dropna(subset=name)
        old, new = np.array(audited[name]), measured[name].to_numpy(float)
        if aspect.either_way:
            old, new = np.abs(old), np.abs(new)
        sizes = 1 / min(subjects, len(old)) + 1 / measured["image_id"].nunique()
        chance = math.sqrt(math.log(2 * len(ASPECTS) / FALSE_ALARMS) / 2 * sizes)
        distance = _signed_distance(old, new)
        if abs(distance) > max(LARGE_DISTANCE, chance):
            phrase = aspect.more if distance > 0 else aspect.less
            medians = f"typically {_short(np.median(new))}{aspect.unit}, against {_short(np.median(old))}"
            yield f"{phrase} ({medians})" if aspect.unit else phrase


def _signed_distance(old: np.ndarray, new: np.ndarray) -> float:
    """The widest gap between the two cumulative distributions. It is positive where `new` is the higher."""
    points = np.concatenate([old, new])
    old_below, new_below = (np.searchsorted(np.sort(one), points, "right") / len(one) for one in (old, new))
    gaps = old_below - new_below
    return float(gaps[np.abs(gaps).argmax()])


def _short(value: float) -> str:
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"
