"""Work out which file a path means, however it was written."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import unquote

from ageaudit.engine.text import printable
from ageaudit.engine.vision.decode import SUFFIXES

_PHOTO_SUFFIXES = tuple(SUFFIXES)
_PLAIN = re.compile(r"[\w-]+(?:[./ ][\w-]+)*", re.ASCII)

# Each key's file, or None where several files share the key.
_Index = dict[str, str | None]


def has_photo_suffix(name: str) -> bool:
    return name.lower().endswith(_PHOTO_SUFFIXES)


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
    """
    known = set(files)
    matches = {name: name for name in names if name in known}
    rest = [name for name in dict.fromkeys(names) if name not in known] if len(matches) < len(names) else []
    for key in (tidy, folded):
        if rest:
            index = _index((key(file), file) for file in files)
            matches.update((name, file) for name in rest if (file := index.get(key(name))))
            rest = [name for name in rest if name not in matches]
    if rest:
        matches |= _match_ends(rest, files, folded, set(matches.values()))
        rest = [name for name in rest if name not in matches]
    if rest and (by_stem or not all(map(has_photo_suffix, [*rest, *files]))):
        for name, file in _match_ends(rest, files, _stem, set(matches.values())).items():
            if by_stem or not (has_photo_suffix(name) and has_photo_suffix(file)):
                matches[name] = file
    return [matches.get(name) for name in names]


def _stem(name: str) -> str:
    name = folded(name)
    return name.rpartition(".")[0] if has_photo_suffix(name) else name


def _index(pairs: Iterable[tuple[str, str]]) -> _Index:
    index: _Index = {}
    for key, file in pairs:
        if index.setdefault(key, file) != file:
            index[key] = None
    return index


def _match_ends(
    names: list[str], files: Sequence[str], key: Callable[[str], str], taken: set[str]
) -> dict[str, str]:
    """Match names that are the end of a file's path, or that end in one."""
    keys = [key(file) for file in files]
    whole = _index(zip(keys, files, strict=True))
    tops = {path.partition("/")[0] for path in keys if "/" in path} - {""}
    tails: dict[int, _Index] = {}

    def locate(path: str) -> tuple[str | None, str]:
        """The file, and the leading folders that had to be dropped to reach it."""
        if path in whole:
            return whole[path], ""
        depth = path.count("/") + 1
        if depth not in tails:
            tails[depth] = _index(
                ("/".join(long.split("/")[-depth:]), file)
                for long, file in zip(keys, files, strict=True)
                if long.count("/") >= depth
            )
        if path in tails[depth]:
            return tails[depth][path], ""
        rest = path
        # A path that starts at one of the files' own folders is simply absent from it.
        while "/" in rest and (rest is not path or path.partition("/")[0] not in tops):
            rest = rest.partition("/")[2]
            if rest in whole:
                return whole[rest], path.removesuffix(rest)
        return None, ""

    claims = [(name, file, prefix) for name in names for file, prefix in [locate(key(name))] if file]
    claimant = _index((file, folded(name)) for name, file, _ in claims)
    contested = taken | {file for file, name in claimant.items() if name is None}
    # Where train/1.jpg and val/1.jpg both end in 1.jpg, dropping either folder is unsafe for every name.
    unsafe = {prefix for _, file, prefix in claims if prefix and file in contested}
    return {name: file for name, file, prefix in claims if file not in contested and prefix not in unsafe}
