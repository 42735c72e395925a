"""One readable line from the part that matched."""

import math
from typing import NamedTuple

from gitmem.base.records import REPLY_BREAK, Part
from gitmem.base.text import clip
from gitmem.stores.index.conclusions import WEAK, Statement, endings, quoted, shortened, statements
from gitmem.stores.index.passages import passages
from gitmem.stores.index.prose import readable
from gitmem.stores.index.requests import asked_in
from gitmem.stores.index.spelling import NON_JOINER, normalized, word_spans
from gitmem.stores.index.terms import EDITED, READ, analyse, path_terms, terms

_MARKUP = "#>|-*:=`"
_LONGEST_PATH = 4096
_ARROW = " → "
_NARROW = 120  # a line of this width seldom holds two sentences
_SHORTEST_LEAD = 30
_READ_CHARS = 1200


class _Query(NamedTuple):
    weights: dict[str, float]  # of its terms

    def held_by(self, text: str) -> float:
        return _worth(set(terms(text)), self.weights)

    def fitted(self, text: str, width: int) -> str:
        """Return a sentence that fits: its start, or else the clauses or words that hold the query."""
        if len(text) <= width:
            return text
        whole = self.held_by(text)
        for ending in endings(text):
            if self.held_by(short := shortened(ending, width)) >= whole * (0.6 if width <= _NARROW else 0.4):
                return short
        return window(text, self.weights, width)


