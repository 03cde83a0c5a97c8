"""Makes format_1.zip: a small project of drawn faces, its study, and the tables that release 0.1.0 gave.

Run it in a checkout of that release, with both model files at hand:  python freeze_format_1.py ZIP
"""

import json
import os
import shutil
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.study import Study
from tests.support.lab import jpeg
from tests.support.servers import Rekognition

HOME = Path("/tmp/project")
MODEL = """from pathlib import Path

def guess(image, box):
    with Path(__file__).with_name("calls").open("a") as calls:
        calls.write(".")
    wide = box is not None and box[2] - box[0] > 60
    return {{"age": {offset} + round(float(image.mean())) % 9, "wide": wide}}
"""


def write(name, *lines):
    (HOME / name).write_text("\n".join(lines) + "\n")
    return HOME / name


def fill(study):
    options = JobOptions(workers=1, allow_upload=True, rate=100)
    photos = HOME / "photos"
    photos.mkdir(parents=True)
    for number in range(14):
        (photos / f"{number}.jpg").write_bytes(jpeg(number, 5 + number % 3))
    shutil.copy(photos / "0.jpg", photos / "copy.jpg")
    (photos / "unlabelled.jpg").write_bytes(jpeg(50))
    (photos / "broken.jpg").write_bytes(b"not a photo")
    rows = [
        f"{n}.jpg,s{n // 2},{5 + n % 3},{'north' if n % 3 else 'south'},{n * 1.5},{n % 2 == 0}"
        for n in range(14)
    ]
    rows += ["copy.jpg,s0,5,south,0,True", "broken.jpg,s8,6,,,", "absent.jpg,s9,7,,,"]
    labels = write("ages.csv", "file,subject,age,site,lux,hat", *rows)
    for offset in (2, 4):
        write("model.py", MODEL.format(offset=offset))
        study.run(photos, labels=labels, providers=[f"py:{HOME}/model.py:guess", "aws"], options=options)
    study.stress(factors=["blur"], sample=3, options=options)

    for name, numbers, offset in [("1.csv", range(7), 1), ("1.csv", range(7), 2), ("2.csv", range(7, 16), 2)]:
        time.sleep(1.1)
        rows = [
            f"{n}.jpg,{5 + n % 3},{'' if n == 4 else 5 + offset + n % 4},{n}{'ab'[n % 2] * (n > 6)}"
            for n in numbers
        ]
        study.import_table(write(name, "file,age,vendor,room", *rows), estimates="vendor")
    (HOME / "saved").mkdir()
    for number in range(5):
        face = {"faceRectangle": {"width": 60}, "faceAttributes": {"age": 6.5 + number, "smile": number / 5}}
        write(f"saved/{number}.json", json.dumps([face]))
    study.import_responses(HOME / "saved", service="azure")

    study.exclude("3.jpg", reason="consent withdrawn")
    study.exclude("15.jpg", reason="a row with no file")
    (photos / "3.jpg").write_bytes(jpeg(60))
    (photos / "5.jpg").rename(photos / "five.jpg")
    labels.write_text(labels.read_text().replace("\n5.jpg", "\nfive.jpg"))
    study.run(options=options)


def tables(study):
    """The tables whose figures no later release has set out to change."""
    providers = study.versions()["name"].tolist()
    found = {
        name: getattr(study, name)() for name in ("status", "photos", "outcomes", "exclusions", "versions")
    }
    found["attributes"] = study.attributes()
    for name in ("accuracy", "correlations", "histogram", "outliers"):
        found[name] = getattr(study, name)(provider=providers)
    found["gate"] = study.gate(legal_age=7)
    found["dose_response"] = study.dose_response()[["provider", "factor", "dose", "n", "shift", "moved"]]
    return {
        name: json.loads(table.to_json(orient="records", double_precision=12))
        for name, table in found.items()
    }


def stored(path):
    """What SQL finds: the view, with its JSON read, and the services' responses."""
    with closing(sqlite3.connect(path)) as db:
        facts = db.execute("SELECT * FROM photo_facts ORDER BY file").fetchall()
        responses = db.execute("SELECT request, body FROM responses ORDER BY body, request").fetchall()
    return {
        "photo_facts": [[*row[:7], *(text and json.loads(text) for text in row[7:])] for row in facts],
        "responses": [list(row) for row in responses],
    }


if __name__ == "__main__":
    with Rekognition() as server:
        os.environ.update(
            server.environment, AWS_DEFAULT_REGION="eu-west-1", AWS_EC2_METADATA_DISABLED="true"
        )
        study = Study.open(HOME / "study.db")
        fill(study)
    (HOME / "expected.json").write_text(json.dumps(tables(study) | stored(study.path)))
    with closing(sqlite3.connect(study.path, isolation_level=None)) as db:
        db.executescript("UPDATE jobs SET owner = 'auditor@lab'; DELETE FROM cache; VACUUM")
    for name in ("calls", "study.db.lock"):
        (HOME / name).unlink()
    shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", HOME)
    shutil.rmtree(HOME)
