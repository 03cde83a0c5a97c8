"""A study of a few photos beside a loopback vendor and its API file."""

import sqlite3
from contextlib import closing

from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.study import Study
from tests.support.lab import Notes, counts
from tests.support.servers.photos import labelled_folder


class VendorAudit:
    def __init__(self, folder, server, photos=6):
        self.folder, self.server = folder, server
        self.spec = server.spec(folder)
        self.file = folder / "vendor.toml"
        self.photos = folder / "photos"
        self.labels = labelled_folder(self.photos, photos)
        self.study = Study.open(folder / "study.db")
        self.notes = Notes()

    def edit(self, old, new):
        text = self.file.read_text()
        assert old in text
        self.file.write_text(text.replace(old, new, 1))

    def add(self, lines):
        """Put settings at the top of the file."""
        self.file.write_text(f"{lines}\n{self.file.read_text()}")

    def read_with(self, rules):
        """Replace all of `[read]`."""
        self.file.write_text(f"{self.file.read_text().partition('[read]')[0]}[read]\n{rules}\n")

    def run(self, **changes):
        options = JobOptions(**{"allow_upload": True, "workers": 1} | changes)
        self.study.run(
            self.photos, labels=self.labels, providers=self.spec, options=options, watcher=self.notes
        )

    def try_one(self, photo="0.png"):
        options = JobOptions(allow_upload=True)
        return self.study.try_provider(self.spec, self.photos / photo, options=options, watcher=self.notes)

    @property
    def sent(self):
        return len(self.server.arrivals)

    @property
    def counts(self):
        return {outcome: count for outcome, count in counts(self.study.status(), "vendor").items() if count}

    @property
    def versions(self):
        return self.study.table("versions").rows["name"].tolist()

    def stored(self, column):
        """A column of the current version's results, in ascending order."""
        query = (
            f"SELECT {column} FROM results r JOIN steps s ON s.id = step_id WHERE name = 'vendor' ORDER BY 1"
        )
        with closing(sqlite3.connect(self.study.path)) as db:
            return [value for (value,) in db.execute(query)]
