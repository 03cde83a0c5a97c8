"""Keeps tests and benchmarks, and every Python process that they start, on loopback."""

import ipaddress
import os
import sys
from pathlib import Path

# Kept on `sys`, since a process that the test runner starts loads this file twice.
refused = vars(sys).setdefault("hosts_refused", [])


def is_loopback(host):
    if isinstance(host, bytes):
        host = host.decode()
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in (None, "", "localhost")


def check(event, args):
    """An audit hook: refuse a look-up or a connection before anything is sent."""
    if event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = args[0]
    else:
        return
    if not is_loopback(host):
        refused.append(host)
        raise PermissionError(f"tests stay on loopback, and {host} is beyond it")


def confine():
    """Guard this process and its children, and replace any real cloud identity with a dummy."""
    sys.addaudithook(check)
    for name in list(os.environ):
        if name.startswith(("AWS_", "AZURE_", "AGEAUDIT_")) or name.lower().endswith("_proxy"):
            del os.environ[name]
    os.environ.update(
        PYTHONPATH=str(Path(__file__).parent / "site"),
        AGEAUDIT_MODELS=str(Path(sys.prefix) / "test-models"),
        AWS_ACCESS_KEY_ID="dummy-key-id",
        AWS_SECRET_ACCESS_KEY="dummy-secret-key",
        AWS_DEFAULT_REGION="eu-west-1",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    )
