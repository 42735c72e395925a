"""Hashes of the lines that a turn added and removed, by which commits can be traced to it."""

import re
from collections.abc import Iterable

from gitmem.records import FileChange
from gitmem.sessions.session import FileLines, TurnEntry
from gitmem.text import checksum

MAX_PER_FILE = 5000


def hash_lines(lines: Iterable[str]) -> set[str]:
    """Whitespace is dropped, as clients lose tabs; short and wordless lines are too common to tell."""
    squeezed = ("".join(line.split()) for line in lines)
    return {checksum(line) for line in squeezed if len(line) >= 10 and re.search(r"\w{3}", line)}


def record_change(entry: TurnEntry, change: FileChange, when: float) -> None:
    """Keep the net effect: a line that the turn added and later removed was never its work."""
    plus, minus = hash_lines(change.added), hash_lines(change.removed)
    if not plus ^ minus:
        return
    lines = entry["files"].setdefault(
        checksum(change.path), FileLines(first=when, last=when, added=[], removed=[])
    )
    added, removed = set(lines["added"]), set(lines["removed"])
    plus, minus = plus - minus, minus - plus
    lines["added"] = sorted((added - minus) | (plus - removed))[:MAX_PER_FILE]
    lines["removed"] = sorted((removed - plus) | (minus - added))[:MAX_PER_FILE]
    lines["last"] = when
