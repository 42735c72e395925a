"""Adding and subtracting changes to a file, by how often each line occurs."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence

from gitmem.base.records import FileChange
from gitmem.features.capture.baselines import hash_each_line
from gitmem.stores.links.line_hashes import places_of

Hashes = Counter[int]


def _hashes(lines: Iterable[str]) -> list[int]:
    return hash_each_line("".join(f"{line}\n" for line in lines).encode(errors="replace"))


def counted(lines: Iterable[str]) -> Hashes:
    return Counter(_hashes(lines))


def without(lines: Sequence[str], others: Hashes) -> tuple[str, ...]:
    """Return the lines in order, leaving each out as often as `others` has it."""
    dropped = places_of(_hashes(lines), others)
    return tuple(line for place, line in enumerate(lines) if place not in dropped)


def among(lines: Sequence[str], hashes: Container[int]) -> tuple[str, ...]:
    return tuple(line for line, line_hash in zip(lines, _hashes(lines), strict=False) if line_hash in hashes)


def in_sum(path: str, changes: Iterable[FileChange]) -> FileChange:
    """Return what the changes to a file come to, when a later one may undo an earlier one."""
    total = FileChange(path)
    for change in (change for change in changes if change.path == path):
        added, removed = counted(total.added), counted(total.removed)
        total = FileChange(
            path,
            without(total.added, counted(change.removed)) + without(change.added, removed),
            without(total.removed, counted(change.added)) + without(change.removed, added),
        )
    return total
