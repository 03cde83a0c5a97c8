"""Tiny image models that the tests fit and save, and a hub on loopback that serves them."""

import hashlib
import json
import threading
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from PIL import Image

from ageaudit.engine.demo.drawing import portrait

SIDE = 32
BANDS = ("20-29", "0-2", "more than 70", "3-9", "10-19")
"""Out of order, as on the hub, where labels are often sorted as text."""
BAND_OF_TONE = {0.0: "3-9", 0.5: "10-19", 1.0: "20-29"}
AGE_OF_TONE = {0.0: 6.0, 0.5: 15.0, 1.0: 24.0}


def face_of_tone(tone, seed, size=128):
    """The models tell age by skin tone, which is quickly learnt and lets a test know the right answer."""
    return portrait(10, seed, size=size, tone=tone)


def save_model(folder, labels=BANDS):
    """Fit a classifier of these bands or, given one label, a regression."""
    for part in _fitted(tuple(labels)):
        part.save_pretrained(folder)
    return folder


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@cache
def _fitted(labels):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.ViTConfig(image_size=SIDE, patch_size=8, id2label=dict(enumerate(labels)), **sizes)
    network = transformers.ViTForImageClassification(config)
    processor = transformers.ViTImageProcessorPil(size={"height": SIDE, "width": SIDE})

    tones = [tone for tone in BAND_OF_TONE for _ in range(16)]
    insets = np.random.default_rng(0).integers(1, 24, len(tones))
    faces = [
        Image.fromarray(face_of_tone(tone, seed)[inset:-inset, inset:-inset])
        for seed, (tone, inset) in enumerate(zip(tones, insets, strict=True))
    ]
    pixels = processor(images=faces, return_tensors="pt")["pixel_values"]
    if len(labels) == 1:
        truth = torch.tensor([AGE_OF_TONE[tone] for tone in tones])
    else:
        truth = torch.tensor([labels.index(_band_of(tone, labels)) for tone in tones])
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(150):
        optimiser.zero_grad()
        network(pixel_values=pixels, labels=truth).loss.backward()
        optimiser.step()
    return network, processor


def _band_of(tone, labels):
    return BAND_OF_TONE[tone] if BAND_OF_TONE[tone] in labels else labels[-1]


class Hub(ThreadingHTTPServer):
    """Serves folders as the commits of one repository."""

    REPOSITORY = "lab/age-model"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.commits, self.branches, self.downloads, self.paths = {}, {}, [], []

    def push(self, folder, branch="main"):
        commit = f"{len(self.commits) + 1:x}" * 40
        self.commits[commit] = {path.name: path.read_bytes() for path in folder.iterdir()}
        self.branches[branch] = commit
        return commit


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.paths.append(path)
        _, known, rest = path.partition(f"/{hub.REPOSITORY}")
        if not known or rest[:1] not in ("", "/"):
            return self._send(404, b"", {"X-Error-Code": "RepoNotFound"})
        _, action, revision, *name = (rest or "/revision/main").split("/")
        commit = hub.branches.get(revision, revision)
        if commit not in hub.commits:
            return self._send(404, b"", {"X-Error-Code": "RevisionNotFound"})
        files = hub.commits[commit]
        if action == "resolve":
            if self.command == "GET":
                hub.downloads.append(name[0])
            return self._send(200, files[name[0]], {"ETag": _oid(files[name[0]]), "X-Repo-Commit": commit})
        tree = [
            {"type": "file", "path": one, "size": len(data), "oid": _oid(data)} for one, data in files.items()
        ]
        reply = tree if action == "tree" else {"id": hub.REPOSITORY, "sha": commit}
        return self._send(200, json.dumps(reply).encode(), {})

    do_HEAD = do_GET

    def _send(self, status, body, headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _oid(data):
    return hashlib.sha1(data).hexdigest()


@contextmanager
def serving_hub():
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        yield hub
        hub.shutdown()
