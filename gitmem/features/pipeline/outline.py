"""The headings and check boxes of a Markdown file, without its header, code blocks and private text."""

import re

from gitmem.base.frontmatter import header_end
from gitmem.base.private import hide_private_lines
from gitmem.stores.bank.textfile import TextFile, with_fences

HIDDEN = "[PRIVATE]"
_BULLET = r"\s*(?:[-*+]|\d+[.)])\s+"
_OPEN = re.compile(rf"^({_BULLET})\[ ?\](?![(\[])|^({_BULLET}|\s*)⬜\ufe0f?")
_TICKED = re.compile(rf"^{_BULLET}\[[xX]\](?![(\[])|^(?:{_BULLET}|\s*)✅")


def _public(lines: list[str]) -> list[str]:
    """Return the lines with private text hidden. Each line keeps its number."""
    return hide_private_lines("\n".join(lines), HIDDEN, HIDDEN).split("\n")


class Outline:
    def __init__(self, file: TextFile) -> None:
        self.file, self.public = file, _public(file.lines)
        self.body = header_end(self.public)
        prose = ["" if fenced else line for line, fenced in with_fences(self.public[self.body :])]
        self.lines = [""] * self.body + prose
        self.levels = {
            row: len(found[1])
            for row, line in enumerate(self.lines)
            if (found := re.match(r" {0,3}(#{1,6})\s+\S", line))
        }

    def title(self, row: int) -> str:
        """Return the words of a heading or an item, without its marks."""
        line = _TICKED.sub("", _OPEN.sub("", self.lines[row]))
        return " ".join(re.sub(r"^\s*#+|<!--[^<]*-->|[✅⬜\ufe0f]", "", line).split())

    def section_end(self, heading: int) -> int:
        later = (row for row, level in self.levels.items() if row > heading and level <= self.levels[heading])
        return next(later, len(self.lines))

    def is_open(self, row: int) -> bool:
        return _OPEN.match(self.lines[row]) is not None

    def boxes(self, start: int, end: int) -> list[int]:
        return [row for row in range(start, end) if self.is_open(row) or _TICKED.match(self.lines[row])]

    def tick(self, rows: list[int]) -> None:
        """Tick the check boxes on these rows, and turn a heading's ⬜ into ✅."""
        lines = self.file.lines
        for row in rows:
            if row in self.levels:
                ticked = re.sub("⬜\ufe0f?", "✅", lines[row], count=1)
            else:
                ticked = _OPEN.sub(lambda box: f"{box[1]}[x]" if box[1] else f"{box[2]}✅", lines[row])
            if ticked != lines[row]:
                self.file.replace(row, row + 1, [ticked])
            if self.lines[row] == lines[row]:
                self.lines[row] = ticked
