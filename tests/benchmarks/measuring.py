"""Steady-state measuring on one core, from file to values, against the paper's recipe.

Given the Python of an environment that has the skin-tone-classifier package, it times that too.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from PIL import Image
from threadpoolctl import threadpool_limits

from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.models import Setup, find_setup
from tests.benchmarks.baseline import MODELS, recipe
from tests.benchmarks.timing import DATA
from tests.support import loopback
from tests.support.measuring import measure

ROUNDS = 3
SKIN_TONE_CLASSIFIER = """
import sys, time, cv2, stone
cv2.setNumThreads(1)
stone.process(sys.argv[1])
began = time.process_time()
for path in sys.argv[1:]:
    stone.process(path)
print(1000 * (time.process_time() - began) / len(sys.argv[1:]))
"""


def twelve_megapixels(portraits, folder):
    """Each portrait, enlarged, in a 4000 x 3000 JPEG with enough detail to decode like a camera's."""
    for path in portraits:
        portrait = Image.open(path)
        photo = Image.new("RGB", (4000, 3000))
        # A strip of shoulder and wall has a real photo's detail, and no face.
        strip = portrait.crop((0, 1150, 1350, 1350))
        for left in range(0, 4000, strip.width):
            for top in range(0, 3000, strip.height):
                photo.paste(strip, (left, top))
        photo.paste(portrait.resize((2400, 2400)), (800, 600))
        photo.save(folder / path.name, quality=92)
    return sorted(folder.iterdir())


def measure_file(path, *, setup):
    return measure(Picture(path.read_bytes()), setup)


def milliseconds(methods, paths):
    """Each method's CPU time per photo. They take turns, so that a busy spell costs them alike."""
    spent = [0.0] * len(methods)
    for start in range(ROUNDS):
        for index, method in enumerate(methods):
            began = time.process_time()
            for path in paths[start::ROUNDS]:
                method(path)
            spent[index] += time.process_time() - began
    return [1000 * seconds / len(paths) for seconds in spent]


def main():
    if not DATA.is_dir():
        sys.exit("the research data is not at ../shared/data")
    loopback.confine()
    both = find_setup(MODELS)
    methods = [
        recipe,
        partial(measure_file, setup=both),
        partial(measure_file, setup=Setup(None, both.landmarks)),
    ]
    london = sorted(DATA.glob("london/*/*.jpg"))
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        sets = [
            ("FG-NET", sorted(DATA.glob("fgnet/images/*"))[::2], "5x"),
            ("London", london[::2], "12x"),
            ("UTKFace", sorted(DATA.glob("utkface/*"))[::2], "2x"),
            ("12 megapixels", twelve_megapixels(london[:6], Path(scratch)), ""),
        ]
        for method in methods:
            method(london[0])
        print(f"{'ms a photo':14}{'photos':>7}{'baseline':>10}{'YuNet':>15}{'HOG':>15}{'target':>8}")
        for name, paths, target in sets:
            baseline, *ours = milliseconds(methods, paths)
            cells = "".join(f"{spent:8.1f}{baseline / spent:6.1f}x" for spent in ours)
            print(f"{name:14}{len(paths):7}{baseline:10.1f}{cells}{target:>8}")
            for python in sys.argv[1:]:
                command = [python, "-c", SKIN_TONE_CLASSIFIER, *paths[:30]]
                spent = float(subprocess.check_output(command).split()[-1])
                print(f"{'':4}skin-tone-classifier, for skin tone alone: {spent:.1f}")


if __name__ == "__main__":
    main()
