"""A small laboratory for end-to-end tests: drawn photos, a model that logs its calls, and the command."""

import io
import json
import os
import subprocess
import sys
import time
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from click.testing import CliRunner
from PIL import Image

from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.jobs.options import JobOptions, Watcher
from ageaudit.engine.study import Study
from ageaudit.tui.commands.main import main

MODEL = """
import os, time, zlib
from pathlib import Path

HERE = Path(__file__).parent

def guess(image, box):
    with (HERE / "calls").open("a") as calls:
        calls.write(".")
    {before}
    return zlib.crc32(image.tobytes()) % 200 / 10
"""


@cache
def jpeg(seed, age=10, size=128):
    file = io.BytesIO()
    Image.fromarray(portrait(age, seed, size=size, tone=seed % 7 / 7)).save(file, "JPEG", quality=90)
    return file.getvalue()


def counts(status, stage):
    return dict(status[status["stage"] == stage][["outcome", "count"]].to_numpy().tolist())


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def invoke(*arguments):
    """Run the command in this process."""
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


class InProcess:
    size = 1

    def __init__(self, *_):
        pass

    def submit(self, function, *arguments):
        future = Future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    def close(self):
        pass


class Notes(Watcher):
    def __init__(self):
        self.text = ""

    def note(self, text):
        self.text += text + "\n"


@dataclass
class Lab:
    home: Path

    def __post_init__(self):
        self.photos, self.db, self.notes = self.home / "photos", self.home / "study.db", Notes()
        self.photos.mkdir(parents=True)
        # Without the landmark model, a worker starts in a third of the time.
        self.models = self.home / "models"
        self.models.mkdir()
        for yunet in Path(os.environ["AGEAUDIT_MODELS"]).glob("*.onnx"):
            (self.models / yunet.name).symlink_to(yunet)
        self.options = JobOptions(workers=1, models=self.models)

    @property
    def study(self):
        return Study.open(self.db)

    @property
    def calls(self):
        return (self.home / "calls").stat().st_size if (self.home / "calls").exists() else 0

    def draw(self, count):
        """Photos named as in FG-NET, two of each subject, all of ages 5 to 7."""
        names = [f"{number // 2 + 1:03}A{5 + number % 3:02}.JPG" for number in range(count)]
        for number, name in enumerate(names):
            (self.photos / name).write_bytes(jpeg(number, 5 + number % 3))
        return names

    def model(self, before="pass", *, source=MODEL):
        """The spec of a model whose estimate depends on every pixel, after running the line `before`."""
        (self.home / "model.py").write_text(source.format(before=before))
        return f"py:{self.home / 'model.py'}:guess"

    def table(self, name, *lines):
        (self.home / name).write_text("\n".join(lines) + "\n")
        return self.home / name

    def run(self, *providers, photos=True, labels=None, add=False, unlabelled=False, **options):
        return self.study.run(
            self.photos if photos is True else photos,
            labels=labels,
            providers=providers,
            add=add,
            unlabelled=unlabelled,
            options=replace(self.options, **options),
            watcher=self.notes,
        )

    def command(self, *arguments):
        return invoke(*arguments, "--db", self.db)

    def rows(self, *arguments):
        result = self.command(*arguments, "--format", "json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    def start(self, *arguments, **popen):
        """Start `ageaudit run` as a process of its own."""
        command = ["run", *arguments, "--db", self.db, "--models", self.models]
        return subprocess.Popen(
            [sys.executable, "-m", "ageaudit.tui.commands.main", *map(str, command)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **popen,
        )
