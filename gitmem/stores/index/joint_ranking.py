"""Ranked search over several indexes, as if they were one.

A word is weighed by its count in all of them together, so that their scores can be compared.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from gitmem.base.records import Entry, Hit
from gitmem.stores.index.database import BLOCK_BITS
from gitmem.stores.index.index import Filters, Index
from gitmem.stores.index.matching import Block, Match, entry_of, matches_in, shortlist, snapshot
from gitmem.stores.index.query import parse
from gitmem.stores.index.ranking import SPARE_DOCUMENTS, hit_of


@dataclass
class Searched:
    """One index, and what may be taken from it."""

    repo: str  # what its hits are labelled with
    index: Index
    worktree: str  # whose notes count, or "" for sessions alone
    may_quote: Callable[[Entry], bool]


def search_jointly(
    searched: Sequence[Searched], query: str, limit: int, filters: Filters, width: int
) -> list[Hit]:
    """Return the best part of each of the best documents, best first.

    A session that several indexes hold comes once: from a clone that owns it, then by score, then by order.
    """
    with ExitStack() as snapshots:
        for each in searched:
            snapshots.enter_context(snapshot(each.index))
        return _search(searched, query, limit, filters, width)


def _search(searched: Sequence[Searched], query: str, limit: int, filters: Filters, width: int) -> list[Hit]:
    first, *others = (each.index for each in searched)
    parsed, wanted = parse(first, query, mend_typos=True, others=others), limit + SPARE_DOCUMENTS
    # FTS5 ranks by one index's own counts, so the shortlists are merged by their blocks' joint scores.
    documents: dict[tuple[int, int], list[Block]] = {}
    for place, each in enumerate(searched):
        for block in shortlist(each.index, parsed, each.worktree, wanted, filters):
            documents.setdefault((place, block.id >> BLOCK_BITS), []).append(block)
    copies: dict[str, list[tuple[Searched, Entry, Match]]] = {}
    for place, number in sorted(documents, key=lambda key: -max(block.score for block in documents[key])):
        each = searched[place]
        entry = entry_of(each.index, number)
        if len(copies) == wanted and entry.id not in copies:
            break
        matched = matches_in(each.index, parsed, documents[place, number], filters)
        if matched and each.may_quote(entry):
            copies.setdefault(entry.id, []).append((each, entry, matched[0]))
    chosen = [max(held, key=lambda it: (it[1].kind != "team", it[2].score)) for held in copies.values()]
    chosen.sort(key=lambda it: (it[2].score, it[2].when), reverse=True)
    weights = parsed.weights()
    return [
        hit_of(each.index, match, weights, width)._replace(repo=each.repo)
        for each, _, match in chosen[:limit]
    ]
