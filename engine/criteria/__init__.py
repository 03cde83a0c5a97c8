"""A lab's criteria: the file that states them, and measuring a provider against one limit."""

from ageaudit.engine.criteria.file import example_text, read_criteria
from ageaudit.engine.criteria.limits import Criteria, Limit

__all__ = ["Criteria", "Limit", "example_text", "read_criteria"]
