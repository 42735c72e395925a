"""Telling the lines that a turn's commands only formatted or moved from those that they wrote."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from gitmem.base.records import FileChange
from gitmem.features.capture.baselines import hash_each_line
from gitmem.features.capture.line_counts import counted
from gitmem.stores.links.alignment import FEW_LINES, align
from gitmem.stores.links.fingerprints import Line, Lines
from gitmem.stores.links.line_hashes import places_of


def only_known(
    change: FileChange, replaced: list[Line], typed: Lines, certain: list[FileChange]
) -> tuple[FileChange, list[Line]]:
    """Keep the lines that were `typed`, that only changed their form, or that went to `certain` changes."""
    added, removed = Lines.of(change.added), Lines.of(change.removed)
    old = Lines(removed.listed() + replaced)
    found = {line: match for line, match in align(added, old).items() if match.same}
    known = found.keys() | {line for line, match in align(added, typed).items() if match.same}
    texts = tuple(change.added[added.places[line]] for line in sorted(known))
    if len(known) < len(added):  # a gap changes the fingerprints beside it
        return only_known(change._replace(added=texts), replaced, typed, certain)
    kept = sorted({line for match in found.values() for line in match.sources} | _added_by(certain, old))
    gone = tuple(change.removed[removed.places[line]] for line in kept if line < len(removed))
    return FileChange(change.path, texts, gone), [
        replaced[line - len(removed)] for line in kept if line >= len(removed)
    ]


def without_moves(change: FileChange) -> FileChange:
    """Leave out the blocks that only changed their place in the file."""
    added, removed = Lines.of(change.added), Lines.of(change.removed)
    found = {line: match.sources.start for line, match in align(added, removed).items() if match.stretch > 1}
    moved = {line: old for line, old in found.items() if added.hashes[line] == removed.hashes[old]}
    came, went = {added.places[line] for line in moved}, {removed.places[old] for old in moved.values()}
    if len(moved) < FEW_LINES:
        return change
    return change._replace(
        added=tuple(line for place, line in enumerate(change.added) if place not in came),
        removed=tuple(line for place, line in enumerate(change.removed) if place not in went),
    )


def found_again(gone: list[Line], changes: Iterable[FileChange]) -> list[Line]:
    """Return those of the lines that the changes add, in any formatting."""
    return [gone[line] for line in sorted(_added_by(changes, Lines(gone)))]


def _added_by(changes: Iterable[FileChange], source: Lines) -> set[int]:
    matches = (match for change in changes for match in align(Lines.of(change.added), source).values())
    return {line for match in matches if match.same for line in match.sources}


def without_gaps(change: FileChange, content: bytes, replaced: list[Line]) -> FileChange:
    """Add the lines of wrapped statements that the diff left out, as the file had equal ones nearby.

    With such a gap, a statement that was only formatted would look like a new one.
    """
    places = places_of(hash_each_line(content), counted(change.added))
    near = (range(above + 1, below) for above, below in pairwise(sorted(places)))
    gaps = {place for gap in near if len(gap) < FEW_LINES for place in gap}
    if not gaps or len(places) != len(change.added):
        return change
    texts, tried = content.decode(errors="replace").split("\n"), sorted(places | gaps)
    added = Lines.of([texts[place] for place in tried])
    found = align(added, Lines(Lines.of(change.removed).listed() + replaced))
    # An equal line proves nothing, but one that holds a part of a longer line does.
    parts = Counter(match.sources.start for match in found.values() if match.same)
    filled = gaps & {
        tried[added.places[line]] for line, it in found.items() if it.same and parts[it.sources.start] > 1
    }
    return (
        change._replace(added=tuple(texts[place] for place in sorted(places | filled))) if filled else change
    )
