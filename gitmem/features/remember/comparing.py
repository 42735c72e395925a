"""Whether two short facts say the same, or opposite things, by their words alone."""

import re
from functools import cache
from typing import NamedTuple

from gitmem.base.text import checksum
from gitmem.stores.curated.topics import RIVALS
from gitmem.stores.index.similarity import overlap
from gitmem.stores.index.spelling import is_unspaced_alphabet, normalized, replace_marks, words
from gitmem.stores.index.terms import STOP, terms

ALIKE = 0.6
_REJECTION = (
    r"(?i)\b(?:never|don['’]?t|not|no longer|stop(?= \w+ing\b)|avoid|instead of|rather than"
    r"|никогда|не|вместо)\b"
)
# Other ways to take sides, put in the words above.
_REWORDED = (
    (r"(?i)\b(?:never|don['’]?t|do not) forget\b", ""),
    (r"(?i)\b(prefer [^,;]+?) (?:over|to(?= \S+$)) ", r"\1 not "),
    (r"(?i)\b(?:switched|moved) from (\S+) to (\S+)", r"use \2, not \1,"),
)
_LIMIT = r"(?i)\b(before|after|without|unless|except|only|when|if|in|on|for)\b(?=([^,;]*))"
_CLAUSE = r"[,;—]| - |\bbut\b"
_CHOICE = r"(?i)\b(?:use|using|prefer|switch(?:ed)? to) +`?((?:[\w.+-]|[^\s\x00-\x7f])+)"
_FRAME = """always never use prefer please remember forget project repo repository codebase future forward
    instead rather longer stop avoid ever switch decide agree"""


class Stance(NamedTuple):
    wanted: set[str]
    rejected: set[str]
    choice: set[str]
    limits: set[tuple[str, str]]  # where or when it holds, such as ("before", "commit")

    @property
    def signed(self) -> set[str]:
        return self.wanted | {f"-{term}" for term in self.rejected}


@cache
def _frame() -> set[str]:
    return set(terms(_FRAME))


def subject(text: str) -> set[str]:
    return {term for term in terms(re.sub("(?i)going forward", "", text)) if term[0] != STOP} - _frame()


def _stance(text: str) -> Stance:
    text = normalized(text)
    for pattern, plainly in _REWORDED:
        text = re.sub(pattern, plainly, text)
    limits = {(word.lower(), term) for word, rest in re.findall(_LIMIT, text) for term in subject(rest)}
    clauses = [re.split(_REJECTION, clause, maxsplit=1) for clause in re.split(_CLAUSE, text)]
    wanted, rejected = (subject(" ".join(" ".join(c[side : side + 1]) for c in clauses)) for side in (0, 1))
    return Stance(wanted, rejected, subject(" ".join(re.findall(_CHOICE, text))) & wanted, limits)


def covers(one: str, other: str) -> bool:
    """Tell whether `one` says all that `other` does, and little more."""
    more, less = _stance(one), _stance(other)
    alike = less.signed <= more.signed and overlap(more.signed, less.signed) >= ALIKE
    return alike and more.limits == less.limits


def repeat(one: str, other: str) -> bool:
    return covers(one, other) or covers(other, one)


def contradict(new: str, old: str) -> bool:
    """Tell whether `new` overturns `old`. An exception to a rule, or a mere mention, does not."""
    one, other = _stance(new), _stance(old)
    if (one.rejected and one.rejected == other.wanted) or (other.rejected and other.rejected == one.wanted):
        return True
    if one.rejected & other.choice and one.rejected <= other.wanted:
        return True
    ours, theirs = one.signed - other.signed, other.signed - one.signed
    if ours and theirs and all(term.lstrip("-").isdigit() for term in ours | theirs):
        # Two bounds exclude each other; two forbidden ports do not.
        return len(one.signed) > 1 and bool(ours <= one.wanted or re.search(r"(?i)\b(?:exceed|than)\b", new))
    # Rivals for different purposes, such as tabs in Go and spaces in Python, do not contradict.
    rivals = [set(terms(group)) for group in RIVALS.split(",")]
    purposes = [stance.wanted.difference(*rivals) for stance in (one, other)]
    same_purpose = not purposes[0] or purposes[0] == purposes[1]
    return same_purpose and any(ours & group and theirs & group for group in rivals)


def fingerprint(text: str) -> str:
    """Return hashes of a text's words, for a tombstone, which must hold no text."""
    return " ".join(sorted(map(checksum, subject(text) or {text})))


def resembles(text: str, known: str) -> bool:
    """Tell whether a text is like the one whose fingerprint is `known`."""
    readings = (set(fingerprint(text).split()), _first_fingerprint(text))
    return any(overlap(hashes, set(known.split())) >= ALIKE for hashes in readings)


def _first_fingerprint(text: str) -> set[str]:
    """Return the hashes in a tombstone of the first release, which cut words at their vowel signs."""
    cut = replace_marks(normalized(text), " ")
    return set(map(checksum, subject(cut).union(filter(is_unspaced_alphabet, "".join(words(cut))))))
