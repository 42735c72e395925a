"""The headings and check boxes of a Markdown file, without its header, code blocks and private text."""

import re

from gitmem.base.private import hide_private_lines
from gitmem.stores.bank.textfile import TextFile

HIDDEN = "[PRIVATE]"
_BULLET = r"\s*(?:[-*+]|\d+[.)])\s+"
_OPEN = re.compile(rf"^({_BULLET})\[ ?\](?![(\[])|^({_BULLET}|\s*)⬜\ufe0f?")
_TICKED = re.compile(rf"^{_BULLET}\[[xX]\](?![(\[])|^(?:{_BULLET}|\s*)✅")


def header_end(lines: list[str]) -> int:
    """The number of lines that the frontmatter takes."""
    filled = [(place, line.strip()) for place, line in enumerate(lines) if line.strip()]
    if not filled or filled[0][1] != "---":
        return 0
    return next((place + 1 for place, line in filled[1:] if line == "---"), 0)


def _public(lines: list[str]) -> list[str]:
    """Line for line, so that places stay those of the file."""
    text = hide_private_lines("\n".join(lines), HIDDEN, HIDDEN)
    return text.encode(errors="surrogateescape").decode(errors="replace").split("\n")


def _without_code(lines: list[str]) -> list[str]:
    kept, fence = [], ""
    for line in lines:
        mark = re.match(r"\s*(`{3,}(?=[^`]*$)|~{3,})", line)
        kept.append("" if fence or mark else line)
        if mark and not fence:
            fence = mark[1]
        elif mark and mark[1].startswith(fence) and line.strip() == mark[1]:
            fence = ""
    return kept


class Outline:
    def __init__(self, file: TextFile) -> None:
        self.file, self.public = file, _public(file.lines)
        self.body = header_end(self.public)
        self.lines = [""] * self.body + _without_code(self.public[self.body :])
        self.levels = {
            place: len(found[1])
            for place, line in enumerate(self.lines)
            if (found := re.match(r" {0,3}(#{1,6})\s+\S", line))
        }

    def title(self, place: int) -> str:
        """A heading's or an item's words, without marks."""
        line = _TICKED.sub("", _OPEN.sub("", self.lines[place]))
        return " ".join(re.sub(r"^\s*#+|<!--[^<]*-->|[✅⬜\ufe0f]", "", line).split())

    def section_end(self, heading: int) -> int:
        later = (p for p, level in self.levels.items() if p > heading and level <= self.levels[heading])
        return next(later, len(self.lines))

    def is_open(self, place: int) -> bool:
        return _OPEN.match(self.lines[place]) is not None

    def boxes(self, start: int, end: int) -> list[int]:
        return [p for p in range(start, end) if self.is_open(p) or _TICKED.match(self.lines[p])]

    def tick(self, places: list[int]) -> None:
        """Boxes, and headings that bear a ⬜."""
        lines = self.file.lines
        for place in places:
            if place in self.levels:
                ticked = re.sub("⬜\ufe0f?", "✅", lines[place], count=1)
            else:
                ticked = _OPEN.sub(lambda box: f"{box[1]}[x]" if box[1] else f"{box[2]}✅", lines[place])
            if ticked != lines[place]:
                self.file.replace(place, place + 1, [ticked])
            self.lines[place] = ticked if self.lines[place] == lines[place] else self.lines[place]
