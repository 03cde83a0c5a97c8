"""How many faces of composed group photos triage finds, and how many it sees where there are none.

A folder of more photos without faces may be given as the argument.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_sample_images

from ageaudit.engine.jobs.versioning import models_folder
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.detect import box_of, find_faces
from ageaudit.engine.vision.detectors import load_detector
from ageaudit.engine.vision.every_face import find_every_face
from ageaudit.engine.vision.models import find_setup
from tests.benchmarks.timing import DATA
from tests.support.groups import compose, heads

YUNET = find_setup(models_folder(None)).yunet
SEARCHES = {
    "triage": lambda picture: find_every_face(picture, YUNET),
    "audit": lambda picture: find_faces(picture, load_detector(YUNET)),
}


def scenes(children, anyone, random):
    """For each kind of scene: its size, how many photos, and a function that gives a photo's members."""

    def some(pool, count, narrowest, widest):
        widths = np.exp(random.uniform(np.log(narrowest), np.log(widest), count)).round().astype(int)
        return [(pool[random.integers(len(pool))], int(width)) for width in widths]

    return {
        "640 x 480, faces of 40 to 80": ((640, 480), 40, lambda: some(anyone, 5, 40, 80)),
        "2 MP, faces of 40 to 200": ((1600, 1200), 20, lambda: some(anyone, 10, 40, 200)),
        "12 MP, faces of 40 to 400": ((4000, 3000), 10, lambda: some(anyone, 20, 40, 400)),
        "12 MP, faces of 40": ((4000, 3000), 10, lambda: some(anyone, 20, 40, 40)),
        "12 MP, children of 40 to 60 beside an adult of 900": (
            (4000, 3000),
            10,
            lambda: some(anyone, 1, 900, 900) + some(children, 10, 40, 60),
        ),
    }


def recall(detector):
    random = np.random.default_rng(0)
    labels = pd.read_csv(DATA / "clap" / "labels.csv").sample(400, random_state=0)
    children = heads([DATA / "clap" / file for file in labels["file"][labels["age"] < 13]], detector)
    anyone = heads(sorted((DATA / "fairface" / "val").glob("*"))[:150], detector)
    anyone += heads(sorted((DATA / "fgnet" / "images").glob("*"))[::4], detector) + children
    for title, (size, count, members) in scenes(children, anyone, random).items():
        photos = [compose(size, members(), random) for _ in range(count)]
        total = sum(len(placed) for _, placed in photos)
        for name, search in SEARCHES.items():
            found, rows, start = 0, 0, time.process_time()
            for data, placed in photos:
                boxes = [box_of(face, size) for face in search(Picture(data))]
                found += sum(any(map(spot.is_in, boxes)) for spot in placed)
                rows += len(boxes)
            seconds = (time.process_time() - start) / count
            print(
                f"{title}, {name}: {found} of {total} ({found / total:.1%}), {rows - found} other rows, "
                f"{seconds:.2f} s a photo"
            )


def false_faces(title, pictures):
    counts = [len(find_every_face(picture, YUNET)) for picture in pictures]
    print(f"{title}: {sum(counts)} false faces, in {np.count_nonzero(counts)} of {len(counts)} photos")


def main():
    recall(load_detector(YUNET))
    crops = [
        Picture.from_pixels(photo[top : top + 260, left : left + 260])
        for photo in load_sample_images().images
        for top in (0, 80, 160)
        for left in range(0, 380, 40)
    ]
    false_faces("Crops of scenery", crops)
    for folder in sys.argv[1:]:
        files = sorted(Path(folder).rglob("*.jpg"))
        false_faces(folder, (Picture(file.read_bytes()) for file in files))


if __name__ == "__main__":
    main()
