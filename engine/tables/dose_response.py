"""What each dose of a degradation did to the estimates."""

from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.frame import with_errors
from ageaudit.engine.cases.minors import LEGAL_AGE, is_minor
from ageaudit.engine.cells import Column, if_any, interval, number, out_of, signed, text, years
from ageaudit.engine.stats.intervals import mae_interval, mean_interval, rate_interval
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import PHOTOS, ProviderTable
from ageaudit.engine.vision.factors import CONTROL, FACTORS

COLUMNS = (
    "factor", "dose", "unit", "n", "subjects", "shift", "low", "high", "moved", "moved_low", "moved_high",
    "error_change", "error_change_low", "error_change_high", "asked", "lost", "lost_rate", "lost_low",
    "lost_high", "failed", "minors", "crossed", "crossed_rate", "crossed_low", "crossed_high", "crossed_back",
    "drift", "reason",
)  # fmt: skip


_DOSE = Column("dose", "Dose", lambda row: FACTORS[row["factor"]].amount(row["dose"]), numeric=False)


@dataclass(frozen=True, kw_only=True)
class DoseResponseTable(ProviderTable):
    """The stress experiments so far: a row for each factor and dose, against each photo's untouched control.

    `shift` is the mean change in the estimate, and `moved` the mean size of that change, over the `n` photos
    with both estimates. Of the `asked` photos whose control has an estimate, `lost` have none at this dose,
    and `failed` of those ended in an error. Of the `minors` among the `n`, `crossed` rose to the legal age
    from under it. `drift` is how far the control lies from the provider's first answer: what asking again
    does by itself.

    Args:
        legal_age: The age of adulthood.
    """

    legal_age: int = LEGAL_AGE

    keys = ("provider", *COLUMNS)
    columns = (
        text("factor"), _DOSE, PHOTOS, number("shift", form=signed), interval("low", "high", signed),
        number("moved", "Moves by", years), number("error_change", form=signed),
        out_of("lost", "asked", "Faces lost"), out_of("crossed", "minors", "Minors made adult"),
        if_any("failed", "Failed calls"),
    )  # fmt: skip
    empty = "No experiment has been run on these photos with this provider."

    def frame_of(self, request: Request) -> pd.DataFrame:
        name = request.provider
        return request.reader.read(
            lambda view: self.rows(view.cases(name, request.selection, []), view.experiments(name))
        )

    def rows(self, cases: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
        """`answers` are the provider's, about the degraded photos."""
        answers = answers[answers["photo"].isin(cases.index)].set_index("photo")
        answers = answers.rename(columns={"answer": "estimate"})
        control = answers[answers["factor"] == CONTROL[0]].dropna(subset="estimate")
        photos = cases.loc[control.index, ["subject", "age_low", "age_high"]].assign(
            before=control["estimate"]
        )
        drift = (control["estimate"] - cases.loc[control.index, "estimate"]).abs().mean()
        rows = []
        for name, factor in FACTORS.items():
            own = answers[answers["factor"] == name]
            for dose, after in [(0.0, control), *own.groupby("dose")] if len(own) else []:
                pairs = photos.join(after[["outcome", "estimate"]], how="inner")
                head = {"factor": name, "dose": dose, "unit": factor.unit, "drift": drift}
                rows.append(head | _losses(pairs) | _changes(pairs.dropna(subset="estimate"), self.legal_age))
        return pd.DataFrame(rows, columns=COLUMNS)


def _losses(pairs: pd.DataFrame) -> dict[str, object]:
    # Many providers raise an error when they find no face, so a failed call is a lost face too.
    counts = {"asked": len(pairs), "failed": int((pairs["outcome"] == "failed").sum())}
    return counts | _rate("lost", pairs["estimate"].isna(), pairs["subject"])


def _changes(pairs: pd.DataFrame, legal_age: int) -> dict[str, object]:
    before, after, subjects = pairs["before"], pairs["estimate"], pairs["subject"]
    shift = mean_interval(after - before, subjects)
    moved = mae_interval((after - before).abs(), subjects)
    worse = with_errors(pairs)["absolute"] - with_errors(pairs.assign(estimate=before))["absolute"]
    error = mean_interval(worse, subjects)
    minor, was_under, is_under = is_minor(pairs, legal_age), before < legal_age, after < legal_age
    return {
        "n": shift.n, "subjects": shift.subjects, "reason": shift.reason,
        "shift": shift.value, "low": shift.low, "high": shift.high,
        "moved": moved.value, "moved_low": moved.low, "moved_high": moved.high,
        "error_change": error.value, "error_change_low": error.low, "error_change_high": error.high,
        "minors": int(minor.sum()), "crossed_back": int((minor & ~was_under & is_under).sum()),
        **_rate("crossed", (was_under & ~is_under)[minor], subjects[minor]),
    }  # fmt: skip


def _rate(name: str, events: pd.Series, subjects: pd.Series) -> dict[str, object]:
    rate = rate_interval(events, subjects)
    return {
        name: int(events.sum()),
        f"{name}_rate": rate.value,
        f"{name}_low": rate.low,
        f"{name}_high": rate.high,
    }
