"""Search as you type: finishing a query's last word from the index's vocabulary."""

from gitmem.stores.index.index import Index
from gitmem.stores.index.spelling import fold, word_spans
from gitmem.stores.index.terms import STOP, terms

_COMPLETIONS = 3


def completed(index: Index, query: str) -> str:
    """Return the query, plus the commonest words that its last, perhaps half-typed, word begins."""
    start = next((fold(query[at:]) for at, end in word_spans(query) if end == len(query)), "")
    if len(start) < 2 or "_" in start or any(map(str.isdigit, start)):
        return query
    select = "SELECT term FROM vocabulary WHERE term >= ? AND term <= ? ORDER BY blocks DESC"
    if any(term[0] != STOP and index.db.execute(select, (term, term)).fetchone() for term in terms(start)):
        return query
    # The index holds stems, which a half-typed word may already have outgrown.
    shortest = max(len(start) - 4, min(len(start), 4))
    for end in range(len(start), shortest - 1, -1):
        upper = start + "\U0010ffff" if end == len(start) else start[:end]
        if rows := index.db.execute(select, (start[:end], upper)).fetchmany(_COMPLETIONS):
            return " ".join([query, *(term for (term,) in rows)])
    return query
