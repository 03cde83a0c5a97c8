"""Keeps keys out of whatever is shown or stored, and photos off unencrypted links."""

import re
from collections.abc import Iterable
from urllib.parse import quote, urlsplit

from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import printable

SHORTEST_KEY = 8  # Anything shorter is no real key, and hiding it would mangle ordinary text.
QUOTE_LENGTH = 300
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def without_keys(text: str, keys: Iterable[str]) -> str:
    """Hide each key, also as JSON or a URL would spell it."""
    for key in keys:
        if len(key) >= SHORTEST_KEY:
            for spelling in (key, key.replace("/", "\\/"), quote(key, safe="")):
                text = text.replace(spelling, "[hidden]")
    return text


def quoted(text: object, keys: Iterable[str]) -> str:
    """A server's or a library's own words, fit for a message."""
    return printable(" ".join(without_keys(str(text), keys).split())[:QUOTE_LENGTH]).rstrip(".")


def check_key(key: str, setting: str) -> None:
    """HTTP libraries quote a header that they cannot send, in a spelling that `without_keys` would miss."""
    if not re.fullmatch("[!-~]+", key):
        raise AuditError(f"{setting} holds a character that no key has.", "Copy the key again.")


def endpoint_host(url: str, setting: str, example: str) -> str:
    """The host of an endpoint that is safe to use. Refusals never quote it: it may be, or hold, a key."""
    hint = f"It should look like {example}."
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in ("http", "https"):
        raise AuditError(f"{setting} is not a web address.", hint)
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise AuditError(f"{setting} holds a password or a query, and must be the bare address.", hint)
    if parts.scheme == "http" and host not in THIS_MACHINE:
        raise AuditError(f"{setting} starts with http://, so photos would travel unencrypted.", hint)
    return printable(parts.netloc)
