"""The files behind a model's answers: weights, settings and programs, found without running its code.

Native libraries read weights where Python cannot see it, so these are found from the model's source.
"""

import ast
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ageaudit.engine.paths import sha256_of
from ageaudit.engine.text import printable

FILE = "file:"
"""Starts a fingerprint's key for each file that is found here."""
READ = "read:"
"""Starts the key for each file that Python read while the model loaded."""
PLACE = "module file"
"""The key for where a module was found, which is no part of the model's identity."""
COUNT = "model files"
"""The key for how many were found. Format 1 looked for none, so its fingerprints lack it."""

WEIGHTS = frozenset(
    [
        ".onnx",
        ".ort",
        ".onnx_data",
        ".pt",
        ".pth",
        ".ckpt",
        ".safetensors",
        ".bin",
        ".h5",
        ".hdf5",
        ".keras",
        ".pb",
        ".tflite",
        ".pkl",
        ".pickle",
        ".joblib",
        ".npz",
        ".caffemodel",
        ".params",
        ".pdparams",
        ".engine",
        ".plan",
        ".trt",
        ".mlmodel",
        ".gguf",
        ".msgpack",
        ".weights",
        ".model",
        ".dat",
        ".so",
    ]
)
"""Files with these suffixes count wherever they lie beside the source, or in a folder that it names."""
SETTINGS = frozenset(
    [
        ".json",
        ".yaml",
        ".yml",
        ".toml",
        ".cfg",
        ".ini",
        ".xml",
        ".prototxt",
        ".pbtxt",
        ".npy",
        ".py",
        ".sh",
        ".r",
        ".js",
        ".jar",
    ]
)
"""These count if the source names them. Logs and tables do not, since a model may write to them."""
OUTPUTS = frozenset(
    [".jpg", ".jpeg", ".png", ".db", ".sqlite", ".sqlite3", ".gz", ".zip", ".parquet", ".xlsx"]
)
MOST_SEARCHED = 5_000
"""Entries in a named folder, which may be the one that holds a million photos."""


def find(sources: list[Path]) -> set[Path]:
    """The files that a model's source files name, and the weights beside the first or in a named folder."""
    home = sources[0].parent
    names = {name for source in sources for name in _strings(source)}
    starts = {home, Path.cwd(), *(source.parent for source in sources)}
    folders = {path for path in _paths(starts, names) if path.is_dir() and not home.is_relative_to(path)}
    named = {path for path in _paths(starts | folders, names) if path.is_file() and _is_part_of_model(path)}
    nearby = [
        *home.iterdir(),
        *(path for folder in folders for path in islice(folder.rglob("*"), MOST_SEARCHED)),
    ]
    weights = {path for path in nearby if _holds_weights(path)}
    # An ONNX model keeps large weights in a second file, and a TensorFlow checkpoint in several.
    parts = {
        part
        for path in named | weights
        for part in path.parent.iterdir()
        if part.name.startswith(f"{path.name}.data")
    }
    return {path for path in named | weights | parts if os.access(path, os.R_OK)} - set(sources)


def hashes(files: Iterable[Path], home: Path) -> dict[str, str]:
    """The files' part of a fingerprint."""
    found = {key(FILE, path, home): sha256_of(path) for path in sorted(files)}
    return found | {COUNT: str(len(found))}


def key(prefix: str, path: Path, home: Path) -> str:
    return prefix + printable(os.path.relpath(path, home))


def is_about_files(fingerprint_key: str) -> bool:
    return fingerprint_key in (PLACE, COUNT) or fingerprint_key.startswith((FILE, READ))


def changed(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """The names of the files in which two fingerprints differ. Moving a file changes nothing."""
    names = {
        Path(one.removeprefix(READ)).name
        for one in before
        if one.startswith(READ) and now.get(one, before[one]) != before[one]
    }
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


def _strings(source: Path) -> Iterator[str]:
    """Each text in the source that could be a path, name a variable that holds one, or name a program."""
    try:
        nodes = list(ast.walk(ast.parse(source.read_bytes())))
    except (OSError, SyntaxError, ValueError):  # A compiled module has no text to search.
        return
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.isprintable():
            yield node.value
            if node.value.isupper() and node.value not in ("HOME", "PWD", "TMPDIR"):
                yield os.environ.get(node.value, "")
        elif isinstance(node, ast.Call) and node.args and isinstance(command := node.args[0], ast.List):
            program = command.elts[0] if command.elts else None
            is_subprocess = ast.unparse(node.func).endswith(("run", "Popen", "check_output", "call"))
            if is_subprocess and isinstance(program, ast.Constant) and isinstance(program.value, str):
                yield shutil.which(program.value) or ""


def _paths(starts: set[Path], names: set[str]) -> Iterator[Path]:
    for name in names:
        for start in starts if name.strip("./~") else []:
            path = os.path.normpath(start / os.path.expanduser(name))  # noqa: PTH111
            if os.path.exists(path) and not path.startswith(("/proc", "/sys", "/dev")):  # noqa: PTH110
                yield Path(path)


def _holds_weights(path: Path) -> bool:
    return (path.suffix.lower() in WEIGHTS or ".data-" in path.name) and os.path.isfile(path)  # noqa: PTH113


def _is_part_of_model(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in WEIGHTS | SETTINGS:
        return True
    with suppress(OSError), path.open("rb") as file:
        start = file.read(8192)
        return suffix not in OUTPUTS and (b"\0" in start or start.startswith(b"#!"))
    return False
