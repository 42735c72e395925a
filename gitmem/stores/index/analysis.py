"""The slow part of indexing a block: finding its terms and stances. Any process can do that."""

import zlib
from typing import NamedTuple

from gitmem.base.records import Document, Part
from gitmem.stores.index.passages import block_terms, blocks
from gitmem.stores.index.stances import stored_stances


class Analysis(NamedTuple):
    terms: str
    stances: list[list[tuple[str, int, str, str, str]]]  # of each part

    @classmethod
    def of(cls, parts: list[Part]) -> "Analysis":
        return cls(block_terms(parts), [list(stored_stances(part)) for part in parts])


Analyses = dict[int, Analysis]  # by the checksum of the block


def analyse(document: Document) -> Analyses:
    return {block_checksum(parts): Analysis.of(parts) for parts in blocks(document.parts)}


def block_checksum(parts: list[Part]) -> int:
    # Stored vectors are keyed by this value. The long fields stay out of the tuples, whose repr is slow.
    text = "\0".join(
        f"{p.request}\0{p.body}\0{p.anchor, p.when}{p.commands, p.edited, p.read, p.branch, p.superseded}"
        for p in parts
    )
    data = text.encode(errors="replace")
    return zlib.crc32(data) << 31 ^ zlib.adler32(data)
