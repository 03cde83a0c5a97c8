"""Flags described in words: judged from stored vectors, and counted as tests."""

import shutil

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from ageaudit.engine.vision.appearance import attributes, files
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.perceptual_hash import perceptual_hash
from tests.support.lab import jpeg

HAT = "appearance.hat"


def flagged(lab):
    return int(lab.study.descriptions().set_index("attribute").loc[HAT, "flagged"])


def test_it_opens_no_photo_and_flags_the_heads_above_the_cut(seen, model):
    shutil.rmtree(seen.photos)
    along = attributes.direction("in a hat", seen.models)
    scores = np.sort([np.frombuffer(vector, "<f2") @ along for vector in model.vectors])[::-1]
    matches = seen.study.describe("hat", "in a hat")
    assert matches["score"].iloc[0] == pytest.approx(scores[0], abs=1e-5)
    assert flagged(seen) == (scores > attributes.DEFAULT_CUT).sum()
    assert len(model.vectors) == 24

    matches = seen.study.describe("hat", cut=scores[4:6].mean())
    assert flagged(seen) == matches["flagged"].sum() == 5
    assert set(seen.study.photos(where=f"{HAT}=yes")["file"]) == set(matches.query("flagged")["file"])


def test_new_photos_get_the_flag_on_the_next_run(seen):
    seen.study.describe("hat", "in a hat", cut=-1)
    (seen.photos / "099A09.JPG").write_bytes(jpeg(99))
    seen.run()
    assert seen.study.photo("099A09.JPG").attributes[HAT] is True
    assert flagged(seen) == 25


def test_each_text_and_cut_that_was_tried_counts_as_a_test(seen):
    rows = (f"{number}.jpg,7,{7 + number % 5 + number % 2},{number % 2}" for number in range(200))
    seen.study.import_table(seen.table("v.csv", "file,age,v,beard", *rows), estimates="v")
    for text, cut in [("in a cap", 0), ("in a hat", 0), (None, 0.01), (None, 0), (None, 0.01)]:
        seen.study.describe("hat", text, cut=cut)
    seen.study.describe("scarf", "in a scarf")
    seen.study.remove_description("scarf")

    findings = seen.study.findings(provider="v").dropna(subset="p")
    expected = multipletests([*findings["p"], 1, 1, 1], method="fdr_bh")[1][:-3]
    assert findings["q"].to_numpy() == pytest.approx(expected, rel=1e-9)
    assert (expected > multipletests(findings["p"], method="fdr_bh")[1]).any()


def test_a_removed_flag_is_gone_with_its_corrections(seen):
    seen.study.describe("hat", "in a hat")
    seen.study.correct("001A05.JPG", values={HAT: True}, reason="I looked.")
    seen.study.remove_description("hat")
    seen.run()
    assert HAT not in {*seen.study.attributes()["attribute"], *seen.study.photo("001A05.JPG").attributes}
    assert seen.study.corrections().empty


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Hat", "in a hat"], "small letters"),
        (["glasses", "in glasses"], "built in"),
        (["hat", " ?! "], "no words"),
        (["hat", "very " * 50], "too long"),
        (["hat", "in a hat", "--cut", "5"], "between -1 and 1"),
        (["hat", "--cut", "0.1"], "hat"),
        (["hat", "--remove"], "hat"),
        (["hat", "--drop-vectors"], "alone"),
    ],
)
def test_bad_requests_are_refused(lab, model, arguments, message):
    lab.draw(1)
    lab.command("run", lab.photos, "--appearance")
    done = lab.command("describe", *arguments)
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr
    assert lab.study.descriptions().empty


def test_a_cut_can_be_moved_without_the_model_or_the_vectors(seen, monkeypatch):
    seen.study.describe("hat", "in a hat")
    seen.study.drop_vectors()
    monkeypatch.setattr(files, "is_installed", lambda: False)
    for cut, expected in [(-1, 24), (1, 0)]:
        seen.study.describe("hat", cut=cut)
        assert flagged(seen) == expected


def test_dropped_vectors_leave_no_trace_and_all_else_stays(seen, model):
    def tables():
        commands = [["findings"], ["status"], ["photos"], ["describe", "hat"], ["check", "--max-mae", "99"]]
        done = [seen.command(*command, "--format", "csv") for command in commands]
        return [(one.exit_code, one.stdout, one.stderr) for one in done]

    def stored_vectors():
        stored = b"".join(path.read_bytes() for path in seen.home.glob("study.db*"))
        return [sum(one in stored for one in kind) for kind in (set(model.vectors), hashes)]

    hashes = [perceptual_hash(Picture(path.read_bytes())) for path in seen.photos.iterdir()]
    seen.run(remeasure=True)  # This leaves deleted vectors behind too.
    seen.study.describe("hat", "in a hat")
    before = tables()
    assert stored_vectors() == [24, 24]
    assert "Erased 24 vectors" in seen.command("describe", "--drop-vectors").output
    assert stored_vectors() == [0, 0]
    assert tables() == before
    assert "run --appearance" in seen.command("describe", "hat", "in a cap").stderr
    assert tables() == before

    seen.run()
    assert stored_vectors() == [24, 24]
    assert tables() == before
