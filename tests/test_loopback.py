"""The guard is tested with audit events alone: no test here opens a socket."""

import os
import subprocess
import sys

import pytest

from tests.support import loopback

OUTSIDE = "192.0.2.1"  # Reserved for documentation.


@pytest.mark.parametrize(
    ("event", "arguments"),
    [
        ("socket.connect", (None, (OUTSIDE, 443))),
        ("socket.connect", (None, ("2001:db8::1", 443, 0, 0))),
        ("socket.sendto", (None, (OUTSIDE, 53))),
        ("socket.getaddrinfo", ("service.invalid", 443, 0, 0, 0)),
        ("socket.getaddrinfo", (b"localhost.invalid", 443, 0, 0, 0)),
        ("socket.gethostbyname", ("service.invalid",)),
    ],
)
def test_anything_beyond_loopback_is_refused_and_remembered(event, arguments):
    with pytest.raises(PermissionError):
        sys.audit(event, *arguments)
    # The record is what fails a test whose code swallowed the error.
    assert len(loopback.refused) == 1
    loopback.refused.clear()


@pytest.mark.parametrize("address", [("127.0.0.1", 80), ("::1", 80, 0, 0), ("localhost", 80), "local.socket"])
def test_loopback_and_unix_sockets_pass(address):
    sys.audit("socket.connect", None, address)
    assert not loopback.refused


def test_a_child_process_is_guarded_too():
    code = f"import sys; sys.audit('socket.connect', None, ('{OUTSIDE}', 443))"
    child = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "tests stay on loopback" in child.stderr


def test_no_real_cloud_identity_is_in_reach():
    assert os.environ["AWS_ACCESS_KEY_ID"].startswith("dummy")
    assert os.environ["AWS_EC2_METADATA_DISABLED"] == "true"
    assert os.environ["AWS_CONFIG_FILE"] == os.environ["AWS_SHARED_CREDENTIALS_FILE"] == os.devnull
    assert not {"AWS_PROFILE", "AZURE_FACE_KEY"} & set(os.environ)
