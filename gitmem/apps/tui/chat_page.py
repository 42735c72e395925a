"""The page on which a chat is read. It draws only the rows in view, so its length does not matter."""

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from gitmem.features.recall import screen
from gitmem.features.recall.reading import Line


class ChatPage(ScrollView, can_focus=True):
    def __init__(self) -> None:
        super().__init__(classes="page")
        self._shown: list[Line] = []
        self._rows: list[screen.Row] = []
        self._fitted_width = 0

    def replace(self, lines: list[Line]) -> None:
        self._shown, self._rows = [], []
        self.extend(lines)
        self.scroll_home(animate=False, immediate=True)

    def extend(self, lines: list[Line]) -> None:
        self._shown += lines
        if self._fitted_width:
            self._rows += screen.rows(lines, self._fitted_width)
        self.virtual_size = Size(self._fitted_width, len(self._rows))
        self.refresh()

    def on_resize(self) -> None:
        if (width := self.scrollable_content_region.width) != self._fitted_width:
            self._fitted_width, self._rows = width, list(screen.rows(self._shown, width))
            self.extend([])

    def render_line(self, y: int) -> Strip:
        place, base = self.scroll_offset.y + y, self.rich_style
        row = self._rows[place] if place < len(self._rows) else []
        segments = [Segment(text, base + Style.parse(style)) for text, style in row]
        return Strip(segments).crop_extend(0, self.size.width, base)
