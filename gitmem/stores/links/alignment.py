"""Finding the lines of one text in another, by their fingerprints. A line is found at most once."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from itertools import compress, groupby, repeat
from typing import NamedTuple

from gitmem.stores.links.fingerprints import RUN_WORDS, Lines

FEW_LINES = 3  # fewer than this may be alike by chance
NEARLY_ALL = 0.9  # of an edit's lines; code that is only modelled on it has fewer of them
_MOST_REPEATS = 12  # the places at which a repeated line or run is tried
_LONG_TILE = 32
_FEW_FILES, _MOST_FILES = 30, 1000
_MOST_SHIFT = 6  # how many words an edit within a line may add or remove


class Match(NamedTuple):
    """What a line was found to be."""

    sources: range  # the other text's lines that hold its words
    same: bool  # only its formatting differs; otherwise a few of its words do
    stretch: int = 1  # how many telling lines around it were found in the same order
    block: int = 0  # the first line of that stretch


def _tile(where: dict[int, list[int]], values: list[int], others: list[int]) -> dict[int, int]:
    """Pair positions in `values` with those of equal `others`, the longest common stretches first."""
    tiles, settled = [], 0
    # Each list gets an end that equals nothing, which is also what comes before its first item.
    values, others = [*values, -1], [*others, -2]
    for other in compress(range(len(others)), map(where.__contains__, others)):
        if other < settled:
            continue
        before = others[other - 1]
        for start in where[others[other]][:_MOST_REPEATS]:
            if values[start - 1] == before:
                continue
            length = 1
            while values[start + length] == others[other + length]:
                length += 1
            tiles.append((-length, start, other))
            if length >= _LONG_TILE:
                settled = max(settled, other + length - RUN_WORDS)
    pairs: dict[int, int] = {}
    taken = set()
    for negative_length, start, other in sorted(tiles):
        for step in range(-negative_length):
            if start + step not in pairs and other + step not in taken:
                pairs[start + step] = other + step
                taken.add(other + step)
    return pairs


def _inner_runs(lines: Lines, line: int) -> range:
    return range(lines.starts[line], lines.starts[line + 1] - RUN_WORDS + 1)


def _shift_if_whole(lines: Lines, line: int, pairs: dict[int, int]) -> int | None:
    """Return how far the line's words lie from their partners, if all of them are paired in one piece."""
    if inner := _inner_runs(lines, line):
        first = pairs.get(inner.start)
        if first is None or list(map(pairs.get, inner)) != list(range(first, first + len(inner))):
            return None
        return first - inner.start
    around = range(inner.stop - 1, inner.start + 1)  # a short line lies within a run
    return next((pairs[run] - run for run in around if run in pairs), None)


def _lines_at(lines: Lines, first_word: int, last_word: int) -> range:
    first = bisect_right(lines.starts, max(first_word, 0)) - 1
    return range(first, min(bisect_right(lines.starts, last_word), len(lines)))


