"""Shortlist blocks with FTS5, then score their passages."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import accumulate
from typing import Any, NamedTuple

from gitmem.base.errors import DamagedError
from gitmem.base.records import Entry, Part
from gitmem.stores.index.database import BLOCK_BITS, storable
from gitmem.stores.index.index import ENTRY_COLUMNS, NO_FILTERS, Filters, Index
from gitmem.stores.index.passages import PART_BREAK, PASSAGE_BREAK
from gitmem.stores.index.query import Query, emphasis, idf

SHORTLIST_TERMS = 12
RANKED_BLOCKS = 1000
BLOCKS_PER_DOCUMENT = 3
# BM25's k1, then its b and the usual length in characters of terms, for a passage and for a block.
SATURATION = 1.2
PASSAGE_LENGTH_EFFECT, PASSAGE_LENGTH = 0.25, 450
BLOCK_LENGTH_EFFECT, BLOCK_LENGTH = 0.75, 5000
PAIR_WEIGHT = 0.3


class Match(NamedTuple):
    """A part that holds some of the query."""

    score: float
    when: float
    block: int
    place: int
    superseded: bool
    passage: int  # the best of `lines`
    lines: list[str]  # the terms of each passage, then of the files

    @property
    def document(self) -> int:
        return self.block >> BLOCK_BITS


class Block:
    """A shortlisted block, with its score as a whole and the weights of the query's terms that it holds."""

    def __init__(self, id: int, score: float, terms: str, held: list[tuple[str, float]]) -> None:
        self.id, self.score, self.terms, self.held = id, score, terms, held


# Its parameters are the worktree that asks, and the key and the kind that are hidden.
HIDDEN_DOCUMENTS = """SELECT number FROM documents WHERE worktree > '' AND worktree != ?
    UNION ALL SELECT number FROM documents WHERE key = ?
    UNION ALL SELECT number FROM documents WHERE worktree = '' AND kind = ?"""


class Hidden(NamedTuple):
    """Documents that a search passes over."""

    key: str = ""
    kind: str = ""


NOTHING_HIDDEN = Hidden()


@contextmanager
def snapshot(index: Index) -> Iterator[None]:
    """Let several reads see one state of the index."""
    with index.db:
        index.db.execute("BEGIN")
        yield


def matches(
    index: Index,
    query: Query,
    worktree: str,
    documents: int,
    filters: Filters,
    hidden: Hidden = NOTHING_HIDDEN,
    copies: int | None = None,
) -> list[Match]:
    """Return the matching parts of about `documents` documents, best first."""
    blocks = shortlist(index, query, worktree, documents, filters, hidden, copies)
    return matches_in(index, query, blocks, filters)


def shortlist(
    index: Index,
    query: Query,
    worktree: str,
    documents: int,
    filters: Filters,
    hidden: Hidden = NOTHING_HIDDEN,
    copies: int | None = None,
) -> list[Block]:
    """Return the likeliest blocks of about `documents` documents.

    Of blocks that rank exactly alike only `copies` are read, so that repeats do not crowd out the rest.
    """
    wanted = [
        (f" {t} ", w, idf(query.terms[t].blocks, query.blocks) * emphasis(t))
        for t, w in query.weights().items()
    ]
    with closing(_ranked_blocks(index, query, worktree, filters, hidden)) as ranked:
        chosen = _choose(ranked, documents, copies)
    blocks = []
    for block in chosen:
        text = _block_terms(index, block)
        counts = [(term, w, bw, n) for term, w, bw in wanted if (n := text.count(term))]
        damping = SATURATION * (1 - BLOCK_LENGTH_EFFECT + BLOCK_LENGTH_EFFECT * len(text) / BLOCK_LENGTH)
        whole = sum(bw * n * (SATURATION + 1) / (n + damping) for _, _, bw, n in counts)
        blocks.append(Block(block, whole, text, [(term, w) for term, w, _, _ in counts]))
    return blocks


def matches_in(index: Index, query: Query, blocks: list[Block], filters: Filters) -> list[Match]:
    """Return the blocks' matching parts, best first."""
    weights = query.weights()
    pairs = [(f" {a} {b} ", weights[a] + weights[b]) for a, b in query.pairs if a in weights and b in weights]
    found = []
    for block in blocks:
        present = block.held + [(pair, PAIR_WEIGHT * w) for pair, w in pairs if pair in block.terms]
        for match in _scored_parts(index, block.id, block.terms, present, filters):
            found.append(match._replace(score=match.score + block.score))
    return sorted(found, reverse=True)


def best_passages(index: Index, block: int, weights: list[tuple[str, float]]) -> Iterator[Match]:
    """Yield each part of a block that holds some of the terms, which are padded with spaces."""
    return _scored_parts(index, block, _block_terms(index, block), weights, NO_FILTERS)


