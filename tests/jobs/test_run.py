"""A run from end to end, and what the next run makes of changes."""

import hashlib
import shutil
import stat

import pandas as pd
import pytest
from scipy import stats

from ageaudit.engine.errors import AuditError
from ageaudit.engine.study import Study
from tests.support.lab import Lab, counts, jpeg


def fingerprint(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")
    }


def test_every_file_is_accounted_for_and_the_folder_is_only_read(lab):
    contents = {
        "good.jpg": jpeg(0),
        "copy of good.jpg": jpeg(0),
        "five.jpg": jpeg(1),
        "six.jpg": jpeg(1),
        "stranger.jpg": jpeg(2),
        "ancient.jpg": jpeg(3),
        "empty.jpg": b"",
        "text.jpg": b"not a photo",
        "cut.jpg": jpeg(4)[:1500],
        "._good.jpg": b"a sidecar",
    }
    for name, data in contents.items():
        (lab.photos / name).write_bytes(data)
    with (lab.photos / "huge.jpg").open("wb") as huge:
        huge.truncate(2**29)
    ages = {"good": 4, "copy of good": 4, "five": 5, "six": 6, "ancient": 900, "gone": 3}
    ages |= dict.fromkeys(["empty", "text", "cut", "huge"], 7)
    labels = lab.table("labels.csv", "file,age", *(f"{name}.jpg,{age}" for name, age in ages.items()))
    before = {path: path.stat().st_mtime_ns for path in [lab.photos, *lab.photos.iterdir()]}

    status = lab.run(lab.model(), labels=labels)

    assert counts(status, "ingest") == {
        "ok": 1, "duplicate": 1, "conflict": 2, "unlabelled": 1, "bad_label": 1, "missing": 1,
        "unreadable": 3, "too_large": 1,
    }  # fmt: skip
    assert counts(status, "measure") == counts(status, "guess") == {"ok": 1}
    assert lab.calls == 1
    photos = lab.study.photos().set_index("file")
    assert photos["reason"].notna().tolist() == (photos["outcome"] != "ok").tolist()
    assert photos.loc["good.jpg", "sha256"] == hashlib.sha256(jpeg(0)).hexdigest()
    assert "cut off" in photos.loc["cut.jpg", "reason"]
    assert before == {path: path.stat().st_mtime_ns for path in [lab.photos, *lab.photos.iterdir()]}
    assert stat.S_IMODE(lab.db.stat().st_mode) == 0o600
    assert jpeg(0)[700:760] not in lab.db.read_bytes()

    revision = lab.study.revision()
    pd.testing.assert_frame_equal(lab.run(photos=None, keep_answers=True), status)
    assert (lab.calls, lab.study.revision(), lab.study.jobs(1)[0].progress) == (1, revision, [])


def test_changes_to_labels_and_files_are_picked_up_without_asking_again(lab):
    for seed, name in enumerate("abcd"):
        (lab.photos / f"{name}.jpg").write_bytes(jpeg(seed))
    labels = lab.photos / "ages.csv"
    labels.write_text("file,age,site\na.jpg,1,x\nb.jpg,2,x\nc.jpg,3,y\nd.jpg,4,y\n")
    lab.run(lab.model(), labels=labels)
    first = lab.study.photos().set_index("file")["guess.estimate"]
    lab.study.exclude("d.jpg", reason="a doll")

    moved = shutil.move(lab.photos, lab.home / "elsewhere")
    (moved / "b.jpg").rename(moved / "renamed.jpg")
    (moved / "d.jpg").rename(moved / "doll.jpg")
    (moved / "c.jpg").unlink()
    (moved / "e.jpg").write_bytes(jpeg(9))
    (moved / "ages.csv").write_text(
        "file,age,site\na.jpg,11,z\nrenamed.jpg,2,x\nc.jpg,3,y\ndoll.jpg,4,y\ne.jpg,5,y\n"
    )
    lab.run(photos=moved, keep_answers=True)

    photos = lab.study.photos().set_index("file")
    assert lab.calls == 5
    assert photos["outcome"].to_dict() == {
        "a.jpg": "ok", "c.jpg": "missing", "doll.jpg": "excluded", "e.jpg": "ok", "renamed.jpg": "ok",
    }  # fmt: skip
    assert photos.loc["a.jpg", ["age", "label.site"]].tolist() == [11, "z"]
    assert photos.loc["renamed.jpg", "guess.estimate"] == first["b.jpg"]

    (moved / "c.jpg").write_bytes(jpeg(2))
    (moved / "a.jpg").write_bytes(jpeg(8))
    lab.run(photos=None, keep_answers=True)
    now = lab.study.photos().set_index("file")["guess.estimate"]
    assert (lab.calls, now["c.jpg"]) == (6, first["c.jpg"])
    assert now["a.jpg"] != first["a.jpg"]


