"""What rejecting badly captured photos would do to the error, and whose photos it would cost."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ageaudit.engine.analysis.cases import attribute_names
from ageaudit.engine.analysis.columns import is_category
from ageaudit.engine.analysis.effects import LEVEL, Effect, corrected, flag_effect, scale_of
from ageaudit.engine.analysis.filters import Condition, meets
from ageaudit.engine.analysis.groups import SKIN_TONE, age_bands, split
from ageaudit.engine.analysis.intervals import mae_interval, rate_interval
from ageaudit.engine.analysis.samples import Mask, Sample, choosing_half, sample_of
from ageaudit.engine.analysis.sentences import change, evidence
from ageaudit.engine.analysis.slices import tail_conditions

COLUMNS = (
    "by", "group", "n", "subjects", "lost", "lost_share", "lost_low", "lost_high", "mae_before", "mae_after",
    "mae_after_low", "mae_after_high", "effect", "low", "high", "rules", "held_out", "sentence",
)  # fmt: skip

_HIGH, _LOW, _EITHER = (">=",), ("<=",), ("<=", ">=")
FAULTS = {
    "face.blur": _HIGH, "face.noise": _HIGH, "face.under_exposed": _HIGH, "face.over_exposed": _HIGH,
    "face.lighting_asymmetry": _HIGH, "face.size": _LOW, "face.eyes_open": _LOW, "image.jpeg_quality": _LOW,
    "face.yaw": _EITHER, "face.pitch": _EITHER, "face.roll": _EITHER,
    "aws.sharpness": _LOW, "aws.eyes_open": _LOW, "aws.face_occluded": _HIGH, "aws.sunglasses": _HIGH,
    "aws.yaw": _EITHER, "aws.pitch": _EITHER, "aws.roll": _EITHER,
    "azure.blur": _HIGH, "azure.noise": _HIGH, "azure.eye_occluded": _HIGH, "azure.mouth_occluded": _HIGH,
    "azure.yaw": _EITHER, "azure.pitch": _EITHER, "azure.roll": _EITHER,
}  # fmt: skip
"""What a retake could mend, and which end of it is the fault. A face's brightness and contrast are left
out because they follow skin tone: a rule on them would reject people, not photos."""

MOST_LOST = 0.3
_SHARES = (0.05, 0.1, 0.2)


def whatif(cases: pd.DataFrame, *, reject: Sequence[Condition] = (), seed: int = 0) -> pd.DataFrame:
    """The error before and after rejecting the photos that meet any rule: for all, by age and by skin tone.

    Given rules are judged on every photo. Without any, rules are chosen on half of the subjects and
    judged on the others. `effect` compares rejected photos with kept ones of the same age, since a rule
    can also lower the MAE just by losing the ages that are hardest.
    """
    rules, judged = list(reject), np.ones(len(cases), dtype=bool)
    if not reject:
        choosing = choosing_half(cases, seed=seed)
        rules, judged = _choose(cases, sample_of(cases, among=choosing)), ~choosing
    rejected = _rejected(cases, rules)
    rows = []
    for by, group, members in _groups(cases):
        sample = sample_of(cases, among=judged & members)
        if len(sample):
            row = _judge(sample, rejected[sample.rows], rules, worded=by == "all")
            rows.append({"by": by, "group": group, "held_out": not reject} | row)
    return pd.DataFrame(rows, columns=COLUMNS)


def _rejected(cases: pd.DataFrame, rules: Sequence[Condition]) -> Mask:
    rejected = np.zeros(len(cases), dtype=bool)
    for rule in rules:
        rejected |= meets(cases, rule).to_numpy()
    return rejected


def _groups(cases: pd.DataFrame) -> Iterator[tuple[str, str, Mask]]:
    yield "all", "all", np.ones(len(cases), dtype=bool)
    for by, groups in (("age", age_bands(cases)), (SKIN_TONE, split(cases, SKIN_TONE))):
        for code, group in enumerate(groups.cat.categories):
            yield by, str(group), groups.cat.codes.to_numpy() == code


def _judge(sample: Sample, lost: Mask, rules: list[Condition], *, worded: bool) -> dict[str, object]:
    share = rate_interval(lost, sample.subject)
    before, after = float(sample.values.mean()), mae_interval(sample.values[~lost], sample.subject[~lost])
    effect = flag_effect(sample, lost.astype(float))
    return {
        "n": len(sample), "subjects": len(sample.photos), "lost": int(lost.sum()), "lost_share": share.value,
        "lost_low": share.low, "lost_high": share.high, "mae_before": before, "mae_after": after.value,
        "mae_after_low": after.low, "mae_after_high": after.high, "effect": effect.effect, "low": effect.low,
        "high": effect.high, "rules": [str(rule) for rule in rules],
        "sentence": _sentence(sample, lost, rules, effect) if worded else None,
    }  # fmt: skip


def _sentence(sample: Sample, lost: Mask, rules: list[Condition], effect: Effect) -> str:
    if not rules:
        return "No capture fault was shown to raise the error, so nothing is rejected."
    start = f"Rejecting photos with {' or '.join(map(str, rules))} loses"
    if lost.all() or not lost.any():
        return f"{start} {'all' if lost.all() else 'none'} of them."
    sentence = (
        f"{start} {lost.mean():.1%} of them and takes the MAE from {sample.values.mean():.2f} to "
        f"{sample.values[~lost].mean():.2f} years, {evidence(sample, len(sample.photos))}."
    )
    if np.isnan(effect.effect):
        return f"{sentence} The rejected and the kept photos share no age, so age may be the whole reason."
    sentence += f" At the same age, the rejected photos' error is {change(effect, 'years')}"
    return sentence + ("." if effect.low > 0 else ", so no gain is shown.")


def _choose(cases: pd.DataFrame, sample: Sample) -> list[Condition]:
    """Add the surest rule, then the surest among the photos that it keeps, until none is left."""
    options = {rule: _rejected(cases, rule) for rule in _options(cases, sample)}
    chosen: list[Condition] = []
    kept = np.zeros(len(cases), dtype=bool)
    kept[sample.rows] = True
    while options:
        rest = sample_of(cases, among=kept)
        effects = [flag_effect(rest, lost[rest.rows].astype(float)) for lost in options.values()]
        q_values = corrected(np.array([effect.p for effect in effects]))
        worthy = {
            rule: float(f"{effect.explained:.9g}")
            for (rule, lost), effect, q in zip(options.items(), effects, q_values, strict=True)
            if q < LEVEL
            and effect.effect >= sample.outcome.margin
            and np.count_nonzero(kept & ~lost) >= (1 - MOST_LOST) * len(sample)
        }
        if not worthy:
            break
        best = max(worthy, key=worthy.__getitem__)
        chosen += best
        kept &= ~options[best]
        options = {rule: lost for rule, lost in options.items() if rule[0].attribute != best[0].attribute}
    return chosen


def _options(cases: pd.DataFrame, sample: Sample) -> Iterator[tuple[Condition, ...]]:
    """Each rule that could be tried: one end of a fault, or both ends of a pose."""
    for name in sorted(FAULTS.keys() & set(attribute_names(cases))):
        if is_category(cases[name]):
            continue
        values, ends = sample.take(cases[name]), FAULTS[name]
        if scale_of(values).is_flag:
            yield (Condition(name, "=", float(ends == _HIGH)),)
            continue
        for op in ends:
            yield from ((rule,) for rule in tail_conditions(name, values, op, _SHARES))
        if ends == _EITHER:
            halves = tuple(share / 2 for share in _SHARES)
            yield from zip(*(tail_conditions(name, values, op, halves) for op in ends), strict=False)
