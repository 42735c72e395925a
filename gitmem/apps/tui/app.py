"""`git mem browse`: the frame around the views."""

from typing import ClassVar

from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import ContentSwitcher, Footer, Tab, Tabs

from gitmem.adapters.git.discovery import find_location
from gitmem.apps.tui.curated import RecentView, ScopeView
from gitmem.apps.tui.sessions import SessionsView
from gitmem.apps.tui.status import StatusView
from gitmem.apps.tui.view import SharedState, View
from gitmem.features.remember.curation import default_scope
from gitmem.stores.curated.scopes import GLOBAL, PROJECT

VIEWS = (GLOBAL, PROJECT, "recent", "status", "sessions")


class Browser(App[Exception]):
    """The terminal application. `run` returns the unexpected exception that ended it, if there was one."""

    TITLE = "git mem browse"
    CSS_PATH = "browser.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,ctrl+c", "quit", "Quit")]

    def __init__(self) -> None:
        super().__init__()
        self.theme, self.animation_level = "tokyo-night", "none"
        self.shared = SharedState(find_location())
        tabs = (Tab(f"[dim]{key}[/] {name.title()}", id=name) for key, name in enumerate(VIEWS, 1))
        location = self.shared.location
        self.tabs = Tabs(*tabs, active="sessions" if location.clone else default_scope(location))
        self.tabs.can_focus = False

    def compose(self) -> ComposeResult:
        yield self.tabs
        with ContentSwitcher():
            yield ScopeView(self.shared, GLOBAL)
            yield ScopeView(self.shared, PROJECT)
            yield RecentView(self.shared, "recent")
            yield StatusView(self.shared, "status")
            yield SessionsView(self.shared, "sessions")
        yield Footer(compact=True)

    @on(Tabs.TabActivated)
    def show_view(self) -> None:
        views = self.tabs.screen.query_one(ContentSwitcher)
        views.current = self.tabs.active
        views.get_child_by_id(self.tabs.active, View).enter()

    def action_view(self, index: int) -> None:
        self.tabs.active = VIEWS[index]

    def action_step(self, step: int) -> None:
        self.action_view((VIEWS.index(self.tabs.active) + step) % len(VIEWS))


def main() -> None:
    # The command line reports it, because Textual's own report prints local variables with private text.
    browser = Browser()
    if bug := browser.run():
        raise bug
    if browser.shared.afterwards:
        browser.shared.afterwards()