def test_an_unrelated_folder_is_refused_until_it_is_added(lab):
    [name] = lab.draw(1)
    lab.run()
    other = lab.home / "other"
    other.mkdir()
    (other / name).write_bytes(jpeg(50))
    with pytest.raises(AuditError, match=r"shares no photo.*--add"):
        lab.run(photos=other)
    assert len(lab.study.photos()) == 1

    lab.run(photos=other, add=True)
    assert counts(lab.run(photos=None), "measure") == {"ok": 2}
    assert lab.study.photos()["file"].tolist() == [name, f"other:{name}"]
    assert lab.study.photo(f"other:{name}").read() == jpeg(50)


def test_nothing_is_written_among_the_photos(lab):
    lab.draw(1)
    (lab.home / "link").symlink_to(lab.photos)
    before = fingerprint(lab.photos)
    for inside in (lab.photos / "study.db", lab.home / "link" / "study.db"):
        with pytest.raises(AuditError, match="inside the photo folder"):
            Study.open(inside).run(lab.photos)
    lab.run()
    for target, why in [(lab.photos / "new" / "audit.html", "inside"), (lab.db, "part of this study")]:
        with pytest.raises(AuditError, match=why):
            lab.study.output_path(target)
    assert fingerprint(lab.photos) == before


@pytest.mark.parametrize(
    ("providers", "message"),
    [
        (["rekognition"], "no provider"),
        (["py:absent.py:guess"], "no file"),
        (["face=local"], "cannot be called"),
        (["x=aws", "x=azure"], "Two providers"),
        ([], "No ages were found"),
    ],
)
def test_a_mistyped_run_leaves_no_study(lab, providers, message):
    (lab.photos / "holiday.jpg").write_bytes(jpeg(0))
    with pytest.raises(AuditError, match=message):
        lab.run(*providers)
    assert not lab.db.exists()


def test_names_that_are_not_text_survive(lab):
    names = [b"7/caf\xe9.jpg", b"7/\x1b[31mred[bold].jpg", "8/\N{CAMERA}'; DROP TABLE photos;--.jpg".encode()]
    for seed, name in enumerate(names):
        path = lab.photos / name.decode(errors="surrogateescape")
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(jpeg(seed))
    result = lab.command("run", lab.photos, "--layout", "folders", "--models", lab.models, "--workers", 1)
    assert "Measured 3 of 3" in result.stdout
    shown = lab.command("photos").stdout
    assert "\\x1b[31mred[bold].jpg" in shown
    assert "\x1b" not in shown
    assert {lab.study.photo(row["file"]).read() for row in lab.rows("photos")} == set(map(jpeg, range(3)))


def test_the_output_is_the_same_with_any_workers_and_providers(tmp_path):
    one, three = Lab(tmp_path / "one"), Lab(tmp_path / "three")
    for lab in (one, three):
        lab.draw(24)
    one.run()
    measured_alone = one.study.photos()
    one.run(one.model())
    three.run(three.model("image[:] = image"), workers=3)
    for table in ("photos", "correlations", "findings", "status"):
        pd.testing.assert_frame_equal(
            getattr(one.study, table)(), getattr(three.study, table)(), check_exact=True
        )
    pd.testing.assert_frame_equal(
        three.study.photos()[measured_alone.columns], measured_alone, check_exact=True
    )


def test_the_local_provider_on_fgnet_gives_the_papers_table(lab, data, models):
    for photo in sorted((data / "fgnet" / "images").iterdir())[::4]:
        (lab.photos / photo.name).symlink_to(photo)
    assert counts(lab.run("local", models=models), "local") == {"ok": 124}
    assert 2.5 < lab.study.accuracy()["mae"].item() < 4

    photos = pd.DataFrame(lab.rows("photos"))
    photos["absolute"] = (photos["local.estimate"] - photos["age"]).abs()
    cells = [
        cell for cell in lab.rows("correlations") if cell["r"] is not None and "=" not in cell["attribute"]
    ]
    assert len(cells) > 300
    for cell in cells:
        rows = photos if cell["age"] == "all" else photos[photos["age"] == cell["age"]]
        rows = rows[["absolute", cell["attribute"]]].dropna().astype(float)
        assert cell["n"] == len(rows)
        assert cell["r"] == pytest.approx(stats.pearsonr(*rows.to_numpy().T).statistic, abs=1e-9)
