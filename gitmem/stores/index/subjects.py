"""A block's subject: the terms that it uses most and that other blocks use least, called its key terms.

A key term is a word, the name of an edited file, or a pair of neighbouring words with a space between.
"""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from gitmem.base.errors import DamagedError
from gitmem.stores.index.counting import bank_size, rarities
from gitmem.stores.index.database import BLOCK_BITS
from gitmem.stores.index.passages import PART_BREAK, PASSAGE_BREAK
from gitmem.stores.index.terms import EDITED, routine_terms, terms

KEY_TERMS = 200
# Added to a subject's length, so that two chats of a few words each are not alike by chance.
LEAST_LENGTH = 6.0
# Key terms are chosen again once the bank is this many times larger, and knows better which words are rare.
OUTGROWN = 2
FOLLOW_UP_CHARS = 60


def word_counts(passages: Iterable[list[str]]) -> Counter[str]:
    """Count the words and pairs that can say what a text is about: not routine words, and not numbers."""
    routine = routine_terms()
    found: list[str] = []
    for passage in passages:
        words = ["" if t in routine else t for t in passage if t[0].isalnum() and not t.isdigit()]
        found += filter(None, words)
        found += [f"{a} {b}" for a, b in pairwise(words) if a and b and a != b]
    return Counter(found)


def file_counts(file_terms: Iterable[str]) -> Counter[str]:
    """Count each edited file twice, by its name and with its folder, and each other word once."""
    routine = routine_terms()
    return Counter(
        term
        for term in file_terms
        if (term[0] == EDITED and term.count("/") < 2) or (term[0].isalpha() and term not in routine)
    )


def key_terms(db: sqlite3.Connection, counts: Mapping[str, int], size: int, limit: int) -> dict[str, float]:
    """Return the rarity of the `limit` terms that weigh most. A pair has the mean rarity of its words."""
    rarity = rarities(db, set(" ".join(counts).split()), size)
    for term in counts.keys() - rarity.keys():
        first, second = term.split()
        rarity[term] = (rarity[first] + rarity[second]) / 2
    heaviest = sorted(counts, key=lambda term: stress(counts[term]) * rarity[term], reverse=True)[:limit]
    return {term: rarity[term] for term in heaviest}


@lru_cache(1024)
def stress(count: int) -> float:
    """Return what `count` uses of a term are worth. A term's weight is this times its rarity."""
    return 1 + math.log(count)


def stored_counts(db: sqlite3.Connection, block: int) -> dict[str, int]:
    """Return how often a block uses each of its key terms."""
    row = db.execute("SELECT counts FROM subjects WHERE block = ?", (block,)).fetchone()
    try:
        return dict(json.loads(row[0])) if row else {}
    except ValueError as error:
        raise DamagedError(f"the search index is damaged ({error}); run `git mem doctor --fix`") from error


class Chosen(NamedTuple):
    """The key terms that were chosen for a block."""

    block: int
    checksum: int  # of the block then
    bank_size: int
    length: float
    counts: dict[str, int]


def update_subjects(db: sqlite3.Connection, changed: Collection[int]) -> None:
    """Give the changed blocks their subjects, and renew as many subjects that the bank has outgrown."""
    if changed:
        store_subjects(db, choose_subjects(db, {*changed, *outgrown(db, len(changed))}))


def put_off_subjects(db: sqlite3.Connection, changed: Collection[int]) -> None:
    """List the new blocks as outgrown, for an import that ends by renewing those. Update the others now."""
    insert = "INSERT OR IGNORE INTO subjects SELECT id, 0, 1, '{}' FROM blocks WHERE id = ?"
    others = [block for block in changed if not db.execute(insert, (block,)).rowcount]
    store_subjects(db, choose_subjects(db, others))


def outgrown(db: sqlite3.Connection, limit: int = -1) -> list[int]:
    select = "SELECT block FROM subjects WHERE bank_size <= ? ORDER BY bank_size LIMIT ?"
    return [block for (block,) in db.execute(select, (bank_size(db) // OUTGROWN, limit))]


def stored_checksum(db: sqlite3.Connection, block: int) -> int:
    """Return a block's checksum, or 0 if the block is gone."""
    return int((db.execute("SELECT checksum FROM blocks WHERE id = ?", (block,)).fetchone() or (0,))[0])


def choose_subjects(db: sqlite3.Connection, blocks: Collection[int]) -> list[Chosen]:
    size, chosen = bank_size(db) if blocks else 0, []
    for block in sorted(blocks):
        counts = _block_counts(db, block)
        rarity = key_terms(db, counts, size, KEY_TERMS)
        length = math.hypot(LEAST_LENGTH, *(stress(counts[term]) * rarity[term] for term in rarity))
        kept = {term: counts[term] for term in rarity}
        chosen.append(Chosen(block, stored_checksum(db, block), size, length, kept))
    return chosen


def store_subjects(db: sqlite3.Connection, chosen: Iterable[Chosen]) -> None:
    """Store the subjects of the blocks that have not changed since they were chosen."""
    gone, fresh = list[tuple[str, int]](), list[tuple[str, int, float]]()
    for block, checksum, size, length, new in chosen:
        if stored_checksum(db, block) != checksum:
            continue
        old = stored_counts(db, block)
        gone += [(term, block) for term in old.keys() - new.keys()]
        fresh += [(term, block, stress(count)) for term, count in new.items() - old.items()]
        if new:
            listed = json.dumps(new, ensure_ascii=False, separators=(",", ":"))
            db.execute("REPLACE INTO subjects VALUES (?, ?, ?, ?)", (block, size, length, listed))
        else:
            db.execute("DELETE FROM subjects WHERE block = ?", (block,))
    db.executemany("DELETE FROM key_terms WHERE term = ? AND block = ?", gone)
    db.executemany("REPLACE INTO key_terms VALUES (?, ?, ?)", sorted(fresh))  # in order, fewer pages change


def is_short_follow_up(block: int, place: int, request: str) -> bool:
    """Tell whether a request is short, and not its chat's first.

    Such a request says nothing by itself. If a word of it matters, the reply repeats that word. This sets
    small talk aside in any language.
    """
    return len(request) <= FOLLOW_UP_CHARS and bool(place or block % (1 << BLOCK_BITS))


def _block_counts(db: sqlite3.Connection, block: int) -> Counter[str]:
    counts: Counter[str] = Counter()
    select = """SELECT place, request FROM parts JOIN texts USING (block, place)
                WHERE block = ? AND NOT superseded"""
    for (text,) in db.execute("SELECT terms FROM search WHERE rowid = ?", (block,)).fetchall():
        parts = text.split(PART_BREAK)
        for place, request in db.execute(select, (block,)):
            *passages, files = map(str.split, parts[place].split(PASSAGE_BREAK))
            counts.update(word_counts(passages))
            counts.update(file_counts(files))
            if is_short_follow_up(block, place, request):
                counts.subtract(word_counts([terms(request)]))
    return +counts
