"""How likely it is that an earlier chat, or a note, is about the same thing as this chat."""

import math

from gitmem.stores.index.counting import bank_size, rarities
from gitmem.stores.index.index import Index
from gitmem.stores.index.likeness import Likeness, Subject, newest_time
from gitmem.stores.index.matching import Match, best_passages
from gitmem.stores.index.terms import branch_term

CANDIDATES = 4
BACKGROUND_RANK = 7  # the document in this place shows how alike any two chats of the project are
# The log-odds, as `benchmarks/replay.py --fit` gives them.
LEAD, AGE, SHARED, BASE = 34.0, -1.1, 0.5, -3.1
BRANCH = 1.5  # for a branch that no other chat has used; one that all of them use adds nothing
LEAST_LOG_ODDS = 0.8
NOTE_DAYS = 3  # a note is kept because it stays true, so it gets no older than this


def signals(index: Index, alike: list[Likeness], chat: str) -> list[tuple[float, float, float]]:
    """Return the lead, age and shared terms of each of the best candidates."""
    background = alike[BACKGROUND_RANK - 1].cosine if len(alike) >= BACKGROUND_RANK else 0
    # Age is counted from the latest session, so that a holiday does not make every chat an old one.
    newest = newest_time(index, chat)
    found = []
    for likeness in alike[:CANDIDATES]:
        days = max(newest - likeness.when, 0) / 86400
        days = min(days, NOTE_DAYS) if likeness.kind == "note" else days
        found.append((likeness.cosine - background / 2, math.log1p(days), math.log1p(likeness.shared)))
    return found


def related(index: Index, alike: list[Likeness], chat: str, branch: str) -> list[tuple[float, Likeness]]:
    """Return the documents that are likely enough to be related, each with its chance, likeliest first."""
    found = []
    for likeness, (lead, age, shared) in zip(alike, signals(index, alike, chat), strict=False):
        log_odds = LEAD * lead + AGE * age + SHARED * shared + BASE
        if branch and likeness.branch == branch:
            (rarity,) = rarities(index.db, [branch_term(branch)], bank_size(index.db)).values()
            log_odds += BRANCH * rarity
        if log_odds >= LEAST_LOG_ODDS:
            found.append((1 / (1 + math.exp(-log_odds)), likeness))
    return sorted(found, reverse=True)


def best_part(index: Index, block: int, subject: Subject) -> Match | None:
    """Return the part of a block that says most about the subject."""
    weights = [(f" {term} ", weight) for term, weight in subject.weights.items()]
    found = best_passages(index, block, weights)
    return max((match for match in found if not match.superseded), default=None)
