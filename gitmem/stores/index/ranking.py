"""Ranked search: what `git mem recall` lists."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from gitmem.base.records import Hit, Neighbour
from gitmem.stores.index.excerpts import answer
from gitmem.stores.index.index import NO_FILTERS, Filters, Index
from gitmem.stores.index.matching import NOTHING_HIDDEN, Match, load, matches, snapshot
from gitmem.stores.index.query import Query, parse

SPARE_DOCUMENTS = 10
LEAST_COSINE = 0.25  # the least similarity for a document that shares no word with the query
# The best keyword match scores 1. Meaning weighs more, the more of the query that match misses.
MEANING_WEIGHT, MISSED_WEIGHT = 1.0, 4.5
UNKNOWN_WORD = 5.0  # the weight of a word that the index lacks: about that of a rare word


def search(
    index: Index,
    query: str,
    worktree: str,
    limit: int,
    filters: Filters = NO_FILTERS,
    width: int = 110,
    find_neighbours: Callable[[], Sequence[Neighbour]] = tuple,
) -> list[Hit]:
    """Return the best part of each of the best documents, with superseded ones last."""
    with snapshot(index):
        parsed = parse(index, query, mend_typos=True)
        best: dict[int, Match] = {}
        for match in matches(index, parsed, worktree, limit + SPARE_DOCUMENTS, filters):
            best.setdefault(match.document, match)
        ranked = list(best.values())
        if neighbours := find_neighbours():
            from gitmem.stores.index.meaning import nearest_parts

            near = nearest_parts(index, neighbours, worktree, filters, NOTHING_HIDDEN).values()
            meant = [match for match, cosine in near if cosine >= LEAST_COSINE or match.document in best]
            top = max((match.score for match in ranked), default=0) or 1
            weight = MEANING_WEIGHT + MISSED_WEIGHT * _missed(parsed, ranked)
            ranked = _fused((ranked, 1 / top), (meant, weight))
        weights = parsed.weights()
        hits = [hit_of(index, match, weights, width) for match in ranked[: max(limit, 0)]]
    return sorted(hits, key=lambda hit: hit.superseded)


def hit_of(index: Index, match: Match, weights: dict[str, float], width: int) -> Hit:
    entry, part = load(index, match)
    text = answer(part, match.passage, weights, width, entry.title)
    return Hit(entry, part.anchor, part.when, text, part.superseded, match.score)


def _missed(query: Query, ranked: list[Match]) -> float:
    """Return the share of the query that the best keyword match lacks."""
    text = "".join(match.lines[match.passage] + match.lines[-1] for match in ranked[:1])
    weights = query.weights()
    unknown = sum(name[0].isalnum() and not term.uses for name, term in query.terms.items())
    held = sum(weight for term, weight in weights.items() if f" {term} " in text)
    return 1 - held / (sum(weights.values()) + UNKNOWN_WORD * unknown or 1)


def _fused(*rankings: tuple[list[Match], float]) -> list[Match]:
    """Rank documents by the weighted sum of their scores. Each keeps the part that gave it the most."""
    totals: defaultdict[int, float] = defaultdict(float)
    strongest: dict[int, Match] = {}
    for ranked, weight in rankings:
        for match in ranked:
            share = weight * match.score
            totals[match.document] += share
            if match.document not in strongest or share > strongest[match.document].score:
                strongest[match.document] = match._replace(score=share)
    totalled = [match._replace(score=totals[match.document]) for match in strongest.values()]
    return sorted(totalled, reverse=True)
