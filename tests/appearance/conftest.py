"""A stand-in for the image-text model, so that all that is built on it is tested without PyTorch."""

import zlib
from dataclasses import dataclass, field

import numpy as np
import pytest

from ageaudit.engine.vision.appearance import encoder, files, prompt_store
from ageaudit.engine.vision.appearance.prompts import unit

SIZE = 16


def noise(content):
    return np.random.default_rng(zlib.crc32(content)).normal(size=SIZE)


@dataclass
class StandIn:
    """Every pixel of a head changes its vector. The first value also shows how wide the photo is."""

    vectors: list[bytes] = field(default_factory=list)

    def embed_head(self, picture, box, roll, model_folder):
        vector = noise(encoder.head_pixels(picture, box, roll).tobytes()) / 4
        vector[0] = (picture.size[0] - 128) / 10
        self.vectors.append(vector.astype("<f2").tobytes())
        return self.vectors[-1]

    def embed_texts(self, texts, model_folder):
        return unit(np.stack([noise(text.encode()) for text in texts]))


@pytest.fixture
def model(lab, in_process, monkeypatch):
    stand_in = StandIn()
    (lab.models / files.NAME).mkdir()
    monkeypatch.setenv("AGEAUDIT_MODELS", str(lab.models))
    monkeypatch.setattr(files, "PARTS", ())
    monkeypatch.setattr(files, "is_installed", lambda: True)
    monkeypatch.setattr(encoder, "variant", lambda: "stand-in")
    monkeypatch.setattr(encoder, "embed_head", stand_in.embed_head)
    for module in encoder, prompt_store:
        monkeypatch.setattr(module, "embed_texts", stand_in.embed_texts)
    return stand_in


@pytest.fixture
def seen(lab, model):
    """A study of 24 photos, with their appearance and the estimates of two providers."""
    lab.draw(24)
    done = lab.command(
        "run", lab.photos, "--appearance", "--provider", lab.model(), "--provider", "reference"
    )
    assert done.exit_code == 0, done.stderr
    return lab
