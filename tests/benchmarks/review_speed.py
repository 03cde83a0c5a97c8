"""How the CPU time of `describe` and `review` grows to 100,000 faces, with synthetic vectors and hashes."""

import tempfile
import time
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from ageaudit import Study
from ageaudit.engine.jobs import dispatch
from ageaudit.engine.jobs.tasks import TaskResult
from ageaudit.engine.steps.measures.embedding import Embedding
from ageaudit.engine.steps.step import Result
from ageaudit.engine.vision.appearance import attributes, files
from tests.support import loopback

SIZES = (10_000, 100_000)
VECTOR_SIZE, COPY_EVERY = 768, 50


class SyntheticWorkers:
    """Stands in for the pool. A vector shows its photo's age, and one hash in 50 repeats the last."""

    size = 1

    def __init__(self, *_):
        self._random = np.random.default_rng(0)
        self._hash = b""

    def submit(self, _function, tasks):
        future = Future()
        future.set_result([self._measure(task) for task in tasks])
        return future

    def close(self):
        pass

    def _measure(self, task):
        number = int(task.image.path.stem)
        vector = self._random.normal(size=VECTOR_SIZE) / VECTOR_SIZE**0.5
        vector[0] += np.log(age_of(number) + 5) / 5
        if not self._hash or number % COPY_EVERY:
            self._hash = self._random.bytes(32) + bytes(481)
        data = {"embedding": vector.astype("<f2").tobytes(), "image": self._hash}
        box = (0, 0, 99, 99)
        return TaskResult([[Result("ok", box=box, data=data.get(step.name))] for step in task.steps])


def age_of(number):
    return number % 60


def synthetic_study(home, count):
    photos = home / "photos"
    photos.mkdir()
    for number in range(count):
        (photos / f"{number:06}.pgm").write_bytes(b"P5 4 1 255 " + number.to_bytes(4))
    rows = (f"{number:06}.pgm,{age_of(number)},{number // 4}\n" for number in range(count))
    (home / "labels.csv").write_text("file,age,subject\n" + "".join(rows))
    study = Study.open(home / "study.db")
    study.run(photos, labels=home / "labels.csv", appearance=True)
    return study


def timings(study):
    """Each is done once, since a second time would come from the cache."""
    commands = {
        "describe": partial(study.describe, "flag", "some words"),
        "describe --cut": partial(study.describe, "flag", cut=0.05),
        "review --kind age_doubt": partial(study.review, "age_doubt"),
        "review --kind near_copy": partial(study.review, "near_copy"),
        "review": study.review,
    }
    spent = {}
    for name, command in commands.items():
        start = time.process_time()
        assert len(command()), f"{name} listed nothing"
        spent[name] = time.process_time() - start
    return spent


def main():
    loopback.confine()
    with ExitStack() as stack:
        stack.enter_context(patch.object(dispatch, "Pool", SyntheticWorkers))
        stack.enter_context(patch.object(Embedding, "fingerprint", return_value={"version": "synthetic"}))
        stack.enter_context(patch.object(files, "require"))
        stack.enter_context(patch.object(attributes, "direction", return_value=np.eye(VECTOR_SIZE)[1]))
        homes = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in SIZES]
        small, large = map(timings, map(synthetic_study, homes, SIZES))
    for name in small:
        print(
            f"{name:24} {SIZES[0]:,} faces {small[name]:.2f} s, {SIZES[1]:,} faces {large[name]:.2f} s: "
            f"{large[name] / small[name]:.1f}x"
        )


if __name__ == "__main__":
    main()
