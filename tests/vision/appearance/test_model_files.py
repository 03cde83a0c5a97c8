"""Storing the model and its prompts, with a few bytes standing in for its 800 MB."""

import hashlib
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from ageaudit.engine.errors import AuditError
from ageaudit.engine.vision.appearance import files, prompt_store
from ageaudit.engine.vision.appearance.pinned import NAME, REVISION, Part
from ageaudit.engine.vision.appearance.prompts import TEXTS
from tests.support.lab import invoke

CONTENTS = {"config.json": b"{}", "model.safetensors": b"weights"}


@pytest.fixture
def embeddings(monkeypatch, tmp_path):
    """Replaces the model by a small one, and lists each time that the prompts are embedded."""
    parts = [Part(name, len(data), hashlib.sha256(data).hexdigest()) for name, data in CONTENTS.items()]
    calls = []

    def embed_texts(texts, model_folder):
        calls.append(model_folder)
        return np.random.default_rng(0).normal(size=(len(texts), 8))

    monkeypatch.setattr(files, "PARTS", parts)
    monkeypatch.setattr(files, "is_installed", lambda: True)
    monkeypatch.setattr(prompt_store, "embed_texts", embed_texts)
    for module in files, prompt_store:
        monkeypatch.setattr(module, "user_cache", lambda: tmp_path / "cache")
    return calls


@pytest.fixture
def source(tmp_path, embeddings):
    folder = tmp_path / "source"
    folder.mkdir()
    for name, data in CONTENTS.items():
        (folder / name).write_bytes(data)
    return folder


def test_an_added_model_is_found_with_its_prompts(source, tmp_path, embeddings):
    assert files.locate(None) is None
    added = files.add(source, None)
    assert added == files.locate(None) == tmp_path / "cache" / NAME
    assert files.locate(tmp_path / "elsewhere") is None
    assert len(np.load(added / prompt_store.FILE_NAME)) == len(TEXTS)
    prompt_store.load_prompts.cache_clear()
    prompt_store.load_prompts(added)
    assert embeddings == [added]


def test_a_wrong_file_leaves_nothing_behind(source, tmp_path):
    (source / "model.safetensors").write_bytes(b"WEIGHTS")
    with pytest.raises(AuditError, match=r"model\.safetensors is not the expected file"):
        files.add(source, tmp_path / "models")
    assert list((tmp_path / "models").iterdir()) == []


def test_a_folder_without_the_model_is_refused(embeddings, tmp_path):
    with pytest.raises(AuditError, match=r"holds no readable config\.json"):
        files.add(tmp_path, None)
    with pytest.raises(AuditError, match="The appearance model is not in"):
        files.require(tmp_path)


def test_a_damaged_model_is_noticed_and_replaced(source):
    weights = files.add(source, None) / "model.safetensors"
    weights.write_bytes(b"wei")
    with pytest.raises(AuditError, match="wrong size"):
        files.locate(None)
    files.add(source, None)
    assert weights.read_bytes() == b"weights"


def test_fetch_is_pinned_and_whole_or_not_at_all(embeddings, tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub", reason="the `appearance` extra is not installed")
    served, revisions = {"config.json": b"{}"}, []

    def download(repository, name, *, revision, local_dir, token):
        revisions.append(revision)
        if name not in served:
            raise ConnectionError
        (local_dir / name).write_bytes(served[name])

    monkeypatch.setattr(hub, "hf_hub_download", download)
    with pytest.raises(AuditError, match=r"Could not download model\.safetensors \(ConnectionError\)"):
        files.fetch(None)
    assert list((tmp_path / "cache").iterdir()) == []
    served.update(CONTENTS)
    assert files.fetch(None) == files.fetch(None) == files.locate(None)
    assert revisions == [REVISION] * 4


def test_prompts_go_to_the_users_cache_if_the_models_folder_cannot_be_written(embeddings, tmp_path):
    # Permissions do not stop root, but nobody can write inside a file.
    unwritable = tmp_path / "file"
    unwritable.touch()
    first = prompt_store.load_prompts(unwritable)
    prompt_store.load_prompts.cache_clear()
    assert np.array_equal(prompt_store.load_prompts(unwritable).ages, first.ages)
    assert embeddings == [unwritable]
    assert (tmp_path / "cache" / prompt_store.FILE_NAME).is_file()


def test_prompts_that_are_cut_short_are_embedded_again(embeddings, tmp_path):
    (tmp_path / prompt_store.FILE_NAME).write_bytes(b"\x93NUMPY")
    prompt_store.load_prompts(tmp_path)
    assert len(np.load(tmp_path / prompt_store.FILE_NAME)) == len(TEXTS)


def test_importing_the_package_does_not_import_the_extra():
    script = (
        "import sys\n"
        "from ageaudit.engine.vision.appearance import attributes, encoder, files, prompt_store\n"
        "files.is_installed()\n"
        "print({'torch', 'transformers', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("inside", [False, True])
def test_the_command_adds_the_models_folder_or_the_one_around_it(source, tmp_path, inside):
    if inside:
        (tmp_path / "stick").mkdir()
        source = source.rename(tmp_path / "stick" / NAME).parent
    assert invoke("models", "add", source, "--models", tmp_path / "models").exit_code == 0
    listed = json.loads(invoke("models", "--models", tmp_path / "models", "--format", "json").stdout)
    assert {row["model"]: row["path"] for row in listed}[NAME] == str(tmp_path / "models" / NAME)


def test_the_command_fetches_into_the_named_folder(source, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_download", lambda to: shutil.copytree(source, to, dirs_exist_ok=True))
    done = invoke("models", "fetch", "appearance", "--models", tmp_path / "models")
    assert (done.exit_code, "Apache-2.0" in done.output) == (0, True)
    assert (tmp_path / "models" / NAME / "model.safetensors").read_bytes() == b"weights"
    assert not (tmp_path / "cache").exists()


def test_the_command_says_what_can_be_fetched():
    done = invoke("models", "fetch", "apperance")
    assert (done.exit_code, "`fetch appearance`" in done.stderr) == (2, True)
