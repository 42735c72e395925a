"""Counting how often each term is used. FTS5 can do that too, but only by reading every use."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterable


class Changes:
    """The blocks that one transaction adds or drops, and what that does to the count of each term."""

    def __init__(self) -> None:
        self.blocks: set[int] = set()
        self._holders: Counter[str] = Counter()
        self._uses: Counter[str] = Counter()

    def add(self, block: int, terms: str) -> None:
        self.blocks.add(block)
        self._uses.update(used := terms.split())
        self._holders.update(set(used))

    def drop(self, block: int, terms: str) -> None:
        self.blocks.add(block)
        self._uses.subtract(used := Counter(terms.split()))
        self._holders.subtract(used.keys())

    def count_into(self, db: sqlite3.Connection) -> None:
        counted = ((term, self._holders[term], uses) for term, uses in self._uses.items())
        rows = sorted(row for row in counted if row[1] or row[2])
        db.executemany(
            """INSERT INTO vocabulary VALUES (?, ?, ?) ON CONFLICT (term)
               DO UPDATE SET blocks = blocks + excluded.blocks, uses = uses + excluded.uses""",
            rows,
        )
        rarer = ((term,) for term, holders, _ in rows if holders < 0)
        db.executemany("DELETE FROM vocabulary WHERE term = ? AND blocks <= 0", rarer)


def bank_size(db: sqlite3.Connection) -> int:
    """Return the number of blocks in the index."""
    return int(db.execute("SELECT count(*) FROM blocks").fetchone()[0])


def rarities(db: sqlite3.Connection, terms: Iterable[str], size: int) -> dict[str, float]:
    """Return each term's rarity: 1 if at most one of `size` blocks holds it, and nearly 0 if all do."""
    select = "SELECT value, coalesce(blocks, 1) FROM json_each(?) LEFT JOIN vocabulary ON term = value"
    scale = math.log(max(size, 1) + 1)
    listed = json.dumps(list(terms), ensure_ascii=False)
    return {term: 1 - math.log(blocks) / scale for term, blocks in db.execute(select, (listed,))}
