"""The passages' vectors: a cache beside the index, keyed by content, so that it outlives a rebuilt index."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from gitmem.base.cache import Cache
from gitmem.base.records import Part
from gitmem.stores.index.excerpts import plain
from gitmem.stores.index.index import Index
from gitmem.stores.index.passages import passages


class Passage(NamedTuple):
    place: int  # of its part, in the block
    number: int  # within the part
    text: str


def passages_of(index: Index, checksum: int) -> list[Passage]:
    """Return the passages of a block's prose. Commands and paths are left to keyword search."""
    select = """SELECT place, request, body FROM texts
                WHERE block = (SELECT id FROM blocks WHERE checksum = ?)"""
    return [
        Passage(place, number, text)
        for place, request, body in index.db.execute(select, (checksum,))
        for number, text in enumerate(map(plain, passages(Part("", 0, request, body))))
        if text
    ]


class Vectors(Cache):
    VERSION = 1
    # A block is named by its checksum. AUTOINCREMENT lets a reader load only the rows that are new.
    SCHEMA = """
        CREATE TABLE blocks (checksum INTEGER PRIMARY KEY);
        CREATE TABLE passages (
            id INTEGER PRIMARY KEY AUTOINCREMENT, block INTEGER, place INTEGER, number INTEGER,
            digest INTEGER, vector BLOB);
        CREATE INDEX passages_by_block ON passages (block);
        CREATE INDEX passages_by_digest ON passages (digest)
    """

    def identity(self) -> str:
        """Return a random id that tells this cache from a rebuilt one, whose row ids start again."""
        if not (made := self.get("made")):
            self.set("made", made := os.urandom(8).hex())
        return made

    def _embedded(self) -> set[int]:
        return {row[0] for row in self.db.execute("SELECT checksum FROM blocks")}

    def lacking(self, index: Index) -> list[int]:
        """Return the checksums of the index's blocks that have no vectors yet, newest first."""
        embedded = self._embedded()
        return [checksum for checksum in index.block_checksums() if checksum not in embedded]

    def known(self, digest: int) -> bytes | None:
        row = self.db.execute("SELECT vector FROM passages WHERE digest = ? LIMIT 1", (digest,)).fetchone()
        return row[0] if row else None

    def of_block(self, checksum: int) -> list[bytes]:
        return [row[0] for row in self.db.execute("SELECT vector FROM passages WHERE block = ?", (checksum,))]

    def add(self, checksum: int, rows: Iterable[tuple[int, int, int, bytes]]) -> None:
        with self.writing():
            if self.db.execute("INSERT OR IGNORE INTO blocks VALUES (?)", (checksum,)).rowcount:
                insert = "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)"
                self.db.executemany(insert, ((checksum, *row) for row in rows))

    def drop_unused(self, index: Index) -> None:
        """Erase the vectors whose text has left the index, because a vector reveals some of its text."""
        if unused := [(checksum,) for checksum in self._embedded().difference(index.block_checksums())]:
            with self.writing():
                self.db.executemany("DELETE FROM blocks WHERE checksum = ?", unused)
                self.db.executemany("DELETE FROM passages WHERE block = ?", unused)
            self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
