"""Making outside text, such as file names and labels, safe to show; and phrases that every message shares."""

import math
import re
from collections.abc import Callable, Sequence

# Control characters, direction overrides, and the surrogates that stand for bytes that are not UTF-8.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Spell out whatever could steer a terminal or break SQLite, such as ESC as `\\x1b`."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def counted(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun: `1 photo`, `1,200 photos`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(parts: Sequence[str], word: str = "and") -> str:
    """Such as `a, b and c`."""
    *others, last = parts
    return f"{', '.join(others)} {word} {last}" if others else last


def first_few(names: Sequence[str], most: int, show: Callable[[str], str] = printable) -> str:
    """Such as `a, b, c and 40 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(show, names[:most])) + more


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def double_quoted(text: str) -> str:
    """In quotes, with each quote inside it doubled, as in CSV."""
    return '"' + text.replace('"', '""') + '"'


def finite_number(given: str | float) -> float | None:
    """The number that is given or spelt, unless there is none or it is infinite or NaN."""
    try:
        number = float(given)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def described(error: BaseException, message: str | None = None) -> str:
    """Another program's exception as one short line. A `message` takes the place of its own."""
    words = (str(error) if message is None else message).split()
    return printable(f"{type(error).__name__}: {' '.join(words)}"[:300].removesuffix(": "))


def duration(seconds: float) -> str:
    """A length of time, rounded for a reader: `40 s`, `12 min`, `3 h 05 min`."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


def natural(text: str) -> tuple[str, str]:
    """A sort key that puts `6-10` before `11-15`."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), text), text
