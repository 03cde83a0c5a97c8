"""Jobs on a real Dask scheduler and workers, all on loopback."""

import os
import signal
import threading

import pandas as pd
import pytest

from ageaudit.engine.errors import AuditError, JobStopped
from ageaudit.engine.jobs import cluster as cluster_jobs
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.vision.models import YUNET, Setup
from tests.support.lab import Lab, wait_for

distributed = pytest.importorskip("distributed")


LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, env={"ORT_DISABLE_TELEMETRY": "0"}, **LOOPBACK
    ) as started:
        yield started


def test_results_equal_a_local_run_although_a_worker_is_killed(tmp_path, cluster):
    here, there = Lab(tmp_path / "here"), Lab(tmp_path / "there")
    for lab in (here, there):
        lab.draw(60)
    here.run(here.model())

    address = cluster.scheduler_address
    process = there.start(there.photos, "--provider", there.model("time.sleep(0.05)"), "--scheduler", address)
    wait_for(lambda: there.calls > 10)
    os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
    _, errors = process.communicate()

    assert process.returncode == 0, errors
    pd.testing.assert_frame_equal(there.study.photos(), here.study.photos(), check_exact=True)
    remote = JobOptions(models=there.models, scheduler=address)
    pd.testing.assert_frame_equal(
        there.study.stress(factors="blur", sample=3, options=remote),
        here.study.stress(factors="blur", sample=3, options=here.options),
        check_exact=True,
    )


def test_batches_and_the_cap_hold_with_a_cluster(lab, cluster):
    cluster.wait_for_workers(2)
    lab.draw(8)
    (lab.home / "batched.py").write_text("guess = lambda images, boxes: [len(images)] * len(images)")
    lab.run(f"own=py:{lab.home / 'batched.py'}:guess,batch=4", scheduler=cluster.scheduler_address)
    assert lab.study.photos()["own.estimate"].tolist() == [4] * 8
    assert "on this machine and not the cluster" in lab.notes.text

    with pytest.raises(JobStopped, match="cap of 5 calls"):
        lab.run(lab.model(), scheduler=cluster.scheduler_address, max_calls=5, rate=20)
    assert lab.calls == lab.study.photos()["guess.estimate"].count() == 5


def test_a_worker_that_lacks_something_is_named_at_the_start(tmp_path, cluster):
    cluster.wait_for_workers(2)
    (other := tmp_path / YUNET.name).write_bytes(b"another model")
    with pytest.raises(AuditError, match=r"tcp://127\.0\.0\.1:\d+ cannot see .*absent\.jpg"):
        cluster_jobs.Cluster(cluster.scheduler_address, 10, Setup(None, None), [tmp_path / "absent.jpg"])
    with pytest.raises(AuditError, match=r"tcp://127\.0\.0\.1:\d+ .*SHA-256 differs"):
        cluster_jobs.Cluster(cluster.scheduler_address, 10, Setup(other, None), [])


def test_telemetry_is_off_in_the_clusters_workers(lab, cluster):
    cluster.wait_for_workers(2)
    lab.draw(1)
    source = "import os\nSEEN = os.environ['ORT_DISABLE_TELEMETRY']\nguess = lambda *_: 6 + int(SEEN)"
    lab.run(lab.model(source=source), scheduler=cluster.scheduler_address)
    assert lab.study.photos()["guess.estimate"].item() == 7


def test_a_job_stops_once_its_workers_are_gone_and_can_be_resumed(lab, monkeypatch):
    monkeypatch.setattr(cluster_jobs, "NO_WORKERS_SECONDS", 1.0)
    lab.draw(40)
    spec = lab.model("time.sleep(0.1 if (HERE / 'slow').exists() else 0)")
    (lab.home / "slow").touch()
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as alone:
        threading.Thread(target=lambda: (wait_for(lambda: lab.calls > 2), alone.scale(0))).start()
        with pytest.raises(JobStopped, match="no workers left"):
            lab.run(spec, scheduler=alone.scheduler_address)
    (lab.home / "slow").unlink()
    lab.run()
    assert lab.study.accuracy()["n"].item() == 40
