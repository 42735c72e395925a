"""A MEMORY.md or a file of candidates. A rewrite changes whole entries, and leaves every other byte alone."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from gitmem.base import files, skipped
from gitmem.base.errors import EncodingError, GitmemError
from gitmem.base.private import hide_private_lines
from gitmem.base.text import one_line
from gitmem.stores.curated.facts import CANDIDATE, LEARNED, PINNED, Fact, with_source

NAME = "MEMORY.md"
LAST_GOOD = ".last-good"  # beside MEMORY.md: its public text, which stands in while it is not UTF-8
SIZE_LIMIT = 1024 * 1024
TEMPLATE = """\
# Memory

## Pinned

<!-- Yours: gitmem adds and removes an entry here only when you ask. -->

## Learned

<!-- Learned from your chats. A newer fact may replace one here. -->
"""
_BULLET = r"(?:[-*+•]|\d{1,9}[.)])(?:\s+|$)"
_COMMENTED_OUT = r"(?m)^<!--(?:(?!-->|<!--|^## |```)[\s\S])*-->[ \t]*$"
# Lines that are not entries. The last two describe the sections in files that other tools began.
_NO_ENTRY = r"(?:\[PRIVATE\]|\W)*$|<!--.*-->$|Explicit user memories\.|Automatically consolidated knowledge\."


class MemoryFile:
    def __init__(self, scope: str, folder: Path, name: str = NAME, may_write: bool = False) -> None:
        """Read the file. Only if gitmem `may_write` does reading it also update its last good text."""
        self.scope, self.name, self.path = scope, name, folder / name
        self.facts: list[Fact] = []
        self.problems: list[str] = []  # any of these blocks consolidation
        self._headings: list[tuple[int, str]] = []
        self._raw = TEMPLATE.encode() if name == NAME else b""
        self._stamp = files.stamp(os.path.realpath(self.path))
        with suppress(FileNotFoundError, NotADirectoryError), self.path.open("rb") as stream:
            if (content := stream.read(SIZE_LIMIT + 1)).strip():
                self._raw = content
        self._lines = self._raw.splitlines(keepends=True)
        self.readable = False
        if len(self._raw) > SIZE_LIMIT:
            self._report(0, f"it is not UTF-8 text of at most {SIZE_LIMIT >> 20} MB; save it as that")
            return
        try:
            text = self._decode(self._raw)
        except EncodingError as error:
            skipped.add(error)
            self._parse(files.read_or_empty(folder / LAST_GOOD) if name == NAME else "")
            self.problems = [str(error)]
            return
        self.readable = True
        self._parse(text)
        if may_write:
            self._keep_as_last_good(text)

    def _decode(self, content: bytes) -> str:
        return files.decode(b"\n".join(content.splitlines()), self.path)

    def _keep_as_last_good(self, text: str) -> None:
        if self.name != NAME:
            return
        copy = self.path.with_name(LAST_GOOD)
        public = "" if text == TEMPLATE.rstrip() else hide_private_lines(text)
        if public != files.read_or_empty(copy):
            with suppress(OSError):  # a read-only home must not stop the reading
                files.write_atomic(copy, public)

    def _report(self, place: int, problem: str) -> None:
        self.problems.append(f"{self.path}:{place + 1}: {problem}")

    def _parse(self, text: str) -> None:
        public = hide_private_lines(text + "\n\0").split("\n")
        if public.pop() != "\0":
            self._report(text[: text.lower().rfind("<private>")].count("\n"), "close this <private> tag")
        public = re.sub(_COMMENTED_OUT, _as_comments, "\n".join(public)).split("\n")
        section, start, fenced = PINNED if self.name == NAME else CANDIDATE, None, False
        for place, line in enumerate([*public, ""]):
            heading = None if fenced else re.match(r" {0,3}(#{1,6})\s+(.*)", line.rstrip(" \t\xa0:#"))
            fenced ^= line.lstrip().startswith("```")
            ends = place == len(public) or not (fenced or line.strip())
            if start is not None and (heading or ends or (not fenced and _begins_entry(public[start], line))):
                self._add(section, public, range(start, place))
                start = None
            if heading and len(heading[1]) <= 2 and self.name == NAME:
                title = heading[2].lower() if heading[1] == "##" else ""
                self._headings.append((place, title))
                section = LEARNED if title == LEARNED else PINNED
            elif start is None and not heading and line.strip():
                start = place
        if fenced:
            self._report(max(n for n, line in enumerate(public) if "```" in line), "close this code fence")
        if self.name == NAME:
            self._check_boundaries(public)

    def _add(self, section: str, public: list[str], lines: range) -> None:
        first, *rest = public[lines.start : lines.stop]
        text = " ".join([re.sub(f"^{_BULLET}", "", first.strip()), *rest])
        fact = with_source(Fact(self.scope, section, one_line(text), file=self.name, lines=lines))
        if not re.match(_NO_ENTRY, fact.text):
            self.facts.append(fact)

    def _headings_of(self, section: str) -> list[int]:
        return [place for place, title in self._headings if title == section]

    def _check_boundaries(self, public: list[str]) -> None:
        for section in (PINNED, LEARNED):
            heading, places = f"## {section.title()}", self._headings_of(section)
            if not places:
                near = (n for n, line in enumerate(public) if re.match(rf"(?i)\W*{section[:3]}\w*\W*$", line))
                place = next(near, 0 if section == PINNED else len(public) - 1)
                self._report(place, f"the heading `{heading}` is missing; write it on a line of its own")
            elif places[1:]:
                self._report(places[1], f"this is a second `{heading}`; merge the two sections")
        if not self.problems and self._headings_of(LEARNED) < self._headings_of(PINNED):
            self._report(self._headings_of(LEARNED)[0], "`## Learned` must come after `## Pinned`; swap them")

    def _end_of(self, section: str) -> int:
        start = self._headings_of(section)[0] if self.name == NAME else -1
        end = next((place for place, _ in self._headings if place > start), len(self._lines))
        while end and not self._lines[end - 1].strip():
            end -= 1
        return end

    def rewrite(self, without: Collection[Fact] = (), adding: Collection[Fact] = ()) -> None:
        """Remove some entries and add others, all to one section. The caller holds the scope's lock."""
        if (adding and self.problems) or not self.readable:
            raise GitmemError(f"{self.problems[0]}, and try again")
        lines, dropped = list(self._lines), {place for fact in without for place in fact.lines}
        if adding:
            end, ending = self._end_of(next(iter(adding)).section), b"\r\n" if b"\r\n" in self._raw else b"\n"
            if end:
                is_entry = any(end - 1 in fact.lines for fact in self.facts)
                lines[end - 1] = lines[end - 1].rstrip(b"\r\n") + ending * (1 if is_entry else 2)
            lines.insert(end, b"".join(fact.render().encode(errors="replace") + ending for fact in adding))
            dropped = {place + 1 if place >= end else place for place in dropped}
        content = b"".join(line for place, line in enumerate(lines) if place not in dropped)
        if adding and len(content) > SIZE_LIMIT:
            raise GitmemError(f"{self.path} is full at {SIZE_LIMIT >> 20} MB; remove some entries")
        if content.strip() or self.name == NAME:
            self._save(content)
        else:
            self.path.unlink(missing_ok=True)

    def _save(self, content: bytes) -> None:
        files.write_atomic(self.path.resolve(), content, replaces=self._stamp)
        self._keep_as_last_good(self._decode(content))

    def _text_to_move(self, section: str, into: "MemoryFile") -> list[bytes]:
        """Return a section's lines as they were written, without the entries that the other file has."""
        known = {(fact.id, fact.section) for fact in into.facts}
        lines = [line.removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n") for line in self._lines]
        twins = [
            fact for fact in self.facts if (fact.id, fact.section) in known and "[PRIVATE]" not in fact.text
        ]
        dropped = {place for fact in twins for place in fact.lines}
        learned = self._headings_of(LEARNED)[0] if self.name == NAME else len(lines)
        dropped |= {learned, *self._headings_of(PINNED)}
        places = range(learned, len(lines)) if section == LEARNED else range(learned)
        template = TEMPLATE.encode().split(b"\n")
        kept = [lines[n] for n in places if n not in dropped and (not lines[n] or lines[n] not in template)]
        text = b"\n".join(kept).strip(b"\n")
        present = b"\n".join(into._raw.splitlines())
        return [] if not text.strip() or b"\n%s\n" % text in b"\n%s\n" % present else text.split(b"\n")

    def absorb(self, other: "MemoryFile") -> None:
        """Add another file's text, private and commented-out parts too. Neither file may have problems."""
        lines, ending = list(self._lines), b"\r\n" if b"\r\n" in self._raw else b"\n"
        for section in (LEARNED, PINNED) if self.name == NAME else (CANDIDATE,):  # from the end backwards
            if added := other._text_to_move(section, self):
                if end := self._end_of(section):
                    lines[end - 1] = lines[end - 1].rstrip(b"\r\n") + ending * 2
                lines.insert(end, b"".join(line + ending for line in added))
        if len(content := b"".join(lines)) > SIZE_LIMIT:
            raise GitmemError(f"{self.path} is full at {SIZE_LIMIT >> 20} MB; remove some entries")
        if lines != self._lines:
            self._save(content)


def _as_comments(found: re.Match[str]) -> str:
    """Turn a comment of several lines into one empty comment for each line."""
    return "\n".join("<!-- -->" for _ in found[0].split("\n"))


def _begins_entry(first: str, line: str) -> bool:
    """Return whether `line` starts a new entry, rather than continuing the one that began with `first`."""
    indent = len(first) - len(first.lstrip())
    if line[: indent + 1].isspace() or line.lstrip().startswith("```"):
        return False
    return bool(re.match(rf"\s*(?:{_BULLET}|<!--)", line) or re.match(rf"\s*(?:{_BULLET}|<!--.*-->)", first))
