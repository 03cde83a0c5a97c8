"""Reading a vendor's stored replies again when its file has changed, so that none is paid for twice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from ageaudit.db import results, steps, work
from ageaudit.db.connection import Connection
from ageaudit.engine.errors import JobStopped
from ageaudit.engine.jobs.job import Job
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.sources.settling import steps_changed
from ageaudit.engine.steps.remote.upload import full_size, goes_as_before
from ageaudit.engine.steps.remote.vendor import monitor
from ageaudit.engine.steps.remote.vendor.file import LIMITS, READING, SENDS
from ageaudit.engine.steps.remote.vendor.provider import WebApi
from ageaudit.engine.steps.step import Provider, Result
from ageaudit.engine.text import counted, printable


def read_again(job: Job, providers: Sequence[Provider], options: JobOptions) -> None:
    """Bring each vendor's stored answers into line with its file, if the same requests would be made now.

    Any other change is left alone here, and starts a new version.
    """
    for provider in providers:
        stored = steps.provider_named(job.db, provider.name)
        if isinstance(provider, WebApi) and stored and not stored.imported:
            _bring_into_line(job, provider, stored, options)


def _bring_into_line(job: Job, provider: WebApi, stored: steps.StoredStep, options: JobOptions) -> None:
    db, fingerprint = job.db, provider.fingerprint()
    differing = {key for key, _ in stored.fingerprint.items() ^ fingerprint.items()}
    if not differing <= {READING, LIMITS, SENDS} or not _sends_as_before(db, provider, stored.id, differing):
        return
    had_answers = work.latest_answer(db, provider.name) is not None
    count = 0
    with job.commit():  # If the new rules read nothing, the old answers stay.
        if differing:
            count = _read_stored_replies(db, provider, stored.id)
            steps.save(db, "provider", provider.name, provider.spec, fingerprint)
            steps_changed(db)
        if work.latest_answer(db, provider.name) is None and (had_answers or not options.retry_failed):
            _refuse_unreadable(db, provider, stored.id)
        if had_answers and not results.has_answers(db, stored.id):
            raise JobStopped(
                f"{printable(provider.path.name)}: [read] now takes every stored reply for a failure.",
                "Check `error`, `bad_photo`, `retry` and `stop`. The earlier answers are unchanged.",
            )
    if count and READING in differing:
        replies = counted(count, "stored reply", "stored replies")
        job.note(f"[read] has changed in {printable(provider.path.name)}. Read {replies} again.")
        if answer := work.latest_answer(db, provider.name):
            job.note(*monitor.unmatched_attributes(provider.file, answer))


def _sends_as_before(db: Connection, provider: WebApi, step_id: int, differing: set[str]) -> bool:
    """Whether every picture that the vendor has answered would go to it with the same pixels now."""
    if not differing & {LIMITS, SENDS}:
        return True
    for one in chain.from_iterable(work.stored_replies(db, step_id)):
        if SENDS in differing and one.label_box:
            return False
        is_answered = one.outcome != "failed"
        if LIMITS in differing and is_answered and not goes_as_before(one.request, provider.file.limits):
            return False
    return True


def _read_stored_replies(db: Connection, provider: WebApi, step_id: int) -> int:
    count = 0
    for part in work.stored_replies(db, step_id):
        by_variant: dict[int, dict[int, Result]] = defaultdict(dict)
        for one in part:
            answer = _read(provider, one)
            # A reply that was once read stays stored, in case the new rules are the ones at fault.
            answer = replace(answer, retry=answer.retry and one.outcome == "failed")
            by_variant[one.variant_id][one.target_id] = answer
        for variant_id, answers in by_variant.items():
            results.save(db, step_id, "target_id", answers, variant_id)
        work.restore_dates(db, step_id, part)
        count += len(part)
    return count


def _refuse_unreadable(db: Connection, provider: WebApi, step_id: int) -> None:
    """A stored reply shows that a path matches nothing as well as a new one would."""
    for one in chain.from_iterable(work.stored_replies(db, step_id)):
        if problem := monitor.unreadable(provider.file, _read(provider, one)):
            raise problem


def _read(provider: WebApi, one: work.StoredReply) -> Result:
    return provider.read(one.reply, one.label_box, full_size(one.request))
