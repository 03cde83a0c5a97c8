"""The section on how a provider does as an age gate."""

from ageaudit.engine.export import records
from ageaudit.engine.report.audit import Audit, stacked
from ageaudit.engine.report.blocks import Blocks, Heading, Text, figure, table
from ageaudit.engine.report.figures import gate as figures
from ageaudit.engine.report.wording import gate_rules, listed, quoted, span

BUFFERS = (0, 3, 5, 7, 12)
"""The thresholds that are tabled beside the lab's, in years over the legal age. 7 makes Challenge 25."""
MOST_SCORES = 8
TRIES = 3
AT_MOST = "“At most” is the upper end of the likely range, unless too few people were tested to give one."


def section(audit: Audit) -> Blocks:
    legal_age, everyone = audit.legal_age, audit.everyone
    yield Text(
        f"{gate_rules(audit)} A gate can make two mistakes: passing a minor (a false positive), and "
        "challenging an adult (a false negative). Young children are easy to stop and make the share of all "
        f"minors look good, so the oldest, aged {legal_age - 1}, are also shown alone."
    )
    if not (audit.overall["minors"] + audit.overall["adults"]).any():
        yield Text("No answered photo is known to be on one side of the legal age.")
        return
    caption = (
        "The two mistakes at each age. A line through a mark is its likely range. A hollow mark rests on "
        "too few people to have one."
    )
    yield from figure(caption, figures.rates_by_age(audit, everyone))
    caption = f"The two mistakes by age band. “Oldest” are those aged {legal_age - 1}. {AT_MOST}"
    bands = audit.rates(everyone, by="age_band")
    yield table(
        "gate", bands[bands["minors"] + bands["adults"] > 0], caption, without=["threshold"], group="Ages"
    )
    if straddling := audit.overall["straddling"].max():
        yield Text(f"Left out because their age is a range that spans {legal_age}: {straddling:,}.", "note")
    yield from _repeats(audit)
    yield from _other_thresholds(audit)


def _repeats(audit: Audit) -> Blocks:
    """Only where some people are in several photos."""
    overall = audit.overall
    repeated = overall["minors"] + overall["adults"] > overall["minor_subjects"] + overall["adult_subjects"]
    if not repeated.any():
        return
    yield Heading("People with several photos")
    caption = f"The two mistakes with each person counted once, however many photos they have. {AT_MOST}"
    yield table("gate", audit.rates(audit.everyone, per_person=True), caption, without=["group", "threshold"])
    if not overall["minors"].any():
        return
    tried = audit.rates(audit.everyone, tries=TRIES)
    if not any(span(row, "passed") for row in records(tried)):
        yield Text(
            f"A child who is stopped can try again. Too few minors here have {TRIES} photos at one age to "
            "show how many would then get through."
        )
        return
    caption = (
        "A child who is stopped can try again. These are the minors who get through at least once in "
        f"{TRIES} photos at one age. Those with fewer photos are left out."
    )
    adults = ["adults_challenged", "challenged_rate", "challenged_high"]
    yield table("gate", tried, caption, without=["group", "threshold", *adults])


def _other_thresholds(audit: Audit) -> Blocks:
    yield Heading("At other thresholds")
    adjustable = [name for name, scale in audit.scales.items() if scale.gives != "decision"]
    for name in audit.providers:
        if name not in adjustable:
            yield Text(f"{quoted(name)} gives only a yes or a no, so it has no other threshold.")
    if not adjustable:
        return
    caption = (
        "Raising the threshold stops more minors and challenges more adults. The dashed line is the "
        "threshold in use, and the shading is the likely range."
    )
    yield from figure(caption, figures.rates_by_threshold(audit, audit.everyone))
    chosen = []
    for name in adjustable:
        rates = audit.rates_at_every_threshold(audit.everyone.only(name))
        if name in audit.estimators:
            is_listed = (rates["threshold"] - audit.legal_age).isin(BUFFERS)
        else:
            is_listed = rates.index.to_series() % -(-len(rates) // MOST_SCORES) == 0
        chosen.append(rates[is_listed | (rates["threshold"] == audit.thresholds[name])])
    yield table(
        "gate",
        stacked(chosen),
        f"The two mistakes of {listed(map(quoted, adjustable))} at chosen thresholds. {AT_MOST}",
        without=["group"],
    )
    caption = (
        "The trade-off (a ROC curve): each line runs through every possible threshold, and the mark is the "
        "one in use. The nearer a line comes to the lower left corner, the better the provider tells minors "
        "from adults."
    )
    yield from figure(caption, figures.tradeoff(audit, audit.everyone))
