import bz2
import hashlib
import pickle
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from ageaudit.engine.errors import AuditError
from ageaudit.engine.vision import models as module
from ageaudit.engine.vision.models import LANDMARKS, YUNET, Setup, add, fetch, find_setup, locate

CONTENT = b"weights" * 100
MODEL = replace(YUNET, sha256=hashlib.sha256(CONTENT).hexdigest(), url="")
ARCHIVE_SHA256 = hashlib.sha256(bz2.compress(CONTENT)).hexdigest()


def served(site, name):
    return replace(MODEL, url=f"{site}/{name}", archive_sha256=ARCHIVE_SHA256 if ".bz2" in name else None)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(module.platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(module, "SYSTEM_FOLDER", tmp_path / "system")
    monkeypatch.setattr(module, "MODEL_FILES", (MODEL,))
    return tmp_path / "cache" / "models"


@pytest.fixture
def site(tmp_path):
    folder = tmp_path / "site"
    folder.mkdir()
    packed = bz2.compress(CONTENT)
    for name, content in {
        "good": CONTENT,
        "good.bz2": packed,
        "wrong": b"<html>",
        "cut.bz2": packed[:20],
    }.items():
        (folder / name).write_bytes(content)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_with_no_files():
    setup = find_setup(None)
    assert pickle.loads(pickle.dumps(setup)) == Setup(None, None)
    assert (setup.detector, setup.landmark_model) == ("hog", "mean")


def test_with_both_files(best):
    assert (best.detector, best.landmark_model) == (
        f"yunet:{YUNET.sha256}",
        f"dlib68:{LANDMARKS.sha256}",
    )


def test_add_recognises_a_file_by_its_contents(tmp_path, cache):
    download = tmp_path / "download (1)"
    download.write_bytes(CONTENT)
    assert add(download, None) == cache / MODEL.name == locate(MODEL, None)
    assert add(cache / MODEL.name, None).read_bytes() == CONTENT
    assert locate(MODEL, tmp_path) is None, "a named folder is the only place looked in"
    with pytest.raises(AuditError, match="Cannot write"):
        add(download, download / "models")
    download.write_bytes(b"other")
    with pytest.raises(AuditError, match="not one of the model files"):
        add(download, None)
    with pytest.raises(AuditError, match="Cannot read"):
        add(tmp_path / "absent", None)


def test_a_changed_file_is_refused(tmp_path):
    (tmp_path / YUNET.name).write_bytes(b"changed")
    with pytest.raises(AuditError, match="SHA-256"):
        find_setup(tmp_path)


@pytest.mark.parametrize("name", ["good", "good.bz2"])
def test_fetch_replaces_a_bad_copy_and_keeps_a_good_one(site, tmp_path, name):
    (tmp_path / MODEL.name).write_bytes(b"changed")
    assert fetch(served(site, name), tmp_path).read_bytes() == CONTENT
    assert fetch(replace(MODEL, url=f"{site}/absent"), tmp_path) == locate(MODEL, tmp_path)


@pytest.mark.parametrize(("name", "cause"), [("absent", "404"), ("wrong", "SHA-256"), ("cut.bz2", "SHA-256")])
def test_a_failed_fetch_is_one_line_and_leaves_nothing(site, cache, name, cause):
    with pytest.raises(AuditError, match=cause) as caught:
        fetch(served(site, name), None)
    assert "\n" not in str(caught.value)
    assert not cache.exists()
