"""Every page, with its number and when it has something to show."""

from collections.abc import Callable
from dataclasses import dataclass

from ageaudit.tui.app.screens.accuracy import Accuracy
from ageaudit.tui.app.screens.compare import Compare
from ageaudit.tui.app.screens.correlations import Correlations
from ageaudit.tui.app.screens.findings import Findings
from ageaudit.tui.app.screens.gate import Gate
from ageaudit.tui.app.screens.jobs import Jobs
from ageaudit.tui.app.screens.overview import Overview
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.photos_page import Photos
from ageaudit.tui.app.screens.stress import Stress
from ageaudit.tui.app.screens.triage import Triage
from ageaudit.tui.app.state import AppState


@dataclass(frozen=True)
class Entry:
    page: type[Page]
    is_offered: Callable[[AppState], bool]
    """A page that is not offered is left out of the header. Its number still opens it, and it says why."""


def _is_audit(state: AppState) -> bool:
    return state.status.has_answers and not state.status.is_triage


def _gives_ages(state: AppState) -> bool:
    return _is_audit(state) and state.with_providers(state.view).scale.is_age


def _has_two_providers(state: AppState) -> bool:
    return _is_audit(state) and state.with_providers(state.view).provider_b is not None


PAGES = {
    "1": Entry(Overview, _is_audit),
    "2": Entry(Findings, _is_audit),
    "3": Entry(Correlations, _gives_ages),
    "4": Entry(Accuracy, _gives_ages),
    "5": Entry(Gate, _is_audit),
    "6": Entry(Photos, _is_audit),
    "7": Entry(Compare, _has_two_providers),
    "8": Entry(Stress, lambda state: "stress" in state.status.job_kinds),
    "9": Entry(Triage, lambda state: state.status.is_triage),
    "0": Entry(Jobs, lambda _: True),
}
