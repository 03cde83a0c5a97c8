"""Providers, their versions, and the attributes that they and the measures declare."""

from collections.abc import Iterable
from dataclasses import dataclass

import orjson

from ageaudit.db.connection import Connection, dump


@dataclass(frozen=True)
class Stored:
    id: int
    name: str
    spec: str
    imported: bool
    current: bool
    fingerprint: dict[str, str]
    added: str


def listed(db: Connection) -> list[Stored]:
    """Every version of every provider, oldest first."""
    return [
        Stored(id_, name, spec, bool(imported), bool(current), orjson.loads(fingerprint), added)
        for id_, name, spec, imported, current, fingerprint, added in db.execute(
            "SELECT id, name, spec, imported, current, fingerprint, added FROM providers ORDER BY id"
        ).fetchall()
    ]


def live_specs(db: Connection) -> dict[str, str]:
    return {one.name: one.spec for one in listed(db) if one.current and not one.imported}


def named(db: Connection, name: str) -> Stored | None:
    return next((provider for provider in listed(db) if provider.name == name), None)


def save(db: Connection, name: str, spec: str, fingerprint: dict[str, str], *, imported: bool) -> int:
    [(provider_id,)] = db.execute(
        """INSERT INTO providers (name, spec, imported, fingerprint) VALUES (?, ?, ?, ?)
        ON CONFLICT (name) DO UPDATE SET spec = excluded.spec, fingerprint = excluded.fingerprint
        RETURNING id""",
        [name, spec, imported, dump(fingerprint)],
    )
    return int(provider_id)


def retire(db: Connection, provider: Stored) -> str:
    """Keep a provider's answers under the next free `NAME@N`, and return that name."""
    earlier = sum(other.name.rpartition("@")[0] == provider.name for other in listed(db))
    name = f"{provider.name}@{earlier + 1}"
    db.execute("UPDATE providers SET name = ?, current = 0 WHERE id = ?", [name, provider.id])
    return name


def declare(db: Connection, attributes: Iterable[tuple[str, str, str, str]]) -> None:
    """Each is a name, kind, unit and meaning."""
    db.executemany("INSERT OR REPLACE INTO attributes VALUES (?, ?, ?, ?)", attributes)


def declared(db: Connection) -> dict[str, tuple[str, str]]:
    """The unit and meaning of each attribute that has them, in the order of declaration."""
    rows = db.execute("SELECT name, unit, meaning FROM attributes ORDER BY rowid").fetchall()
    return {name: (unit, meaning) for name, unit, meaning in rows}
