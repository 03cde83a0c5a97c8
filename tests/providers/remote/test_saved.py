import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ageaudit.engine.errors import AuditError
from ageaudit.engine.steps.remote import saved
from tests.support.servers import SERVICES


def aged(years):
    return {"FaceDetails": [{"AgeRange": {"Low": years, "High": years}}]}


def read(path, name="aws"):
    return [
        (photo, answer.estimate or answer.reason)
        for photo, answer in saved.read_responses(path, SERVICES[name])
    ]


def test_a_folder_gives_each_file_its_name_and_each_bad_one_its_reason(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.jpg.json").write_text(json.dumps(aged(4), indent=2))
    (tmp_path / "b.JSON").write_text(json.dumps(aged(5), indent=2), encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "c.json").write_text('{"FaceDet')
    (tmp_path / "d.json").write_text(json.dumps(aged(6)), encoding="utf-16")
    (tmp_path / "e.json").write_text('{"__type": "ThrottlingException"}')
    (tmp_path / "sub" / "f.json").write_text(json.dumps(aged(7)))
    (tmp_path / "._a.json").write_bytes(b"\0\5")
    (tmp_path / "notes.txt").write_text("not a response")
    assert read(tmp_path) == [
        ("a.jpg", 4),
        ("b", 5),
        ("c", "the body is empty, cut off or not JSON"),
        ("d", "the file is not UTF-8 text; save it again as UTF-8"),
        ("e", "AWS Rekognition answered ThrottlingException"),
        ("sub/f", 7),
    ]
    assert read(tmp_path / "sub" / "f.json") == [("f", 7)]


@pytest.mark.parametrize("file", ["log.jsonl", "log.json"])
def test_each_shape_of_line(tmp_path, file):
    lines = [
        json.dumps({"file": "a.jpg", "response": aged(4), "headers": {"Authorization": "KEY"}}),
        json.dumps({"Filename": "b", "body": json.dumps(aged(5))}),
        "",
        json.dumps({"image": "c.json", "token": "KEY", **aged(6)}),
        json.dumps(aged(7)),
        '{"file": "e.jpg", "resp',
    ]
    (tmp_path / file).write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert read(tmp_path / file) == [
        ("a.jpg", 4),
        ("b", 5),
        ("c", 6),
        (f"line 5 of {file}", 'the line names no photo under "file"'),
        (f"line 6 of {file}", "the line is cut off or not JSON"),
    ]
    assert "KEY" not in repr(list(saved.read_responses(tmp_path / file, SERVICES["aws"])))


def test_an_azure_line_with_no_face(tmp_path):
    (tmp_path / "log.jsonl").write_text('{"file": "a.jpg", "faces": []}')
    [(photo, answer)] = saved.read_responses(tmp_path / "log.jsonl", SERVICES["azure"])
    assert (photo, answer.outcome) == ("a.jpg", "no_face")


def test_a_path_with_nothing_to_read_is_refused(tmp_path):
    with pytest.raises(AuditError, match="holds no JSON"):
        read(tmp_path)
    with pytest.raises(AuditError, match="does not exist"):
        read(tmp_path / "absent")
    (tmp_path / "log.jsonl").write_text(json.dumps({"file": "a", **aged(3)}), encoding="utf-16")
    with pytest.raises(AuditError, match="not UTF-8"):
        read(tmp_path / "log.jsonl")


@given(junk=st.binary(max_size=60), photo=st.text(min_size=1).map(lambda stem: f"{stem}.jpg"))
def test_a_bad_line_never_costs_its_neighbours(tmp_path_factory, junk, photo):
    good = json.dumps({"file": photo, "response": aged(9)}, ensure_ascii=False).encode()
    path = tmp_path_factory.getbasetemp() / "neighbours.jsonl"
    path.write_bytes(b"\n".join([good, junk, good]))
    first, *_, last = read(path)
    assert first == last == (photo, 9)
