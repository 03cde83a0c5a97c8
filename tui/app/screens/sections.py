"""Every page, under the section that its number key opens."""

from ageaudit.tui.app.screens.accuracy import Accuracy, Coverage, Histogram
from ageaudit.tui.app.screens.compare import Compare, CompareGates
from ageaudit.tui.app.screens.correlations import Correlations, Spread
from ageaudit.tui.app.screens.described import Described
from ageaudit.tui.app.screens.findings import Findings, StrongCells
from ageaudit.tui.app.screens.gate import Check, Gate
from ageaudit.tui.app.screens.jobs import Jobs
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.photos import Counted, LargestErrors, LeftOut
from ageaudit.tui.app.screens.review import Corrected, Review
from ageaudit.tui.app.screens.slices import Slices, WhatIf
from ageaudit.tui.app.screens.stress import Doses, Stress

SECTIONS: dict[str, tuple[type[Page], ...]] = {
    "Findings": (Findings, Slices, WhatIf, StrongCells, Described),
    "Correlations": (Correlations, Spread),
    "Accuracy": (Accuracy, Histogram, Coverage),
    "Photos": (LargestErrors, Counted, LeftOut, Review, Corrected),
    "Gate": (Gate, Check),
    "Compare": (Compare, CompareGates),
    "Stress": (Stress, Doses),
    "Jobs": (Jobs,),
}
