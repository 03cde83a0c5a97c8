"""Set-up, and what the user is told before anything is sent."""

import subprocess
import sys
import traceback

import pytest

from ageaudit.engine.errors import AuditError
from ageaudit.engine.steps.remote.calls import Allowance, Caller
from ageaudit.engine.steps.remote.provider import consent_message
from ageaudit.engine.vision.decode import Picture
from tests.support.servers import SERVICES
from tests.support.servers.photos import noise

KEY = "0123456789abcdef0123456789abcdef"


def connect(name):
    return Caller(SERVICES[name], Allowance(rate=None, max_calls=None, tell=pytest.fail))


def test_the_consent_message_says_how_many_where_for_how_much_and_who_keeps_them(serve, monkeypatch):
    servers = serve("aws"), serve("azure")
    monkeypatch.setenv("AWS_REGION", "eu-west-2")
    aws, azure = consent_message([(SERVICES["aws"], 12_500), (SERVICES["azure"], 1)]).splitlines()
    for words in [
        "12,500 photos",
        "eu-west-2",
        servers[0].url.removeprefix("http://"),
        "US$12.50",
        "may keep",
    ]:
        assert words in aws
    for words in ["1 photo ", servers[1].url.removeprefix("http://"), "under US$0.01", "keep"]:
        assert words in azure
    assert not any(server.arrivals for server in servers)


@pytest.mark.parametrize(
    ("name", "variable", "value", "words"),
    [
        ("aws", "AWS_DEFAULT_REGION", None, "Set AWS_REGION"),
        ("aws", "AWS_REGION", "not a region", "should look like"),
        ("aws", "AWS_PROFILE", "absent", "absent"),
        ("aws", "AWS_ACCESS_KEY_ID", None, "aws configure"),
        ("aws", "AWS_SECRET_ACCESS_KEY", None, "aws configure"),
        ("aws", "AWS_SESSION_TOKEN", f"{KEY}\n{KEY}", "Copy the key again"),
        ("aws", "AWS_ENDPOINT_URL_REKOGNITION", KEY, "not valid"),
        ("aws", "AWS_ENDPOINT_URL_REKOGNITION", f"https://user:{KEY}@127.0.0.1:9", "bare address"),
        ("azure", "AZURE_FACE_ENDPOINT", None, "AZURE_FACE_ENDPOINT is not set"),
        ("azure", "AZURE_FACE_KEY", " ", "AZURE_FACE_KEY is not set"),
        ("azure", "AZURE_FACE_KEY", f"{KEY}\n{KEY}", "Copy the key again"),
        ("azure", "AZURE_FACE_ENDPOINT", KEY, "not a web address"),
        ("azure", "AZURE_FACE_ENDPOINT", f"https://127.0.0.1:{KEY}", "not a web address"),
        ("azure", "AZURE_FACE_ENDPOINT", f"https://127.0.0.1:9/?subscription-key={KEY}", "bare address"),
        ("azure", "AZURE_FACE_ENDPOINT", "http://127.0.0.2:9", "unencrypted"),
    ],
)
def test_a_wrong_set_up_is_refused_with_the_fix_and_no_key(serve, monkeypatch, name, variable, value, words):
    serve(name)
    if value is None:
        monkeypatch.delenv(variable)
    else:
        monkeypatch.setenv(variable, value)
    with pytest.raises(AuditError, match=words) as refusal:
        connect(name)
    assert refusal.value.exit_code == 2
    assert KEY not in "".join(traceback.format_exception(refusal.value))


@pytest.mark.parametrize("ending", ["", "/\n", "/face/v1.0/detect"])
def test_the_azure_endpoint_works_as_people_paste_it(serve, monkeypatch, ending):
    server = serve("azure")
    monkeypatch.setenv("AZURE_FACE_ENDPOINT", server.url + ending)
    monkeypatch.setenv("AZURE_FACE_KEY", f" {server.KEYS[0]}\r")
    assert connect("azure").ask(Picture.from_pixels(noise(0))).outcome == "ok"


def test_nothing_heavy_is_imported_before_a_call():
    modules = ", ".join(f"ageaudit.engine.steps.remote.{name}" for name in ("aws", "azure", "calls", "saved"))
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"boto3", "botocore", "azure", "PIL", "numpy"} & set(loaded.split())
