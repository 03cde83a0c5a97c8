"""The real model, on samples. tests/benchmarks/appearance_accuracy.py gives the figures for whole sets."""

import os
import subprocess
import sys

import numpy as np
import pytest

from ageaudit.engine.errors import AuditError
from ageaudit.engine.vision.appearance import attributes, encoder
from ageaudit.engine.vision.appearance.attributes import describe_face, reference_age, why_missing
from ageaudit.engine.vision.appearance.catalogue import ATTRIBUTES
from ageaudit.engine.vision.appearance.prompts import AGE_WORDINGS
from ageaudit.engine.vision.decode import Picture
from tests.vision.appearance.heads import head_in, is_held_out, labels_of


@pytest.fixture(scope="module")
def sample(data, models, model_folder):
    def first_held_out(name, count, wanted):
        """The labels, head and vector of a set's first held-out photos whose labels are wanted."""
        labels = labels_of(data, name)
        chosen = [file for file, row in labels.items() if is_held_out(file) and wanted(row)][:count]
        heads = [(labels[file], head_in(data / file, models)) for file in chosen]
        return [
            (row, head, encoder.embed_head(head.picture, head.box, head.roll, model_folder))
            for row, head in heads
            if head
        ]

    return first_held_out


@pytest.fixture(scope="module")
def with_eyewear(sample):
    return sample("portraits", 20, lambda row: row["eyewear"] == "yes")


@pytest.fixture(scope="module")
def without_eyewear(sample):
    return sample("portraits", 40, lambda row: row["eyewear"] == "no" and row["hair"] not in ("", "bald"))


@pytest.fixture(scope="module")
def plain(model_folder):
    """The whole model, as transformers runs it."""
    from transformers import SiglipModel

    return SiglipModel.from_pretrained(model_folder).eval().requires_grad_(False)


def plain_output(plain, model_folder, heads, texts):
    import torch
    from transformers import PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(model_folder / "tokenizer.json"), pad_token="</s>")
    tokens = tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt").input_ids
    pixels = np.stack([encoder.head_pixels(head.picture, head.box, head.roll) for head in heads])
    batch = torch.tensor((pixels / 255 - 0.5) / 0.5, dtype=torch.float32).permute(0, 3, 1, 2)
    return plain(input_ids=tokens, pixel_values=batch)


def test_vectors_agree_with_the_plain_model(plain, model_folder, with_eyewear):
    _, heads, vectors = zip(*with_eyewear[:6], strict=True)
    texts = ["a photo of a child wearing glasses.", "Food,  around the MOUTH!"]
    expected = plain_output(plain, model_folder, heads, texts)
    ours = np.stack([np.frombuffer(vector, "<f2") for vector in vectors]).astype(float)
    assert np.linalg.norm(ours, axis=1) == pytest.approx(1, abs=1e-3)
    assert (ours * expected.image_embeds.numpy()).sum(axis=1).min() > 0.985
    assert encoder.embed_texts(texts, model_folder) == pytest.approx(expected.text_embeds.numpy(), abs=1e-5)
    assert plain.logit_scale.exp().item() == pytest.approx(attributes.LOGIT_SCALE, rel=1e-5)


def test_the_stored_prompts_agree_with_the_plain_model(plain, model_folder, prompts, with_eyewear):
    texts = [wording.format(17) for wording in AGE_WORDINGS]
    mean = plain_output(plain, model_folder, [with_eyewear[0][1]], texts).text_embeds.numpy().mean(axis=0)
    assert prompts.ages[17] == pytest.approx(mean / np.linalg.norm(mean), abs=1e-5)


