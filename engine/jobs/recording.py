"""Storing finished tasks, and keeping the counts and the progress true as that is done."""

from collections import defaultdict
from collections.abc import Mapping

from ageaudit.db import counters, photo_facts, photos, results, state, steps, values
from ageaudit.engine.cases.answers import Scale
from ageaudit.engine.errors import JobStopped
from ageaudit.engine.jobs.job import Job
from ageaudit.engine.jobs.lanes import Finished
from ageaudit.engine.steps.step import DETECT, Measure, Provider, Result, Step

BOX = "box"
"""The key of a provider's fingerprint that names the detector whose boxes it was given."""


def stage_of(step: Step) -> str:
    return "measure" if isinstance(step, Measure) else step.name


def _scale_of(result: Result) -> Scale | None:
    if result.estimate is not None:
        return Scale()
    if result.score is not None:
        return Scale("score", result.over)
    return None if result.decision is None else Scale("decision", result.over)


class Recorder:
    def __init__(self, job: Job, step_ids: Mapping[Step, int]) -> None:
        self.outdated = 0
        """Answers that were deleted because their face's box has moved, and that are therefore due again."""
        self._job = job
        self._step_ids = step_ids
        self._scales: dict[Step, Scale] = {}

    def check_scales(self, finished: Finished) -> None:
        """Stop before one provider's answers come to be of two kinds, or about two ages."""
        for task, outcome in finished:
            for step, of_targets in zip(task.steps, outcome.results, strict=False):
                if isinstance(step, Provider):
                    for scale in filter(None, map(_scale_of, of_targets)):
                        self._check_scale(step, scale)

    def _check_scale(self, provider: Provider, scale: Scale) -> None:
        if provider not in self._scales:
            stored = results.any_answer(self._job.db, self._step_ids[provider])
            self._scales[provider] = (stored and _scale_of(stored)) or scale
        if scale != self._scales[provider]:
            raise JobStopped(
                f"`{provider.name}` gave {self._scales[provider].description} for one photo, "
                f"and {scale.description} for another. No table can hold both.",
                "Make it give one kind of answer, about one age, and run again.",
            )

    def store(self, finished: Finished) -> None:
        db = self._job.db
        with self._job.commit():
            if not finished:
                return
            columns = values.count(db)
            images = list({task.image.id for task, _ in finished})
            with counters.keeping_images(db, images):
                self._store(finished)
            if values.count(db) != columns:
                photo_facts.refresh(db)
            # Answers about degraded images enter no analysis that the cache holds.
            if any(task.variant is None or outcome.bad_image for task, outcome in finished):
                state.mark_changed(db)

    def _store(self, finished: Finished) -> None:
        db = self._job.db
        found: dict[tuple[Step, int], dict[int, Result]] = defaultdict(dict)
        for task, outcome in finished:
            if outcome.bad_image:
                photos.record_fault(db, task.image.id, outcome.bad_image.outcome, outcome.bad_image.reason)
            if outcome.file_changed:
                photos.hash_again(db, task.image.id)
            for step, of_targets in zip(task.steps, outcome.results, strict=False):
                if task.variant and isinstance(step, Measure):  # It was done only for a provider's sake.
                    continue
                for target, result in zip(task.targets, of_targets, strict=True):
                    found[step, task.variant.id if task.variant else 0][target.id] = result
                if of_targets[0].faces is not None:
                    results.save_faces(db, task.image.id, of_targets[0].faces)
            for stage in set(map(stage_of, task.steps)) & self._job.meters.keys():
                self._job.meters[stage].done += len(task.targets)

        for (step, _), by_target in found.items():
            if isinstance(step, Measure) and step.name == DETECT:
                self._forget_other_boxes(step, by_target)
        for (step, variant_id), by_target in found.items():
            results.save(db, self._step_ids[step], "target_id", by_target, variant_id)

    def _forget_other_boxes(self, detect: Measure, detections: Mapping[int, Result]) -> None:
        """Detecting again seldom moves a box, so only the answers about those that did move are dropped."""
        db = self._job.db
        detector = detect.fingerprint()["detector"]
        given_boxes = [one.id for one in steps.live_providers(db) if one.fingerprint.get(BOX) == detector]
        boxes = {target: result.box for target, result in detections.items() if result.outcome != "failed"}
        self.outdated += results.delete_for_other_box(db, given_boxes, boxes)
