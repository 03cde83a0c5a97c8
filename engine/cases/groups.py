"""Splitting cases into groups, by age or by any attribute. Every case lands in exactly one group."""

import csv
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.cases.columns import column, commonest_levels, is_category, source_of
from ageaudit.engine.cases.frame import age_groups, attribute_names
from ageaudit.engine.cases.selection import as_list
from ageaudit.engine.stats.clusters import Clusters
from ageaudit.engine.text import double_quoted

By = str | Sequence[str] | None
"""What to split by. Several groupings are crossed, and None leaves the one group `all`."""
Group = tuple[str | Sequence[str], int | str]
"""What a table was split by, and one of its groups."""

MISSING = "missing"
OTHER = "other levels"
SKIN_TONE = "skin_tone"
"""The thirds of `skin.lightness`: how light the face appears in the photo, which is not a person's tone."""
BY_AGE = ("age", "age_band")
BUILT_IN = (*BY_AGE, SKIN_TONE, "source", "subject")
"""The groupings that are not attributes."""
SUBJECT_NAME = "subject_name"
"""The column that a cases frame has only when it is to be split by `subject`."""
THIRDS = ("appears darkest", "appears in between", "appears lightest")
BAND_STARTS = (0, 6, 13, 18, 25, 40)
MOST_GROUPS = 200
"""A category's rarer levels are pooled past this many."""
FEW_VALUES = 8
"""A number with no more distinct values than this gets a group for each. Others are cut in quarters."""


def groupings(by: By) -> tuple[str, ...]:
    """The names in `by`, each once."""
    return tuple(dict.fromkeys(as_list(by)))


def simplest(by: By) -> str | tuple[str, ...] | None:
    """One spelling for each choice: None, a name, or a tuple of two or more."""
    names = groupings(by)
    return names if len(names) > 1 else next(iter(names), None)


def split(cases: pd.DataFrame, by: By) -> pd.Series:
    """Each case's group, as an ordered category of the groups that occur.

    A crossed group is named by its levels in the order of `by`, as in `female, 13-17`.
    """
    splits = [_split_by_one(cases, name) for name in groupings(by)]
    if not splits:
        everyone = pd.Categorical.from_codes(np.zeros(len(cases), int), pd.Index(["all"], dtype=object))
        return pd.Series(everyone.as_ordered(), index=cases.index)
    return splits[0] if len(splits) == 1 else _crossed(splits)


def clusters_of(cases: pd.DataFrame, by: By) -> tuple[list[int | str], Clusters]:
    """The groups' names, and the cases by group and subject, for working out all groups at once."""
    groups = split(cases, by)
    names = groups.cat.categories.tolist()
    return names, Clusters.of(cases["subject"], groups.cat.codes.to_numpy(), len(names))


def with_levels(rows: pd.DataFrame, by: By) -> pd.DataFrame:
    """Where groups are crossed, add a column for each grouping, so that the rows can be pivoted."""
    if len(groupings(by)) < 2 or "group" not in rows:
        return rows
    levels = {group: levels_of(group, by) for group in rows["group"].unique()}
    columns = pd.DataFrame([levels[group] for group in rows["group"]], rows.index, list(groupings(by)))
    return pd.concat([rows, columns], axis=1)


def levels_of(group: int | str, by: By) -> dict[str, str]:
    """The level that a group has in each of the groupings that made it."""
    names = groupings(by)
    if len(names) < 2:
        return dict.fromkeys(names, str(group))
    [levels] = csv.reader([str(group)], skipinitialspace=True)
    return dict(zip(names, levels, strict=False))


def _split_by_one(cases: pd.DataFrame, by: str) -> pd.Series:
    if by == "age":
        return _occurring(cases["group"])
    if by == "age_band":
        return age_bands(cases)
    if by in (SKIN_TONE, "skin.lightness"):
        return _occurring(with_skin_tone(cases)[SKIN_TONE])
    if by == "subject":
        return _by_level(cases[SUBJECT_NAME], most=len(cases))
    source = source_of(by, [*BUILT_IN, *attribute_names(cases)])
    values = cases[by] if by == source else column(cases, by)
    return _by_level(values) if is_category(values) else _by_number(values)


def _crossed(splits: list[pd.Series]) -> pd.Series:
    codes = np.zeros(len(splits[0]), dtype=np.intp)
    for one in splits:
        codes, _ = pd.factorize(codes * len(one.cat.categories) + one.cat.codes.to_numpy(), sort=True)
    _, first = np.unique(codes, return_index=True)
    levels = [map(_as_field, one.iloc[first].tolist()) for one in splits]
    names = pd.Index([", ".join(fields) for fields in zip(*levels, strict=True)], dtype=object)
    return pd.Series(pd.Categorical.from_codes(codes, names, ordered=True), index=splits[0].index)


def _as_field(level: object) -> str:
    """Quoted as in CSV where it has to be, so that two crossed groups never share a name."""
    text = str(level)
    return double_quoted(text) if re.search(r'^ |^$|[,"\r\n]', text) else text


