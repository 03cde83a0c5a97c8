"""What a person should look at before trusting an audit. Nothing here changes the study."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ageaudit.db import reading, results, steps
from ageaudit.engine.cases.frame import shown_ages
from ageaudit.engine.cells import plain, text
from ageaudit.engine.errors import unknown
from ageaudit.engine.reading import listings
from ageaudit.engine.reading.reader import View
from ageaudit.engine.stats.arrays import Floats, Integers
from ageaudit.engine.stats.regression import held_out_predictions
from ageaudit.engine.steps.measures.embedding import EMBEDDING
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import Table
from ageaudit.engine.text import counted

KINDS = {"age_doubt": "doubtful age", "near_copy": "near-copy", "other_face": "photo with another face"}
AGE_OFFSET = 5
"""Ages are compared as log(age + 5), since a year shows more in a baby's face than in an adult's."""
PENALTY = 0.15
OUTLYING = 3.0
"""Robust standard deviations. Labels that are further off are left out of the second fit."""
DOUBTFUL = 1.5
LISTED_SHARE, LEAST_LISTED = 0.05, 50
LEAST_PHOTOS, LEAST_SUBJECTS = 100, 10

Row = dict[str, object]


@dataclass(frozen=True, kw_only=True)
class ReviewTable(Table):
    """What a person should look at: doubtful ages, most doubtful first, near-copies, and other faces.

    No provider's answers enter it, and nothing is dropped or changed.

    Args:
        kind: Only `age_doubt`, `near_copy` or `other_face`.
    """

    kind: str | None = None

    keys = ("kind", "file", "other", "reason", "box")
    columns = (text("kind"), text("file"), text("box"), text("other"), text("reason"))
    empty = "There is nothing to look at."

    def frame(self, request: Request) -> pd.DataFrame:
        if self.kind is not None and self.kind not in KINDS:
            raise unknown("kind", self.kind, KINDS)
        finders = {"age_doubt": _age_doubts, "near_copy": _near_copies, "other_face": _other_faces}

        def rows(view: View) -> pd.DataFrame:
            found = [
                {"kind": kind, **row}
                for kind in KINDS
                if self.kind in (None, kind)
                for row in finders[kind](view)
            ]
            return pd.DataFrame(found, columns=self.keys).astype("str")

        return request.cached(self, rows)

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        plurals = {"near_copy": "near-copies", "other_face": "photos with another face"}
        counts = rows["kind"].value_counts(sort=False)
        if len(rows):
            parts = (
                counted(int(count), KINDS[str(kind)], plurals.get(str(kind), ""))
                for kind, count in counts.items()
            )
            yield f"To look at: {', '.join(parts)}."

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if len(rows):
            yield "Nothing was dropped. Use `ageaudit correct` or `ageaudit exclude` where you agree."
        if (rows["kind"] == "near_copy").any():
            yield "Excluding a photo covers its near-copies too. Then `exclude --undo` the one to keep."
        if self.kind in (None, "age_doubt") and not (rows["kind"] == "age_doubt").any():
            yield f"Checking ages takes `ageaudit run --appearance`, and at least {LEAST_PHOTOS} photos."
        if self.kind in (None, "near_copy") and request.reader.read(_lacks_hashes):
            yield "Looking for near-copies takes the photos, and an `ageaudit run` to measure them."


def _lacks_hashes(view: View) -> bool:
    with view.connect() as db:
        image = steps.measures(db).get("image")
        return image is None or results.lacks_data(db, image.id)


def _cases(view: View) -> pd.DataFrame:
    """The counted cases, by id, with their names."""
    cases = view.cases(None, {}, [])
    names = listings.names(view, cases.index)
    return cases.assign(
        file=names["file"], box=names.get("box"), shown_age=shown_ages(cases["age_low"], cases["age_high"])
    )


def _stored_data(view: View, step: str, cases: pd.DataFrame) -> pd.Series:
    """What a measure kept for each of these cases that it kept anything for."""
    with view.connect() as db:
        stored = steps.measures(db).get(step)
        data = [row for rows in reading.data(db, stored) for row in rows] if stored else []
    by_case = pd.DataFrame(data, columns=["case", "data"]).set_index("case")["data"]
    return by_case.reindex(cases.index).dropna()


def age_doubts(vectors: np.ndarray, low: Floats, high: Floats, subject: Integers) -> tuple[Floats, Floats]:
    """How old each face looks by the other subjects' labels, and how many deviations its own label is off."""
    low, high = np.log(low + AGE_OFFSET), np.log(high + AGE_OFFSET)
    trusted = np.ones(len(low), dtype=bool)
    for _ in range(2):
        seen = held_out_predictions(vectors, (low + high) / 2, subject, penalty=PENALTY, train_on=trusted)
        deviation = max(1.4826 * np.median(np.abs(seen - (low + high) / 2)), 1e-6)
        doubt = np.maximum(np.maximum(low - seen, seen - high), 0) / deviation
        trusted = doubt < OUTLYING
    return np.maximum(np.exp(seen) - AGE_OFFSET, 0), doubt


def _age_doubts(view: View) -> Iterator[Row]:
    cases = _cases(view)
    data = _stored_data(view, EMBEDDING, cases)
    cases = cases.loc[data.index]
    if len(cases) < LEAST_PHOTOS or cases["subject"].nunique() < LEAST_SUBJECTS:
        return
    vectors = np.frombuffer(b"".join(data), "<f2").reshape(len(cases), -1)
    looks, doubt = age_doubts(
        vectors, *(cases[name].to_numpy() for name in ("age_low", "age_high", "subject"))
    )
    listed = np.argsort(-doubt, kind="stable")[: max(LEAST_LISTED, round(LISTED_SHARE * len(cases)))]
    for place in listed[doubt[listed] > DOUBTFUL]:
        case = cases.iloc[place]
        likeness = f"looks like the study's photos of age {looks[place]:.0f}"
        reason = f"labelled {plain(case['shown_age'])}, and {likeness}"
        yield {"file": case["file"], "box": case["box"], "reason": reason}


def _near_copies(view: View) -> Iterator[Row]:
    from ageaudit.engine.vision.near_copies import near_pairs

    cases = _cases(view).drop_duplicates("file")
    hashes = _stored_data(view, "image", cases)
    named = cases.loc[hashes.index, ["file", "subject", "has_subject", "shown_age"]].to_dict("records")
    rows = []
    for first, second, distance in near_pairs(hashes.tolist()):
        one, other = named[min(first, second)], named[max(first, second)]
        reason, ages_differ = "looks like the same photo", one["shown_age"] != other["shown_age"]
        if ages_differ:
            reason += f", labelled {plain(one['shown_age'])} and {plain(other['shown_age'])}"
        if one["has_subject"] and one["subject"] != other["subject"]:
            reason += ", under another subject"
        rows.append(
            (
                (not ages_differ, distance, one["file"]),
                {"file": one["file"], "other": other["file"], "reason": reason},
            )
        )
    yield from (row for _, row in sorted(rows, key=lambda pair: pair[0]))


def _other_faces(view: View) -> Iterator[Row]:
    with view.connect() as db:
        crowded = reading.with_other_faces(db)
    for file, faces, outcome in crowded:
        if outcome == "many_faces":
            reason = f"{faces} faces, and no clear largest one, so it is left out; give its label a box"
        else:
            reason = f"{faces} faces, of which the largest was taken for the labelled one"
        yield {"file": file, "reason": reason}
