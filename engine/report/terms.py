"""The section that defines the report's words, beside the usual terms for the same things."""

from collections.abc import Iterator

from ageaudit.engine.report.audit import Audit
from ageaudit.engine.report.blocks import Blocks, Cell, Table, Text

Term = tuple[str, str, str]
"""The word in this report, the usual term, and the meaning."""


def section(audit: Audit) -> Blocks:
    rows = [list(map(Cell, term)) for term in _terms(audit)]
    yield Table("", list(map(Cell, ("In this report", "Usual term", "Meaning"))), rows, "terms")
    yield Text(
        "The US National Institute of Standards and Technology (NIST) also reports the mean absolute error "
        "of age estimators, and their false positive rate at Challenge 25. It had no part in this test, and "
        "its figures come from other photos and ages, so the two cannot be compared directly.",
        "note",
    )


def _terms(audit: Audit) -> Iterator[Term]:
    legal_age = audit.legal_age
    yield "Provider", "System under test", "The product or model that judges an age from a photo of a face."
    yield "Minor", "Underage person", f"Someone under the legal age, {legal_age}. Anyone else is an adult."
    yield (
        "Threshold",
        "Challenge age, as in “Challenge 25”",
        "The estimate, or the score, from which a person is passed as an adult. Raising it stops more "
        "minors, and challenges more adults.",
    )
    yield (
        "Minors passed",
        "False positive rate (FPR)",
        "The share of photos of minors that got through as adults. This is the mistake that puts children at "
        "risk. It depends on the ages tested, since young children are easy to stop.",
    )
    yield "Oldest passed", f"FPR at age {legal_age - 1}", "The same for minors in their last year alone."
    yield (
        "Adults challenged",
        "False negative rate (FNR)",
        "The share of photos of adults that did not get through, so that other proof of age is needed. It "
        "too depends on the ages tested: young adults are challenged most.",
    )
    yield (
        "No answer, or no estimate",
        "Failure to process",
        "The provider gave nothing for the photo, as when it finds no face. Such photos are in no rate.",
    )
    if audit.estimators:
        yield from _ERRORS
    yield from _CERTAINTY
    if audit.criteria is not None:
        yield (
            "Not shown",
            "Inconclusive",
            "The test neither shows that a limit is met nor that it is broken. It is not a pass. Most often, "
            "too few people were tested.",
        )


_ERRORS = (
    (
        "Average error",
        "Mean absolute error (MAE)",
        "How many years an estimate is from the true age, on average, whether too old or too young.",
    ),
    (
        "Bias",
        "Mean error",
        "The estimate minus the true age, on average. Above zero, people are made older than they are. It "
        "does not mean unfairness between groups.",
    ),
    ("Median", "Median absolute error", "Half of the estimates are nearer to the true age than this."),
    ("SD", "Standard deviation", "How widely the errors scatter around the bias, in years."),
    ("RMSE", "Root mean square error", "An average error in which the large mistakes count for more."),
)
_CERTAINTY = (
    (
        "Likely range, or 95% interval",
        "95% confidence interval",
        "A test of other people of the same kind would give slightly other figures. The range allows for "
        "that: worked out this way, it holds the true figure in 95 tests of 100. “At most” is its upper end.",
    ),
    (
        "Subject",
        "Test subject",
        "The person pictured. Many photos of one person do not count as many people when a range is worked "
        "out.",
    ),
    ("Points", "Percentage points", "The difference between two shares: 12% is 3 points more than 9%."),
    (
        "Attribute",
        "Covariate",
        "A fact about a photo or its subject, such as blur or sex. “Provenance” ends with a list of them.",
    ),
    (
        "Found, unclear, ruled out",
        "Significant, inconclusive, negligible",
        "Whether an attribute goes with the mistakes: shown to, too little evidence to say, or shown to make "
        "little difference.",
    ),
)
