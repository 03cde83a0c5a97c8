"""From a finding to the photos that show it."""

from dataclasses import replace

from ageaudit.engine.cells import Row
from ageaudit.engine.tables.shared.finding import FLAG_COMPARES
from ageaudit.engine.tables.shared.plain_words import end_in_words
from ageaudit.engine.tables.shared.titles import attribute_title
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.screens.panel_parts import group_photos
from ageaudit.tui.app.screens.passing import passed_minors, threshold_of
from ageaudit.tui.app.table_model import records_of
from ageaudit.tui.app.view import View


def finding_photos(view: View, finding: Row) -> PhotoQuery:
    """The photos that have the flag, or a number's quarter where the provider does worst. Reads the study."""
    name, outcome = finding["attribute"], finding["outcome"]
    if outcome in ("passed", "no_estimate"):
        threshold = finding["threshold"] if outcome == "passed" else threshold_of(view)
        table = view.table("gate", by=name, thresholds=(threshold,), legal_age=view.legal_age)
    else:
        table = view.table("accuracy", by=name)
    groups = [group for group in records_of(table.rows) if group["group"] != "missing"]
    if {group["group"] for group in groups} == {"no", "yes"}:
        worst = groups[-1]
    elif finding["shape"] == "curved" or outcome in ("signed", "no_estimate"):
        worst = max(groups, key=lambda group: _harm(group, outcome))
    else:
        worst = groups[-1 if (finding["effect"] or 0) > 0 else 0]

    query = group_photos((name,), worst["group"])
    if finding["compares"] != FLAG_COMPARES and worst in (groups[0], groups[-1]):
        # A range on the measure's own scale, such as 0.3 to 0.69 of blur, would mean nothing.
        share = _photos_in(worst) / sum(map(_photos_in, groups))
        end = end_in_words(name, is_high=worst == groups[-1], share=share)
        query = replace(query, title=f"{attribute_title(name)}: {end}")
    if finding["verdict"] == "found":
        query = replace(query, note=finding["sentence"])
    if outcome == "passed":
        who = passed_minors(view.scale, view.legal_age, finding["threshold"])
        return replace(query, title=f"{who.title} ({query.title})", within=who.within)
    return replace(query, unanswered=outcome == "no_estimate")


def _photos_in(group: Row) -> int:
    """In a row of `accuracy` or of `gate`."""
    return sum(group.get(key, 0) for key in ("n", "minors", "adults", "straddling", "no_estimate"))


def _harm(group: Row, outcome: str) -> float:
    if outcome == "no_estimate":
        return float(group["no_estimate"] / _photos_in(group))
    return float(abs(group[{"signed": "bias", "passed": "passed_rate"}.get(outcome, "mae")] or 0))
