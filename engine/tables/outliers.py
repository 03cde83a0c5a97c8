"""The photos behind a number: the worst errors, or those that pull a correlation most."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ageaudit.engine.attributes import LARGE_ERROR
from ageaudit.engine.cases.answers import answer_of, passes, scale_of, usual_threshold
from ageaudit.engine.cases.columns import column, column_names, source_of
from ageaudit.engine.cases.filters import in_subset
from ageaudit.engine.cases.frame import answered, attribute_names, photo_list, shown_ages
from ageaudit.engine.cases.groups import Group, groupings, in_group
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.cells import number, signed, text, years
from ageaudit.engine.errors import AuditError
from ageaudit.engine.reading.listings import with_files
from ageaudit.engine.reading.reader import View
from ageaudit.engine.stats.arrays import Floats
from ageaudit.engine.stats.correlation import DIGITS, REASONS, Cells, r_without_each
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import CasesTable


@dataclass(frozen=True, kw_only=True)
class OutliersTable(CasesTable):
    """The photos with the largest errors, or those that pull one attribute's r most.

    `box` comes only where labels give one. `value`, `influence`, `r` and `reason` come only with an
    attribute: `influence` is the change in r when the photo is dropped, and a photo without which there
    would be no r comes first.

    A provider that gives no ages has `score` or `decision` in place of errors. Its mistakes come first: the
    youngest that it passed and the oldest that it refused. A score passes from its equal-error point.

    Args:
        age: Only this year of age, or this range label.
        attribute: Rank by the size of `influence` on this attribute's r.
        errors: `all` photos, those with an error up to `split` (`low`), or those above it (`high`).
        split: The years between a low error and a high one.
        group: Only one group of a table that was made with `by`, such as `("face.blur", "0.4 to 0.5")`.
        limit: The most photos for each provider.
    """

    age: int | str | None = None
    attribute: str | None = None
    errors: str = "all"
    split: float = LARGE_ERROR
    group: Group | None = None
    limit: int = 20

    keys = (
        "provider",
        "file",
        "subject",
        "box",
        "age",
        "estimate",
        "error",
        "absolute",
        "value",
        "influence",
        "r",
        "reason",
        "score",
        "decision",
    )
    optional = ("subject", "absolute", "box")
    columns = (
        text("file"), text("box"), text("subject"), number("age"), number("estimate"),
        number("error", form=signed), number("score"),
        number("decision", form=lambda passed: "passed" if passed else "refused"),
        number("absolute", form=years), number("value"),
        number("influence", "Change in r", "{:+z.3f}".format),
    )  # fmt: skip

    @property
    def needs_ages(self) -> bool:
        return self.attribute is not None or self.errors != "all"

    def needs(self) -> Sequence[str | None]:
        return [self.attribute, *groupings(self.group[0] if self.group else None)]

    def frame_of(self, request: Request) -> pd.DataFrame:
        if request.scale().is_age:
            return super().frame_of(request)

        def mistakes(view: View) -> pd.DataFrame:
            threshold = usual_threshold(view.cases(request.provider, {}, []), LEGAL_AGE)
            cases = self._chosen(view.cases(request.provider, request.selection, self.needs()))
            return _worst_mistakes(answered(cases), threshold, self.limit)

        return request.cached(self, mistakes)

    def _chosen(self, cases: pd.DataFrame) -> pd.DataFrame:
        if self.limit < 0:
            raise AuditError(f"Cannot list {self.limit} photos.", "Give a limit of 0 or more.")
        return in_group(in_group(cases, self.group), None if self.age is None else ("age", self.age))

    def rows(self, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        cases = self._chosen(cases)
        keep = in_subset(cases, self.errors, self.split)
        more: dict[str, Any] = {}
        if self.attribute is None:
            rows = np.flatnonzero(keep)
            pull = cases["absolute"].to_numpy()[rows]
        else:
            values = column(cases, _column_name(cases, self.attribute)).to_numpy()
            rows = np.flatnonzero(keep & np.isfinite(values))
            pull, more = _influence(values[rows], cases["absolute"].to_numpy()[rows])
        # Only the few that can make the list are sorted, or put in a frame.
        few = (
            np.flatnonzero(pull >= np.partition(pull, -self.limit)[-self.limit])
            if 0 < self.limit < len(pull)
            else slice(None)
        )
        top = cases.iloc[rows[few]]
        table = top[["estimate", "error", "absolute"]].rename_axis("photo")
        table.insert(0, "age", shown_ages(top["age_low"], top["age_high"]))
        table = table.assign(
            pull=pull[few], **{name: one[few] if np.ndim(one) else one for name, one in more.items()}
        )
        if more and "reason" not in more:
            table["reason"] = (
                table["influence"].isna().map({True: "without this photo there is no r", False: None})
            )
        table = table.reset_index().sort_values(["pull", "absolute", "photo"], ascending=[False, False, True])
        return table.head(self.limit).drop(columns="pull").reset_index(drop=True)

    def frame(self, request: Request) -> pd.DataFrame:
        rows = super().frame(request)
        return request.reader.read(lambda view: with_files(view, rows))


def _worst_mistakes(cases: pd.DataFrame, threshold: float, limit: int) -> pd.DataFrame:
    """The mistakes, and then the rest.

    Each are ranked by how far the age lies from `over`, times how surely the answer put it on the other side.
    """
    is_under, is_over = cases["age_high"] < cases["over"], cases["age_low"] >= cases["over"]
    is_mistake = is_under.where(passes(cases, threshold), is_over)
    answers = answer_of(cases)
    towards_older = answers.rank(pct=True) if scale_of(cases).gives == "score" else answers
    years_over = (cases["age_low"] + cases["age_high"]) / 2 + 0.5 - cases["over"]
    wrongness = years_over.abs() * towards_older.where(is_under, 1 - towards_older)
    ranked = pd.concat([wrongness[is_mistake].nlargest(limit), wrongness[~is_mistake].nlargest(limit)])
    top = cases.loc[ranked.index[:limit]]
    none = {"estimate": np.nan, "error": np.nan, "absolute": np.nan}
    return photo_list(top).assign(**none, **{str(answers.name): answer_of(top).to_numpy()})


def _column_name(cases: pd.DataFrame, attribute: str) -> str:
    """A two-level category has one column, so its bare name is enough."""
    source = source_of(attribute, attribute_names(cases))
    names = column_names(cases[[source]])
    return names[0] if attribute == source and len(names) == 1 else attribute


def _influence(x: Floats, y: Floats) -> tuple[Floats, dict[str, Any]]:
    """What to rank the photos by, and their further columns."""
    (r,), (why,) = Cells(y, np.array([len(y)])).correlate(x)
    if why:
        return y, {"value": x, "influence": np.nan, "r": r, "reason": REASONS[why]}
    influence = (r_without_each(x, y, np.arange(len(y))) - r).round(DIGITS)
    return np.nan_to_num(abs(influence), nan=np.inf), {"value": x, "influence": influence, "r": r}
