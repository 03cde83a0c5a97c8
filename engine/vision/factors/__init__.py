"""Every way in which a stress experiment degrades a photo.

To add one, write a file here with a function under `@factor`, and name the file in `_MODULES`.
`--help` lists the factors, so each function imports its own libraries.
"""

from collections.abc import Sequence
from importlib import import_module

from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import printable
from ageaudit.engine.vision.factors.declaration import OUTWARDS, Factor

__all__ = ["CONTROL", "FACTORS", "OUTWARDS", "Factor", "doses"]

_MODULES = ("capture", "bars", "glasses", "moustache")

FACTORS: dict[str, Factor] = {
    value.name: value
    for module in _MODULES
    for value in vars(import_module(f"{__name__}.{module}")).values()
    if isinstance(value, Factor)
}
CONTROL = ("none", 0.0)
"""The untouched photo through the same path: dose 0 of every factor."""


def doses(names: Sequence[str]) -> list[tuple[str, float]]:
    """The control, and then each dose of the named factors, or of all factors if none is named."""
    for name in names:
        if name not in FACTORS:
            raise AuditError(f"There is no factor `{printable(name)}`.", f"Choose from {', '.join(FACTORS)}.")
    chosen = [factor for factor in FACTORS.values() if not names or factor.name in names]
    return [CONTROL, *((factor.name, dose) for factor in chosen for dose in factor.doses)]
