"""What is said about the rows of the gate table."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ageaudit.engine.cases.answers import ANSWER_COLUMNS, Scale
from ageaudit.engine.cells import exact, is_missing, is_vague_share
from ageaudit.engine.export import records
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.sentences import rounded, short_percent
from ageaudit.engine.text import counted


def tries_text(tries: int) -> str:
    return counted(int(tries), "try", "tries")


def challenged_by_age(by_band: pd.DataFrame, scale: Scale) -> Iterator[str]:
    """From the gate's rows for one threshold by `age_band`. The pooled rate mostly shows the adults' ages."""
    bands = [
        row
        for row in records(by_band)
        if row["adults"] and not is_vague_share(row["challenged_low"], row["challenged_high"])
    ]
    if len(bands) > 1:
        where = "" if scale.gives == "decision" else f" at a threshold of {exact(bands[0]['threshold'])}"
        shares = [f"{short_percent(row['challenged_rate'])} of those aged {row['group']}" for row in bands]
        yield f"Adults challenged{where}: {', '.join(shares)}."


def about_thresholds(scale: Scale, given: Sequence[float], rows: pd.DataFrame) -> Iterator[str]:
    if scale.gives == "decision":
        unused = " The thresholds that you gave do not apply to it." if set(given) - {scale.over} else ""
        yield f"The provider gives {scale.description}, so its gate has just one setting.{unused}"
    elif scale.gives == "score":
        yield (
            f"The provider gives {scale.description}, so its thresholds are scores and not ages. "
            "`ageaudit gate --tradeoff` gives its whole curve."
        )
        totals = rows.groupby("threshold")[["minors_passed", "adults", "adults_challenged"]].sum()
        refuses_all = (totals["minors_passed"] == 0) & (totals["adults_challenged"] == totals["adults"])
        if given and len(totals) and refuses_all.all():
            yield f"No score reaches {exact(min(given))}."


def about_tries(request: Request, overall: pd.DataFrame) -> Iterator[str]:
    """`overall` are the gate's rows for all groups together."""
    for row in records(overall.head(1)):
        tries, minors, left_out = row["tries"], row["minor_subjects"], row["minors_too_few_photos"]
        if minors and left_out == minors:
            if request.has_subject().any():
                advice = "Give fewer tries, or add photos."
            else:
                advice = "The photos have no subject ids: add a column that says who is pictured."
            yield f"No minor has {tries} photos at one age, so there is no rate for {tries} tries. {advice}"
        elif minors:
            yield (
                f"A minor counts as passed if any of {counted(tries, 'photo')} of them at one age passes. "
                f"Left out for too few photos: {left_out:,} of {counted(minors, 'minor')}. "
                "Adults are judged on a single try."
            )
        if not is_missing(row["person_sd"]):
            size = rounded(row["person_sd"])
            answers, size = ("estimates", f"{size} years") if request.scale().is_age else ("scores", size)
            yield f"One minor's {answers} at one age vary with a standard deviation of {size}."


def counted_apart(scale: Scale, rows: pd.DataFrame, legal_age: int) -> Iterator[str]:
    """The photos that enter neither rate."""
    totals = rows.drop_duplicates("group")[["no_estimate", "minors_no_estimate", "straddling"]].sum()
    apart = []
    if totals["no_estimate"]:
        apart.append(
            f"{counted(totals['no_estimate'], 'photo')} with no {ANSWER_COLUMNS[scale.gives]} "
            f"({totals['minors_no_estimate']:,} of minors)"
        )
    if totals["straddling"]:
        apart.append(f"{counted(totals['straddling'], 'photo')} whose age range straddles {legal_age}")
    if apart:
        yield f"Counted apart: {', and '.join(apart)}."
