"""Hashes of the lines that a turn added and removed, by which commits can be traced to it."""

from typing import NamedTuple

from gitmem.base.records import FileChange
from gitmem.base.text import checksum, parse_time
from gitmem.stores.links.line_hashes import hash_lines
from gitmem.stores.sessions.session import FileLines, Session, TurnEntry
from gitmem.stores.sessions.turns import Turn, file_name, number_of

MAX_PER_FILE = 5000


class Edit(NamedTuple):
    """The hashes of the lines that one turn added to and removed from one file."""

    turn: int
    file: str  # the checksum of its path
    path: str  # empty if the session no longer names it
    first: float
    last: float
    added: tuple[int, ...]
    removed: tuple[int, ...]


class Work(NamedTuple):
    """The evidence that can tie a session to commits."""

    key: str
    began: float = 0.0
    edits: tuple[Edit, ...] = ()
    printed: tuple[tuple[int, str], ...] = ()  # a turn, and a commit id that its `git commit` printed


def record_change(entry: TurnEntry, change: FileChange, when: float) -> None:
    """Add a change to a turn's ledger entry. A line that the turn added and later removed is dropped."""
    plus, minus = ({f"{line:08x}" for line in hash_lines(side)} for side in (change.added, change.removed))
    if not plus ^ minus:
        return
    empty = FileLines(first=when, last=when, added=[], removed=[])
    lines = entry["files"].setdefault(checksum(change.path), empty)
    added, removed = set(lines["added"]), set(lines["removed"])
    plus, minus = plus - minus, minus - plus
    lines["added"] = sorted((added - minus) | (plus - removed))[:MAX_PER_FILE]
    lines["removed"] = sorted((removed - plus) | (minus - added))[:MAX_PER_FILE]
    lines["last"] = when


def work_of(session: Session) -> Work:
    """Return the edits and commits of the session's turns, except deleted and private ones."""
    text = session.text.public()
    blocks = {number_of(block): block for block in text.turns}
    entries = [entry for entry in session.ledger["turns"].values() if entry["number"] in blocks]
    edits, printed = [], []
    for entry in sorted(entries, key=lambda entry: entry["number"]):
        names = map(file_name, Turn.parse(blocks[entry["number"]]).edited) if entry["files"] else ()
        paths = {checksum(name): name for name in names}
        for file, lines in entry["files"].items():
            added = tuple(int(line, 16) for line in lines["added"])
            removed = tuple(int(line, 16) for line in lines["removed"])
            path = paths.get(file, "")
            edits.append(Edit(entry["number"], file, path, lines["first"], lines["last"], added, removed))
        printed += [(entry["number"], commit) for commit in entry["commits"]]
    starts = [edit.first for edit in edits] + list(filter(None, [parse_time(text.fields.get("started"))]))
    return Work(session.key, min(starts, default=0.0), tuple(edits), tuple(printed))
