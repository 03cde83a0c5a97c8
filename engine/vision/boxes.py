"""Rectangles in a picture, and how to compare them. This imports nothing, so any layer may use it."""

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the upright, full-size picture."""

HEAD_SCALE = 1.55
HEAD_CENTRE = 0.42
"""How far down the face's box the head's centre lies."""


def area(box: Box) -> int:
    left, top, right, bottom = box
    return max(right - left, 0) * max(bottom - top, 0)


def intersection(a: Box, b: Box) -> Box:
    """The part that two boxes share. Its area is 0 if they are apart."""
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def overlap(a: Box, b: Box) -> float:
    """Intersection over union: 1 for equal boxes, and 0 for boxes that are apart."""
    shared = area(intersection(a, b))
    return shared / (area(a) + area(b) - shared) if shared else 0.0


def fit(face: Box, label: Box) -> float:
    """How well a face answers to a label's box: their overlap, less the share of the face that is cut off."""
    return overlap(face, label) * area(intersection(face, label)) / max(area(face), 1)


def best_match(label: Box, faces: list[Box]) -> Box | None:
    """The face that fits a label's box best, of those whose centre is in it."""
    return max(
        (face for face in faces if _holds_centre(label, face)),
        key=lambda face: fit(face, label),
        default=None,
    )


def inside_picture(label: Box, size: tuple[int, int]) -> Box | None:
    """A label's box cut to the picture. None if it lies outside, as when it is for the uncropped original."""
    whole = (0, 0, size[0] - 1, size[1] - 1)
    return intersection(label, whole) if _holds_centre(whole, label) else None


def around_head(face: Box) -> Box:
    """A square around a face that takes in the hair and chin. It may reach outside the picture."""
    left, top, right, bottom = face
    half = HEAD_SCALE * max(right - left, bottom - top) / 2
    x, y = (left + right) / 2, top + HEAD_CENTRE * (bottom - top)
    return round(x - half), round(y - half), round(x + half), round(y + half)


def _holds_centre(box: Box, other: Box) -> bool:
    left, top, right, bottom = box
    return left <= (other[0] + other[2]) / 2 <= right and top <= (other[1] + other[3]) / 2 <= bottom
