"""Rectangles in a picture, and how to compare them. This imports nothing, so any layer may use it."""

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the upright, full-size picture."""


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
