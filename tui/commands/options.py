"""The options that commands share. Each group reaches the command as one value."""

from __future__ import annotations

import functools
import gc
import math
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ageaudit.engine.attributes import LARGE_ERROR
from ageaudit.engine.ingest.options import LAYOUT_NAMES, LabelOptions
from ageaudit.engine.jobs.options import JobOptions

if TYPE_CHECKING:
    from ageaudit.engine.study import Study

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


class Finite(click.FloatRange):
    """Click's ranges let `nan` through, and no comparison with it is ever true."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return number if math.isfinite(number) else self.fail(f"{value} is not a finite number.", param, ctx)

    def _describe_range(self) -> str:
        """Click would write a range that has no ends as `x<=None`."""
        return "" if self.min is None and self.max is None else super()._describe_range()


PATH = click.Path(path_type=Path, readable=False)
COUNT = click.IntRange(min=1)
POSITIVE = Finite(min=0, min_open=True)
YEARS = Finite(min=0)
THRESHOLD = Finite()
"""An age or a score. A score may be negative."""
SHARE = Finite(min=0, max=1)
DB_HELP = "The study file. Default: AGEAUDIT_DB, else study.db."


def on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def named_db(given: Path | None) -> Path | None:
    """`--db` may stand before or after the command."""
    return given or click.get_current_context().find_root().params.get("db")


def default_db() -> Path:
    return Path(os.environ.get("AGEAUDIT_DB") or "study.db")


def study_path(given: Path | None) -> Path:
    return named_db(given) or default_db()


def _bundle(name: str, build: Callable[..., object], keys: Sequence[str], *options: Decorator) -> Decorator:
    """Add options to a command, and hand it `name=build(**their values)` in their place."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def call(**given: Any) -> Any:
            values = {key: given.pop(key) for key in keys if key in given}
            return command(**given, **{name: build(**values)})

        decorated: Command = call
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


@functools.cache
def _load_engine() -> type[Study]:
    # Modules are never garbage. Searching them as they load, and again at exit, takes a fifth of a command.
    gc.disable()
    from ageaudit.engine.study import Study

    gc.freeze()
    gc.enable()
    return Study


def _open(db: Path | None) -> Study:
    return _load_engine().open(study_path(db))


study = _bundle("study", _open, ["db"], click.option("--db", type=PATH, metavar="FILE", help=DB_HELP))

output = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json", "markdown", "latex"]),
    default="table",
    help="CSV and JSON hold every column, at full precision. Markdown and LaTeX are for papers.",
)

_SELECTION = (
    click.option("--ages", metavar="AGES", help="Only these ages, such as 1-18, 7, 18+ or 1-5,17."),
    click.option(
        "--where",
        multiple=True,
        metavar="'ATTRIBUTE OP VALUE'",
        help="Only photos that meet this, such as 'face.blur > 0.5'. Repeatable.",
    ),
)
selection = _bundle("selection", dict, ["ages", "where"], *_SELECTION)
scope = _bundle(
    "scope",
    dict,
    ["provider", "ages", "where"],
    click.option("--provider", multiple=True, metavar="NAME", help="Only this provider. Repeatable."),
    *_SELECTION,
)

legal_age = click.option(
    "--legal-age", type=click.IntRange(1, 120), default=18, show_default=True, help="The age of adulthood."
)
by = click.option(
    "--by",
    multiple=True,
    metavar="GROUPING",
    help="Give a row for each group of age, age_band, skin_tone, source, subject or an attribute. "
    "Repeat it to cross groups.",
)
per_person = click.option(
    "--per-person", is_flag=True, help="Count each person once, however many photos they have."
)
seed = click.option("--seed", type=click.IntRange(min=0), default=0, help="Choose another random draw.")
errors = click.option(
    "--errors",
    type=click.Choice(["all", "low", "high"]),
    default="all",
    help="All photos, those with an error up to --split, or those above it.",
)
split = click.option(
    "--split", type=YEARS, default=LARGE_ERROR, show_default=True, help="Years between low and high."
)
models = click.option(
    "--models",
    type=PATH,
    metavar="DIR",
    envvar="AGEAUDIT_MODELS",
    help="The only folder for model files. Default: AGEAUDIT_MODELS, else the user's cache.",
)

labels = _bundle(
    "label_options",
    LabelOptions,
    [field.name for field in fields(LabelOptions)],
    click.option("--layout", type=click.Choice(LAYOUT_NAMES), help="The ages are in the paths, laid out so."),
    click.option(
        "--pattern", metavar="REGEX", help="The ages are in the paths: groups age, subject and others."
    ),
    click.option("--file-column", metavar="COLUMN", help="The table's column of file names."),
    click.option("--age-column", metavar="COLUMN", help="The table's column of true ages."),
    click.option(
        "--subject-column", metavar="COLUMN", help="The table's column that says who is pictured, or none."
    ),
    click.option(
        "--box-columns",
        metavar="LEFT,TOP,RIGHT,BOTTOM",
        help="The table's columns that say which face is meant, or none.",
    ),
    click.option(
        "--category", "categories", multiple=True, metavar="COLUMN", help="Its numbers are codes. Repeatable."
    ),
    click.option("--encoding", metavar="NAME", help="The table's encoding, if not UTF-8."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2010."),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet."),
)

_JOB_KEYS = [field.name for field in fields(JobOptions)]
_LOCAL_WORK = (
    click.option("--workers", type=COUNT, metavar="N", help="Worker processes. Default: one for each core."),
    models,
    click.option("--remeasure", is_flag=True, help="Measure every photo again with the model files at hand."),
)
local_job = _bundle("job", JobOptions, _JOB_KEYS, *_LOCAL_WORK)
job = _bundle(
    "job",
    JobOptions,
    _JOB_KEYS,
    *_LOCAL_WORK,
    click.option("--allow-upload", is_flag=True, help="Agree to send photos to the cloud providers."),
    click.option("--rate", type=POSITIVE, metavar="N", help="Calls a second to each remote or py: provider."),
    click.option(
        "--max-calls",
        type=click.IntRange(min=0),
        metavar="N",
        help="Stop after N remote requests in all, or N calls to py: providers.",
    ),
    click.option("--keep-answers", is_flag=True, help="Do not check py: providers on five stored photos."),
    click.option("--retry-failed", is_flag=True, help="Try again wherever a step failed or gave no age."),
    click.option(
        "--timeout",
        type=POSITIVE,
        default=JobOptions.timeout,
        show_default=True,
        metavar="SECONDS",
        help="When a step on one photo or batch counts as hung.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Hand local work to this Dask cluster."),
)


max_unanswered = click.option(
    "--max-unanswered",
    type=SHARE,
    default=0.05,
    show_default=True,
    metavar="P",
    help="The share of photos that may lack an estimate, or have an unclear age or face.",
)


label_tables = click.option(
    "--labels",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="A table of true ages: CSV, a workbook, JSON or Parquet. Repeatable.",
)
