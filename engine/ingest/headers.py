"""The usual names of columns, and what a name says about its column.

A header's key is its letters and digits in lower case, so `File Name` and `file_name` share one.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.cells import quoted
from ageaudit.engine.text import first_few


def word_list(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Each list holds keys, the likeliest first.
FILE = word_list(
    "filepath imagepath imgpath photopath relativepath relpath fullpath file filename imagefile "
    "imagefilename imgfile photofile path image imagename img imgname photo photoname picture originalimage "
    "fname files images imageid imgid photoid fileid imagenumber photonumber"
)
AGE_GROUP = word_list("agerange agegroup ageband")
AGE = (
    word_list(
        "realage trueage actualage agetrue groundtruthage gtage agegt chronologicalage knownage ageatphoto "
        "ageatcapture age ageyears ageinyears ageyrs ageyr agey agemonths ageinmonths ageweeks ageinweeks "
        "agedays ageindays ages agelabel labelage subjectage groundtruth ytrue"
    )
    + AGE_GROUP
)
AGE_FROM = word_list("agemin minage agelow agefrom")
AGE_TO = word_list("agemax maxage agehigh ageto")
BORN = word_list("dateofbirth birthdate dob born birthday birth")
TAKEN = word_list(
    "photodate dateofphoto datetaken takendate capturedate dateofcapture datecaptured imagedate phototaken "
    "taken takenon takenat captured capturedat datetimeoriginal date"
)

_IDENTIFIER_WORDS = frozenset(
    word_list("id ids uuid guid hash md5 sha sha1 sha256 checksum url uri path filename serial email")
)
_IDENTIFIERS = frozenset(FILE + word_list("index idx row rownumber no nr number unnamed0 casenumber caseno"))
_ESTIMATE_WORDS = frozenset(word_list("pred preds predicted prediction est estimate estimated guess"))
_AGE_WORDS = frozenset(word_list("age ages birth yob minor adult error err residual mae"))

# How a header spells each unit of age. Years come first, since "Age (years, months)" counts in years.
_UNIT_WORDS = {
    "y": word_list("years year yrs yr"),
    "m": word_list("months month mths mth mnths mos mo"),
    "w": word_list("weeks week wks wk"),
    "d": word_list("days day"),
}
_ANY_UNIT = "|".join(spelling for spellings in _UNIT_WORDS.values() for spelling in spellings)
_UNIT_IN_KEY = re.compile(rf"\w*age(?:in)?({_ANY_UNIT})")
_LETTER_AS_UNIT = re.compile(r"^age[ _.-]([ymwd])$|[(\[]([ymwd])[)\]]$", re.IGNORECASE)


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())


def key(name: str) -> str:
    """A column's name without its case, spacing and punctuation."""
    return "".join(words(name))


def parts(name: str) -> list[str]:
    """The words of a header, with `camelCase` and `age2` split as well."""
    return words(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[Aa]ge)(?=\d)", " ", name))


def mentions(name: str, wanted: Iterable[str]) -> bool:
    """Whether the header has one of these words."""
    return not set(parts(name)).isdisjoint(wanted)


def is_identifier(name: str) -> bool:
    return key(name) in _IDENTIFIERS or mentions(name, _IDENTIFIER_WORDS)


def is_about_age(name: str) -> bool:
    """Whether the column restates an age, an estimate of it, or the difference."""
    return key(name) in AGE + BORN or mentions(name, _AGE_WORDS)


def is_estimate(name: str) -> bool:
    return mentions(name, _ESTIMATE_WORDS)


def is_true_age(name: str) -> bool:
    """For longer names than the usual ones, such as "Age at time of photo" and "true_age_mos"."""
    if re.match(r"(?:(?:true|real|actual) )?age (?:at|in|when|on) ", " ".join(words(name))):
        return True
    return re.sub(rf"(?:in)?(?:{_ANY_UNIT}|[ymwd])$", "", key(name)) in AGE


def stated_unit(name: str) -> str | None:
    """The first letter of the unit that a column of ages is named for, if its header gives one."""
    if letter := _LETTER_AS_UNIT.search(name):
        return (letter[1] or letter[2]).lower()
    found = parts(name)
    if joined := _UNIT_IN_KEY.fullmatch(key(name)):
        found = ["age", joined[1]]
    units = set()
    for before, part in pairwise(["", *found]):
        # "Age at 6 month visit" and "Age on day of photo" name a time, not a unit.
        is_vague = part in ("year", "month", "week", "day") and f"({part})" not in name.lower()
        if not before.isdigit() and (not is_vague or before in ("age", "in", *_ESTIMATE_WORDS)):
            units.add(part)
    return next((unit for unit, spellings in _UNIT_WORDS.items() if units.intersection(spellings)), None)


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
    return first_few(names, most, quoted)
