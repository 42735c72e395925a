"""Find the later part that reverses an earlier one. docs/ranking.md gives the rules.

The table `stances` holds what each part turns down, changes or restores. What a part adopts is read only
when it is about to be shown, and a later stance names something that it mentions.
"""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from gitmem.base.records import Entry, Hit
from gitmem.base.text import clip
from gitmem.stores.index.counting import bank_size, rarities
from gitmem.stores.index.cues import Kind
from gitmem.stores.index.database import BLOCK_BITS, storable
from gitmem.stores.index.index import ENTRY_COLUMNS, Index
from gitmem.stores.index.matching import HIDDEN_DOCUMENTS
from gitmem.stores.index.stances import (
    AGAINST,
    FOR,
    READ_CHARS,
    Stance,
    sentences,
    stances,
    telling_terms,
)
from gitmem.stores.index.terms import terms

SHORT_PART = 600  # characters. A longer part decides many things, and only those that are shown count
MOST_CANDIDATES = 200
LONGEST_CHAIN = 4
LEAD = 200  # characters of a request or a reply that say what the turn is about
QUOTED = 240
_PIECE, _QUOTED_PARTS = 20, 4
_CHOOSING = r"(?i)\b(?:use|choose|choice|pick|decide|decision|which|best)\b"
_DOUBT = r"(?i)\b(?:no|not|too|but)\b|n't"
ENOUGH_POINTS = 3
# These may reverse a part that itself takes no stance on the thing.
_NEED_NO_STANCE = (Kind.RETRACTS, Kind.CHANGES, Kind.REJECTS)
_POINTS = {Kind.REJECTS: 2, Kind.REMOVES: 1, Kind.PASSES_OVER: 0}


class _Said(NamedTuple):
    """A part, and its place in time."""

    when: float
    block: int
    place: int
    anchor: str
    request: str
    body: str

    @property
    def text(self) -> str:
        return f"{self.request[:READ_CHARS]}\n{self.body[:READ_CHARS]}"


_SAID = "parts.time, block, place, anchor, request, body"


def with_reversals(index: Index, hits: list[Hit], worktree: str, hidden_kind: str = "") -> list[Hit]:
    """Return the hits, with the reversed ones marked, and then the parts that reverse them."""
    found = {hit.id: hit for hit in hits}
    for hit in hits:
        chain = later_words(index, hit, worktree, hidden_kind)
        for earlier, later in pairwise([hit, *chain]):
            found[earlier.id] = found[earlier.id]._replace(reversed_by=later.id)
            found[later.id] = found.get(later.id, later)._replace(summary=later.summary)
    return list(found.values())


def later_words(index: Index, hit: Hit, worktree: str, hidden_kind: str = "") -> list[Hit]:
    """Return what reverses the hit, then what reverses that, and so on. For most hits, nothing.

    Each one's summary starts at the sentence that reverses. A hit with no anchor stands for its document.
    """
    chain: list[Hit] = []
    lost: frozenset[str] = frozenset()
    while len(chain) < LONGEST_CHAIN and (found := _reversal(index, hit, worktree, hidden_kind)):
        later, stance = found
        if (
            chain
            and any(it.kind in FOR and it.thing == lost for it in stances(later.text))
            and _keeps(later, lost)
        ):
            return []  # the first decision holds again
        if not chain and stance.kind in AGAINST:
            lost = stance.thing
        select = f"SELECT {ENTRY_COLUMNS} FROM documents WHERE number = ?"
        entry = Entry(*index.db.execute(select, (later.block >> BLOCK_BITS,)).fetchone())
        chain.append(hit := Hit(entry, later.anchor, later.when, _quotation(later, stance), False, hit.score))
    return chain


def _reversal(index: Index, hit: Hit, worktree: str, hidden_kind: str) -> tuple[_Said, Stance] | None:
    for earlier in _quoted_parts(index, hit):
        shown = set(terms(f"{hit.summary} {earlier.text if len(earlier.text) <= SHORT_PART else ''}"))
        candidates = _candidates(index, shown, earlier, worktree, hidden_kind)
        own = stances(earlier.text) if candidates else []
        for serial, kind, thing in candidates:
            # The texts are long, so only those of the few that get this far are read.
            if kind in _NEED_NO_STANCE or any(it.thing & thing for it in own):
                for later, stance in _stance_in_full(index, serial):
                    if _reverses(index, earlier, own, later, stance):
                        return later, stance
    return None


