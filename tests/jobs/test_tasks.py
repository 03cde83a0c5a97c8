"""A worker gives a measure all the photos of a batch at once, and a fault still costs only its own photo."""

import hashlib

import pytest

from ageaudit.db.work import Image, Target
from ageaudit.engine.jobs.tasks import Task, perform_batch
from ageaudit.engine.steps import registry
from ageaudit.engine.vision import detect, quality
from ageaudit.engine.vision.models import Setup
from tests.support.lab import jpeg

STEPS = tuple(registry.measures(Setup(None, None)))


def tasks_for(folder, files):
    tasks = []
    for number, content in enumerate(files):
        path = folder / f"{number}.jpg"
        path.write_bytes(content)
        image = Image(number, hashlib.sha256(content).hexdigest(), path)
        boxes = [None, (0, 0, 3, 3)][: 1 + number % 2]
        tasks.append(Task(tuple(Target(0, image, box) for box in boxes), STEPS, ({},) * len(boxes)))
    return tasks


def test_a_batch_gives_what_its_photos_give_alone(tmp_path):
    whole = [jpeg(seed) for seed in range(4)]
    for files in (whole, [*whole[:2], whole[2][:-300], whole[3]]):
        tasks = tasks_for(tmp_path, files)
        together = perform_batch(tasks)
        assert [one.results for one in together] == [perform_batch([task])[0].results for task in tasks]
        assert [bool(one.bad_image) for one in together] == [file not in whole for file in files]
        assert [result.outcome for result in together[3].results[0]] == ["ok", "no_face"]


@pytest.mark.parametrize(
    ("module", "name", "failures"),
    [(detect, "find_faces", {"detect", "face", "skin"}), (quality, "quality", {"face"})],
)
def test_a_fault_in_a_batch_costs_one_photo_its_step(tmp_path, monkeypatch, module, name, failures):
    original, seen = getattr(module, name), []

    def fail_on_the_first_photo(subject, *rest):
        seen.append(subject)
        if subject is seen[0]:
            raise ValueError("odd")
        return original(subject, *rest)

    monkeypatch.setattr(module, name, fail_on_the_first_photo)
    failed = [
        {
            step.name
            for step, results in zip(STEPS, one.results, strict=True)
            if results[0].outcome == "failed"
        }
        for one in perform_batch(tasks_for(tmp_path, map(jpeg, range(3))))
    ]
    assert failed == [failures, set(), set()]
