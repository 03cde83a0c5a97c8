"""The errors that every layer raises for something the user can put right."""


class AuditError(Exception):
    """Bad usage or input. `message` names the cause and `hint` the next step."""

    exit_code = 2

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".strip()


class StorageError(AuditError):
    """The study could not be read or written just now: a full disk, a lock, a read-only file."""
