"""What the steps declare about each attribute: its plain title, its caveat, and its fault."""

import re
from functools import cache

from ageaudit.engine.attributes import Attribute, Fault
from ageaudit.engine.steps import registry

_AMBIGUOUS = {"size"}
"""From another source, these short names need not mean what our own measures do."""


def title_of(name: str) -> str:
    """What a sentence calls an attribute or one of its levels. An undeclared `label.a_b` is `a b`."""
    declared = _measured(name)
    if declared and declared.title:
        return declared.title
    return re.sub(r"^(face|label)\.|_|(?<=^image)\.", " ", name).strip()


def caveat_of(name: str) -> str:
    declared = _measured(name)
    return declared.caveat if declared else ""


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
