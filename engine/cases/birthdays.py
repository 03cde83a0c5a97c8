"""Whether a provider of scores or decisions has seen the labels. `seen_before` does the same for ages."""

import pandas as pd

from ageaudit.engine.cases.answers import answer_of, scale_of
from ageaudit.engine.cases.frame import answered
from ageaudit.engine.cases.seen_before import COPIED_SHARE
from ageaudit.engine.stats.intervals import rate_interval

KNOWS_THE_BIRTHDAY = (
    "This provider tells people a year apart too surely to be judging their faces: it has probably seen "
    "these photos or their labels before, so its results here say nothing about new photos."
)


def knows_the_birthday(cases: pd.DataFrame) -> bool:
    """Whether it is shown to sort nearly everyone in the year before `over` from those in the year after.

    No face shows which side of a birthday it is on. Give it all of a provider's cases.
    """
    over = scale_of(cases).over
    if over is None:
        return False
    known = answered(cases)
    before = known[known["age"].between(over - 1, over, inclusive="left")]
    after = known[known["age"].between(over, over + 1, inclusive="left")]
    cut = (answer_of(before).median() + answer_of(after).median()) / 2
    refused = rate_interval(answer_of(before) < cut, before["subject"])
    let_through = rate_interval(answer_of(after) > cut, after["subject"])
    return refused.low > COPIED_SHARE and let_through.low > COPIED_SHARE
