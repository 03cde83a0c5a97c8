"""What a triage comes to, in counts and sentences. The command, the app and the report all say these."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from ageaudit.db import state, steps
from ageaudit.db.connection import Connection, unchanging
from ageaudit.db.triage import queue
from ageaudit.engine.text import counted, listed
from ageaudit.engine.triage import unlike
from ageaudit.engine.triage.queue import JUDGEMENTS, VERDICTS, Terms, read_terms
from ageaudit.engine.triage.rule import STEEPEST_TILT, as_percent

NOT_PROOF = "An estimate is not proof of age, and a verdict only says which faces to look at first."
YOUNG_CHILD = 5
"""An audit with nobody this young cannot show how the provider takes small children."""

OUTCOMES = {
    "no_face": "with no face found",
    "unreadable": "unreadable or unsupported",
    "too_large": "too large",
    "more_frames": "with frames or pages that were not searched",
    "failed": "on which the search failed",
    "missing": "gone from the folder",
    "pending": "not done yet",
}
"""Why a file has a row of its own."""
_COUNT_COLUMNS = ("is_face", "verdict", "outcome", "doubt", "judgement", "count")


@dataclass(frozen=True)
class Summary:
    terms: Terms
    counts: pd.DataFrame
    """The `count` of rows by `is_face`, `verdict`, `outcome` and `doubt`."""
    judged: pd.DataFrame
    """The same for the rows that have a `judgement`."""
    differences: list[str]
    """How the case's faces are unlike the audit's."""
    without_row: list[str]
    """The judgements whose face or file is no longer in the queue."""

    def count(self, **wanted: object) -> int:
        """The number of rows with these values, such as `verdict="minor"`."""
        rows = self.judged if "judgement" in wanted else self.counts
        for column, value in wanted.items():
            rows = rows[rows[column] == value]
        return int(rows["count"].sum())

    @property
    def to_review(self) -> int:
        """The rows that are not cleared."""
        return self.count() - self.count(verdict="adult")

    @property
    def reviewed(self) -> int:
        """Those of them that the examiner has judged."""
        return sum(
            self.count(judgement=one) - self.count(judgement=one, verdict="adult") for one in JUDGEMENTS
        )

    @property
    def faces_sentence(self) -> str:
        faces = counted(self.count(is_face=True), "face")
        if self.terms.rule is None:
            without = self.count(is_face=True, verdict="no_estimate")
            return f"{faces}, youngest first" + (f"; {without:,} with no estimate." if without else ".")
        by_verdict = (
            f"{self.count(is_face=True, verdict=one):,} {one.replace('_', ' ')}" for one in VERDICTS
        )
        return f"{faces}: {', '.join(by_verdict)}."

    @property
    def files_sentence(self) -> str | None:
        counts = {why: self.count(is_face=False, outcome=outcome) for outcome, why in OUTCOMES.items()}
        parts = [f"{count:,} {why}" for why, count in counts.items() if count]
        return f"Other files, none of them cleared: {', '.join(parts)}." if parts else None

    @property
    def rule_sentence(self) -> str:
        terms, rule = self.terms, self.terms.rule
        if rule is None:
            return "With no audit there are no verdicts, and nobody is cleared. Name one with --audit."
        limit, rate = terms.lookup.minors_up_to, as_percent(terms.miss_rate)
        if math.isinf(limit):
            return "No answer is high enough to call a face adult."
        if terms.scale.gives == "decision":
            if limit >= 1:
                return f"Nobody is called adult: the audit does not show that under {rate} of minors pass."
            when = "the provider passes it"
        else:
            when = f"its {'estimate' if terms.scale.is_age else 'score'} is above {limit:g}"
        sentence = (
            f"A face is called adult only if {when}. By the audit, that clears at most {rate} of people "
            f"at any age under {terms.legal_age}"
        )
        if rule.adults_flagged is None:
            return f"{sentence}."
        return f"{sentence}, and leaves {rule.adults_flagged:.0%} of its adults to be reviewed."

    @property
    def unfinished(self) -> str | None:
        """What is still to do, if anything."""
        if not self.terms.listed:
            return "Unfinished: the folder has not been listed to its end. Some files may have no row."
        waiting = self.count(outcome="pending")
        return (
            f"Unfinished: {counted(waiting, 'file or face is', 'files or faces are')} to do."
            if waiting
            else None
        )

    def warnings(self) -> Iterator[str]:
        """Reasons not to rely on the queue as it stands. `unfinished` comes first."""
        audit, rule = self.terms.audit, self.terms.rule
        if self.unfinished:
            yield self.unfinished
        elif self.without_row:  # Until a job has finished, their rows may yet come back.
            yield (
                f"{counted(len(self.without_row), 'judgement has', 'judgements have')} no row any longer "
                f"({self.without_row.count('minor'):,} judged minor). The file has gone, has changed, or was "
                "searched again by another detector. The case file keeps every judgement."
            )
        if audit is None or rule is None:
            return
        if rule.lacks:
            yield rule.why_nobody_is_cleared
        if self.differences:
            how = listed(self.differences)
            yield f"The miss rate may not hold, since these faces are unlike the audit's. They are {how}."
        if audit.saw_whole_photos:
            yield (
                "The miss rate may not hold, since the provider was audited on whole photos. Here it is sent "
                "each face's crop, as it would be in an audit whose labels have boxes."
            )

    def notes(self) -> Iterator[str]:
        audit, rule = self.terms.audit, self.terms.rule
        yield self.rule_sentence
        if audit and rule:
            if small := self.count(doubt="too_small"):
                yield (
                    f"{counted(small, 'face is', 'faces are')} under {rule.narrowest} pixels wide. That is "
                    "much smaller than the audited faces, so no age is ruled out."
                )
            if tilted := self.count(doubt="tilted"):
                yield (
                    f"{counted(tilted, 'face is', 'faces are')} more than {STEEPEST_TILT} degrees from "
                    "upright. That can make a child seem decades older, so no age is ruled out."
                )
            if same := self.count(doubt="same_answer"):
                yield (
                    f"{counted(same, 'face')} got the same answer as every other face in the photo. Your "
                    "function may be ignoring the box, so no age is ruled out."
                )
            if not rule.lacks and rule.youngest is not None and rule.youngest > YOUNG_CHILD:
                yield f"The audit has nobody under {rule.youngest}. Children are assumed to look no older."
            if not audit.has_subjects:
                yield "The audit has no subject ids, so each of its photos is taken to show another person."
            if len(audit.capture) <= 1:
                yield "The audit measured faces in another way, so at most their size is compared with these."
        yield NOT_PROOF


class Summariser:
    """Keeps its counts until the job changes them, so that a judgement shows at once in a large case."""

    def __init__(self) -> None:
        self._kept: tuple[int, Summary] | None = None

    def read(self, db: Connection) -> Summary:
        with unchanging(db):
            terms, revision, kept = read_terms(db), state.revision(db).data, self._kept
            judged = _counts(db, terms, judged=True)
            if kept and kept[0] == revision:
                return replace(kept[1], terms=terms, judged=judged)
            summary = Summary(
                terms=terms,
                counts=_counts(db, terms, judged=False),
                judged=judged,
                differences=_differences(db, terms),
                without_row=queue.judgements_without_row(db, terms.lookup),
            )
            self._kept = revision, summary
            return summary


def _counts(db: Connection, terms: Terms, *, judged: bool) -> pd.DataFrame:
    return pd.DataFrame(queue.counts(db, terms.lookup, judged=judged), columns=_COUNT_COLUMNS)


def _differences(db: Connection, terms: Terms) -> list[str]:
    face = steps.measures(db).get("face")
    if terms.audit is None or face is None:
        return []
    sample = pd.DataFrame(queue.sampled_measures(db, face.id, unlike.SAMPLE))
    return list(unlike.differences(terms.audit.capture, terms.audit.subjects, sample))
