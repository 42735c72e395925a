"""Ranked search: what `git mem recall` lists."""

from gitmem.records import Hit
from gitmem.search.excerpts import summary
from gitmem.search.index import NO_FILTERS, Filters, Index
from gitmem.search.matching import Match, load, matches, snapshot
from gitmem.search.query import parse

SPARE_DOCUMENTS = 10


def search(
    index: Index, query: str, worktree: str, limit: int, filters: Filters = NO_FILTERS, width: int = 110
) -> list[Hit]:
    """The best part of each of the best documents. Superseded ones keep their row but go last."""
    with snapshot(index):
        parsed = parse(index, query, mend_typos=True)
        best: dict[int, Match] = {}
        for match in matches(index, parsed, worktree, limit + SPARE_DOCUMENTS, filters):
            best.setdefault(match.document, match)
        hits = []
        for match in list(best.values())[: max(limit, 0)]:
            entry, part = load(index, match)
            text = summary(part, match.passage, parsed.weights(), width)
            hits.append(Hit(entry, part.anchor, part.when, text, part.superseded, match.score))
    return sorted(hits, key=lambda hit: hit.superseded)
