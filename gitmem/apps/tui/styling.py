"""Remembered text as something to draw. It is styled by position, and never parsed as markup."""

import os
import re
from collections.abc import Iterable, Iterator

from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from gitmem.base.text import clip, count, printable

BLUE, GREEN, YELLOW, RED, GREY = "#7aa2f7", "#9ece6a", "#e0af68", "#f7768e", "#8089b3"
FATE_COLOURS = {
    "present": GREEN,
    "partial": YELLOW,
    "rewritten": YELLOW,
    "reverted": RED,
    "other-branch": BLUE,
}
MOST_LINES, MOST_CHARS = 1000, 100_000
_WIDEST_LINE = 4000
_BARS = " ▁▂▃▄▅▆▇█"


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text).expandtabs(4), style)


def tidy(message: str) -> str:
    """One of gitmem's own messages, with the home folder as ~."""
    return re.sub(rf"(?<![\w/.]){re.escape(os.path.expanduser('~'))}/", "~/", printable(message))


def markdown_line(line: str) -> Text:
    text = plain(clip(line, _WIDEST_LINE), f"bold {BLUE}" if line.startswith("#") else "")
    text.highlight_regex(r"<!--[^<>]*-->", GREY)
    text.highlight_regex(r"\[(?:PRIVATE|REDACTED)\]", YELLOW)
    return text


def within(lines: list[str], most_lines: int, most_chars: int) -> tuple[list[str], str]:
    """The lines that can be drawn quickly, and a count of the others."""
    size = 0
    for place, line in enumerate(lines):
        if place == most_lines or size > most_chars:
            return lines[:place], f"… {count(len(lines) - place, 'more line')}"
        size += min(len(line), _WIDEST_LINE)
    return lines, ""


def columns(rows: Iterable[tuple[Text, Text]]) -> Table:
    """Labels, and beside them text that wraps."""
    table = Table.grid(padding=(0, 1))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


class Numbered:
    """A file's lines, wrapped beside their numbers. A table of them takes seconds to lay out."""

    def __init__(self, lines: list[str]) -> None:
        shown, self.more = within(lines, MOST_LINES, MOST_CHARS)
        self.lines = [markdown_line(line) for line in shown]
        self._drawn: dict[int, list[Segment]] = {}

    def _draw(self, console: Console, width: int) -> Iterator[Segment]:
        for number, line in enumerate(self.lines, 1):
            for place, piece in enumerate(line.wrap(console, max(width - 5, 2))):
                yield Segment(f"{'' if place else number:>4} ", console.get_style(GREY))
                yield from Segment.apply_style(piece.render(console), console.get_style(piece.style))
                yield Segment.line()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if options.max_width not in self._drawn:
            self._drawn[options.max_width] = list(self._draw(console, options.max_width))
        yield Segments(self._drawn[options.max_width])
        if self.more:
            yield Text(f"{self.more}; Ctrl-O opens them all", YELLOW)


def bars(values: list[int]) -> tuple[Text, Text]:
    """A chart two rows high. Only zero has no bar."""
    heights = [-(-value * 16 // (max(values) or 1)) for value in values]
    upper = Text("".join(_BARS[max(height - 8, 0)] for height in heights), BLUE)
    return upper, Text.assemble(*((_BARS[min(h, 8)], BLUE) if h else ("·", GREY) for h in heights))
