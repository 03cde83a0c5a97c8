"""What the app calls an attribute, where a person reads it rather than types it."""

from collections import Counter
from collections.abc import Iterable

from ageaudit.engine.tables.shared.catalogue import title_of
from ageaudit.engine.text import printable


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def attribute_title(name: str) -> str:
    return printable(capitalised(title_of(name)))


def factor_title(name: str) -> str:
    return capitalised(name.replace("_", " ").replace("jpeg", "JPEG"))


def distinct_titles(names: Iterable[str]) -> dict[str, str]:
    """A title for each attribute. Those that would share one, as the skin's do, keep their own words."""
    attributes = {name: name.partition("=")[0] for name in names}
    uses = Counter(map(title_of, set(attributes.values())))
    return {
        name: attribute_title(name) if uses[title_of(attribute)] == 1 else _in_words(name)
        for name, attribute in attributes.items()
    }


def _in_words(name: str) -> str:
    source, _, rest = name.partition(".")
    return printable(f"{capitalised(source)}: {rest.replace('_', ' ').replace('=', ' ')}")
