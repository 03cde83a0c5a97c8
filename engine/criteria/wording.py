"""A limit's result in sentences that someone with no statistics can follow."""

import math
import re
from collections.abc import Iterable, Mapping

import pandas as pd

from ageaudit.engine.cases.frame import counted_subjects
from ageaudit.engine.cases.groups import BY_AGE, MISSING
from ageaudit.engine.cells import is_vague_share
from ageaudit.engine.criteria.age_cover import written
from ageaudit.engine.criteria.limits import Limit
from ageaudit.engine.criteria.measuring import Measured, Outcome, interval_outcome, outcome_of
from ageaudit.engine.criteria.sample_size import leans_to_pass
from ageaudit.engine.text import capitalised, counted, printable

MOST_DECIMALS = 3
TOO_CLOSE = "it is so close that one more very large error could take it past the limit"

_NOUNS = {
    "minors_passed": "the share of minors let through",
    "adults_challenged": "the share of adults asked for other proof",
    "mae": "the average error",
    "bias": "the average estimate",
    "unanswered": "the share of photos with no answer",
}


def as_sentence(clause: str) -> str:
    starts_with_file = any(mark in clause.split()[0] for mark in "./")  # A file's name keeps its case.
    return (clause if starts_with_file else capitalised(clause)).removesuffix(".") + "."


def ages_in_words(ages: str) -> str:
    """Such as `age 17`, `ages 13 to 17` or `ages 25 and over`."""
    spans = ages.replace("-", " to ").replace("+", " and over").replace(",", ", ")
    return f"age {ages}" if ages.isdigit() else f"ages {spans}"


def grouping_in_words(grouping: str) -> str:
    return printable(grouping.removeprefix("label.").replace("skin_tone", "skin in the photo"))


def group_in_words(group: str) -> str:
    """A group's name without the range of lightness that a third of `skin_tone` carries."""
    return printable(re.sub(r" \(lightness [^()]*\)", "", group))


def levels_in_words(levels: Mapping[str, str]) -> list[str]:
    """Such as `sex: male`. Ages are left out, since every sentence gives them anyway."""
    return [
        f"{grouping_in_words(grouping)}: {'unknown' if level == MISSING else group_in_words(level)}"
        for grouping, level in levels.items()
        if grouping not in BY_AGE
    ]


def bracketed(limit: Limit, levels: Mapping[str, str]) -> str:
    """Which photos a row is about, besides their ages, as in ` (sex: male)`."""
    parts = [*levels_in_words(levels), *map(printable, limit.where)]
    return f" ({'; '.join(parts)})" if parts else ""


def level_sentence(limit: Limit, found: Measured, cases: pd.DataFrame, which: str) -> str:
    """`which` is what `bracketed` gives."""
    at, photos = f"At {_ages_of(cases)}{which}", _photos(limit, found, cases)
    value = _amount(limit, abs(found.value))
    if limit.tries > 1:
        people = counted_subjects(found.subjects, cases["has_subject"])
        return f"{at}, {value} of {people} got through at least once in {limit.tries} tries."
    if limit.figure == "minors_passed":
        return f"{at}, minors were let through in {value} of {photos}."
    if limit.figure == "adults_challenged":
        return f"{at}, adults were asked for other proof of age in {value} of {photos}."
    if limit.figure == "unanswered":
        return f"{at}, there was no answer for {value} of {photos}."
    if limit.figure == "mae":
        return f"{at}, the estimate was off by {value} on average, in {photos}."
    return (
        f"{at}, the estimate was {value} too {'low' if found.value < 0 else 'high'} on average, in {photos}."
    )


def gap_sentence(limit: Limit, found: Measured, cases: pd.DataFrame, group: str, other: str) -> str:
    return (
        f"At {_ages_of(cases)}{bracketed(limit, {})}, {_differs(limit, found)} in one group ({group}) than "
        f"in another ({other}) at the same age, in {_photos(limit, found, cases)}."
    )


def change_sentence(limit: Limit, found: Measured, cases: pd.DataFrame, which: str, baseline: str) -> str:
    return (
        f"At {_ages_of(cases)}{which}, {_differs(limit, found)} than with {printable(baseline)}, "
        f"in the same {_photos(limit, found, cases)}."
    )


def is_vague(limit: Limit, found: Measured) -> bool:
    """Whether an interval settles nothing, and is too wide to be worth putting in words."""
    return (
        limit.is_share and is_vague_share(found.low, found.high) and outcome_of(limit, found) == "not_shown"
    )


