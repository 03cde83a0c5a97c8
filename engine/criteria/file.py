"""Reading a criteria file. Whatever could be misread is refused, since a mistyped limit must not pass."""

import datetime
from dataclasses import fields
from pathlib import Path

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.cases.filters import parse_ages
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.criteria.age_cover import written, years_in
from ageaudit.engine.criteria.limits import FIGURES, METRICS, MOST_UNANSWERED, Criteria, Limit
from ageaudit.engine.criteria.values import Section, located
from ageaudit.engine.errors import AuditError, choose_from
from ageaudit.engine.text import printable
from ageaudit.engine.toml_file import read_toml

SETTINGS = ("legal_age", "threshold", "per_person", "max_unanswered")
LIMIT_KEYS = tuple(field.name for field in fields(Limit))
MOST_TRIES = 1000
SEE_EXAMPLE = "`ageaudit check --example` prints a file to start from."


def example_text() -> str:
    """The commented example that ships with the package."""
    return Path(__file__).with_name("example.toml").read_text(encoding="utf-8")


def read_criteria(path: str | Path) -> Criteria:
    path = Path(path).expanduser()
    values, sha256 = read_toml(path, "criteria file")
    top = Section(values, f"In {printable(path.name)}")
    _refuse_misplaced(top, _limit_only_keys(), "Put it under a line that reads [[limit]].")
    top.allow_only([*SETTINGS, "about", "limit"])
    legal_age = top.whole("legal_age", LEGAL_AGE, OLDEST)
    per_person = top.flag("per_person", default=False)
    limits = tuple(_limit(section, legal_age, per_person) for section in _limit_sections(top))
    return Criteria(
        limits=limits,
        legal_age=legal_age,
        threshold=_threshold(top),
        max_unanswered=_max_unanswered(top, limits),
        about=_about(top),
        file_name=path.name,
        sha256=sha256,
    )


def _limit_only_keys() -> list[str]:
    return [key for key in LIMIT_KEYS if key not in SETTINGS]


def _refuse_misplaced(section: Section, keys: list[str], advice: str) -> None:
    """In TOML a key belongs to the last heading above it, which is easy to overlook."""
    for key in keys:
        if key in section.values:
            section.refuse(f"`{key}` does not belong here.", advice)


def _threshold(top: Section) -> float | None:
    if "threshold" not in top.values:
        return None
    threshold = top.number("threshold", "Give the age, or the score, from which the product lets people in.")
    return int(threshold) if threshold.is_integer() else threshold


def _max_unanswered(top: Section, limits: tuple[Limit, ...]) -> float:
    """Unless it is given, this is no stricter than the lab's own limit on all unanswered photos."""
    if "max_unanswered" in top.values:
        return top.share("max_unanswered")
    own = [limit.max for limit in limits if limit.metric == "unanswered" and not (limit.ages or limit.where)]
    return max(MOST_UNANSWERED, min(own, default=0))


def _about(top: Section) -> tuple[tuple[str, str], ...]:
    values = top.values.get("about", {})
    if not isinstance(values, dict):
        top.refuse("`about` must be a heading.", 'Write [about], and under it lines such as lab = "Our Lab".')
    about = Section(values, f"{top.place}, under [about]")
    _refuse_misplaced(about, list(SETTINGS), "Move it to the top of the file, above every heading.")
    _refuse_misplaced(about, ["metric", "max", "limit"], "Put it under a line that reads [[limit]].")
    for key, value in values.items():
        if isinstance(value, bool) or not isinstance(value, str | int | datetime.date):
            # As a number, a version such as 2.10 would be printed as 2.1.
            about.refuse(f"`{printable(key)}` must be text.", "Put it in quotes.")
    return tuple((key, str(value).strip()) for key, value in values.items() if str(value).strip())