def _by_runs(
    text: Lines, source: Lines, found: dict[int, Match], old: Container[int]
) -> Iterator[tuple[int, Match]]:
    """Yield the lines whose hash was not found, but most of whose runs are."""
    taken = {match.sources.start for match in found.values()}
    pairs = _tile(text.where_run, text.runs, source.runs)
    back = dict(zip(pairs.values(), pairs, strict=True))
    starting = {line - 1 for line in set(map(bisect_right, repeat(text.starts), pairs))}
    touched = {line + step for line in starting for step in range(RUN_WORDS) if line + step < len(text)}
    for line in touched - found.keys():
        if (shift := _shift_if_whole(text, line, pairs)) is not None:
            sources = _lines_at(source, text.starts[line] + shift, text.starts[line + 1] - 1 + shift)
            if taken.issuperset(sources):
                continue
            if all(_shift_if_whole(source, each, back) is not None for each in sources):
                yield line, Match(sources, same=True)
                continue
        else:
            new = [run for run in _inner_runs(text, line) if text.runs[run] not in old]
            paired = [run for run in new if run in pairs]
            if len(paired) < 2 or len(paired) * 2 <= len(new):
                continue
            usual = sorted(pairs[run] - run for run in paired)[(len(paired) - 1) // 2]  # the median
            partners = [pairs[run] for run in paired if abs(pairs[run] - run - usual) <= _MOST_SHIFT]
            if len(partners) < 2 or len(partners) * 2 <= len(new):
                continue
            sources = _lines_at(source, min(partners), max(partners) + RUN_WORDS - 1)
        theirs = [run for each in sources for run in _inner_runs(source, each) if source.runs[run] not in old]
        if not taken.issuperset(sources) and sum(run in back for run in theirs) * 2 >= max(len(theirs), 1):
            yield line, Match(sources, same=False)


def _with_runs(text: Lines, source: Lines, equal: dict[int, Match], old: Lines) -> dict[int, Match]:
    """Add to the `equal` lines those that runs find. An equal line or two yield to a reformatted stretch."""
    found: dict[int, Match] = {}
    for _, group in groupby(
        enumerate(sorted(equal)), key=lambda it: (it[1] - it[0], equal[it[1]].sources.start - it[1])
    ):
        if len(tile := [line for _, line in group]) >= FEW_LINES:
            found |= {line: equal[line] for line in tile}
    by_runs = dict(_by_runs(text, source, found, old.run_set))
    found |= {line: match for line, match in by_runs.items() if match.same}
    taken = {line for match in found.values() for line in match.sources}
    lone = {line: it for line, it in equal.items() if line not in found and it.sources.start not in taken}
    taken.update(match.sources.start for match in lone.values())
    near = {line: it for line, it in by_runs.items() if not taken.issuperset(it.sources)}
    return {line: it for line, it in near.items() if text.hashes[line] not in old.where_hash} | lone | found


def _stretches(text: Lines, found: dict[int, Match], ordered: bool) -> Iterator[list[int]]:
    stretch: list[int] = []
    for line in sorted(found):
        if stretch:
            before, now = found[stretch[-1]].sources, found[line].sources
            if ordered:
                follows = line - stretch[-1] <= 2 and before.start <= now.start <= before.stop + 1
            else:
                follows = not any(text.telling[stretch[-1] + 1 : line])
            if not follows:
                yield stretch
                stretch = []
        stretch.append(line)
    yield stretch


def align(text: Lines, source: Lines, replaced: Lines | None = None) -> dict[int, Match]:
    """Return the lines of `text` that are in `source`, by their index.

    `replaced` is what `source` took the place of. What the two have in common is no sign of `source`.
    """
    if not (text and source):
        return {}
    if text.ordered and source.ordered:
        pairs = _tile(text.where_hash, text.hashes, source.hashes)
    else:
        shared = text.where_hash.keys() & source.where_hash.keys()
        pairs = {line: source.where_hash[each][0] for each in shared for line in text.where_hash[each]}
    found = {line: Match(range(other, other + 1), same=True) for line, other in pairs.items()}
    ordered = text.ordered and source.ordered
    if ordered and len(pairs) < min(len(text), len(source)):
        found = _with_runs(text, source, found, replaced or Lines())
    matches: dict[int, Match] = {}
    for stretch in _stretches(text, found, ordered):
        size = sum(text.telling[line] for line in stretch)
        matches |= {line: Match(found[line].sources, found[line].same, size, stretch[0]) for line in stretch}
    return matches


def exact_sizes(found: Mapping[int, Match], text: Lines) -> Counter[int]:
    """Return how many telling lines each block has that differ in formatting at most."""
    return Counter(match.block for line, match in found.items() if match.same and text.telling[line])


class Origin(NamedTuple):
    path: str
    lines: range  # indexes into the lines that were removed from that file


def carried(added: Mapping[str, Lines], removed: Mapping[str, Lines]) -> dict[str, dict[int, Origin]]:
    """Return, for each file, the added lines that a change only reformatted or moved, and from where."""
    origins: dict[str, dict[int, Origin]] = {path: {} for path in added}
    taken: dict[str, set[int]] = {path: set() for path in removed}
    # A lone line may be alike by chance, so a block can claim its source again.
    in_blocks: dict[str, set[int]] = {path: set() for path in removed}

    def carry(path: str, old_path: str) -> None:
        text, source = added[path], removed[old_path]
        if len(origins[path]) == len(text) or len(taken[old_path]) == len(source):
            return
        # Between files, a line or two count only if they are all that came or went.
        enough = (
            0 if path == old_path else min(FEW_LINES, max(1, min(sum(text.telling), sum(source.telling))))
        )
        same = {line: match for line, match in align(text, source).items() if match.same}
        # Once a block has moved between two files, a lone line has gone along with it.
        if not any(match.stretch >= enough for match in same.values()):
            return
        for_blocks, for_lone_lines = set(in_blocks[old_path]), set(taken[old_path])
        for line, match in same.items():
            is_in_block = match.stretch >= FEW_LINES
            is_taken = (for_blocks if is_in_block else for_lone_lines).issuperset(match.sources)
            if line not in origins[path] and not is_taken:
                origins[path][line] = Origin(old_path, match.sources)
                taken[old_path].update(match.sources)
                in_blocks[old_path].update(match.sources if is_in_block else ())

    for path in added.keys() & removed.keys():
        carry(path, path)
    for path, old_path in _likely_moves(added, removed):
        carry(path, old_path)
    return origins


def _likely_moves(added: Mapping[str, Lines], removed: Mapping[str, Lines]) -> list[tuple[str, str]]:
    """Return the pairs of different files that share enough to be compared, those that share most first."""
    if len(added) > _MOST_FILES:
        return []
    likely = []
    for old_path, source in removed.items():
        for path, text in added.items() if source else ():
            if text and path != old_path:
                shared = len(text.telling_set & source.telling_set)
                # Runs cost more, and a change to very many files is seldom a move with reformatting.
                if shared >= FEW_LINES or ((shared or len(added) <= _FEW_FILES) and text.resembles(source)):
                    likely.append((-shared, path, old_path))
    return [(path, old_path) for _, path, old_path in sorted(likely)]
