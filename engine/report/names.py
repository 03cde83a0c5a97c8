"""Finds file names in the places where a user's own text can carry them into a report."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from ageaudit.engine.study import Study
from ageaudit.engine.text import printable

WITHHELD = "(withheld, since it may name a file or a subject)"
_EXTENSION = re.compile(r"\S\.[A-Za-z]\w{2,3}\b")
_PATH = re.compile(r"^([A-Za-z]:|~|\.\.?)?[/\\]\S")


def label_concealer(study: Study, provider: str) -> Callable[[str], str]:
    """A label such as `source video` may hold file names. The function numbers them, as in `(file 2)`."""
    known = study.attributes()
    categories = known["attribute"][known["kind"] == "category"].tolist()
    cases = study.cases(provider, attributes=categories)
    levels = {level for name in categories for level in cases[name].cat.categories}
    files = sorted(printable(level) for level in levels if _names_a_file(level))
    numbers = {file: number for number, file in enumerate(files, 1)}
    files.sort(key=len, reverse=True)

    def conceal(text: str) -> str:
        for file in files:
            if file in text:
                text = text.replace(file, f"(file {numbers[file]})")
        return text

    return conceal


def _names_a_file(level: str) -> bool:
    return bool(_PATH.match(level) or _EXTENSION.fullmatch(level[level.rfind(".") - 1 :]))


def safe_reasons(study: Study, reasons: list[str]) -> list[str]:
    """Withhold each reason that holds a path, an extension, or the name of a file or subject of the study."""
    photos = study.photos()
    stems = (PurePosixPath(file).stem for file in photos["file"])
    names = {_words(name) for name in (*stems, *photos["subject"].dropna())}

    def gives_away(reason: str) -> bool:
        words = _words(reason)
        runs = (words[start:end] for start in range(len(words)) for end in range(start + 1, len(words) + 1))
        return bool(re.search(r"[/\\]", reason) or _EXTENSION.search(reason)) or not names.isdisjoint(runs)

    return [WITHHELD if gives_away(reason) else reason for reason in reasons]


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.casefold()))
