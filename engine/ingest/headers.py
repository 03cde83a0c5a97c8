"""The usual names of columns, and what a name says about its column."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.cells import quoted


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Each list holds keys, the likeliest first.
FILE = _names(
    "filepath imagepath imgpath photopath relativepath relpath fullpath file filename imagefile "
    "imagefilename imgfile photofile path image imagename img imgname photo photoname picture originalimage "
    "fname files images imageid imgid photoid fileid"
)
AGE_GROUP = _names("agerange agegroup ageband")
AGE = (
    _names(
        "realage trueage actualage agetrue groundtruthage gtage agegt chronologicalage knownage ageatphoto "
        "ageatcapture age ageyears ageinyears ageyrs ageyr agey agemonths ageinmonths ageweeks ageinweeks "
        "agedays ageindays ages agelabel labelage subjectage groundtruth ytrue"
    )
    + AGE_GROUP
)
AGE_FROM = _names("agemin minage agelow agefrom")
AGE_TO = _names("agemax maxage agehigh ageto")
SUBJECT_ID = _names(
    "subject subjectid personid person identity identityid participant participantid childid patientid "
    "individual individualid faceid"
)
SUBJECT_NAME = _names("subjectname personname participantname childname fullname")
MAYBE_SUBJECT = _names("id name userid")
BORN = _names("dateofbirth birthdate dob born birthday birth")
TAKEN = _names(
    "photodate dateofphoto datetaken takendate capturedate dateofcapture datecaptured imagedate phototaken "
    "taken takenon takenat captured capturedat datetimeoriginal date"
)

_IDENTIFIER_WORDS = frozenset(
    _names("id ids uuid guid hash md5 sha sha1 sha256 checksum url uri path filename serial email surname")
)
_IDENTIFIERS = frozenset(
    FILE
    + SUBJECT_ID
    + SUBJECT_NAME
    + MAYBE_SUBJECT
    + _names("index idx row rownumber no nr number unnamed0 firstname lastname casenumber caseno")
)
_ESTIMATE_WORDS = frozenset(_names("pred preds predicted prediction est estimate estimated guess"))
_AGE_WORDS = frozenset(_names("age ages birth yob minor adult error err residual mae"))


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())


def key(name: str) -> str:
    """A column's name without its case, spacing and punctuation."""
    return "".join(words(name))


def _parts(name: str) -> set[str]:
    return set(words(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[Aa]ge)(?=\d)", " ", name)))


def names_identifier(name: str) -> bool:
    return key(name) in _IDENTIFIERS or not _parts(name).isdisjoint(_IDENTIFIER_WORDS)


def names_age(name: str) -> bool:
    """Whether the column restates an age, an estimate of it, or the difference."""
    return key(name) in AGE + BORN or not _parts(name).isdisjoint(_AGE_WORDS)


def names_estimate(name: str) -> bool:
    return not _parts(name).isdisjoint(_ESTIMATE_WORDS)


def names_true_age(name: str) -> bool:
    """For longer names than the usual ones, such as "Age at time of photo"."""
    return re.match(r"(?:(?:true|real|actual) )?age (?:at|in|when|on) ", " ".join(words(name))) is not None


def are_siblings(name: str, other: str) -> bool:
    """As `model_a` and `model_b` are."""
    return not _parts(name).isdisjoint(_parts(other))


def age_unit(name: str) -> str:
    """The first letter of the unit that an age column is named for."""
    return next(
        (unit[0] for unit in ("month", "week", "day") if f"{unit}s" in key(name) and "year" not in key(name)),
        "y",
    )


def usual(columns: Iterable[str], keys: Sequence[str]) -> list[str]:
    """The columns that have one of these usual names, the likeliest first."""
    return sorted((name for name in columns if key(name) in keys), key=lambda name: keys.index(key(name)))


def named(columns: Sequence[str], wanted: str, flag: str, *, noun: str = "column") -> str:
    """The column that the user means by the value of a flag."""
    if wanted in columns:
        return wanted
    alike = [name for name in columns if key(name) == key(wanted)]
    if len(alike) != 1:
        raise AuditError(
            f"There is {'more than one' if alike else 'no'} {noun} {quoted(wanted)}.",
            f"Give {flag} one of: {listed(columns)}.",
        )
    return alike[0]


def listed(names: Sequence[str], most: int = 20) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more