def _quoted_parts(index: Index, hit: Hit) -> list[_Said]:
    """Return the hit's part. For a whole document, return the few of which its summary has a piece."""
    select = f"""SELECT {_SAID} FROM documents JOIN parts
        ON block >= number << {BLOCK_BITS} AND block < (number + 1) << {BLOCK_BITS}
        JOIN texts USING (block, place)
        WHERE id = ? AND worktree = ? AND ? IN ('', anchor) AND NOT superseded ORDER BY block, place"""
    bound = [storable(text) for text in (hit.entry.id, hit.entry.worktree, hit.anchor)]
    parts = [_Said(*row) for row in index.db.execute(select, bound)]
    if len(parts) < 2:
        return parts
    pieces = [hit.summary[at : at + _PIECE] for at in range(0, len(hit.summary) - _PIECE, _PIECE // 2)]

    def quoted(part: _Said) -> int:
        return sum(map(part.text.__contains__, pieces)) + (
            0 < len(part.request) < 2 * _PIECE and part.request in hit.summary
        )

    return [part for part in sorted(parts, key=quoted, reverse=True)[:_QUOTED_PARTS] if quoted(part)]


def _candidates(
    index: Index, shown: set[str], earlier: _Said, worktree: str, hidden_kind: str
) -> list[tuple[int, Kind, frozenset[str]]]:
    """Return the serial number, kind and thing of the visible later stances on what is shown, newest first.

    A stance for a thing matters only if the earlier part had one on it too.
    """
    select = f"""SELECT serial, kind, thing FROM stances INDEXED BY stances_by_term
        WHERE (time, block, place) > (?1, ?2, ?3) AND term IN (SELECT value FROM json_each(?4))
        AND (term != '' OR block = ?2 AND place = ?3 + 1)
        AND (kind > {max(FOR):d} OR thing IN (SELECT thing FROM stances WHERE block = ?2 AND place = ?3))
        AND block >> {BLOCK_BITS} NOT IN ({HIDDEN_DOCUMENTS})
        ORDER BY time DESC, block DESC, place DESC LIMIT {MOST_CANDIDATES}"""
    wanted = json.dumps(["", *shown])  # a retraction has no term
    bound = (earlier.when, earlier.block, earlier.place, wanted, storable(worktree), "", hidden_kind)
    rows = index.db.execute(select, bound).fetchall()
    held = set(terms(earlier.text)) if rows else set()
    found = ((serial, Kind(kind), frozenset(thing.split())) for serial, kind, thing in rows)
    return [(serial, kind, thing) for serial, kind, thing in found if thing <= held]


def _stance_in_full(index: Index, serial: int) -> Iterator[tuple[_Said, Stance]]:
    """Yield a stance with its part, unless a writer has dropped it meanwhile."""
    select = f"""SELECT kind, thing, scope, sentence, {_SAID} FROM stances
        JOIN parts USING (block, place) JOIN texts USING (block, place) WHERE serial = ?"""
    for kind, thing, scope, sentence, *said in index.db.execute(select, (serial,)).fetchall():
        yield _Said(*said), Stance(Kind(kind), frozenset(thing.split()), scope, sentence)


def _reverses(index: Index, earlier: _Said, own: list[Stance], later: _Said, stance: Stance) -> bool:
    """Tell whether a later stance reverses the part `earlier`, whose stances are `own`."""
    if stance.kind == Kind.RETRACTS:
        return True
    if stance.kind == Kind.CHANGES:
        return _had_another_value(index, earlier, later, stance)
    thing, asked = stance.thing, earlier.request[:LEAD]
    own = [it for it in own if it.thing & thing and thing <= set(terms(f"{asked} {it.sentence}"))]
    turned_down = [it for it in own if it.kind in AGAINST and (it.thing <= thing or thing <= it.thing)]
    if stance.kind in FOR:
        if stance.scope not in ("", *terms(earlier.text)) or not (
            _leads(later, stance) and _keeps(later, thing)
        ):
            return False
        return any(
            it.thing == thing
            and (it.kind == Kind.REJECTS or (stance.kind == Kind.RESTORES and _is_name(it, stance)))
            for it in turned_down
        )
    if stance.kind == Kind.REJECTS and not own:
        own = _named_in_a_choice(earlier, thing)
    if turned_down or not any(_points(index, earlier, it, later, stance) >= ENOUGH_POINTS for it in own):
        return False
    return not _keeps(later, thing)


def _named_in_a_choice(earlier: _Said, thing: frozenset[str]) -> list[Stance]:
    """Take a brief turn about a choice to adopt the product that its reply names first."""
    if len(earlier.text) > SHORT_PART or not re.search(_CHOOSING, earlier.text):
        return []
    sentence = "".join(sentences(earlier.body)[:1])
    names = map(telling_terms, re.findall(r"\b[A-Z][\w.]*", sentence))
    is_first = next(filter(None, names), None) == thing
    return [Stance(Kind.USES, thing, "", sentence)] if is_first and not re.search(_DOUBT, sentence) else []


def _points(index: Index, earlier: _Said, adoption: Stance, later: _Said, stance: Stance) -> int:
    """Count the signs that a later stance reverses an adoption."""
    decision = f"{earlier.request[:LEAD]} {adoption.sentence}"
    is_name = _is_name(adoption, stance, is_brief=max(len(earlier.text), len(later.text)) <= SHORT_PART)
    same_thing = adoption.thing == stance.thing or is_name or len(adoption.thing & stance.thing) > 1
    if adoption.kind not in FOR or not same_thing or stance.scope not in ("", *terms(decision)):
        return 0
    shared, is_chosen = _shared_words(index, decision, later, stance), adoption.kind == Kind.CHOOSES
    is_asked = stance.sentence in sentences(later.request[:LEAD])
    leads = _leads(later, stance)
    if stance.kind == Kind.PASSES_OVER and not (shared or is_asked or _is_only_a_choice(stance)):
        return 0
    if stance.kind != Kind.REJECTS and not (leads or is_chosen):  # one of many edits in a long report
        return 0
    return _POINTS[stance.kind] + is_chosen + is_name + leads + min(shared, 2)


def _leads(part: _Said, stance: Stance) -> bool:
    """Tell whether the stance opens the part's request or its reply."""
    starts = [*sentences(part.request[:LEAD]), *sentences(part.body[:LEAD])]
    return stance.sentence.startswith(tuple(starts))


def _is_only_a_choice(stance: Stance) -> bool:
    """Tell whether the sentence names nothing but the two things, as "use Y, not X" does."""
    return any(
        telling_terms(stance.sentence) <= it.thing | stance.thing
        for it in stances(stance.sentence, [Kind.CHOOSES])
    )


def _is_name(earlier: Stance, later: Stance, is_brief: bool = False) -> bool:
    """Tell whether the thing is written as a product's name is: with a capital inside a sentence.

    In brief turns a word with no article will do, as in "we use nginx".
    """
    is_same = earlier.thing == later.thing
    text = f"{earlier.sentence}\n{later.sentence}" if is_same else earlier.sentence
    names = re.findall(r"(?<=[a-z] )[A-Z][\w.]*(?: [A-Z]\w*)*", text)
    if is_brief and is_same and not re.search(r"(?i)\badd", earlier.sentence):
        names += re.findall(r"(?<!\bthe)(?<!\ba)(?<!\ban) ([\w.]+)", earlier.sentence)
    return any(later.thing in (set(terms(name)), set(terms(name.rpartition(" ")[2]))) for name in names)


def _had_another_value(index: Index, earlier: _Said, later: _Said, change: Stance) -> bool:
    for sentence in reversed(sentences(earlier.text)):
        for value in re.finditer(r"(?:\b(?:is|to|of|at|be) |[:=] ?)(\d\w*)", sentence):
            if change.thing <= set(terms(sentence[: value.start()][-60:])):
                is_plain = len(change.thing) > 1 or _shared_words(
                    index, f"{earlier.request[:LEAD]} {sentence}", later, change
                )
                return bool(is_plain) and change.scope not in terms(sentence)
    return False


def _keeps(later: _Said, thing: frozenset[str]) -> bool:
    """Tell whether a part's last word on the thing is to have it after all."""
    on_it = [it for it in stances(later.text) if it.thing == thing]
    last = [it.kind for it in on_it if it.sentence == on_it[-1].sentence]
    return bool(last) and (last[-1] == Kind.RESTORES or not set(last) & set(AGAINST))


def _shared_words(index: Index, decision: str, later: _Said, stance: Stance) -> int:
    """Count the words besides the thing that both turns use, leaving out the project's everyday ones."""
    common = telling_terms(decision) & telling_terms(f"{later.request[:LEAD]} {stance.sentence}")
    rarity = rarities(index.db, common - stance.thing, max(bank_size(index.db), 30))
    return sum(value >= 0.3 for value in rarity.values())


def _quotation(later: _Said, stance: Stance) -> str:
    """Return the sentence that reverses, and what follows it, which often names the successor."""
    said = [
        *sentences(later.request),
        *(["→"] if later.request and later.body else []),
        *sentences(later.body),
    ]
    return clip(" ".join(said[said.index(stance.sentence) if stance.sentence in said else 0 :]), QUOTED)
