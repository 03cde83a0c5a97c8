"""Which photos make up a number in a table, and fetching them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ageaudit.engine.cases.filters import parse_ages
from ageaudit.engine.errors import AuditError
from ageaudit.engine.tables.group_photos import GroupPhotosTable
from ageaudit.engine.tables.unanswered import UnansweredTable
from ageaudit.tui.app.view import View


@dataclass(frozen=True)
class PhotoQuery:
    """It narrows the photos that the view has already selected."""

    title: str
    where: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    """Conditions on the age or the answer. They narrow the group in `options` after it is formed."""
    any_of: tuple[str, ...] = ()
    """Conditions of which a photo must meet at least one."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Further keywords for `Study.outliers` or `Study.unanswered`."""
    unanswered: bool = False
    """Whether to list the photos that got no estimate, instead of those with the largest errors."""
    provider: str | None = None
    """By default, the view's."""
    ages: str | None = None
    """Only these, among the view's own."""
    note: str = ""
    """What the photos show, for the list's headline."""
    attribute: str | None = None
    """The attribute to show first in each photo's detail."""


def _both(ages: str | None, others: str | None) -> str | None:
    """The ages that are in both."""
    if ages is None or others is None:
        return ages or others
    overlaps = (
        (max(one[0], other[0]), min(one[1], other[1]))
        for one in parse_ages(ages)
        for other in parse_ages(others)
    )
    if shared := [f"{first}-{last}" for first, last in overlaps if first <= last]:
        return ",".join(shared)
    raise AuditError("The filter leaves none of these ages.")


def fetch_photos(view: View, query: PhotoQuery, limit: int) -> pd.DataFrame:
    """The first photos that match: by error or, if the view asks for it, by influence on r."""

    def fetch(options: Mapping[str, Any], *conditions: str) -> pd.DataFrame:
        table = UnansweredTable() if query.unanswered else GroupPhotosTable(within=query.within)
        where = (*view.where, *query.where, *conditions)
        provider, ages = query.provider or view.provider, _both(view.ages, query.ages)
        return view.study.table(
            table, {**options, "limit": limit}, provider=provider, ages=ages, where=where
        ).rows

    if query.any_of:
        parts = [fetch(query.options, condition) for condition in query.any_of]
        photos = pd.concat(parts)
        distinct = photos.drop_duplicates(photos.columns.intersection(["file", "box"]))
        return distinct.sort_values("absolute", ascending=False, kind="stable").head(limit)
    photos = fetch(query.options)
    if "attribute" not in query.options or view.by_influence:
        return photos
    # Given an attribute, the engine ranks by influence, but the view wants the largest errors first.
    if len(photos) < limit:  # All the photos are here, so sorting them keeps the attribute's columns.
        return photos.sort_values("absolute", ascending=False, kind="stable")
    return fetch({**query.options, "attribute": None})
