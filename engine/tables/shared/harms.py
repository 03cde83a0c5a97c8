"""What counts as harm in a stress experiment: moved estimates or, without ages, changed decisions.

Each method reads one row of the `dose_response` table.
"""

import math

import scipy

from ageaudit.engine.cells import Row, is_missing
from ageaudit.engine.stats.clusters import NO_SPREAD
from ageaudit.engine.stats.effects import Effect
from ageaudit.engine.stats.intervals import TAIL
from ageaudit.engine.tables.shared.sentences import change
from ageaudit.engine.text import counted

WITHIN = 1.0
"""The years by which the estimate may move, on average and in either direction, at a tolerated dose."""
MOST_FLIPPED = 0.05
"""The share of decisions that may change, in either direction, at a tolerated dose."""
NOTABLE_DRIFT = 0.25
"""The years by which two answers about one untouched photo may differ before that is pointed out."""


class ToEstimates:
    tested = "the error"
    steady = "Estimates stay within a year"

    def is_tolerated(self, row: Row, *, surely: bool = False) -> bool:
        return bool(row["moved_high" if surely else "moved"] <= WITHIN)

    def fault(self, row: Row) -> str | None:
        if not row["moved"] > WITHIN:
            return None
        distance = f"{row['moved']:.1f} years" if row["moved"] > 1.05 else "just over a year"
        return f"estimates move by {distance} on average"

    def effect(self, row: Row) -> Effect:
        return Effect(row["error_change"], row["error_change_low"], row["error_change_high"])

    def effect_in_words(self, row: Row) -> str:
        effect = self.effect(row)
        return "unchanged" if effect.low == effect.high == 0 else change(effect, "years")

    def drift(self, row: Row) -> str | None:
        if is_missing(row["drift"]) or row["drift"] <= NOTABLE_DRIFT:
            return None
        return f"Asking again about the untouched photo already moves estimates by {row['drift']:.1f} years."

    def p_value(self, row: Row) -> float:
        """The level at which the interval of the change in error would just reach zero.

        That interval is Student's, with one arm lengthened by a Cornish-Fisher term for skew. The term grows
        with the square of t, which matters at the small levels that a correction asks for.
        """
        mean, freedom = row["error_change"], row["subjects"] - 1
        if abs(mean) <= NO_SPREAD:
            return 1.0
        below, above = mean - row["error_change_low"], row["error_change_high"] - mean
        margin, towards_zero = min(below, above), below if mean > 0 else above
        t_95 = scipy.special.stdtrit(freedom, 1 - TAIL)
        standard_error = max(margin, NO_SPREAD) / t_95
        skew_term = (towards_zero - margin) / (2 * t_95**2 + 1)
        # The positive root of: standard_error * t + skew_term * (2 * t**2 + 1) = abs(mean).
        distance = max(abs(mean) - skew_term, 0.0)
        t = 2 * distance / (standard_error + math.sqrt(standard_error**2 + 8 * skew_term * distance))
        return float(2 * scipy.special.stdtr(freedom, -t))


class ToDecisions:
    tested = "the share of minors who pass"
    steady = "At most 5% of decisions change"

    def is_tolerated(self, row: Row, *, surely: bool = False) -> bool:
        return bool(row["flipped_high" if surely else "flipped_rate"] <= MOST_FLIPPED)

    def fault(self, row: Row) -> str | None:
        if not row["flipped_rate"] > MOST_FLIPPED:
            return None
        return f"the decision changes for {row['flipped']:,} of {counted(row['n'], 'photo')}"

    def effect(self, row: Row) -> Effect:
        return Effect(
            100 * row["passed_change"], 100 * row["passed_change_low"], 100 * row["passed_change_high"]
        )

    def effect_in_words(self, row: Row) -> str:
        return change(self.effect(row), "points") if row["passed_change"] else "unchanged"

    def drift(self, row: Row) -> str | None:
        if row["gives"] != "decision" or is_missing(row["drift"]) or row["drift"] == 0:
            return None
        return f"Asking again about the untouched photo already changes {row['drift']:.0%} of decisions."

    def p_value(self, row: Row) -> float:
        return float(row["passed_change_p"])


Harm = ToEstimates | ToDecisions


def harm_for(gives: str) -> Harm:
    return ToEstimates() if gives == "age" else ToDecisions()
