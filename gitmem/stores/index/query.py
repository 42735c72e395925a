"""Read a query or a prompt as weighted terms."""

import json
import math
from collections.abc import Container, Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from gitmem.stores.index.database import storable
from gitmem.stores.index.dates import named_dates
from gitmem.stores.index.index import Index
from gitmem.stores.index.spelling import words
from gitmem.stores.index.terms import DATE, EDITED, READ, STOP, analyse, path_terms, plain_stems
from gitmem.stores.index.vocabulary import IRREGULAR, STOP_WORDS

QUERY_CHARS = 2_000
QUERY_TERMS = 64
_MOST_TYPOS = 2
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class Term(NamedTuple):
    blocks: int  # how many blocks hold it
    uses: int  # how often it occurs in all


class Query(NamedTuple):
    terms: dict[str, Term]  # in the order written, with those that the index lacks
    pairs: list[tuple[str, str]]  # neighbouring terms
    blocks: int  # the size of the index
    passages: int

    def weights(self) -> dict[str, float]:
        """Return what a match in a passage is worth, for each term that the index holds."""
        held = {name: term.uses for name, term in self.terms.items() if term.uses}
        return {name: idf(uses, self.passages) * emphasis(name) for name, uses in held.items()}


def idf(count: float, total: float) -> float:
    return math.log((total + 1) / (min(count, total) + 0.5))


def emphasis(term: str) -> float:
    return {EDITED: 2.0, DATE: 2.0}.get(term[0], 1.0)


def both_ends(text: str, chars: int) -> str:
    """Shorten a text by its middle. What a person typed is before or after what they pasted."""
    return text if len(text) <= chars else f"{text[: chars // 2]} {text[-chars // 2 :]}"


def parse(
    index: Index,
    text: str,
    mend_typos: bool = False,
    ignore: Container[str] = (),
    others: Sequence[Index] = (),
) -> Query:
    """Return the text's terms, each counted in the index and the `others` together."""
    indexes = [index, *others]
    text = both_ends(text, QUERY_CHARS)
    dates, spent = named_dates(text, datetime.now())
    written = words(text)
    groups = analyse(written)
    kept = (group for word, group in zip(written, groups, strict=True) if word.lower() not in spent)
    said = [term for group in kept for term in group]
    content = [term for term in said if term[0] != STOP]
    if not content and not dates and not ignore:
        content = said
    names = [term for term in dict.fromkeys(content) if term not in ignore][:QUERY_TERMS]
    names += named_paths(text)[:QUERY_TERMS] + dates[:QUERY_TERMS]
    found = _look_up(indexes, names)
    if mend_typos:
        unknown = {
            word.lower(): group[0]
            for word, group in zip(written, groups, strict=True)
            if len(group) == 1 and group[0] in found and not found[group[0]].uses
            if 4 < len(word) < 20 and word.isascii() and word.isalpha()
        }
        for word, typo in list(unknown.items())[:_MOST_TYPOS]:
            if meant := _nearest(indexes, word):
                found |= _look_up(indexes, [meant])
                content = [meant if term == typo else term for term in content]
    pairs = [(a, b) for a, b in dict.fromkeys(pairwise(content)) if a != b and (a in found or b in found)]
    sizes = [each.db.execute("SELECT count(*), total(passages) FROM blocks").fetchone() for each in indexes]
    blocks, passages = map(sum, zip(*sizes, strict=True))
    return Query(found, pairs, blocks, int(passages))


def named_paths(text: str) -> list[str]:
    """Return the path terms of every word in the text that may name a file."""
    found = []
    pieces = text.split()
    for piece in pieces:
        name = piece.strip("\"'`()[]<>{},;:?!*@").rstrip(".").partition(":")[0].removesuffix("'s")
        if "." in name or "/" in name or name.endswith("file") or len(pieces) == 1:
            found += path_terms(name, EDITED) + path_terms(name, READ)
    return list(dict.fromkeys(found))


def _look_up(indexes: list[Index], names: list[str]) -> dict[str, Term]:
    select = "SELECT term, blocks, uses FROM json_each(?) CROSS JOIN vocabulary ON term = value"
    found = dict.fromkeys(names, Term(0, 0))
    listed = storable(json.dumps([*found], ensure_ascii=False))
    for index in indexes:
        for name, blocks, uses in index.db.execute(select, (listed,)):
            if known := found.get(name):
                found[name] = Term(known.blocks + blocks, known.uses + uses)
    return found


def _nearest(indexes: list[Index], word: str) -> str | None:
    """Return the commonest indexed term that is one typing mistake away from the word."""
    edits = set()
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        edits.update([head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]])
        edits.update(head + letter + rest for letter in _LETTERS for rest in (tail, tail[1:]))
    stems = {*plain_stems([IRREGULAR.get(edit, edit) for edit in edits - STOP_WORDS])}
    held = [(-term.uses, name) for name, term in _look_up(indexes, [*stems]).items() if term.uses]
    return min(held)[1] if held else None
