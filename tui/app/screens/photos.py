"""The lists of photos."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from PIL import Image
from textual.binding import Binding
from textual.content import Content

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.cases.answers import ANSWER_COLUMNS
from ageaudit.engine.cases.filters import parse_ages
from ageaudit.engine.cells import Row
from ageaudit.engine.tables.shared.titles import factor_title, spelled_out, stage_title
from ageaudit.engine.text import capitalised, printable
from ageaudit.engine.vision.factors import FACTORS
from ageaudit.tui.app.detail import Chart, Detail, Series
from ageaudit.tui.app.drawing import bars, join_parts, line
from ageaudit.tui.app.options import ERRORS, SCOPE, cycle_option
from ageaudit.tui.app.photo_query import PhotoQuery, fetch_photos
from ageaudit.tui.app.screens.context import PageContext
from ageaudit.tui.app.screens.panel_parts import legend
from ageaudit.tui.app.screens.photo_detail import age_text
from ageaudit.tui.app.screens.photo_list import ALL_PHOTOS, PhotoList
from ageaudit.tui.app.state import Face
from ageaudit.tui.app.table_model import TableModel, table_model
from ageaudit.tui.app.view import View
from ageaudit.tui.app.widgets.preview import Captioned, thumbnail

ORDER = cycle_option(
    "o", "By error, or by influence on r", "by_influence", {False: "by error", True: "by influence"}
)


class LargestErrors(PhotoList):
    """Photos with the worst mistakes first, or by their pull on a correlation.

    Change in r is what dropping the photo would do to r. No face is drawn until you press v for one, or g for
    all in the list.
    """

    NAME = "Photos"
    NEEDS_ESTIMATES = True
    IS_FILTERED = True

    def __init__(
        self,
        context: PageContext,
        view: View | None = None,
        build_query: Callable[[], PhotoQuery] | None = None,
    ) -> None:
        """`build_query` may read the study, so it runs on a thread. Without it, all photos are listed."""
        super().__init__(context, view)
        self._build_query = build_query
        self._query = PhotoQuery("All photos")
        self.OPTIONS = () if build_query else SCOPE

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        if self._build_query:
            self._query = self._build_query()
        self.first_attribute = self._query.attribute
        if "attribute" in self._query.options:
            self.OPTIONS = (ORDER,)
        return fetch_photos(view, self._query, limit)

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        query = self._query
        if view.by_influence:
            order = "those that move r most first"
        else:
            order = "no estimate" if query.unanswered else "worst first"
        subset = ERRORS.label(view) if query.options.get("errors", "all") != "all" else ""
        provider_view = replace(view, provider=query.provider or view.provider)
        # The absolute error adds nothing where every photo has a signed one.
        all_signed = not query.unanswered and photos["error"].notna().all()
        model = table_model(
            "unanswered" if query.unanswered else "outliers",
            photos,
            headline=join_parts(
                [self.headline(query.title, provider_view, subset, order), printable(query.note)]
            ),
            empty="There is no such photo.",
            hide=["absolute"] if all_signed else [],
            optional=("bars", "subject", "value"),
        )
        drawn = bars([row.get("absolute") for row in model.records], 16)
        return model.with_column("error", "bars", "", drawn, "bar")


class MostMoved(PhotoList):
    """The photos whose estimate a dose moved most.

    v shows the degraded photo beside its original, and g all the degraded faces.
    """

    NAME = "Most moved"
    NEEDS_ESTIMATES = True
    DEFAULT_CLASSES = "beside pair"
    IS_FILTERED = True

    def __init__(self, context: PageContext, view: View, factor: str, dose: float) -> None:
        super().__init__(context, view)
        self._factor = factor
        self._dose = dose

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        return view.study.stressed(self._factor, dose=self._dose, limit=limit, **view.scope)

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        title = f"{factor_title(self._factor)}, {FACTORS[self._factor].amount(self._dose)}"
        headline = self.headline(title, view, "most moved first")
        return table_model("stressed", photos, headline=headline, optional=["subject"])

    def picture_of(self, row: Row, *, face: bool) -> Image.Image:
        photo = self.view.study.photo(row["file"], box=row.get("box"))
        models = next(
            (job.options.get("models") for job in self.state.status.jobs if job.kind == "stress"), None
        )
        picture = photo.degraded(self._factor, self._dose, models=Path(models) if models else None)
        return thumbnail(picture, photo.box if face else None)

    def preview_of(self, row: Row, *, face: bool) -> list[Captioned]:
        amount = FACTORS[self._factor].amount(self._dose)
        return [
            Captioned(super().picture_of(row, face=face), f"Untouched: {self._answer(row['control'])}"),
            Captioned(self.picture_of(row, face=face), f"{amount}: {self._answer(row['estimate'])}"),
        ]

    def caption_of(self, row: Row) -> str:
        return f"{self._answer(row['control'])} → {self._answer(row['estimate'])}"

    def _answer(self, value: float | None) -> str:
        if value is None:
            return "no answer"
        if self.view.scale.gives == "decision":
            return "passed" if value else "refused"
        return f"{value:.3g}"


class Person(PhotoList):
    """One person's photos, youngest first, whatever is filtered elsewhere. g shows them side by side."""

    NAME = "Person"
    NEEDS_ESTIMATES = True

    def __init__(self, context: PageContext, view: View, subject: str) -> None:
        super().__init__(context, replace(view, ages=None, where=()))
        self._subject = subject

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "person"

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        lists = (view.study.outliers, view.study.unanswered)
        parts = [
            one(provider=view.provider, group=("subject", self._subject), limit=ALL_PHOTOS) for one in lists
        ]
        photos = pd.concat([part for part in parts if len(part)] or parts[:1])
        return photos.sort_values("age", key=lambda ages: ages.map(_youngest), kind="stable")

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        headline = self.headline(f"Subject {printable(self._subject)}", view, "youngest first")
        return table_model("outliers", photos, headline=headline, hide=["subject"], optional=["absolute"])

    def explain(self, view: View, row: Row, column: str) -> Detail:
        photos = self.table.model.records
        ages = [_youngest(photo["age"]) for photo in photos]
        answers = [photo[ANSWER_COLUMNS[view.scale.gives]] for photo in photos]
        series = [Series(ages, answers, kind="marks")]
        if view.scale.is_age:
            series.insert(0, Series([0, OLDEST], [0, OLDEST], "secondary", "guide"))
        chart = Chart(legend(capitalised(ANSWER_COLUMNS[view.scale.gives])), series, "true age")
        return replace(super().explain(view, row, column), chart=chart)


