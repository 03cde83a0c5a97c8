"""The section that repeats the paper's own figures and tables on this study."""

import pandas as pd

from ageaudit.engine.report import paper_figures
from ageaudit.engine.report.audit import Audit
from ageaudit.engine.report.blocks import Blocks, Cell, Figure, Heading, Table, Text, plain_table, table
from ageaudit.engine.tables.correlations import MILD, STRONG

SUBSETS = {"all": "all errors", "low": "errors up to 5 years", "high": "errors over 5 years"}
MOST_AGES, MOST_ATTRIBUTES = 19, 24
"""What fits on a page."""
MOST_SURVIVORS = 12


def section(audit: Audit) -> Blocks:
    yield Text(
        "This section repeats the analysis of Anda, Becker, Lillis, Le-Khac and Scanlon, “Assessing the "
        "Influencing Factors on the Accuracy of Underage Facial Age Estimation” (2020), among "
        f"{audit.lead.name}: Pearson's r between each attribute and the absolute error, at each age. "
        f"An r is mild from {MILD} and strong from {STRONG}, in either direction."
    )
    yield Text(
        "These correlations are many, uncorrected, and often rest on a few photos, so strong ones arise by "
        "chance. One is fragile when it has under 10 subjects or falls apart without one of them. "
        "Draw conclusions from the findings above.",
        "warning",
    )
    for provider in audit.providers:
        yield Heading(f"{provider}, {audit.lead.name}")
        yield from _provider(audit, provider)


def _provider(audit: Audit, provider: str) -> Blocks:
    study, scope = audit.study, audit.lead.scope(provider)
    histogram = study.histogram(**scope)
    if len(histogram):
        caption = f"{provider}: the distribution of the absolute error (the paper's Figures 1 and 6)."
        yield Figure(caption, paper_figures.histogram(histogram))
    cells = {errors: study.correlations(errors=errors, **scope).dropna(subset="r") for errors in SUBSETS}
    if cells["all"].empty:
        yield Text("There are no correlations: no attribute varies among three or more photos.")
        return
    yield from _tally(audit, provider, cells)
    # The paper draws the large errors. A provider that makes too few of them is drawn whole.
    errors = "high" if (cells["high"]["age"] != "all").any() else "all"
    about = f"{provider}, {SUBSETS[errors]}"
    summary = study.correlation_summary(errors=errors, **scope)
    summary = summary[(summary["age"] != "all") & (summary["attributes"] > 0)]
    if len(summary):
        caption = (
            f"{about}: the quartiles and extremes of r at each age (the paper's Figure 2), and how many "
            "are mild or strong (its Figures 5 and 7). Negative ones are counted downwards."
        )
        yield Figure(caption, paper_figures.by_age(summary))
    strong = cells[errors][(cells[errors]["strength"] == "strong") & (cells[errors]["age"] != "all")]
    if len(strong):
        caption = (
            f"{about}: the strongest correlations, at up to {paper_figures.RANKED_AGES} ages with most "
            "photos (the paper's Figures 3 and 4). Hollow bars are fragile."
        )
        yield Figure(caption, paper_figures.ranked(strong))
    for shown in dict.fromkeys((errors, "all")):
        yield _matrix(cells[shown], f"{provider}, {SUBSETS[shown]}")


def _tally(audit: Audit, provider: str, cells: dict[str, pd.DataFrame]) -> Blocks:
    tested = {
        errors: audit.study.strong_cells(errors=errors, **audit.lead.scope(provider)) for errors in cells
    }
    rows: list[list[str | int]] = [
        [
            SUBSETS[errors].capitalize(),
            len(part),
            int((part["strength"] == "mild").sum()),
            len(tested[errors]),
            int((part["fragile"] & (part["strength"] == "strong")).sum()),
            int(tested[errors]["survives"].sum()),
        ]
        for errors, part in cells.items()
    ]
    headings = ["Photos with", "Correlations", "Mild", "Strong", "Strong but fragile", "Strong and surviving"]
    caption = f"{provider}: how many strong correlations survive the tests that a finding must pass."
    yield plain_table(caption, headings, rows)
    for errors, part in tested.items():
        survivors = part[part["survives"].astype(bool)].head(MOST_SURVIVORS)
        if len(survivors):
            caption = f"{provider}, {SUBSETS[errors]}: strong correlations that survive."
            yield table("strong_cells", survivors, caption, without=["survives"])


def _matrix(cells: pd.DataFrame, about: str) -> Table | Text:
    notable = cells[cells["strength"].isin(("mild", "strong"))]
    if notable.empty:
        return Text(f"{about}: no correlation is mild or strong, so the paper's Table III would be empty.")
    photos = cells.groupby("age", sort=False)["n"].max()
    photos = photos[photos.index.isin(notable["age"])]
    kept = photos[photos.index.isin(photos.nlargest(MOST_AGES).index)]
    visible = notable[notable["age"].isin(kept.index)]
    # Firm correlations decide the order, and fragile ones only break ties.
    weight = visible["r"].abs() * visible["fragile"].map({False: 1, True: 0.001})
    attributes = weight.groupby(visible["attribute"]).sum().nlargest(MOST_ATTRIBUTES).index
    filled = {
        (cell["attribute"], cell["age"]): Cell(
            f"{cell['r']:.2f}".replace("0.", ".").replace("1.00", "1.0") + "*" * cell["fragile"],
            f"number {cell['strength']} {'up' if cell['r'] > 0 else 'down'}",
        )
        for cell in visible.to_dict("records")
    }
    rows = [[Cell("Photos"), *(Cell(f"{count:,}", "number") for count in kept)]]
    rows += [
        [Cell(name), *(filled.get((name, age), Cell("", "number")) for age in kept.index)]
        for name in attributes
    ]
    caption = (
        f"{about}: mild and strong (bold) r by attribute and age, as in the paper's Table III. * is fragile."
    )
    if len(attributes) < (total := notable["attribute"].nunique()):
        caption += f" It shows the leading {len(attributes)} of {total} attributes."
    if len(kept) < len(photos):
        caption += f" It shows the {len(kept)} of {len(photos)} ages with most photos."
    return Table(caption, [Cell("Age"), *(Cell(str(age), "number") for age in kept.index)], rows, "matrix")