def test_in_float32_the_vision_tower_is_exact(plain, model_folder):
    import torch

    from ageaudit.engine.vision.appearance.vision_tower import VisionTower

    rgb = torch.randint(256, (224, 224, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    expected = plain.vision_model(pixel_values=rgb.permute(2, 0, 1)[None] / 127.5 - 1).pooler_output
    assert torch.allclose(VisionTower(model_folder, "cpu", integers=False)(rgb), expected, atol=1e-4)


def test_another_process_with_more_threads_gives_the_same_bytes_in_silence(model_folder, with_eyewear):
    _, head, vector = with_eyewear[5]
    script = (
        "import sys, pathlib\n"
        "from tests.support import loopback\n"
        "loopback.confine()\n"
        "from ageaudit.engine.vision.appearance.encoder import Picture, embed_head\n"
        "picture, folder = Picture(sys.stdin.buffer.read()), pathlib.Path(sys.argv[1])\n"
        f"sys.stdout.buffer.write(embed_head(picture, {head.box}, {head.roll}, folder))\n"
        "assert not loopback.refused"
    )
    other = subprocess.run(
        [sys.executable, "-c", script, model_folder],
        input=head.picture.data,
        capture_output=True,
        env=os.environ | {"OMP_NUM_THREADS": "2"},
    )
    assert (other.returncode, other.stderr, other.stdout) == (0, b"", vector)


def test_a_blank_photo_gives_a_unit_vector(model_folder):
    blank = Picture.from_pixels(np.zeros((50, 50, 3), np.uint8))
    vector = np.frombuffer(encoder.embed_head(blank, (10, 10, 40, 40), 0, model_folder), "<f2")
    assert np.linalg.norm(vector.astype(float)) == pytest.approx(1, abs=1e-3)


def test_eyewear_and_hair_colour_match_the_labels(prompts, with_eyewear, without_eyewear):
    def eyewear_count(faces):
        seen = [describe_face(vector, prompts) for _, _, vector in faces]
        return sum(values["appearance.glasses"] or values["appearance.sunglasses"] for values in seen)

    assert eyewear_count(with_eyewear) >= 18
    assert eyewear_count(without_eyewear) <= 1
    right = [
        describe_face(vector, prompts).get("appearance.hair_colour") == row["hair"]
        for row, _, vector in without_eyewear
    ]
    assert sum(right) >= 30


def test_children_get_their_age_and_no_facial_hair(sample, prompts):
    minors = sample("clap", 60, lambda row: int(row["age"]) < 18)
    errors = [abs(reference_age(vector, prompts) - int(row["age"])) for row, _, vector in minors]
    assert np.mean(errors) <= 2.1
    children = [describe_face(vector, prompts) for row, _, vector in minors if int(row["age"]) < 13]
    flags = ["appearance.beard", "appearance.moustache", "appearance.sideburns"]
    assert len(children) > 30
    assert not any(values[flag] for values in children for flag in flags)


@pytest.mark.parametrize(
    ("photo", "missing"),
    [
        ({}, set()),
        ({"monochrome": True}, {"appearance.hair_colour"}),
        ({"shows_hair": False}, {"appearance.hair_colour", "appearance.bald"}),
    ],
)
def test_every_attribute_has_a_value_or_a_reason(prompts, without_eyewear, photo, missing):
    values = describe_face(without_eyewear[0][2], prompts, **photo)
    assert set(why_missing(values, **photo)) == missing
    assert set(values) == {attribute.name for attribute in ATTRIBUTES} - missing


def test_a_bald_head_has_no_hair_colour(sample, prompts):
    seen = [
        describe_face(face[2], prompts) for face in sample("portraits", 5, lambda row: row["hair"] == "bald")
    ]
    bald = [values for values in seen if values["appearance.bald"]]
    assert len(bald) >= 3
    for values in bald:
        assert "appearance.hair_colour" not in values
        assert why_missing(values) == {"appearance.hair_colour": "the head is bald"}


def test_a_users_description_finds_its_heads(model_folder, prompts, with_eyewear, without_eyewear):
    along = attributes.direction("in spectacles", model_folder)

    def flagged(faces):
        return (attributes.scores([vector for _, _, vector in faces], along) > attributes.DEFAULT_CUT).sum()

    # Eyewear includes sunglasses, which are not spectacles.
    in_glasses = [face for face in with_eyewear if describe_face(face[2], prompts)["appearance.glasses"]]
    assert flagged(in_glasses) > len(in_glasses) / 2
    assert flagged(without_eyewear) <= 1


@pytest.mark.parametrize("description", ["", " ?! "])
def test_a_description_without_words_is_refused(description, tmp_path):
    with pytest.raises(AuditError, match="holds no words"):
        attributes.direction(description, tmp_path)