def _limit_sections(top: Section) -> list[Section]:
    given = top.values.get("limit", [])
    tables = given if isinstance(given, list) else [given]
    if not tables or not all(isinstance(table, dict) for table in tables):
        top.refuse("there is no [[limit]], so nothing could be judged.", SEE_EXAMPLE)
    return [Section(table, f"{top.place}, limit {number}") for number, table in enumerate(tables, 1)]


def _limit(section: Section, legal_age: int, per_person: bool) -> Limit:
    settings = [key for key in SETTINGS if key not in LIMIT_KEYS]
    _refuse_misplaced(section, settings, "Move it to the top of the file, above every heading.")
    section.allow_only(LIMIT_KEYS)
    metric = _metric(section)
    figure, kind = METRICS[metric]
    tries = section.whole("tries", 1, MOST_TRIES)
    limit = Limit(
        metric=metric,
        max=_max(section, metric),
        ages=_ages(section, figure, legal_age),
        by=section.texts("by"),
        where=section.texts("where"),
        per_person=section.flag("per_person", default=per_person),
        tries=tries,
        baseline=section.text("baseline"),
        name=section.text("name"),
    )
    if kind == "gap" and not limit.by:
        section.refuse("a gap is between groups, and none is named.", 'Add a line such as by = "label.sex".')
    if "subject" in limit.by:
        section.refuse("one person's photos cannot show a limit.", "To count people, use per_person = true.")
    if kind == "gap" and limit.is_by_age:
        section.refuse(
            "a gap compares people of the same age, so its groups cannot be ages.",
            f'To hold every age to one limit, use metric = "{figure}".',
        )
    if limit.baseline is not None and kind != "change":
        section.refuse(f"{metric} has no `baseline`.", f'For a change, use metric = "{figure}_change".')
    if tries > 1 and metric != "minors_passed":
        section.refuse(f"{metric} has no `tries`.", "Only minors_passed has.")
    return limit


def _metric(section: Section) -> str:
    metric = section.text("metric")
    advice = f"{choose_from(list(FIGURES))} Add _gap or _change to one for its gap or its change."
    if metric is None:
        section.refuse("there is no `metric`.", advice)
    if metric.lower() not in METRICS:
        section.refuse(f"there is no metric '{printable(metric)}'.", advice)
    return metric.lower()


def _max(section: Section, metric: str) -> float:
    if "max" not in section.values:
        section.refuse("there is no `max`.", "Give the highest value that is allowed.")
    limit = Limit(metric=metric, max=0)
    signed = limit.kind == "change" and limit.figure != "bias"  # A change may have to be an improvement.
    if limit.is_share:
        highest = section.share("max", signed=signed)
    else:
        advice = f"Give a number of years, such as 2.5, of at most {OLDEST}."
        highest = section.number("max", advice)
        if abs(highest) > OLDEST:
            section.refuse_value("max", advice)
    if highest <= 0 and not signed:
        section.refuse_value("max", "No number of photos can show that. Give a limit above 0.")
    return highest


def _ages(section: Section, figure: str, legal_age: int) -> str | None:
    if "ages" not in section.values:
        return None
    given = section.values["ages"]
    if isinstance(given, bool) or not isinstance(given, str | int):
        section.refuse_value("ages", 'Give whole years in quotes, such as "17", "13-17" or "25+".')
    if str(given).strip().casefold() == "all":
        return None
    try:
        spans = parse_ages(str(given))
    except AuditError as error:
        raise located(error, section.place) from None
    if spans[-1][1] > OLDEST:
        section.refuse_value("ages", f"Give ages up to {OLDEST}.")
    if figure == "minors_passed" and spans[-1][1] >= legal_age:
        section.refuse_value("ages", f"Minors are under the legal age, {legal_age}. End at {legal_age - 1}.")
    if figure == "adults_challenged" and spans[0][0] < legal_age:
        section.refuse_value("ages", f"Adults have reached the legal age. Start at {legal_age} or later.")
    return written(years_in(given))
