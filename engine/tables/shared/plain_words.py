"""The plain words that findings, slices and what-ifs share, so that all three say a result the same way."""

import numpy as np
import pandas as pd

from ageaudit.engine.cases.columns import is_category
from ageaudit.engine.cases.filters import Condition, meets
from ageaudit.engine.cases.outcomes import Outcome
from ageaudit.engine.stats.effects import Effect, scale_of
from ageaudit.engine.tables.shared.catalogue import end_of, everyday_unit_of, title_of
from ageaudit.engine.tables.shared.sentences import amount, brackets, rounded

BRACKETS = "The figures in brackets are 95% intervals."
THESE, OTHERS = "these photos", "others of the same age"

_FRACTIONS = {"half": 0.5, "third": 1 / 3, "quarter": 0.25, "fifth": 0.2, "tenth": 0.1}
_BOUNDS = {"<": "under {}", "<=": "{} or less", ">": "over {}", ">=": "{} or more", "=": "{}", "!=": "not {}"}


def comparison(
    outcome: Outcome, effect: Effect, mean: float, here: str, there: str, *, with_interval: bool = True
) -> str:
    """Such as `2.2 years larger in these photos than in others (1.7 to 2.7)`.

    A rate also gives `mean`, its percentage here, since points alone are hard to picture.
    """
    more, less = ("larger", "smaller") if outcome.name == "absolute" else ("higher", "lower")
    size = f"{amount(abs(effect.effect))} {outcome.unit} {more if effect.effect >= 0 else less}"
    interval = f" {brackets(effect, outcome.unit)}" if with_interval else ""
    if outcome.is_rate:
        return f"{amount(mean)}% in {here}, {size}{interval} than in {there}"
    return f"{size} in {here} than in {there}{interval}"


def against_others(outcome: Outcome, effect: Effect, mean: float, here: str = THESE) -> str:
    """A whole clause on some photos against all the others of their age."""
    return f"the {outcome.noun} is {comparison(outcome, effect, mean, here, OTHERS)}"


def share_in_words(share: float) -> str:
    """A fraction's name if the share is within a tenth of it, and otherwise a percentage."""
    for name, fraction in _FRACTIONS.items():
        if abs(share - fraction) <= fraction / 10:
            return name
    if 0.01 <= share <= 0.99:
        return f"{share:.0%}"
    return f"{100 * share:.1g}%" if share < 0.01 else f"{min(share, 0.999):.1%}"


def end_in_words(name: str, *, is_high: bool, share: float) -> str:
    """Such as `the blurriest quarter`."""
    return f"the {end_of(name, is_high=is_high)} {share_in_words(share)}"


def bound_in_words(name: str, op: str, value: float) -> str:
    """Such as ` (20 degrees or more)`. It is empty if the attribute's unit would mean nothing to a reader."""
    unit = everyday_unit_of(name)
    return f" ({_BOUNDS[op].format(f'{rounded(value)} {unit}')})" if unit else ""


def condition_in_words(cases: pd.DataFrame, condition: Condition) -> str:
    """What follows the word "photos", such as `with glasses` or `in the blurriest tenth for blur`."""
    name, op, value = condition.attribute, condition.op, condition.value
    title, values = title_of(name), cases[name]
    if value is None:
        return f"with {'no' if op == '=' else 'a'} value for {title}"
    if is_category(values):
        level = f"{value:g}" if isinstance(value, float) else value
        return f"{'with' if op == '=' else 'without'} {title_of(f'{name}={level}')}"
    met = meets(cases, condition).to_numpy()
    if "." in name and met.any() and scale_of(values.to_numpy(dtype=float)).is_flag:
        held = np.unique(values.to_numpy()[met])
        if len(held) == 1:
            return f"{'with' if held[0] else 'without'} {title}"
    bound = _BOUNDS[op].format(rounded(value) if isinstance(value, float) else value)
    if name == "age":
        return f"at age {bound}" if op in ("=", "<=", ">=") else f"at ages {bound}"
    if "." not in name or op in ("=", "!=") or met.sum() in (0, values.count()):
        return f"with {title} ({bound})"
    end = end_in_words(name, is_high=op.startswith(">"), share=met.sum() / values.count())
    return f"in {end} for {title}{bound_in_words(name, op, float(value))}"
