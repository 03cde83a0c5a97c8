"""A verdict that a lab can sign: each limit of its criteria file, in each group."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.groups import BY_AGE
from ageaudit.engine.cases.selection import Selection
from ageaudit.engine.cells import (
    TOO_FEW_PEOPLE,
    Column,
    Row,
    is_missing,
    is_vague_share,
    percent,
    signed,
    years,
)
from ageaudit.engine.criteria import Criteria, Limit
from ageaudit.engine.criteria.measuring import Outcome
from ageaudit.engine.criteria.values import located
from ageaudit.engine.criteria.wording import as_sentence, group_in_words
from ageaudit.engine.errors import AuditError
from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.shared.caveats import independence
from ageaudit.engine.tables.shared.gate_rules import unanswered_verdicts
from ageaudit.engine.tables.shared.limit_doubts import declined_clause
from ageaudit.engine.tables.shared.limit_rows import Baseline, LimitJudge, LimitRow
from ageaudit.engine.tables.shared.omissions import edits_note, omissions_of, refuse_circular
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.rough import marked
from ageaudit.engine.tables.shared.table import ProviderTable
from ageaudit.engine.tables.shared.titles import grouping_title
from ageaudit.engine.tables.shared.verdicts import NO_OMISSIONS, Omissions, Verdict, study_verdicts
from ageaudit.engine.text import counted, printable

SAFEGUARD = "safeguard"
"""The `metric` of a row that is no limit of the lab's, but a doubt about the whole test."""
VERDICT_WORDS = {"pass": "pass", "fail": "fail", "not_shown": "not shown"}
COLUMNS = (
    "number", "name", "title", "metric", "ages", "where", "by", "group", "value", "low", "high",
    "limit", "lower_limit", "verdict", "more_people", "n", "subjects", "sentence", "caution",
)  # fmt: skip


def overall_verdict(rows: pd.DataFrame) -> Outcome:
    """The verdict on any rows of this table together. No rows show nothing."""
    verdicts = set(rows["verdict"])
    if "fail" in verdicts:
        return "fail"
    return "pass" if verdicts == {"pass"} else "not_shown"


def what_is_limited(row: Row) -> str:
    """A row's title with its ages and its group, such as `Minors passed, ages 13-17, sex: male`."""
    parts = [row["title"]]
    by_age = row["by"] in BY_AGE and row["group"] != "all"
    ages = row["group"] if by_age else row["ages"]
    if ages != "all":
        parts.append(f"age {ages}" if ages.isdigit() else f"ages {ages}")
    if row["by"] and not by_age and row["group"] != "all":
        titles = map(grouping_title, row["by"].split(", "))
        parts.append(f"{', '.join(titles)}: {group_in_words(row['group'])}")
    if row["where"]:
        parts.append(marked(row["where"]))
    return printable(", ".join(parts))


def _limit_of(row: Row) -> Limit:
    return Limit(metric=row["metric"], max=row["limit"])


def _shown(row: Row, key: str) -> str:
    """A share as a percentage, and years as they are. What can be negative has a sign."""
    if is_missing(row[key]):
        return ""
    limit = _limit_of(row)
    if limit.is_share:
        return f"{row[key]:+z.1%}" if limit.is_signed else percent(row[key])
    return signed(row[key]) if limit.is_signed else years(row[key])


def _shown_interval(row: Row) -> str:
    if is_missing(row["value"]):
        return ""
    vague = (
        _limit_of(row).is_share and row["verdict"] == "not_shown" and is_vague_share(row["low"], row["high"])
    )
    if vague or is_missing(row["low"]):
        return TOO_FEW_PEOPLE
    return f"{_shown(row, 'low')} to {_shown(row, 'high')}"


def _shown_limit(row: Row) -> str:
    if is_missing(row["limit"]):
        return ""
    highest = f"{100 * row['limit']:g}%" if _limit_of(row).is_share else f"{row['limit']:g}"
    return highest if is_missing(row["lower_limit"]) else f"±{highest}"


