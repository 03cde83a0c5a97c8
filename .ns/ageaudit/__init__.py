"""Find out when a facial age estimator gets children wrong, and why. Start with `Study.open`."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ageaudit.engine.errors import AuditError, ConsentNeeded, JobStopped
    from ageaudit.engine.ingest.options import LabelOptions
    from ageaudit.engine.jobs.options import FunctionProvider, JobOptions, Watcher
    from ageaudit.engine.study import Study
    from ageaudit.engine.triage.case_file import CaseFile

__version__ = "0.2.0"
__all__ = [
    "AuditError",
    "CaseFile",
    "ConsentNeeded",
    "FunctionProvider",
    "JobOptions",
    "JobStopped",
    "LabelOptions",
    "Study",
    "Watcher",
]

# Every process that runs our code, a cluster's workers included, passes here before it loads any library.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    NO_ALBUMENTATIONS_UPDATE="1",
    YOLO_OFFLINE="true",
    DO_NOT_TRACK="1",
)

_MODULES = {
    "AuditError": "errors",
    "CaseFile": "triage.case_file",
    "ConsentNeeded": "errors",
    "JobStopped": "errors",
    "LabelOptions": "ingest.options",
    "FunctionProvider": "jobs.options",
    "JobOptions": "jobs.options",
    "Watcher": "jobs.options",
    "Study": "study",
}


def __getattr__(name: str) -> Any:
    """Import each name when it is first used, so that `ageaudit --help` need not wait for pandas."""
    if name not in _MODULES:
        raise AttributeError(f"module 'ageaudit' has no attribute {name!r}")
    return getattr(import_module(f"ageaudit.engine.{_MODULES[name]}"), name)
