"""The section on how large the errors are, and for whom."""

import base64
import io
from collections.abc import Iterator

import pandas as pd
from PIL import Image

from ageaudit.engine.cases.groups import FEW_VALUES, MISSING, SKIN_TONE
from ageaudit.engine.cases.minors import is_minor_group
from ageaudit.engine.cells import plain
from ageaudit.engine.errors import AuditError
from ageaudit.engine.export import records
from ageaudit.engine.reading.photo import Photo
from ageaudit.engine.report import drawing
from ageaudit.engine.report.audit import Audit
from ageaudit.engine.report.blocks import Blocks, Figure, Gallery, Heading, Text, stated, table
from ageaudit.engine.stats.intervals import FEW_SUBJECTS
from ageaudit.engine.vision.decode import Picture

MOST_SPLITS = 4
WORST = 10
FACE_SIDE = 192
_DETAIL = ("within_1", "within_5", "balanced_mae", "range_holds")


def section(audit: Audit) -> Blocks:
    study, lead = audit.study, audit.lead
    yield Text(
        "MAE is the mean absolute error: how many years an estimate lies from the true age, on average. "
        "Bias is the mean of estimate minus age, so a positive bias makes people older than they are. "
        "Intervals count each subject once, however many photos they have. A photo with no subject id "
        "counts as a subject of its own."
    )
    results = {cohort.name: study.table("accuracy", **cohort.scope()) for cohort in audit.cohorts}
    for warning in results[lead.name].warnings:
        yield Text(str(warning), "warning")
    yield stated(statement for result in results.values() for statement in result.headline)
    overall = [result.rows.assign(group=name) for name, result in results.items()]
    caption = "Error in years. “Within 3” is the share of estimates within three years of the age."
    yield table("accuracy", pd.concat(overall), f"{caption} “Age-balanced” gives each age the same weight.")
    by_age = study.accuracy(by="age", **audit.everyone.scope())
    if by_age["n"].any():
        caption = (
            "Error at each age, with 95% intervals. Hollow marks rest on fewer than "
            f"{FEW_SUBJECTS} subjects and are drawn without one. The shaded ages are minors."
        )
        yield Figure(caption, _by_age(by_age, audit))
    splits = list(_splits(audit))
    if splits:
        yield Heading(f"By group, among {lead.name}")
        yield Text("Groups may differ in age too. The next section compares photos of the same age.", "note")
    for caption, groups in splits:
        yield table("accuracy", groups, caption, without=_DETAIL)
    first, *others = audit.providers
    if others:
        yield Heading("Providers compared")
    for other in others:
        pair = study.compare(first, other, legal_age=audit.legal_age, **audit.everyone.selection)
        pair = pair.assign(better=pair["better"].map({"a": first, "b": other}).fillna("not shown"))
        caption = f"{first} (A) and {other} (B), on the photos that both answered."
        yield table("compare", pair[(pair["n"] > 0) | (pair["group"] == "all")], caption)
    if audit.file_names or audit.photos:
        yield from _worst(audit)


def _by_age(by_age: pd.DataFrame, audit: Audit) -> str:
    measures = {"mae": "MAE, years"} | ({"bias": "Bias, years"} if by_age["bias"].count() else {})
    figure, panels = drawing.panels(1.75, len(measures), sharex=True)
    firm = by_age["subjects"] >= FEW_SUBJECTS
    for axes, (measure, title) in zip(panels, measures.items(), strict=True):
        places = drawing.age_axis(axes, by_age["group"].tolist())
        for age, at in places.items():
            if is_minor_group(age, audit.legal_age):
                axes.axvspan(at - 0.5, at + 0.5, color=drawing.WASH, zorder=0)
        keys = measure, f"{measure}_low", f"{measure}_high"
        drawing.dots(axes, by_age[firm], places, audit.providers, keys)
        drawing.dots(axes, by_age[~firm], places, audit.providers, keys[:1], markerfacecolor="white")
        axes.axhline(0, color=drawing.GREY, linewidth=0.8)
        axes.set_title(title)
        axes.label_outer()
    drawing.name_providers(figure, audit.providers)
    return drawing.svg(figure)


def _splits(audit: Audit) -> Iterator[tuple[str, pd.DataFrame]]:
    """By labelled skin tone, by the first few other labels with few levels, and by lightness in the photo."""
    known, tone = audit.attributes, audit.skin_tone_label
    levels = known["levels"].map(lambda levels: len(levels) if isinstance(levels, dict) else 0)
    few_levels = known["attribute"][levels.between(2, FEW_VALUES)]
    labels = [name for name in few_levels if name.startswith("label.") and name != tone]
    # A label whose levels can be printed tells a reader more than one whose levels are numbered.
    labels.sort(key=lambda name: name in audit.numbered_attributes)
    captions = {tone: f"Error by skin tone, as given in {tone}."} if tone else {}
    captions |= {name: f"Error by {name}." for name in labels[:MOST_SPLITS]}
    captions[SKIN_TONE] = (
        "Error by how light the face appears in the photo: the study's thirds of skin.lightness, from 0 "
        "(black) to 100 (white). This is not skin tone: dim light or an old scan makes any face appear dark. "
        "It is missing for monochrome photos."
    )
    for by, caption in captions.items():
        groups = audit.study.accuracy(by=by, **audit.lead.scope())
        if (groups["group"] != MISSING).any():
            yield caption, groups


def _worst(audit: Audit) -> Blocks:
    yield Heading(f"The largest errors, among {audit.lead.name}")
    for provider in audit.providers:
        worst = audit.study.outliers(limit=WORST, **audit.lead.scope(provider))
        hidden = [] if audit.file_names else worst.columns.intersection(["file", "subject", "box"]).tolist()
        yield table("outliers", worst, f"The largest errors of {provider}.", without=hidden)
        if audit.photos:
            faces = [
                (face, f"Age {plain(row['age'])}, estimated {plain(row['estimate'])}")
                for row in records(worst)
                if (face := _face(audit.study.photo(row["file"], box=row.get("box"))))
            ]
            yield Gallery(faces)
            if len(faces) < len(worst):
                why = "no face was found, or the file is missing or has changed"
                yield Text(f"{len(worst) - len(faces)} of these cannot be shown: {why}.", "note")


def _face(photo: Photo) -> str | None:
    """The face alone: the rest of a photo, and its metadata, have no place in a report."""
    if photo.box is None:
        return None
    try:
        pixels = Picture(photo.read()).pixels
    except AuditError:
        return None
    left, top, right, bottom = photo.box
    face, buffer = Image.fromarray(pixels[top : bottom + 1, left : right + 1]), io.BytesIO()
    face.thumbnail((FACE_SIDE, FACE_SIDE))
    face.save(buffer, "JPEG", quality=85)
    return base64.b64encode(buffer.getvalue()).decode()
