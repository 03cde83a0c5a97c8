"""Who each photo shows and how old they are, in an order that makes sums over a subject quick."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ageaudit.engine.stats.arrays import Floats, Integers

Element = TypeVar("Element", bound=np.generic)

_LEAST_MEAN_BLOCK = 3000
"""With fewer photos in the average block, a loop over the blocks costs more than it saves."""


@dataclass(frozen=True)
class Block:
    """Subjects with equally many photos. Their values form a matrix with a column for each subject."""

    photos: slice
    subjects: slice
    photos_each: int

    def matrix(self, values: NDArray[Element]) -> NDArray[Element]:
        return values[self.photos].reshape(self.photos_each, -1)


def _blocks(photos: Integers) -> Iterator[Block]:
    """`photos` counts each subject's, in rising order."""
    photo, subject = 0, 0
    for each, subjects in zip(*np.unique(photos, return_counts=True), strict=True):
        yield Block(slice(photo, photo + each * subjects), slice(subject, subject + subjects), int(each))
        photo, subject = photo + each * subjects, subject + subjects


def block_order(subject: Integers) -> tuple[Integers, Integers]:
    """The order of the photos that a `Design` needs, and their subjects' new codes in that order.

    Subjects with equally many photos come together: first one photo of each, then a second, and so on.
    """
    photos = np.bincount(subject)
    by_photos = np.argsort(photos, kind="stable")
    new_code = np.empty_like(by_photos)
    new_code[by_photos] = np.arange(len(photos))
    subject = new_code[subject]
    order = np.argsort(subject, kind="stable")
    for block in _blocks(photos[by_photos]):
        order[block.photos] = order[block.photos].reshape(-1, block.photos_each).T.ravel()
    return order, subject[order]


@dataclass(frozen=True)
class Design:
    """Each photo's subject, age group and age, in `block_order`. Both codes count from 0 with no gaps."""

    subject: Integers
    group: Integers
    age: Floats

    @cached_property
    def photos(self) -> Integers:
        """How many photos each subject has."""
        return np.bincount(self.subject)

    @property
    def independent(self) -> bool:
        """Whether no subject has a second photo."""
        return len(self.photos) == len(self.subject)

    @cached_property
    def groups(self) -> int:
        return int(self.group.max()) + 1

    @cached_property
    def age_offset(self) -> Floats | None:
        """Each age less its group's mean, or None if all ages are whole."""
        if (self.age == np.floor(self.age)).all():
            return None
        means = np.bincount(self.group, self.age) / np.bincount(self.group)
        # Rounded, so that a group whose ages are all equal has offsets of exactly zero.
        return np.round(self.age - means[self.group], 9)

    @cached_property
    def blocks(self) -> list[Block]:
        return list(_blocks(self.photos))

    @cached_property
    def _has_small_blocks(self) -> bool:
        return len(self.subject) < _LEAST_MEAN_BLOCK * len(self.blocks)

    def by_subject(self, values: Floats, times: Floats | None = None) -> Floats:
        """Each subject's sum of the values, or of their products with `times`."""
        if self.independent or self._has_small_blocks:
            products = values if times is None else values * times
            return (
                products if self.independent else np.asarray(np.bincount(self.subject, products), dtype=float)
            )
        sums = np.empty(len(self.photos))
        for block in self.blocks:
            if times is None:
                block.matrix(values).sum(axis=0, out=sums[block.subjects])
            else:
                np.einsum("ij,ij->j", block.matrix(values), block.matrix(times), out=sums[block.subjects])
        return sums

    def less(self, values: Floats, of_subject: Floats, *, out: Floats) -> Floats:
        """Each photo's value less a value of its subject, written to `out`, which may be `values`."""
        if self._has_small_blocks:
            return np.subtract(values, of_subject[self.subject], out=out)
        for block in self.blocks:
            np.subtract(block.matrix(values), of_subject[block.subjects], out=block.matrix(out))
        return out
