"""Jobs started from the app, as the detached processes that they really are."""

import asyncio
import os
import signal
from contextlib import suppress
from dataclasses import replace

import pytest

from ageaudit.engine.demo.audit import demo_path
from ageaudit.engine.records import Job, Progress
from ageaudit.engine.study import Study
from ageaudit.tui.app import processes, state
from ageaudit.tui.app.processes import Command, resume_command
from ageaudit.tui.app.screens.jobs import Jobs
from tests.app.driver import opened
from tests.support.servers import Rekognition, Vendor

WAIT = 'while (HERE / "calls").stat().st_size > 3 and not (HERE / "go").exists(): time.sleep(0.05)'


@pytest.fixture(autouse=True)
def launched(monkeypatch):
    """Every process that the app starts. None outlives its test."""
    started = []

    def recorded(*arguments):
        started.append(processes.start_process(*arguments))
        return started[-1]

    monkeypatch.setattr(state, "start_process", recorded)
    yield started
    for one in started:
        with suppress(ProcessLookupError):
            os.killpg(one.popen.pid, signal.SIGKILL)
        one.popen.wait()


def light(lab):
    return f"--workers 1 --models {lab.models} --keep-answers"


async def resume(app):
    await app.press("r")
    await app.see("Resume the job?")
    await app.press("right", "enter")


async def test_a_job_outlives_the_app_and_can_stop_die_and_resume(lab, launched):
    lab.draw(24)
    async with opened(lab.db) as app:
        assert "There is no study" in app.words
        await app.press("j", "enter")
        await app.fill(photos=lab.photos, providers=lab.model(WAIT), more=light(lab))
        await app.see("Run running")
        await app.until(lambda: lab.calls > 3)
    process = launched[0].popen
    assert process.poll() is None and os.getsid(process.pid) == process.pid
    assert launched[0].log.stat().st_mode & 0o777 == 0o600

    async with opened(lab.db) as app:
        assert "Run running" in app.words and "of 24" in app.words
        await app.press("3", "6", "0")
        await app.choose("n", "audit")
        await app.fill()
        assert "A job is running" in app.words
        await app.press("escape", "r")
        await app.see("Run stopped")
        await resume(app)
        await app.see("Run running")
        os.killpg(launched[1].popen.pid, signal.SIGKILL)
        await app.see("Run dead")

        (lab.home / "go").touch()
        await resume(app)
        await app.until(lambda: "The job is done" in app.notices)
        await app.see("Run done")
        await app.see("Half of the answers came within")
        await app.choose("n", "stress")
        await app.fill(factors="fog")
        assert "There is no factor" in app.words
        await app.fill(factors="greyscale", sample=2, more=light(lab))
        await app.see("Stress done")
        await app.press("8")
        assert app.row["factor"] == "greyscale"
    assert len(lab.study.outliers(limit=99)) == 24


async def test_pages_follow_a_job_that_was_started_elsewhere(lab):
    lab.draw(6)
    lab.run(lab.model())
    async with opened(lab.db) as app:
        await app.press("8")
        assert "Press n to start one" in app.words
        await asyncio.to_thread(lab.study.stress, factors="greyscale", sample=2, options=lab.options)
        await app.see("Greyscale")
        assert app.row["factor"] == "greyscale"


async def test_more_options_do_not_repeat_what_the_app_adds(lab):
    lab.draw(4)
    lab.run(lab.model())
    async with opened(lab.db) as app:
        await app.choose("n", "stress")
        await app.fill(factors="greyscale", more="--db=other.db")
        assert "Leave out --db" in app.words
        await app.fill(more=f"--sample 2 {light(lab)}")
        await app.see("Stress done")
    assert lab.study.jobs(1)[0].options["sample"] == 2


async def test_a_finished_ingest_does_not_pass_for_a_finished_run(imported):
    async with opened(imported) as app:
        status, read = app.page.state.status, Progress("ingest", 9, 9, None)
        for stages, words in (([read], "ingest 100%"), ([read, Progress("measure", 3, 9, None)], "run 33%")):
            job = replace(status.jobs[0], kind="run", state="running", progress=stages)
            app.page.state.status = replace(status, jobs=[job])
            assert app.page.state.activity == words


async def test_nothing_is_uploaded_without_a_confirmation(lab, monkeypatch):
    lab.draw(3)
    with Rekognition() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        async with opened(lab.db) as app:
            await app.press("j", "enter")
            await app.fill(photos=lab.photos, providers="aws", more="--allow-upload")
            assert "Leave out --allow-upload" in app.words
            await app.fill(more=light(lab))
            await app.see("Upload photos?")
            assert "3 photos" in app.words
            await app.press("enter")
            await app.see("Nothing was sent")
            assert not server.arrivals

            await resume(app)
            await app.see("Upload photos?")
            assert not server.arrivals
            await app.press("right", "enter")
            await app.see("Run done")
        assert len(server.arrivals) == 3
    assert "--allow-upload" not in resume_command(lab.study.jobs(1)[0]).flags


