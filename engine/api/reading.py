"""A study that can only be read, which is all that a report needs."""

from ageaudit.engine.api.analyses import Analyses
from ageaudit.engine.api.contents import Contents
from ageaudit.engine.api.decisions import Decisions


class ReadableStudy(Contents, Analyses, Decisions):
    """Every method of `Study` that changes nothing."""
