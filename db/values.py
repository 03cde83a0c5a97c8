"""The attributes that steps give, in plain columns. Each step has tables of its own.

Columns are numbered, so that none is named after a user's text; `value_columns` says what each holds. An
attribute that comes as numbers in one place and as text in another has a column for each kind.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from ageaudit.db.connection import Connection, scalar, schema_editor, tuples
from ageaudit.db.result import Value

Key = tuple[str, str]
"""An attribute's name and kind."""

MOST_COLUMNS = 500
"""In one table. SQLite allows 2,000, and any further ones go to another table."""
CHUNK = 20_000
_TYPES: dict[str, type] = {"number": float, "flag": int, "category": str}


@dataclass(frozen=True)
class Column:
    id: int
    table: str
    name: str
    kind: str

    @property
    def sql_name(self) -> str:
        return f"a{self.id:d}"


def columns(db: Connection, step_id: int) -> list[Column]:
    query = "SELECT id, value_table, name, kind FROM value_columns WHERE step_id = ? ORDER BY id"
    return [Column(*row) for row in tuples(db, query, [step_id])]


def count(db: Connection) -> int:
    return int(scalar(db, "SELECT count(*) FROM value_columns"))


def by_table(some: Sequence[Column]) -> dict[str, list[Column]]:
    tables = defaultdict(list)
    for column in some:
        tables[column.table].append(column)
    return tables


def write(db: Connection, step_id: int, ids: Sequence[int], values: Mapping[Key, Sequence[Any]]) -> None:
    """Store whole columns for some rows of `results`. None and NaN are missing."""
    for table, some in by_table(_columns_for(db, step_id, list(values))).items():
        names = ", ".join(column.sql_name for column in some)
        db.executemany(
            f"INSERT INTO {table} (id, {names}) VALUES (?{', ?' * len(some)})",
            zip(ids, *(values[column.name, column.kind] for column in some), strict=True),
        )


def write_rows(db: Connection, step_id: int, rows: Mapping[int, Mapping[str, Value | None]]) -> None:
    """Store each row's attributes, by its id."""
    filled = {row_id: attributes for row_id, attributes in rows.items() if attributes}
    write(db, step_id, list(filled), as_columns(filled.values()))


def as_columns(rows: Collection[Mapping[str, Value | None]]) -> dict[Key, list[Value | None]]:
    values: dict[Key, list[Value | None]] = {}
    for name in dict.fromkeys(chain.from_iterable(rows)):
        cells = [row.get(name) for row in rows]
        one_of_each_type = dict(zip(map(type, cells), cells, strict=True)).values()
        kinds = dict.fromkeys(kind_of(cell) for cell in one_of_each_type if cell is not None)
        for kind in kinds:
            values[name, kind] = cells if len(kinds) == 1 else _only(kind, cells)
    return values


def _only(kind: str, cells: list[Value | None]) -> list[Value | None]:
    return [cell if cell is not None and kind_of(cell) == kind else None for cell in cells]


def read(db: Connection, some: Sequence[Column]) -> Iterator[list[tuple[Any, ...]]]:
    """The id and these columns of one table, in parts, so that a writer never waits long."""
    names = ", ".join(column.sql_name for column in some)
    query = f"SELECT id, {names} FROM {some[0].table} WHERE id > ? ORDER BY id LIMIT {CHUNK}"
    last = 0
    while rows := tuples(db, query, [last]):
        last = rows[-1][0]
        yield rows


def read_row(db: Connection, step_id: int, row_id: int) -> dict[str, Value]:
    found = {}
    for table, some in by_table(columns(db, step_id)).items():
        for row in db.execute(f"SELECT * FROM {table} WHERE id = ?", [row_id]).fetchall():
            for column in some:
                if (value := row[column.sql_name]) is not None:
                    found[column.name] = bool(value) if column.kind == "flag" else value
    return found


def delete(db: Connection, step_id: int, condition: str, parameters: Sequence[Any]) -> None:
    """Delete the rows whose id meets a condition, such as `BETWEEN ? AND ?`."""
    for table in by_table(columns(db, step_id)):
        db.execute(f"DELETE FROM {table} WHERE id {condition}", parameters)


def drop(db: Connection, step_id: int) -> None:
    for table in by_table(columns(db, step_id)):
        schema_editor(db).table(table).drop()
    db.execute("DELETE FROM value_columns WHERE step_id = ?", [step_id])


def kind_of(value: Value) -> str:
    if isinstance(value, bool):
        return "flag"
    return "category" if isinstance(value, str) else "number"


def _columns_for(db: Connection, step_id: int, keys: Sequence[Key]) -> list[Column]:
    known = {(column.name, column.kind): column for column in columns(db, step_id)}
    new = [key for key in keys if key not in known]
    while new:
        latest = max(known.values(), key=lambda column: column.id, default=None)
        added = _add_columns(db, step_id, latest.table if latest else None, new)
        known |= {(column.name, column.kind): column for column in added}
        new = new[len(added) :]
    return [known[key] for key in keys]


def _add_columns(db: Connection, step_id: int, name: str | None, keys: Sequence[Key]) -> list[Column]:
    """Add as many as fit to the named table, or to a new one if that is full."""
    editor = schema_editor(db)
    first_id = (scalar(db, "SELECT seq FROM sqlite_sequence WHERE name = 'value_columns'") or 0) + 1
    room = MOST_COLUMNS - len(editor.table(name).columns) if name else 0
    if not (name and room):
        name, room = f"values_{first_id}", MOST_COLUMNS - 1
    added = [Column(number, name, *key) for number, key in enumerate(keys[:room], first_id)]
    types = {column.sql_name: _TYPES[column.kind] for column in added}
    table = editor.table(name)
    if table.exists():
        for column_name, column_type in types.items():
            table.add_column(column_name, column_type)
    else:
        table.create({"id": int, **types}, pk="id")
    db.executemany(
        "INSERT INTO value_columns VALUES (?, ?, ?, ?, ?)",
        [(column.id, step_id, name, column.name, column.kind) for column in added],
    )
    return added
