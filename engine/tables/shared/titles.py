"""Plain words in place of the names that a user types and that CSV and JSON hold."""

import re
from collections import Counter
from collections.abc import Iterable

from ageaudit.engine.cases.groups import SKIN_TONE
from ageaudit.engine.tables.shared.catalogue import everyday_unit_of, is_declared, is_rough, title_of
from ageaudit.engine.tables.shared.rough import MARK
from ageaudit.engine.text import capitalised, printable

_SPELLINGS = {"ssd": "SSD", "fce": "FCE", "ita": "ITA", "monk": "Monk", "luschan": "Luschan", "jpeg": "JPEG"}
STAGES = {"ingest": "Reading", "measure": "Measuring"}
_COMPARISONS = {"<": " under", "<=": " at most", ">": " over", ">=": " at least", "!=": ": not"}
_FILE_ENDINGS = ("csv", "jpeg", "jpg", "png", "py", "toml")
_RAW = re.compile(
    r"""
    `[^`]*`                                    # What the user is to type stays as it is.
    | (?<![\w./-]) (?:
        (?P<word> skin_tone | age_band | (?<=\d\ ) (?:many_faces|bad_label|no_file|too_large) )\b(?!\.\w)
        | (?P<label> (?:(?<=\()|(?<=;\ )) [a-z]+(?:_\w+)+ (?=:\ ) )  # As in "(sun_hat: yes)".
        | (?P<name> [A-Za-z_]\w*\.\w+ )
          (?: \ ?(?P<op> [<>!=]=|[<>=] )\ ?(?P<value> [\w+-]+(?:\.\d+)? )? )?
          (?: \ \(rough\) )?
    )
    """,
    re.VERBOSE,
)


def in_words(text: str) -> str:
    """The text with each raw name and condition in words: `face.yaw > 20` is `head turn over 20 degrees`."""
    return _RAW.sub(_match_in_words, text)


def _match_in_words(match: re.Match[str]) -> str:
    name, op, value = match["name"], match["op"], match["value"] or ""
    if not name:
        word = match["word"] or match["label"]
        return grouping_title(word) if word else match[0]
    source, _, ending = name.partition(".")
    is_users_own = source in ("label", "appearance") and ending not in _FILE_ENDINGS
    if not (op or is_declared(name) or is_users_own):
        return match[0]  # It is a file's name, or the like.
    title = f"skin {spelled_out(ending)}" if source == "skin" else title_of(name)
    if not op:
        return title
    if is_declared(name, kind="flag"):
        value = {"0": "no", "1": "yes"}.get(value, value)
    mark = MARK if is_rough(f"{name}={value.lower()}") and not is_rough(name) else ""
    amount = f"{value} {everyday_unit_of(name)}".rstrip()
    return f"{title}{_COMPARISONS.get(op, ':')} {amount}{mark}"


def spelled_out(name: str) -> str:
    """Such as `no face` for `no_face`, or `FCE red` for `fce_red`."""
    return " ".join(_SPELLINGS.get(word, word) for word in name.replace("_", " ").split(" "))


def grouping_title(name: str) -> str:
    """How light a face appears must not be called its skin tone."""
    if name == SKIN_TONE:
        return "skin in the photo"
    return title_of(name) if "." in name else spelled_out(name)


def attribute_title(name: str) -> str:
    return printable(capitalised(title_of(name)))


def factor_title(name: str) -> str:
    return capitalised(spelled_out(name))


def stage_title(stage: str) -> str:
    """A provider's stage keeps the provider's name."""
    return STAGES.get(stage, printable(stage))


def distinct_titles(names: Iterable[str]) -> dict[str, str]:
    """A title for each attribute. Those that would share one, as the skin's do, keep their own words."""
    attributes = {name: name.partition("=")[0] for name in names}
    uses = Counter(map(title_of, set(attributes.values())))
    return {
        name: _with_source(name)
        if uses[title_of(attribute)] > 1 or name.startswith("skin.")
        else attribute_title(name)
        for name, attribute in attributes.items()
    }


def _with_source(name: str) -> str:
    """Such as `Skin: von Luschan 29-36`. A level says by itself that it is a group."""
    source, _, rest = name.partition(".")
    words = spelled_out(rest.replace("_group=", " ").replace("=", " "))
    return printable(f"{capitalised(source)}: {words}{MARK if is_rough(name) else ''}")
