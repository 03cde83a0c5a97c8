"""What reaches a vendor, what may come back, and where keys never go."""

import base64
import html
import itertools
import json
import logging
import ssl
import subprocess
import time
import traceback
from urllib.parse import parse_qsl, quote, quote_plus, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ageaudit.engine.errors import AuditError, JobStopped
from ageaudit.engine.steps.remote.secrecy import without_keys
from ageaudit.engine.steps.remote.vendor.scrubbing import scrubbed
from tests.support.lab import invoke
from tests.support.servers import age_for
from tests.support.servers.base import Response
from tests.support.servers.photos import decoded, face

AGE = age_for(face(0))
SECRETS = {"IN_PATH": "path0secret0abcdef", "IN_QUERY": "query+secret/&=ghijkl", "PASSWORD": "s3cr:t"}


def test_a_json_body_holds_fixed_and_nested_fields_and_a_data_uri(audit):
    bodies = []
    audit.server.image = lambda request: (
        bodies.append(json.loads(request.body)) or audit.photos.joinpath("0.png").read_bytes()
    )
    audit.edit('field = "image"', 'field = "inputs[0].data.image"\ndata_uri = true')
    audit.edit(
        "[read]", "[body]\ninputs = [{id = 1}]\noptions.live = true\n[limits]\njpeg_only = true\n[read]"
    )
    assert audit.try_one().outcome == "ok"
    start, _, data = bodies[0]["inputs"][0]["data"].pop("image").partition(",")
    assert bodies == [{"inputs": [{"id": 1, "data": {}}], "options": {"live": True}}]
    assert (start, decoded(base64.b64decode(data)).shape) == ("data:image/jpeg;base64", face(0).shape)


def test_a_multipart_body_holds_fixed_fields_and_no_file_name(audit):
    audit.server.send = "multipart"
    audit.server.reply = lambda request, _: {
        "result": {"age": 9},
        "live": request.fields["live"].decode(),
        "named": b"0.png" in request.body,
    }
    audit.edit('"json"', '"multipart"')
    audit.edit("[read]", 'Content-Type = "multipart/form-data"\n[body]\nlive = true\n[read]')
    assert json.loads(audit.try_one().reply) == {"result": {"age": 9}, "live": "true", "named": False}


@pytest.fixture
def careless(audit, monkeypatch):
    """A vendor that takes a key in every possible place, and sends each one back in every spelling."""
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    audit.edit("/v1/age", "/${IN_PATH}/age?sig=${IN_QUERY}")
    audit.edit(
        'Authorization = "Bearer ${VENDOR_KEY}"',
        'X-Api-Key = "${VENDOR_KEY}"\nX-Lab = "typed0in0the0file0mnop"',
    )
    audit.edit(
        "[read]",
        '[query]\nk = "${IN_QUERY}"\nfull = true\n[auth]\nuser = "lab"\npassword = "${PASSWORD}"\n[read]',
    )
    audit.edit("result.live", "echo[0]")
    audit.server.refusal = lambda request: None
    audit.status = 200

    def reply(request, pixels):
        seen = [request.headers["X-Api-Key"], request.path, str(request.headers), *SECRETS.values()]
        echo = [spell(text) for spell in (str, quote, quote_plus, html.escape) for text in seen]
        body = json.dumps({"result": {"age": 9}, "echo": echo, "photo": request.fields["image"]})
        return Response(audit.status, body.replace("/", "\\/").replace("+", "\\u002B"))

    audit.server.reply = reply
    return audit


def assert_no_secret(text):
    basic = base64.b64encode(f"lab:{SECRETS['PASSWORD']}".encode()).decode()
    for trace in ("0123456789abcd", "0abcdef", "ghijkl", "s3cr", "0mnop", basic.rstrip("=")):
        assert trace not in text


def test_each_secret_arrives_whole_and_none_is_stored_logged_or_shown(careless, caplog, tmp_path):
    caplog.set_level(logging.DEBUG)
    careless.run()
    arrival = careless.server.arrivals[0]
    address = urlsplit(arrival.path)
    assert address.path == f"/{SECRETS['IN_PATH']}/age"
    assert dict(parse_qsl(address.query)) == {
        "sig": SECRETS["IN_QUERY"],
        "k": SECRETS["IN_QUERY"],
        "full": "true",
    }
    assert base64.b64decode(arrival.headers["Authorization"].removeprefix("Basic ")) == b"lab:s3cr:t"
    assert careless.counts == {"ok": 6}

    shown = invoke("providers", "--try", careless.spec, careless.photos / "0.png", "--allow-upload").output
    report = careless.study.report(tmp_path / "report.html", file_names=True).read_text()
    stored = careless.study.path.read_bytes().decode("latin-1")
    for text in (shown, stored, caplog.text, report):
        assert_no_secret(text)
    assert "[hidden]" in shown and "[hidden]" in caplog.text
    assert base64.b64encode(arrival.image).decode()[100:150] not in stored.replace("\\", "")


