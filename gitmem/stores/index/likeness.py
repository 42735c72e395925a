"""Finding the documents whose subject is most like that of a chat."""

import json
import math
from collections import Counter
from typing import NamedTuple

from gitmem.stores.index.counting import bank_size
from gitmem.stores.index.database import BLOCK_BITS, storable
from gitmem.stores.index.index import Index
from gitmem.stores.index.matching import HIDDEN_DOCUMENTS, Hidden
from gitmem.stores.index.query import both_ends, named_paths
from gitmem.stores.index.subjects import file_counts, key_terms, stored_counts, stress, word_counts
from gitmem.stores.index.terms import terms

PROMPT_CHARS = 4000
CHAT_TERMS = 150
RANKED_BLOCKS = 60


class Subject(NamedTuple):
    """What a chat is about, with the prompt that it has just been given."""

    weights: dict[str, float]
    rarity: dict[str, float]


class Likeness(NamedTuple):
    """How much a document has in common with a chat, judged by the best of its blocks."""

    cosine: float
    shared: int  # how many key terms
    block: int
    entry_id: str
    kind: str
    when: float
    branch: str


def latest_block(index: Index, chat: str) -> int | None:
    select = f"""SELECT max(block) FROM documents JOIN subjects
        ON block >= number << {BLOCK_BITS} AND block < (number + 1) << {BLOCK_BITS} WHERE key = ?"""
    block: int | None = index.db.execute(select, (storable(chat),)).fetchone()[0]
    return block


def said_so_far(index: Index, chat: str) -> dict[str, int]:
    """Return the key terms of a chat's latest block, with their counts. A new chat has none."""
    block = latest_block(index, chat)
    return {} if block is None else stored_counts(index.db, block)


def subject_of(index: Index, so_far: dict[str, int], prompt: str) -> Subject:
    prompt = both_ends(prompt, PROMPT_CHARS)
    counts = Counter(so_far) + word_counts([terms(prompt)]) + file_counts(named_paths(prompt))
    rarity = key_terms(index.db, counts, bank_size(index.db), CHAT_TERMS)
    return Subject({term: stress(counts[term]) * rarity[term] for term in rarity}, rarity)


def most_alike(index: Index, subject: Subject, worktree: str, hidden: Hidden) -> list[Likeness]:
    """Return the visible documents that share most with a subject, best first."""
    if not subject.weights:
        return []
    length = math.hypot(*subject.weights.values())
    factors = {term: weight * subject.rarity[term] / length for term, weight in subject.weights.items()}
    # Thousands of blocks may share some term, so only the closest have their documents looked up.
    select = f"""SELECT cosine, shared, block, id, kind, time, branch
        FROM (SELECT product / length AS cosine, shared, block
            FROM (SELECT block, total(weight * value) AS product, count(*) AS shared
                  FROM json_each(?) CROSS JOIN key_terms ON term = key GROUP BY block)
            CROSS JOIN subjects INDEXED BY subjects_lengths USING (block)
            WHERE block >> {BLOCK_BITS} NOT IN ({HIDDEN_DOCUMENTS})
            ORDER BY cosine DESC, block DESC LIMIT {2 * RANKED_BLOCKS})
        CROSS JOIN documents ON number = block >> {BLOCK_BITS} ORDER BY cosine DESC, time DESC LIMIT ?"""
    bound = (json.dumps(factors, ensure_ascii=False), storable(worktree), storable(hidden.key), hidden.kind)
    best: dict[str, Likeness] = {}
    for likeness in map(Likeness._make, index.db.execute(select, (*bound, RANKED_BLOCKS))):
        best.setdefault(likeness.entry_id, likeness)
    return list(best.values())


def newest_time(index: Index, chat: str) -> float:
    """Return when the latest session other than this chat's was last active."""
    select = "SELECT time FROM documents WHERE kind != 'note' AND key != ? ORDER BY time DESC LIMIT 1"
    return float((index.db.execute(select, (storable(chat),)).fetchone() or (0,))[0])
