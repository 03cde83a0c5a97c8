"""AWS profiles that sign in with MFA or `aws login`."""

import subprocess
import sys

import pytest
from botocore import credentials, exceptions

from ageaudit.engine.errors import AuditError, JobStopped
from ageaudit.engine.steps.remote.aws_connection import RekognitionConnection
from tests.support.servers.rekognition import KEYS

MFA = """
role_arn = arn:aws:iam::000000000000:role/audit
mfa_serial = arn:aws:iam::000000000000:mfa/auditor
source_profile = keys
[profile keys]
aws_access_key_id = loopback-key-id
aws_secret_access_key = loopback-secret
"""
LOGIN = "login_session = arn:aws:iam::000000000000:user/auditor"


@pytest.fixture
def use_profile(serve, monkeypatch, tmp_path):
    def use(settings):
        server = serve("aws")
        for variable in KEYS:
            monkeypatch.delenv(variable)
        (tmp_path / "config").write_text(f"[default]\n{settings}\n")
        monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
        monkeypatch.setenv("AWS_LOGIN_CACHE_DIRECTORY", str(tmp_path))
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)  # Keeps the sign-in services on loopback too.

    return use


def test_mfa_with_no_terminal_says_how_to_sign_in(use_profile):
    use_profile(MFA)
    code = (
        "from ageaudit.engine.errors import AuditError\n"
        "from ageaudit.engine.steps.remote.aws_connection import RekognitionConnection\n"
        "try: RekognitionConnection(1)\n"
        "except AuditError as error: print(error, error.hint)"
    )
    result = subprocess.run(
        [sys.executable, "-c", code],
        input="",
        capture_output=True,
        text=True,
        start_new_session=True,
        check=True,
    )
    assert "needs an MFA code" in result.stdout
    assert "aws configure export-credentials" in result.stdout
    assert not result.stderr


def test_an_mfa_session_that_expires_stops_the_job(serve, monkeypatch):
    def expire(self):
        raise exceptions.RefreshWithMFAUnsupportedError

    serve("aws")
    connection = RekognitionConnection(1)
    monkeypatch.setattr(credentials.Credentials, "get_frozen_credentials", expire)
    with pytest.raises(JobStopped, match="MFA session has expired"):
        connection.send(b"photo")


@pytest.mark.parametrize(("signer", "hint"), [(None, "boto3[crt]"), (object(), "Run `aws login`")])
def test_an_aws_login_profile_says_what_it_lacks(use_profile, monkeypatch, signer, hint):
    use_profile(LOGIN)
    monkeypatch.setattr(credentials, "EC", signer)  # None when the `crt` extra is not installed.
    with pytest.raises(AuditError, match="aws login") as refusal:
        RekognitionConnection(1)
    assert hint in refusal.value.hint
