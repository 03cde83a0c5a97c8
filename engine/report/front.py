"""The first page, which stands alone: who tested what, the verdict, the main figures, and a place to sign."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.report import cautions, fitting, headline, providers, verdict
from ageaudit.engine.report.audit import Audit
from ageaudit.engine.report.blocks import Block, Blocks, Cell, Facts, Heading, Points, Signature, Table, Text
from ageaudit.engine.report.summary import reasons
from ageaudit.engine.report.wording import LONGEST_NAME, gate_rules, listed, quoted, shortened
from ageaudit.engine.tables.shared.titles import in_words
from ageaudit.engine.text import counted

RANGES = (
    "A likely range (the 95% confidence interval) allows for chance in who was tested. "
    "“Terms” explains the other words."
)
SIGNATORY = "signatory"
LONGEST_SUBJECT = 70


@dataclass(frozen=True)
class Room:
    """The most of each thing that the page gives. The sections that follow it give everything."""

    limits: int
    providers: int
    weak_spots: int
    cautions: int
    """The fewest. More are given if the sheet has room left."""
    about: int
    """Entries of the criteria file's `[about]`."""
    about_length: int
    reason_length: int


ROOMS = (
    Room(limits=16, providers=12, weak_spots=3, cautions=4, about=12, about_length=400, reason_length=600),
    Room(limits=12, providers=10, weak_spots=2, cautions=4, about=10, about_length=300, reason_length=600),
    Room(limits=10, providers=8, weak_spots=2, cautions=3, about=8, about_length=200, reason_length=450),
    Room(limits=10, providers=6, weak_spots=1, cautions=3, about=8, about_length=150, reason_length=450),
    Room(limits=10, providers=5, weak_spots=1, cautions=2, about=6, about_length=120, reason_length=350),
    Room(limits=8, providers=4, weak_spots=1, cautions=2, about=6, about_length=90, reason_length=350),
    Room(limits=6, providers=4, weak_spots=1, cautions=2, about=6, about_length=90, reason_length=350),
    Room(limits=5, providers=4, weak_spots=1, cautions=2, about=6, about_length=90, reason_length=350),
    Room(limits=4, providers=3, weak_spots=0, cautions=2, about=5, about_length=45, reason_length=250),
    Room(limits=2, providers=2, weak_spots=0, cautions=1, about=5, about_length=40, reason_length=150),
    Room(limits=1, providers=1, weak_spots=0, cautions=1, about=3, about_length=20, reason_length=80),
)
"""The first of these that fits one sheet is used."""


def subject(audit: Audit) -> str:
    """The product, as the lab names it, or else the providers."""
    about = dict(audit.criteria.about) if audit.criteria else {}
    names = listed(shortened(name, LONGEST_NAME) for name in audit.providers)
    return shortened(about.get("product", names), LONGEST_SUBJECT)


def page(audit: Audit) -> list[Block]:
    warnings, test, doubts = cautions.warnings(audit), _the_test(audit), list(cautions.cautions(audit))
    title, signature = subject(audit), _signature(audit)
    for room in ROOMS:
        results = [
            *(Text(shortened(warning, 2 * room.reason_length), "warning") for warning in warnings),
            *_who_tested_what(audit, test, room),
            Heading("The verdict"),
            verdict.banner(audit.verdicts, room.reason_length),
            *(verdict.brief(audit.verdicts, room.limits) if audit.verdicts else ()),
            *_main_figures(audit, room),
        ]
        for count in range(len(doubts), min(room.cautions, len(doubts)) - 1, -1):
            blocks = [*results, *_cautions(doubts, count), signature]
            if fitting.fits(blocks, title):
                return blocks
    return blocks


def _who_tested_what(audit: Audit, test: str, room: Room) -> Blocks:
    yield Heading("Who tested what")
    if audit.criteria is not None:
        entries = zip(audit.criteria.about, audit.criteria.about_titled, strict=True)
        about = [titled for (key, _), titled in entries if key != SIGNATORY]
        shown = [
            (shortened(title, LONGEST_NAME), shortened(text, room.about_length))
            for title, text in about[: room.about]
        ]
        if shown:
            yield Facts(shown, "paired")
        if len(shown) < len(about) or any(text.endswith("…") for _, text in shown):
            yield Text("“Provenance” gives the lab's description in full.", "note")
    yield Text(shortened(test, 500 + room.reason_length))


