"""Tell from its header and its cells whether a column is about people, and whether it names them."""

import re
from collections.abc import Collection
from enum import Enum, auto
from functools import cache
from importlib import import_module

from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.headers import word_list


class Header(Enum):
    """What a header says about its column, as far as people go."""

    SUBJECT_ID = auto()  # `child_id`, `Target ID`, `Pupil`
    SUBJECT_NAME = auto()  # `Student name`, `Full name`
    PART_OF_NAME = auto()  # `Surname`, `first_name`
    BARE = auto()  # `id`, `id_num` or `name`: the subject's if it repeats, and otherwise the row's
    OTHER_PERSON = auto()  # `Photographer`, `rater_id`, `Taken by`
    UNKNOWN_ID = auto()  # `case_id`: it may or may not stand for a person
    UNKNOWN_NAME = auto()  # `Vlogger name`
    THING = auto()  # `site_id`, `camera_name`, `Ethnicity`
    UNKNOWN = auto()


_PICTURED = frozenset(
    word_list(
        "subject subj person identity participant child patient individual student pupil kid baby infant "
        "learner volunteer respondent celebrity celeb actor player athlete member client customer applicant "
        "candidate employee victim suspect sitter who"
    )
)
# Without "id" or "name", these mean something else: `target` is a model's label, and `face_num` a count.
_PICTURED_IF_ID = frozenset(word_list("target face"))
_OTHER_PEOPLE = frozenset(
    word_list(
        "photographer annotator labeller labeler rater coder reviewer examiner assessor auditor analyst "
        "operator officer investigator interviewer researcher technician tester staff worker teacher tutor "
        "coach doctor clinician nurse parent mother father guardian carer caregiver sibling witness "
        "author artist creator owner uploader credit copyright"
    )
)
# Places are often named after people.
_PLACES = frozenset(
    word_list(
        "site location place city town country region state school room lab clinic hospital centre center"
    )
)
_THINGS = _PLACES | frozenset(
    word_list(
        "studio class grade camera cam device phone lens sensor scanner make brand model vendor provider "
        "algorithm software dataset source set split fold batch run job shard part group cohort study "
        "experiment trial take attempt sequence condition category type kind label level status version "
        "format file image img photo picture frame shot face row page box annotation request response"
    )
)
# What a photo or a face is like. Such a column is no list of people, whatever else its header says.
_TRAITS = frozenset(
    word_list(
        "race ethnicity ethnic nationality language gender sex skin tone hair eye eyes colour color glasses "
        "eyewear expression emotion pose view lighting light background scene quality season month weather"
    )
)
_ID_WORDS = frozenset(word_list("id ids identifier uuid guid uid pid"))
_NUMBER_WORDS = frozenset(word_list("no nr num number ref reference"))
_NAME_WORDS = frozenset(word_list("name names fullname nom nombre nome naam navn namn"))
_PARTS_OF_NAMES = word_list(
    "surname forename firstname lastname givenname familyname middlename nickname initials "
    "vorname nachname prénom prenom apellido cognome voornaam achternaam"
)
_FILLERS = frozenset(word_list("s of the full legal preferred unique anon anonymous pictured shown"))
_IN_THE_PHOTO = re.compile(r" (?:in|on) (?:the )?(?:photo|picture|image|file)$")
_JOINED_WORDS = re.compile(
    rf"({'|'.join(sorted(_PICTURED | _PICTURED_IF_ID | _OTHER_PEOPLE))}|user|id)(id|name|no|num|number)"
)

# The languages whose given names are known.
_LOCALES = word_list("en en_IN en_NG en_PK ar_AA de_DE es_ES fr_FR it_IT nl_NL pl_PL pt_BR ru_RU sv_SE tr_TR")
# Given names that in a label table are more likely ordinary words.
_ORDINARY_WORDS = word_list(
    "male man young sad sunny dawn north west urban brown green gray red amber hazel olive long max val dev "
    "alpha cap april may june august spring summer autumn winter"
)
_NAME_SHAPE = re.compile(r"[^\W\d_]+(?:[ ,.'\u2019_-]+[^\W\d_]+){0,4}\.?")


