"""The analysis half of the Python API: one method for each table."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from ageaudit.engine.attributes import LARGE_ERROR
from ageaudit.engine.cases.columns import source_of
from ageaudit.engine.cases.groups import SKIN_TONE, Group
from ageaudit.engine.cases.seen_before import seen_before
from ageaudit.engine.cases.selection import Scope, Selection, ages_of, as_list
from ageaudit.engine.errors import AuditError
from ageaudit.engine.paths import absolute
from ageaudit.engine.reading import listings
from ageaudit.engine.reading.reader import Reader, View
from ageaudit.engine.tables import (
    accuracy,
    check,
    compare,
    correlations,
    coverage,
    dose_response,
    findings,
    gate,
    outliers,
    safe_threshold,
    slices,
    stressed,
    strong_cells,
    tolerance,
    unanswered,
    whatif,
)
from ageaudit.engine.tables.shared.omissions import omissions_of
from ageaudit.engine.tables.shared.verdicts import MOST_UNANSWERED, circular_choice

Analysis = Callable[..., pd.DataFrame]


class Analyses:
    """Every table has a `provider` column first, and takes `provider`, `ages` and `where`."""

    def __init__(self, path: str | Path) -> None:
        self.path = absolute(path)
        self._reader = Reader(self.path)

    def providers(self) -> list[str]:
        """The providers that analyses cover by default."""
        return self._reader.read(lambda view: view.providers(None))

    def cases(
        self, provider: str, *, attributes: Sequence[str] | None = None, **selection: Unpack[Selection]
    ) -> pd.DataFrame:
        """The rows behind every table, for your own analyses: see `ageaudit.engine.cases.frame`."""
        _refuse_strangers(selection, Selection)

        def named(view: View) -> pd.DataFrame:
            cases = view.cases(view.providers(provider)[0], selection, attributes)
            names = listings.names(view, cases.index)
            del names["subject"]
            return pd.concat([pd.DataFrame(names, cases.index), cases], axis=1)

        return self._reader.read(named)

    def accuracy(self, *, by: str | None = None, **scope: Unpack[Scope]) -> pd.DataFrame:
        """MAE and bias with intervals, overall or by `age`, `skin_tone` or an attribute.

        `seen_before` says that the provider seems to have memorised the photos. No filter changes it.
        """
        table = self._each(accuracy.accuracy, scope, [by], by=by)
        seen = {name: self._seen_before(name) for name in table["provider"].unique()}
        return table.assign(seen_before=table["provider"].map(seen).astype(bool))

    def histogram(self, *, signed: bool = False, **scope: Unpack[Scope]) -> pd.DataFrame:
        """The distribution of the error."""
        return self._each(accuracy.error_histogram, scope, [], signed=signed)

    def correlations(
        self,
        *,
        errors: str = "all",
        split: float = LARGE_ERROR,
        method: str = "pearson",
        **scope: Unpack[Scope],
    ) -> pd.DataFrame:
        """The paper's tables: r between the absolute error and each attribute, at each age."""
        return self._each(
            correlations.correlations, scope, None, errors=errors, split=float(split), method=method
        )

    def correlation_summary(
        self,
        *,
        errors: str = "all",
        split: float = LARGE_ERROR,
        method: str = "pearson",
        **scope: Unpack[Scope],
    ) -> pd.DataFrame:
        """The counts and spread of r at each age."""
        table = self.correlations(errors=errors, split=split, method=method, **scope)
        names = self._reader.read(lambda view: view.providers(scope.get("provider")))
        return _stacked(
            {name: correlations.correlation_summary(table[table["provider"] == name]) for name in names}
        )

    def outliers(
        self,
        *,
        age: int | str | None = None,
        attribute: str | None = None,
        errors: str = "all",
        split: float = LARGE_ERROR,
        group: Group | None = None,
        limit: int = 20,
        **scope: Unpack[Scope],
    ) -> pd.DataFrame:
        """The worst photos or, with an attribute, those that pull its r most.

        `group` is a row of a table made with `by`, such as `("face.blur", "0.4 to 0.5")`.
        """
        options = {"attribute": attribute, "errors": errors, "split": float(split), "limit": limit}
        needs = [attribute, group and group[0]]
        return self._with_files(self._each(outliers.worst, scope, needs, age=age, group=group, **options))

    def unanswered(
        self, *, group: Group | None = None, limit: int = 20, **scope: Unpack[Scope]
    ) -> pd.DataFrame:
        """The photos for which a provider gave no estimate."""
        return self._with_files(
            self._each(unanswered.unanswered, scope, [group and group[0]], group=group, limit=limit)
        )

    def findings(
        self, *, outcome: str = "absolute", margin: float | None = None, **scope: Unpack[Scope]
    ) -> pd.DataFrame:
        """What drives the error: adjusted for age, clustered by subject and corrected for many tests."""
        return self._each(findings.findings, scope, None, outcome=outcome, margin=margin)

    def effect_by_age(
        self, attribute: str, *, outcome: str = "absolute", shape: str = "linear", **scope: Unpack[Scope]
    ) -> pd.DataFrame:
        """One attribute's effect in each age band."""
        options = {"attribute": attribute, "outcome": outcome, "shape": shape}
        return self._each(findings.effect_by_age, scope, [attribute], **options)

    def strong_cells(self, *, errors: str = "all", **scope: Unpack[Scope]) -> pd.DataFrame:
        """Which of the paper's strong correlations survive a sound test."""
        return self._each(strong_cells.strong_cells, scope, None, errors=errors)

    def slices(self, *, seed: int = 0, limit: int = 10, **scope: Unpack[Scope]) -> pd.DataFrame:
        """The worst combinations of conditions, discovered on some subjects and reported on the others."""
        return self._each(slices.slices, scope, None, seed=seed, limit=limit)

    def whatif(
        self, *, reject: str | Sequence[str] = (), seed: int = 0, **scope: Unpack[Scope]
    ) -> pd.DataFrame:
        """The error, and the photos lost, if those with chosen or found capture faults were rejected."""
        conditions = self._reader.read(lambda view: view.conditions(reject))
        return self._each(whatif.whatif, scope, None, reject=conditions, seed=seed)

    def coverage(self, *, by: str = "age", precision: float = 0.5, **scope: Unpack[Scope]) -> pd.DataFrame:
        """Photos and subjects in each group, and how many more an MAE within `precision` years needs."""
        return self._each(coverage.coverage, scope, [by], by=by, precision=float(precision))

    def gate(
        self,
        *,
        legal_age: int = 18,
        thresholds: float | Iterable[float] | None = None,
        by: str | None = None,
        **scope: Unpack[Scope],
    ) -> pd.DataFrame:
        """Minors passed and adults challenged at each threshold."""
        if thresholds is not None and not isinstance(thresholds, Iterable):
            thresholds = [thresholds]
        chosen = None if thresholds is None else list(thresholds)
        return self._each(gate.gate, scope, [by], legal_age=legal_age, thresholds=chosen, by=by)

    def safe_threshold(
        self,
        *,
        legal_age: int = 18,
        target: float = 0.05,
        max_unanswered: float = MOST_UNANSWERED,
        by: str | None = None,
        **scope: Unpack[Scope],
    ) -> pd.DataFrame:
        """The lowest threshold at which `check` passes, with `target` as its limit on minors passed."""
        options: dict[str, Any] = {
            "legal_age": legal_age, "target": target, "max_unanswered": max_unanswered, "by": by,
        }  # fmt: skip

        def recommend(view: View, name: str) -> pd.DataFrame:
            # These can change while the cases stay the same, so they are part of the cache's key.
            omissions = omissions_of(view, name, scope)
            return self._reader.table(
                ("safe_threshold", name, omissions, options),
                lambda view: safe_threshold.safe_threshold(
                    view.cases(name, scope, [by]),
                    all_cases=view.cases(name, {}, []),
                    omissions=omissions,
                    refusal=_circular_choice(view, name, scope, by),
                    **options,
                ),
            )

        return self._uncached(recommend, scope)

    def compare(
        self, a: str, b: str, *, legal_age: int = 18, by: str | None = None, **selection: Unpack[Selection]
    ) -> pd.DataFrame:
        """Two providers on the photos that both answered. Differences are A minus B."""
        table = self._pair(compare.compare, a, b, selection, [by], legal_age=legal_age, by=by)
        return table.assign(seen_before_a=self._seen_before(a), seen_before_b=self._seen_before(b))

    def compare_gates(
        self, a: str, b: str, *, legal_age: int = 18, **selection: Unpack[Selection]
    ) -> pd.DataFrame:
        """Minors passed by two providers, at equal rates of adults challenged."""
        return self._pair(compare.compare_gates, a, b, selection, [], legal_age=legal_age)

    def check(
        self,
        *,
        max_mae: float | None = None,
        threshold: float | None = None,
        max_minors_passed: float | None = None,
        max_unanswered: float = MOST_UNANSWERED,
        legal_age: int = 18,
        **scope: Unpack[Scope],
    ) -> pd.DataFrame:
        """A row for each limit, with `passed`. Nothing passes on no data."""

        def judge(view: View, name: str) -> pd.DataFrame:
            if why := _circular_choice(view, name, scope):
                raise AuditError(
                    f"This filter cannot be part of a check: {why}.",
                    "Filter on the age, a label or one of ageaudit's own measures.",
                )
            return check.check(
                view.cases(name, scope, []),
                all_cases=view.cases(name, {}, []),
                omissions=omissions_of(view, name, scope),
                max_mae=max_mae,
                threshold=threshold,
                max_minors_passed=max_minors_passed,
                max_unanswered=max_unanswered,
                legal_age=legal_age,
            )

        return self._uncached(judge, scope, unasked=True)

    def dose_response(self, *, legal_age: int = 18, **scope: Unpack[Scope]) -> pd.DataFrame:
        """The results of the stress experiments so far: a row for each factor and dose."""

        def curves(view: View, name: str) -> pd.DataFrame:
            cases, answers = view.cases(name, scope, []), view.experiments(name)
            return dose_response.dose_response(cases, answers, legal_age=legal_age)

        return self._uncached(curves, scope)

    def stressed(
        self, factor: str, *, dose: float | None = None, limit: int = 20, **scope: Unpack[Scope]
    ) -> pd.DataFrame:
        """The photos that one dose, by default the largest, moved most. Lost faces come first."""

        def moved(view: View, name: str) -> pd.DataFrame:
            cases, answers = view.cases(name, scope, []), view.experiments(name)
            return stressed.most_moved(cases, answers, factor=factor, dose=dose, limit=limit)

        return self._with_files(self._uncached(moved, scope))

    def tolerance(self, *, legal_age: int = 18, **scope: Unpack[Scope]) -> pd.DataFrame:
        """For each stress factor: the dose that a provider bears, and whether that confirms a finding."""
        curves, found = self.dose_response(legal_age=legal_age, **scope), self.findings(**scope)
        return _stacked(
            {
                name: tolerance.tolerance(
                    curves[curves["provider"] == name], found[found["provider"] == name]
                )
                for name in self._reader.read(lambda view: view.providers(scope.get("provider")))
            }
        )

    def _seen_before(self, provider: str) -> bool:
        def compute(view: View) -> pd.DataFrame:
            return pd.DataFrame({"seen_before": [seen_before(view.cases(provider, {}, []))]})

        return bool(self._reader.table(("seen_before", provider), compute)["seen_before"].iloc[0])

    def _with_files(self, table: pd.DataFrame) -> pd.DataFrame:
        return self._reader.read(lambda view: listings.with_files(view, table))

    def _uncached(
        self, compute: Callable[[View, str], pd.DataFrame], scope: Scope, *, unasked: bool = False
    ) -> pd.DataFrame:
        _refuse_strangers(scope, Scope)

        def each(view: View) -> pd.DataFrame:
            names = view.providers(scope.get("provider"), unasked=unasked)
            return _stacked({name: compute(view, name) for name in names})

        return self._reader.read(each)

    def _each(
        self, analysis: Analysis, scope: Scope, needs: Sequence[str | None] | None, **options: Any
    ) -> pd.DataFrame:
        """Run an analysis on each provider's cases. `needs` names its attributes, and None means all."""
        _refuse_strangers(scope, Scope)
        takes_name = "provider" in inspect.signature(analysis).parameters

        def one(name: str) -> pd.DataFrame:
            own = {"provider": name} if takes_name else {}
            return self._reader.table(
                (analysis.__name__, name, _key(scope), options),
                lambda view: analysis(view.cases(name, scope, needs), **own, **options),
            )

        names = self._reader.read(lambda view: view.providers(scope.get("provider")))
        return _stacked({name: one(name) for name in names})

    def _pair(
        self,
        analysis: Analysis,
        a: str,
        b: str,
        selection: Selection,
        needs: Sequence[str | None],
        **options: Any,
    ) -> pd.DataFrame:
        _refuse_strangers(selection, Selection)

        def compute(view: View) -> pd.DataFrame:
            view.providers([a, b])
            table = analysis(view.cases(a, selection, needs), view.cases(b, selection, needs), **options)
            return table.assign(a=a, b=b)[["a", "b", *table.columns]]

        return self._reader.table((analysis.__name__, a, b, _key(selection), options), compute)


def _circular_choice(view: View, provider: str, selection: Selection, by: str | None = None) -> str | None:
    """Why these filters, or this grouping, cannot be the ground of a pass, if they cannot."""
    names = [condition.attribute for condition in view.conditions(selection.get("where"))]
    if by not in (None, "age", SKIN_TONE):
        names.append(source_of(str(by), view.cases(provider, {}, [by]).columns))
    attributes = [name for name in names if "." in name]
    return circular_choice(view.cases(provider, {}, attributes), provider, names)


def _refuse_strangers(given: Selection, known: type[Selection]) -> None:
    """A misspelt keyword would otherwise be ignored, and the table would silently cover everything."""
    for name in given.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")


def _key(selection: Selection) -> tuple[str | None, list[str]]:
    return ages_of(selection), as_list(selection.get("where"))


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    named = [table.assign(provider=name)[["provider", *table.columns]] for name, table in tables.items()]
    return pd.concat([table for table in named if len(table)] or named[:1], ignore_index=True)
