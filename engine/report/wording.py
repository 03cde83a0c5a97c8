"""Phrases that several sections share, written for a reader who has no statistics."""

from collections.abc import Callable, Iterable

import pandas as pd

from ageaudit.engine.cells import Row, exact, is_missing, is_vague_share, percent
from ageaudit.engine.report.audit import Audit
from ageaudit.engine.report.blocks import Blocks, Text
from ageaudit.engine.text import counted
from ageaudit.engine.text import listed as in_words

MOST_NAMED = 4
LONGEST_NAME = 36


def listed(names: Iterable[str]) -> str:
    """Such as `a, b and c`. A long list ends by counting the rest."""
    names = list(dict.fromkeys(names))
    if len(names) > MOST_NAMED + 1:
        names[MOST_NAMED:] = [f"{len(names) - MOST_NAMED} others"]
    return in_words(names)


def quoted(provider: str) -> str:
    """A provider's name inside a sentence, where one such as `local` would read as a word."""
    return f"“{shortened(provider, LONGEST_NAME)}”"


def shortened(text: str, most: int) -> str:
    """On one line, and cut after `most` characters."""
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def photos_and_people(cases: pd.DataFrame) -> str:
    """Such as `40 photos of 12 people`. Photos with no subject id are not counted as people."""
    subjects = cases["subject"][cases["has_subject"]]
    photos, people = counted(len(cases), "photo"), counted(subjects.nunique(), "person", "people")
    if subjects.empty:
        return photos
    if len(subjects) == len(cases):
        return f"{photos} of {people}"
    return f"{photos} ({len(subjects):,} of {people}, and {len(cases) - len(subjects):,} with no subject id)"


def one_decimal(years: float) -> str:
    return f"{years:z.1f}"


def span(row: Row, prefix: str, form: Callable[[float], str] = percent) -> str | None:
    """A figure's 95% interval, such as `3.2% to 10.4%`, unless too few people make it say nothing."""
    low, high = row[f"{prefix}_low"], row[f"{prefix}_high"]
    if is_missing(low) or is_missing(high) or (form is percent and is_vague_share(low, high)):
        return None
    return f"{form(low)} to {form(high)}"


def gate_rule(audit: Audit, provider: str) -> str:
    """Who is passed, with the usual name for the rule."""
    scale, threshold = audit.scales[provider], exact(audit.thresholds[provider])
    if scale.gives == "decision":
        rule = f"A person is passed as an adult if the provider answers “{threshold} or over”."
        if audit.thresholds[provider] < audit.legal_age:
            rule += " That is under the legal age, so even its right answers pass some minors."
        return rule
    if scale.gives == "score":
        rule = f"A person is passed as an adult if the score is {threshold} or more."
        if audit.threshold is None:
            rule += " No threshold was given, so this score was chosen to make both mistakes equally common."
        return rule
    rule = f"A person is passed as an adult if the estimate is {threshold} or over"
    if audit.threshold is None:
        return f"{rule}. No threshold was given, so this is the legal age."
    return f"{rule} (“Challenge {threshold}”)." if audit.threshold > audit.legal_age else f"{rule}."


def by_provider(audit: Audit, said: Iterable[tuple[str, str]]) -> list[str]:
    """Each sentence once, led by the providers that it is said of unless that is all of them."""
    speakers: dict[str, list[str]] = {}
    for provider, sentence in said:
        speakers.setdefault(sentence, []).append(provider)
    return [
        sentence if set(names) == set(audit.providers) else f"For {listed(map(quoted, names))}: {sentence}"
        for sentence, names in speakers.items()
    ]


def gate_rules(audit: Audit) -> str:
    return " ".join(by_provider(audit, ((name, gate_rule(audit, name)) for name in audit.providers)))


def without_ages(audit: Audit, lacking: str) -> Blocks:
    """Why a section that needs ages leaves out the providers that give none."""
    for name, scale in audit.scales.items():
        if not scale.is_age:
            yield Text(
                f"{quoted(name)} gives only {scale.description}, and no age, so it has {lacking}. "
                "“Age gate” shows whom it passes."
            )
