"""Fixtures for every test: seeded properties, no cloud identity, and no socket beyond loopback."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import loopback
from tests.support.skips import NO_DATA, SHARED

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
loopback.confine()

DATA = SHARED / "data"


@pytest.fixture(autouse=True)
def no_outside_connection():
    yield
    attempts = loopback.refused[:]
    loopback.refused.clear()
    assert not attempts, f"the test reached beyond loopback: {attempts}"


@pytest.fixture(scope="session")
def data():
    """The public research data, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip(NO_DATA)
    return DATA


@pytest.fixture(scope="session")
def models():
    """The folder with both model files, which `make test` fills."""
    folder = Path(os.environ["AGEAUDIT_MODELS"])
    if len(list(folder.glob("*.onnx")) + list(folder.glob("*.dat"))) < 2:
        pytest.skip("the model files are not installed; `make test` fetches them")
    return folder


@pytest.fixture
def in_process(monkeypatch):
    """Do a job's steps in this process, which is quicker and lets a test see and register them."""
    from ageaudit.engine.jobs import dispatch
    from tests.support.lab import InProcess

    monkeypatch.setattr(dispatch, "Pool", InProcess)


@pytest.fixture
def lab(tmp_path):
    from tests.support.lab import Lab

    return Lab(tmp_path)


@pytest.fixture(scope="session")
def program():
    """The installed command, for tests that need a process of their own."""
    return shutil.which("ageaudit", path=Path(sys.executable).parent)
