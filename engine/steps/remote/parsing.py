"""Reading a response body, none of whose fields is guaranteed to be there or to have its usual type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from ageaudit.engine.attributes import OLDEST, Attribute, Fault, Kind, Value
from ageaudit.engine.steps.step import Result, has_rival
from ageaudit.engine.vision.boxes import Box, best_match

CODE_LENGTH = 60


@dataclass(frozen=True)
class Node:
    """A place in a JSON document. Stepping to a place that is not there gives an empty node."""

    value: Any = None

    def __getitem__(self, path: str) -> "Node":
        """Follow dotted keys. SDKs save `headPose` as `head_pose` or `HeadPose`, so all three match."""
        value = self.value
        for key in path.split("."):
            if not isinstance(value, dict):
                return Node()
            if key in value:
                value = value[key]
            else:
                wanted = _plain(key)
                value = next((item for name, item in value.items() if _plain(name) == wanted), None)
        return Node(value)

    @property
    def present(self) -> bool:
        return self.value is not None

    @property
    def items(self) -> list["Node"] | None:
        return [Node(item) for item in self.value] if isinstance(self.value, list) else None

    def entry(self, key: str, name: str) -> "Node":
        """The entry of this list whose `key` is `name`."""
        return next((item for item in self.items or () if item[key].level([name])), Node())

    def number(self, *, per: float = 1) -> float | None:
        return self.value / per if type(self.value) in (int, float) else None

    def flag(self) -> bool | None:
        return self.value if isinstance(self.value, bool) else None

    def level(self, levels: Sequence[str]) -> str | None:
        """The one of `levels` that this text spells, in whatever case."""
        spelled = _plain(self.value) if isinstance(self.value, str) else None
        return next((level for level in levels if _plain(level) == spelled), None)

    def code(self) -> str | None:
        """An error's code, without the namespace that AWS may put before it."""
        code = str(self.value).rpartition("#")[2]
        return code if self.present and code.isalnum() and len(code) <= CODE_LENGTH else None


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def load(body: str | bytes) -> Node:
    """The body as a document, which is empty if the body is not JSON."""
    try:
        return Node(orjson.loads(body))
    except orjson.JSONDecodeError:
        return Node()


@dataclass(frozen=True)
class Field:
    """An attribute, and how to read it from one face."""

    attribute: Attribute
    read: Callable[[Node], Value | None]


def field(
    name: str,
    kind: Kind,
    unit: str,
    meaning: str,
    read: Callable[[Node], Value | None],
    *,
    fault: Fault | None = None,
) -> Field:
    return Field(Attribute(name, kind, unit, meaning, fault=fault), read)


def number(
    name: str, path: str, unit: str, meaning: str, *, per: float = 1, fault: Fault | None = None
) -> Field:
    return field(name, "number", unit, meaning, lambda face: face[path].number(per=per), fault=fault)


def flag(name: str, path: str, meaning: str, *, fault: Fault | None = None) -> Field:
    return field(name, "flag", "", meaning, lambda face: face[path].flag(), fault=fault)


def category(name: str, path: str, levels: Sequence[str], meaning: str) -> Field:
    return field(name, "category", "", meaning, lambda face: face[path].level(levels))


def failure(document: Node, code: str | None, title: str) -> Result:
    """The answer for a body with no list of faces. It is not kept, as error pages can quote a key."""
    if code:
        return Result("failed", reason=f"{title} answered {code}")
    if document.present:
        return Result("failed", reason=f"the body is JSON, but not a list of faces from {title}")
    return Result("failed", reason="the body is empty, cut off or not JSON")


@dataclass(frozen=True)
class LabelledFace:
    """The face that a label means, in pixels of the picture that the service saw."""

    box: Box
    picture_size: tuple[int, int]


@dataclass(frozen=True)
class Place:
    """Where a response has a face's left, top, width and height, and what turns those into pixels."""

    key: str
    scale: tuple[int, int] = (1, 1)

    def width(self, face: Node) -> float:
        return face[self.key]["width"].number() or 0

    def box(self, face: Node) -> Box:
        left, top, width, height = (
            face[self.key][side].number() or 0 for side in ("left", "top", "width", "height")
        )
        across, down = self.scale
        return (
            round(left * across),
            round(top * down),
            round((left + width) * across),
            round((top + height) * down),
        )


def choose_face(boxes: Sequence[Box], widths: Sequence[float], wanted: LabelledFace | None) -> int | Result:
    """The index of the wanted face, or else of the largest. If neither is there, the result that says so."""
    if not boxes:
        return Result("no_face", reason="the service found no face")
    if wanted:
        match = best_match(wanted.box, list(boxes))
        if match is None:
            return Result("no_face", reason="the service found no face in the label's box")
        return boxes.index(match)
    if has_rival(widths) or (len(boxes) > 1 and min(widths) <= 0):
        return Result("many_faces", reason=f"the service found {len(boxes)} faces")
    return widths.index(max(widths))


def answer(
    body: str | bytes,
    faces: list[Node],
    fields: Sequence[Field],
    *,
    place: Place,
    ages: Sequence[str],
    wanted: LabelledFace | None,
) -> Result:
    """The answer about the wanted face, or else the largest. `ages` are the keys of its age or its range."""
    raw = body if isinstance(body, str) else body.decode()
    chosen = choose_face([place.box(face) for face in faces], [place.width(face) for face in faces], wanted)
    if isinstance(chosen, Result):
        return replace(chosen, raw=raw)
    face = faces[chosen]
    values = {each.attribute.name: value for each in fields if (value := each.read(face)) is not None}
    given = [face[path] for path in ages]
    if not any(node.present for node in given):
        return Result("ok", attributes=values, reason="the response holds no age", raw=raw)
    years = [age for node in given if (age := node.number()) is not None and 0 <= age <= OLDEST]
    if len(years) < len(given) or years != sorted(years):
        return Result("failed", reason="the response holds an age that cannot be one", raw=raw)
    low, high = years if len(years) == 2 else (None, None)
    return Result("ok", estimate=sum(years) / len(years), low=low, high=high, attributes=values, raw=raw)
