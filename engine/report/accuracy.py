"""The section on how large the errors are."""

import base64
import io

from PIL import Image

from ageaudit.engine.cells import Row, is_missing, plain
from ageaudit.engine.errors import AuditError
from ageaudit.engine.export import records
from ageaudit.engine.reading.photo import Photo
from ageaudit.engine.report.audit import Audit, stacked
from ageaudit.engine.report.blocks import Blocks, Gallery, Heading, Text, figure, stated, table
from ageaudit.engine.report.figures.accuracy import error_by_age
from ageaudit.engine.report.wording import without_ages
from ageaudit.engine.stats.intervals import FEW_SUBJECTS
from ageaudit.engine.vision.decode import Picture

WORST = 10
FACE_SIDE = 192
_SHARES = ("within_1", "within_3", "within_5", "range_holds", "no_estimate")
_SPREAD = ("error_sd", "median_absolute", "rmse", "balanced_mae", "person_sd")


def section(audit: Audit) -> Blocks:
    yield from without_ages(audit, "no error in years")
    if audit.estimators:
        yield from _errors(audit)
        yield from _compared(audit)
    if audit.file_names or audit.photos:
        yield from _worst(audit)


def _errors(audit: Audit) -> Blocks:
    study, providers = audit.study, audit.estimators
    yield Text(
        "The error is how many years an estimate lies from the true age. Its average is the MAE. The bias "
        "says which way the estimates lean: above zero, they make people older than they are."
    )
    results = {
        cohort.name: study.table("accuracy", **cohort.only(*providers).scope()) for cohort in audit.cohorts
    }
    for warning in results[audit.lead.name].warnings:
        yield Text(str(warning), "warning")
    yield stated((one for result in results.values() for one in result.headline), named=len(providers) > 1)
    scope = audit.everyone.only(*providers).scope()
    overall = stacked([result.rows.assign(group=name) for name, result in results.items()])
    bands = study.accuracy(by="age_band", **scope)
    rows = overall if bands["group"].nunique() < 2 else stacked([overall, bands])
    rows = rows.sort_values("provider", key=lambda names: names.map(providers.index), kind="stable")
    caption = (
        "The error in years, overall and by age band. SD is how widely the errors scatter. Half of the "
        "errors are under the median. RMSE is an average in which large errors count for more."
    )
    yield table("accuracy", rows, caption, without=[*_SHARES, "balanced_mae", "person_sd"], group="Ages")
    caption = (
        "The share of estimates within one, three and five years of the age. “Age-balanced” is the average "
        "error when each age has the same weight."
    )
    if overall["person_sd"].count():
        caption += " “One person's SD” is how much one person's estimates vary between photos at one age."
    if overall["range_holds"].count():
        caption += " “Range holds” is how often the provider's own range of ages holds the true one."
    hidden = ["subjects", "mae", "mae_low", "bias", "error_sd", "median_absolute", "rmse"]
    yield table("accuracy", overall, caption, without=hidden, group="Ages")
    if (overall["subjects"] < overall["n"]).any():
        people = [
            study.accuracy(per_person=True, **cohort.only(*providers).scope()).assign(group=cohort.name)
            for cohort in audit.cohorts
        ]
        caption = "The error in years with each person counted once, however many photos they have."
        yield table("accuracy", stacked(people), caption, without=[*_SHARES, *_SPREAD], group="Ages")
    caption = (
        "The error at each age. A line through a mark is its likely range. A hollow mark rests on fewer than "
        f"{FEW_SUBJECTS} people, and has none. The shaded ages are minors."
    )
    yield from figure(caption, error_by_age(audit, audit.everyone))


def _compared(audit: Audit) -> Blocks:
    first, *others = audit.estimators
    if others:
        yield Heading("Providers compared")
    for other in others:
        pair = audit.study.compare(first, other, legal_age=audit.legal_age, **audit.everyone.selection)
        pair = pair.assign(better=pair["better"].map({"a": first, "b": other}).fillna("not shown"))
        caption = f"{first} (A) and {other} (B), on the photos that both answered."
        yield table("compare", pair[(pair["n"] > 0) | (pair["group"] == "all")], caption)


def _worst(audit: Audit) -> Blocks:
    yield Heading(f"The largest errors, among {audit.lead.name}")
    for provider in audit.providers:
        worst = audit.study.outliers(limit=WORST, **audit.lead.scope(provider))
        hidden = [] if audit.file_names else worst.columns.intersection(["file", "subject", "box"]).tolist()
        yield table("outliers", worst, f"The largest errors of {provider}.", without=hidden)
        if audit.photos:
            faces = [
                (face, f"Age {plain(row['age'])}, {_answer(row)}")
                for row in records(worst)
                if (face := _face(audit.study.photo(row["file"], box=row.get("box"))))
            ]
            yield Gallery(faces)
            if len(faces) < len(worst):
                why = "no face was found, or the file is missing or has changed"
                yield Text(f"{len(worst) - len(faces)} of these cannot be shown: {why}.", "note")


def _answer(row: Row) -> str:
    if not is_missing(row.get("decision")):
        return "passed" if row["decision"] else "challenged"
    return (
        f"estimated {plain(row['estimate'])}"
        if is_missing(row.get("score"))
        else f"score {plain(row['score'])}"
    )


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
