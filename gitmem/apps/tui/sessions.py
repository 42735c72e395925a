"""The Sessions view: search, preview, resume, forget, and a chart of activity."""

from functools import partial
from itertools import islice
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, OptionList, Static

from gitmem.apps.tui import queries, session_text
from gitmem.apps.tui.chat_page import ChatPage
from gitmem.apps.tui.dialog import Dialog
from gitmem.apps.tui.styling import tidy_message
from gitmem.apps.tui.view import FileView
from gitmem.base.errors import GitmemError
from gitmem.base.records import Entry, Hit
from gitmem.base.text import clip, count, one_line
from gitmem.features.forget.pending import reconcile_and_erase
from gitmem.features.forget.sessions import forget_session
from gitmem.features.recall.reading import Line

PAGE = 30
LINES_AT_ONCE = 200  # a long chat is added to its page in steps, between which keys are answered
NONE_YET = "No sessions yet. Chat with your agent here, or run `git mem import`."


class SessionsView(FileView):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "Search"),
        Binding("r", "resume", "Resume"),
        Binding("f,delete", "forget", "Forget"),
        Binding("escape", "back_to_list", "Back"),
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
    ]
    hits: tuple[Hit, ...] = ()
    searched = ""  # the query that `hits` answer
    has_more = False

    def compose(self) -> ComposeResult:
        self.box = Input(placeholder="Press / to search by words, file or id", compact=True)
        self.listing, self.preview = OptionList(classes="first"), ChatPage()
        self.listing.border_subtitle = "Enter opens the chat"
        yield Static(classes="chart")
        yield self.box
        yield self.listing
        yield self.preview

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "back_to_list":
            return not self.listing.has_focus
        return self.box.has_focus if action == "move" else True

    @property
    def chosen(self) -> Hit | None:
        return None if self.listing.highlighted is None else self.hits[self.listing.highlighted]

    def _require_entry(self) -> Entry:
        if not self.chosen:
            raise GitmemError("no session is selected")
        return self.chosen.entry

    async def load(self) -> None:
        try:
            self.shared.location.require_clone()
        except GitmemError as error:
            self.preview.replace([Line("typed", one_line(f"No sessions: {tidy_message(str(error))}."))])
            return
        if not self.hits:
            self.listing.border_title = "Loading…"
        await self.shared.ask(reconcile_and_erase)
        self.search(max(len(self.hits), PAGE))
        activity = await self.shared.ask(lambda writer: queries.activity(writer, session_text.DAYS))
        self.query_one(".chart", Static).update(session_text.chart(activity))

    @on(Input.Changed)
    def search_anew(self) -> None:
        if self.shared.location.clone:
            self.search(PAGE)

    def search(self, limit: int) -> None:
        async def find() -> None:
            query = self.box.value
            hits = await self.shared.ask(lambda writer: queries.find_sessions(writer, query, limit + 1))
            before = self.chosen.entry.key if self.chosen and query == self.searched else ""
            self.hits, self.searched, self.has_more = tuple(hits[:limit]), query, len(hits) > limit
            self.listing.set_options(session_text.rows(self.hits))
            self.listing.highlighted = next((n for n, h in enumerate(self.hits) if h.entry.key == before), 0)
            found = f"{limit}+ sessions" if self.has_more else count(len(hits), "session")
            self.listing.border_title = f"{found}, {'best' if query.strip() else 'newest'} first"
            if not hits:
                self.show_preview()

        self.attempt(find, replacing="search")

    @on(OptionList.OptionHighlighted)
    def show_preview(self) -> None:
        async def show() -> None:
            if not (hit := self.chosen):
                self.preview.replace(
                    [Line("fact", "No session matches." if self.searched.strip() else NONE_YET)]
                )
                return
            try:
                preview = await self.shared.ask(lambda writer: queries.preview(writer, hit))
            except (GitmemError, OSError):
                self.preview.replace([])  # or another session's text would stay
                raise

            async def more() -> list[Line]:
                return await self.shared.ask(lambda _: list(islice(preview.log, LINES_AT_ONCE)))

            self.preview.replace([*session_text.page_top(hit, preview), Line("typed"), *await more()])
            while lines := await more():
                self.preview.extend(lines)

        self.attempt(show, replacing="preview")
        if self.has_more and self.listing.highlighted == len(self.hits) - 1:
            self.search(2 * len(self.hits))

    def action_search(self) -> None:
        self.box.focus()

    @on(Input.Submitted)
    def action_back_to_list(self) -> None:
        self.listing.focus()

    @on(OptionList.OptionSelected)
    def read_preview(self) -> None:
        self.preview.focus()

    def on_descendant_focus(self) -> None:
        self.set_class(self.preview.has_focus, "reading")  # the page then takes the list's room

    def action_move(self, step: int) -> None:
        move = self.listing.action_cursor_down if step > 0 else self.listing.action_cursor_up
        move()

    async def current_file(self) -> Path:
        entry = self._require_entry()
        return await self.shared.ask(lambda writer: queries.session_file(writer, entry))

    def action_resume(self) -> None:
        async def resume() -> None:
            from gitmem.features.resume import resuming  # which the first screen need not wait for

            key = self._require_entry().key
            await self.shared.ask(resuming.record_unread_turns)
            chosen = await self.shared.ask(
                lambda writer: resuming.resumption(writer, resuming.choose_session(writer, key))
            )
            body = "\n".join([f"{chosen.action}.", *(f"Note: {each}." for each in chosen.warnings)])
            if not chosen.warnings or await self.app.push_screen_wait(Dialog("Resume?", body, "Resume")):
                self.shared.afterwards = partial(resuming.hand_over, chosen)
                self.app.exit()

        self.attempt(resume, replacing="resume")

    def action_forget(self) -> None:
        async def forget() -> None:
            self.shared.location.settings.require_writing()
            entry = self._require_entry()
            body = f"{clip(one_line(entry.title), 200)}\n\nNo capture, import or sync brings it back."
            if await self.app.push_screen_wait(Dialog(f"Forget session {entry.id}?", body, "Forget")):
                self.say(f"Forgetting {entry.id}…", seconds=600)
                try:
                    left = await self.shared.ask(lambda writer: list(forget_session(writer, entry.key)))
                finally:
                    self.app.clear_notifications()
                    self.reload()
                report = "\n".join(["Copies that gitmem cannot reach:", *(f"- {copy}" for copy in left)])
                await self.app.push_screen(Dialog(f"Forgot session {entry.id}", report))

        self.attempt(forget)
