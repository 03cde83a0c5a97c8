"""A study that can only be read, which is all that a report needs."""

from ageaudit.engine.api.analyses import Analyses
from ageaudit.engine.api.checks import Checks
from ageaudit.engine.api.comparisons import Comparisons
from ageaudit.engine.api.contents import Contents
from ageaudit.engine.api.decisions import Decisions
from ageaudit.engine.api.findings import Findings
from ageaudit.engine.api.overview import Overview
from ageaudit.engine.api.response_times import ResponseTimes


class ReadableStudy(Contents, Overview, Analyses, Findings, Decisions, Comparisons, Checks, ResponseTimes):
    """Every method of `Study` that changes nothing."""
