"""Photos a second through `ageaudit run`, beside a plain SDK loop, against a server with a rate limit.

Run as `python -m tests.benchmarks.cloud`. The server times both, from the first request to the last answer.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import boto3
from azure.ai.vision.face import FaceClient
from azure.core.credentials import AzureKeyCredential

from ageaudit.engine.study import Study
from tests.support import loopback
from tests.support.servers import SERVERS, Vendor, age_for
from tests.support.servers.photos import face, labelled_folder

LATENCY, LIMIT = 0.3, 50
PHOTOS, PHOTOS_IN_A_LOOP = 1500, 20
VENDOR_PHOTOS, VENDOR_LIMIT = 1000, 25


def plain_loop(name, folder):
    images = [(folder / f"{number}.png").read_bytes() for number in range(PHOTOS_IN_A_LOOP)]
    if name == "aws":
        client = boto3.client("rekognition")
        for image in images:
            client.detect_faces(Image={"Bytes": image}, Attributes=["ALL"])
        return
    key = AzureKeyCredential(os.environ["AZURE_FACE_KEY"])
    client = FaceClient(os.environ["AZURE_FACE_ENDPOINT"].rstrip("/"), key, api_version="v1.2")
    models = {"detection_model": "detection_01", "recognition_model": "recognition_01"}
    for image in images:
        client.detect(image, return_face_id=False, return_face_attributes=["age"], **models)


def command(name, folder, rate, study=None):
    program = Path(sys.executable).with_name("ageaudit")
    arguments = f"run photos --labels labels.csv --provider {name} --allow-upload --rate {rate}".split()
    subprocess.run(
        [program, *arguments, "--db", f"{study or name}{rate}.db"],
        cwd=folder.parent,
        check=True,
        capture_output=True,
    )


def report(label, name, client, *arguments):
    with SERVERS[name](latency=LATENCY, limit=LIMIT) as server:
        os.environ.update(server.environment)
        client(name, *arguments)
    answered = server.answered
    rate = len(answered) / (max(each.finished for each in answered) - server.arrivals[0].time)
    throttled = len(server.arrivals) - len(answered)
    print(f"{name:7}{label:22}{len(answered):7}{rate:10.1f}{rate / LIMIT:10.0%}{throttled:11}", flush=True)


def report_vendor(send, folder):
    """A fifth of requests fail and still count against the limit, so the share is of requests admitted."""
    with Vendor(send=send, latency=LATENCY, limit=VENDOR_LIMIT, fault_share=0.2) as server:
        os.environ.update(server.environment)
        command(server.spec(folder.parent, name=send), folder, VENDOR_LIMIT, study=send)
    study = Study.open(folder.parent / f"{send}{VENDOR_LIMIT}.db")
    estimates = study.photos().set_index("file")[f"{send}.estimate"]
    right = sum(estimates[f"{number}.png"] == age_for(face(number)) for number in range(VENDOR_PHOTOS))
    seconds = max(each.finished for each in server.arrivals) - server.arrivals[0].time
    admitted = sum(not each.over_limit for each in server.arrivals) / seconds
    print(
        f"{'api':7}{send:22}{right:7}{right / seconds:10.1f}{admitted:10.1f}{admitted / VENDOR_LIMIT:10.0%}",
        flush=True,
    )


def main():
    loopback.confine()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "photos"
        labelled_folder(folder, PHOTOS)
        print(f"{'':29}{'photos':>7}{'a second':>10}{'of limit':>10}{'throttled':>11}")
        for name in SERVERS:
            report("plain SDK loop", name, plain_loop, folder)
            for rate in (LIMIT, 4 * LIMIT):
                report(f"ageaudit --rate {rate}", name, command, folder, rate)
    measure_vendor()


def measure_vendor():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "photos"
        labelled_folder(folder, VENDOR_PHOTOS)
        print(f"\n{'a fifth failing':29}{'right':>7}{'a second':>10}{'requests':>10}{'of limit':>10}")
        for send in ("json", "multipart", "raw"):
            report_vendor(send, folder)


if __name__ == "__main__":
    main()
