"""What the steps declare about each attribute: its title, its caveat, its fault, and whether it is rough."""

from functools import cache

from ageaudit.engine.attributes import PLAIN_ENDS, Attribute, Fault, Kind
from ageaudit.engine.steps import registry

APPEARANCE = "appearance."
ROUGH = "This measure may often be wrong, so look at the photos."
DESCRIBED = "This flag comes from a description in words, and its precision is unknown."

_AMBIGUOUS = {"size"}
"""From another source, these short names need not mean what our own measures do."""
_EVERYDAY_UNITS = {"degrees", "pixels"}


def title_of(name: str, *, with_mark: bool = True) -> str:
    """What a sentence calls an attribute or one of its levels. An undeclared `label.a_b` is `a b`."""
    declared = _measured(name)
    if is_described(name):
        return f"the described flag “{name.removeprefix(APPEARANCE).replace('_', ' ')}” (precision unknown)"
    attribute, _, level = name.partition("=")
    source, _, short_name = attribute.partition(".")
    title = (declared and declared.title) or (short_name or source).replace("_", " ").strip()
    details = []
    if level:
        details.append(declared.level_titles.get(level, level) if declared else level)
    if with_mark and is_rough(name):
        details.append("rough")
    if source == "image" and not (declared and declared.title):
        title = f"image {title}"
    elif short_name and not declared and source not in ("face", "label"):
        details.append(f"according to {source}")
    return f"{title} ({', '.join(details)})" if details else title


def end_of(name: str, *, is_high: bool) -> str:
    """What a sentence calls one end of a number's range, such as `blurriest`."""
    declared = _measured(name)
    low, high = declared.ends if declared else PLAIN_ENDS
    return high if is_high else low


def everyday_unit_of(name: str) -> str:
    """A number's unit, if it is one that a reader can picture. Angles in a colour space are not."""
    declared = _measured(name)
    is_everyday = declared is not None and declared.unit in _EVERYDAY_UNITS and not name.startswith("skin.")
    return declared.unit if declared and is_everyday else ""


def caveat_of(name: str) -> str:
    """What follows every finding about an attribute or one of its levels."""
    declared = _measured(name)
    if declared is None:
        return DESCRIBED if is_described(name) else ""
    return f"{declared.caveat} {ROUGH}".strip() if is_rough(name) else declared.caveat


def is_declared(name: str, kind: Kind | None = None) -> bool:
    """Whether it is one of our own measures, and of this kind if one is given."""
    declared = _measured(name)
    return declared is not None and kind in (None, declared.kind)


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
    return registry.measured_attributes().get(name.partition("=")[0])


@cache
def _faults_by_short_name() -> dict[str, Fault]:
    from ageaudit.engine.steps.remote import aws_responses, azure_responses

    reported = [one.attribute for one in (*aws_responses.FIELDS, *azure_responses.FIELDS)]
    faults = {
        one.name.rpartition(".")[2]: one.fault
        for one in (*registry.measured_attributes().values(), *reported)
    }
    return {name: fault for name, fault in faults.items() if fault and name not in _AMBIGUOUS}