@dataclass(frozen=True, kw_only=True)
class CriteriaTable(ProviderTable):
    """Each limit of a criteria file, in each of its groups, with a `verdict` and a plain `sentence`.

    The verdict is `pass` when the whole 95% interval meets the limit, and `fail` when none of it does. Else
    it is `not_shown`, and `more_people` says how many more it would take. A doubt about the whole test is a
    row whose `metric` is `safeguard`.

    Args:
        criteria: The criteria file.
    """

    criteria: Criteria

    keys = ("provider", *COLUMNS, "excluded", "filters", "criteria_sha256")
    columns = (
        Column("title", "Limit on", what_is_limited, numeric=False),
        Column("verdict", "Verdict", lambda row: VERDICT_WORDS[row["verdict"]], numeric=False),
        Column("value", "Value", lambda row: _shown(row, "value")),
        Column("low", "95% interval", _shown_interval, glued=True),
        Column("limit", "Limit", _shown_limit),
    )
    optional = ("low",)  # Each sentence gives the interval, and a verdict makes no sense without its limit.
    needs_ages = False

    def providers(self, request: Request) -> list[str]:
        """One that has not been asked yet must not pass, so it is not left out. A named baseline is."""
        names = request.reader.read(lambda view: view.providers(request.named, unasked=True))
        baselines = {limit.baseline for limit in self.criteria.limits}
        return names if request.named else [name for name in names if name not in baselines] or names

    def frame_of(self, request: Request) -> pd.DataFrame:
        name, selection = request.provider, request.selection
        # These can change while the cases stay the same, so they are part of the cache's key.
        omissions = request.reader.read(lambda view: omissions_of(view, name, selection))

        def judge(view: View) -> pd.DataFrame:
            refuse_circular(view, name, selection)
            return self.rows(
                view.cases(name, selection, []),
                all_cases=view.cases(name, {}, []),
                omissions=omissions,
                read=lambda limit: _read(view, name, selection, limit),
            )

        return request.cached((self, omissions), judge)

    def rows(
        self,
        cases: pd.DataFrame,
        *,
        all_cases: pd.DataFrame | None = None,
        omissions: Omissions = NO_OMISSIONS,
        read: Callable[[Limit], tuple[pd.DataFrame, Baseline | None]] | None = None,
    ) -> pd.DataFrame:
        """`read` gives one limit's own cases and its baseline. Without it, all are judged on `cases`."""
        criteria = self.criteria
        all_cases = cases if all_cases is None else all_cases
        broken = self._broken_safeguards(cases, all_cases, omissions)
        doubts = ["there is a doubt about the whole test"] if broken else []
        rows = []
        for place, limit in enumerate(criteria.limits, 1):
            try:
                own_cases, baseline = read(limit) if read else (cases, None)
                judge = LimitJudge(
                    criteria, limit, own_cases, all_cases, study_doubts=doubts, baseline=baseline
                )
                rows += [_limit_row(place, limit, row) for row in judge.rows()]
            except AuditError as error:
                raise located(error, f"In {printable(criteria.file_name)}, limit {place}") from None
        table = pd.DataFrame([*map(_safeguard_row, broken), *rows], columns=COLUMNS)
        return table.astype(dict.fromkeys(("number", "more_people", "n", "subjects"), "Int64")).assign(
            excluded=omissions.excluded,
            filters=" and ".join(omissions.filters) or None,
            criteria_sha256=criteria.sha256,
        )

    def _broken_safeguards(
        self, cases: pd.DataFrame, all_cases: pd.DataFrame, omissions: Omissions
    ) -> list[Verdict]:
        most, legal_age = self.criteria.max_unanswered, self.criteria.legal_age
        # Declining many photos is no way to pass, even if they are outside every limit's ages.
        declined = [
            verdict._replace(reason=declined_clause(verdict, most))
            for verdict in unanswered_verdicts(cases, most, legal_age, as_gate=False)
            if not verdict.passed
        ]
        return [one for one in study_verdicts(all_cases, omissions, most) if not one.passed] + declined[:1]

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        verdicts = [overall_verdict(own) for _, own in rows.groupby("number")]
        total, verdict = len(verdicts), overall_verdict(rows)
        unsettled = verdicts.count("not_shown")
        if verdict == "pass":
            sentence = f"Pass: it meets {_some(total, total)}."
        elif verdict == "fail":
            sentence = f"Fail: it breaks {_some(verdicts.count('fail'), total)}."
            if unsettled:
                sentence += f" The test does not settle {counted(unsettled, 'other')}."
        elif (rows["metric"] == SAFEGUARD).any():
            sentence = "Not shown: there is a doubt about the whole test, so it cannot pass."
        else:
            sentence = (
                f"Not shown: the test leaves {_some(unsettled, total)} open, so this is neither a pass "
                "nor a fail."
            )
        for filters in rows["filters"].dropna().head(1):
            sentence += f" This covers only photos with {filters}."
        yield sentence

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        for _, row in rows[rows["caution"].notna() & (rows["verdict"] == "pass")].iterrows():
            group = "" if row["group"] == "all" else f" ({group_in_words(row['group'])})"
            yield f"Limit {row['number']}{group}: {row['caution']}"

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from edits_note(request.reader.study)
        yield from independence(request)
        yield f"The criteria are {printable(self.criteria.file_name)}, with SHA-256 {self.criteria.sha256}."

    def fails(self, rows: pd.DataFrame) -> bool:
        return overall_verdict(rows) != "pass"


