"""The injection gate: what is worth putting before the model unasked."""

from gitmem.records import Hit
from gitmem.search.excerpts import answer
from gitmem.search.index import NO_FILTERS, Index
from gitmem.search.matching import load, matches, snapshot
from gitmem.search.query import parse
from gitmem.search.terms import terms
from gitmem.search.vocabulary import ROUTINE_WORDS


def relevant(
    index: Index, prompt: str, worktree: str, exclude_key: str, limit: int, width: int = 240
) -> list[Hit]:
    with snapshot(index):
        query = parse(index, prompt)
        routine = set(terms(" ".join(ROUTINE_WORDS)))
        topic = [term for term in query.terms if term[0].isalnum() and term not in routine]
        hits: dict[int, Hit] = {}
        for match in matches(index, query, worktree, 10, NO_FILTERS, exclude_key):
            held = sum(f" {term} " in match.lines[match.passage] for term in topic)
            if len(hits) < limit and not match.superseded and held >= max(2, 0.6 * len(topic)):
                entry, part = load(index, match)
                text = answer(part, match.passage, query.weights(), width)
                hits.setdefault(match.document, Hit(entry, part.anchor, part.when, text, False))
    return list(hits.values())