async def test_a_vendor_that_gives_decisions_is_asked_only_with_consent_and_can_be_stressed(lab, monkeypatch):
    lab.draw(3)
    with Vendor() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        async with opened(lab.db) as app:
            await app.press("j", "enter")
            await app.fill(
                photos=lab.photos, providers=server.spec(lab.home, gives="decision"), more=light(lab)
            )
            await app.see("Upload photos?")
            assert not server.arrivals
            await app.press("right", "enter")
            await app.see("Run done")
            assert len(server.arrivals) == 3

            await app.choose("n", "stress")
            await app.fill(factors="greyscale", more=light(lab))
            await app.see("Upload photos?")
            assert len(server.arrivals) == 3
            await app.press("right", "enter")
            await app.see("Stress done")
            await app.press("8")
            assert "Decisions changed" in app.words
            await app.press("enter", "v")
            await app.see("Untouched: ")


async def test_nothing_is_written_among_the_photos(lab, launched):
    names = lab.draw(1)
    async with opened(lab.photos / "study.db") as app:
        await app.press("j", "enter")
        await app.fill(photos=lab.photos)
        assert "inside the photo folder" in app.words
    assert not launched and [path.name for path in lab.photos.iterdir()] == names


async def test_a_refused_import_says_why_and_is_mended(imported_once, tmp_path):
    async with opened(tmp_path / "new.db") as app:
        await app.press("j", "j", "enter")
        await app.fill(table=imported_once.with_name("rows.csv"), estimates="shakey")
        await app.see("Not started")
        assert "shakey" in app.words
        await app.choose("n", "import")
        await app.fill(estimates="shaky")
        await app.see("Import done")
        assert "Not started" not in app.words


async def test_the_form_imports_ranges_decisions_and_scores(gates, tmp_path):
    async with opened(tmp_path / "new.db") as app:
        await app.press("j", "j", "enter")
        await app.fill(
            table=gates.with_name("rows.csv"), range="least, most", decisions="door", scores="meter"
        )
        assert "Give the age that" in app.words
        await app.fill(over=18)
        await app.see("Import done")
    study = Study.open(tmp_path / "new.db")
    assert sorted(study.scale(name).gives for name in study.providers()) == ["age", "decision", "score"]


async def test_the_report_is_written_but_over_nothing(imported, tmp_path):
    (tmp_path / "old.html").write_text("mine")
    async with opened(imported) as app:
        await app.choose("w", "report")
        await app.fill(file=tmp_path / "old.html")
        assert "exists" in app.words
        await app.fill(file=tmp_path / "audit.html")
        await app.until(lambda: app.notices)
        assert "Wrote" in app.notices
    assert "shaky" in (tmp_path / "audit.html").read_text()
    assert (tmp_path / "old.html").read_text() == "mine"


async def test_a_figure_is_written_for_the_chosen_provider(imported, tmp_path):
    async with opened(imported) as app:
        await app.press("p")
        await app.choose("w", "figure")
        await app.see("Which figure?")
        await app.burst(*"error by age", "enter")
        await app.fill(file=tmp_path / "errors.svg")
        await app.until(lambda: app.notices)
        assert "Wrote" in app.notices
    figure = (tmp_path / "errors.svg").read_text()
    assert "<svg" in figure and "shaky" not in figure


async def test_a_triage_gets_a_case_file_of_its_own_and_opens_on_its_queue(lab, tmp_path):
    lab.draw(3)
    provider = lab.model()
    lab.run(provider)
    async with opened(lab.db) as app:
        await app.choose("n", "triage")
        await app.fill(photos=lab.photos, provider=provider, audit="", case=lab.db, more=light(lab))
        assert "is an audit" in app.words
        await app.fill(case=tmp_path / "case.db")
        await app.until(lambda: getattr(app.page, "NAME", "") == "Triage" and len(app.files) == 3)
        assert "Overview" not in app.words
    assert [job.kind for job in lab.study.jobs()] == ["run"]


async def test_the_demo_starts_in_a_study_of_its_own(tmp_path, monkeypatch, launched):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    async with opened(tmp_path / "study.db") as app:
        await app.press("enter")
        await app.until(lambda: isinstance(app.page, Jobs))
        assert f"--db={demo_path()}" in launched[0].popen.args
        await app.press("r")
        await app.see("Not started")
    assert not (tmp_path / "study.db").exists()


def test_resuming_keeps_the_limits_and_the_sample():
    options = {
        "max_calls": 0,
        "remeasure": True,
        "specs": ["aws"],
        "seed": 0,
        "ages": "0-17",
        "rate": None,
    }
    job = Job(1, "stress", "stopped", "", options, "", None, False, [], None, [])
    assert resume_command(job) == Command(
        "stress", ("--max-calls=0", "--provider=aws", "--seed=0", "--ages=0-17")
    )
