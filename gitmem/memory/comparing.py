"""Whether two short facts say the same, or opposite things, by their words alone."""

import re
from functools import cache
from typing import NamedTuple

from gitmem.memory.similarity import overlap
from gitmem.search.terms import STOP, terms
from gitmem.text import checksum

ALIKE = 0.6
_REJECTION = r"(?i)\b(?:never|don['’]?t|not|no longer|stop|avoid|instead of|rather than|никогда|не|вместо)\b"
_CLAUSE = r"[,;—]| - |\bbut\b"
_CHOICE = r"(?i)\b(?:use|using|prefer|switch(?:ed)? to) +`?([\w.+-]+)"
_FRAME = """always never use prefer please remember forget project repo repository codebase future forward
    instead rather longer stop avoid ever switch decide agree"""
# A project takes one of each.
_RIVALS = """npm pnpm yarn bun, pip uv poetry pipenv pdm, tabs spaces, jest vitest mocha,
    pytest unittest nose, black ruff yapf, eslint biome, maven gradle, webpack vite,
    postgres postgresql mysql sqlite, docker podman"""


class Stance(NamedTuple):
    wanted: set[str]
    rejected: set[str]
    choice: set[str]

    @property
    def signed(self) -> set[str]:
        return self.wanted | {f"-{term}" for term in self.rejected}


@cache
def _frame() -> set[str]:
    return set(terms(_FRAME))


def subject(text: str) -> set[str]:
    return {term for term in terms(re.sub("(?i)going forward", "", text)) if term[0] != STOP} - _frame()


def _stance(text: str) -> Stance:
    clauses = [re.split(_REJECTION, clause, maxsplit=1) for clause in re.split(_CLAUSE, text)]
    wanted, rejected = (subject(" ".join(" ".join(c[side : side + 1]) for c in clauses)) for side in (0, 1))
    return Stance(wanted, rejected, subject(" ".join(re.findall(_CHOICE, text))) & wanted)


def covers(one: str, other: str) -> bool:
    """Whether `one` says all that `other` does, and little more."""
    more, less = _stance(one).signed, _stance(other).signed
    return less <= more and overlap(more, less) >= ALIKE


def _rejects(one: Stance, other: Stance) -> bool:
    central = 2 * len(one.rejected) >= len(other.wanted) or one.rejected & other.choice
    return bool(one.rejected and one.rejected <= other.wanted and central)


def contradict(first: str, second: str) -> bool:
    one, other = _stance(first), _stance(second)
    if _rejects(one, other) or _rejects(other, one):
        return True
    ours, theirs = one.signed - other.signed, other.signed - one.signed
    if ours and theirs and all(term.lstrip("-").isdigit() for term in ours | theirs):
        return len(one.signed) > 1
    # Rivals for different purposes, such as tabs in Go and spaces in Python, do not contradict.
    rivals = [set(terms(group)) for group in _RIVALS.split(",")]
    purposes = [stance.wanted.difference(*rivals) for stance in (one, other)]
    same_purpose = not purposes[0] or purposes[0] == purposes[1]
    return same_purpose and any(ours & group and theirs & group for group in rivals)


def fingerprint(text: str) -> str:
    """For a tombstone, which must hold no text."""
    return " ".join(sorted(map(checksum, subject(text) or {text})))


def resembles(text: str, known: str) -> bool:
    """`known` is a fingerprint."""
    return overlap(set(fingerprint(text).split()), set(known.split())) >= ALIKE
