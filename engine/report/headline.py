"""The three figures that matter most: minors passed, adults challenged, and the size of the error."""

from collections.abc import Sequence

from ageaudit.engine.cases.filters import parse_ages
from ageaudit.engine.cells import Row, is_missing, percent
from ageaudit.engine.export import records
from ageaudit.engine.report.audit import PHOTO_COUNTS, Audit, Cohort
from ageaudit.engine.report.blocks import Cell, Tiles
from ageaudit.engine.report.wording import one_decimal, span
from ageaudit.engine.text import counted

Tile = tuple[str, str, str]
"""What the figure is, its value, and the sentences under it."""

PASSED, CHALLENGED = "Minors passed as adults", "Adults challenged"
UNANSWERED = "Photos with no answer"
UNKNOWN = "Not tested"


def tiles(audit: Audit, provider: str) -> Tiles:
    rates = _rates(audit, provider)
    third = _error(audit, audit.lead, provider) if provider in audit.estimators else _unanswered(rates)
    bands = list(records(audit.rates(audit.everyone.only(provider), by="age_band")))
    challenge_age = None if audit.scales[provider].gives == "score" else audit.thresholds[provider]
    return Tiles(
        [
            _passed(rates, bands, audit.legal_age),
            _challenged(rates, bands, audit.legal_age, challenge_age),
            third,
        ]
    )


def cells(audit: Audit, provider: str) -> list[Cell]:
    """The same three for a row of a table, each with its interval in brackets."""
    rates = _rates(audit, provider)
    texts = [
        _with_span(percent(rates[f"{rate}_rate"]), span(rates, rate)) if rates[count] else UNKNOWN.lower()
        for rate, count in (("passed", "minors"), ("challenged", "adults"))
    ]
    if not audit.estimators:
        _, count, _ = _unanswered(rates)
        texts.append(count)
    elif provider not in audit.estimators:
        texts.append("gives no ages")
    elif (row := accuracy_of(audit, audit.lead, provider))["n"]:
        texts.append(error_with_range(row))
    else:
        texts.append(UNKNOWN.lower())
    return [Cell(text, "number") for text in texts]


def error_title(cohort: Cohort) -> str:
    return f"Average error, {cohort.name}"


def error_figure(row: Row) -> str:
    figure = f"{one_decimal(row['mae'])} years"
    return f"at least {figure}" if row["lower_bound"] else figure


def error_with_range(row: Row) -> str:
    return _with_span(error_figure(row), span(row, "mae", one_decimal))


def accuracy_of(audit: Audit, cohort: Cohort, provider: str) -> Row:
    return next(records(audit.study.accuracy(**cohort.scope(provider))))


def _rates(audit: Audit, provider: str) -> Row:
    return next(records(audit.overall[audit.overall["provider"] == provider]))


def _with_span(figure: str, interval: str | None) -> str:
    return f"{figure} ({interval or 'too few people'})"


def _how_sure(interval: str | None) -> str:
    return f"likely range {interval}" if interval else "too few people to be sure"


def _passed(rates: Row, bands: Sequence[Row], legal_age: int) -> Tile:
    """Small children lower the share of all minors, so the oldest band and the oldest year are given too."""
    if not rates["minors"]:
        return PASSED, UNKNOWN, "No answered photo is known to be of a minor."
    text = (
        f"The false positive rate. {rates['minors_passed']:,} of {counted(rates['minors'], 'photo')} of "
        f"minors got through ({_how_sure(span(rates, 'passed'))})."
    )
    band = [band for band in bands if band["minors"]][-1]
    first, last = parse_ages(str(band["group"]))[0]
    older = []
    if rates["oldest"] < band["minors"] < rates["minors"]:
        older.append(f"{percent(band['passed_rate'])} at ages {first} to {min(last, legal_age - 1)}")
    if 0 < rates["oldest"] < rates["minors"]:
        counts = f"{rates['oldest_passed']:,} of {rates['oldest']:,}"
        older.append(f"{percent(rates['oldest_rate'])} at {legal_age - 1} alone ({counts})")
    if older:
        text += f" It is {', and '.join(older)}."
    return PASSED, percent(rates["passed_rate"]), text


def _challenged(rates: Row, bands: Sequence[Row], legal_age: int, challenge_age: float | None) -> Tile:
    """A product that is right about an adult under the `challenge_age` still challenges them."""
    if not rates["adults"]:
        return CHALLENGED, UNKNOWN, "No answered photo is known to be of an adult."
    text = (
        f"The false negative rate. {rates['adults_challenged']:,} of {counted(rates['adults'], 'photo')} of "
        f"adults did not get through ({_how_sure(span(rates, 'challenged'))})."
    )
    band = next(band for band in bands if band["adults"])
    if band["adults"] < rates["adults"]:
        first, last = parse_ages(str(band["group"]))[0]
        text += f" It is {percent(band['challenged_rate'])} at ages {max(first, legal_age)} to {last}"
        text += ", who are meant to be checked." if challenge_age and last < challenge_age else "."
    return CHALLENGED, percent(rates["challenged_rate"]), text


def _error(audit: Audit, cohort: Cohort, provider: str) -> Tile:
    row = accuracy_of(audit, cohort, provider)
    if not row["n"]:
        return error_title(cohort), UNKNOWN, "No photo has an estimate."
    text = (
        "The mean absolute error (MAE): how far an estimate is from the true age "
        f"({_how_sure(span(row, 'mae', one_decimal))})."
    )
    if not is_missing(row["bias_low"]) and (row["bias_low"] > 0 or row["bias_high"] < 0):
        direction = "old" if row["bias"] > 0 else "young"
        text += f" On balance, estimates are {one_decimal(abs(row['bias']))} years too {direction}."
    return error_title(cohort), error_figure(row), text


def _unanswered(rates: Row) -> Tile:
    """For a provider that gives no ages, and so has no error in years."""
    asked = sum(rates[key] for key in PHOTO_COUNTS)
    text = (
        "The provider gives no ages, so it has no error in years. Photos with no answer are in neither rate."
    )
    return UNANSWERED, f"{rates['no_estimate']:,} of {asked:,}", text
