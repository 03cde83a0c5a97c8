"""An exclusion may stand for withdrawn consent, so it covers every version and copy until it is undone."""

import io
import itertools

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from ageaudit.engine.errors import AuditError
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.near_copies import look_alike
from ageaudit.engine.vision.perceptual_hash import perceptual_hash
from tests.support.lab import Lab, counts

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


@pytest.mark.parametrize(
    "edit", [cropped, lambda image: ImageOps.mirror(cropped(image).rotate(90, expand=True))]
)
def test_a_crop_that_later_takes_the_name_that_it_left_is_covered(lab, edit):
    excluded_after_run(lab, p001=None, p009=photo(1))
    assert excluded_after_run(lab, p001=photo(1, edit)) == ["001", "009"]


def test_renumbering_around_a_new_photo_is_no_edit(lab):
    assert excluded_after_run(lab, p001=photo(3), p002=photo(1), p003=photo(2)) == ["002"]


def test_a_look_alike_that_was_there_before_is_covered_at_once(lab):
    excluded_after_run(lab, p005=photo(2, retouched))
    printed = lab.command("exclude", "002A05.JPG", "--reason", "consent withdrawn").stderr
    assert "other versions: 005A05.JPG" in printed


def test_a_look_alike_that_was_never_measured_is_covered_before_it_is_asked_about(lab):
    (lab.photos / "small.jpg").write_bytes(photo(2, retouched))
    lab.run(keep_answers=True)
    lab.study.exclude("002A05.JPG", reason="consent withdrawn")
    lab.run(unlabelled=True, keep_answers=True)
    assert lab.study.photo("small.jpg").outcome == "excluded"
    assert lab.calls == 2


def test_undoing_a_mere_version_leaves_the_photo_itself_excluded(lab):
    excluded_after_run(lab, p001=photo(3), p008=photo(1), p009=photo(1, retouched))
    assert lab.study.exclusions()["file"].tolist() == ["008A05.JPG"]
    lab.study.undo_exclusion("001A05.JPG")
    assert excluded_after_run(lab) == ["008", "009"]


def test_undoing_a_look_alike_s_own_exclusion_leaves_the_first_one(lab):
    excluded_after_run(lab, p001=photo(1, lambda image: image.reduce(2)), p005=photo(1, retouched))
    lab.study.exclude("005A05.JPG", reason="blurred")
    with pytest.raises(AuditError, match="still covered as a version of 001A05"):
        lab.study.undo_exclusion("005A05.JPG")
    assert lab.study.exclusions()["reason"].tolist() == ["consent withdrawn"]
    assert excluded_after_run(lab) == ["001", "005"]
    lab.study.undo_exclusion("005A05.JPG")
    assert excluded_after_run(lab) == ["001"]


def test_a_copy_that_no_run_has_seen_covers_its_original(lab):
    (lab.photos / "007A05.JPG").write_bytes(photo(2, retouched))
    lab.study.exclude("007A05.JPG", reason="consent withdrawn")
    assert excluded_after_run(lab, p007=None) == ["001", "002"]


def test_a_crop_that_took_its_old_name_before_the_exclusion_is_covered(lab):
    excluded_after_run(lab, p002=None, p009=photo(2))
    excluded_after_run(lab, p002=photo(2, cropped))
    lab.study.exclude("009A05.JPG", reason="consent withdrawn")
    assert excluded_after_run(lab) == ["001", "002", "009"]


def test_a_lost_photo_counts_again_when_it_comes_back_under_any_name(lab):
    excluded_after_run(lab, p002=None, p003=photo(3))
    lab.study.exclude_lost(reason="gone")
    assert "008" not in excluded_after_run(lab, p008=photo(2))
    assert excluded_after_run(lab, p008=None, p002=photo(2)) == ["001"]
    assert len(lab.study.exclusions()) == 1


def test_imported_rows_stay_excluded_and_corrected_when_their_folder_is_withdrawn(lab):
    rows = ("photos/001A05.JPG,5,9", "photos/002A05.JPG,5,6")
    lab.study.import_table(lab.table("v.csv", "file,age,v", *rows), estimates="v")
    lab.study.correct("002A05.JPG", age=7, reason="birth certificate")
    lab.study.withdraw(lab.photos)
    assert lab.study.cases("v")[["file", "age"]].to_numpy().tolist() == [["photos/002A05.JPG", 7]]


def test_an_import_that_names_it_after_a_rename_does_not_count_it(lab):
    (lab.photos / "001A05.JPG").rename(lab.photos / "x.jpg")
    lab.study.import_table(lab.table("v.csv", "file,age,v", "x.jpg,5,9", "002A05.JPG,5,6"), estimates="v")
    assert lab.study.cases("v")["file"].tolist() == ["002A05.JPG"]


def test_of_two_near_copies_one_can_be_kept(lab):
    excluded_after_run(lab, p005=photo(2, retouched))
    lab.study.exclude("005A05.JPG", reason="a smaller copy")
    lab.study.undo_exclusion("002A05.JPG")
    assert excluded_after_run(lab) == ["001", "005"]


@pytest.mark.parametrize("whole_path", [True, False])
def test_a_file_can_be_excluded_before_any_run_has_seen_it(lab, whole_path):
    (lab.photos / "007A05.JPG").write_bytes(photo(7))
    given = str(lab.photos / "007A05.JPG") if whole_path else "007A05.JPG"
    lab.study.exclude(given, reason="no consent")
    assert lab.study.undo_exclusion(given) == lab.study.exclude(given, reason="no consent") == "007A05.JPG"
    assert excluded_after_run(lab, p007=None, p008=photo(7)) == ["001", "008"]
    assert lab.calls == 2


def test_a_name_that_has_passed_to_another_photo_since_the_last_run_is_refused(lab):
    (lab.photos / "002A05.JPG").write_bytes(photo(1))
    with pytest.raises(AuditError, match="knows as 001A05"):
        lab.study.exclude("002A05.JPG", reason="consent withdrawn")


def test_an_excluded_row_of_a_withdrawn_table_covers_its_photo_when_that_comes(tmp_path):
    lab = Lab(tmp_path / "other")
    table = lab.table("t.csv", "file,age,e", "old/001A05.JPG,5,6", "old/002A05.JPG,5,7")
    lab.study.import_table(table, estimates="e")
    lab.study.exclude("old/001A05.JPG", reason="consent withdrawn")
    lab.study.withdraw(table)
    assert excluded_after_run(lab, p001=photo(1), p002=photo(2)) == ["001"]


def test_undoing_frees_every_version_and_lets_them_be_excluded_apart(lab):
    excluded_after_run(lab, p001=photo(3), p008=photo(1))
    lab.study.undo_exclusion("008A05.JPG")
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
