"""Compares perceptual hashes, and finds those that match without trying all pairs. It needs numpy alone."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

MOST_DIFFERING_BITS = 20
"""Of 256. Distinct portraits from one studio differ in more than 30."""
LEAST_EDGE_CORRELATION = 0.975
"""For plain pictures. Halved and re-saved copies reach 0.985."""
LARGEST_FULL_CLUSTER = 16
"""The most hashes in a cluster whose every pair is listed."""
_WORDS, _WORD_BITS = 8, 32
_BITS, _IS_PLAIN, _EDGES = slice(32), slice(32, 33), slice(33, None)
"""The parts of a hash."""
_ROUNDS = 12
"""Each gives 8 keys. Hashes that differ in 20 bits share none of the 96 keys about once in 500 times."""

Words = NDArray[np.uint32]
Places = NDArray[np.intp]


def look_alike(first: bytes, second: bytes) -> bool:
    """Whether two hashes are of near-copies. An empty hash matches nothing."""
    differing = (int.from_bytes(first[_BITS]) ^ int.from_bytes(second[_BITS])).bit_count()
    return bool(first and second) and differing <= MOST_DIFFERING_BITS and _edges_agree(first, second)


def alike_among(few: Mapping[int, bytes], many: Mapping[int, bytes]) -> Iterator[tuple[int, int]]:
    """The keys of every pair, one from each mapping, that `look_alike`."""
    keys = [key for key, one in many.items() if one]
    words = _words([many[key] for key in keys])
    for key, one in few.items():
        distances = np.bitwise_count(words ^ _words([one])).sum(axis=1)
        near = (keys[place] for place in np.flatnonzero(distances <= MOST_DIFFERING_BITS))
        yield from ((key, other) for other in near if look_alike(one, many[other]))


def _words(hashes: Sequence[bytes]) -> Words:
    return np.frombuffer(b"".join(one[_BITS] for one in hashes), np.uint32).reshape(-1, _WORDS)


def _edges_agree(first: bytes, second: bytes) -> bool:
    """On a plain background the bits hold little but a head's outline, which two people can share."""
    if not any(first[_IS_PLAIN] + second[_IS_PLAIN]):
        return True
    a, b = (np.frombuffer(one[_EDGES], np.int8).astype(float) for one in (first, second))
    return bool(a @ b >= LEAST_EDGE_CORRELATION * np.sqrt((a @ a) * (b @ b)))


def near_pairs(hashes: Sequence[bytes]) -> list[tuple[int, int, int]]:
    """The earlier place, the later place and the distance in bits of the pairs that `look_alike`, in order.

    This is locality-sensitive hashing by bit sampling (Indyk and Motwani, 1998): only hashes that agree in
    some sample of 32 bits are compared. A cluster larger than `LARGEST_FULL_CLUSTER`, such as the frames
    of a video, gets enough pairs to link all its members, not every pair. Empty hashes match nothing.
    """
    places = [place for place, one in enumerate(hashes) if one]
    words = _words(hashes)
    clusters = _Clusters(len(places), lambda a, b: _edges_agree(hashes[places[a]], hashes[places[b]]))
    for keys in _sampled_keys(words):
        for first, second in _sharing_a_key(keys):
            wanted = clusters.wants(first, second)
            first, second = first[wanted], second[wanted]
            distances = np.bitwise_count(words[first] ^ words[second]).sum(axis=1)
            near = distances <= MOST_DIFFERING_BITS
            for pair in zip(
                first[near].tolist(), second[near].tolist(), distances[near].tolist(), strict=True
            ):
                clusters.link(*pair)
    return sorted((places[first], places[second], bits) for (first, second), bits in clusters.pairs.items())


def _sampled_keys(words: Words) -> Iterator[Words]:
    """Again and again, a sample of 32 bits from every hash. Each round uses each of the 256 bits once."""
    random = np.random.default_rng(0)
    columns = np.ascontiguousarray(words.T)
    bit_values = np.uint32(1) << np.arange(_WORD_BITS, dtype=np.uint32)
    for _ in range(_ROUNDS):
        # Each bit of a key is the bit at the same position in one of the hash's words.
        for sources in random.permuted(np.indices((_WORDS, _WORD_BITS))[0], axis=0):
            keys = np.zeros(len(words), np.uint32)
            for word, column in enumerate(columns):
                keys |= column & bit_values[sources == word].sum(dtype=np.uint32)
            yield keys


def _sharing_a_key(keys: Words) -> Iterator[tuple[Places, Places]]:
    """Earlier and later places with equal keys. Where many share a key, each meets only the next few."""
    # With the place in the low half, a plain sort is stable, and several times faster than `argsort`.
    ranked = np.sort(keys.astype(np.uint64) << _WORD_BITS | np.arange(len(keys), dtype=np.uint64))
    keys, places = (ranked >> _WORD_BITS).astype(np.uint32), ranked.astype(np.uint32).astype(np.intp)
    starts = np.flatnonzero(keys[:-1] == keys[1:])
    for gap in range(1, LARGEST_FULL_CLUSTER):
        starts = starts[starts + gap < len(keys)]
        starts = starts[keys[starts] == keys[starts + gap]]
        if not len(starts):
            return
        yield places[starts], places[starts + gap]


class _Clusters:
    """The pairs found so far, and the clusters that they join the hashes into."""

    def __init__(self, count: int, confirm: Callable[[int, int], bool]) -> None:
        self.pairs: dict[tuple[int, int], int] = {}
        self._confirm = confirm
        self._refused: set[tuple[int, int]] = set()
        self._cluster_of = np.arange(count)
        self._members: dict[int, list[int]] = {}
        self._size = np.ones(count, np.intp)

    def wants(self, first: Places, second: Places) -> NDArray[np.bool_]:
        """Whether each pair would join two clusters, or lies in one that is small enough to list in full."""
        cluster = self._cluster_of[first]
        wanted: NDArray[np.bool_] = cluster != self._cluster_of[second]
        return wanted | (self._size[cluster] <= LARGEST_FULL_CLUSTER)

    def link(self, first: int, second: int, distance: int) -> None:
        pair = first, second
        if pair in self.pairs or pair in self._refused:
            return
        smaller, larger = sorted(self._cluster_of[[first, second]].tolist(), key=self._size.__getitem__)
        if smaller == larger and self._size[larger] > LARGEST_FULL_CLUSTER:
            return
        if not self._confirm(first, second):
            self._refused.add(pair)
            return
        self.pairs[pair] = distance
        if smaller != larger:
            moved = self._members.pop(smaller, [smaller])
            self._members.setdefault(larger, [larger]).extend(moved)
            self._cluster_of[moved] = larger
            self._size[larger] += len(moved)
