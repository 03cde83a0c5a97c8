"""How soon triage shows its first rows on 100,000 files, and how its own work grows with the case.

For the growth, the detector, the measures and the provider are replaced by constants. What is left is the
listing, hashing, planning and storing, which are the parts that could grow faster than the case.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import psutil

from ageaudit import CaseFile, JobOptions, Study
from ageaudit.engine.jobs import dispatch
from ageaudit.engine.steps.measures.face import FaceMeasures
from ageaudit.engine.steps.step import Result
from ageaudit.engine.vision import every_face
from ageaudit.engine.vision.detectors import Face
from tests.benchmarks.timing import DATA, seconds
from tests.support.lab import InProcess, jpeg

FILES = 100_000
MODEL = """
import zlib

def age(image, box):
    age.calls = getattr(age, "calls", 0) + 1
    return zlib.crc32(str(age.calls).encode()) % 600 / 10
"""


def fill(folder, count):
    """Bytes after a JPEG's end make each file distinct, so that none is taken for a copy."""
    folder.mkdir()
    photo = jpeg(0)
    for number in range(count):
        (folder / f"{number:06}.jpg").write_bytes(photo + b"%d" % number)
    return folder


def first_rows(home, photos, provider, audit):
    case = CaseFile(home / f"first-{provider.partition(':')[0]}.db")
    command = [
        "triage",
        photos,
        "--provider",
        provider,
        "--audit",
        audit,
        "--db",
        case.path,
        "--keep-answers",
    ]
    start = time.perf_counter()
    process = psutil.Popen(
        [sys.executable, "-m", "ageaudit.tui.commands.main", *map(str, command)],
        stderr=subprocess.PIPE,
        text=True,
    )
    assert any("The youngest faces so far" in line for line in process.stderr)
    wall = time.perf_counter() - start
    busy = [sum(one.cpu_times()[:2]) for one in (process, *process.children(recursive=True))]
    case.stop()
    process.communicate()
    print(
        f"{provider.partition(':')[0]}: first rows after {wall:.1f} s; "
        f"CPU by then {busy[0]:.1f} s in the job, {max(busy[1:]):.1f} s in the busiest worker"
    )


def growth(home, photos, provider, audit):
    case = CaseFile(home / f"{photos.name}.db")

    def job():
        case.triage(photos, provider=provider, audit=audit, options=JobOptions(keep_answers=True))

    with (
        patch.object(dispatch, "Pool", InProcess),
        patch.object(every_face, "find_every_face", lambda *_: [Face(64, 64, 110, 0, 0.9)]),
        patch.object(
            FaceMeasures,
            "run",
            lambda _, inputs: [Result("ok", attributes={"face.size": 110.0})] * len(inputs),
        ),
    ):
        whole, again = seconds(job, runs=1), seconds(job, runs=1)
    faces = case.summary().count(outcome="ok")
    print(f"{faces:,} faces: {1000 * whole / faces:.2f} ms a face; {again:.1f} s to run again")
    first = case.queue(limit=1)["file"][0]
    for title, work in {
        "200 rows": lambda: case.queue(limit=200, judged=False),
        "the counts": lambda: CaseFile(case.path).summary(),
        "the counts after a judgement": case.summary,
        "a judgement": lambda: case.judge(first, "minor"),
        "every row": case.queue,
    }.items():
        print(f"  {title}: {1000 * seconds(work):.0f} ms")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        (home / "model.py").write_text(MODEL)
        function, audit = f"py:{home / 'model.py'}:age", home / "audit.db"
        (home / "audited").mkdir()
        for file in sorted((DATA / "fgnet" / "images").glob("*A1[4-9].JPG")):
            (home / "audited" / file.name).symlink_to(file)
        Study.open(audit).run(home / "audited", providers=[function, "reference"])
        small, large = fill(home / "small", FILES // 10), fill(home / "large", FILES)
        for provider in (function, "reference"):
            first_rows(home, large, provider, audit)
        for photos in (small, large):
            growth(home, photos, function, audit)


if __name__ == "__main__":
    main()
