"""`hf:` with tiny models that are fitted here, in a folder and on a loopback hub."""

import json
import os
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from ageaudit.engine.errors import AuditError
from ageaudit.engine.steps import registry
from ageaudit.engine.steps.providers.hub.provider import crop
from ageaudit.engine.steps.step import DETECT, Input, Result
from ageaudit.engine.vision.decode import Picture
from tests.providers.hub_models import AGE_OF_TONE, edit_config, face_of_tone, save_model, serving_hub
from tests.support.lab import Lab, counts

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

BOX = (30, 33, 98, 101)


@pytest.fixture
def folder(tmp_path):
    return save_model(tmp_path / "bands")


def draw(lab, count):
    """Faces that the models have not seen, each named after the age that its tone stands for."""
    for number in range(count):
        tone, age = list(AGE_OF_TONE.items())[number % 3]
        Image.fromarray(face_of_tone(tone, 100 + number)).save(lab.photos / f"{number:03}A{age:02.0f}.JPG")


def ask(spec, *faces):
    inputs = [Input(Picture.from_pixels(face), results={DETECT: Result("ok", box=BOX)}) for face in faces]
    return registry.parse(spec).made_ready().run(inputs)


def test_a_classifier_is_audited_and_its_files_are_its_version(lab, folder, in_process):
    draw(lab, 9)
    Image.new("RGB", (90, 90), "teal").save(lab.photos / "050A05.JPG")
    assert counts(lab.run(f"hf:{folder}"), "bands") == {"ok": 9, "no_face": 1}
    assert "5 classes of age, from 0-2 to 70+" in lab.notes.text
    cases = lab.study.cases("bands").dropna(subset="estimate")
    assert cases[["estimate_low", "estimate_high"]].to_numpy().tolist() == [[3, 9], [10, 19], [20, 29]] * 3
    assert cases["absolute"].max() < 1

    assert "bands@1" not in set(lab.run(f"hf:{folder},margin=0.25")["stage"])
    edit_config(folder, layer_norm_eps=1e-9)
    assert "config.json changed" in lab.command("check").stdout
    assert "bands@1" in set(lab.run()["stage"])
    assert "bands@2" in set(lab.run(f"hf:{folder},margin=0.5")["stage"])


def test_the_answer_is_the_librarys_own_for_the_crop(folder):
    face = face_of_tone(0.25, 7)
    [result] = ask(f"hf:{folder}", face)
    pipeline = transformers.pipeline("image-classification", str(folder), device="cpu")
    best = pipeline(Image.fromarray(face[16:118, 13:115]))[0]
    assert f"{result.low:g}-{result.high:g}" == best["label"]
    assert result.attributes["confidence"] == pytest.approx(best["score"], abs=1e-5)


def test_a_regression_gives_years(tmp_path):
    folder = save_model(tmp_path / "years", ["LABEL_0"])
    results = ask(f"hf:{folder}", *(face_of_tone(tone, 200) for tone in AGE_OF_TONE))
    assert [result.estimate for result in results] == pytest.approx(list(AGE_OF_TONE.values()), abs=2.5)
    assert {result.low for result in results} == {None}


def test_weights_in_parts_give_the_same_answer(folder, tmp_path):
    parts = tmp_path / "parts"
    transformers.ViTForImageClassification.from_pretrained(folder).save_pretrained(
        parts, max_shard_size="20KB"
    )
    shutil.copy(folder / "preprocessor_config.json", parts)
    assert len(list(parts.glob("*.safetensors"))) > 1
    [split], [whole] = (ask(f"hf:{one}", face_of_tone(0.3, 1)) for one in (parts, folder))
    assert split.estimate == pytest.approx(whole.estimate)


def test_an_answer_does_not_depend_on_the_rest_of_its_batch(folder):
    faces = [face_of_tone(seed / 7, seed) for seed in range(7)]
    together = ask(f"hf:{folder},batch=4", *faces)
    assert together == [ask(f"hf:{folder},batch=4", face)[0] for face in faces]
    assert len({result.estimate for result in together}) == 7


def test_its_own_process_gives_the_pools_answers_and_can_be_stressed(tmp_path, folder):
    pooled, own = Lab(tmp_path / "pooled"), Lab(tmp_path / "own")
    for lab in (pooled, own):
        draw(lab, 10)
    pooled.run(f"hf:{folder}")
    own.run(f"hf:{folder},gpu,batch=4", workers=2)
    pd.testing.assert_frame_equal(own.study.photos(), pooled.study.photos(), atol=1e-3)
    assert own.study.response_times()["n"].item() == 10
    if not torch.accelerator.is_available():
        assert "PyTorch finds no GPU" in own.notes.text
    curves = own.study.stress(factors="blur", sample=3, options=own.options)
    assert set(curves["n"]) == {3}


def test_the_crop_is_a_square_cut_to_the_photo_and_stays_small():
    pixels = np.random.default_rng(0).integers(0, 255, (100, 200, 3), np.uint8)
    picture = Picture.from_pixels(pixels)
    assert np.array_equal(crop(picture, (80, 35, 120, 65), 0.25), pixels[20:80, 70:130])
    assert np.array_equal(crop(picture, (0, 0, 40, 40), 0.25), pixels[:50, :50])
    assert np.array_equal(crop(picture, (80, 30, 120, 70), 10), pixels)
    large = Picture.from_pixels(np.zeros((4096, 4096, 3), np.uint8))
    assert crop(large, (0, 0, 4095, 4095), 0.25).shape == (1024, 1024, 3)


