"""Measures and providers take one path: a change redoes that step and what needs it, and nothing else."""

import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace

import pytest

from ageaudit import AuditError
from ageaudit.engine.attributes import number
from ageaudit.engine.steps import registry
from ageaudit.engine.steps.measures.detect import Detect
from ageaudit.engine.steps.measures.skin import SkinMeasures
from ageaudit.engine.steps.step import DETECT, Measure, Provider, Result
from tests.support.lab import counts

pytestmark = pytest.mark.usefixtures("in_process", "models")
EVERY_MEASURE = {"detect", "face", "image", "skin"}


class Margin(Measure):
    """All that a new measure takes, besides its line in the registry."""

    needs = (DETECT,)
    attributes = (number("margin.left", "pixels", "The room to the left of the face"),)

    def fingerprint(self):
        return {"version": "1"}

    def run(self, inputs):
        found = [{"margin.left": float(one.box[0])} if one.box else {} for one in inputs]
        return [self.result(values, lambda _: "no face was found") for values in found]


class Constant(Provider):
    """All that a new kind of provider takes."""

    usage = "constant:AGE"

    @classmethod
    def resolve(cls, spec):
        return spec, "constant"

    def fingerprint(self):
        return {"spec": self.spec}

    def run(self, inputs):
        return [Result("ok", float(self.spec.partition(":")[2])) for _ in inputs]


@pytest.fixture
def ran(monkeypatch):
    """Counts the faces that each measure is run on."""
    seen = Counter()
    for kind in {type(step) for step in registry.measures(None)}:

        def counting(self, inputs, run=kind.run):
            seen[self.name] += len(inputs)
            return run(self, inputs)

        monkeypatch.setattr(kind, "run", counting)
    return seen


@pytest.fixture
def lab(lab):
    lab.draw(3)
    lab.run(lab.model())
    return lab


def raise_version(monkeypatch, kind):
    fingerprint = kind.fingerprint
    monkeypatch.setattr(kind, "fingerprint", lambda self: fingerprint(self) | {"version": "later"})


def test_a_new_measure_is_added_without_redoing_anything(lab, ran, monkeypatch):
    monkeypatch.setitem(registry.MEASURES, "margin", f"{__name__}:Margin")
    assert counts(lab.run(keep_answers=True), "measure") == {"ok": 3}
    assert (ran, lab.calls) == ({}, 3)
    photo = lab.study.photo("001A05.JPG")
    assert photo.attributes["margin.left"] == photo.box[0]
    assert "margin.left" in set(lab.study.correlations()["attribute"])


def test_a_new_kind_of_provider_is_asked_stressed_and_versioned(lab, monkeypatch):
    monkeypatch.setitem(registry.PROVIDERS, "constant", f"{__name__}:Constant")
    lab.run("constant:7")
    assert set(lab.study.stress(provider="constant", factors="blur", options=lab.options)["shift"]) == {0}
    lab.run("constant:9")
    assert lab.study.compare("constant", "constant@1")[["bias_a", "bias_b"]].iloc[0].tolist() == [3, 1]


def test_a_changed_measure_redoes_only_itself(lab, ran, monkeypatch):
    before = lab.study.photos()
    raise_version(monkeypatch, SkinMeasures)
    lab.run(keep_answers=True)
    assert (ran, lab.calls) == ({"skin": 3}, 3)
    assert lab.study.photos().equals(before)


def test_changed_detection_redoes_what_needs_it_and_asks_only_where_the_box_moved(lab, ran, monkeypatch):
    moved = lab.study.photo("001A05.JPG")
    raise_version(monkeypatch, Detect)
    run = Detect.run

    def move_one(self, inputs):
        [result] = run(self, inputs)
        return [replace(result, box=(1, 1, 99, 99)) if inputs[0].picture.data == moved.read() else result]

    monkeypatch.setattr(Detect, "run", move_one)
    assert counts(lab.run(keep_answers=True), "guess") == {"ok": 3}
    assert ran == dict.fromkeys(EVERY_MEASURE - {"image"}, 3)
    assert (lab.calls, lab.study.photo(moved.file).answers["guess"].box) == (4, (1, 1, 99, 99))


def test_a_fault_in_one_measure_costs_only_that_one(lab, monkeypatch):
    monkeypatch.setattr(SkinMeasures, "run", lambda *_: 1 / 0)
    status = lab.run(remeasure=True)
    photo = lab.study.photo("001A05.JPG")
    assert (counts(status, "measure"), counts(status, "guess")) == ({"failed": 3}, {"ok": 3})
    assert "ZeroDivisionError" in photo.measure_reason
    assert "face.blur" in photo.attributes and "skin.hue" not in photo.attributes


def test_a_stored_spec_of_an_unknown_kind_is_refused(lab):
    with closing(sqlite3.connect(lab.db)) as db, db:
        db.execute("UPDATE steps SET spec = 'later:model' WHERE name = 'guess'")
    with pytest.raises(AuditError, match="a kind that this ageaudit does not know"):
        lab.run()
    assert lab.study.accuracy()["n"].item() == 3


def test_a_provider_may_share_a_measures_name_and_give_very_many_attributes(lab):
    source = "detect = lambda *_: dict(dict.fromkeys(map(str, range(2100)), 1.5), age=7)"
    lab.run(f"py:{lab.table('wide.py', source)}:detect")
    assert lab.study.photos()[["detect.estimate", "detect.0", "detect.2099"]].iloc[0].tolist() == [
        7,
        1.5,
        1.5,
    ]
