"""An exclusion may stand for withdrawn consent, so it covers every version and copy until it is undone."""

import io
import itertools

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.near_copies import look_alike
from ageaudit.engine.vision.perceptual_hash import perceptual_hash
from tests.support.lab import counts

pytestmark = pytest.mark.usefixtures("in_process")


def photo(seed, change=lambda image: image):
    pixels = np.random.default_rng(seed).integers(0, 255, (20, 20, 3), dtype=np.uint8)
    file = io.BytesIO()
    change(Image.fromarray(pixels).resize((200, 200))).save(file, "JPEG", quality=85)
    return file.getvalue()


def cropped(image):
    return image.crop((60, 30, 150, 190))


def retouched(image):
    return ImageEnhance.Brightness(image.reduce(2)).enhance(0.8)


@pytest.fixture
def lab(lab):
    for number in (1, 2):
        (lab.photos / f"00{number}A05.JPG").write_bytes(photo(number))
    lab.run(lab.model())
    lab.study.exclude("001A05.JPG", reason="consent withdrawn")
    return lab


def excluded_after_run(lab, **files):
    for name, data in files.items():
        path = lab.photos / f"{name[1:]}A05.JPG"
        path.write_bytes(data) if data else path.unlink()
    lab.run(keep_answers=True)
    return [name[:3] for name in lab.study.photos().query("outcome == 'excluded' and sha256.notna()")["file"]]


def test_edited_and_later_renamed(lab):
    assert excluded_after_run(lab, p001=photo(1, cropped)) == ["001"]
    assert excluded_after_run(lab, p001=None, p009=photo(1, cropped)) == ["009"]
    assert lab.calls == 2
    assert lab.study.exclusions()["file"].tolist() == ["009A05.JPG"]


def test_edited_beside_a_backup(lab):
    assert excluded_after_run(lab, p001=photo(1, cropped), p008=photo(1)) == ["001", "008"]
    assert lab.calls == 2


def test_edited_and_renamed_between_two_runs(lab):
    assert "009" in excluded_after_run(lab, p001=None, p009=photo(1, retouched))
    assert lab.calls == 2


def test_a_version_from_before_the_exclusion_is_covered_when_it_comes_back(lab):
    excluded_after_run(lab, p002=photo(2, cropped))
    lab.study.exclude("002A05.JPG", reason="consent withdrawn")
    assert excluded_after_run(lab, p007=photo(2)) == ["001", "002", "007"]


def test_another_photo_may_take_the_name_that_a_renamed_one_left(lab):
    excluded_after_run(lab, p001=None, p009=photo(1))
    assert excluded_after_run(lab, p001=photo(3)) == ["009"]


def test_undoing_frees_every_version_and_lets_them_be_excluded_apart(lab):
    excluded_after_run(lab, p001=photo(3), p008=photo(1))
    lab.study.undo_exclusion("001A05.JPG")
    assert counts(lab.run(), "guess") == {"ok": 3}
    lab.study.exclude("008A05.JPG", reason="consent withdrawn")
    assert excluded_after_run(lab) == ["008"]


def test_it_outlasts_the_withdrawal_of_its_folder(lab):
    lab.study.withdraw(lab.photos)
    assert excluded_after_run(lab, p001=None, p009=photo(1)) == ["009"]


def test_photos_that_were_deleted_on_purpose_can_be_excluded_together(lab):
    excluded_after_run(lab, p002=None, p003=photo(3))
    assert lab.study.check().query("not passed")["check"].tolist() == ["lost_photos"]
    assert "Excluded 1 photo" in lab.command("exclude", "--lost", "--reason", "not in the final set").stderr
    assert lab.study.check()["passed"].all()


def test_real_portraits_from_one_studio_never_look_alike_and_their_copies_do(data):
    files = sorted((data / "london").rglob("*.jpg"))
    hashes = [perceptual_hash(Picture(file.read_bytes())) for file in files]
    assert len(hashes) == 68
    assert not any(look_alike(*pair) for pair in itertools.combinations(hashes, 2))
    for file, original in list(zip(files, hashes, strict=True))[::6]:
        copy = io.BytesIO()
        retouched(Image.open(file)).save(copy, "JPEG", quality=60)
        assert look_alike(original, perceptual_hash(Picture(copy.getvalue())))
