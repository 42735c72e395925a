"""The Global, Project and Recent views: the files of curated memory."""

import asyncio
from pathlib import Path
from typing import ClassVar

from rich.console import Group
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import OptionList, Static

from gitmem.apps.tui import queries
from gitmem.apps.tui.dialog import Dialog
from gitmem.apps.tui.styling import BLUE, GREY, RED, NumberedLines, plain
from gitmem.apps.tui.view import FileView
from gitmem.base.errors import GitmemError
from gitmem.base.paths import abbreviate_home
from gitmem.base.sanitize import sanitize
from gitmem.base.text import count, one_line
from gitmem.features.doctor.reports import describe_counts, describe_scope
from gitmem.features.remember import curation
from gitmem.stores.curated.memory_file import MemoryFile
from gitmem.stores.curated.scopes import Scope, scopes_of


def _contents(file: MemoryFile) -> Group:
    problems = [plain(f"Line {each.removeprefix(f'{file.path}:')}", f"bold {RED}") for each in file.problems]
    if problems:
        problems.append(Text("Nothing is added to this file until it is repaired. Ctrl-O opens it.", RED))
    path = plain(abbreviate_home(file.path), GREY)
    return Group(path, *problems, Text(), NumberedLines(queries.public_lines(file)))


class ScopeView(FileView):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("r", "reset", "Reset")]

    @property
    def scope(self) -> Scope:
        return scopes_of(self.shared.location)[str(self.id)]

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="first page"):
            yield Static(classes="file")
        yield Static(classes="hint")

    async def load(self) -> None:
        self.query_one(".file", Static).update(await asyncio.to_thread(lambda: _contents(self.scope.file())))
        counts = (await asyncio.to_thread(curation.status, self.shared.location))[self.scope.name]
        self.query_one(".page").border_title = describe_scope(counts)
        hint = f'To add an entry: Ctrl-O, or git mem remember {self.scope.name} "TEXT"'
        self.query_one(".hint", Static).update(plain(hint))

    async def current_file(self) -> Path:
        return self.scope.path

    async def file_to_edit(self) -> Path:
        await asyncio.to_thread(queries.prepare_editing, self.shared.location, self.scope.name)
        return self.scope.path

    def action_reset(self) -> None:
        async def reset() -> None:
            location, name = self.shared.location, self.scope.name
            location.settings.require_writing()
            counts = describe_counts(curation.status(location)[name])
            body = f"This erases {counts}, and cannot be undone. Sessions stay.\n\n{self.scope.path}"
            if await self.app.push_screen_wait(Dialog(f"Reset {name} memory?", body, "Reset")):
                await asyncio.to_thread(curation.reset, location, name)
                self.say(f"Reset {name} memory")
                self.reload()

        self.attempt(reset)


class RecentView(FileView):
    files: tuple[MemoryFile, ...] = ()

    def compose(self) -> ComposeResult:
        yield OptionList(classes="first")
        with VerticalScroll(classes="page"):
            yield Static(classes="file")

    @property
    def chosen(self) -> MemoryFile | None:
        row = self.query_one(OptionList).highlighted
        return None if row is None else self.files[row]

    def _pending(self) -> tuple[MemoryFile, ...]:
        scopes = scopes_of(self.shared.location).values()
        files = [file for scope in scopes for file in scope.candidate_files()]
        files.sort(key=lambda file: -max((fact.source.when for fact in file.facts if fact.source), default=0))
        return tuple(files)

    async def load(self) -> None:
        files = await asyncio.to_thread(self._pending)
        before, listing = self.chosen, self.query_one(OptionList)
        self.files = files
        listing.set_options(map(_row, files))
        listing.border_title = f"{count(sum(len(file.facts) for file in files), 'candidate')} pending"
        paths = [file.path for file in files]
        listing.highlighted = paths.index(before.path) if before and before.path in paths else 0
        self.show_file()

    @on(OptionList.OptionHighlighted)
    def show_file(self) -> None:
        async def show() -> None:
            empty = "What gitmem learns from a chat waits here, until it moves into Learned."
            file = self.chosen
            shown = await asyncio.to_thread(_contents, file) if file else Text(empty, GREY)
            self.query_one(".file", Static).update(shown)

        self.attempt(show, replacing="file")

    async def current_file(self) -> Path:
        if not self.chosen:
            raise GitmemError("there is no file, as no candidate is pending")
        return self.chosen.path


def _row(file: MemoryFile) -> Text:
    first = one_line(sanitize(file.facts[0].text)) if file.facts else ""
    size = count(len(file.facts), "candidate")
    return Text.assemble((f"{file.scope:8}", BLUE), (f"{size:14}", GREY), first)
