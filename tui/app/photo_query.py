"""Which photos make up a number in a table, and fetching them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ageaudit.tui.app.view import View


@dataclass(frozen=True)
class PhotoQuery:
    """It narrows the photos that the view has already selected."""

    title: str
    where: tuple[str, ...] = ()
    any_of: tuple[str, ...] = ()
    """Conditions of which a photo must meet at least one."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Further keywords for `Study.outliers` or `Study.unanswered`."""
    unanswered: bool = False
    """Whether to list the photos that got no estimate, instead of those with the largest errors."""
    provider: str | None = None
    """By default, the view's."""
    attribute: str | None = None
    """The attribute to show first in each photo's detail."""


def fetch_photos(view: View, query: PhotoQuery, limit: int) -> pd.DataFrame:
    """The first photos that match: by error or, if the view asks for it, by influence on r."""

    def fetch(options: Mapping[str, Any], *conditions: str) -> pd.DataFrame:
        listing = view.study.unanswered if query.unanswered else view.study.outliers
        where = (*view.where, *query.where, *conditions)
        return listing(
            provider=query.provider or view.provider, ages=view.ages, where=where, limit=limit, **options
        )

    if query.any_of:
        parts = [fetch(query.options, condition) for condition in query.any_of]
        photos = pd.concat(parts)
        return photos.drop_duplicates(photos.columns.intersection(["file", "box"])).nlargest(
            limit, "absolute"
        )
    photos = fetch(query.options)
    if "attribute" not in query.options or view.by_influence:
        return photos
    # Given an attribute, the engine ranks by influence, but the view wants the largest errors first.
    if len(photos) < limit:  # All the photos are here, so sorting them keeps the attribute's columns.
        return photos.sort_values("absolute", ascending=False, kind="stable")
    return fetch({**query.options, "attribute": None})
