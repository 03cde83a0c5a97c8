"""How a table is declared. The commands, the API, the app and the report all render this one declaration.

A table is a frozen dataclass whose fields are its options. Its docstring is its help, and names each option
under `Args:`. Most tables subclass `CasesTable`, and give `keys`, `columns` and `rows`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import pandas as pd

from ageaudit.engine.cases.groups import By, simplest, with_levels
from ageaudit.engine.cells import TOO_FEW_PEOPLE, Column, Row, interval, is_missing, number, signed, text
from ageaudit.engine.stats.arrays import Floats
from ageaudit.engine.stats.effects import Effect
from ageaudit.engine.stats.intervals import Intervals
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.sentences import is_vague_effect

SUBJECTS = number("subjects")
PHOTOS = number("n", "Photos")
NOTE = text("reason", "Note")
_EFFECT_BOUNDS = interval("low", "high", signed, of="effect")


def _effect_bounds(row: Row) -> str:
    if not is_missing(row["low"]) and is_vague_effect(row["low"], row["high"], row.get("unit", "years")):
        return TOO_FEW_PEOPLE
    return _EFFECT_BOUNDS.show(row)


EFFECT = (number("effect", form=signed), replace(_EFFECT_BOUNDS, show=_effect_bounds))


@dataclass(frozen=True, kw_only=True)
class Table:
    keys: ClassVar[tuple[str, ...]]
    """The columns of the data frame, of CSV and of JSON."""
    columns: ClassVar[tuple[Column, ...]]
    """The columns that a person sees."""
    optional: ClassVar[tuple[str, ...]] = ()
    """The keys of the columns to drop first where room is short, in that order."""
    empty: ClassVar[str] = "No photos match."
    """What to say in place of a table with no rows."""
    scope: ClassVar[tuple[str, ...]] = ()
    """Which of `provider`, `ages` and `where` apply to it."""

    def __post_init__(self) -> None:
        # A list of one grouping is that grouping, so that `self.by == "age"` holds for either spelling.
        if hasattr(self, "by"):
            object.__setattr__(self, "by", simplest(self.by))

    def frame(self, request: Request) -> pd.DataFrame:
        raise NotImplementedError

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        """The result in a sentence or two."""
        yield from ()

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        """Reasons not to trust the figures at all. They are given with CSV and JSON too."""
        yield from ()

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        """Small print: how to read the figures, and what they leave out."""
        yield from ()

    def fails(self, rows: pd.DataFrame) -> bool:
        """Whether a pipeline should stop on this result."""
        return False

    @property
    def grouping(self) -> By:
        """What the column `group` divides the photos by, in a table that has the option `by`."""
        return getattr(self, "by", None)

    @classmethod
    def columns_for(cls, rows: pd.DataFrame) -> list[Column]:
        """The columns to show of these rows."""
        columns = [column for column in cls.columns if column.key in rows]
        # With one photo to each subject, as when no ids are given, the count is just that of the photos.
        if SUBJECTS in columns and "n" in rows and len(rows) and (rows["subjects"] == rows["n"]).all():
            if any(column.key == "n" for column in columns):
                columns.remove(SUBJECTS)
            else:
                columns[columns.index(SUBJECTS)] = replace(SUBJECTS, heading="Photos")
        return columns


@dataclass(frozen=True, kw_only=True)
class ProviderTable(Table):
    """The same table for each provider in turn. Its headline, warnings and notes are each provider's own."""

    scope = ("provider", "ages", "where")

    def providers(self, request: Request) -> list[str]:
        return request.reader.read(lambda view: view.providers(request.named))

    @property
    def needs_ages(self) -> bool:
        """If so, a provider that gives only a score or a decision has no rows, and the headline says why."""
        return True

    def why_empty(self, request: Request) -> str | None:
        """Why this table cannot be made for the request's one provider."""
        if not self.needs_ages or request.scale().is_age:
            return None
        return (
            f"This table needs ages, and the provider gives only {request.scale().description}. "
            "The gate table shows whom it passes."
        )

    def frame_of(self, request: Request) -> pd.DataFrame:
        """The rows of the request's one provider."""
        raise NotImplementedError

    def frame(self, request: Request) -> pd.DataFrame:
        frames = []
        for name in self.providers(request):
            if self.why_empty(request.about(name)):
                frames.append(pd.DataFrame(columns=self.keys))
                continue
            rows = self.frame_of(request.about(name))
            frames.append(rows.assign(provider=name)[["provider", *rows.columns]])
        rows = pd.concat([rows for rows in frames if len(rows)] or frames[:1], ignore_index=True)
        return with_levels(rows, self.grouping)


@dataclass(frozen=True, kw_only=True)
class CasesTable(ProviderTable):
    """A table that is worked out from a provider's cases alone, and can therefore be cached."""

    def needs(self) -> Sequence[By] | None:
        """The attributes or groupings that `rows` reads. None means all of them."""
        return None

    def rows(self, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        raise NotImplementedError

    def frame_of(self, request: Request) -> pd.DataFrame:
        name = request.provider
        return request.cached(
            self, lambda view: self.rows(view.cases(name, request.selection, self.needs()), name)
        )


def interval_cells(found: Intervals, value: str, prefix: str) -> dict[str, Floats]:
    """A figure for each group under the key `value`, with its bounds as `PREFIX_low` and `PREFIX_high`."""
    return {value: found.value, f"{prefix}_low": found.low, f"{prefix}_high": found.high}


def effect_cells(effect: Effect) -> dict[str, float]:
    """The values behind the `EFFECT` columns."""
    return {"effect": effect.effect, "low": effect.low, "high": effect.high}
