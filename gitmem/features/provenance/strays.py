"""Strays: common lines that git's diff kept, while all the code around them was replaced.

Git takes `return None` in a new function for the same line in the one that stood there, and so does blame.
"""

import re
from collections import Counter
from collections.abc import Sequence

from gitmem.features.provenance.tracing import Deed, Trail
from gitmem.stores.links.database import Links

_NAMES = re.compile(rb"[\w\x80-\xff]+").findall
_REACH = 8  # lines


def neighbours(lines: Sequence[bytes], number: int) -> list[int]:
    """Return the nearest uncommon line above and below a common one, and none for any other line."""
    repeats = Counter(line.strip() for line in lines)

    def is_common(number: int) -> bool:
        return len(_NAMES(lines[number - 1])) < 2 or repeats[lines[number - 1].strip()] > 1

    if not (is_common(number) and _NAMES(lines[number - 1])):
        return []
    above = range(number - 1, max(number - _REACH, 0), -1)
    below = range(number + 1, min(number + _REACH, len(lines) + 1))
    nearest = (next((each for each in side if not is_common(each)), 0) for side in (above, below))
    return [each for each in nearest if each]


def _authors(trail: Trail) -> set[tuple[str, int]]:
    return {(credit.session, credit.turn) for credit in trail.credits if credit.deed == Deed.WROTE}


def is_stray(links: Links, trail: Trail, around: Sequence[Trail]) -> bool:
    """Tell whether a line was written amid other lines of its turn, and stands amid none of them."""
    authors = _authors(trail)
    if not (authors and around and trail.end.commit) or any(authors & _authors(each) for each in around):
        return False
    then = links.authors(trail.end.commit, trail.end.path)
    beside = (author for step in (-1, 1) for author in then.get(trail.end.number + step, ()))
    return any((author.session, author.turn) in authors for author in beside)
