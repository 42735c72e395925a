"""A bank file as the checks read it: numbered lines, with no private text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.base.private import hide_private_lines
from gitmem.base.sanitize import sanitize
from gitmem.base.text import clip
from gitmem.stores.bank.textfile import with_fences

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
        """Return a part of the line for printing, or a marker if the whole line shows it to be a secret."""
        return clip(part, 120) if part in sanitize(self.text) else "[REDACTED]"

    def finding(self, message: str) -> Finding:
        return Finding(self.file, self.number, message)


def public_lines(file: str, text: str) -> Iterator[BankLine]:
    lines = with_fences(hide_private_lines(text, further="").split("\n"))
    return (BankLine(file, number, line, fenced) for number, (line, fenced) in enumerate(lines, 1))


def without_comments(lines: list[BankLine]) -> list[BankLine]:
    """Return the lines with HTML comments blanked, because templates keep their examples there."""
    text = "\n".join(line.text for line in lines)
    if "<!--" not in text:
        return lines
    text = re.sub(r"(?s)<!--(?:(?!<!--).)*?-->", lambda comment: "\n" * comment[0].count("\n"), text)
    return [line._replace(text=kept) for line, kept in zip(lines, text.split("\n"), strict=False)]
