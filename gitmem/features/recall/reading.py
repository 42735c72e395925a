"""A stored session laid out for reading, as `show`, the browser and `memory_get` give it.

What anyone said follows a label, or is indented under it, so it cannot pass for a label or a heading.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from gitmem.base.records import Hit
from gitmem.base.text import count, local_time, one_line, parse_time, printable
from gitmem.features.recall.flattened import with_line_breaks
from gitmem.stores.sessions.markdown import LIVE_LOG, SessionText, heading_of
from gitmem.stores.sessions.turns import Turn, file_name, is_turn

# "typed" is the user's text, which is never read as markup. "prose" is Markdown.
Kind = Literal["heading", "fact", "typed", "prose", "aside", "code"]

_INDENT = "  "
_SPEAKERS: dict[str, tuple[str, Kind]] = {
    "request": ("User", "typed"),
    "also": ("User", "typed"),
    "answer": ("User's answer", "typed"),
    "plan": ("Plan", "prose"),
    "narration": ("Working", "aside"),
    "reply": ("Agent", "prose"),
    "stopped": ("Stopped", "typed"),
    "": ("Added", "typed"),
}
_FENCE = r"\s*(`{3,}(?=[^`]*$)|~{3,})"


class Line(NamedTuple):
    kind: Kind
    text: str = ""
    label: str = ""

    def __str__(self) -> str:
        return f"{self.label}: {self.text}".rstrip() if self.label else self.text


def blocks_of(hit: Hit, stored: str) -> list[str]:
    """Return the turns and sections in the stored text of a session, or of one of its parts."""
    return (SessionText({}, stored) if hit.anchor else SessionText.parse(stored)).blocks


def lines_of(hit: Hit, stored: str) -> Iterator[Line]:
    """Yield the lines to read for any hit. Only a session's differ from what is stored."""
    if hit.entry.is_session:
        return session_lines(blocks_of(hit, stored))
    return _text_lines(printable(stored).strip(), "prose", indent="")


def session_lines(blocks: Iterable[str]) -> Iterator[Line]:
    """Yield the lines of each turn and section, with an empty line between two of them."""
    gap: list[Line] = []
    for block in map(printable, blocks):
        if lines := list(_turn(Turn.parse(block)) if is_turn(block) else _section(block)):
            yield from (*gap, *lines)
            gap = [Line("prose")]


def _text_lines(text: str, kind: Kind, indent: str = _INDENT) -> Iterator[Line]:
    fence = ""
    for line in text.splitlines():
        mark = re.match(_FENCE, line)
        yield Line("code" if fence or mark else kind, line and indent + line)
        if mark and not fence:
            fence = mark[1]
        elif mark and line.strip() == mark[1] and mark[1].startswith(fence):
            fence = ""


def _said(label: str, text: str) -> Iterator[Line]:
    speaker, kind = _SPEAKERS[label]
    lines = list(_text_lines(text if kind == "typed" else with_line_breaks(text), kind))
    if len(lines) == 1:
        yield Line(kind, text.strip(), speaker)
    elif lines:
        yield from (Line(kind, label=speaker), *lines)


def _section(block: str) -> Iterator[Line]:
    if block.startswith("## "):
        if heading_of(block) != LIVE_LOG.lower():
            yield Line("heading", one_line(block.partition("\n")[0]))
        block = block.partition("\n")[2]
    yield from _text_lines(block.strip(), "prose")


def _turn(turn: Turn) -> Iterator[Line]:
    number, stamp, branch, *_ = [*"".join(turn.texts("turn")[:1]).split(" · "), "", ""]
    when = local_time(parsed) if (parsed := parse_time(stamp)) else turn.clock
    about = (f"Turn {number}".strip(), when, branch.removeprefix("-"))
    yield Line("heading", one_line("## " + " · ".join(filter(None, about))))
    yield from _said("request", turn.typed_request)
    if turn.edited_head and " · tools: " in turn.edited_head:
        yield Line("fact", one_line(turn.edited_head.rpartition(" · tools: ")[2]), "Tools")
    for label, text in turn.details:
        if label == "ran":
            yield Line("fact", one_line(text), "Ran")
        elif label in _SPEAKERS and label != "request" and text.strip():
            yield from _said(label, text)
    yield from _files(turn)


def _files(turn: Turn) -> Iterator[Line]:
    edited = turn.edited
    if edited:
        changed = f" (+{turn.added}/-{turn.removed})" if turn.added or turn.removed else ""
        yield Line("fact", one_line(", ".join(map(file_name, edited))) + changed, "Edited")
    others = [file_name(item) for item in turn.files if item not in edited]
    unlisted = turn.unlisted_files - len(set(edited) - set(turn.files))
    if others:
        # Memory Bank's turns do not say which files were only read.
        label = "Read" if turn.texts("turn") else "Files"
        yield Line(
            "fact", one_line(", ".join(others)) + (f" and {unlisted} more" if unlisted > 0 else ""), label
        )
    if turn.tools and not turn.edited_head:
        errors = f" ({count(turn.errors, 'error')})" if turn.errors else ""
        yield Line("fact", one_line(", ".join(sorted(turn.tools))) + errors, "Tools")