def with_skin_tone(cases: pd.DataFrame) -> pd.DataFrame:
    """Fix the thirds of `skin.lightness` on these cases, so that narrowing them later moves no photo.

    Each is named with its range, as in `appears darkest (lightness 21.3 to 48)`.
    """
    if SKIN_TONE in cases:
        return cases
    lightness = cases.get("skin.lightness", pd.Series(np.nan, index=cases.index))
    codes, distinct = pd.factorize(lightness, sort=True)
    thirds = _quantiles(codes, len(distinct), len(THIRDS))
    places, spans = _occupied_bins(thirds, distinct.to_numpy())
    names = [
        f"{THIRDS[third]} (lightness {span})" for third, span in zip(np.unique(thirds), spans, strict=True)
    ]
    return pd.concat([cases, _named(codes, places, names, cases.index).rename(SKIN_TONE)], axis=1)


def age_bands(cases: pd.DataFrame) -> pd.Series:
    """Broad ages such as `6-12`, as an ordered category. A range label stays a group of its own."""
    starts = np.array([*BAND_STARTS, OLDEST + 1])
    band = np.searchsorted(BAND_STARTS, cases["age_low"], side="right") - 1
    ranged = cases["age"].isna()
    low = cases["age_low"].where(ranged, starts[band])
    return age_groups(low, cases["age_high"].where(ranged, starts[band + 1] - 1))


def parts(cases: pd.DataFrame, by: By) -> Iterator[tuple[int | str, pd.DataFrame]]:
    """Each group with its cases, in order and without their attributes. With no `by`, the group is `all`."""
    core = cases.drop(columns=attribute_names(cases))
    if not groupings(by):
        yield "all", core
        return
    groups = split(cases, by)
    names = groups.cat.categories.tolist()
    for name, (_, part) in zip(names, core.groupby(groups.cat.codes.to_numpy()), strict=True):
        yield name, part


def _by_level(values: pd.Series, most: int = MOST_GROUPS) -> pd.Series:
    kept = commonest_levels(values, most)
    places = pd.Index(kept).get_indexer(values.cat.categories)
    # A level that is spelled like one of our own groups is quoted, as it would be in a condition.
    names = [f'"{level}"' if level.strip('"') in (MISSING, OTHER) else level for level in kept]
    places[places < 0] = len(kept)
    return _named(values.cat.codes.to_numpy(), places, [*names, OTHER], values.index)


def _by_number(values: pd.Series) -> pd.Series:
    codes, index = pd.factorize(values, sort=True)
    distinct = index.to_numpy()
    if np.isin(distinct, (0, 1)).all():
        return _named(codes, distinct.astype(int), ["no", "yes"], values.index)
    bins = np.arange(len(distinct)) if len(distinct) <= FEW_VALUES else _quantiles(codes, len(distinct), 4)
    places, spans = _occupied_bins(bins, distinct)
    return _named(codes, places, spans, values.index)


def _occupied_bins(
    bins: NDArray[np.intp], distinct: NDArray[np.float64]
) -> tuple[NDArray[np.intp], list[str]]:
    """Each distinct value's place among the bins that hold any, and the range of each such bin."""
    _, first, places, sizes = np.unique(bins, return_index=True, return_inverse=True, return_counts=True)
    return places, _spans(distinct[first], distinct[first + sizes - 1])


def _quantiles(codes: NDArray[np.intp], distinct: int, count: int) -> NDArray[np.intp]:
    """The bin of each distinct value, by its middle rank: equal values always stay together."""
    sizes = np.bincount(codes[codes >= 0], minlength=distinct)
    bins: NDArray[np.intp] = (2 * sizes.cumsum() - sizes) * count // max(2 * sizes.sum(), 1)
    return bins


def _spans(lows: NDArray[np.float64], highs: NDArray[np.float64]) -> list[str]:
    """Name bins by their lowest and highest value, with as few digits as keep the names apart."""
    for digits in range(3, 18):
        ends = [(_short(low, digits), _short(high, digits)) for low, high in zip(lows, highs, strict=True)]
        names = [low if low == high else f"{low} to {high}" for low, high in ends]
        if len(set(names)) == len(names):
            break
    return names


def _short(value: float, digits: int) -> str:
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def _named(
    codes: NDArray[np.integer], places: NDArray[np.intp], names: list[str], index: pd.Index
) -> pd.Series:
    """Send each code to its place among the names, and the code -1 to `missing`."""
    groups = np.append(places, len(names))[codes]
    categories = pd.Index([*names, MISSING], dtype=object)
    return _occurring(pd.Series(pd.Categorical.from_codes(groups, categories, ordered=True), index=index))


def _occurring(groups: pd.Series) -> pd.Series:
    occurring: pd.Series = groups.cat.remove_unused_categories()
    return occurring


def in_group(cases: pd.DataFrame, group: Group | None) -> pd.DataFrame:
    if group is None or group == ("age", "all"):
        return cases
    by, name = group
    labels = cases["group"] if by == "age" else split(cases, by)
    names = [str(label) for label in labels.cat.categories]
    if str(name) not in names:
        return cases if name == "all" else cases.head(0)
    return cases.iloc[np.flatnonzero(labels.cat.codes.to_numpy() == names.index(str(name)))]
