"""What the app calls an attribute, where a person reads it rather than types it."""

from collections import Counter
from collections.abc import Iterable

from ageaudit.engine.tables.shared.catalogue import title_of
from ageaudit.engine.tables.shared.plain_words import capitalised
from ageaudit.engine.text import printable

_SPELLINGS = {"ssd": "SSD", "fce": "FCE", "ita": "ITA", "monk": "Monk", "luschan": "Luschan", "jpeg": "JPEG"}


def attribute_title(name: str) -> str:
    return printable(capitalised(title_of(name)))


def factor_title(name: str) -> str:
    return capitalised(_in_words(name))


def own_words(name: str) -> str:
    """The name without its source, for a list whose heading gives that: `skin.fce_red` is `FCE red`."""
    return printable(capitalised(_in_words(name.partition(".")[2])))


def distinct_titles(names: Iterable[str]) -> dict[str, str]:
    """A title for each attribute. Those that would share one, as the skin's do, keep their own words."""
    attributes = {name: name.partition("=")[0] for name in names}
    uses = Counter(map(title_of, set(attributes.values())))
    return {
        name: attribute_title(name) if uses[title_of(attribute)] == 1 else _with_source(name)
        for name, attribute in attributes.items()
    }


def _with_source(name: str) -> str:
    """Such as `Skin: von Luschan 29-36`. A level says by itself that it is a group."""
    source, _, rest = name.partition(".")
    words = _in_words(rest.replace("_group=", " ").replace("=", " "))
    return printable(f"{capitalised(source)}: {words}")


def _in_words(name: str) -> str:
    return " ".join(_SPELLINGS.get(word, word) for word in name.replace("_", " ").split(" "))
