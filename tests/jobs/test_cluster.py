"""Jobs on a real Dask scheduler and workers, all on loopback."""

import os
import signal

import pandas as pd
import pytest

from ageaudit.engine.errors import AuditError
from ageaudit.engine.jobs import cluster as cluster_jobs
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.vision.models import YUNET, Setup
from tests.support.lab import Lab, wait_for

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as started:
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


def test_a_worker_that_lacks_something_is_named_at_the_start(tmp_path, cluster):
    cluster.wait_for_workers(2)
    (other := tmp_path / YUNET.name).write_bytes(b"another model")
    with pytest.raises(AuditError, match=r"tcp://127\.0\.0\.1:\d+ cannot see .*absent\.jpg"):
        cluster_jobs.Cluster(cluster.scheduler_address, 10, Setup(None, None), [tmp_path / "absent.jpg"])
    with pytest.raises(AuditError, match=r"tcp://127\.0\.0\.1:\d+ .*SHA-256 differs"):
        cluster_jobs.Cluster(cluster.scheduler_address, 10, Setup(other, None), [])
