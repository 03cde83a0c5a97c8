import os

import pytest
from PIL import Image

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.folder import scan


def fill(folder, *names, content=b"x"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def problems(folder):
    return {found.file: found.problem for found in scan(folder)}


def test_photos_are_found_by_suffix_or_first_bytes_and_sidecars_are_not(tmp_path):
    fill(tmp_path, "b/a.JPG", ".hidden.png", "notes.txt", "Thumbs.db", "._a.jpg", "__MACOSX/a.jpg")
    fill(tmp_path, "carved", "a.dat", "a.THM", "@eaDir/a.jpg", content=b"\xff\xd8\xff\xe0")
    assert list(problems(tmp_path)) == [".hidden.png", "a.dat", "b/a.JPG", "carved"]
    last = scan(tmp_path)[-1]
    assert (last.path, last.size, last.mtime_ns) == (b"carved", 4, (tmp_path / "carved").stat().st_mtime_ns)


def test_links_are_followed_once_and_faults_get_a_reason(tmp_path):
    fill(tmp_path, "photos/real/a.jpg", "outside/b.jpg")
    folder = tmp_path / "photos"
    links = {
        "alias": "real",
        "more": "../outside",
        "c.jpg": "real/a.jpg",
        "real/up": "..",
        "above": "..",
        "self.jpg": "self.jpg",
        "gone.jpg": "nothing",
    }
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.jpg")
    found = problems(folder)
    assert [file for file, problem in found.items() if not problem] == ["c.jpg", "more/b.jpg", "real/a.jpg"]
    assert all("link loop" in found[name] for name in ("real/up", "above", "self.jpg"))
    assert found["gone.jpg"] == "broken link"
    assert "same folder as real" in found["alias"]
    assert "not a regular file" in found["pipe.jpg"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read everything")
@pytest.mark.parametrize(("mode", "row"), [(0o000, "locked"), (0o400, "locked/a.jpg")])
def test_an_unreadable_folder_costs_a_row(tmp_path, mode, row):
    fill(tmp_path, "locked/a.jpg", "b.jpg")
    (tmp_path / "locked").chmod(mode)
    found = problems(tmp_path)
    (tmp_path / "locked").chmod(0o700)
    assert found.pop("b.jpg") is None
    assert list(found) == [row]
    assert "Permission denied" in found[row]


def test_names_are_printable_and_unique(tmp_path):
    names = ["a\x1b.jpg", "a\\x1b.jpg", os.fsdecode(b"\xff.jpg")]
    fill(tmp_path, *names)
    found = {item.file: os.fsdecode(item.path) for item in scan(tmp_path)}
    assert found == {"a\\x1b.jpg (2)": names[0], "a\\x1b.jpg": names[1], "\\udcff.jpg": names[2]}


def test_what_is_not_a_folder(tmp_path):
    fill(tmp_path, "a.jpg")
    for name in ("a.jpg", "nothing"):
        with pytest.raises(AuditError, match="Cannot read the photo folder"):
            scan(tmp_path / name)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "WEBP", "HEIF", "AVIF", "TIFF"])
def test_a_photo_with_no_suffix_is_known_by_its_first_bytes(tmp_path, kind):
    Image.new("RGB", (64, 64)).save(tmp_path / "carved", kind)
    fill(tmp_path, "film", content=b"\0\0\0\x18ftypisom\0\0\0\0")
    assert list(problems(tmp_path)) == ([] if kind == "TIFF" else ["carved"])
