"""Read the columns of a provider that gives no age: yes-or-no decisions, and scores."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.ages import is_open_ended, parse_age
from ageaudit.engine.ingest.cells import Floats, decimal_mark, distinct, is_unknown, number, quoted, word

Read = tuple[Floats, pd.Series]
"""Each row's answer or NaN, and for a cell that is not blank, why it gave none."""


class Vocabulary(NamedTuple):
    """Patterns for the words that mean yes, or old enough, and for those that mean no."""

    yes: str
    no: str

    def meaning(self, text: str) -> bool | None:
        """None for any other word. `text` is as `word` gives it."""
        return True if re.fullmatch(self.yes, text) else False if re.fullmatch(self.no, text) else None


YES_OR_NO = Vocabulary(r"1(?:[.,]0+)?|true|t|yes|y", r"0(?:[.,]0+)?|false|f|no|n")
PASS_OR_FAIL = Vocabulary(r"pass(?:ed)?", r"fail(?:ed)?|challenged?")
_VOCABULARIES = [
    YES_OR_NO,
    PASS_OR_FAIL,
    Vocabulary(
        r"allow(?:ed)?|accept(?:ed)?|approved?",
        r"den(?:y|ied)|block(?:ed)?|reject(?:ed)?|declined?|refused?|challenged?",
    ),
    Vocabulary(
        r"adult|(?:over|above|>=?|\u2265)[ _-]?\d*|\d+ ?\+",
        r"minor|child|underage|(?:under|below|<)[ _-]?\d*",
    ),
]
_YOUNG_WORDS = re.compile(r"minor|child|kid|juvenile|underage|under\d*|below\d*")
_AGE_IN_HEADER = re.compile(r"(?:over|under|above|below)([1-9]\d)(?!\d)|(?<!\d)([1-9]\d)plus")
_NO_ANSWER_CODES = (-9999, -999, -99, -9, -1, 999, 9999)
_SURE = 3.0
"""Standard errors by which answers must rise or fall with age before that counts as shown."""


def read_decisions(column: pd.Series) -> Read:
    codes, texts = distinct(column, word)
    numbers = np.array(list(map(number, texts)))
    if np.mean((numbers[codes] > 0) & (numbers[codes] != 1)) > 0.5:
        raise AuditError(
            f"Column {quoted(str(column.name))} holds numbers other than 0 and 1, so they are no decisions.",
            "Give it to --score or to --estimate.",
        )
    rows = Counter[str]()
    for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
        rows[text] += count
    _refuse_bands(str(column.name), list(rows))
    meanings = _meanings(rows)
    values = np.array([meanings.get(text, math.nan) for text in texts])
    return values[codes], _problems(texts, values, "is not a yes or a no").take(codes)


def _refuse_bands(header: str, texts: Sequence[str]) -> None:
    """Stop if the cells divide people at more than one age, as `under 13`, `13-17` and `18+` do."""
    bands = {text: age for text in texts if (age := parse_age(text.replace("_", " "))).age_low < age.age_high}
    if not any(is_open_ended(text.replace("_", " ")) for text in bands):
        return
    cuts = [age.age_low for age in bands.values() if age.age_low > 0]
    cuts += [age.age_high + 1 for age in bands.values() if age.age_high < OLDEST]
    if cuts and max(cuts) - min(cuts) > 1:  # `>17` and `<18` are the two sides of one age.
        raise AuditError(
            f"Column {quoted(header)} holds bands of age, and not a yes or a no: "
            f"{', '.join(map(quoted, list(bands)[:3]))}.",
            "Give it to --estimate.",
        )


def _meanings(rows: Counter[str]) -> dict[str, float]:
    """1 or 0 for each word that is a decision, given how many rows have it.

    Among yes and no, `failed` is a failed call and not a refusal. So besides the column's commonest
    vocabulary, another counts only if words for both of its sides occur.
    """
    found = [
        {text: float(meaning) for text in rows if (meaning := vocabulary.meaning(text)) is not None}
        for vocabulary in _VOCABULARIES
    ]
    commonest = max(found, key=lambda words: sum(rows[text] for text in words))
    used = [words for words in found if words is commonest or len(set(words.values())) == 2]
    return {text: meaning for words in used for text, meaning in words.items()}


def read_scores(column: pd.Series, decimal: str | None) -> Read:
    codes, texts = distinct(column, str.strip)
    decimal = decimal_mark(texts[:1000]) or decimal
    values = np.array([number(text.removesuffix("%"), decimal) for text in texts])
    in_percent = np.array([text.endswith("%") for text in texts])
    is_code = np.isin(values, _NO_ANSWER_CODES) & ~in_percent
    # A sheet can mix 87% with 0.87.
    if in_percent.any() and not (values[~in_percent & ~is_code] > 1).any():
        values[in_percent] /= 100
    others = values[~is_code & ~np.isnan(values)]
    if len(others) > 2 and others.min() >= 0 and others.max() <= 100:
        values[is_code] = np.nan
    return values[codes], _problems(texts, values, "is not a score").take(codes)


def _problems(texts: Sequence[str], values: Floats, what: str) -> pd.Series:
    problems = pd.Series(None, range(len(texts)), dtype=object)
    for at in np.flatnonzero(np.isnan(values)).tolist():
        if not is_unknown(texts[at]):
            problems[at] = f"{quoted(texts[at])} {what}"
    return problems


def refuse_wrong_way(header: str, answers: Floats, ages: Floats, *, was_reversed: bool) -> None:
    """Stop if a yes or a higher score seems to mean younger, which would swap who passes and who does not."""
    both = ~np.isnan(answers + ages)
    ranks = pd.DataFrame({"answer": answers[both], "age": ages[both]}).rank()
    rise = np.nan_to_num(ranks.corr().to_numpy()[0, 1]) * math.sqrt(len(ranks))
    if was_reversed and rise < -_SURE:
        raise AuditError(
            f"In column {quoted(header)}, a yes or a higher score already goes with older people.",
            "Leave out --reversed.",
        )
    is_named_for_minors = any(map(_YOUNG_WORDS.fullmatch, headers.parts(header)))
    if rise < -_SURE or (is_named_for_minors and not was_reversed and rise < _SURE):
        evidence = "by the true ages" if rise < -_SURE else "by its header"
        raise AuditError(
            f"In column {quoted(header)}, a yes or a higher score seems to mean younger, {evidence}.",
            "If it does, add --reversed." + ("" if rise < -_SURE else " If not, rename the column."),
        )


def refuse_other_age(header: str, over: float) -> None:
    """Stop if the header, such as `over_21`, names another age than the user did."""
    named = _AGE_IN_HEADER.search(headers.key(header))
    if named and (age := int(named[1] or named[2])) != over:
        raise AuditError(
            f"Column {quoted(header)} seems to be about age {age}, and --over says {over:g}.",
            f"Give --over {age}, which is the provider's own threshold. The legal age is set apart from it.",
        )
