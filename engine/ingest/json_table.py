"""Read a table from JSON or JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.cells import quoted
from ageaudit.engine.ingest.paths import mostly_photos
from ageaudit.engine.ingest.table import MAX_CELLS, MAX_COLUMNS, limit, open_text
from ageaudit.engine.text import printable

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
MAX_JSON_BYTES = 2**29  # parsed, it takes several times as much memory

_SHAPE_HINT = 'Write one object for each photo, as in [{"file": "a.jpg", "age": 9}].'


def read_json(path: Path, encoding: str | None) -> pd.DataFrame:
    """A nested object's fields become columns such as `face.yaw`. Lists within a row are dropped."""
    limit(path.stat().st_size, MAX_JSON_BYTES, "bytes of JSON", "Save the table as CSV, which may be larger.")
    with open_text(path, encoding) as stream:
        text = stream.read()
    try:
        documents = list(_documents(text))
        records = _records(documents[0]) if len(documents) == 1 else documents
        if not all(isinstance(record, dict) for record in records):
            raise AuditError(f"{printable(path)} is JSON, but not a table.", _SHAPE_HINT)
        rows = [dict(_flattened(record)) for record in records]
    except (ValueError, RecursionError) as error:
        raise AuditError(f"{printable(path)} is not valid JSON: {printable(error)}.", _SHAPE_HINT) from error
    width = len({name for row in rows for name in row})
    limit(width, MAX_COLUMNS, "columns")
    limit(width * len(rows), MAX_CELLS, "cells")
    return pd.DataFrame(rows, dtype=object)


def _documents(text: str) -> Iterator[Any]:
    """The one value of a JSON file, or each value of a JSON Lines file."""
    # Unlike orjson, this parser accepts the NaN that Python programs write for a missing value.
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_int=_integer)
    at = 0
    while at < len(text):
        if text[at].isspace():
            at += 1
        else:
            document, at = decoder.raw_decode(text, at)
            yield document


def _integer(digits: str) -> int | str:
    """A very long number is an id, and stays text."""
    return int(digits) if len(digits) < 16 else digits


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An object, unless it gives one key two values, of which the first would be lost."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for name, value in pairs:
            if fields[name] != value:
                raise ValueError(f"the key {quoted(name)} has two values")
    return fields


def _records(document: Any) -> list[Any]:
    """The rows of a table that is one JSON value, in any of its common shapes."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _from_columns(document["columns"], document["data"])  # pandas' "split" shape
    values = list(document.values())
    if mostly_photos(document):  # keyed by file
        return [
            {"file": file} | (value if isinstance(value, dict) else {"age": value})
            for file, value in document.items()
        ]
    lists = [name for name, value in document.items() if _is_list_of_objects(value)]
    is_list_for_each_column = all(isinstance(value, list) for value in values) and (
        not lists or headers.usual(document.keys() - lists, headers.FILE + headers.AGE)
    )
    if is_list_for_each_column:
        if len(set(map(len, values))) > 1:
            raise AuditError("The table's lists differ in length.", _SHAPE_HINT)
        return _from_columns(list(document), list(zip(*values, strict=True)))
    if len(lists) > 1:
        raise AuditError(f"Several lists could hold the labels: {headers.listed(lists)}.", _SHAPE_HINT)
    if lists:
        return list(document[lists[0]])
    if all(isinstance(value, dict) for value in values):
        return _from_objects(pd.DataFrame(document, dtype=object))
    return [document]


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _from_columns(names: list[Any], rows: list[Any]) -> list[Any]:
    return [
        dict(zip(map(str, names), row, strict=True)) if isinstance(row, list | tuple) else row for row in rows
    ]


def _from_objects(frame: pd.DataFrame) -> list[Any]:
    """Rows from an object of objects. The outer keys are columns, as pandas writes them, or else rows."""
    if not headers.usual(frame.columns, headers.FILE + headers.AGE) and not mostly_photos(frame.index):
        frame = frame.T
    if not headers.usual(frame.columns, headers.FILE):
        frame = frame.reset_index(names="file")
    return frame.to_dict("records")


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif not isinstance(value, list):
            yield prefix + name, value
