"""What the panel says about one correlation, and about the others at its age."""

from textual.content import Content

from ageaudit.engine.cases.groups import Group
from ageaudit.engine.cells import Row, signed
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.tables.shared.matrix import ages_title, cell_text
from ageaudit.engine.tables.shared.sentences import sample_size
from ageaudit.engine.tables.shared.titles import distinct_titles
from ageaudit.tui.app.detail import Chart, Detail, Series
from ageaudit.tui.app.drawing import MUTED, bar, join_parts, key_values, line, muted, paragraphs, section
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.screens.panel_parts import (
    age_positions,
    attribute_info,
    distribution,
    has_subject,
    legend,
    meaning,
    reason_text,
    scatter,
)
from ageaudit.tui.app.table_model import records_of
from ageaudit.tui.app.view import View

MOST_RANKED = 7
RANKED_NAME_WIDTH = 23


def correlations_of(view: View, table: str = "correlations") -> TableResult:
    return view.table(table, errors=view.errors, method=view.method, by=view.age_columns)


def _title(row: Row) -> str:
    return f"{row['title']} at {ages_title(row['age'])}"


def _group(view: View, row: Row) -> Group:
    return str(view.age_columns), row["age"]


def cell_photos(view: View, row: Row) -> PhotoQuery:
    options = {"group": _group(view, row), "attribute": row["attribute"], "errors": view.errors}
    return PhotoQuery(_title(row), options=options, attribute=row["attribute"])


def cell_detail(view: View, row: Row) -> Detail:
    attribute = attribute_info(view, row["attribute"])
    text = paragraphs(
        join_parts([_reading(view, row), _soundness(row), meaning(attribute)]),
        section("In the whole study", [distribution(attribute)]),
    )
    summary = records_of(correlations_of(view, "correlation_summary").rows)
    dots = scatter(view, row["attribute"], group=_group(view, row), errors=view.errors)
    return Detail(_title(row), text, dots, _spread_chart(summary), _ranking(view, row["age"], summary))


def _reading(view: View, row: Row) -> Content:
    size = sample_size(row["n"], row["subjects"], has_subject(view))
    if row["r"] is None:
        return join_parts([f"No r, from {size}.", reason_text(row["reason"])], " ")
    trend = (
        ""
        if row["strength"] == "minuscule"
        else f": the error {'rises' if row['r'] > 0 else 'falls'} with it"
    )
    return line((f"r {signed(row['r'])}, {row['strength']}", "bold"), f"{trend}. ", (f"{size}.", MUTED))


def _soundness(row: Row) -> Content | None:
    if test := row["test"]:
        if test["survives"]:
            return line(("It holds up under a sound test.", "$success"))
        return line((f"It does not hold up. {test['reason']}", "$warning"))
    return (
        line(("It is fragile: it has too few people, or rests on one.", "$warning"))
        if row["fragile"] and row["r"]
        else None
    )


def _ranking(view: View, age: object, summary: list[Row]) -> Content | None:
    """The paper's Figures 3 and 4, and this age's part of Figures 5 and 7."""
    table = correlations_of(view).rows
    cells = table[(table["age"] == age) & table["r"].notna()]
    if cells.empty:
        return None
    titles = distinct_titles(table["attribute"].unique())
    ranked = []
    for row in records_of(cells.sort_values("r", key=abs, ascending=False).head(MOST_RANKED)):
        colour = MUTED if row["fragile"] else "$accent" if row["r"] > 0 else "$primary"
        ranked.append(
            (titles[row["attribute"]], line(f"{cell_text(row):6}", (bar(abs(row["r"]), 7), colour)))
        )
    [spread] = (row for row in summary if row["age"] == age)
    middle = f"Half of all r: {signed(spread['lower_quartile'])} to {signed(spread['upper_quartile'])}."
    return section(f"Strongest at {ages_title(age)}", [key_values(ranked, RANKED_NAME_WIDTH), muted(middle)])


def _spread_chart(summary: list[Row]) -> Chart:
    """The paper's Figure 2. Ages with few photos have many such cells by chance alone."""
    ages = age_positions([row["age"] for row in summary])
    strong = [row["strong_positive"] + row["strong_negative"] for row in summary]
    both = [
        count + row["mild_positive"] + row["mild_negative"]
        for count, row in zip(strong, summary, strict=True)
    ]
    return Chart(
        legend("Correlations", ("mild", "primary"), ("strong", "accent")),
        [Series(ages, both, "primary", "bars"), Series(ages, strong, "accent", "bars")],
        "true age",
    )
