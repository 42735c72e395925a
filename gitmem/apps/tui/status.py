"""The Status view: the two toggles, and what is stored and queued."""

import asyncio
from collections.abc import Iterator
from typing import Any, ClassVar

from rich.table import Column, Table
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import OptionList, Static

from gitmem.adapters.git.discovery import find_location
from gitmem.apps.tui import queries
from gitmem.apps.tui.styling import BLUE, GREEN, GREY, RED, YELLOW, plain, tidy_message
from gitmem.apps.tui.view import View
from gitmem.base.settings import EPHEMERAL, MEMORY_GENERATE, MEMORY_USE, SESSION_CAPTURE, Setting, spell
from gitmem.base.text import count
from gitmem.base.workspace import Location
from gitmem.features.doctor import reports
from gitmem.features.forget.pending import reconcile_and_erase

TOGGLES = {
    MEMORY_USE: ("Use memories", "Give chats what is remembered"),
    MEMORY_GENERATE: ("Learn from sessions", "Draw new entries from what you say"),
}


def _override(location: Location, setting: Setting[bool]) -> str:
    """Return why the saved value is not the one in force, or "" if it is."""
    settings = location.settings
    if settings.origin(setting) == "environment":
        return f"{setting.variable} overrides it: {spell(settings[setting])}"
    if setting is MEMORY_GENERATE and settings[setting] and not settings.learns:
        return f"Idle under {'--ephemeral' if settings[EPHEMERAL] else f'{SESSION_CAPTURE.name} off'}"
    return ""


def _toggle_row(location: Location, setting: Setting[bool]) -> Text:
    label, meaning = TOGGLES[setting]
    state = ("● on  ", GREEN) if queries.saved_value(location, setting) else ("○ off ", RED)
    override = _override(location, setting)
    return Text.assemble(state, f"{label:21}", (override, YELLOW) if override else (meaning, GREY))


def _rows(location: Location, report: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Yield the label, the text and the colour of each row."""
    if not report["memory_write"]:
        yield "Writes", "refused in this run (--ephemeral)", YELLOW
    for name, scope in report["curated"].items():
        yield name.title(), reports.describe_scope(scope), ""
        yield "", scope["path"], GREY
        yield from (("", problem, RED) for problem in scope["problems"])
    yield from (("Settings", problem, RED) for problem in location.settings.problems)
    if not location.clone:
        yield "Sessions", "none here; `git mem init` in a repository records them", ""
    elif "sessions" in report:
        stored = f"{count(report['sessions'], 'session')}, {count(report['notes'], 'note')}"
        yield "Stored", f"{stored}; capture {spell(report['capture'])}", ""
        yield "", report["store"], GREY
        yield "Queued", f"{count(report['queued'], 'job')}, {report['queued_extractions']} to learn from", ""
        yield "Model", f"{report['model']['backend']}; {count(report['model']['calls'], 'call')}", ""
        if failures := report["failures"]:
            yield "Failures", f"{len(failures)} this week; see `git mem doctor`", YELLOW


class StatusView(View):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("u", "switch(0)", "Use on/off"),
        Binding("l", "switch(1)", "Learn on/off"),
    ]

    def compose(self) -> ComposeResult:
        yield OptionList(classes="first")
        with VerticalScroll(classes="page"):
            yield Static()

    async def load(self) -> None:
        location, toggles = self.shared.location, self.query_one(OptionList)
        chosen = toggles.highlighted or 0
        toggles.set_options(_toggle_row(location, setting) for setting in TOGGLES).highlighted = chosen
        saved = "for this clone" if location.workspace else "in your global git config"
        toggles.border_title = f"Saved {saved}"
        toggles.border_subtitle = "Enter switches"
        self._show(await asyncio.to_thread(reports.controls, location))
        if location.clone:
            await self.shared.ask(reconcile_and_erase)
            self._show(await self.shared.ask(reports.status))

    def _show(self, report: dict[str, Any]) -> None:
        table = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
        for label, text, colour in _rows(self.shared.location, report):
            table.add_row(Text(f"{label:8}", BLUE), plain(tidy_message(text), colour))
        self.query_one(".page Static", Static).update(table)

    @on(OptionList.OptionSelected)
    def switch_chosen(self, event: OptionList.OptionSelected) -> None:
        self.action_switch(event.option_index)

    def action_switch(self, which: int) -> None:
        async def switch() -> None:
            # This runs in no thread, because a second press must see what the first one saved.
            queries.toggle(self.shared.location, list(TOGGLES)[which])
            self.shared.location = find_location()
            self.reload()

        self.attempt(switch)