def answer(part: Part, passage: int, weights: dict[str, float], width: int, title: str = "") -> str:
    """Return `title: request → conclusion`, less whatever says little or does not fit.

    `weights` are the query's terms. The sentences that hold most of them get their room first.
    """
    query, title = _Query(weights), readable(title)
    matched = "".join(passages(part)[passage : passage + 1])
    terms(matched)  # one call stems every word, and those for each sentence then hit the cache
    best_first = sorted(matched.split("\n"), key=query.held_by, reverse=True)
    found = statements(_around(part.body, best_first))
    asked = list(asked_in(_around(part.request, best_first)))
    terms(" ".join([title, *asked, *(each.text for each in found)]))
    request = max(asked, key=query.held_by, default="" if title else plain(part.request))
    bearing = [query.held_by(each.text) for each in found]
    in_reply, in_request, in_title = max(bearing, default=0), query.held_by(request), query.held_by(title)
    in_lead = max(in_request, in_title)

    command = max((plain(each) for each in part.commands if each in matched), key=query.held_by, default="")
    if query.held_by(command[: width // 2]) > 1.5 * (in_reply + in_lead):
        found, bearing = [Statement(command, 1)], [in_reply := query.held_by(command)]
    if not matched.strip() and (part.edited or part.read):
        title = f"{_file(part, weights, width)}: {request or title}".rstrip(": ")
        request, in_lead = "", math.inf
    elif not (in_reply or in_lead or (part.request and found)) and query.held_by(matched):
        return window(plain(matched), weights, width)
    elif request and title.rstrip("…") in request:
        title = ""
    elif title and in_request <= max(in_title, in_reply / 2):
        request = ""

    wanted = len(f"{title}: {request}" if title and request else title or request) + len(_ARROW)
    reserved = width * 2 // 3 if in_lead > in_reply else width // 3 if width > _NARROW else 0
    room = width - min(wanted, reserved)
    # Only the best sentence may take more room than a whole lead leaves.
    reply = quoted(found, room, bearing, query.fitted, extras_within=width - wanted)
    if width <= _NARROW and in_lead > in_reply and len(reply) > width - wanted:
        reply = ""
    left = width - len(reply) - len(_ARROW) * bool(reply)
    lead = _lead(title, request, left, query) if left >= min(wanted - len(_ARROW), _SHORTEST_LEAD) else ""
    return _ARROW.join(filter(None, (lead, reply)))


def overview(part: Part, title: str, weights: dict[str, float], width: int) -> tuple[str, float]:
    """Return `title → conclusion`, and how much that conclusion says.

    The terms of a chat's subject are many, so they only tip the choice: the sentence that holds most of them
    is usually a detail.
    """
    lead = shortened(readable(title) or next(asked_in(part.request[:_READ_CHARS]), ""), width * 2 // 5)
    found = statements(_around(part.body, []))
    if not found:
        return answer(part, 0, weights, width, title), WEAK / 2
    terms(" ".join(each.text for each in found))
    held = [_Query(weights).held_by(each.text) for each in found]
    most = max(held) or 1
    factors = [0.6 * (1 + share / most) for share in held]
    tipped = [each._replace(weight=each.weight * factor) for each, factor in zip(found, factors, strict=True)]
    reply = quoted(tipped, width - len(lead) - len(_ARROW))
    text = reply if lead.rstrip("…") in reply else lead + _ARROW + reply
    return text, max(each.weight for each in tipped)


def _lead(title: str, request: str, width: int, query: _Query) -> str:
    if not request:
        return shortened(title, width)
    share = max(width - len(request) - 2, width // 2 if width > _NARROW else 0)
    if not title or share < min(len(title), _SHORTEST_LEAD):
        return query.fitted(request, width)
    title = shortened(title, share)
    return f"{title}: {query.fitted(request, width - len(title) - 2)}"


def _around(text: str, matched: list[str]) -> str:
    """Return as much of a long text as a hook has time to read: the match, and the last reply's start."""
    if len(text) <= 2 * _READ_CHARS:
        return text
    last = max(text.rfind(REPLY_BREAK), 0)
    places = (text.find(line) for line in matched if len(line) > 20)
    at = next((place for place in places if place >= 0), last)
    start = max(text.rfind(mark, 0, max(at - 100, 0)) + 1 for mark in ("\n", ". "))
    if last <= at < last + _READ_CHARS:
        return text[last : last + 2 * _READ_CHARS]
    pieces = [(start, at + _READ_CHARS), (last, last + _READ_CHARS)]
    # A piece that starts inside a block of code needs the fence that opened it.
    return REPLY_BREAK.join("```" * (text.count("```", 0, a) % 2) + text[a:b] + "…" for a, b in pieces)


def plain(text: str) -> str:
    """Return the text as one line with no Markdown markup and no control characters."""
    pieces = text.replace("**", "").replace("`", "").replace(NON_JOINER, " ").split()
    line = " ".join(piece for piece in pieces if piece.strip(_MARKUP) or piece in ("=", "==", "->", "--"))
    return line if line.isprintable() else "".join(filter(str.isprintable, line))


def window(text: str, weights: dict[str, float], width: int) -> str:
    """Return the `width` characters of the text that hold the most of the query."""
    if len(text) <= width:
        return text
    found = {start: normalized(text[start:end]) for start, end in word_spans(text)}
    hits = []
    for (at, word), group in zip(found.items(), analyse(list(found.values())), strict=True):
        # An unspaced script makes one word of a whole clause, so look inside it.
        hits += [(at + max(word.find(term), 0), term) for term in group if term in weights]
    hits.sort()

    def worth(start: int) -> float:
        return _worth({term for at, term in hits if start <= at < start + width * 3 // 4}, weights)

    first = max((at for at, _ in hits[:100]), key=worth, default=0)
    if worth(0) >= worth(first):
        return clip(text, width)
    earliest = max(min(first - width // 6, len(text) - width + 1), 0)
    stop = max(text.rfind(end, max(earliest - 2, 0), first) for end in (". ", "? ", "! "))
    start = stop + 2 if stop >= 0 else text.find(" ", earliest, first) + 1 or first
    return clip("…" + text[start:], width)


def _worth(held: set[str], weights: dict[str, float]) -> float:
    if held.isdisjoint(weights):
        return 0
    return sum(weight for term, weight in weights.items() if term in held)


def _file(part: Part, weights: dict[str, float], width: int) -> str:
    files = [(EDITED, path) for path in part.edited] + [(READ, path) for path in part.read]
    scores = [_worth({*path_terms(path, mark), *terms(path)}, weights) for mark, path in files]
    mark, path = files[scores.index(max(scores))]
    path = path[-_LONGEST_PATH:]
    while len(path) > width // 2 and "/" in path[2:]:
        path = "…/" + path[2:].partition("/")[2]
    return f"{'edited' if mark == EDITED else 'read'} {plain(path)}"
