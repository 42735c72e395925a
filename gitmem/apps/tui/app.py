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
from gitmem.apps.tui.view import Shared, View
from gitmem.features.remember.curation import default_scope
from gitmem.stores.curated.scopes import GLOBAL, PROJECT

VIEWS = (GLOBAL, PROJECT, "recent", "status", "sessions")


class Browser(App[Exception]):
    """Its result is the bug that ended it, if one did."""

    TITLE = "git mem browse"
    CSS_PATH = "browser.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,ctrl+c", "quit", "Quit")]

    def __init__(self) -> None:
        super().__init__()
        self.theme, self.animation_level = "tokyo-night", "none"
        self.shared = Shared(find_location())
        self.tabs = Tabs(
            *(Tab(f"[dim]{key}[/] {name.title()}", id=name) for key, name in enumerate(VIEWS, 1)),
            active=default_scope(self.shared.place),
        )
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

    def action_view(self, place: int) -> None:
        self.tabs.active = VIEWS[place]

    def action_step(self, step: int) -> None:
        self.action_view((VIEWS.index(self.tabs.active) + step) % len(VIEWS))


def main() -> None:
    # Raised for the command line to word: Textual's own report prints local variables, and so private text.
    if bug := Browser().run():
        raise bug