class Trap:
    """Leaves a file behind if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_no_pickle_and_no_code_of_the_models_is_ever_run(folder, tmp_path):
    expected = ask(f"hf:{folder}", face_of_tone(0, 1))
    sprung = tmp_path / "sprung"
    tricky = shutil.copytree(folder, tmp_path / "tricky")
    for name in ("pytorch_model.bin", "adapter_model.bin"):
        (tricky / name).write_bytes(pickle.dumps(Trap(sprung)))
    (tricky / "custom.py").write_text(f"import os\nos.mkdir({str(sprung)!r})")
    edit_config(tricky, transformers_weights="adapter_model.bin", attn_implementation="lab/kernel")
    assert ask(f"hf:{tricky}", face_of_tone(0, 1)) == expected

    (tricky / "model.safetensors").unlink()
    with pytest.raises(AuditError, match=r"no model\.safetensors"):
        ask(f"hf:{tricky}")
    edit_config(tricky, auto_map={"AutoModelForImageClassification": "custom.Model"})
    with pytest.raises(AuditError, match="code of its own"):
        ask(f"hf:{tricky}")
    assert not sprung.exists()


def without_head(folder):
    transformers.ViTModel.from_pretrained(folder).save_pretrained(folder)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (without_head, "no weights for `classifier.bias`"),
        (lambda folder: edit_config(folder, model_type="bert"), "no image classifier of the type `bert`"),
        (lambda folder: edit_config(folder, id2label={0: "0-9", 1: "10-19", 2: "20+"}), "cannot be loaded"),
        (lambda folder: (folder / "model.safetensors").write_text("cut off"), "cannot be loaded"),
        (lambda folder: (folder / "config.json").write_text("{"), "is not JSON"),
        (lambda folder: (folder / "config.json").unlink(), "no readable config.json"),
        (lambda folder: (folder / "preprocessor_config.json").unlink(), "no preprocessor_config.json"),
    ],
)
def test_a_damaged_model_is_refused_and_not_stored(lab, folder, in_process, damage, message):
    draw(lab, 1)
    lab.run()
    damage(folder)
    with pytest.raises(AuditError, match=message):
        lab.run(f"hf:{folder}")
    assert lab.study.specs() == {}


def test_specs(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    (folder.parent / "a,b@c").mkdir()
    for given, name, spec in [
        ("hf:bands/", "bands", f"hf:{folder}"),
        ("v2=hf:./bands, gpu, batch=8", "v2", f"hf:{folder},batch=8,gpu"),
        ("hf:a,b@c,margin=0", "a,b@c", f"hf:{folder.parent}/a,b@c,margin=0.0"),
        ("hf:lab/vit-age@refs/pr/2", "vit-age", "hf:lab/vit-age@refs/pr/2"),
    ]:
        provider = registry.parse(given)
        assert (provider.name, provider.spec) == (name, spec)
    for given, message in {
        "hf:": "no provider",
        "hf:band": "no folder",
        "hf:bands/old": "no folder",
        "hf:https://hub.example/lab/model": "no folder",
        "hf:lab/model,cuda": "no setting `cuda`",
        "hf:lab/model,batch=0": "whole number",
        "hf:lab/model,margin=-1": "margin cannot be",
        "hf:lab/model,gpu=no": "takes no value",
    }.items():
        with pytest.raises(AuditError, match=message):
            registry.parse(given)


def test_a_hub_name_is_fetched_once_and_its_commit_is_recorded(lab, folder):
    draw(lab, 3)
    (folder / "pytorch_model.bin").write_bytes(b"a pickle")

    with serving_hub() as hub:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(lab.home / "hub"),
        }

        def run(spec, **more):
            arguments = (lab.photos, "--provider", spec, "--workers", 1, "--format", "json")
            process = lab.start(*arguments, env=environment | more)
            output, errors = process.communicate()
            return pd.DataFrame(json.loads(output)) if process.returncode == 0 else " ".join(errors.split())

        def revisions():
            return {one.name: one.fingerprint["revision"] for one in lab.study.provenance().providers}

        first = hub.push(folder)
        assert "no such model" in run("hf:lab/other")
        assert "no revision `v9`" in run("hf:lab/age-model@v9")
        assert not lab.db.exists()
        assert counts(run("hf:lab/age-model"), "age-model") == {"ok": 3}
        assert revisions() == {"age-model": f"lab/age-model@{first}"}
        assert sorted(hub.downloads) == ["config.json", "model.safetensors", "preprocessor_config.json"]

        edit_config(folder, layer_norm_eps=1e-9)
        second = hub.push(folder)
        run("age-model")
        assert revisions() == {
            "age-model@1": f"lab/age-model@{first}",
            "age-model": f"lab/age-model@{second}",
        }

        (folder / "model.safetensors").write_bytes(b"large weights")
        edit_config(folder, id2label={0: "cat", 1: "dog"})
        hub.push(folder, "pets")
        assert "not ages: `cat`, `dog`" in run("hf:lab/age-model@pets")
        assert hub.downloads.count("model.safetensors") == 1

        assert all("lab/" in path for path in hub.paths)
        hub.paths.clear()
        lab.command("check")
        assert counts(run(f"old=hf:lab/age-model@{first}", HF_HUB_OFFLINE="1"), "old") == {"ok": 3}
        assert hub.paths == []
