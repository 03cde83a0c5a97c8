"""Each table is declared once: the API documents it, and every way of showing it uses the same words."""

import inspect
import json
import re
import subprocess
import sys
from dataclasses import MISSING, dataclass, fields

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from ageaudit import Study
from ageaudit.db import descriptions, steps
from ageaudit.db.connection import transaction
from ageaudit.db.study_file import connect
from ageaudit.engine.cells import number
from ageaudit.engine.tables.registry import TABLES, table_named
from ageaudit.engine.tables.shared.table import CasesTable
from tests.app.driver import opened
from tests.support.lab import Lab
from tests.support.pages import Page

METHODS = [name for name, _ in inspect.getmembers(Study, callable) if not name.startswith("_")]
REQUIRED = {"a": "v", "b": "w", "attribute": "label.hat", "factor": "blur", "name": "cap"}


@dataclass(frozen=True, kw_only=True)
class OverTable(CasesTable):
    """How many errors are over a limit.

    Args:
        limit: The limit, in years.
    """

    limit: float = 1.0

    keys = ("provider", "over")
    columns = (number("over", "Over the limit"),)

    def rows(self, cases, provider):
        return pd.DataFrame([{"over": (cases["absolute"] > self.limit).sum()}])

    def headline(self, request, rows):
        yield f"{rows['over'].sum()} errors are over {self.limit:g} years."


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    lab, rng = Lab(tmp_path_factory.mktemp("tables")), np.random.default_rng(0)
    lines = ["file,subject,age,v,w,hat"]
    for place in range(600):
        age, hat = 14 + place % 8, rng.random() < 0.3
        lines.append(
            f"{place}.jpg,{place // 2},{age},{age + rng.normal(4 * hat, 1)},{age + rng.normal()},{hat}"
        )
    lab.study.import_table(lab.table("t.csv", *lines), estimates=["v", "w"])
    with connect(lab.db, write=True) as db, transaction(db):  # As if its photos had been withdrawn.
        descriptions.save(db, descriptions.Description("appearance.cap", "in a cap", b"", 0.05))
        steps.save(db, "measure", "appearance.cap", "appearance.cap", {})
    return lab


def test_a_new_table_is_one_class_and_one_line(filled, monkeypatch):
    monkeypatch.setitem(TABLES, "over", f"{__name__}:OverTable")
    expected = int((filled.study.cases("v", ages="0-17")["absolute"] > 3).sum())
    result = filled.study.table("over", {"limit": 3}, provider="v", ages="0-17")
    assert result.rows.to_dict("records") == [{"provider": "v", "over": expected}]
    command = ("table", "over", "--limit", "3", "--provider", "v", "--ages", "0-17")
    assert filled.rows(*command) == [{"provider": "v", "over": expected}]
    printed = filled.command(*command).stdout
    assert "Over the limit" in printed and f"{expected} errors are over 3 years." in printed
    assert "The limit, in years." in filled.command("table", "over", "--help").stdout


@pytest.mark.parametrize("name", METHODS)
def test_every_method_has_real_keywords_and_names_them(name):
    method = getattr(Study, name)
    for parameter in inspect.signature(method).parameters.values():
        assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        if parameter.name != "self":
            assert re.search(
                rf"`{parameter.name}`|^ +{parameter.name}: ", inspect.getdoc(method), re.MULTILINE
            )
    assert inspect.getdoc(method)


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_the_same_by_method_and_by_command_and_names_its_columns(filled, name, tmp_path):
    criteria = tmp_path / "criteria.toml"
    criteria.write_text('[[limit]]\nmetric = "mae"\nmax = 99\n')
    required = {**REQUIRED, "criteria": str(criteria)}
    options = fields(table_named(name))
    given = {option.name: required[option.name] for option in options if option.default is MISSING}
    method = getattr(filled.study, name)
    defaults = inspect.signature(method).parameters
    assert all(
        defaults[one.name].default == one.default or not one.default
        for one in options
        if one.name not in given
    )
    rows = method(**given)
    assert all(f"`{key}`" in method.__doc__ for key in rows if "." not in key)
    flags = [part for key, value in given.items() for part in (f"--{key}", value)]
    printed = filled.rows("table", name, *flags)
    assert [list(row) for row in printed] == [list(rows)] * len(rows)
    assert filled.command("table", name, *flags).exit_code == 0


def test_a_failed_check_stops_a_pipeline_under_either_command(filled):
    assert filled.command("table", "check", "--max-mae", "0.1").exit_code == 1


def test_the_record_of_filters_is_not_counted_as_a_limit(filled):
    result = filled.study.table("check", {"max_mae": 9}, provider="v", ages="0-17")
    assert "filters" in set(result.rows["check"])
    assert [statement.text for statement in result.headline] == [f"Passes all {len(result.rows) - 1} limits."]


