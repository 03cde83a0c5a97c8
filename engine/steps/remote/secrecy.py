"""Keeps keys out of whatever is shown or stored, and photos off unencrypted links."""

import base64
import html
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import SplitResult, urlsplit

from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import printable

HIDDEN = "[hidden]"
SHORT_KEY = 8  # Anything shorter turns up inside ordinary words and numbers, so it is hidden only as a word.
SHORTEST_KEY = 4
QUOTE_LENGTH = 300
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def without_keys(text: str, keys: Iterable[str]) -> str:
    """Hide each key, also as JSON, HTML, a URL or base64 would spell it."""
    for key in sorted(keys, key=len, reverse=True):  # One key may be a part of another.
        if len(key) >= SHORTEST_KEY:
            text = _spellings(key).sub(HIDDEN, text)
    return text


@lru_cache(maxsize=64)
def _spellings(key: str) -> re.Pattern[str]:
    anyhow = "".join(map(_character_spellings, key))
    if len(key) < SHORT_KEY:
        return re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{{2}})){anyhow}(?![A-Za-z0-9])")
    encoded = ("".join(map(_character_spellings, text)) for text in _in_base64(key))
    return re.compile("|".join([anyhow, *encoded]))


def _character_spellings(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    code = ord(character)
    escapes = [
        "".join(f"%(?:25)?{byte:02x}" for byte in character.encode(errors="surrogateescape")),
        rf"\\+u{code:04x}",
        rf"\\+x{code:02x}",
        f"&#(?:{code}|x{code:x});",
        re.escape(html.escape(character)),
        rf"\\*{re.escape(character)}",
    ]
    if character in " +":  # Forms write a space as a plus, and servers read a plus as a space.
        escapes.append("[ +]")
    return f"(?i:{'|'.join(escapes)})"


def _in_base64(key: str) -> list[str]:
    """The part of a base64 text that the key alone decides, for each of the three places it can start at."""
    data = key.encode(errors="surrogateescape")
    return [
        base64.b64encode(bytes(lead) + data).decode()[(lead * 4 + 2) // 3 : (lead + len(data)) * 4 // 3]
        for lead in range(3)
    ]


def quoted(text: object, keys: Iterable[str]) -> str:
    """A server's or a library's own words, fit for a message."""
    return printable(" ".join(without_keys(str(text), keys).split())[:QUOTE_LENGTH]).rstrip(".")


def check_key(key: str, setting: str) -> None:
    """HTTP libraries quote a header that they cannot send, in a spelling that `without_keys` may miss."""
    if not re.fullmatch("[!-~]+", key):
        raise AuditError(f"{setting} holds a character that no key has.", "Copy the key again.")


def web_address(url: str) -> SplitResult | None:
    """The parts of an HTTP or HTTPS address, or None for any other text."""
    try:
        parts = urlsplit(url)
        _ = parts.port  # This raises unless the port is a number.
    except ValueError:
        return None
    return parts if parts.hostname and parts.scheme in ("http", "https") else None


def is_unencrypted(address: SplitResult) -> bool:
    """Whether a request to this address would cross a network in the clear."""
    return address.scheme == "http" and address.hostname not in THIS_MACHINE


def endpoint_host(url: str, setting: str, example: str) -> str:
    """The host of an endpoint that is safe to use. Refusals never quote it: it may be, or hold, a key."""
    hint = f"It should look like {example}."
    parts = web_address(url)
    if parts is None:
        raise AuditError(f"{setting} is not a web address.", hint)
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise AuditError(f"{setting} holds a password or a query, and must be the bare address.", hint)
    if is_unencrypted(parts):
        raise AuditError(f"{setting} starts with http://, so photos would travel unencrypted.", hint)
    return printable(parts.netloc)
