from contextlib import ExitStack

import pytest

from ageaudit.engine.steps.remote import calls
from tests.support.servers import SERVERS, Vendor
from tests.support.servers.audits import VendorAudit


@pytest.fixture(params=["aws", "azure"])
def name(request):
    return request.param


@pytest.fixture(autouse=True)
def quick_back_off(monkeypatch):
    monkeypatch.setattr(calls, "FIRST_BACK_OFF", 0.002)
    monkeypatch.setattr(calls, "LONGEST_BACK_OFF", 0.02)


@pytest.fixture
def serve(monkeypatch):
    """Start a service's loopback server and point its client at it."""
    with ExitStack() as stack:

        def start(name, **settings):
            server = stack.enter_context((SERVERS | {"vendor": Vendor})[name](**settings))
            for variable, value in server.environment.items():
                monkeypatch.setenv(variable, value)
            return server

        yield start


@pytest.fixture
def audit(serve, tmp_path, in_process):
    return VendorAudit(tmp_path, serve("vendor"))
