"""Forgetting a curated fact. It also leaves the chats that stated it, or injection would bring it back."""

import re
from collections.abc import Iterator

from gitmem.base.private import has_tag
from gitmem.base.text import one_line
from gitmem.base.workspace import Location
from gitmem.features.capture.turn_builder import FORGOTTEN
from gitmem.features.forget.instruction_copies import copies_of
from gitmem.features.forget.pending import reconciled
from gitmem.features.forget.sessions import drop_derived_text
from gitmem.features.forget.traces import PHRASE_CHARS, Traces
from gitmem.features.remember import comparing, curation
from gitmem.stores.curated import sharing
from gitmem.stores.curated.facts import CANDIDATE, PINNED, Fact
from gitmem.stores.curated.requests import asks_for_a_change
from gitmem.stores.curated.scopes import GLOBAL, scopes_of
from gitmem.stores.curated.statements import mark_of, marked_sentences, sentences
from gitmem.stores.index.ranking import search
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.ids import public_id
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.turns import Turn, is_turn, number_of

_KEPT = ("turn", "edited")
SEARCHED_SESSIONS = 50


def _struck(text: str, sentence: str) -> str:
    """Return the text without the sentence, wherever its lines break."""
    return re.sub(r"\s+".join(map(re.escape, sentence.split())), FORGOTTEN, text)


class _FactRemover:
    def __init__(self, fact: Fact, session: Session, spared: set[str]) -> None:
        self.spared = spared  # the marks of sentences that other entries rest on
        self.fact, self.session, self.subject = fact, session, comparing.subject(fact.text)
        self.stated: set[str] = set()

    def _repeats(self, sentence: str) -> bool:
        shared = len(self.subject & comparing.subject(sentence))
        return bool(shared) and shared >= comparing.ALIKE * len(self.subject)

    def _states(self, sentence: str) -> bool:
        """Tell whether a sentence of the user's states the fact, and does not merely name the same thing."""
        alike = comparing.resembles(sentence, comparing.fingerprint(self.fact.text))
        asked = self._repeats(sentence) and asks_for_a_change(sentence)
        return (alike or asked) and mark_of(sentence) not in self.spared

    def _without(self, text: str, echoes: bool) -> str:
        for sentence in self.stated:
            text = _struck(text, sentence)
        for sentence in filter(self._repeats, sentences(one_line(text)) if echoes else ()):
            text = _struck(text, sentence)
        return text

    def _turn(self, block: str) -> str:
        """Return a turn without the fact, if the user stated it there, and otherwise unchanged."""
        turn, source = Turn.parse(block), self.fact.source
        said = [turn.whole_request, *map(one_line, turn.texts("also"))]
        own = source and (source.session, source.turn) == (self.session.key, number_of(block))
        stated = {each for text in said for each in sentences(text) if self._states(each)}
        stated |= set(marked_sentences(" ".join(said), [source.mark]).values()) if source and own else set()
        # Striking a sentence could take a tag with it, and lay private text open.
        if not stated or has_tag(block):
            return block
        self.stated |= stated
        request = self._without(turn.typed_request, echoes=False)
        turn.details = [
            (label, text if label in _KEPT else self._without(text, echoes=label != "also"))
            for label, text in turn.details
        ]
        turn.set_request(request)
        return turn.render().rstrip("\n") + block[len(block.rstrip("\n")) :]

    def _line(self, line: str) -> str:
        is_kept = line.startswith("#") or has_tag(line)
        return f"- {FORGOTTEN}" if self._repeats(line) and not is_kept else line

    def run(self) -> bool:
        text, before = self.session.text, self.session.text.blocks
        text.blocks = [self._turn(block) if is_turn(block) else block for block in text.blocks]
        if self.stated:
            text.blocks = [
                b if is_turn(b) else "\n".join(map(self._line, b.split("\n"))) for b in text.blocks
            ]
        self.session.note_revisions(before)
        return bool(self.stated)


def remove_from_sessions(writer: Writer, fact: Fact) -> list[str]:
    """Remove the fact's sentence and its echoes in that turn and the summary. Return the changed sessions."""
    here = writer.workspace.worktree.name
    hits = writer.with_index(lambda index: search(index, fact.text, here, SEARCHED_SESSIONS))
    keys = [hit.entry.key for hit in hits if hit.entry.kind == "session"]
    others = curation.facts(Location.of(writer.workspace))
    spared = {f.source.mark for f in others if f.source and not comparing.repeat(f.text, fact.text)}
    changed = []
    for key in dict.fromkeys([*keys, *([fact.source.session] if fact.source else [])]):
        with writer.editing(key) as session:
            if session and _FactRemover(fact, session, spared).run():
                writer.queue.add(JobKind.ERASE)
                writer.store.edited.add(key)
                changed.append(key)
    return changed


def forget_fact(location: Location, fact: Fact) -> Iterator[str]:
    """Erase an entry, the candidates like it and the sentences that stated it. Yield what was done."""
    location.settings.require_writing()
    scope = scopes_of(location)[fact.scope]
    scope.add_tombstone(comparing.fingerprint(fact.text))

    def goes(other: Fact) -> bool:
        alike = other.section == CANDIDATE and comparing.repeat(fact.text, other.text)
        return other.id == fact.id or alike or (other.section != PINNED and other.id in fact.replaces)

    scope.remove(goes)
    yield f"Forgot {fact.id} from {fact.scope} memory"
    if location.clone:
        writer = reconciled(location.clone)
        keys = remove_from_sessions(writer, fact)
        drop_derived_text(writer)
        left = list(Traces(writer, [fact.text[:PHRASE_CHARS].rstrip(".")], keys).left())
        if keys:
            yield f"Struck the sentences that state it from {', '.join(map(public_id, keys))}"
            left.append("The client's transcripts, and a chat that you resume")
        yield from (f"Not reached: {copy}" for copy in left)
    for copy in copies_of(location, fact.text):
        yield f"Not reached: {copy}, which agents read by themselves; edit that file"
    if fact.scope == GLOBAL:
        yield "Chats in other repositories that stated it are unchanged"
    elif location.workspace and sharing.has_others(location.workspace, scope.folder):
        yield "The project's other clones lose it too, but their chats that stated it are unchanged"
