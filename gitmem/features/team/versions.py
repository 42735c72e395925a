"""Comparing two versions of a session as it travels, and joining this clone's with a twin's."""

import re

from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.merging import common_words, turns_reached
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.turns import Turn, is_turn, number_of

_WORD = r"\w+"


def _turns(text: SessionText) -> dict[tuple[int, str], str]:
    """Return the turns by number and time. Twins that both went on with a chat use the same numbers."""
    found: dict[tuple[int, str], str] = {}
    for block in text.turns:
        turn = Turn.parse(block)
        name = (number_of(block), "".join(turn.texts("turn")) or turn.clock)
        found[name] = found.get(name, "") + block.rstrip("\n") + "\n"
    return found


def loses_text(old: Session, new: Session) -> bool:
    """Tell whether a turn of the old version has a word that the same turn of the new one lacks."""
    turns = _turns(new.text)
    return any(
        not set(re.findall(_WORD, block)).issubset(re.findall(_WORD, turns.get(name, "")))
        for name, block in _turns(old.text).items()
    )


def _added(one: Session, other: Session) -> dict[tuple[int, str], str]:
    """Return the turns of `one` that `other` never had. Any others that it lacks, it has removed."""
    held, reached = _turns(other.text), turns_reached(other)
    numbers = {number for number, _ in held} - {0}
    return {
        name: block
        for name, block in _turns(one.text).items()
        if name not in held and (name[0] > reached or name[0] in numbers)
    }


def joined(ours: Session, theirs: Session, edited: bool) -> Session:
    """Return a version with the new turns of both, and no text that either has taken back.

    `edited` says that the user has taken text out of our version since the last sync.
    """
    own, other = _turns(ours.text), _turns(theirs.text)
    turns = {name: other[name] for name in other if name in own}
    if edited:
        turns = {name: common_words(block, own[name]) for name, block in turns.items()}
    turns |= _added(theirs, ours) | _added(ours, theirs)
    # Our summary is of use only if it was made from these very turns, and theirs was not.
    has_summary = len(other) >= len(own) and theirs.text.fields.get("summarized") == "true"
    if turns == own and not has_summary:
        return ours
    sections = [block for block in theirs.text.blocks if not is_turn(block)]
    if edited:
        kept = {block.strip() for block in ours.text.blocks}
        sections = [block for block in sections if block.strip() in kept]
    fields = theirs.text.fields | {"turns": str(max(turns_reached(ours), turns_reached(theirs)))}
    text = SessionText(fields, "".join(sections))
    text.add_turns([turns[name] for name in sorted(turns)])
    ledger = ours.ledger.copy()
    ledger["turns"] = ours.ledger["turns"] | theirs.ledger["turns"]
    return Session(ours.key, ledger, text)
