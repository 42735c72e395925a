"""Fingerprints of the lines that a turn added and removed, by which commits can be traced to it."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from gitmem.base.records import FileChange
from gitmem.base.text import checksum, parse_time
from gitmem.stores.links.fingerprints import Line, Lines
from gitmem.stores.links.line_hashes import hash_lines, places_of
from gitmem.stores.sessions.session import FileLines, Prints, Session, TurnEntry
from gitmem.stores.sessions.turns import Turn, file_name, number_of

MAX_PER_FILE = 5000
PRINTS_VERSION = 1
MAX_PRINTS = 160_000  # characters for one turn; files beyond that have line hashes alone


class TurnWork(NamedTuple):
    """The evidence that can tie a turn to commits."""

    files: dict[str, FileLines]  # by the checksum of the path
    paths: dict[str, str]  # for those checksums, as far as the session still names them
    printed: list[str]  # the commit ids that its `git commit` printed


class Work(NamedTuple):
    key: str
    began: float
    turns: dict[int, TurnWork]


def ordered_lines(lines: FileLines) -> tuple[Lines, Lines] | None:
    """Return the added and the removed lines in order, if the ledger has them in a form that is known."""
    with suppress(ValueError, KeyError, TypeError):
        if (prints := lines["prints"])["version"] == PRINTS_VERSION:
            return Lines.decode(prints["added"]), Lines.decode(prints["removed"])
    return None


def lines_of(lines: FileLines) -> tuple[Lines, Lines]:
    """Return what a turn added to a file and what it removed, as well as the ledger knows them."""
    added, removed = ([int(line, 16) for line in side] for side in (lines["added"], lines["removed"]))
    return ordered_lines(lines) or (Lines.unordered(added), Lines.unordered(removed))


def as_prints(added: Lines, removed: Lines) -> Prints:
    return Prints(version=PRINTS_VERSION, added=added.encode(), removed=removed.encode())


def _trimmed(change: FileChange) -> FileChange:
    """Return the change without the lines at either end that it removes and adds again as they were."""
    added, removed = change.added, change.removed
    for _ in range(2):
        same = sum(takewhile(bool, map(eq, added, removed)))
        added, removed = added[same:][::-1], removed[same:][::-1]
    return change._replace(added=added, removed=removed)


def _after(change: FileChange, added: Lines, removed: Lines) -> Prints:
    """Apply a further change. Where it replaces lines that the turn itself added, it takes their place."""
    going = Lines.of(change.removed).listed()
    own = Counter(line.hash for line in going) & Counter(added.hashes)
    undone, replaced = places_of([line.hash for line in going], own), places_of(added.hashes, own)
    foreign = [line for place, line in enumerate(going) if place not in undone]
    coming, result = Lines.of(change.added).listed(), list[Line]()
    for place, line in enumerate(added.listed()):
        if place in replaced:
            result, coming = result + coming, []
        else:
            result.append(line)
    return as_prints(Lines(result + coming), Lines(removed.listed() + foreign))


def no_lines(when: float) -> FileLines:
    return FileLines(first=when, last=when, added=[], removed=[], prints=as_prints(Lines(), Lines()))


def record_lines(entry: TurnEntry, file: str, added: list[Line], removed: list[Line]) -> None:
    """Add lines to one of a turn's files, when only their fingerprints are at hand."""
    lines = entry["files"][file]
    for hashes, more in ((lines["added"], added), (lines["removed"], removed)):
        hashes[:] = sorted({*hashes, *(f"{line.hash:08x}" for line in more if line.telling)})[:MAX_PER_FILE]
    if before := ordered_lines(lines):
        del lines["prints"]
        prints = as_prints(Lines(before[0].listed() + added), Lines(before[1].listed() + removed))
        if len(prints["added"]) + len(prints["removed"]) <= _room_in(entry):
            lines["prints"] = prints


def _room_in(entry: TurnEntry) -> int:
    taken = [lines["prints"] for lines in entry["files"].values() if "prints" in lines]
    return MAX_PRINTS - sum(len(prints["added"]) + len(prints["removed"]) for prints in taken)


def record_change(entry: TurnEntry, change: FileChange, when: float) -> None:
    """Add a change to a turn's ledger entry. A line that the turn added and later removed is dropped."""
    change = _trimmed(change)
    plus, minus = ({f"{line:08x}" for line in hash_lines(side)} for side in (change.added, change.removed))
    if not (plus or minus or (Lines.of(change.added) and Lines.of(change.removed))):
        return
    lines = entry["files"].setdefault(checksum(change.path), no_lines(when))
    added, removed = set(lines["added"]), set(lines["removed"])
    plus, minus = plus - minus, minus - plus
    lines["added"] = sorted((added - minus) | (plus - removed))[:MAX_PER_FILE]
    lines["removed"] = sorted((removed - plus) | (minus - added))[:MAX_PER_FILE]
    lines["last"] = when
    before = ordered_lines(lines)
    lines.pop("prints", None)
    room = _room_in(entry)
    # Prints are about as long as the text, so a change far beyond the room is not worth reading.
    if before and sum(map(len, change.added + change.removed)) <= 2 * room:
        prints = _after(change, *before)
        if len(prints["added"]) + len(prints["removed"]) <= room:
            lines["prints"] = prints


def work_of(session: Session) -> Work:
    """Return the edits and commits of the session's turns, except deleted and private ones."""
    text = session.text.public()
    blocks = {number_of(block): block for block in text.turns}
    turns = {}
    for entry in session.ledger["turns"].values():
        if entry["number"] in blocks and (entry["files"] or entry["commits"]):
            names = map(file_name, Turn.parse(blocks[entry["number"]]).edited) if entry["files"] else ()
            paths = {checksum(name): name for name in names}
            turns[entry["number"]] = TurnWork(entry["files"], paths, entry["commits"])
    starts = [lines["first"] for turn in turns.values() for lines in turn.files.values()]
    starts += filter(None, [parse_time(text.fields.get("started"))])
    return Work(session.key, min(starts, default=0.0), turns)


def checked_hashes(listed: Iterable[str]) -> list[str]:
    return [f"{int(item, 16) & 0xFFFFFFFF:08x}" for item in listed]


def checked_lines(lines: FileLines) -> FileLines:
    """Rebuild a file's lines from a ledger that came from outside the clone, checking every value."""
    first, last = (
        float(when) if 0 < float(when) < 2**33 else 1.0 for when in (lines["first"], lines["last"])
    )
    added, removed = checked_hashes(lines["added"]), checked_hashes(lines["removed"])
    checked = FileLines(first=first, last=last, added=added, removed=removed)
    if ordered := ordered_lines(lines):
        checked["prints"] = as_prints(*ordered)
    return checked
