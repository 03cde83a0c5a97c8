"""Marking the attributes, and the levels of categories, that are too often wrong to be taken as they are."""

import re
from collections.abc import Iterable

from ageaudit.engine.tables.shared.catalogue import APPEARANCE, is_rough, rough_levels_of, title_of

MARK = " (rough)"
NAMING_COLUMNS = ("attribute", "stands_in_for", "slice", "rules")
"""The columns, of any table, whose cells name attributes."""
# An attribute, perhaps with a level as a column's name or a condition gives it: `a=b`, `a = b` or `a != b`.
_NAME = re.compile(rf"(?<![\w.])({re.escape(APPEARANCE)}\w+)(?: ?!?= ?(\w+(?:\.\d+)?))?")


def marked(text: str) -> str:
    """The text, with `(rough)` after each rough attribute or level that it names."""

    def mark(match: re.Match[str]) -> str:
        needs_mark = is_rough(_name_in(match)) and not text.startswith(MARK, match.end())
        return match[0] + MARK if needs_mark else match[0]

    return _NAME.sub(mark, text)


def marked_value(attribute: str, value: str) -> str:
    """One of the attribute's values, with `(rough)` after it if the attribute or that level is rough."""
    return value + MARK if is_rough(f"{attribute}={value}") else value


def rough_warning(texts: Iterable[str]) -> str | None:
    """A sentence that lists what is rough among the attributes that the texts name."""
    names: dict[str, None] = {}
    for match in _NAME.finditer("\n".join(texts)):
        name = _name_in(match)
        if is_rough(name):
            names[match[1] if is_rough(match[1]) else name] = None
        elif name == match[1]:  # A whole category stands for all its levels.
            names |= dict.fromkeys(f"{name}={level}" for level in rough_levels_of(name))
    if not names:
        return None
    listed = ", ".join(title_of(name, with_mark=False) for name in names)
    return f"These are rough measures of appearance, which may often be wrong: {listed}."


def _name_in(match: re.Match[str]) -> str:
    return f"{match[1]}={match[2].lower()}" if match[2] else match[1]
