"""Strays: common lines that git's diff kept, while all the code around them was replaced.

Git takes `return None` in a new function for the same line in the one that stood there, and so does blame.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from gitmem.features.provenance.tracing import Deed, Trail
from gitmem.stores.links.database import Links

_NAMES = re.compile(rb"[\w\x80-\xff]+").findall
_REACH = 40  # lines
_SHORT = 16  # the letters in a line's names, under which many lines are alike


def neighbours(lines: Sequence[bytes], number: int) -> list[int]:
    """If a line is common, return the nearest uncommon line of its paragraph on either side."""
    names = [tuple(_NAMES(line)) for line in lines]
    repeats = Counter(names)

    def is_common(number: int) -> bool:
        return sum(map(len, names[number - 1])) < _SHORT or repeats[names[number - 1]] > 1

    if not (is_common(number) and names[number - 1]):
        return []
    above = range(number - 1, max(number - _REACH, 0), -1)
    below = range(number + 1, min(number + _REACH, len(lines) + 1))
    paragraph = (takewhile(lambda each: lines[each - 1].strip(), side) for side in (above, below))
    nearest = (next((each for each in side if not is_common(each)), 0) for side in paragraph)
    return [each for each in nearest if each]


def _turns(trail: Trail, *deeds: Deed) -> set[tuple[str, int]]:
    return {(credit.session, credit.turn) for credit in trail.credits if credit.deed in deeds}


def drop_doubtful_credits(links: Links, trail: Trail, around: Sequence[Trail]) -> None:
    """Take from a common line the credits that the trails of its neighbours, upper first, do not bear out."""
    authors = _turns(trail, Deed.WROTE)
    if not around or any(authors & _turns(each, Deed.WROTE) for each in around):
        return
    then = links.authors(trail.end.commit, trail.end.path)
    beside = {(each.session, each.turn) for step in (-1, 1) for each in then.get(trail.end.number + step, ())}
    if authors & beside:
        trail.credits.clear()  # it was written amid other lines of its turn, and stands amid none of them
    trail.credits[:] = [
        credit
        for credit in trail.credits
        if credit.deed in (Deed.WROTE, Deed.WORKED)
        or (credit.session, credit.turn) in _turns(around[0], *Deed)
    ]
