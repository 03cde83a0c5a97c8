"""The errors that callers of the API are expected to handle."""

from ageaudit.db.errors import AuditError

__all__ = ["AuditError", "ConsentNeeded", "JobStopped"]


class JobStopped(AuditError):
    """A job ended early. What it finished is stored, and running it again resumes."""

    exit_code = 3


class ConsentNeeded(AuditError):
    """Photos would leave the machine, and the user has not agreed to that."""
