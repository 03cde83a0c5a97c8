"""What each dose of a degradation did to the answers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from ageaudit.engine.cases.answers import answer_of, chosen_threshold, scale_of, usual_threshold
from ageaudit.engine.cases.frame import with_errors
from ageaudit.engine.cases.minors import LEGAL_AGE, is_minor
from ageaudit.engine.cells import Column, exact, if_any, interval, number, out_of, signed, text, years
from ageaudit.engine.export import records
from ageaudit.engine.reading.reader import View
from ageaudit.engine.stats.intervals import mae_interval, mean_interval, rate_interval
from ageaudit.engine.stats.paired import rate_difference, sign_test
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.sentences import difference
from ageaudit.engine.tables.shared.table import PHOTOS, ProviderTable
from ageaudit.engine.tables.shared.titles import spelled_out
from ageaudit.engine.text import counted
from ageaudit.engine.vision.factors import CONTROL, FACTORS

COLUMNS = (
    "factor", "dose", "unit", "n", "subjects", "shift", "low", "high", "moved", "moved_low", "moved_high",
    "error_change", "error_change_low", "error_change_high", "asked", "lost", "lost_rate", "lost_low",
    "lost_high", "failed", "minors", "crossed", "crossed_rate", "crossed_low", "crossed_high", "crossed_back",
    "drift", "reason", "gives", "threshold", "flipped", "flipped_rate", "flipped_low", "flipped_high",
    "passed_change", "passed_change_low", "passed_change_high", "passed_change_p",
)  # fmt: skip


_DOSE = Column("dose", "Dose", lambda row: FACTORS[row["factor"]].amount(row["dose"]), numeric=False)


@dataclass(frozen=True, kw_only=True)
class DoseResponseTable(ProviderTable):
    """The stress experiments so far: a row for each factor and dose, against each photo's untouched control.

    `shift` is the mean change in the estimate, and `moved` the mean size of that change, over the `n` photos
    with both estimates. Of the `asked` photos whose control has an estimate, `lost` have none at this dose,
    and `failed` of those ended in an error. Of the `minors` among the `n`, `crossed` rose to the threshold
    from under it, and `passed_change` is the net change in the share that passes. `flipped` counts the photos
    of any age that changed sides. `drift` is how far the control lies from the provider's first answer: what
    asking again does by itself. For a score, shifts are in its own unit, and for a decision they are shares.

    Args:
        legal_age: The age of adulthood.
        threshold: By default the legal age or, for a score, its equal-error point. A decision keeps its own.
    """

    legal_age: int = LEGAL_AGE
    threshold: float | None = None

    keys = ("provider", *COLUMNS)
    optional = ("moved", "n", "error_change", "failed", "flipped", "lost")
    columns = (
        text("factor"), _DOSE, PHOTOS, number("shift", form=signed), interval("low", "high", signed),
        number("moved", "Moves by", years), number("error_change", form=signed),
        out_of("flipped", "n", "Decisions changed"), out_of("lost", "asked", "Faces lost"),
        out_of("crossed", "minors", "Minors made adult"),
        if_any("failed", "Failed calls"),
    )  # fmt: skip
    empty = "No experiment has been run on these photos with this provider."
    needs_ages = False

    def frame_of(self, request: Request) -> pd.DataFrame:
        name = request.provider
        answers = request.reader.read(lambda view: view.experiments(name))

        def rows(view: View) -> pd.DataFrame:
            threshold = self.threshold
            if threshold is None and view.scale(name).gives == "score":
                threshold = usual_threshold(view.cases(name, {}, []), self.legal_age)
            cases = view.cases(name, request.selection, [])
            return replace(self, threshold=threshold).rows(cases, answers)

        # An experiment does not change the study's revision, so its answers are part of the key.
        return request.cached((self, int(pd.util.hash_pandas_object(answers).sum())), rows)

    @classmethod
    def columns_for(cls, rows: pd.DataFrame) -> list[Column]:
        """Where no provider gives ages, the decisions that changed take the place of the error."""
        columns = super().columns_for(rows)
        kinds = set(rows["gives"]) if "gives" in rows and len(rows) else {"age"}
        hidden = {"flipped"} if kinds == {"age"} else set() if "age" in kinds else {"moved", "error_change"}
        if kinds == {"decision"}:
            hidden |= {"shift", "low"}
        return [column for column in columns if column.key not in hidden]

    def rows(self, cases: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
        """`answers` are the provider's, about the degraded photos."""
        answers = answers[answers["photo"].isin(cases.index)].set_index("photo")
        control = answers[answers["factor"] == CONTROL[0]].dropna(subset="answer")
        photos = cases.loc[control.index, ["subject", "age_low", "age_high"]].assign(before=control["answer"])
        drift = (control["answer"] - answer_of(cases).loc[control.index]).abs().mean()
        scale = scale_of(cases)
        threshold = chosen_threshold(cases, self.threshold, self.legal_age)
        least_passing = 1 if scale.gives == "decision" else threshold
        rows = []
        for name, factor in FACTORS.items():
            own = answers[answers["factor"] == name]
            for dose, after in [(0.0, control), *own.groupby("dose")] if len(own) else []:
                pairs = photos.join(after[["outcome", "answer"]], how="inner")
                head = {"factor": name, "dose": dose, "unit": factor.unit, "drift": drift}
                both = pairs.dropna(subset="answer")
                row = head | _losses(pairs) | _shifts(both, in_years=scale.is_age)
                row |= _crossings(both, least_passing, self.legal_age)
                rows.append(row | _error_change(both) if scale.is_age else row)
        return pd.DataFrame(rows, columns=COLUMNS).assign(gives=scale.gives, threshold=threshold)

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        """What the most harmful factor does at its largest dose."""
        for row in records(most_harmful_first(rows).head(1)):
            effects = []
            if row["minors"]:
                effects.append(f"{row['crossed']:,} of {counted(row['minors'], 'photo')} of minors now pass")
            if row["gives"] == "age" and row["n"]:
                effects.append(f"estimates are {difference(row['shift'], 'years')}")
            if effects:
                dose = FACTORS[row["factor"]].amount(row["dose"])
                yield f"The worst is “{spelled_out(row['factor'])}” at {dose}: {', and '.join(effects)}."

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if len(rows) and self.threshold is None and request.scale().gives == "score":
            threshold = rows["threshold"].iloc[0]
            yield f"A score of {exact(threshold)} or more counts as a pass. Give --threshold to use your own."


