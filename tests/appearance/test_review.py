"""What `review` lists: doubtful ages, near-copies and other faces."""

import numpy as np
import pytest
from PIL import Image
from sklearn.linear_model import Ridge

from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.stats.regression import FOLDS, held_out_predictions
from ageaudit.engine.tables.review import age_doubts
from tests.support.lab import counts, jpeg


def test_ridge_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    features, subject = random.normal(size=(200, 12)).astype("<f2"), random.permutation(200) % 40
    outcome, trusted = 3 + features[:, 0] + random.normal(size=200), random.random(200) < 0.9
    found = held_out_predictions(features, outcome, subject, penalty=2.5, train_on=trusted)
    for fold in range(FOLDS):
        held = subject % FOLDS == fold
        ridge = Ridge(alpha=2.5).fit(features[~held & trusted].astype(float), outcome[~held & trusted])
        assert found[held] == pytest.approx(ridge.predict(features[held].astype(float)))


def test_a_face_that_looks_within_its_range_of_ages_is_not_doubted():
    random = np.random.default_rng(0)
    age = random.uniform(5, 40, 300)
    vectors = np.log(age + 5)[:, None] + random.normal(0, 0.05, (300, 4))
    low, high = age.copy(), age.copy()
    low[:2], high[:2] = (0, age[1] + 30), (age[0] + 30, age[1] + 40)
    looks, doubt = age_doubts(vectors, low, high, np.arange(300))
    assert (doubt[0], doubt.argmax()) == (0, 1)
    assert looks == pytest.approx(age, abs=5)


def test_wrong_ages_come_first_whatever_the_providers_say(lab, model):
    ages = {f"{number}.jpg": 3 + number % 15 for number in range(105)}
    for number, (name, age) in enumerate(ages.items()):
        (lab.photos / name).write_bytes(jpeg(number, size=128 + age))  # The stand-in sees the width.
    wrong = {"0.jpg": 17, "14.jpg": 4}
    labels = lab.table("ages.csv", "file,age", *(f"{name},{age}" for name, age in (ages | wrong).items()))
    lab.run(labels=labels)
    assert "--appearance" in lab.command("review", "--kind", "age_doubt").output
    lab.command("run", "--appearance")
    doubts = lab.study.review("age_doubt")
    assert set(doubts["file"][:2]) == set(wrong)
    assert "labelled 17" in doubts.set_index("file").loc["0.jpg", "reason"]

    lab.run(lab.model(), "reference")
    assert lab.study.review("age_doubt").equals(doubts)
    lab.study.correct("0.jpg", age=3, reason="The date was mistyped.")
    lab.study.exclude("14.jpg", reason="Its age is unknown.")
    assert not set(wrong) & set(lab.study.review("age_doubt")["file"][:2])


def test_near_copies_and_other_faces_need_no_model_and_drop_nothing(lab, in_process):
    faces = [Image.fromarray(portrait(9, seed, size=256, tone=seed / 4)) for seed in range(4)]
    faces[0].save(lab.photos / "001A05.JPG")
    faces[0].resize((128, 128), Image.Resampling.LANCZOS).save(lab.photos / "002A09.JPG", quality=80)
    faces[1].save(lab.photos / "003A05.JPG")
    pair = Image.new("RGB", (384, 256))
    pair.paste(faces[2])
    pair.paste(faces[3].resize((128, 128)), (256, 0))
    pair.save(lab.photos / "004A05.JPG")
    lab.run()

    copy, other = lab.rows("review")
    assert [copy[key] for key in ("kind", "file", "other")] == ["near_copy", "001A05.JPG", "002A09.JPG"]
    assert "labelled 5 and 9, under another subject" in copy["reason"]
    assert [other[key] for key in ("kind", "file", "other")] == ["other_face", "004A05.JPG", None]
    assert counts(lab.study.status(), "ingest") == {"ok": 4}
    lab.study.exclude("002A09.JPG", reason="It is a copy.")
    assert lab.study.review("near_copy").empty
