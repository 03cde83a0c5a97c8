"""Calling a user's function in a worker, wherever it came from."""

import os
import re
import time
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ageaudit.engine.steps.providers.replies import read_reply
from ageaudit.engine.steps.remote.secrecy import without_keys
from ageaudit.engine.steps.step import BatchFailed, Input, Result
from ageaudit.engine.text import counted, described, printable

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_SECRET_IN_TEXT = re.compile(r"(?<=\?)[^\s=?]+=[^\s'\"]*|(?<=://)[^\s/]+(?=@)|(?<=Bearer )[^\s'\"]+")
"""The query of an address, the user and password in one, and a bearer token."""


@dataclass(frozen=True)
class LoadedFunction:
    function: Callable[..., Any]
    is_own_code: Callable[[Path], bool]
    """Whether a file in a traceback is the user's, and not a library's."""
    context: Callable[[], AbstractContextManager[None]] = nullcontext
    """What must be in force while it runs."""

    def ask(self, inputs: Sequence[Input], *, batched: bool) -> list[Result]:
        """A `batched` function takes lists and is called once. Any other is called for each input."""
        return self._ask_together(inputs) if batched else [self._ask_about(one) for one in inputs]

    def _ask_about(self, one: Input) -> Result:
        image = one.picture.pixels.copy()  # Other providers see the same array.
        try:
            with self.context():
                start = time.perf_counter()
                answer = read_reply(self.function(image, one.box))
                return replace(answer, seconds=time.perf_counter() - start)
        except (Exception, SystemExit) as error:
            reason = explain(error, self.is_own_code)
            if isinstance(error, TypeError) and not _own_frames(error, self.is_own_code):
                reason += " (it is called with image and box)"
            return Result("failed", reason=reason)

    def _ask_together(self, inputs: Sequence[Input]) -> list[Result]:
        images = [one.picture.pixels.copy() for one in inputs]
        try:
            with self.context():
                start = time.perf_counter()
                replies = _as_list(self.function(images, [one.box for one in inputs]))
                answers = [read_reply(reply) for reply in replies]
                seconds = (time.perf_counter() - start) / len(inputs)
        except (Exception, SystemExit) as error:
            reason = explain(error, self.is_own_code)
            if isinstance(error, TypeError | AttributeError):
                reason += " (with a batch size, it is called with a list of images and a list of boxes)"
            raise BatchFailed(reason) from None
        if len(answers) != len(inputs):
            raise BatchFailed(
                f"the function returned {counted(len(answers), 'answer')} for {counted(len(inputs), 'photo')}"
            )
        return [replace(answer, seconds=seconds) for answer in answers]


def explain(error: BaseException, is_own_code: Callable[[Path], bool]) -> str:
    """The error, with the last line of the user's own code that it passed through.

    The study keeps this text, and a web library's errors quote the address or header that holds a key.
    """
    secrets = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    message = _SECRET_IN_TEXT.sub("[hidden]", without_keys(str(error), secrets))
    text = described(error, message)
    if frames := _own_frames(error, is_own_code):
        last = frames[-1]
        is_notebook_cell = last.filename.startswith("<")
        place = last.name if is_notebook_cell else Path(last.filename).name
        text += f" ({place}, line {last.lineno})"
    return printable(text)


def _own_frames(error: BaseException, is_own_code: Callable[[Path], bool]) -> list[traceback.FrameSummary]:
    return [frame for frame in traceback.extract_tb(error.__traceback__) if is_own_code(Path(frame.filename))]


def _as_list(replies: Any) -> list[object]:
    """A batch of one may come back as a bare answer, as it does after `squeeze()`."""
    is_bare = isinstance(replies, Mapping | str) or getattr(replies, "shape", None) == ()
    return list(replies) if isinstance(replies, Iterable) and not is_bare else [replies]
