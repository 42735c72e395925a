"""Answering a chat's question from its lost turns: those of its own that a compaction took away."""

import re
from collections.abc import Callable

from gitmem.base.records import Hit, Part
from gitmem.features.inject.already_given import AlreadyGiven
from gitmem.features.inject.prompts import asks_about_the_past, asks_something_new
from gitmem.features.inject.relevance import Asker
from gitmem.stores.index.database import BLOCK_BITS, storable
from gitmem.stores.index.excerpts import answer
from gitmem.stores.index.index import Index
from gitmem.stores.index.matching import Match, best_passages, load, snapshot
from gitmem.stores.index.prose import sentences
from gitmem.stores.index.query import parse
from gitmem.stores.index.reversals import with_reversals
from gitmem.stores.index.terms import routine_terms, terms

BLOCKS_READ = 12
CANDIDATES = 6
WIDTH = 240
# How many of a question's words a passage must hold, if it asks about the past and if it does not.
SHARE_FOR_THE_PAST, SHARE_OTHERWISE = 0.5, 0.75
SCORE = 10  # above that of any other chat's answer
COMPARED_CHARS = 60
# A proposal, or a question about something that is in view.
_ABOUT_THE_PRESENT = (
    r"^(?:how about|what about|what if)\b|\b(?:this|these)\b(?! (?:chat|session|conv|morning))"
)
_WORDS_OF_ASKING = """remind remember earlier before previously originally beginning start first again back
    decide decided decision choose chose chosen choice pick picked agree agreed discuss discussed say said
    tell told reason settle settled end ended go went chat session conversation time"""


def lost_answer(
    index: Index, prompt: str, asker: Asker, given: AlreadyGiven, context: Callable[[], str]
) -> list[Hit]:
    """Return the lost turn that answers the prompt, if one does, and whatever reversed it."""
    is_about_the_past = asks_about_the_past(prompt)
    if not (is_about_the_past or asks_something_new(prompt, ())):
        return []
    if re.search(_ABOUT_THE_PRESENT, prompt.strip().lower()):
        return []
    with snapshot(index):
        query = parse(index, prompt, ignore=routine_terms() | set(terms(_WORDS_OF_ASKING)))
        asked, weights = [name for name in query.terms if name[0].isalnum()], query.weights()
        if is_about_the_past:
            needed = max(SHARE_FOR_THE_PAST * len(asked), min(len(asked), 2), 1)
        else:
            needed = max(SHARE_OTHERWISE * len(asked), 2)
        found = [(_held(match, asked), match) for match in _matches(index, given.chat.id, weights)]
        for held, match in sorted(found, reverse=True)[:CANDIDATES]:
            entry, part = load(index, match)
            # A summary or a commit's message has no number, and may be about any turn.
            if held >= needed and part.anchor.isdecimal():
                text = answer(part, match.passage, weights, WIDTH)
                hit = Hit(entry, part.anchor, part.when, text, False, SCORE)
                hits = with_reversals(index, [hit], asker.worktree, asker.hidden.kind)
                # If the chat still has the best answer, or the last word on it, a worse one is of no use.
                is_lost = all(_is_lost(each, given) for each in hits if each.entry.key == entry.key)
                return hits if is_lost and not _is_in(context(), part, weights) else []
    return []


def _is_lost(hit: Hit, given: AlreadyGiven) -> bool:
    is_earlier = hit.anchor.isdecimal() and int(hit.anchor) <= given.compaction.last_turn
    return is_earlier and not given.has_turn(hit.id)


def _matches(index: Index, chat: str, weights: dict[str, float]) -> list[Match]:
    select = f"""SELECT search.rowid FROM documents CROSS JOIN search
        WHERE key = ? AND kind = 'session' AND search MATCH ?
        AND search.rowid >= number << {BLOCK_BITS} AND search.rowid < (number + 1) << {BLOCK_BITS}
        ORDER BY bm25(search) LIMIT {BLOCKS_READ}"""
    wanted = " OR ".join(f'"{term}"' for term in weights)
    blocks = index.db.execute(select, (storable(chat), wanted)).fetchall() if weights else []
    padded = [(f" {term} ", weight) for term, weight in weights.items()]
    found = (match for (block,) in blocks for match in best_passages(index, block, padded))
    return [match for match in found if not match.superseded]


def _held(match: Match, asked: list[str]) -> int:
    """Count the question's words in a part's best passage and its request."""
    nearby = match.lines[0] + match.lines[match.passage]
    return sum(f" {term} " in nearby for term in asked)


def _is_in(context: str, part: Part, weights: dict[str, float]) -> bool:
    """Tell whether the context has the sentence that answers. A compaction may keep some turns."""
    said = [sentence.text for sentence in sentences(part.body or part.request)]
    best = max(
        said, key=lambda text: (sum(weights.get(t, 0) for t in set(terms(text))), len(text)), default=""
    )
    return _letters(best)[:COMPARED_CHARS] in _letters(re.sub(r"\\[nrt]", "", context))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()
