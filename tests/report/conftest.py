"""A small study whose names and labels are as awkward as a real case's can be."""

import pandas as pd
import pytest

from ageaudit.engine.demo.cohort import write_cohort
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.report.page import write_report
from ageaudit.engine.study import Study
from tests.appearance.conftest import model  # noqa: F401
from tests.support.pages import FORMULA, MARKUP

PROVIDER = """
def guess(image, box):
    if image[128, 128].sum() % 5 == 0:
        raise OSError(f"cannot open {__file__}")
    return {"age": image[96:160, 96:160].mean() / 8, "match": f"secret person {image[0, 0, 0] % 3}"}
"""


@pytest.fixture(scope="package")
def study(tmp_path_factory):
    """`secret` is in every folder, file, subject, label, answer, error and job condition."""
    home = tmp_path_factory.mktemp("secret_case")
    folder, options = home / "secret_photos", JobOptions(workers=1)
    table = write_cohort(folder, subjects=12)
    labels = pd.read_csv(table)
    for file in labels["file"]:
        (folder / file).rename(folder / f"secret_{file}")
    labels = labels.assign(file="secret_" + labels["file"], subject="secret_" + labels["subject"])
    labels["thumbnail"] = "thumbs/" + labels["file"]
    labels["sheet"] = [f"scans/secret_sheet_{place % 3}.pdf" for place in labels.index]
    labels[MARKUP] = [(MARKUP, FORMULA)[place % 2] for place in labels.index]
    labels.to_csv(table, index=False)
    (folder / labels["file"][0]).write_bytes(b"not a photo")
    (folder / labels["file"][1]).write_bytes((folder / labels["file"][2]).read_bytes())
    (home / "secret_model.py").write_text(PROVIDER)
    study = Study.open(home / "secret.db")
    study.run(folder, labels=table, providers=f"py:{home / 'secret_model.py'}:guess", options=options)
    study.stress(factors=["darken", "roll"], sample=14, options=options)
    study.stress(
        factors=["darken"], sample=1, where="label.sheet != scans/secret_sheet_1.pdf", options=options
    )
    study.exclude(labels["file"][4], reason="consent was withdrawn")
    study.exclude(labels["file"][5], reason="the same sitting as SECRET_s003")
    study.exclude(labels["file"][6], reason="see secret notes.docx")
    return study


@pytest.fixture(scope="package")
def report(study, tmp_path_factory):
    return write_report(study, tmp_path_factory.mktemp("out") / "report.html")


@pytest.fixture(scope="package")
def named_report(study, tmp_path_factory):
    return write_report(study, tmp_path_factory.mktemp("named") / "report.html", file_names=True)
