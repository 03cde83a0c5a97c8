"""Two providers, on the photos that both answered."""

from dataclasses import replace

from ageaudit.engine.cells import Row, plain
from ageaudit.engine.errors import AuditError
from ageaudit.tui.drawing import MUTED, line, paragraphs
from ageaudit.tui.options import ADULTHOOD, AGES, FILTER, PROVIDER, SPLIT, Cycle
from ageaudit.tui.screens.explaining import along, in_group, legend, note, spelled_out
from ageaudit.tui.screens.gate import passed
from ageaudit.tui.screens.photos import Analysis
from ageaudit.tui.sheet import Behind, Chart, Detail, Series, Sheet, sheet_of
from ageaudit.tui.view import View

SIDES = (
    replace(PROVIDER, purpose="Next provider as A", label=lambda view: f"A: {view.provider or ''}"),
    Cycle(
        "P",
        "Next provider as B",
        lambda view: f"B: {view.rival or 'none'}",
        "rival",
        lambda view, _: list(view.rivals),
    ),
)


def _pair(view: View) -> tuple[str, str]:
    if view.provider is None or view.rival is None:
        raise AuditError("Comparing takes two providers.", "Press N to ask another, or I to import one.")
    return view.provider, view.rival


def _chart(caption: str, x: list[float], a: list[float], b: list[float], axis: str) -> Chart:
    return Chart(
        legend(caption, ("A", "primary"), ("B", "accent")), [Series(x, a), Series(x, b, "accent")], axis
    )


def _side(view: View, column: str, behind: Behind) -> Behind:
    return replace(behind, provider=view.rival if column.endswith("_b") else view.provider)


class Compare(Analysis):
    """Two providers on the photos that both answered.

    A negative difference means that A is the more accurate. Enter opens A's worst photos, or B's from one of
    B's columns, and each photo shows both estimates.
    """

    NAME = "Errors"
    OPTIONS = (*SIDES, AGES, FILTER, SPLIT, ADULTHOOD)

    def load(self, view: View) -> Sheet:
        table = view.study.compare(*_pair(view), legal_age=view.legal_age, by=view.split_by, **view.selection)
        return sheet_of("compare", table, spare=("lowest_a lowest_b", "n"))

    def explain(self, view: View, row: Row, column: str) -> Detail:
        table = view.study.compare(*_pair(view), legal_age=view.legal_age, by="age", **view.selection)
        ages = along(table["group"].tolist())
        chart = _chart("MAE", ages, table["mae_a"].tolist(), table["mae_b"].tolist(), "age")
        better = {"a": view.provider, "b": view.rival}.get(str(row["better"]).lower())
        verdict = f"{plain(better)} is the more accurate." if better else "No difference is shown."
        alone = f" Only A answered {row['only_a']:,}, and only B {row['only_b']:,}."
        text = paragraphs(
            line((verdict, "bold"), (alone * bool(row["only_a"] or row["only_b"]), MUTED)),
            note(row["reason"]),
            spelled_out("compare", row, skip=["group", "better", "n", "mae_a", "mae_b"]),
        )
        return Detail(self._group(view, row).title, text, chart)

    def _group(self, view: View, row: Row) -> Behind:
        if view.split_by is None and row["group"] == "minors":
            return Behind("Minors", (f"age < {view.legal_age}",))
        return in_group(view.split_by, row["group"])

    def behind(self, view: View, row: Row, column: str) -> Behind:
        return _side(view, column, self._group(view, row))


class CompareGates(Analysis):
    """Minors passed by two providers, at equal rates of adults challenged.

    The rates are interpolated between thresholds. Enter opens the minors that A passes at the threshold in
    the list's title, or B from one of B's columns, so their share may differ a little from the rate.
    """

    NAME = "Gates"
    OPTIONS = (*SIDES, AGES, FILTER, ADULTHOOD)

    def load(self, view: View) -> Sheet:
        table = view.study.compare_gates(*_pair(view), legal_age=view.legal_age, **view.selection)
        return sheet_of("compare_gates", table, spare=("reason", "oldest_rate_a oldest_rate_b"))

    def explain(self, view: View, row: Row, column: str) -> Detail:
        table = view.study.compare_gates(*_pair(view), legal_age=view.legal_age, **view.selection)
        x, a, b = (
            (100 * table[key].astype(float)).tolist()
            for key in ("challenged_rate", "passed_rate_a", "passed_rate_b")
        )
        chart = _chart("Minors passed, %", x, a, b, "adults challenged, %")
        return Detail("At equal cost to adults", spelled_out("compare_gates", row), chart)

    def behind(self, view: View, row: Row, column: str) -> Behind:
        threshold = row["threshold_b" if column.endswith("_b") else "threshold_a"]
        if threshold is None:
            raise AuditError("This row has no threshold, so nobody is passed.")
        return _side(view, column, passed(view.legal_age, threshold, oldest="oldest" in column))