def _some(count: int, total: int) -> str:
    if count < total:
        return f"{count} of the {total} limits"
    return {1: "the limit", 2: "both limits"}.get(total, f"all {counted(total, 'limit')}")


def _read(
    view: View, provider: str, selection: Selection, limit: Limit
) -> tuple[pd.DataFrame, Baseline | None]:
    own: Selection = {"ages": selection.get("ages"), "where": (*selection.get("where", ()), *limit.where)}
    if limit.by or limit.where:
        refuse_circular(view, provider, {"where": limit.where}, limit.by)
    cases = view.cases(provider, own, [limit.by])
    name = _baseline_name(view, provider, limit)
    if name is None:
        return cases, None
    # Choosing the photos that the baseline got wrong would flatter any change.
    refuse_circular(view, name, own, limit.by)
    return cases, Baseline(name, view.cases(name, {}, []))


def _baseline_name(view: View, provider: str, limit: Limit) -> str | None:
    """The provider that the limit names, or else the version before this one, such as `model@2`."""
    if limit.kind != "change":
        return None
    if limit.baseline is not None:
        [name] = view.providers(limit.baseline)
        return None if name == provider else name
    family, own = _version(provider)
    earlier = [one.name for one in view.stored if (family, 0) < _version(one.name) < (family, own)]
    return max(earlier, key=_version, default=None)


def _version(name: str) -> tuple[str, float]:
    """Earlier versions are numbered from 1, and the current one comes after them all."""
    family, _, number = name.rpartition("@")
    return (family, int(number)) if family and number.isdecimal() else (name, math.inf)


def _limit_row(place: int, limit: Limit, row: LimitRow) -> Mapping[str, object]:
    found = row.found
    return {
        "number": place,
        "name": limit.name,
        "title": limit.title,
        "metric": limit.metric,
        "ages": row.ages,
        "where": " and ".join(limit.where) or None,
        "by": ", ".join(limit.by) or None,
        "group": row.group,
        "value": found.value,
        "low": found.low,
        "high": found.high,
        "limit": limit.max,
        "lower_limit": limit.lowest if math.isfinite(limit.lowest) else math.nan,
        "verdict": row.verdict,
        "more_people": row.more_people,
        "n": found.n,
        "subjects": found.subjects,
        "sentence": row.sentence,
        "caution": row.caution,
    }


def _safeguard_row(verdict: Verdict) -> Mapping[str, object]:
    return {
        "name": verdict.check,
        "title": "A sound test",
        "metric": SAFEGUARD,
        "ages": "all",
        "group": "all",
        "verdict": "not_shown",
        "sentence": as_sentence(verdict.reason),
    }
