"""The one gate for outside text: file names, labels and other programs' messages."""

import re

# Control characters, direction overrides, and the surrogates that stand for bytes that are not UTF-8.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Spell out whatever could steer a terminal or break SQLite, such as ESC as `\\x1b`."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def counted(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun: `1 photo`, `1,200 photos`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def described(error: BaseException) -> str:
    """Another program's exception as one short line."""
    return printable(f"{type(error).__name__}: {' '.join(str(error).split())}"[:300].removesuffix(": "))


def duration(seconds: float) -> str:
    """As long as a person needs it: `40 s`, `12 min`, `3 h 05 min`."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


def natural(text: str) -> tuple[str, str]:
    """A sort key that puts `6-10` before `11-15`."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), text), text
