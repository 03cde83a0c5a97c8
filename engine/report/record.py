"""The section that lets someone else check the audit: what it was made from, and with what."""

import platform
from collections.abc import Mapping
from importlib import metadata
from typing import Any

import numpy as np

from ageaudit.engine.cases.selection import as_list
from ageaudit.engine.cells import plain
from ageaudit.engine.reading.provenance import Provenance
from ageaudit.engine.report import left_out, providers
from ageaudit.engine.report.audit import Audit
from ageaudit.engine.report.blocks import Blocks, Cell, Facts, Heading, Table, Text, plain_table, table
from ageaudit.engine.tables.shared.catalogue import is_described
from ageaudit.engine.tables.shared.rough import marked
from ageaudit.engine.tables.shared.titles import distinct_titles
from ageaudit.engine.text import counted

LIBRARIES = ("ageaudit", "numpy", "scipy", "pandas", "opencv-python-headless", "dlib-bin", "pillow")
MODELS = {"yunet": "YuNet", "hog": "dlib's HOG", "dlib68": "dlib's 68 points", "mean": "A mean face shape"}
PRINTED_OPTIONS = {
    "providers",
    "factors",
    "estimates",
    "service",
    "layout",
    "categories",
    "encoding",
    "date_order",
    "ages",
    "where",
}
"""The options that hold only fixed words, conditions, or the names of columns and providers.

Any other text waits for `file_names`.
"""
SOURCES = {
    "folder": ("Photos", "From a folder"),
    "labels": ("Labels", "From a table"),
    "import": ("Estimates", "Imported"),
}
MOST_JOBS, MOST_ATTRIBUTES, MOST_LEVELS, BARS = 14, 200, 3, 16


def section(audit: Audit) -> Blocks:
    record = audit.provenance
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in LIBRARIES)
    conditions = "".join(f", {marked(condition)}" for condition in audit.where)
    facts = [("Study", str(audit.study.path))] if audit.file_names else []
    facts += [("This report", f"{audit.everyone.name.capitalize()}{conditions}; legal age {audit.legal_age}")]
    if audit.criteria is not None:
        name = f"{audit.criteria.file_name}, " if audit.file_names else ""
        facts = [
            *audit.criteria.about_titled,
            ("Criteria file", f"{name}SHA-256 {audit.criteria.sha256}"),
            *facts,
        ]
    facts += [("Written with", f"{versions}; Python {platform.python_version()}")]
    yield Facts(facts + _inputs(record, audit))
    if record.photo_set:
        recipe = "each distinct image's SHA-256 in hex, sorted, and each followed by a newline"
        yield Text(f"The photo set's hash is the SHA-256 of {recipe}.", "note")
    yield Heading("Providers")
    yield Facts(
        [(one.name, providers.in_full(one, audit)) for one in record.providers if one.name in audit.providers]
    )
    yield Heading("Jobs")
    jobs = [
        [job.started, job.kind, job.state, _options(_without_other_providers(job.options, audit), audit)]
        for job in record.jobs[:MOST_JOBS]
    ]
    yield plain_table("The latest jobs, newest first.", ["Started (UTC)", "Job", "State", "Options"], jobs)
    yield Heading("Exclusions")
    yield from left_out.exclusions(audit)
    yield Heading("Corrections")
    yield from left_out.corrections(audit)
    yield from _descriptions(audit)
    yield from _attributes(audit)


def _inputs(record: Provenance, audit: Audit) -> list[tuple[str, str]]:
    facts = []
    for source in record.sources:
        title, origin = SOURCES[source.kind]
        if source.path is None:
            origin = "From the photos' paths"
        elif audit.file_names:
            origin += f" {source.path}"
        parts = [origin, source.sha256 and f"SHA-256 {source.sha256}", _options(source.options, audit)]
        if source.status == "current":
            facts.append((title, "; ".join(filter(None, parts))))
    if record.photo_set:
        facts.append(("Photo set", f"{counted(record.images, 'image')}, SHA-256 {record.photo_set}"))
    for key, title in (("detector", "Face detector"), ("landmarks", "Landmarks")):
        if key in record.setup:
            name, _, sha256 = record.setup[key].partition(":")
            facts.append((title, MODELS.get(name, name) + (sha256 and f", SHA-256 {sha256}")))
    if audit.appearance.model:
        facts.append(("Appearance model", audit.appearance.model))
    if "recipe" in record.setup:
        # Each part is a measure's name and its version. A described flag's name is free text.
        built_in = [part for part in record.setup["recipe"].split(", ") if not is_described(part)]
        facts.append(("Measures' version", ", ".join(built_in)))
    return facts