@cache
def classify(name: str) -> Header:
    if joined := _JOINED_WORDS.fullmatch(headers.key(name)):
        parts = list(joined.groups())
    else:
        parts = _IN_THE_PHOTO.sub("", " ".join(headers.parts(name))).split()
    has_name = not _NAME_WORDS.isdisjoint(parts)
    has_id = not _ID_WORDS.isdisjoint(parts)
    # "Pupil no" is an id, and "no of pupils" a count.
    is_numbered = not _NUMBER_WORDS.isdisjoint(parts[-1:])
    ignored = _FILLERS | _NAME_WORDS | (_ID_WORDS | _NUMBER_WORDS if has_id or is_numbered else frozenset())
    whose = [part for part in parts if part not in ignored]
    last = whose[-1] if whose else ""  # in English, the last word says what a thing is: "photo credit"

    if any(part in headers.key(name) for part in _PARTS_OF_NAMES):
        return Header.PART_OF_NAME if _OTHER_PEOPLE.isdisjoint(whose) else Header.OTHER_PERSON
    if last in _OTHER_PEOPLE or last == "by":
        return Header.OTHER_PERSON
    if parts[-1:] == ["of"]:  # as in "Photo of"
        return Header.SUBJECT_ID
    if whose in ([], ["user"]) and (has_id or has_name):
        return Header.SUBJECT_NAME if "full" in headers.key(name) else Header.BARE
    pictured = _PICTURED | _PICTURED_IF_ID if has_id or has_name else _PICTURED
    if whose and (pictured.issuperset(whose) or (last == "code" and whose[0] in _PICTURED)):
        return Header.SUBJECT_NAME if has_name else Header.SUBJECT_ID
    is_numbered_thing = (has_id or is_numbered) and not _THINGS.isdisjoint(whose) and last not in pictured
    if last in _THINGS or is_numbered_thing or not _TRAITS.isdisjoint(whose):
        return Header.THING
    if has_name:
        return Header.UNKNOWN_NAME
    return Header.UNKNOWN_ID if has_id or is_numbered else Header.UNKNOWN


def holds_names(header: str, levels: Collection[str]) -> bool:
    """Whether a column with these different cells holds people's names."""
    kind = classify(header)
    if kind in (Header.SUBJECT_NAME, Header.PART_OF_NAME):
        return True
    # Codes such as "R2" and "A" name nobody.
    worded = [level for level in levels if len(level) > 1 and _NAME_SHAPE.fullmatch(level)]
    if kind in (Header.SUBJECT_ID, Header.BARE, Header.OTHER_PERSON):
        return bool(worded)
    if kind is Header.THING and headers.mentions(header, _PLACES | _TRAITS):
        return False
    if len(worded) < 2 or len(worded) <= len(levels) / 2:
        return False
    named = sum(not _given_names().isdisjoint(headers.words(level)) for level in worded)
    return named >= 2 and named > len(levels) / 2


def may_hold_names(header: str, levels: Collection[str]) -> bool:
    """Whether the cells are written like names, under a header that does not say what else they are."""
    kind = classify(header)
    if kind is not Header.UNKNOWN:
        return kind is Header.UNKNOWN_NAME
    capitalised = [
        level
        for level in levels
        if _NAME_SHAPE.fullmatch(level) and sum(map(str.isupper, level)) > 1 and " " in level
    ]
    return len(capitalised) > len(levels) * 2 / 3


@cache
def _given_names() -> frozenset[str]:
    """Faker's lists, which are loaded only if a table needs them."""
    lists = (import_module(f"faker.providers.person.{locale}").Provider.first_names for locale in _LOCALES)
    return frozenset(name.casefold() for names in lists for name in names if len(name) > 2).difference(
        _ORDINARY_WORDS
    )
