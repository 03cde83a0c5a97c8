"""Whole jobs, through the installed command: exit codes, signals, and what is left on disk."""

import os
import signal
import subprocess
import time
from collections import Counter

import pytest

from tests.support.servers.photos import labelled_folder


@pytest.fixture
def start(program, tmp_path):
    def command(*arguments):
        return subprocess.Popen(
            [program, *arguments],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    return command


def run(*providers):
    chosen = [word for name in providers for word in ("--provider", name)]
    return ["run", "photos", "--labels", "labels.csv", "--workers", "1", *chosen]


def finish(process):
    output = process.communicate(timeout=120)[0]
    return process.returncode, " ".join(output.split())


def wait_for(server, requests, process):
    while len(server.arrivals) < requests:
        assert process.poll() is None, finish(process)
        time.sleep(0.01)


def test_ctrl_c_repeats_no_request_and_kill_9_only_the_last_second(serve, start, tmp_path):
    server = serve("aws", latency=0.3)
    labelled_folder(tmp_path / "photos", 150)
    command = [*run("aws"), "--allow-upload", "--rate", "40"]

    process = start(*command)
    wait_for(server, 20, process)
    os.killpg(process.pid, signal.SIGINT)
    interrupted = time.monotonic()
    assert finish(process)[0] == 130
    first = server.arrivals[:]
    assert any(arrival.finished > interrupted for arrival in first)

    process = start(*command)
    wait_for(server, len(first) + 90, process)
    os.killpg(process.pid, signal.SIGKILL)
    killed = time.monotonic()
    finish(process)
    second = server.arrivals[len(first) :]

    assert finish(start(*command))[0] == 0
    times_sent = Counter(arrival.image for arrival in server.arrivals)
    assert len(times_sent) == 150
    assert {times_sent[arrival.image] for arrival in first} == {1}
    assert {times_sent[arrival.image] for arrival in second if arrival.finished < killed - 1} == {1}
    assert max(times_sent.values()) == 2


def test_consent_keys_and_the_cap_each_stop_the_command_and_no_key_is_left_anywhere(
    serve, start, tmp_path, monkeypatch
):
    aws, azure = serve("aws"), serve("azure", latency=0.05)
    labelled_folder(tmp_path / "photos", 12)
    outputs = []

    def expect(code, words, *arguments):
        status, output = finish(start(*arguments))
        assert status == code, output
        assert words in output
        outputs.append(output)

    expect(2, "12 photos would be sent to Azure Face", *run("aws", "azure"))
    assert not aws.arrivals + azure.arrivals

    with monkeypatch.context() as patch:
        patch.setenv("AZURE_FACE_KEY", "a-mistyped-azure-key")
        expect(3, "AZURE_FACE_KEY", *run("azure"), "--allow-upload")
    assert len(azure.arrivals) == 1

    for server in (aws, azure):
        server.script.extend([None, "bad_image", "cut", "server_error"])
    both = [*run("aws", "azure"), "--allow-upload", "--rate", "100"]
    expect(3, "cap of 20 calls", *both, "--max-calls", "20")
    assert len(aws.arrivals + azure.arrivals) == 1 + 20

    expect(0, "aws", *both)
    assert len(aws.answered) == len(azure.answered) == 11
    expect(0, "", "report", "report.html")

    left = "".join(outputs).encode() + b"".join(f.read_bytes() for f in tmp_path.iterdir() if f.is_file())
    assert b"[hidden]" in (tmp_path / "study.db").read_bytes()
    assert b"Incomplete download" not in left
    assert not [key for key in (*aws.KEYS, *azure.KEYS, "a-mistyped-azure-key") if key.encode() in left]
