"""The queue of a triage, which fills while the job runs, and the examiner's way through it."""

import asyncio
from dataclasses import replace
from functools import partial

import pandas as pd
from PIL import Image
from textual.binding import Binding
from textual.content import Content

from ageaudit.engine.cells import Row
from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import printable
from ageaudit.engine.triage.case_file import CaseFile
from ageaudit.engine.triage.queue import VERDICTS, QueueTable, answer_text, possible_ages
from ageaudit.engine.triage.summary import Summary
from ageaudit.engine.vision.decode import BadImage, Picture
from ageaudit.tui.app.background import run_in_background, run_in_thread
from ageaudit.tui.app.detail import Detail
from ageaudit.tui.app.drawing import MUTED, join_parts, key_values, line, progress_bar
from ageaudit.tui.app.options import Option
from ageaudit.tui.app.screens.context import PageContext
from ageaudit.tui.app.screens.dialogs import Choice, Picker
from ageaudit.tui.app.screens.photo_list import GALLERY, VIEW, PhotoList
from ageaudit.tui.app.table_model import TableModel, table_model
from ageaudit.tui.app.view import View
from ageaudit.tui.app.widgets.preview import thumbnail
from ageaudit.tui.app.widgets.table import Table

LISTS = (None, *VERDICTS)
JUDGEMENTS = (
    Choice("minor", "Minor", "Under the legal age. The key < does the same"),
    Choice("adult", "Adult", "The key > does the same"),
    Choice("unsure", "Unsure", "It needs another look, or other evidence"),
    Choice("nobody", "Nobody", "Not a face, or a file that shows no person"),
)
STYLES = {"minor": "bad", "adult": "muted", "no_estimate": "warning"}

RowName = tuple[str, int | None]
"""A file, and the number of the face if the row is one."""


def _name_of(row: Row) -> RowName:
    return row["file"], row["face"]


class QueueList(Table):
    """Rows arrive above the cursor while the job runs. It must not slip to another face before a key."""

    holds_cursor = False
    """False until the first key. Until then a cursor at the top stays there, with the youngest."""
    _wanted: RowName | None = None

    def go_back_to(self, name: RowName) -> None:
        """Put the cursor on this row once it is listed again, unless the user has gone on by then."""
        self._wanted = name

    def action_move(self, down: int, across: int) -> None:
        self._wanted = None
        super().action_move(down, across)

    @property
    def held(self) -> RowName | None:
        return self._name_at(self.row) if self.rows and (self.holds_cursor or self.row) else None

    def _name_at(self, place: int) -> RowName | None:
        index = self.rows[place][0].record_index
        return None if index is None else _name_of(self.model.records[index])

    def show(self, model: TableModel) -> None:
        held, place = self.held, self.row
        super().show(model)
        places = {self._name_at(at): at for at in range(len(self.rows))}
        if self._wanted in places:
            held, self._wanted = self._wanted, None
        self.move_to(places.get(held, place), self.column)


