"""The steps that have stored results: measures, and every version of every provider."""

from collections.abc import Iterable
from dataclasses import dataclass

import orjson

from ageaudit.db.connection import Connection, dump, scalar


@dataclass(frozen=True)
class StoredStep:
    id: int
    role: str
    """`measure`, `provider`, or `import` for a provider whose estimates were made elsewhere."""
    name: str
    spec: str
    current: bool
    fingerprint: dict[str, str]
    added: str

    @property
    def imported(self) -> bool:
        return self.role == "import"


def _listed(db: Connection, condition: str) -> list[StoredStep]:
    rows = db.execute(f"SELECT * FROM steps WHERE {condition} ORDER BY id").fetchall()
    return [
        StoredStep(
            **{**dict(row), "current": bool(row["current"]), "fingerprint": orjson.loads(row["fingerprint"])}
        )
        for row in rows
    ]


def measures(db: Connection) -> dict[str, StoredStep]:
    return {step.name: step for step in _listed(db, "role = 'measure'")}


def providers(db: Connection) -> list[StoredStep]:
    """Every version of every provider, in the order in which they were added."""
    return _listed(db, "role != 'measure'")


def live_providers(db: Connection) -> list[StoredStep]:
    """The current providers that can be asked again."""
    return _listed(db, "role = 'provider' AND current")


def provider_named(db: Connection, name: str) -> StoredStep | None:
    return next((provider for provider in providers(db) if provider.name == name), None)


def next_id(db: Connection) -> int:
    return int(scalar(db, "SELECT coalesce(max(id), 0) + 1 FROM steps"))


def save(
    db: Connection, role: str, name: str, spec: str, fingerprint: dict[str, str], step_id: int | None = None
) -> int:
    """Add a step, under `step_id` if that is given, or update the one of this name. Returns its id."""
    row = {"id": step_id, "role": role, "name": name, "spec": spec, "fingerprint": dump(fingerprint)}
    if known := scalar(db, "SELECT id FROM steps WHERE role = :role AND name = :name", row):
        db.execute(
            "UPDATE steps SET spec = ?, fingerprint = ? WHERE id = ?", [spec, row["fingerprint"], known]
        )
        return int(known)
    insert = """INSERT INTO steps (id, role, name, spec, fingerprint)
        VALUES (:id, :role, :name, :spec, :fingerprint)"""
    return db.execute(insert, row).lastrowid or 0


def retire(db: Connection, provider: StoredStep) -> str:
    """Keep a provider's answers under the next free `NAME@N`, and return that name."""
    name = _next_version_name(db, provider)
    db.execute("UPDATE steps SET name = ?, current = 0 WHERE id = ?", [name, provider.id])
    return name


def add_earlier_version(db: Connection, provider: StoredStep) -> tuple[int, str]:
    """Add an empty `NAME@N` beside a provider that stays current. Returns its id and name."""
    name = _next_version_name(db, provider)
    added = db.execute(
        """INSERT INTO steps (role, name, spec, current, fingerprint, added)
        SELECT role, ?, spec, 0, fingerprint, added FROM steps WHERE id = ?""",
        [name, provider.id],
    )
    db.execute("UPDATE steps SET added = CURRENT_TIMESTAMP WHERE id = ?", [provider.id])
    return added.lastrowid or 0, name


def _next_version_name(db: Connection, provider: StoredStep) -> str:
    versions = (other.name.rpartition("@") for other in providers(db) if not other.current)
    latest = max((int(number) for name, _, number in versions if name == provider.name), default=0)
    return f"{provider.name}@{latest + 1}"


def delete(db: Connection, step_id: int) -> None:
    db.execute("DELETE FROM steps WHERE id = ?", [step_id])


def declare(db: Connection, attributes: Iterable[tuple[str, str, str, str]]) -> None:
    """Each is a name, kind, unit and meaning."""
    db.executemany(
        """INSERT INTO attributes VALUES (?, ?, ?, ?) ON CONFLICT (name)
        DO UPDATE SET kind = excluded.kind, unit = excluded.unit, meaning = excluded.meaning""",
        attributes,
    )


def declared(db: Connection) -> dict[str, tuple[str, str]]:
    """The unit and meaning of each attribute that has them, in the order of declaration."""
    rows = db.execute("SELECT name, unit, meaning FROM attributes ORDER BY rowid").fetchall()
    return {name: (unit, meaning) for name, unit, meaning in rows}
