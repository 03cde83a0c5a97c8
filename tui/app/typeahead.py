"""Keeps keys in order when they arrive together, as they do over a slow link.

Textual hands each key at once to whatever has the focus, but acts on a binding only after the key has
bubbled up. So `19`, Backspace, `8` would give 19, and a key after Tab would land in the field just left.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from textual.app import App
from textual.events import Event, Key
from textual.message_pump import MessagePump

MAX_WAIT_SECONDS = 0.5
"""The longest that one key holds up the next."""
ROW_KEYS = ("enter", "g", "v")
"""These act on a row, so they would be lost on a page whose first table has not come yet."""
MAX_LOAD_SECONDS = 3


class Typeahead:
    def __init__(self, app: App[Any], deliver: Callable[[Event], Awaitable[None]]) -> None:
        self._app, self._deliver = app, deliver
        self._waiting: asyncio.Queue[Event] = asyncio.Queue()
        self.pending = 0

    def add(self, event: Event) -> None:
        self.pending += 1
        self._waiting.put_nowait(event)

    async def run(self) -> None:
        """Deliver the keys one at a time, each after the one before has taken effect."""
        while True:
            event = await self._waiting.get()
            if isinstance(event, Key) and event.key in ROW_KEYS:
                await self._wait_for_rows()
            self._app.call_later(self._deliver, event)
            with suppress(TimeoutError):
                async with asyncio.timeout(MAX_WAIT_SECONDS):
                    await self._wait_until_handled()
            self.pending -= 1

    async def _wait_for_rows(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(MAX_LOAD_SECONDS):
                while self._app.screen_stack and not getattr(self._app.screen, "has_loaded", True):
                    await asyncio.sleep(0.01)

    async def _wait_until_handled(self) -> None:
        """Wait for each widget that the key bubbles through. If the key moved the focus, wait there too."""
        app, followed = self._app, None
        await _wait_for_queue(app)
        while app.screen_stack and (target := app.focused or app.screen) is not followed:
            followed, screen = target, app.screen
            # Once for the key, and once more for any message that its binding posts.
            for node in [*target.ancestors_with_self, *target.ancestors_with_self]:
                if node is app or screen in app.screen_stack[-1:]:
                    await _wait_for_queue(node)
            while screen in app.screen_stack and getattr(screen, "busy", False):  # A form is submitting.
                await asyncio.sleep(0.005)


async def _wait_for_queue(node: MessagePump) -> None:
    """Wait until the node has handled the messages that it holds now."""
    done = asyncio.Event()
    if node.call_later(done.set):
        await done.wait()
