"""The records that `Study.jobs` and `Study.revision` return, and that a job's watcher is given."""

from ageaudit.db.jobs import Job, Progress
from ageaudit.db.state import Revision

__all__ = ["Job", "Progress", "Revision"]