def most_harmful_first(curves: pd.DataFrame) -> pd.DataFrame:
    """For each factor, the row of the largest dose at which any face was still found."""
    answered = (curves["n"] > 0) & (curves["dose"] > 0)
    by_dose = curves.assign(answered=answered).sort_values(["answered", "dose"])
    largest = by_dose.drop_duplicates("factor", keep="last").drop(columns="answered")
    return largest.sort_values(["crossed", "shift"], key=abs, ascending=False)


def _losses(pairs: pd.DataFrame) -> dict[str, object]:
    # Many providers raise an error when they find no face, so a failed call is a lost face too.
    counts = {"asked": len(pairs), "failed": int((pairs["outcome"] == "failed").sum())}
    return counts | _rate("lost", pairs["answer"].isna(), pairs["subject"])


def _shifts(pairs: pd.DataFrame, *, in_years: bool) -> dict[str, object]:
    change = pairs["answer"] - pairs["before"]
    shift = mean_interval(change, pairs["subject"], in_years=in_years)
    moved = mae_interval(change.abs(), pairs["subject"], in_years=in_years)
    return {
        "n": shift.n, "subjects": shift.subjects, "reason": shift.reason,
        "shift": shift.value, "low": shift.low, "high": shift.high,
        "moved": moved.value, "moved_low": moved.low, "moved_high": moved.high,
    }  # fmt: skip


def _error_change(pairs: pd.DataFrame) -> dict[str, object]:
    after, before = (
        with_errors(pairs.assign(estimate=pairs[key]))["absolute"] for key in ("answer", "before")
    )
    change = mean_interval(after - before, pairs["subject"])
    return {"error_change": change.value, "error_change_low": change.low, "error_change_high": change.high}


def _crossings(pairs: pd.DataFrame, least_passing: float, legal_age: int) -> dict[str, object]:
    was_passed, is_passed = pairs["before"] >= least_passing, pairs["answer"] >= least_passing
    minor = is_minor(pairs, legal_age)
    before, after, subjects = was_passed[minor], is_passed[minor], pairs["subject"][minor]
    net = rate_difference(after, before, subjects)
    return {
        **_rate("flipped", was_passed != is_passed, pairs["subject"]),
        **_rate("crossed", after & ~before, subjects),
        "minors": int(minor.sum()),
        "crossed_back": int((before & ~after).sum()),
        "passed_change": net.value,
        "passed_change_low": net.low,
        "passed_change_high": net.high,
        "passed_change_p": sign_test(after.astype(int) - before, subjects) if net.n else math.nan,
    }


def _rate(name: str, events: pd.Series, subjects: pd.Series) -> dict[str, object]:
    rate = rate_interval(events, subjects)
    return {
        name: int(events.sum()),
        f"{name}_rate": rate.value,
        f"{name}_low": rate.low,
        f"{name}_high": rate.high,
    }
