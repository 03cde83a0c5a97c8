"""The demo's cohort: drawn people, each photographed at several ages."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from ageaudit.engine.demo.drawing import Look, draw_face

PHOTOS_EACH = 4
YOUNGEST, OLDEST = 1, 25


def write_cohort(folder: Path, *, subjects: int = 175, seed: int = 0) -> Path:
    """Write the photos and `labels.csv`, the same bytes each time, and return the table's path."""
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    rows = []
    for number in range(1, subjects + 1):
        subject, person = f"s{number:03}", anyone(random)
        for age in sorted(random.choice(np.arange(YOUNGEST, OLDEST + 1), PHOTOS_EACH, replace=False)):
            look = with_hardships(sitting(person, float(age), random), random, share=0.13)
            file = f"{subject}_age{age:02}.jpg"
            Image.fromarray(draw_face(look)).save(folder / file, quality=int(random.integers(80, 96)))
            rows.append((file, subject, age, "yes" if look.glasses else "no"))
    table = folder / "labels.csv"
    with table.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("file", "subject", "age", "glasses"), *rows])
    return table


def anyone(random: np.random.Generator) -> Look:
    return Look(seed=int(random.integers(2**31)), tone=random.random())


def sitting(person: Look, age: float, random: np.random.Generator) -> Look:
    """A good photo of the person at this age."""
    return replace(
        person,
        age=age,
        outfit=int(random.integers(30)),
        smile=random.random(),
        roll=random.normal(0, 4),
        width=random.uniform(0.48, 0.56),
    )


def with_hardships(look: Look, random: np.random.Generator, *, share: float) -> Look:
    """Add glasses, blur, noise and darkness, each to this share of photos and regardless of age."""
    glasses, blurred, noisy, dark = random.random(4) < share
    return replace(
        look,
        glasses=bool(glasses),
        blur=random.uniform(1.2, 3.2) if blurred else 0,
        noise=random.uniform(6, 16) if noisy else 0,
        light=random.uniform(0.3, 0.6) if dark else 1,
    )
