"""Cut a document into the units of search: blocks for FTS5 to shortlist, passages to score."""

import re
from collections.abc import Iterable, Iterator

from gitmem.base.records import Part
from gitmem.stores.index.dates import date_terms
from gitmem.stores.index.terms import EDITED, READ, STOP, branch_term, path_terms, terms

BLOCK_CHARS = 16_000
PASSAGE_CHARS = 500
PART_BREAK, PASSAGE_BREAK = "\f", "\n"
# It starts with the space itself, and not with a look behind it, which would be tried at every character.
_SENTENCE_END = r"\s(?:(?<=[.!?]\s)\s*|(?<!\s\s)\s*(?=[-#]+ )|(?<=\n))"


def blocks(parts: Iterable[Part]) -> Iterator[list[Part]]:
    """Yield blocks: runs of parts of bounded size. Appending a part changes only the last block."""
    block: list[Part] = []
    size = 0
    for part in parts:
        block.append(part)
        size += 100 + sum(map(len, (part.request, part.body, *part.commands, *part.edited, *part.read)))
        if size >= BLOCK_CHARS:
            yield block
            block, size = [], 0
    if block:
        yield block


def bounded_sentences(text: str) -> Iterator[str]:
    for sentence in re.split(_SENTENCE_END, text):
        start = 0
        while (limit := start + PASSAGE_CHARS) < len(sentence):
            cut = sentence.rfind(" ", start + PASSAGE_CHARS // 2, limit) + 1 or limit
            yield sentence[start:cut]
            start = cut
        if sentence[start:].strip():
            yield sentence[start:]


def passages(part: Part) -> list[str]:
    """Return a part's text as passages: runs of whole sentences, with one sentence on each line."""
    found = [""]
    for text in (part.request, part.body, *part.commands):
        for sentence in bounded_sentences(text):
            if len(found[-1]) >= PASSAGE_CHARS:
                found.append("")
            found[-1] += sentence + "\n"
    return found


def block_terms(block: Iterable[Part]) -> str:
    """Return what FTS5 stores for a block: a line of terms per passage, then one for files and branch."""
    return PART_BREAK.join(PASSAGE_BREAK.join(_lines(part)) for part in block)


def _lines(part: Part) -> Iterator[str]:
    dates = date_terms(part.when)
    for passage in passages(part):
        found = terms(passage)
        # Stop words go last, so that the words around them count as neighbours.
        stops = [term for term in dict.fromkeys(found) if term[0] == STOP]
        yield " ".join(["", *[term for term in found if term[0] != STOP], *stops, *dates, ""])
    files = terms(" ".join((*part.edited, *part.read)))
    for mark, paths in ((EDITED, part.edited), (READ, part.read)):
        files += [term for path in paths for term in path_terms(path, mark)]
    yield " ".join(["", *dict.fromkeys(files), branch_term(part.branch), ""])