def _descriptions(audit: Audit) -> Blocks:
    tried, kept = audit.appearance.tried, audit.appearance.kept
    if not tried:
        return
    yield Heading("Described flags")
    text = (
        f"The auditor tried {counted(tried, 'description')}, counting each wording and each cut, and kept "
        f"{kept:,}. All count in the correction for many tests."
    )
    if kept and audit.file_names:
        yield table("descriptions", audit.study.table("descriptions").rows, text)
    elif kept:
        yield Text(
            f"{text} Their words and names are free text, so only a report with --file-names gives them all. "
            "Here a name may be numbered, as in “appearance.described_1”."
        )
    else:
        yield Text(text)


def _without_other_providers(options: Mapping[str, Any], audit: Audit) -> dict[str, Any]:
    """A job may have asked several vendors, and one vendor's report must not name the others."""
    covered = {name.rpartition("@")[0] or name for name in audit.providers} | set(audit.providers)
    kept = dict(options)
    for key in ("providers", "specs"):  # A spec is stored as NAME=SPEC.
        kept[key] = [one for one in options.get(key, []) if one.partition("=")[0] in covered]
    kept["estimates"] = [column for name, column in options.get("estimates", {}).items() if name in covered]
    if options.get("service") not in covered:
        kept.pop("service", None)
    return kept


def _options(options: Mapping[str, Any], audit: Audit) -> str:
    def may_show(key: str, value: object) -> bool:
        return (
            audit.file_names
            or isinstance(value, int | float)
            or key in PRINTED_OPTIONS
            or key.endswith("_column")
        )

    given = {
        key: value for key, value in options.items() if value is not False and value not in (None, "", [])
    }
    if "where" in given:
        given["where"] = audit.conditions(as_list(given["where"]))
    return "; ".join(
        f"{key.replace('_', ' ')}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
        for key, value in given.items()
        if may_show(key, value)
    )


def _attributes(audit: Audit) -> Blocks:
    known = audit.attributes
    if known.empty:
        return
    yield Heading("Attributes")
    titles = distinct_titles(known["attribute"])
    rows = [
        [
            Cell(titles[row["attribute"]]),
            Cell(row["attribute"]),
            Cell(row["meaning"].removesuffix(".")),
            Cell(f"{row['n']:,}", "number"),
            *_spread(row),
        ]
        for row in known.head(MOST_ATTRIBUTES).to_dict("records")
    ]
    which = f"The first {MOST_ATTRIBUTES} of {len(known):,}" if len(known) > len(rows) else "All"
    caption = (
        f"{which} attributes, with their distribution over the whole study, as in Tables I and II of the "
        "paper on underage facial age estimation by Anda et al. (2020)."
    )
    headings = [
        Cell("Attribute"),
        Cell("Name in filters"),
        Cell("Meaning"),
        Cell("Photos", "number"),
        Cell("Values"),
        Cell("Distribution"),
    ]
    yield Table(caption, headings, rows)


def _spread(row: Mapping[Any, Any]) -> tuple[Cell, Cell]:
    if not row["n"]:
        return Cell(""), Cell("")
    if row["kind"] == "number":
        counts = np.histogram(row["percentiles"], BARS)[0]
        ends = dict.fromkeys(plain(row[end]) for end in ("lowest", "highest"))
        text = " to ".join(ends) + (row["unit"] and f" ({row['unit']})")
    else:
        counts = np.array([*row["levels"].values(), *[0] * BARS][:BARS])
        levels = [f"{level} ({count:,})" for level, count in row["levels"].items()]
        text = ", ".join([*levels[:MOST_LEVELS], "…"] if len(levels) > MOST_LEVELS else levels)
    return Cell(text), Cell("", bars=(counts / counts.max()).tolist())
