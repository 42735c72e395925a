"""A bank file as the checks read it: numbered lines, with no private text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.base.private import hide_private_lines
from gitmem.base.sanitize import sanitize
from gitmem.base.text import clip

_CODE_SPAN = r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)"
_ITEM = r"\s*(?:[-*+]|\d+[.)]|#+|\|.*\|)?\s*"
_MAKING = (
    r"(?i)\b(?:create|add|write|new|introduce|generate|todo|созда(?:ть|дим)|добавить|написать|нов(?:ый|ая))\b"
)
_REMOVING = r"(?i)\b(?:remov|delet|drop|renam|mov|replac)(?:e|ed|ped)?\b|\b(?:удал|переимен|перен[её]с|замен)"


class Finding(NamedTuple):
    file: str  # from the repository's root
    line: int
    message: str  # what is wrong, and the way out


class BankLine(NamedTuple):
    file: str
    number: int
    text: str
    fenced: bool

    @property
    def prose(self) -> str:
        return "" if self.fenced else re.sub(_CODE_SPAN, " ", self.text)

    @property
    def code(self) -> list[str]:
        return [self.text] if self.fenced else [span.strip() for _, span in re.findall(_CODE_SPAN, self.text)]

    @property
    def is_open_item(self) -> bool:
        return re.match(rf"{_ITEM}(?:⬜|\[ \])", self.text) is not None

    @property
    def tells_of_absence(self) -> bool:
        """Whether it speaks of something yet to be made, or of something taken away."""
        words = re.sub(r"\[[^\[\]]*\]\([^()]*\)|(?<!\S)\S*/\S*", " ", self.prose)
        done = re.match(rf"{_ITEM}(?:✅|\[[xX]\])", self.text)
        return bool(re.search(_REMOVING, words) or (not done and re.search(_MAKING, words)))

    def quote(self, part: str) -> str:
        """A part of the line, fit to print. Only the whole line shows whether it is a secret."""
        return clip(part, 120) if part in sanitize(self.text) else "[REDACTED]"

    def finding(self, message: str) -> Finding:
        return Finding(self.file, self.number, message)


def public_lines(file: str, text: str) -> Iterator[BankLine]:
    text = hide_private_lines(text, further="")
    fence = ""
    for number, line in enumerate(text.split("\n"), 1):
        mark = re.match(r"\s*(`{3,}(?!.*`)|~{3,})", line)
        yield BankLine(file, number, line, bool(fence or mark))
        if mark and not fence:
            fence = mark[1]
        elif mark and mark[1].startswith(fence) and line.strip() == mark[1]:
            fence = ""


def without_comments(lines: list[BankLine]) -> list[BankLine]:
    """Templates keep their examples in HTML comments."""
    text = "\n".join(line.text for line in lines)
    if "<!--" not in text:
        return lines
    text = re.sub(r"(?s)<!--(?:(?!<!--).)*?-->", lambda comment: "\n" * comment[0].count("\n"), text)
    return [line._replace(text=kept) for line, kept in zip(lines, text.split("\n"), strict=False)]
