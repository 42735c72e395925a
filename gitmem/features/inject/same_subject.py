"""How likely it is that an earlier chat, or a note, is about the same thing as this chat."""

import math
from collections.abc import Callable
from typing import NamedTuple

from gitmem.base.records import Hit, Meaning
from gitmem.stores.index.counting import bank_size, rarities
from gitmem.stores.index.index import Index
from gitmem.stores.index.likeness import Likeness, Subject, latest_block, newest_time
from gitmem.stores.index.matching import best_passages, load
from gitmem.stores.index.subjects import stored_checksum
from gitmem.stores.index.terms import branch_term

CANDIDATES = 4
QUOTABLE_PARTS = 3
BACKGROUND_RANK = 7  # the document in this place shows how alike any two chats of the project are
BRANCH = 1.5  # for a branch that no other chat has used; one that all of them use adds nothing
LEAST_LOG_ODDS = 0.8
NOTE_DAYS = 3  # a note is kept because it stays true, so it gets no older than this


class Signals(NamedTuple):
    """The evidence on one candidate, or the weight of each piece of it. docs/ranking.md defines them."""

    lead: float
    age: float
    shared: float = 0
    closeness: float = 0
    constant: float = 1

    def weighed(self, weights: "Signals") -> float:
        return sum(value * weight for value, weight in zip(self, weights, strict=True))


# The weights that give the log-odds, close to those that `benchmarks/replay.py --fit` finds.
BY_KEYWORDS = Signals(lead=34, age=-1.1, shared=0.5, constant=-3.1)
WITH_MEANING = Signals(lead=34, age=-1.1, closeness=3.3, constant=-3.5)
# Gives the cosine between a chat and each of some blocks, except for those that have no vectors yet.
Closeness = Callable[[list[int]], dict[int, float]]


def signals(index: Index, alike: list[Likeness], chat: str) -> dict[Likeness, Signals]:
    """Return what keywords say of each of the best candidates."""
    background = alike[BACKGROUND_RANK - 1].cosine if len(alike) >= BACKGROUND_RANK else 0
    # Age is counted from the latest session, so that a holiday does not make every chat an old one.
    newest = newest_time(index, chat)
    found = {}
    for likeness in alike[:CANDIDATES]:
        days = max(newest - likeness.when, 0) / 86400
        days = min(days, NOTE_DAYS) if likeness.kind == "note" else days
        lead = likeness.cosine - background / 2
        found[likeness] = Signals(lead, math.log1p(days), math.log1p(likeness.shared))
    return found


def related(
    index: Index, candidates: dict[Likeness, Signals], branch: str, closeness: Closeness | None
) -> list[tuple[float, Likeness]]:
    """Return the documents that are likely enough to be related, each with its chance, likeliest first."""

    def log_odds(likeness: Likeness, cosine: float | None) -> float:
        seen = candidates[likeness]
        odds = (
            seen.weighed(BY_KEYWORDS)
            if cosine is None
            else seen._replace(closeness=cosine).weighed(WITH_MEANING)
        )
        if branch and likeness.branch == branch:
            (rarity,) = rarities(index.db, [branch_term(branch)], bank_size(index.db)).values()
            odds += BRANCH * rarity
        return odds

    # The model takes time, so it is asked only about blocks that the highest cosine would let through.
    hopeful = [
        likeness for likeness in candidates if log_odds(likeness, 1 if closeness else None) >= LEAST_LOG_ODDS
    ]
    cosines = closeness([likeness.block for likeness in hopeful]) if closeness and hopeful else {}
    judged = ((log_odds(likeness, cosines.get(likeness.block)), likeness) for likeness in hopeful)
    found = [(1 / (1 + math.exp(-odds)), likeness) for odds, likeness in judged if odds >= LEAST_LOG_ODDS]
    return sorted(found, reverse=True)


def closeness_to_chat(
    index: Index, meaning: Meaning, chat: str, prompt: str, blocks: list[int]
) -> dict[int, float]:
    """Return how near in meaning each embedded block is to a chat's latest block and its prompt."""
    from gitmem.stores.index.vectors import passages_of  # only a clone with vectors comes here

    own = latest_block(index, chat)
    said = [] if own is None else [each.text for each in passages_of(index, stored_checksum(index.db, own))]
    checksums = {block: stored_checksum(index.db, block) for block in blocks}
    cosines = meaning.closeness(prompt, said, list(checksums.values()))
    return {block: cosines[checksum] for block, checksum in checksums.items() if checksum in cosines}


def telling_hit(index: Index, block: int, subject: Subject, width: int) -> Hit | None:
    """Return the part of a block that is on the subject and concludes most, quoted for a reader new to it."""
    from gitmem.stores.index.excerpts import overview  # most prompts get no row

    weights = [(f" {term} ", weight) for term, weight in subject.weights.items()]
    found = [match for match in best_passages(index, block, weights) if not match.superseded]
    hits = []
    for match in sorted(found, reverse=True)[:QUOTABLE_PARTS]:
        entry, part = load(index, match)
        text, worth = overview(part, entry.title, subject.weights, width)
        hits.append(Hit(entry, part.anchor, part.when, text, False, match.score * worth))
    return max(hits, key=lambda hit: hit.score, default=None)