class Triage(PhotoList):
    """The faces of a case, youngest first. No face is shown until you press v or g.

    After the possible minors come the faces and files with no estimate, which are never cleared, and last the
    faces called adult. A row that you judge leaves the list, and so do its exact copies. Your judgement is
    stored with your name and the time. It changes no verdict, and is never used as a true age.
    """

    NAME = "Triage"
    SHOWS_UPDATING = False
    CAN_EDIT = False
    BINDINGS = (
        Binding("enter", "open", "Detail", show=False),
        VIEW,
        Binding("less_than_sign", "judge('minor')", "Minor", tooltip="Judge this to be a minor"),
        Binding("greater_than_sign", "judge('adult')", "Adult", tooltip="Judge this to be an adult"),
        Binding("space", "choose_judgement", "Other", tooltip="Judge it minor, adult, unsure or nobody"),
        Binding("u", "undo", "Undo", tooltip="Undo the last judgement, or that of a row you move to"),
        GALLERY,
        Binding("o", "other", "Verdict", tooltip="List only one verdict, each in turn"),
    )

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self.table = self._queue = QueueList()
        self._case = CaseFile(self.view.study.path)
        self._verdict: str | None = None
        self._lists_judged = False
        self.OPTIONS = (Option("m", "Also list the judged rows, or hide them", self._rows_label),)
        self._judged: list[RowName] = []
        """What has been judged here, in order, for `u` to go back through."""
        self._moved_on_to: RowName | None = None
        """Where the last judgement left the cursor, until it moves. There `u` means that judgement."""
        self._writing = asyncio.Lock()
        """Keeps judgements and their undoing in the order of the keys."""

    def request(self) -> object:
        return super().request(), self._verdict, self._lists_judged

    def version(self) -> object:
        return super().version(), self.state.running

    def reload_delay(self, load_seconds: float) -> float:
        return 10 * load_seconds

    def filters(self, view: View) -> list[str]:
        return [f"the verdict {self._verdict.replace('_', ' ')}"] if self._verdict else []

    def load(self, view: View) -> TableModel:
        if self._case.path != view.study.path:
            self._case, self._judged = CaseFile(view.study.path), []
        if not self.state.status.is_triage:
            return TableModel(empty="This study is no triage. Press n to start one.")
        if not self._case.exists():
            return TableModel(empty="The job is starting.")
        summary = self._case.summary()
        model = super().load(view)
        said = (*summary.warnings(), summary.files_sentence, *summary.notes())
        notes = [sentence for sentence in said if sentence]
        empty = model.empty and self._why_empty(summary)
        return replace(model, headline=self._headline_of(summary), notes=notes, empty=empty)

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        rows = partial(self._case.queue, verdict=self._verdict, judged=None if self._lists_judged else False)
        first, held = rows(limit=limit), self._queue.held
        if held and len(first) == limit and not (first["file"] == held[0]).any():
            # So many rows have arrived above the cursor that its own is no longer among the first.
            of_file = rows(file=held[0]).head(limit)
            return pd.concat([first.head(limit - len(of_file)), of_file], ignore_index=True)
        return first

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        return table_model(
            QueueTable(),
            photos,
            hide=("box",),
            optional=("reason", "age_low"),
            style=lambda row: "muted" if row["judgement"] else STYLES.get(row["verdict"], ""),
        )

    def _why_empty(self, summary: Summary) -> str:
        if self.state.running:
            return "Rows appear here as the faces are found.\nThe job carries on if you quit."
        if not summary.count():
            return "The job has found nothing yet. Press 0 to see why."
        if self._verdict:
            return "No such row is left. Press o for the next verdict."
        return "Every row has been judged. Press m to list them, or w to write the report."

    def _headline_of(self, summary: Summary) -> Content:
        progress = line(
            progress_bar(summary.reviewed / max(summary.to_review, 1)),
            (f"  {summary.reviewed:,} of {summary.to_review:,} judged", "bold"),
            (", of the rows that are not cleared", MUTED),
        )
        # Only each warning's first sentence fits here, and the panel has the rest.
        warnings = [f"{warning.partition('. ')[0].removesuffix('.')}." for warning in summary.warnings()]
        if summary.unfinished and not self.state.running:
            warnings[0] += " Press 0 to resume."
        elif summary.unfinished:  # The header shows how far the job is.
            del warnings[0]
        lines = (line((printable(warning), "bold $warning")) for warning in warnings)
        return join_parts([progress, summary.faces_sentence, *lines])

    def explain(self, view: View, row: Row, column: str) -> Detail:
        facts = {
            "Face": row["face"],
            "Box, pixels": row["face"] and row["box"],
            "Result": answer_text(row) if row["outcome"] == "ok" else None,
            "Possible ages": possible_ages(row),
            "Note": row["reason"],
            "Judged": row["judgement"] and f"{row['judgement']}, by {row['examiner']} at {row['judged']} UTC",
        }
        text = key_values((name, printable(value)) for name, value in facts.items() if value)
        return Detail(printable(row["file"]), text)

    def picture_of(self, row: Row, *, face: bool) -> Image.Image:
        photo = self._case.photo(row["file"], face=row["face"])
        try:
            return thumbnail(Picture(photo.read()), photo.box if face else None)
        except BadImage as bad:
            raise AuditError(f"The file cannot be shown: {bad.reason}.") from None

    def caption_of(self, row: Row) -> str:
        if row["judgement"]:
            return f"judged {row['judgement']}"
        return "no estimate" if row["outcome"] != "ok" else answer_text(row).partition(",")[0]

    def on_key(self) -> None:  # type: ignore[override]
        self._queue.holds_cursor = True

    def on_table_moved(self) -> None:
        if self._queue.held != self._moved_on_to:
            self._moved_on_to = None

    def _rows_label(self, view: View) -> str:
        return "all rows" if self._lists_judged else "rows still to judge"

    def change_option(self, option: Option) -> None:
        self._lists_judged = not self._lists_judged
        self.sync()

    def action_other(self) -> None:
        self._verdict = LISTS[(LISTS.index(self._verdict) + 1) % len(LISTS)]
        self.table.move_to(0, self.table.column)
        self.sync()

    def action_choose_judgement(self) -> None:
        async def choose(row: Row) -> None:
            if judgement := await self.app.push_screen_wait(Picker("Your judgement", JUDGEMENTS)):
                self._judge(row, judgement)

        if self.selected:
            run_in_background(self.app, choose(self.selected.row))

    def action_judge(self, judgement: str) -> None:
        if self.selected:
            self._judge(self.selected.row, judgement)

    def _judge(self, row: Row, judgement: str) -> None:
        """The cursor moves on at once, past any copies, so that the next key need not wait."""
        table, records = self.table, self.table.model.records
        later = (records[cells[0].record_index or 0] for cells in table.rows[table.row :])
        steps = next((at for at, other in enumerate(later) if not _is_copy(other, row)), 0)
        table.action_move(steps, 0)
        self._moved_on_to = self._queue.held
        run_in_background(self.app, self._record(_name_of(row), judgement))

    async def _record(self, name: RowName, judgement: str) -> None:
        async with self._writing:
            await run_in_thread(self._case.judge, name[0], judgement, face=name[1])
            self._judged.append(name)
        await self.show_edit(f"{_described(name)} is judged {judgement}. Press u to undo that.")

    def action_undo(self) -> None:
        row = self.selected.row if self.selected else None
        is_chosen = row and row["judgement"] and _name_of(row) != self._moved_on_to
        run_in_background(self.app, self._take_back(_name_of(row) if row and is_chosen else None))

    async def _take_back(self, name: RowName | None) -> None:
        async with self._writing:
            if name is None and not self._judged:
                raise AuditError("There is nothing to undo.", "Press m to list the rows judged earlier.")
            name = name or self._judged[-1]
            self._judged = [other for other in self._judged if other != name]
            await run_in_thread(self._case.undo_judgement, name[0], face=name[1])
        self._queue.go_back_to(name)
        await self.show_edit(f"The judgement of {_described(name)} is undone.")


def _is_copy(row: Row, other: Row) -> bool:
    if row["sha256"] is None:
        return _name_of(row) == _name_of(other)
    return (row["sha256"], row["face"]) == (other["sha256"], other["face"])


def _described(name: RowName) -> str:
    file, face = name
    return printable(f"{file} (face {face})" if face else file)