@pytest.mark.parametrize(
    ("name", "options", "command", "key"),
    [
        ("accuracy", {}, "accuracy", "4"),
        ("findings", {}, "findings", "2"),
        ("correlations", {}, "correlations", "3"),
        ("safe_threshold", {}, "gate", "5"),
        ("compare", {"a": "v", "b": "w"}, "compare v w", "7"),
    ],
)
async def test_the_api_command_app_and_report_give_one_headline(filled, name, options, command, key):
    # The report leads with minors, so these are the photos that all four cover.
    ages = "0-17" if name in ("compare", "correlations") else None
    headline = filled.study.table(name, options, ages=ages).headline[0].text
    assert headline in filled.command(*command.split(), *(["--ages", ages] if ages else [])).stdout
    page = filled.home / "report.html"
    if not page.exists():
        filled.study.report(page)
    assert headline in Page(page.read_text()).text
    async with opened(filled.db, (300, 50)) as app:
        await app.press(*key, *(["a"] if ages else []))
        if name == "correlations":  # That page leads with how many strong cells hold up.
            headline = filled.study.table("strong_cells", ages=ages).headline[0].text
        assert headline in app.words


def test_without_ids_no_table_speaks_of_people_or_shows_a_count_of_subjects(lab):
    rows = (f"{n}.jpg,{10 + n % 7},{9 + n % 11},{n % 2 == 0}" for n in range(60))
    lab.study.import_table(lab.table("t.csv", "file,age,guess,hat", *rows), estimates="guess")
    for command in ("accuracy", "coverage", "correlations", "findings --all"):
        output = lab.command(*command.split()).output
        assert "photos" in output.lower() and not re.search("people|person|Subjects", output), command


def test_status_and_the_report_say_that_labels_have_changed(lab):
    lines = [f"{name},7" for name in lab.draw(3)]
    lab.run(lab.model(), labels=lab.table("secret.csv", "file,age", *lines))
    warning = "1 label table changed after it was read"
    assert warning not in lab.command("status").stderr
    lab.table("secret.csv", "file,age", *lines[:2])
    assert warning in lab.command("status").stderr
    assert json.loads(lab.command("status", "--format", "json").stdout)
    text = Page(lab.study.report(lab.home / "r.html").read_text()).text
    assert warning in text and "secret" not in text


def test_removing_colour_from_monochrome_photos_tests_nothing(lab):
    for name in lab.draw(10):
        Image.open(lab.photos / name).convert("L").save(lab.photos / name, "JPEG")
    lab.run(lab.model())
    lab.study.stress(factors=["greyscale", "darken"], options=lab.options)
    rows = lab.study.tolerance().set_index("factor")
    assert rows.loc["greyscale", "experiment"] == "untested" and np.isnan(rows.loc["greyscale", "tolerated"])
    assert "already monochrome" in rows.loc["greyscale", "sentence"]
    assert rows.loc["darken", "experiment"] != "untested"


async def test_the_app_and_the_report_show_the_face_that_a_row_means(lab):
    both = Image.new("RGB", (256, 128))
    for place, name in enumerate(lab.draw(2)):
        both.paste(Image.open(lab.photos / name), (128 * place, 0))
        (lab.photos / name).unlink()
    both.save(lab.photos / "two.jpg")
    labels = lab.table(
        "l.csv", "file,age,x_min,y_min,x_max,y_max", "two.jpg,5,20,10,108,118", "two.jpg,41,148,10,236,118"
    )
    lab.run(lab.model(), labels=labels)
    page = lab.study.report(lab.home / "r.html", photos=True, ages="all", legal_age=99).read_text()
    assert len(set(re.findall(r"data:image/jpeg;base64,([^\"]+)", page))) == 2
    async with opened(lab.db, (200, 50)) as app:
        await app.press("6")
        details = []
        for age in (5, 41):
            await app.point(age=age)
            details.append(app.page.explain(app.page.shown_view, app.row, "file").text.plain)
        assert "41" in details[1].splitlines()[0] + details[1].splitlines()[1]
        assert details[0] != details[1]


def test_showing_a_table_loads_no_reader_of_files_or_photos(filled):
    heavy = {"cv2", "scipy.stats", "matplotlib", "boto3", "ageaudit.engine.ingest.formats"}
    script = (
        f"import sys, ageaudit; ageaudit.Study.open({str(filled.db)!r}).table('findings').headline;"
        f"print(*{heavy!r} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


def test_opposite_effects_on_minors_and_adults_are_not_ruled_out(lab):
    rng = np.random.default_rng(0)
    age = rng.integers(10, 26, 8000)
    hat, coin = rng.random((2, len(age))) < 0.5
    error = 4 + rng.normal(0, 1, len(age)) + np.where(age < 18, 1.5, -1.5) * hat
    files = [f"{place}.jpg" for place in range(len(age))]
    table = pd.DataFrame({"file": files, "age": age, "guess": age + error, "hat": hat, "coin": coin})
    lab.study.import_table(table, estimates="guess")
    for ages in (None, "12-23"):
        cancelled, harmless = lab.study.findings(ages=ages).to_dict("records")
        assert cancelled["attribute"] == "label.hat" and -0.5 < cancelled["low"] < 0 < cancelled["high"] < 0.5
        assert cancelled["verdict"] == "unclear" and "among minors alone" in cancelled["sentence"]
        assert harmless["verdict"] == "ruled_out" and pd.isna(harmless["sentence"])
    assert lab.study.findings(ages="18+")["verdict"].tolist() == ["found", "ruled_out"]
