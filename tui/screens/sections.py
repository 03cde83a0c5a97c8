"""Every page, under the section that its number key opens."""

from ageaudit.tui.screens.accuracy import Accuracy, Coverage, Histogram
from ageaudit.tui.screens.compare import Compare, CompareGates
from ageaudit.tui.screens.correlations import Correlations, Spread
from ageaudit.tui.screens.findings import Findings, StrongCells
from ageaudit.tui.screens.gate import Check, Gate
from ageaudit.tui.screens.jobs import Jobs
from ageaudit.tui.screens.page import Page
from ageaudit.tui.screens.photos import Counted, LeftOut, Worst
from ageaudit.tui.screens.slices import Slices, WhatIf
from ageaudit.tui.screens.stress import Doses, Stress

SECTIONS: dict[str, tuple[type[Page], ...]] = {
    "Findings": (Findings, Slices, WhatIf, StrongCells),
    "Correlations": (Correlations, Spread),
    "Accuracy": (Accuracy, Histogram, Coverage),
    "Photos": (Worst, Counted, LeftOut),
    "Gate": (Gate, Check),
    "Compare": (Compare, CompareGates),
    "Stress": (Stress, Doses),
    "Jobs": (Jobs,),
}
