"""The stored records that `Study` returns, and that a job's watcher is given."""

from ageaudit.db.jobs import Job, Progress
from ageaudit.db.result import Result
from ageaudit.db.state import Revision
from ageaudit.db.steps import StoredStep

__all__ = ["Job", "Progress", "Result", "Revision", "StoredStep"]
