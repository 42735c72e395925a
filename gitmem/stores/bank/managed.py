"""Blocks between `<!-- name -->` and `<!-- /name -->`: the only parts of a core file that gitmem rewrites."""

import re

from gitmem.base.errors import GitmemError
from gitmem.stores.bank.textfile import TextFile

ACTIVITY, PLANS, DONE, OPEN = "gitmem-activity", "mb-active-plans", "mb-recent-done", "gitmem-open"
_HEADINGS = {
    ACTIVITY: "Latest activity",
    PLANS: "Active plans",
    DONE: "Recently done",
    OPEN: "Left open by sessions",
}


class Block:
    def __init__(self, file: TextFile, name: str) -> None:
        self.file, self.name = file, name

    def _span(self) -> tuple[int, int] | None:
        marks = [
            (place, found[1])
            for place, line in enumerate(self.file.lines)
            if (found := re.fullmatch(rf"<!--\s*(/?){self.name}\s*-->", line.strip(), re.IGNORECASE))
        ]
        if marks and [closes for _, closes in marks] != ["", "/"]:
            raise GitmemError(
                f"{self.file.path}:{marks[-1][0] + 1}: it needs one <!-- {self.name} --> and then one "
                f"<!-- /{self.name} -->; repair or remove those lines"
            )
        return (marks[0][0] + 1, marks[1][0]) if marks else None

    @property
    def exists(self) -> bool:
        return self._span() is not None

    @property
    def lines(self) -> list[str]:
        return self.file.lines[slice(*span)] if (span := self._span()) else []

    def set(self, lines: list[str]) -> None:
        """Replace the block's lines. A missing block is added at the end of the file, once it has lines."""
        if span := self._span():
            if lines != self.lines:
                self.file.replace(*span, lines)
        elif lines:
            marked = [f"<!-- {self.name} -->", *lines, f"<!-- /{self.name} -->"]
            self.file.append([f"## {_HEADINGS[self.name]}", "", *marked])


def align_blocks(base: TextFile, ours: TextFile, theirs: TextFile) -> None:
    """Before a merge, give the three versions of a file the same blocks, so that only prose can conflict."""
    for name in _HEADINGS:
        old, own, other = blocks = [Block(file, name) for file in (base, ours, theirs)]
        if own.lines == other.lines or not (own.exists and other.exists):
            continue
        kept = [line for line in own.lines if line in other.lines or line not in old.lines]
        added = [line for line in other.lines if line not in own.lines and line not in old.lines]
        # The activity is a snapshot, which the next update takes again.
        merged = own.lines if name == ACTIVITY else kept + added
        for block in blocks:
            block.set(merged)
