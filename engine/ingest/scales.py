"""Refuse a column of estimates whose numbers are not years: decisions, scores, classes or months."""

import re

import numpy as np

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.cells import Floats, quoted

_SCORE_WORDS = headers.word_list("score prob proba probability confidence conf likelihood percent pct logit")
_THRESHOLD = re.compile(r"(?:over|under|above|below|plus)\d|\dplus")
_OLDEST_INFANT = 3
_ENOUGH_ROWS = 10  # to judge a column by how its values are spread


def refuse_other_scales(header: str, values: Floats, ages: Floats) -> None:
    """Stop unless the values can be estimates of these true ages. Either may hold NaN."""
    given = values[values > -1]  # -1 and below are codes for "no answer"
    both = (values > -1) & ~np.isnan(ages)
    if len(given) and (what := _other_scale(header, given, values[both], ages[both])):
        raise AuditError(
            f"Column {quoted(header)} does not hold ages in years: {what}.",
            "Give decisions or scores as --decision COLUMN --over 18, or --score COLUMN --over 18. "
            "If these are ages, put the unit in the header, as in 'estimate (years)' or 'age (months)'.",
        )


def _other_scale(header: str, given: Floats, values: Floats, ages: Floats) -> str | None:
    """What the numbers look like instead. `given` has them all, and `values` those with a true age."""
    states_unit = headers.stated_unit(header) and not _THRESHOLD.search(headers.key(header))
    if np.mean(given <= 1) >= 0.9:  # the rest may be codes, such as 99
        is_of_infants = np.mean(ages <= _OLDEST_INFANT) >= 0.9 if len(ages) else states_unit
        return None if is_of_infants else "it looks like decisions of 0 or 1, or scores from 0 to 1"
    if states_unit:  # The remaining signs are weaker than the header's word.
        return None
    if len(ages) >= _ENOUGH_ROWS and _is_class_numbers(given) and np.mean(ages > given.max() + 8) > 0.25:
        return "it looks like the numbers of classes"
    if _is_twelve_times(values, ages) or _is_often_too_old(given):
        return "its values look like months"
    if _is_twelve_times(ages, values):
        return "the true ages are about 12 times its values, so they may be months"
    is_named_as_score = "%" in header or headers.mentions(header, _SCORE_WORDS)
    if is_named_as_score and not (len(ages) and np.median(np.abs(values - ages)) <= 10):
        return "its header says that it is a score"
    if len(given) >= _ENOUGH_ROWS and given.max() <= 100:
        far_too_old = values - ages > 40 if len(ages) else given >= 90
        if np.mean(far_too_old) > 0.25:
            return "it looks like scores from 0 to 100"
    return None


def _is_twelve_times(larger: Floats, smaller: Floats) -> bool:
    usable = smaller >= 1
    larger, smaller = larger[usable], smaller[usable]
    if len(smaller) < 2 or not 8 <= np.median(larger / smaller) <= 16:
        return False
    # A poor estimator can call toddlers 20, but its answers then do not rise in step with their ages.
    return bool(larger.std() > 0 and smaller.std() > 0 and np.corrcoef(larger, smaller)[0, 1] > 0.5)


def _is_often_too_old(given: Floats) -> bool:
    too_old = given[(given > OLDEST) & (given <= 12 * OLDEST)]
    # One or two such values, such as 999, are codes for "no answer".
    return len(too_old) > len(given) / 4 and len(np.unique(too_old)) > 2


def _is_class_numbers(given: Floats) -> bool:
    return bool(given.min() <= 1 and given.max() <= 9 and (given == given.round()).all())
