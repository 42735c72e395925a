"""Taking a forgotten fact out of the chats that stated it, or injection would bring it back from there."""

import re

from gitmem.base.workspace import Location
from gitmem.features.capture.turn_builder import FORGOTTEN
from gitmem.features.remember import comparing
from gitmem.stores.curated.facts import Fact
from gitmem.stores.curated.rules import asks_for_a_change
from gitmem.stores.curated.scopes import scopes_of
from gitmem.stores.curated.statements import mark_of, marked_sentences, sentences
from gitmem.stores.index.ranking import search
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.writer import Upkeep
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.turns import Turn, is_turn, number_of

_KEPT = ("turn", "edited")
SEARCHED_SESSIONS = 50


class _FactRemover:
    def __init__(self, fact: Fact, session: Session, spared: set[str]) -> None:
        self.spared = spared  # the marks of sentences that other entries rest on
        self.fact, self.session, self.subject = fact, session, comparing.subject(fact.text)
        self.stated: set[str] = set()

    def _repeats(self, sentence: str) -> bool:
        shared = len(self.subject & comparing.subject(sentence))
        return bool(shared) and shared >= comparing.ALIKE * len(self.subject)

    def _states(self, sentence: str) -> bool:
        """Of the user's sentences. One that merely names the same thing is about something else."""
        alike = comparing.resembles(sentence, comparing.fingerprint(self.fact.text))
        asked = self._repeats(sentence) and asks_for_a_change(sentence)
        return (alike or asked) and mark_of(sentence) not in self.spared

    def _without(self, text: str, echoes: bool) -> str:
        for sentence in self.stated:
            text = text.replace(sentence, FORGOTTEN)
        return " ".join(FORGOTTEN if echoes and self._repeats(each) else each for each in sentences(text))

    def _turn(self, block: str) -> str:
        """Unchanged, unless the user stated the fact in this turn."""
        turn, source = Turn.parse(block), self.fact.source
        said = [turn.whole_request, *turn.texts("also")]
        own = source and (source.session, source.turn) == (self.session.key, number_of(block))
        stated = {each for text in said for each in sentences(text) if self._states(each)}
        stated |= set(marked_sentences(" ".join(said), [source.mark]).values()) if source and own else set()
        # Striking a sentence could take a tag with it, and lay private text open.
        if not stated or "private>" in block.lower():
            return block
        self.stated |= stated
        turn.details = [
            (label, text if label in _KEPT else self._without(text, echoes=label != "also"))
            for label, text in turn.details
        ]
        turn.set_request(self._without(said[0], echoes=False))
        return turn.render().rstrip("\n") + block[len(block.rstrip("\n")) :]

    def _line(self, line: str) -> str:
        return f"- {FORGOTTEN}" if self._repeats(line) and not re.match("(?i)#|.*private>", line) else line

    def run(self) -> bool:
        text = self.session.text
        text.blocks = [self._turn(block) if is_turn(block) else block for block in text.blocks]
        if self.stated:
            text.blocks = [
                b if is_turn(b) else "\n".join(map(self._line, b.split("\n"))) for b in text.blocks
            ]
        return bool(self.stated)


def strike(upkeep: Upkeep, fact: Fact) -> list[str]:
    """The sentence, and its echoes in that turn and the summary. Returns the sessions that it changed."""
    here = upkeep.workspace.worktree.name
    hits = upkeep.with_index(lambda index: search(index, fact.text, here, SEARCHED_SESSIONS))
    keys = [hit.entry.key for hit in hits if hit.entry.kind == "session"]
    others = (other for scope in scopes_of(Location.of(upkeep.workspace)).values() for other in scope.facts())
    spared = {f.source.mark for f in others if f.source and not comparing.repeat(f.text, fact.text)}
    changed = []
    for key in dict.fromkeys([*keys, *([fact.source.session] if fact.source else [])]):
        with upkeep.editing(key) as session:
            if session and _FactRemover(fact, session, spared).run():
                upkeep.queue.add(JobKind.ERASE)
                upkeep.store.edited.add(key)
                changed.append(key)
    return changed
