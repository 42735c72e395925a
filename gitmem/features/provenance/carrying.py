"""Telling the lines that a change only *carried*, by formatting or moving them, from those that it wrote."""

import re
from collections.abc import Collection, Mapping
from itertools import groupby
from typing import NamedTuple

from gitmem.adapters.git.history import FileDiff
from gitmem.stores.links.alignment import FEW_LINES, carried
from gitmem.stores.links.fingerprints import Lines

_WORDS = re.compile(rb"[A-Za-z0-9\x80-\xff]+").findall
_FORMATTING = b" \t\r\n\v\f'\"`()\\"  # what formatters add and remove anywhere
_TRAILING_COMMA = re.compile(rb",(?=\s*[)\]}>,])")
# Operators by how tightly they bind, the loosest first. Most languages agree on these.
_OPERATORS = (rb"\|\||\bor\b", rb"&&|\band\b", rb"[-+]", rb"[*/%]")
_MOSTLY = 0.8


class Source(NamedTuple):
    """Where a carried line stood before the change."""

    path: str
    number: int
    moved: bool  # otherwise it was formatted where it stood


def is_alike(line: bytes, other: bytes) -> bool:
    """Tell whether half of the shorter line's words are in the other."""
    words, others = set(_WORDS(line.lower())), set(_WORDS(other.lower()))
    return len(words & others) * 2 >= max(min(len(words), len(others)), 1)


def _bare(text: bytes) -> bytes:
    """Return code without what a formatter may change. A semicolon counts as a comma."""
    return _TRAILING_COMMA.sub(b"", text.replace(b";", b",")).translate(None, _FORMATTING)


def _needed_groups(line: bytes) -> list[bytes]:
    """Return what stands in the innermost parentheses that change the order of operations."""
    needed = []
    for group in re.finditer(rb"\(([^()]*)\)", line):
        before, after = line[max(group.start() - 8, 0) : group.start()].rstrip(), line[group.end() :].lstrip()
        for level, operator in enumerate(_OPERATORS[:-1], 1):
            tighter = b"(?:%s)" % b"|".join(_OPERATORS[level:])
            if re.search(operator, group[1]) and (
                re.search(tighter + b"$", before) or re.match(tighter, after)
            ):
                needed.append(_bare(group[1]))
                break
    return needed


def _is_formatted(line: bytes, old: list[bytes]) -> bool:
    """Tell whether the signs between the words are the same too: `a[b]` is no formatting of `a.b`."""
    new, whole = _bare(line).strip(b"[]{}:,"), _bare(b"".join(old))
    if new == whole.strip(b"[]{}:,"):
        return _needed_groups(line) == _needed_groups(b" ".join(old))
    return new in whole


def _worded(files: Mapping[str, FileDiff], path: str, others: Collection[str]) -> dict[int, Source]:
    """Return the source of each carried line that has words, by its index among the added lines."""
    diff, names = files[path], [path, *others]
    added = {name: Lines.of(files[name].added) for name in names}
    removed = {name: Lines.of(files[name].removed) for name in names}
    origins = carried(added, removed)[path]
    old_numbers = {name: files[name].numbers("-") for name in names}
    new_hunks, old_hunks = diff.hunk_of_each("+"), diff.hunk_of_each("-")
    is_mostly_carried = len(origins) >= _MOSTLY * len(added[path])
    found = {}
    for _, pairs in groupby(enumerate(sorted(origins)), key=lambda pair: pair[1] - pair[0]):
        block = [line for _, line in pairs]
        for line in block:
            name, index = origins[line].path, added[path].places[line]
            old, places = files[name].removed, [removed[name].places[each] for each in origins[line].lines]
            # Of several lines that were joined, the longest stands for all.
            longest = max(places, key=lambda place: len(old[place].strip()))
            in_place = name == path and old_hunks[longest] == new_hunks[index]
            # A line or two that went here and came there, amid new work, may be alike by chance.
            is_sure = in_place or len(block) >= FEW_LINES or is_mostly_carried
            if is_sure and _is_formatted(diff.added[index], old[places[0] : places[-1] + 1]):
                is_same = diff.added[index].strip() == old[longest].strip()
                moved = name != path or (is_same and not in_place)
                found[index] = Source(files[name].old_path, old_numbers[name][longest], moved)
    return found


def sources(files: Mapping[str, FileDiff], path: str, wanted: Collection[int]) -> dict[int, Source]:
    """Return the source of each line of `path` that the change carried, among the `wanted` numbers."""
    if not (diff := files.get(path)):
        return {}
    numbered = enumerate(diff.numbers("+")[: len(diff.added)])
    indexes = {index: number for index, number in numbered if number in wanted}
    hunks = diff.hunk_of_each("+")
    # A line without words, such as a closing bracket, goes with the line before it.
    leaders, leader = {}, 0
    for index, text in enumerate(diff.added):
        if _WORDS(text) or hunks[index] != hunks[leader]:
            leader = index
        if index in indexes and text.strip():
            leaders[index] = leader
    found = _worded(files, path, ())
    left = [diff.added[leader] for leader in leaders.values() if leader not in found]
    if others := _likely_files(files, path, left):
        found = _worded(files, path, others) | found
    return {indexes[index]: found[leader] for index, leader in leaders.items() if leader in found}


def _likely_files(files: Mapping[str, FileDiff], path: str, lines: list[bytes]) -> list[str]:
    """Return the other files that lost all the words of one of these lines."""
    wanted = set(filter(None, (frozenset(_WORDS(line)) for line in lines)))
    likely = []
    for name, diff in files.items() if wanted else ():
        words = set(_WORDS(b" ".join(diff.removed)))
        if name != path and words and any(map(words.issuperset, wanted)):
            likely.append(name)
    return likely


def restored(diff: FileDiff, undone: FileDiff) -> dict[int, int]:
    """Return, for each line that `diff` puts back, the number that it had before `undone` removed it."""
    unused: dict[bytes, list[int]] = {}
    for text, number in zip(undone.removed, undone.numbers("-"), strict=False):
        unused.setdefault(text, []).append(number)
    pairs = zip(diff.added, diff.numbers("+"), strict=False)
    return {number: unused[text].pop(0) for text, number in pairs if unused.get(text)}


def overwritten(files: Mapping[str, FileDiff]) -> dict[str, list[int]]:
    """Return the numbers of the telling lines that a change deleted or rewrote, by each file's old name."""
    removed = {path: Lines.of(diff.removed) for path, diff in files.items()}
    origins = carried({path: Lines.of(diff.added) for path, diff in files.items()}, removed)
    kept = {(path, line) for found in origins.values() for path, lines in found.values() for line in lines}
    lost = {}
    for path, lines in removed.items():
        numbers = files[path].numbers("-")
        gone = [line for line, telling in enumerate(lines.telling) if telling and (path, line) not in kept]
        if gone:
            lost[files[path].old_path] = [numbers[lines.places[line]] for line in gone]
    return lost
