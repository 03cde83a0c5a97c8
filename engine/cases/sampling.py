"""Which photos a stress experiment degrades."""

import hashlib
import heapq
from collections import Counter, deque

import pandas as pd

from ageaudit.engine.cases.frame import age_groups
from ageaudit.engine.errors import AuditError


def choose_sample(candidates: pd.DataFrame, *, size: int, seed: int) -> list[int]:
    """Photo ids. The ages take turns, and each gives a photo of whichever subject has been used least.

    Only the seed and the images decide, and a larger sample begins with the smaller one.
    """
    if size < 1:
        raise AuditError(f"A sample cannot hold {size} photos.", "Give 1 or more.")

    def lot(name: object) -> bytes:
        return hashlib.blake2b(f"{seed} {name}".encode(), digest_size=12).digest()

    groups = age_groups(candidates["age_low"], candidates["age_high"])
    images = candidates["sha256"]
    subjects = candidates["subject"].astype(object).where(candidates["subject"].notna(), images)
    heaps: dict[object, list[tuple[int, bytes, str, int]]] = {}
    for group, image, subject, photo in zip(groups, images.tolist(), subjects, candidates.index, strict=True):
        heaps.setdefault(group, []).append((0, lot(image), subject, photo))
    turns = deque(heaps[group] for group in sorted(heaps, key=lot))
    for heap in turns:
        heapq.heapify(heap)
    used: Counter[str] = Counter()
    chosen: list[int] = []
    while turns and len(chosen) < size:
        heap = turns.popleft()
        # An entry is brought up to date only when it comes to the top.
        while heap[0][0] < used[heap[0][2]]:
            heapq.heapreplace(heap, (used[heap[0][2]], *heap[0][1:]))
        _, _, subject, photo = heapq.heappop(heap)
        used[subject] += 1
        chosen.append(photo)
        if heap:
            turns.append(heap)
    return chosen
