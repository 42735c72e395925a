"""Turning remembered text into something to draw. The text is never parsed as Rich markup."""

import math
import os
import re
from collections.abc import Iterator

from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment, Segments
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


def tidy_message(message: str) -> str:
    """Return one of gitmem's own messages, safe to print and with the home folder written as ~."""
    return re.sub(rf"(?<![\w/.]){re.escape(os.path.expanduser('~'))}/", "~/", printable(message))


def markdown_line(line: str) -> Text:
    text = plain(clip(line, _WIDEST_LINE), f"bold {BLUE}" if line.startswith("#") else "")
    text.highlight_regex(r"<!--[^<>]*-->", GREY)
    text.highlight_regex(r"\[(?:PRIVATE|REDACTED)\]", YELLOW)
    return text


def first_lines(lines: list[str], most_lines: int, most_chars: int) -> tuple[list[str], str]:
    """Return as many lines as can be drawn quickly, and a remark such as "… 3 more lines" on the rest."""
    size = 0
    for index, line in enumerate(lines):
        if index == most_lines or size > most_chars:
            return lines[:index], f"… {count(len(lines) - index, 'more line')}"
        size += min(len(line), _WIDEST_LINE)
    return lines, ""


class NumberedLines:
    """A file's lines, wrapped beside their numbers. A Rich table would take seconds to lay them out."""

    def __init__(self, lines: list[str]) -> None:
        shown, self.more = first_lines(lines, MOST_LINES, MOST_CHARS)
        self.lines = [markdown_line(line) for line in shown]
        self._drawn: dict[int, list[Segment]] = {}

    def _draw(self, console: Console, width: int) -> Iterator[Segment]:
        for number, line in enumerate(self.lines, 1):
            for index, piece in enumerate(line.wrap(console, max(width - 5, 2))):
                yield Segment(f"{'' if index else number:>4} ", console.get_style(GREY))
                yield from Segment.apply_style(piece.render(console), console.get_style(piece.style))
                yield Segment.line()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if options.max_width not in self._drawn:
            self._drawn[options.max_width] = list(self._draw(console, options.max_width))
        yield Segments(self._drawn[options.max_width])
        if self.more:
            yield Text(f"{self.more}; Ctrl-O opens them all", YELLOW)


def bars(values: list[int]) -> tuple[Text, Text]:
    """Return the upper and lower row of a bar chart. Every value above zero gets a visible bar."""
    heights = [math.ceil(value * 16 / (max(values) or 1)) for value in values]
    upper = Text("".join(_BARS[max(height - 8, 0)] for height in heights), BLUE)
    return upper, Text.assemble(*((_BARS[min(h, 8)], BLUE) if h else ("·", GREY) for h in heights))