def _youngest(age: float | str) -> float:
    """An exact age, or the start of a range."""
    return parse_ages(age)[0][0] if isinstance(age, str) else age


class Outcomes(PhotoList):
    """The photos with one outcome at one stage, and the reasons."""

    NAME = "Photos"
    BINDINGS = (Binding("u", "undo", "Undo", tooltip="Count this photo again, if you excluded it"),)  # type: ignore[assignment]

    def __init__(self, context: PageContext, stage: str | None = None, outcome: str | None = None) -> None:
        super().__init__(context, context.state.view)
        self._stage, self._outcome = stage, outcome

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        return view.study.outcomes(self._stage, self._outcome, limit=limit)

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        titles = {(None, None): "Left out, at any stage", ("ingest", "ok"): "Every photo that counts"}
        title = titles.get(
            (self._stage, self._outcome),
            f"{stage_title(str(self._stage))}: {spelled_out(str(self._outcome))}",
        )
        return table_model(
            "outcomes",
            photos,
            headline=line((title, "bold")),
            empty="There is no such photo." if self._stage else "No photo was left out.",
            hide=["stage"] if self._stage else [],
        )


class NamedPhotos(PhotoList):
    """One photo that was asked for, or both photos of a near-copy, which g shows side by side."""

    NAME = "Photos"

    def __init__(self, context: PageContext, faces: Sequence[Face], headline: Content | str = "") -> None:
        super().__init__(context, context.state.view)
        self._faces, self._title = faces, headline

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        rows = []
        for file, box in self._faces:
            photo = view.study.photo(file, box=box)
            facts = {"subject": photo.subject, "age": age_text(photo), "outcome": photo.outcome}
            rows.append({"file": file, "box": box, **facts, "reason": photo.reason})
        return pd.DataFrame(rows)

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        return table_model("photos", photos, headline=self._title, optional=("subject",))