def interval_sentence(limit: Limit, found: Measured) -> str:
    """Where the true figure lies, and how that stands to the limit."""
    if math.isnan(found.high) or is_vague(limit, found):
        return f"That is too few to tell whether it is within {_allowed(limit)}."
    stands = {
        "pass": "which is within",
        "fail": "which is over" if math.isinf(limit.lowest) else "which is outside",
        "not_shown": "so it may or may not be within",
    }[interval_outcome(limit, found)]
    allowing = "Allowing for ages that are only known as ranges, the" if found.least < found.most else "The"
    noun = "figure" if limit.kind == "level" else limit.kind
    sentence = f"{allowing} true {noun} is very likely {_between(limit, found)}, {stands} {_allowed(limit)}."
    if outcome_of(limit, found) != interval_outcome(limit, found):
        sentence += f" But {TOO_CLOSE}."
    return sentence


def doubts_sentence(outcome: Outcome, doubts: Iterable[str]) -> str:
    """`outcome` is what the figure alone would have been given."""
    first, *others = dict.fromkeys(doubts)
    lead = "It still cannot pass" if outcome == "pass" else "In any case, it cannot pass yet"
    return " ".join([f"{lead}, because {first}.", *(f"Also, {other}." for other in others)])


def more_people_sentence(limit: Limit, found: Measured, more: int | None, has_subject: pd.Series) -> str:
    """Photos without a subject id are never called people."""
    if more is None:
        if math.isnan(found.high):
            return ""
        if found.least < found.most:
            return "Settling it takes exact ages."
        return "It is so near the limit that no practical test could settle it."
    noun = ("more person", "more people") if has_subject.any() else ("more photo", "more photos")
    if math.isnan(found.high):
        return f"It would take at least {counted(more, *noun)}."
    outcome = "pass" if leans_to_pass(limit, found) else "fail"
    return f"With about {counted(more, *noun)}, and results like these, it would {outcome}."


def _ages_of(cases: pd.DataFrame) -> str:
    """The ages that the photos really have, which may be fewer than the limit names."""
    first, last = int(cases["age_low"].min()), int(cases["age_high"].max())
    return ages_in_words(written(range(first, last + 1)))


def _photos(limit: Limit, found: Measured, cases: pd.DataFrame) -> str:
    photos = counted(found.n, "photo")
    if found.subjects == found.n:
        return photos
    people = f"{photos} of {counted_subjects(found.subjects, cases['has_subject'])}"
    return f"{people}, each counted once" if limit.per_person else people


def _between(limit: Limit, found: Measured) -> str:
    """An interval, with its direction in the words that the sentence before it used, and not as a sign."""
    low, high = (text.removeprefix("-") for text in _numbers(limit, found.low, found.high))
    unit = _unit(limit)
    if not limit.is_signed:
        return f"between {low} and {high}{unit}"
    below, above = ("too low", "too high") if limit.kind == "level" else ("lower", "higher")
    if found.low >= 0:
        return f"between {low} and {high}{unit} {above}"
    if found.high <= 0:
        return f"between {high} and {low}{unit} {below}"
    return f"between {low}{unit} {below} and {high}{unit} {above}"


def _differs(limit: Limit, found: Measured) -> str:
    direction = "lower" if found.value < 0 else "higher"
    return f"{_NOUNS[limit.figure]} was {_amount(limit, abs(found.value))} {direction}"


def _amount(limit: Limit, value: float) -> str:
    [number] = _numbers(limit, value)
    return number + _unit(limit)


def _unit(limit: Limit) -> str:
    if not limit.is_share:
        return " years"
    return "" if limit.kind == "level" else " percentage points"


def _numbers(limit: Limit, *values: float) -> list[str]:
    """With one decimal, or as many more as keep each from looking equal to zero or to the limit."""
    scale = 100 if limit.is_share else 1
    numbers = [scale * value for value in values]

    marks = [limit.max, limit.lowest]
    if limit.is_signed or len(values) == 1:  # An interval of a share may well start at 0.0%.
        marks.append(0)

    def is_a_mark(number: float) -> bool:
        return any(math.isclose(number, scale * mark, abs_tol=1e-9) for mark in marks)

    for decimals in range(1, MOST_DECIMALS + 1):
        ends_at_zero = numbers[-1] != 0 and round(numbers[-1], decimals) == 0
        looks_like_a_mark = any(is_a_mark(round(one, decimals)) and not is_a_mark(one) for one in numbers)
        if not ends_at_zero and not looks_like_a_mark:
            break
    unit = "%" if limit.is_share and limit.kind == "level" else ""
    return [f"{number:z.{decimals}f}{unit}" for number in numbers]


def _allowed(limit: Limit) -> str:
    highest = 100 * limit.max if limit.is_share else limit.max
    unit = _unit(limit) or "%"
    if highest == 1:
        unit = unit.removesuffix("s")
    return f"the limit of {highest:g}{unit}" + ("" if math.isinf(limit.lowest) else " either way")
