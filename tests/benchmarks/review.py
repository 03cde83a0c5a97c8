"""How many planted wrong ages and near-copies `review` finds in the research data.

    python -m tests.benchmarks.review FOLDER

The studies are kept in FOLDER, so only the first run measures the photos.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from ageaudit import JobOptions, Study
from tests.support.skips import SHARED

DATA = SHARED / "data"
SETS = {"ChaLearn": "clap/images", "FG-NET": "fgnet/images", "UTKFace": "utkface"}
LABELS = {"ChaLearn": DATA / "clap/labels.csv"}
MISTAKES = {"3 to 5 years": (3, 5), "6 to 10 years": (6, 10), "6 years or more": (6, 100)}
SEEDS, MOST_PHOTOS, WRONG_SHARE, LOOKED_AT = 10, 1000, 0.03, 0.05
OPTIONS = JobOptions(workers=1)


def planted_ages(study, photos, least, most, seed):
    """The share found, and each mistake's size. A wrong age is another photo's, as in a mix-up."""
    random = np.random.default_rng(seed)
    labels = photos.sample(min(len(photos), MOST_PHOTOS), random_state=random).set_index("file")
    ages, sizes = labels["age"].copy(), {}
    for file in labels.index:
        others = ages[(ages - ages[file]).abs().between(least, most)]
        if len(others) and len(sizes) < round(WRONG_SHARE * len(labels)):
            labels.loc[file, "age"] = random.choice(others)
            sizes[file] = abs(labels.loc[file, "age"] - ages[file])
    study.run(labels=labels.reset_index(), options=OPTIONS)
    doubted = study.review("age_doubt")["file"][: round(LOOKED_AT * len(labels))]
    return doubted.isin(list(sizes)).sum() / len(sizes), list(sizes.values())


def doubts(name, folder, scratch):
    measured = Study.open(folder / f"{name}.db")
    measured.run(DATA / SETS[name], labels=LABELS.get(name), appearance=True, options=OPTIONS)
    photos = measured.photos().dropna(subset="appearance.glasses").query("outcome == 'ok'")
    photos = photos[["file", "subject", "age"]].dropna(axis="columns", how="all")
    study = Study.open(shutil.copy(measured.path, scratch))
    for mistake, (least, most) in MISTAKES.items():
        found, sizes = zip(
            *(planted_ages(study, photos, least, most, seed) for seed in range(SEEDS)), strict=True
        )
        print(
            f"{name}, {min(len(photos), MOST_PHOTOS)} photos, wrong by {mistake} "
            f"(median {np.median(sizes):g}): {np.mean(found):.0%} found "
            f"({min(found):.0%} to {max(found):.0%} over {SEEDS} seeds)",
            flush=True,
        )


def copies(name, originals, scratch):
    """Each photo, with one copy at half its size and one saved again at quality 60."""
    photos = scratch / name
    photos.mkdir()
    for number, path in enumerate(originals):
        shutil.copy(path, photos / f"{number}-original.jpg")
        with Image.open(path) as image:
            image.resize((image.width // 2, image.height // 2)).save(photos / f"{number}-halved.jpg")
            image.save(photos / f"{number}-saved.jpg", quality=60)
    labels = scratch / f"{name}.csv"
    labels.write_text("file,age\n" + "".join(f"{path.name},20\n" for path in photos.iterdir()))
    study = Study.open(scratch / f"{name}-copies.db")
    study.run(photos, labels=labels, options=OPTIONS)
    pairs = [{*pair} for pair in study.review("near_copy")[["file", "other"]].to_numpy()]
    for kind in ("halved", "saved"):
        found = sum({f"{one}-original.jpg", f"{one}-{kind}.jpg"} in pairs for one in range(len(originals)))
        print(f"{name}: {found} of {len(originals)} {kind} copies found")
    false = sum(len({file.partition("-")[0] for file in pair}) > 1 for pair in pairs)
    print(f"{name}: {false} pairs of different photos", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in SETS:
            doubts(name, Path(sys.argv[1]), Path(scratch))
        copies("London", sorted(DATA.glob("london/*/*.jpg")), Path(scratch))
        copies("FG-NET", sorted(DATA.glob("fgnet/images/*"))[::2], Path(scratch))
