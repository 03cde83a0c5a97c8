"""The flags that the user has described in words, and the photos by which to choose each one's cut."""

from dataclasses import replace

import pandas as pd
from textual.binding import Binding

from ageaudit.engine.cells import Row, plain
from ageaudit.engine.errors import AuditError
from ageaudit.engine.tables.shared.catalogue import APPEARANCE, DESCRIBED
from ageaudit.engine.text import counted, printable
from ageaudit.tui.app.background import run_in_background, run_in_thread
from ageaudit.tui.app.detail import Detail
from ageaudit.tui.app.drawing import MUTED, join_parts, line, muted, paragraphs
from ageaudit.tui.app.options import Option
from ageaudit.tui.app.screens.context import PageContext
from ageaudit.tui.app.screens.dialogs import Confirm
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.panel_parts import appearance_advice
from ageaudit.tui.app.screens.photo_list import PhotoList
from ageaudit.tui.app.table_model import TableModel, result_model, table_model
from ageaudit.tui.app.view import View

CUT_STEP = 0.005
CUT_DECIMALS = 6
READING = "Reading the description. This takes a few seconds, and the app stays in use."


def _flag_title(name: str) -> str:
    return printable(name.removeprefix(APPEARANCE))


class Described(Page):
    """The flags that you have described in words.

    Under n you can describe one, after a run with Appearance. Enter shows its best and
    borderline matches, where you can move its cut. Every text and cut that was stored counts as a test.
    """

    NAME = "Your flags"
    OPTIONS = ()
    NEEDS_ESTIMATES = False
    BINDINGS = (  # type: ignore[assignment]
        Binding("enter", "open", "Matches"),
        Binding("x", "exclude", "Remove", tooltip="Remove this flag from every table"),
        Binding("i", "enlarge", show=False),
        Binding("slash", "search", show=False),
    )

    def version(self) -> object:
        return super().version(), self.state.process, self.state.describe_error

    def reload_delay(self, load_seconds: float) -> float:
        return 0 if self._is_describing else super().reload_delay(load_seconds)

    @property
    def _is_describing(self) -> bool:
        return self.state.process is not None and self.state.process.command.name == "describe"

    def load(self, view: View) -> TableModel:
        result = view.study.table("descriptions")
        advice = appearance_advice(view) or "Press n to describe one, such as “with food around the mouth”."
        error = self.state.describe_error
        headline = line(("Not added. ", "bold $error"), error) if error else ""
        empty = f"{result.table.empty} {advice}"
        if self._is_describing:
            headline, empty = line((READING, "bold $success")), ""
        texts = {"attribute": lambda row: _flag_title(row["attribute"])}
        return result_model(result, headline=headline, empty=empty, texts=texts)

    def no_match_text(self) -> str:
        return super().no_match_text() if self.table.search_text else ""

    def explain(self, view: View, row: Row, column: str) -> Detail:
        share = f"It flags {row['flagged']:,} of {counted(row['n'], 'photo')}."
        text = paragraphs(f"“A photo of a child {plain(row['text'])}.” {share}", muted(DESCRIBED))
        return Detail(_flag_title(row["attribute"]), text)

    def drill_down(self, view: View, row: Row, column: str) -> Page:
        return Matches(self.context, row["attribute"])

    def action_exclude(self) -> None:
        if self.selected:
            run_in_background(self.app, self._remove(self.selected.row["attribute"]))

    async def _remove(self, name: str) -> None:
        text = f"“{_flag_title(name)}” leaves every table. It still counts as a test."
        if await self.app.push_screen_wait(Confirm("Remove the flag?", text, "Remove")):
            await run_in_thread(self.view.study.remove_description, name)
            await self.show_edit(f"“{_flag_title(name)}” is removed.")


class Matches(PhotoList):
    """The photos that fit a described flag best, and those on either side of its cut.

    Moving the cut only shows how it would be. Storing it changes the flag, and counts as one more test. No
    age or error is shown here, so that the cut is chosen by the photos alone.
    """

    NAME = "Matches"

    def __init__(self, context: PageContext, name: str) -> None:
        super().__init__(context, context.state.view)
        self._attribute = name
        self._cut: float | None = None
        """The cut that is being tried, or None for the stored one."""
        self._stored: Row = {}
        """The flag's row of `Study.descriptions`, once it is loaded."""
        self.OPTIONS = (
            Option("-", "Try a lower cut, which flags more", lambda _: "lower"),
            Option("+", "Try a higher cut, which flags fewer", lambda _: "higher"),
            Option("=", "Try the cut just under this photo", lambda _: "under this photo"),
            Option("s", "Store the cut, which counts as a test", lambda _: self._cut_label()),
        )

    def _cut_label(self) -> str:
        return "" if self._cut is None else f"store the cut of {self._cut:g}"

    def request(self) -> object:
        return super().request(), self._cut

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        return view.study.matches(self._attribute, cut=self._cut)

    def _fetch_all(self, view: View) -> pd.DataFrame:
        """The list is short, and it changes with the cut, so it is not kept."""
        return self.fetch(view, 0)

    def load(self, view: View) -> TableModel:
        flags = view.study.descriptions().set_index("attribute")
        if self._attribute in flags.index:
            self._stored = flags.loc[self._attribute].to_dict()  # type: ignore[assignment]
        return super().load(view)

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        model = table_model(
            "matches",
            photos,
            hide=["flagged"],
            optional=("file",),
            style=lambda row: "" if row["flagged"] else "muted",
        )
        title = line((_flag_title(self._attribute), "bold"), (f" · {plain(self._stored.get('text'))}", MUTED))
        return replace(model, headline=join_parts([title, *map(self._count, model.records[:1])]))

    def _count(self, row: Row) -> str:
        share = f"{row['n_flagged']:,} of {counted(row['n'], 'photo')}"
        if row["cut"] == self._stored["cut"]:
            return f"The stored cut of {row['cut']:g} flags {share}."
        return f"A cut of {row['cut']:g} would flag {share}. The stored one is {self._stored['cut']:g}."

    def explain(self, view: View, row: Row, column: str) -> Detail:
        verdict = ("Flagged", "bold $accent") if row["flagged"] else ("Not flagged", "bold")
        text = join_parts(
            [line(verdict, f", {row['score']:+.3f}"), muted("v shows it, and g shows them all.")]
        )
        return Detail(printable(row["file"]), text)

    def caption_of(self, row: Row) -> str:
        return f"{'flagged' if row['flagged'] else 'not flagged'} {row['score']:+.2f}"

    def change_option(self, option: Option) -> None:
        if not self._stored:
            return
        cut = self._stored["cut"] if self._cut is None else self._cut
        if option.key == "s":
            run_in_background(self.app, self._store())
        elif option.key != "=":
            self._try(cut + (CUT_STEP if option.key == "+" else -CUT_STEP))
        elif self.selected:
            self._try(self.selected.row["score"] - 10**-CUT_DECIMALS)

    def _try(self, cut: float) -> None:
        cut = round(min(max(cut, -1), 1), CUT_DECIMALS)
        self._cut = None if cut == self._stored["cut"] else cut
        self.sync()

    async def _store(self) -> None:
        if (cut := self._cut) is None:
            raise AuditError("This cut is the stored one.", "Move it with - and + first.")
        await run_in_thread(self.view.study.describe, self._attribute, cut=cut)
        self._stored = {**self._stored, "cut": cut}
        if self._cut == cut:
            self._cut = None
        await self.show_edit(f"The cut of {cut:g} is stored. It counts as one more test.")
