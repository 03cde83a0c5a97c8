"""The section on how a provider would do as an age gate."""

import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ageaudit.engine.cases.groups import MISSING, SKIN_TONE
from ageaudit.engine.report import drawing
from ageaudit.engine.report.audit import Audit
from ageaudit.engine.report.blocks import Blocks, Figure, Text, stated, table

BUFFERS = (0, 3, 5, 7, 12)
"""The thresholds that are tabled, in years over the legal age. 7 makes the usual Challenge 25."""


def section(audit: Audit) -> Blocks:
    study, legal_age, scope = audit.study, audit.legal_age, audit.everyone.scope()
    rates = study.gate(legal_age=legal_age, **scope)
    yield Text(
        f"The legal age is {legal_age}. A minor is passed when the estimate reaches the threshold, and an "
        "adult is challenged when it does not. Young children are easy to refuse and flatter a pooled rate, "
        f"so the oldest minors, aged {legal_age - 1}, are also shown alone. Photos with no estimate are in "
        "no rate."
    )
    if not (rates["minors"] + rates["adults"]).any():
        yield Text("No photo with an estimate is known to be on one side of the legal age.")
        return
    yield stated(study.table("safe_threshold", {"legal_age": legal_age}, **scope).headline)
    yield Figure("Each rate as the threshold rises, with 95% intervals.", _by_threshold(rates, audit))
    chosen = rates[(rates["threshold"] - legal_age).isin(BUFFERS)]
    caption = "Rates at chosen thresholds. “At most” is the upper end of the 95% interval."
    yield table("gate", chosen, caption, without=["group"])
    if straddling := rates["straddling"].max():
        yield Text(f"Left out because their age is a range that spans {legal_age}: {straddling:,}.", "note")
    tone = audit.skin_tone_label
    splits = {tone: f"skin tone, as given in {tone}"} if tone else {}
    splits[SKIN_TONE] = "how light the face appears in the photo, which is not skin tone"
    for by, words in splits.items():
        groups = study.gate(legal_age=legal_age, thresholds=[legal_age], by=by, **scope)
        if (groups["group"] != MISSING).any():
            caption = f"Rates at a threshold of {legal_age}, by {words}. Groups may differ in age."
            yield table("gate", groups, caption, without=["threshold"])


def _by_threshold(rates: pd.DataFrame, audit: Audit) -> str:
    titles = {
        "passed": "Minors passed",
        "oldest": f"Minors aged {audit.legal_age - 1} passed",
        "challenged": "Adults challenged",
    }
    titles = {key: title for key, title in titles.items() if rates[f"{key}_rate"].count()}
    figure, panels = drawing.panels(2.2, len(titles), len(titles), sharey=True)
    for axes, (key, title) in zip(panels, titles.items(), strict=True):
        for place, provider in enumerate(audit.providers):
            rows, look = rates[rates["provider"] == provider], drawing.look(place)
            ends = rows[f"{key}_low"], rows[f"{key}_high"]
            axes.fill_between(rows["threshold"], *ends, color=look["color"], alpha=0.13, linewidth=0)
            axes.plot(rows["threshold"], rows[f"{key}_rate"], clip_on=False, **look)
        axes.set(title=title, xlabel="Threshold", ylim=(0, 1))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    drawing.name_providers(figure, audit.providers)
    return drawing.svg(figure)


def passed_by_age(audit: Audit) -> Blocks:
    """The summary's one figure."""
    legal_age = audit.legal_age
    rates = audit.study.gate(legal_age=legal_age, thresholds=[legal_age], by="age", **audit.lead.scope())
    rates = rates[rates["minors"] > 0]
    if rates.empty:
        return
    figure, [axes] = drawing.panels(1.9)
    places = drawing.age_axis(axes, rates["group"].tolist())
    drawing.dots(axes, rates, places, audit.providers, ("passed_rate", "passed_low", "passed_high"))
    axes.set(ylim=(-0.04, 1.04))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    drawing.name_providers(figure, audit.providers)
    caption = f"Minors taken for adults: the share estimated as {legal_age} or over, with 95% intervals."
    yield Figure(caption, drawing.svg(figure))
