"""The page of photos, and the way to its other lists."""

from collections.abc import Callable, Iterator
from functools import partial

from textual.binding import Binding

from ageaudit.tui.app.background import run_in_background, run_in_thread
from ageaudit.tui.app.screens.dialogs import Choice, Picker
from ageaudit.tui.app.screens.forms import find_photo_form
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.photos import LargestErrors, NamedPhotos, Outcomes
from ageaudit.tui.app.screens.review import Corrected, Review


class Photos(LargestErrors):
    """Every photo with an answer, the worst mistakes first.

    No face is drawn until you press v for one, or g for all in the list. The other lists are the photos to
    review, those left out, those corrected and all that count.
    """

    BINDINGS = (
        Binding("o", "other", "Other lists", tooltip="Open another list, or find a photo by its name"),
    )  # type: ignore[assignment]

    def action_other(self) -> None:
        run_in_background(self.app, self._open_list())

    def _lists(self) -> Iterator[Choice]:
        """Those that have something to show. This reads the study."""
        study = self.view.study
        yield Choice("review", "To review", "Doubtful ages, near-copies and other faces")
        if len(study.outcomes(limit=1)):
            yield Choice("left out", "Left out", "With the reasons, and those that you excluded")
        if len(study.corrections()):
            yield Choice("corrected", "Corrected", "Each age or attribute that you corrected")
        yield Choice("counted", "Counted", "Every photo that counts, with or without an answer")
        yield Choice("find", "Find a photo", "By its name")

    async def _open_list(self) -> None:
        pages: dict[str, Callable[[], Page]] = {
            "review": partial(Review, self.context),
            "left out": partial(Outcomes, self.context),
            "corrected": partial(Corrected, self.context),
            "counted": partial(Outcomes, self.context, "ingest", "ok"),
        }
        choices = await run_in_thread(list, self._lists())
        chosen = await self.app.push_screen_wait(Picker("Other lists", choices))
        if chosen in pages:
            self.app.push_screen(pages[chosen]())
        elif chosen and (file := await self.app.push_screen_wait(find_photo_form(self.view.study))):
            self.app.push_screen(NamedPhotos(self.context, [(file, None)]))
