"""What all views share: the location, background work, notices, and the keys for the current file."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import ClassVar, TypeVar

from textual.binding import Binding, BindingType
from textual.containers import Vertical

from gitmem.adapters.git.discovery import find_location
from gitmem.apps.tui import editor
from gitmem.apps.tui.styling import tidy_message
from gitmem.base.errors import GitmemError
from gitmem.base.workspace import Location
from gitmem.stores.reconcile.writer import Writer

T = TypeVar("T")


class SharedState:
    def __init__(self, location: Location) -> None:
        self.location = location
        self.afterwards: Callable[[], None] | None = None  # runs once the browser has left the terminal
        self._thread = ThreadPoolExecutor(1)

    async def ask(self, question: Callable[[Writer], T]) -> T:
        """Run `question` in the one background thread. If it is cancelled while it waits, it never runs."""
        workspace = self.location.require_clone()
        return await asyncio.wrap_future(self._thread.submit(lambda: question(Writer(workspace))))


class View(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "app.step(-1)", show=False),
        Binding("right", "app.step(1)", show=False),
        *(Binding(str(n + 1), f"app.view({n})", "View", show=not n, key_display="1-5") for n in range(5)),
    ]

    def __init__(self, shared: SharedState, name: str) -> None:
        super().__init__(id=name)
        self.shared = shared

    async def load(self) -> None:
        raise NotImplementedError

    def enter(self) -> None:
        self.query_one(".first").focus()
        self.reload()

    def reload(self) -> None:
        async def load_again() -> None:
            self.shared.location = await asyncio.to_thread(find_location)
            await self.load()

        self.attempt(load_again, replacing="load")

    def attempt(self, work: Callable[[], Awaitable[None]], replacing: str = "") -> None:
        """Run `work` in the background, and cancel earlier work that has the same `replacing`."""

        async def guarded() -> None:
            try:
                await work()
            except (GitmemError, OSError) as error:
                self.notify(tidy_message(str(error)), severity="error", timeout=10, markup=False)
            except Exception as bug:
                if self.app.is_running:  # work that ends while it quits finds no widgets
                    self.app.exit(bug)

        self.run_worker(guarded, group=replacing or "default", exclusive=bool(replacing))  # type: ignore[arg-type]

    def say(self, message: str, seconds: float = 5) -> None:
        self.app.clear_notifications()
        self.notify(tidy_message(message), timeout=seconds, markup=False)


class FileView(View):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "copy", "Copy path"),
        Binding("ctrl+o", "edit", "Edit"),
    ]

    async def current_file(self) -> Path:
        raise NotImplementedError

    async def file_to_edit(self) -> Path:
        return await self.current_file()

    def action_copy(self) -> None:
        async def copy() -> None:
            path = await self.current_file()
            self.app.copy_to_clipboard(str(path))
            self.say(f"Copied {path}")

        self.attempt(copy)

    def action_edit(self) -> None:
        async def edit() -> None:
            self.shared.location.settings.require_writing()
            command, path = editor.command(), await self.file_to_edit()
            with self.app.suspend():
                failure = editor.run(command, path)
            self.reload()
            if failure:
                raise GitmemError(failure)

        self.attempt(edit)
