"""One readable line from the part that matched."""

from itertools import pairwise

from gitmem.base.records import Part
from gitmem.base.text import clip
from gitmem.stores.index.passages import bounded_sentences, passages
from gitmem.stores.index.spelling import NON_JOINER, normalized, word_spans
from gitmem.stores.index.terms import EDITED, READ, analyse, path_terms, terms

_MARKUP = "#>|-*:=`"
_LONGEST_PATH = 4096


def summary(part: Part, passage: int, weights: dict[str, float], width: int) -> str:
    """Return the words around the match, or the file that matched and what was asked."""
    texts = passages(part)
    if passage < len(texts):
        asked = passages(part._replace(body="", commands=()))[passage:]
        cut = len(asked[0]) if asked else 0  # where the request ends in this passage
        halves = (plain(texts[passage][:cut]), plain(texts[passage][cut:]))
        return window(" → ".join(filter(None, halves)), weights, width)
    return clip(f"{_file(part, weights, width)}: {plain(part.request or part.body)}".rstrip(": "), width)


def answer(part: Part, passage: int, weights: dict[str, float], width: int) -> str:
    """Return a short lead from the request, then the reply from its best sentence on."""
    request = plain(part.request)
    if passage >= len(passages(part)):
        request = f"{_file(part, weights, width)}: {request}".rstrip(": ")
    terms(part.body)  # stems every word in one call; the calls for each sentence then hit the cache
    reply = [text for sentence in bounded_sentences(part.body) if (text := plain(sentence))]
    scores = [_worth(set(terms(sentence)), weights) for sentence in reply]
    commands = plain("; ".join(part.commands))
    if _worth(set(terms(commands)), weights) > max(scores, default=0) + _worth(set(terms(request)), weights):
        reply, scores = [commands], [1]
    if not reply:
        return window(request, weights, width)
    # If the reply does not match, the request gets most of the room.
    share = max(width // 3, width - len(" ".join(reply)) - 3) if max(scores) else width * 2 // 3
    lead = window(request, weights, share) + " → " if request else ""
    room = width - len(lead)
    # A sentence that matches also earns half the score of the one after it.
    totals = [score + following / 2 if score else 0 for score, following in pairwise([*scores, 0])]
    start = totals.index(max(totals))
    while start and len(" ".join(reply[start - 1 :])) <= room:
        start -= 1
    text = " ".join(reply[start:]) if len(reply[start]) <= room else window(reply[start], weights, room)
    return clip(lead + text, width)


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
    return sum(weight for term, weight in weights.items() if term in held)


def _file(part: Part, weights: dict[str, float], width: int) -> str:
    files = [(EDITED, path) for path in part.edited] + [(READ, path) for path in part.read]
    scores = [_worth({*path_terms(path, mark), *terms(path)}, weights) for mark, path in files]
    mark, path = files[scores.index(max(scores))]
    path = path[-_LONGEST_PATH:]
    while len(path) > width // 2 and "/" in path[2:]:
        path = "…/" + path[2:].partition("/")[2]
    return f"{'edited' if mark == EDITED else 'read'} {plain(path)}"
