"""Disposable results. An entry holds for the one revision that it was computed from."""

from ageaudit.db.connection import Connection


def get(db: Connection, key: str, revision: int) -> bytes | None:
    rows = db.execute("SELECT value FROM cache WHERE key = ? AND revision = ?", [key, revision]).fetchall()
    return rows[0][0] if rows else None


def sweep(db: Connection, prefix: str, revision: int) -> None:
    """Drop what belongs to an earlier revision, or has a key that starts otherwise."""
    db.execute("DELETE FROM cache WHERE revision < ?", [revision])
    db.execute("DELETE FROM cache WHERE key < :prefix OR key > :prefix || x'ff'", {"prefix": prefix})


def put(db: Connection, key: str, revision: int, value: bytes) -> None:
    db.execute(
        "INSERT OR REPLACE INTO cache SELECT ?, revision, ? FROM state WHERE revision = ?",
        [key, value, revision],
    )


def clear(db: Connection) -> None:
    db.execute("DELETE FROM cache")