@pytest.mark.parametrize("status", [400, 401, 500, None])
def test_no_secret_is_in_an_error_or_its_traceback(careless, status):
    careless.status = status or 200
    careless.server.fault = lambda image: None if status else "drop"
    with pytest.raises(JobStopped) as stop:
        careless.run()
    assert_no_secret("".join(traceback.format_exception(stop.value)))
    assert_no_secret(careless.study.path.read_bytes().decode("latin-1"))


def test_a_whole_address_may_come_from_a_variable(audit, monkeypatch):
    monkeypatch.setenv("ENDPOINT", f"{audit.server.url}/v1/age?key=short-k3y")
    audit.edit(f"{audit.server.url}/v1/age", "${ENDPOINT}")
    audit.server.reply = lambda request, _: {"result": {"age": 9}, "path": request.path}
    trial = audit.try_one()
    assert trial.request["endpoint"] == audit.server.url.removeprefix("http://")
    assert json.loads(trial.reply)["path"] == "/v1/age?key=[hidden]"


@given(
    st.text(st.characters(min_codepoint=33, max_codepoint=126), min_size=12, max_size=40), st.integers(0, 2)
)
def test_a_key_is_hidden_in_any_usual_spelling(key, lead):
    for spelling in (
        key,
        quote(key, safe=""),
        quote(quote(key, safe="")),
        html.escape(key),
        json.dumps(key)[1:-1],
    ):
        assert spelling not in without_keys(f"\n{spelling}\n", [key])
    assert "[hidden]" in without_keys(base64.b64encode(f"{'x' * lead}{key}:".encode()).decode(), [key])


def test_hiding_a_key_changes_no_number_and_leaves_json_valid():
    body = '{"age": 1234.5, "pin": "is 1234", "account": 87654321, "blur": 0.87654321}'
    clean = json.loads(scrubbed(body, {"1234", "87654321"}))
    assert clean == {"age": 1234.5, "pin": "is [hidden]", "account": "[hidden]", "blur": 0.87654321}


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(audit, serve, status):
    other = serve("vendor")
    audit.server.reply = lambda *_: Response(status, {}, {"Location": f"{other.url}/v2/age?session=abc"})
    with pytest.raises(JobStopped, match=f"{other.url}/v2/age, and nothing was sent there"):
        audit.run()
    assert (audit.sent, other.arrivals) == (1, [])


def test_netrc_cookies_and_proxies_take_no_part_in_a_request_to_this_machine(audit, serve, monkeypatch):
    proxy = serve("vendor")
    (audit.folder / "netrc").write_text("default login someone password other\n")
    monkeypatch.setenv("NETRC", str(audit.folder / "netrc"))
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    audit.server.reply = lambda *_: Response(200, {"result": {"age": 9}}, {"Set-Cookie": "a=b"})
    audit.run()
    assert (audit.counts, proxy.arrivals) == ({"ok": 6}, [])
    assert not any(arrival.headers["Cookie"] for arrival in audit.server.arrivals)


def test_an_endless_reply_is_cut_off_by_its_length_or_its_time(audit):
    audit.server.reply = lambda *_: Response(200, itertools.repeat(b" " * 100_000))
    trial = audit.try_one()
    assert (trial.outcome, audit.sent) == ("failed", 1)
    assert "too long" in trial.reply

    audit.add("timeout = 0.2")
    audit.server.reply = lambda *_: Response(200, (time.sleep(0.01) or b" " for _ in itertools.count()))
    assert audit.try_one().reason.startswith("no answer in 3 tries")


def test_a_private_authority_and_a_client_certificate(audit):
    for name in ("server", "client"):
        subprocess.run(
            f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} "
            f"-addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem".split(),
            cwd=audit.folder,
            check=True,
            capture_output=True,
        )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(audit.folder / "server.pem", audit.folder / "server.key")
    context.load_verify_locations(audit.folder / "client.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    audit.server.secure(context)
    audit.edit("http:", "https:")
    with pytest.raises(JobStopped, match=r"(?s)certificate verify failed.*\[tls\]"):
        audit.try_one()
    audit.edit("[read]", '[tls]\nca = "server.pem"\ncertificate = "client.pem"\nkey = "lost.key"\n[read]')
    with pytest.raises(AuditError, match="unusable file"):
        audit.try_one()
    audit.edit("lost.key", "client.key")
    assert (audit.try_one().estimate, audit.sent) == (AGE, 1)