def _the_test(audit: Audit) -> str:
    cases, legal_age = audit.answered(audit.everyone), audit.legal_age
    counts = audit.overall.iloc[int(audit.overall["no_estimate"].argmin())]
    names = listed(map(quoted, audit.providers))
    if len(audit.providers) > 1:
        who = f"The providers {names} were"
    else:
        stored = next(one for one in audit.provenance.providers if one.name in audit.providers)
        who = f"The provider {names} ({shortened(providers.in_brief(stored), 2 * LONGEST_SUBJECT)}) was"
    sides = [f"{counts['minors']:,} of minors (under {legal_age})", f"{counts['adults']:,} of adults"]
    if counts["straddling"]:
        sides.append(f"{counts['straddling']:,} that could be of either")
    sentences = [f"{who} tested on {counted(len(cases), 'photo')}: {listed(sides)}."]
    if len(cases):
        sentences.append(_who_is_pictured(cases))
    chosen = [in_words(condition) for condition in audit.where]
    if audit.narrows_ages:
        chosen.insert(0, f"ages {audit.ages}")
    if chosen:
        sentences.append(f"Only photos with {listed(chosen)} are included.")
    return " ".join(
        [*sentences, gate_rules(audit), "Anyone else is challenged: asked for other proof of age."]
    )


def _who_is_pictured(cases: pd.DataFrame) -> str:
    youngest, oldest = int(cases["age_low"].min()), int(cases["age_high"].max())
    ages = f"{youngest} and over" if oldest == OLDEST else " to ".join(map(str, sorted({youngest, oldest})))
    if cases["has_subject"].all():
        return f"They show {counted(cases['subject'].nunique(), 'person', 'people')}, aged {ages}."
    return f"The people in them are aged {ages}."


def _main_figures(audit: Audit, room: Room) -> Blocks:
    yield Heading("The three things that matter most")
    first, *others = audit.providers
    if not others:
        yield headline.tiles(audit, first)
        yield from _weak_spots(audit, room)
        yield Text(RANGES, "note")
        return
    titles = (
        f"{headline.PASSED} (false positive rate)",
        f"{headline.CHALLENGED} (false negative rate)",
        f"{headline.error_title(audit.lead)} (MAE)" if audit.estimators else headline.UNANSWERED,
    )
    shown = audit.providers[: room.providers]
    rows = [[Cell(shortened(name, LONGEST_NAME)), *headline.cells(audit, name)] for name in shown]
    yield Table("", [Cell("Provider"), *(Cell(title, "number") for title in titles)], rows, "providers")
    note = f"Lower is better. The brackets hold likely ranges. {RANGES}"
    if rest := len(audit.providers) - len(shown):
        note += f" “Summary” gives {counted(rest, 'more provider')}."
    yield Text(note, "note")
    yield from _weak_spots(audit, room)


def _weak_spots(audit: Audit, room: Room) -> Blocks:
    """A group that fares worse can hide in a good overall figure, whether or not a limit looks for it."""
    points = []
    for provider in audit.providers:
        found = reasons(audit.passing_findings(provider).rows)
        if found.empty and provider in audit.estimators:
            found = reasons(audit.error_findings(audit.lead, provider).rows)
        if len(found):
            whose = f" for {quoted(provider)}" if len(audit.providers) > 1 else ""
            sentence = shortened(found["sentence"].iloc[0], room.reason_length)
            points.append((f"What the averages hide{whose}, among {audit.lead.name}.", sentence))
    if shown := points[: room.weak_spots]:
        yield Points(shown)


def _cautions(doubts: Sequence[str], count: int) -> Blocks:
    yield Heading(cautions.TITLE)
    shown = list(doubts[:count])
    if rest := len(doubts) - len(shown):
        shown[-1] += f" (“Summary” gives {counted(rest, 'more such point')}.)"
    yield Points([("", doubt) for doubt in shown])


def _signature(audit: Audit) -> Signature:
    about = dict(audit.criteria.about) if audit.criteria else {}
    name = shortened(about.get(SIGNATORY, ""), LONGEST_SUBJECT)
    return Signature([("Name", name), ("Signature", ""), ("Date", "")])
