"""After any sequence of edits, a study's tables equal those of a fresh study made from the final files."""

import io
import itertools
import os
import random
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from ageaudit import Study
from ageaudit.db import counters
from ageaudit.db.study_file import connect
from ageaudit.engine.errors import AuditError
from tests.support.lab import Lab

SEEDS = range(int(os.environ.get("HISTORIES", 8)))
STEPS = 22
TABLES = {"even.csv": "v", "odd.csv": "v", "other.csv": "w"}
"""Two parts of one provider's estimates, and another provider's."""


def picture(image):
    file = io.BytesIO()
    pixels = np.random.default_rng(image).integers(0, 255, (6, 6, 3), dtype=np.uint8)
    Image.fromarray(pixels).resize((24, 24)).save(file, "PNG")
    return file.getvalue()


@dataclass
class Row:
    """A row of an import, as its author means it: about one image, or about a name that has no file."""

    name: str
    image: int | None
    age: int
    estimate: float


class World:
    """The files on disk and what the user means by them, kept without any of ageaudit's code."""

    def __init__(self, home, seed):
        self.home, self.lab = home, Lab(home / "edited")
        self.random, self.numbers = random.Random(seed), itertools.count(1)
        self.files, self.ages, self.imports = {}, {}, {}
        self.person, self.excluded = {}, set()
        for _ in range(5):
            self.add()
        self.run()

    def some_file(self):
        return self.random.choice(sorted(self.files))

    def new_name(self):
        return f"{self.random.choice('abc')}{next(self.numbers)}.png"

    def add(self):
        name, image = self.new_name(), next(self.numbers)
        self.files[name], self.person[image] = image, image
        if self.random.random() < 0.8 or not self.ages:
            self.ages[name] = self.random.randint(5, 7)

    def edit(self):
        name, image = self.some_file(), next(self.numbers)
        self.person[image] = self.person[self.files[name]]
        self.files[name] = image

    def copy(self):
        old, new = self.some_file(), self.new_name()
        self.files[new] = self.files[old]
        if old in self.ages and self.random.random() < 0.7:
            self.ages[new] = self.ages[old] + (self.random.random() < 0.2)

    def rename(self):
        old, new = self.some_file(), self.new_name()
        self.files[new] = self.files.pop(old)
        if old in self.ages:
            self.ages[new] = self.ages.pop(old)

    def renumber(self):
        names = sorted(self.files)
        moved = dict(zip(names, self.random.sample(names, len(names)), strict=True))
        self.files = {moved[name]: image for name, image in self.files.items()}
        self.ages = {moved.get(name, name): age for name, age in self.ages.items()}

    def delete(self):
        name = self.some_file()
        if (
            any(other in self.ages for other in self.files.keys() - {name})
            and len(set(self.files.values())) > 2
        ):
            del self.files[name]
            if self.random.random() < 0.5:
                self.ages.pop(name, None)

    def relabel(self):
        self.ages[self.some_file()] = self.random.randint(5, 7)

    def import_(self):
        table = self.random.choice(list(TABLES))
        offset = self.random.choice([0, 0, 0.5])
        rows = [
            Row(name, image, 8 + list(TABLES).index(table), image / 10 + 2 + offset)
            for name, image in sorted(self.files.items())
            if self.random.random() < 0.7 and table != ("even.csv" if image % 2 else "odd.csv")
        ]
        rows += [
            Row(f"{table[0:2]}-absent-{n}.png", None, 9, 11 + n) for n in range(self.random.randint(1, 2))
        ]
        self.write_import(self.lab, table, rows)
        self.imports.pop(table, None)
        self.imports[table] = rows

    def withdraw(self):
        if self.imports:
            table = self.random.choice(sorted(self.imports))
            self.lab.study.withdraw(table)
            del self.imports[table]

    def exclude(self):
        name = self.some_file()
        self.lab.study.exclude(name, reason="consent withdrawn")
        self.excluded.add(self.person[self.files[name]])

    def undo(self):
        name = self.some_file()
        person = self.person[self.files[name]]
        if person in self.excluded:
            # Each version may have an exclusion of its own, and be covered by those of the others.
            for version in [one for one, image in self.files.items() if self.person[image] == person] * 2:
                with suppress(AuditError):
                    self.lab.study.undo_exclusion(version)
            self.excluded.remove(person)
            self.person |= {image: next(self.numbers) for image, one in self.person.items() if one == person}

    def follow_images(self):
        """An imported row stays with its image. If another image has taken its name, it says nothing more."""
        for table, rows in self.imports.items():
            for row in rows:
                holders = sorted(name for name, image in self.files.items() if image == row.image)
                if holders and row.name not in holders:
                    row.name = holders[0]
            kept = [row for row in rows if self.files.get(row.name, row.image) == row.image]
            self.imports[table] = list({row.name: row for row in kept}.values())

    def write_import(self, lab, table, rows):
        lines = [f"{row.name},{row.age},{row.estimate},{row.age * 100}" for row in rows]
        lab.study.import_table(
            lab.table(table, "file,age,guess,lux", *lines), estimates=f"{TABLES[table]}=guess"
        )

    def run(self, lab=None):
        lab = lab or self.lab
        for path in lab.photos.iterdir():
            if path.name not in self.files:
                path.unlink()
        for name, image in self.files.items():
            if not (lab.photos / name).exists() or (lab.photos / name).read_bytes() != picture(image):
                (lab.photos / name).write_bytes(picture(image))
        labels = lab.table(
            "ages.csv", "file,age,site", *(f"{name},{age},{name[0]}" for name, age in self.ages.items())
        )
        lab.run(f"live={lab.model()}", labels=labels, add=True, keep_answers=True)

    def fresh(self, number):
        lab = Lab(self.home / f"fresh{number}")
        self.run(lab)
        for table, rows in self.imports.items():
            self.write_import(lab, table, rows)
        self.run(lab)
        named = [
            *self.files.items(),
            *((row.name, row.image) for rows in self.imports.values() for row in rows),
        ]
        for name, image in named:
            if self.person.get(image) in self.excluded:
                lab.study.exclude(name, reason="consent withdrawn")
        return lab.study


