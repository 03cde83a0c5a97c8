"""The files behind a model's answers: weights, settings and programs, found without running its code.

Native libraries read weights where Python cannot see it, so these are found from the model's source.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from ageaudit.engine.paths import is_readable_file, sha256_of
from ageaudit.engine.steps.providers.model_source import Module, Names, names_in
from ageaudit.engine.text import printable

FILE = "file:"
"""Starts a fingerprint's key for each file that is found here."""
READ = "read:"
"""Starts the key for each file that Python read while the model loaded."""
PLACE = "module file"
"""The key for where a module was found, which is no part of the model's identity."""
WORKING = "working folder"
"""The key for how far above the source the model was run, as in `../..`. It is no part of its identity."""
REVISION = "revision"
"""The key for a hub model's name and commit. A commit that changes none of its files is no new version."""
VALUES = "values"
"""The key for the values that a function from Python refers to, which are to it as files are to others."""
COUNT = "model files"
"""The key for how many were found. Format 1 looked for none, so its fingerprints lack it."""

WEIGHTS = {
    ".onnx", ".ort", ".onnx_data", ".pt", ".pth", ".ckpt", ".safetensors", ".bin", ".h5", ".hdf5",
    ".keras", ".pb", ".tflite", ".pkl", ".pickle", ".joblib", ".npz", ".caffemodel", ".params", ".pdparams",
    ".engine", ".plan", ".trt", ".mlmodel", ".gguf", ".msgpack", ".weights", ".model", ".dat", ".so",
}  # fmt: skip
"""Files with these suffixes count wherever they lie beside the source, or in a folder that it names."""
PHOTOS_AND_STORES = {
    ".jpg", ".jpeg", ".png", ".db", ".sqlite", ".sqlite3", ".gz", ".zip", ".parquet", ".xlsx",
}  # fmt: skip
"""These never count. Any other file does if the source names it, unless it is a log."""
MOST_SEARCHED = 5_000
"""Entries in a named folder, which may be the one that holds a million photos."""


def find(sources: list[Path], working: Path | None = None) -> set[Path]:
    """The files that a model uses besides its main source, which is the first of `sources`.

    They are its own modules, the files that these name, and the weights beside it or in a named folder.
    Relative paths are tried from the sources' folders, and from the `working` folder if it is known.
    """
    home = sources[0].parent
    modules = {source: Module(source) for source in sources}
    imported = _follow_imports(modules, {home, working or home})
    while True:  # A named folder may be put on the import path, and its modules may name further folders.
        names = names_in(modules.values())
        starts = {working or home, *(start for module in modules.values() for start in _starts(module))}
        folders = {
            path
            for path in _paths(starts, names.inputs)
            if os.path.isdir(path) and not home.is_relative_to(path)  # noqa: PTH112
        }
        known = len(modules)
        imported |= _follow_imports(modules, starts | folders)
        if len(modules) == known:
            break
    nearby = [
        *_entries(home),
        *(path for folder in folders for path in islice(_below(folder), MOST_SEARCHED)),
    ]
    named = {*_paths(starts | folders, names.inputs), *(path for path in nearby if path.name in names.inputs)}
    files = {path for path in named if _may_be_input(path)}
    files |= {path for path in nearby if _holds_weights(path) and not _is_output(path, names)}
    files = {path for path in files if is_readable_file(path)}
    return (files | imported | set(filter(is_readable_file, _data_parts(files)))) - {sources[0]}


def hashes(files: Iterable[Path], home: Path) -> dict[str, str]:
    """The files' part of a fingerprint."""
    found = {key(FILE, path, home): sha256_of(path) for path in sorted(files)}
    return found | {COUNT: str(len(found))}


def key(prefix: str, path: Path, home: Path) -> str:
    return prefix + printable(os.path.relpath(path, home))


def is_about_files(fingerprint_key: str) -> bool:
    return fingerprint_key in (PLACE, WORKING, REVISION, VALUES, COUNT) or fingerprint_key.startswith(
        (FILE, READ)
    )


def changed(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """The names of the files in which two fingerprints differ. Moving a file changes nothing."""
    names = {
        Path(one.removeprefix(READ)).name
        for one in before
        if one.startswith(READ) and now.get(one, before[one]) != before[one]
    }
    if before.get(VALUES) != now.get(VALUES):
        names.add("a variable")
    if COUNT in before:
        old, new = (
            Counter(
                (Path(one.removeprefix(FILE)).name, value)
                for one, value in side.items()
                if one.startswith(FILE)
            )
            for side in (before, now)
        )
        names |= {name for name, _ in (old - new) + (new - old)}
    return sorted(names)


def _follow_imports(modules: dict[Path, Module], roots: set[Path]) -> set[Path]:
    """The source files in these folders that the modules import, even indirectly. Adds them to `modules`."""
    roots = {root for root in roots if root.name not in ("site-packages", "dist-packages")}
    imported: set[Path] = set()
    pending = list(modules.values())
    while pending:
        module = pending.pop()
        for name in module.imports():
            dots = len(name) - len(name.lstrip("."))
            for root in module.path.parents[dots - 1 : dots] if dots else roots:
                imported.update(_module_files(root, name.lstrip(".")))
        for path in imported - modules.keys():
            modules[path] = Module(path)
            pending.append(modules[path])
    return imported


def _module_files(root: Path, dotted_name: str) -> Iterator[Path]:
    """The source files of a module, and of the packages that it lies in."""
    place = root
    for part in dotted_name.split("."):
        yield from filter(is_readable_file, [place / f"{part}.py", place / part / "__init__.py"])
        place /= part
        if not os.path.isdir(place):  # noqa: PTH112
            return


def _starts(module: Module) -> list[Path]:
    """A module's folder, and those above it that its code may reach, short of the file system's root."""
    return [module.path.parent, *module.path.parents[1:-1][: module.levels_up()]]


def _paths(starts: set[Path], names: set[str]) -> Iterator[Path]:
    for name in names:
        for start in starts if name.strip("./~") else []:
            path = os.path.normpath(start / os.path.expanduser(name))  # noqa: PTH111
            if os.path.exists(path) and not f"{path}/".startswith(("/proc/", "/sys/", "/dev/")):  # noqa: PTH110
                yield Path(path)


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError):  # We may be allowed to open a folder's files, but not to list them.
        return list(folder.iterdir())
    return []


def _below(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders.sort()  # A search that is cut short must stop at the same place in every copy.
        yield from (Path(parent, name) for name in sorted(files + folders))


def _data_parts(files: set[Path]) -> Iterator[Path]:
    """An ONNX model keeps large weights in `NAME.data`, and a TensorFlow checkpoint in `NAME.data-*`."""
    for folder in {path.parent for path in files}:
        for entry in _entries(folder):
            if any(
                folder / entry.name[: mark.start()] in files for mark in re.finditer(r"\.data", entry.name)
            ):
                yield entry


def _holds_weights(path: Path) -> bool:
    return path.suffix.lower() in WEIGHTS or ".data-" in path.name


def _may_be_input(path: Path) -> bool:
    is_log = ".log" in path.suffixes or path.name in ("log", "log.txt")
    return _holds_weights(path) or not (is_log or path.suffix.lower() in PHOTOS_AND_STORES)


def _is_output(path: Path, names: Names) -> bool:
    """Whether the source writes this file, and no text such as `*.pt` or `f"{name}.pt"` may read it."""
    if not any(path.name == Path(name).name for name in names.outputs):
        return False
    patterns = (Path(name).name for name in names.inputs if name.endswith(path.suffix) or "*" in name)
    return not any(fnmatchcase(path.name, f"*{pattern}") for pattern in patterns)