def _scored_parts(
    index: Index, block: int, text: str, weights: list[tuple[str, float]], filters: Filters
) -> Iterator[Match]:
    condition, values = filters.condition()
    select = f"SELECT place, time, superseded FROM parts WHERE block = ? AND {condition}"
    parts = text.split(PART_BREAK)
    for place, when, superseded in index.db.execute(select, (block, *values)):
        if held := [(term, weight) for term, weight in weights if term in parts[place]]:
            lines = parts[place].split(PASSAGE_BREAK)
            scores = [_bm25(line, held) for line in lines]
            yield Match(max(scores), when, block, place, bool(superseded), scores.index(max(scores)), lines)


def _block_terms(index: Index, block: int) -> str:
    return str(_row(index, "SELECT terms FROM search WHERE rowid = ?", block)[0])


def _bm25(line: str, held: list[tuple[str, float]]) -> float:
    damping = SATURATION * (1 - PASSAGE_LENGTH_EFFECT + PASSAGE_LENGTH_EFFECT * len(line) / PASSAGE_LENGTH)
    return sum(w * n * (SATURATION + 1) / (n + damping) for term, w in held if (n := line.count(term)))


def _ranked_blocks(
    index: Index, query: Query, worktree: str, filters: Filters, hidden: Hidden
) -> Generator[tuple[int, float], None, None]:
    """Yield the visible blocks that hold some of the query, with their FTS5 ranks, likeliest first."""
    condition, values = filters.condition()
    filtered = f"AND EXISTS (SELECT 1 FROM parts WHERE block = search.rowid AND {condition})"
    select = f"""SELECT rowid, bm25(search) FROM search
        WHERE search MATCH ? AND rowid >> {BLOCK_BITS} NOT IN ({HIDDEN_DOCUMENTS})
        {filtered if values else ""} ORDER BY 2, rowid DESC"""
    for expression in _expressions(query):
        bound = (expression, storable(worktree), storable(hidden.key), hidden.kind, *values)
        with closing(index.db.execute(select, bound)) as rows:
            yield from rows


def _expressions(query: Query) -> list[str]:
    """Return FTS5 queries. Ranking a block is costly, so those with only common terms wait for a second."""
    weights = query.weights()
    names = sorted(weights, key=weights.__getitem__, reverse=True)[:SHORTLIST_TERMS]
    quoted = [f'"{name}"' for name in names]
    reached = accumulate(query.terms[name].blocks for name in names)
    cut = 1 + sum(blocks < RANKED_BLOCKS for blocks in reached)
    rare, common = " OR ".join(quoted[:cut]), " OR ".join(quoted[cut:])
    if not common:
        return [rare] if rare else []
    return [f"({rare}) AND ({common} OR {rare})", f"({common}) NOT ({rare})"]


def _choose(ranked: Iterable[tuple[int, float]], documents: int, copies: int | None) -> list[int]:
    taken: Counter[int] = Counter()
    alike: Counter[float] = Counter()
    blocks = []
    for block, rank in ranked:
        alike[rank] += 1
        if copies is not None and alike[rank] > copies:
            continue
        taken[block >> BLOCK_BITS] += 1
        if len(taken) > documents:
            break
        if taken[block >> BLOCK_BITS] <= BLOCKS_PER_DOCUMENT:
            blocks.append(block)
    return blocks


def passage_count(index: Index, document: int) -> float:
    select = "SELECT total(passages) FROM blocks WHERE id >= ? AND id < ?"
    return float(_row(index, select, document << BLOCK_BITS, (document + 1) << BLOCK_BITS)[0])


def entry_of(index: Index, document: int) -> Entry:
    return Entry(*_row(index, f"SELECT {ENTRY_COLUMNS} FROM documents WHERE number = ?", document))


def load(index: Index, match: Match) -> tuple[Entry, Part]:
    entry = entry_of(index, match.document)
    anchor, request, body, *lists = _row(
        index,
        """SELECT anchor, request, body, commands, edited, read FROM parts JOIN texts USING (block, place)
           WHERE block = ? AND place = ?""",
        match.block,
        match.place,
    )
    commands, edited, read = (tuple(text.split("\n")[:-1]) for text in lists)
    return entry, Part(anchor, match.when, request, body, commands, edited, read, superseded=match.superseded)


def _row(index: Index, select: str, *values: int) -> tuple[Any, ...]:
    row: tuple[Any, ...] | None = index.db.execute(select, values).fetchone()
    if row is None:
        raise DamagedError(
            f"the search index {index.path} is damaged (a row is missing); run `git mem doctor`"
        )
    return row
