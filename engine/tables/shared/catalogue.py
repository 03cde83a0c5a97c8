"""What the steps declare about each attribute: its title, its caveat, its fault, and whether it is rough."""

import re
from functools import cache

from ageaudit.engine.attributes import Attribute, Fault
from ageaudit.engine.steps import registry

APPEARANCE = "appearance."
ROUGH = "This measure may often be wrong, so look at the photos."
DESCRIBED = "This flag comes from a description in words, and its precision is unknown."

_AMBIGUOUS = {"size"}
"""From another source, these short names need not mean what our own measures do."""


def title_of(name: str) -> str:
    """What a sentence calls an attribute or one of its levels. An undeclared `label.a_b` is `a b`."""
    declared = _measured(name)
    if is_described(name):
        return f"the described flag “{name.removeprefix(APPEARANCE).replace('_', ' ')}” (precision unknown)"
    if declared and declared.title:
        details = name.split("=")[1:]
        if is_rough(name):
            details.append("rough")
        return f"{declared.title} ({', '.join(details)})" if details else declared.title
    return re.sub(r"^(face|label)\.|_|(?<=^image)\.", " ", name).strip()


def caveat_of(name: str) -> str:
    """What follows every finding about an attribute or one of its levels."""
    declared = _measured(name)
    if declared is None:
        return DESCRIBED if is_described(name) else ""
    return f"{declared.caveat} {ROUGH}".strip() if is_rough(name) else declared.caveat


def is_described(name: str) -> bool:
    """Whether it is a flag that the user described in words."""
    return name.startswith(APPEARANCE) and _measured(name) is None


def is_rough(name: str) -> bool:
    """Whether an attribute is rough or, given as `attribute=level`, whether it or that level is."""
    declared = _measured(name)
    return declared is not None and (declared.rough or name.partition("=")[2] in declared.rough_levels)


def levels_of(name: str) -> tuple[str, ...]:
    """A category's levels, where they are known in advance."""
    declared = _measured(name)
    return declared.levels if declared else ()


def rough_levels_of(name: str) -> tuple[str, ...]:
    declared = _measured(name)
    return declared.rough_levels if declared else ()


def fault_of(name: str) -> Fault | None:
    """Which end a retake could mend. `label.blur` and `vendor.blur` are taken to be like any other blur."""
    if declared := _measured(name):
        return declared.fault
    return _faults_by_short_name().get(name.partition(".")[2])


def _measured(name: str) -> Attribute | None:
    return _measures().get(name.partition("=")[0])


@cache
def _measures() -> dict[str, Attribute]:
    return {one.name: one for kind in registry.measure_kinds().values() for one in kind.attributes}


@cache
def _faults_by_short_name() -> dict[str, Fault]:
    from ageaudit.engine.steps.remote import aws_responses, azure_responses

    reported = [one.attribute for one in (*aws_responses.FIELDS, *azure_responses.FIELDS)]
    faults = {one.name.rpartition(".")[2]: one.fault for one in (*_measures().values(), *reported)}
    return {name: fault for name, fault in faults.items() if fault and name not in _AMBIGUOUS}
