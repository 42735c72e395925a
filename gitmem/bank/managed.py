"""Blocks between `<!-- name -->` and `<!-- /name -->`: the only parts of a core file that gitmem rewrites."""

import re

from gitmem.bank.textfile import TextFile
from gitmem.errors import GitmemError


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

    def set(self, lines: list[str], heading: str) -> None:
        """A block that is missing goes at the end of the file, under `heading`, once it has lines."""
        if span := self._span():
            if lines != self.lines:
                self.file.replace(*span, lines)
        elif lines:
            self.file.append([f"## {heading}", "", f"<!-- {self.name} -->", *lines, f"<!-- /{self.name} -->"])
