"""Labels that are written in the photos' paths."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.ages import parse_age
from ageaudit.engine.ingest.cells import quoted
from ageaudit.engine.text import printable


@dataclass(frozen=True)
class Layout:
    title: str
    example: str
    pattern: re.Pattern[str]
    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # what each group's codes stand for

    def fields(self, files: Sequence[str]) -> pd.DataFrame:
        """Each group's text for the files that fit, indexed by their place in `files`."""
        matches = (self.pattern.search(unicodedata.normalize("NFC", file)) for file in files)
        found = {at: match.groups("") for at, match in enumerate(matches) if match}
        if not found:
            raise AuditError(
                f"No path fits {self.title}, {quoted(self.example)}. "
                + (f"The first is {quoted(files[0])}." if files else "There are no photos."),
                "Give another --layout or --pattern, or a table with --labels.",
            )
        frame = pd.DataFrame(list(found.values()), list(found), range(1, self.pattern.groups + 1), object)
        frame = frame[list(self.pattern.groupindex.values())].set_axis(list(self.pattern.groupindex), axis=1)
        return frame.assign(**{name: frame[name].str.lower().map(to) for name, to in self.codes.items()})


def _layout(name: str, example: str, pattern: str, **codes: Mapping[str, str]) -> tuple[str, Layout]:
    return name, Layout(f"the {name} layout", example, re.compile(pattern, re.IGNORECASE), codes)


_AGE_FOLDER = r"\d+(?:\.\d+|-\d+|\+)?"
_AGE_PREFIX = r"(?:ages?[ _=-]?)?"
_OTHER_FOLDERS = rf"(?:(?!{_AGE_PREFIX}{_AGE_FOLDER}/)[^/]+/)*"
_NAMED_AGE_FOLDER = re.compile(r"(?:^|/)ages?[ _=-]?\d[^/]*/", re.IGNORECASE)
_SUBJECT_OR_BUCKET_FOLDER = re.compile(r"(?:^|/)(?:0\d\d+|00|\d[a-f])/")  # as in 007, 00 and 3f

LAYOUTS = dict(
    [
        _layout("fgnet", "001A02.JPG", r"(?:^|/)(?P<subject>\d{3})A(?P<age>\d\d)[a-z]?(?![a-z\d])[^/]*$"),
        # Where one of the two codes is absent, there is no telling which, so neither is read.
        _layout(
            "utkface",
            "9_1_2_20161219204347420.jpg",
            r"(?:^|/)(?P<age>\d{1,3})_(?:(?P<gender>\d?)_(?P<race>\d?)_|\d_?)?\d{15,17}(?!\d)[^/]*$",
            gender={"0": "male", "1": "female"},
            race={"0": "white", "1": "black", "2": "asian", "3": "indian", "4": "other"},
        ),
        _layout(
            "agedb",
            "120_Name_35_f.jpg",
            r"(?:^|/)\d+_(?P<subject>[^/\d][^/]*)_(?P<age>\d{1,3})_(?P<gender>[mf])\.[^/]*$",
            gender={"m": "male", "f": "female"},
        ),
        _layout(
            "afad",
            "15/112/116590-3.jpg",
            r"(?:^|/)(?P<age>\d{1,3})/(?P<gender>11[12])/(?:(?P<subject>\d+)-\d+\.)?[^/]*$",
            gender={"111": "male", "112": "female"},
        ),
        # With two numbered folders in a path, either could be the age.
        _layout(
            "folders",
            "12/a.jpg",
            rf"^{_OTHER_FOLDERS}{_AGE_PREFIX}(?P<age>{_AGE_FOLDER})/{_OTHER_FOLDERS}[^/]+$",
        ),
    ]
)


def named_layout(name: str) -> Layout:
    if name not in LAYOUTS:
        raise AuditError(
            f"There is no layout {quoted(name)}.", f"Give --layout one of: {', '.join(LAYOUTS)}."
        )
    return LAYOUTS[name]


def pattern_layout(pattern: str) -> Layout:
    hint = r"For names like anna_12.jpg, give --pattern '(?P<subject>[a-z]+)_(?P<age>\d+)'."
    try:
        # Most other languages write a named group without the P.
        compiled = re.compile(re.sub(r"(?<!\\)\(\?<(?=\w)", "(?P<", pattern))
    except (re.error, OverflowError, RecursionError) as error:
        raise AuditError(f"The pattern is not a regular expression: {printable(error)}.", hint) from error
    if "age" not in compiled.groupindex:
        raise AuditError("The pattern has no group named age.", hint)
    return Layout("the pattern", pattern, compiled)


def recognise(files: Sequence[str]) -> Layout | None:
    """The layout that gives an age for most of the files, if there is one."""
    sample = files[:: len(files) // 2_000 + 1]
    fitting = _fitting(sample)
    if "folders" in fitting and _numbered_otherwise(sample, fitting["folders"]["age_low"]):
        del fitting["folders"]
    if not fitting:
        return None
    ages = pd.DataFrame({name: found["age_low"] for name, found in fitting.items()})
    if (ages.nunique(axis=1) > 1).any():
        raise AuditError(
            f"The paths fit several layouts, which give different ages: {', '.join(fitting)}.",
            "Choose one with --layout.",
        )
    return LAYOUTS[next(iter(fitting))]


def ages_in_paths(files: Sequence[str]) -> dict[str, pd.DataFrame]:
    """The ages that the paths plainly state, by layout. A folder with a bare number may be anything."""
    fitting = _fitting(files)
    if not any(_NAMED_AGE_FOLDER.search(file) for file in files):
        fitting.pop("folders", None)
    return fitting


def _fitting(files: Sequence[str]) -> dict[str, pd.DataFrame]:
    """For each layout that fits most of the files, the ages that it gives, indexed by the file's place."""
    fitting = {}
    for name, layout in LAYOUTS.items():
        matches = map(layout.pattern.search, files)
        read = {at: parse_age(match["age"]) for at, match in enumerate(matches) if match}
        ages = {at: age for at, age in read.items() if age.outcome == "ok"}
        impossible = len(read) - len(ages)
        # Folders that count past the oldest age are numbered by something else.
        if len(ages) > len(files) / 2 and impossible <= max(1, len(ages) / 50):
            fitting[name] = pd.DataFrame(list(ages.values()), list(ages))
    return fitting


def _numbered_otherwise(files: Sequence[str], ages: pd.Series) -> bool:
    """Whether numbered folders are as likely to be subjects or hash buckets as ages."""
    if any(_NAMED_AGE_FOLDER.search(file) for file in files):
        return False
    if any(_SUBJECT_OR_BUCKET_FOLDER.search(file) for file in files):
        return True
    # Buckets are filled evenly up to 99, whereas few photos show anyone over 85.
    return bool(ages.nunique() >= 50 and (ages > 85).mean() > 0.1)
