"""A question to confirm, or a report to read."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Static

from gitmem.apps.tui.styling import plain, tidy_message


class Dialog(ModalScreen[bool]):
    """A window that asks whether to `verb`, or only shows text. Cancel has the focus, so Enter is safe."""

    AUTO_FOCUS = "#no"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "answer(True)"),
        Binding("n,escape,q", "answer(False)"),
        Binding("left,right", "app.focus_next"),
    ]

    def __init__(self, heading: str, body: str, verb: str = "") -> None:
        super().__init__(classes="question" if verb else "")
        self.heading, self.body, self.verb = heading, body, verb

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(plain(self.heading, "bold"))
            with VerticalScroll(can_focus=not self.verb):
                yield Static(plain(tidy_message(self.body)))
            with Horizontal():
                if self.verb:
                    yield Button(f"{self.verb} (y)", "error", id="yes", compact=True)
                yield Button("Cancel (n)" if self.verb else "Close", id="no", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.action_answer(event.button.id == "yes")

    def action_answer(self, yes: bool) -> None:
        if self.is_active:
            self.dismiss(yes)
