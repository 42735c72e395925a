"""Merging an export file's curated facts, and their tombstones, into the project's memory."""

import re

from gitmem.base.sanitize import sanitize
from gitmem.base.text import one_line
from gitmem.features.remember import comparing
from gitmem.features.transfer.export_file import Record
from gitmem.stores.curated.facts import LEARNED, PINNED, Fact, with_source
from gitmem.stores.curated.scopes import PROJECT, Scope, Tombstone
from gitmem.stores.sessions.ids import session_key


def fact_record(fact: Fact) -> Record:
    section = PINNED if fact.section == PINNED else LEARNED
    return {"kind": "fact", "section": section, "entry": fact._replace(replaces=()).render()[2:]}


def read_fact(record: Record) -> Fact:
    section = PINNED if record["section"] == PINNED else LEARNED
    fact = with_source(Fact(PROJECT, section, one_line(record["entry"])))
    if fact.source and session_key(fact.source.session) != fact.source.session:
        raise ValueError("a fact's session is not a plain name")
    # An open fence or comment would swallow the entries after it.
    text = re.sub(r"<!--(?!.*-->)", "<! --", sanitize(fact.text))
    return fact._replace(text=text, replaces=())


def read_tombstone(record: Record) -> Tombstone:
    if not (0 < float(record["when"]) < 2**33 and re.fullmatch(r"[0-9a-f ]*", record["words"])):
        raise ValueError("a fact's tombstone is malformed")
    return Tombstone(float(record["when"]), record["words"])


def _is_forgotten(fact: Fact, tombstones: set[Tombstone]) -> bool:
    if not fact.source:
        return any(each.words in ("", comparing.fingerprint(fact.text)) for each in tombstones)
    later = (each.words for each in tombstones if each.when >= fact.source.when)
    return any(not words or comparing.resembles(fact.text, words) for words in later)


def _is_outdated(fact: Fact, others: list[Fact]) -> bool:
    """Tell whether the other side has learned something later that replaces a learned fact."""
    said = fact.source.when if fact.source else None
    later = (each.text for each in others if said and each.source and each.source.when > said)
    return any(
        text != fact.text and (comparing.contradict(text, fact.text) or comparing.covers(text, fact.text))
        for text in later
    )


def removed_here(scope: Scope, theirs: list[Fact], tombstones: set[Tombstone]) -> list[Fact]:
    """Return those of their facts that were held here, and have gone with no tombstone, as by hand.

    If the whole file has gone, it was lost, and an export is the way to get it back.
    """
    gone = scope.exchanged() - {fact.id for fact in scope.facts()} if scope.path.exists() else set()
    known = tombstones | set(scope.tombstones())
    return [fact for fact in theirs if fact.id in gone and not _is_forgotten(fact, known)]


def forgotten_among(scope: Scope, facts: list[Fact]) -> list[Fact]:
    """Return the facts that `forget` has named, on either side, and that are not held again."""
    held, named = {fact.id for fact in scope.facts()}, {each for each in scope.tombstones() if each.words}
    return [fact for fact in facts if fact.id not in held and _is_forgotten(fact, named)]


def merge_facts(scope: Scope, theirs: list[Fact], tombstones: set[Tombstone]) -> list[Fact]:
    """Add the facts that are new, and return those of ours that were removed.

    A tombstone counts only against the side that lacks it. A side that has both it and the fact was told
    the fact again.
    """
    if not (theirs or tombstones):
        return []
    ours, known = scope.facts(), set(scope.tombstones())
    theirs = [fact for fact in theirs if not _is_forgotten(fact, known - tombstones)]
    # A reset elsewhere names no fact, so it must not empty what was pinned here.
    news, their_ids = tombstones - known, {fact.id for fact in theirs}
    named = {each for each in news if each.words}
    gone = [
        fact
        for fact in ours
        if fact.id not in their_ids
        and (_is_forgotten(fact, news if fact.source else named) or _is_outdated(fact, theirs))
    ]
    held = {fact.id: fact.section for fact in ours}
    adding = {
        fact.id: fact
        for fact in theirs
        if (fact.id not in held and not _is_outdated(fact, ours))
        or (fact.section == PINNED and held[fact.id] != PINNED)
    }
    gone_ids = {fact.id for fact in gone}
    scope.remove(lambda fact: fact.id in gone_ids)
    for tombstone in sorted(news):
        scope.add_tombstone(tombstone.words, tombstone.when)
    with scope.changing():
        for section in (PINNED, LEARNED):
            if new := [fact for fact in adding.values() if fact.section == section]:
                scope.file().rewrite(adding=new)
    scope.note_exchanged(their_ids & {fact.id for fact in scope.facts()})
    return gone
