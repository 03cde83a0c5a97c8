"""Work out which file a path means, however it was written."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from urllib.parse import unquote

from ageaudit.engine.text import printable
from ageaudit.engine.vision.decode import SUFFIXES

_PHOTO_SUFFIXES = tuple(SUFFIXES)
_PLAIN = re.compile(r"[\w-]+(?:[./ ][\w-]+)*", re.ASCII)

# Each key's file, or None where several files share the key.
_Index = dict[str, str | None]


def has_photo_suffix(name: str) -> bool:
    return name.lower().endswith(_PHOTO_SUFFIXES)


def mostly_photos(cells: Iterable[str]) -> bool:
    names = [name for cell in cells if (name := cell.strip())]
    return sum(map(has_photo_suffix, names)) > len(names) / 2


def tidy(name: str) -> str:
    """One spelling of a path: forward slashes, no `./`, composed accents, printable."""
    if _PLAIN.fullmatch(name):
        return name
    name = name.strip().strip('"')
    if name.startswith("file://"):
        name = unquote(name.removeprefix("file://"))
    name = unicodedata.normalize("NFC", name.replace("\\", "/"))
    return printable(posixpath.normpath(name)) if name else ""


def folded(name: str) -> str:
    """The same for every spelling of one path."""
    return tidy(name).casefold()


def match_paths(names: Sequence[str], files: Sequence[str], *, by_stem: bool = False) -> list[str | None]:
    """For each name, the one file that it means, or None where there is none or it would be a guess.

    A name or file with no suffix matches by stem in any case; `by_stem` lets suffixes differ too.
    A stem that is a number matches whatever its leading zeros, so `0` finds `00000.png`.
    """
    known = set(files)
    if known.issuperset(names):
        return list(names)
    spellings = {name: tidy(name) for name in names if name not in known}
    spelled = list(map(tidy, files))
    keys = [path.casefold() for path in spelled]
    exactly, loosely = _index(spelled, files), _index(keys, files)
    # Each way of matching is tried on what the stricter ones before it left over.
    matches = {path: exactly.get(path) or loosely.get(path.casefold()) for path in spellings.values()}

    def unmatched() -> list[str]:
        return [path for path, file in matches.items() if file is None]

    def taken() -> set[str]:
        return known.intersection([*names, *matches.values()])

    if rest := unmatched():
        matches |= _match_ends(rest, [path.casefold() for path in rest], loosely, taken())
    if (rest := unmatched()) and (by_stem or not all(map(has_photo_suffix, [*rest, *files]))):
        for stem in (_stem, _unpadded_stem):
            stems = _index(map(stem, keys), files)
            rest_stems = [stem(path.casefold()) for path in rest]
            for path, file in _match_ends(rest, rest_stems, stems, taken()).items():
                suffixes = has_photo_suffix(path) + has_photo_suffix(file)
                # Where neither has a suffix, both are ids, and 007 is not 7.
                if by_stem or suffixes == 1 or (suffixes == 0 and stem is _stem):
                    matches[path] = file
            if not (rest := unmatched()):
                break
    return [name if name in known else matches[spellings[name]] for name in names]


def _stem(path: str) -> str:
    return path.rpartition(".")[0] if has_photo_suffix(path) else path


def _unpadded_stem(path: str) -> str:
    """The stem, without the leading zeros of a name that is a number."""
    folder, slash, name = _stem(path).rpartition("/")
    return folder + slash + ((name.lstrip("0") or "0") if name.isdigit() else name)


def _index(keys: Iterable[str], files: Iterable[str | None]) -> _Index:
    """Look files up by their keys, which are given in the same order."""
    index: _Index = {}
    for key, file in zip(keys, files, strict=True):
        if index.setdefault(key, file) != file:
            index[key] = None
    return index


def _match_ends(names: list[str], keys: list[str], whole: _Index, taken: set[str]) -> dict[str, str]:
    """Match the names whose key is the end of a file's key, or ends in one.

    `whole` finds a file by its whole key. `taken` are the files that other names already mean.
    """
    top_folders = {path.partition("/")[0] for path in whole if "/" in path} - {""}

    @cache
    def by_last_parts(depth: int) -> _Index:
        longer = [path for path in whole if path.count("/") >= depth]
        return _index(("/".join(path.split("/")[-depth:]) for path in longer), map(whole.get, longer))

    def locate(path: str) -> tuple[str | None, str]:
        """The file, and the leading folders that had to be dropped to reach it."""
        if path in whole:
            return whole[path], ""
        if path in (ends := by_last_parts(path.count("/") + 1)):
            return ends[path], ""
        top, slash, rest = path.partition("/")
        # A path that starts at one of the files' own folders is simply absent from it.
        while slash and top not in top_folders:
            if rest in whole:
                return whole[rest], path.removesuffix(rest)
            _, slash, rest = rest.partition("/")
        return None, ""

    claims = [
        (name, file, prefix) for name, (file, prefix) in zip(names, map(locate, keys), strict=True) if file
    ]
    claimant = _index((file for _, file, _ in claims), (name.casefold() for name, _, _ in claims))
    contested = taken | {file for file, name in claimant.items() if name is None}
    # Where train/1.jpg and val/1.jpg both end in 1.jpg, dropping either folder is unsafe for every name.
    unsafe = {prefix for _, file, prefix in claims if prefix and file in contested}
    return {name: file for name, file, prefix in claims if file not in contested and prefix not in unsafe}