def tables(study):
    """All that counts. A study with a history also lists earlier versions, and photos that have gone."""
    status = study.status()
    status = status[~status["stage"].str.contains("@")]
    status = status[(status["stage"] != "ingest") | status["outcome"].isin(["ok", "duplicate", "conflict"])]
    photos = study.photos().query("outcome == 'ok'").dropna(axis=1, how="all")
    photos = photos[sorted(name for name in photos if "@" not in name)]
    found = [status.sort_values(["stage", "outcome"]), photos.astype(object)]
    for provider in sorted(set(status["stage"]) - {"ingest", "measure"}):
        found.append(study.accuracy(provider=provider, by="age"))
        found.append(
            study.correlations(provider=provider).dropna(subset="r").sort_values(["attribute", "age"])
        )
    return [table.reset_index(drop=True) for table in found]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_tables_always_equal_those_of_a_fresh_study(tmp_path, in_process, monkeypatch, seed):
    monkeypatch.setattr(Study, "_fill_cache", lambda _: None)
    world = World(tmp_path, seed)
    on_files = [world.add, world.edit, world.copy, world.rename, world.renumber, world.delete, world.relabel]
    on_study = [world.import_, world.import_, world.import_, world.withdraw, world.exclude, world.undo]
    for number in range(STEPS):
        action = world.random.choice(on_files + on_study)
        print(number, action.__name__, world.files, world.ages, world.imports, world.excluded)
        action()
        if action in on_study:
            with connect(world.lab.db, write=True) as db:
                kept = counters.read(db)
                counters.recount(db)
                assert counters.read(db) == kept
        world.follow_images()
        world.run()
        if number % 3 == 0:
            for edited, fresh in zip(tables(world.lab.study), tables(world.fresh(number)), strict=True):
                pd.testing.assert_frame_equal(edited, fresh, check_exact=True)
