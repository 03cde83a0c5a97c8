"""Shorter forms of the engine's sentences, for lists. The whole sentence is always one key away."""

import re

_INTERVAL = re.compile(r" \((?:MAE, )?(?:likely [^()]+|[-+\d.%]+ to [-+\d.%]+)\)")
_SOURCE = re.compile(r"(?:, at the same age)?, from [\d,]+ .*")


def first_sentence(text: str) -> str:
    """A finding's claim, without the caveats that follow it."""
    return text.partition(". ")[0].removesuffix(".") + "."


def without_intervals(text: str) -> str:
    return _INTERVAL.sub("", text)


def bare_claim(finding: str) -> str:
    """Its title and its size, without the intervals, the number of people or the caveats."""
    return _SOURCE.sub(".", without_intervals(first_sentence(finding)))
