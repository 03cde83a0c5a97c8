"""Responses that were saved earlier: a JSON file for each photo, or JSON Lines."""

from collections.abc import Iterator
from pathlib import Path

import orjson

from ageaudit.engine.errors import AuditError
from ageaudit.engine.steps.remote.parsing import Node, load
from ageaudit.engine.steps.remote.service import CloudService
from ageaudit.engine.steps.step import Result
from ageaudit.engine.text import printable

LINE_SUFFIXES = (".jsonl", ".ndjson")
NAME_KEYS = ("file", "filename", "path", "photo", "image")
BODY_KEYS = ("response", "body", "faces")
LONGEST = 4_000_000
"""Characters. A response with the most faces that either service gives has under a million."""


def read_responses(path: Path, service: CloudService) -> Iterator[tuple[str, Result]]:
    """Each photo's name with its answer. What cannot be read is a failed answer."""
    if not path.exists():
        raise AuditError(f"{printable(path)} does not exist.", "Name a folder of JSON files, or JSON Lines.")
    if not path.is_dir():
        yield from _read_file(path, path.name, service)
        return
    names = sorted(
        file.relative_to(path).as_posix()
        for file in path.rglob("*")
        if file.suffix.lower() in (".json", *LINE_SUFFIXES)
        and not file.name.startswith(".")
        and file.is_file()
    )
    if not names:
        raise AuditError(f"{printable(path)} holds no JSON files.", "Save each response as PHOTO.json.")
    for name in names:
        yield from _read_file(path / name, name, service)


def _read_file(path: Path, name: str, service: CloudService) -> Iterator[tuple[str, Result]]:
    photo = name[: -len(".json")] if name.lower().endswith(".json") else name
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            first = file.readline(LONGEST)
            file.seek(0)
            if path.suffix.lower() in LINE_SUFFIXES or _name(load(first)):
                if "\0" in first:
                    raise AuditError(f"{printable(path)} is not UTF-8 text.", "Save it again as UTF-8.")
                for number, line in enumerate(iter(lambda: file.readline(LONGEST), ""), start=1):
                    if line.strip():
                        yield _read_line(line, f"line {number} of {path.name}", service)
            elif "\0" in first:
                yield photo, Result("failed", reason="the file is not UTF-8 text; save it again as UTF-8")
            else:
                yield photo, _read_body(file.read(LONGEST), service)
    except OSError as error:
        yield photo, Result("failed", reason=f"the file cannot be read: {error.strerror}")


def _name(record: Node) -> str | None:
    return next((name for key in NAME_KEYS if isinstance(name := record[key].value, str) and name), None)


def _read_line(line: str, place: str, service: CloudService) -> tuple[str, Result]:
    record = load(line)
    if name := _name(record):
        return name.removesuffix(".json"), _read_body(line, service)
    reason = 'the line names no photo under "file"' if record.present else "the line is cut off or not JSON"
    return place, Result("failed", reason=reason)


def _read_body(text: str, service: CloudService) -> Result:
    """Keep the response alone: whatever was logged around it, such as headers, may hold a key."""
    record = load(text)
    body = next((record[key].value for key in BODY_KEYS if record[key].present), None)
    if body is None and _name(record) and record["FaceDetails"].present:
        body = {"FaceDetails": record["FaceDetails"].value}
    if body is None:
        return service.parse(text, None)
    try:
        return service.parse(body if isinstance(body, str) else orjson.dumps(body), None)
    except orjson.JSONEncodeError:
        return Result("failed", reason="the body is nested too deeply to be a response")
