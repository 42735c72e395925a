"""Answering questions about the past: ranked rows, the newest sessions, and the text behind an id."""

from typing import NamedTuple

from gitmem.adapters.git.discovery import at_head
from gitmem.base import skipped
from gitmem.base.errors import AmbiguousIdError, GitmemError, UnknownIdError, UsageError
from gitmem.base.records import Entry, Hit
from gitmem.base.text import count
from gitmem.features.provenance import fates
from gitmem.features.recall.rows import later_first, without_retellings
from gitmem.features.semantic.model_calls import neighbours
from gitmem.stores.bank import notes
from gitmem.stores.bank.searched import JOURNALS
from gitmem.stores.index.index import Filters
from gitmem.stores.index.ranking import search
from gitmem.stores.index.reversals import with_reversals
from gitmem.stores.links.database import Links
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.session import Session

SPARE = 3  # hits that their fate may lift into the list
SUMMARY_WIDTH = 92
QUERY_LIMIT = 100_000


class Expanded(NamedTuple):
    hit: Hit
    text: str


def as_hit(entry: Entry) -> Hit:
    return Hit(entry, "", entry.when, entry.title, superseded=False)


def check_length(query: str) -> None:
    if len(query) > QUERY_LIMIT:
        raise UsageError(
            f"the query has {len(query):,} characters and the limit is {QUERY_LIMIT:,}; shorten it"
        )


def find(reader: Reader, query: str, limit: int, filters: Filters) -> list[Hit]:
    """Return the best matches or, with no words to match, the newest entries that pass the filters."""
    if not query.strip():
        return newest(reader, limit, filters, kind=None)
    here = reader.workspace.worktree.name
    with neighbours(reader.workspace, query) as near:
        hits = reader.with_index(
            lambda index: search(index, query, here, limit + SPARE, filters, SUMMARY_WIDTH, near)
        )
    # Superseded hits are listed last, but chosen by their score.
    chosen = sorted(with_current_fates(reader, hits), key=lambda hit: -fates.weighted_score(hit))
    chosen = fates.ranked(without_retellings(chosen)[:limit])
    paired = reader.with_index(lambda index: with_reversals(index, chosen, here))
    return chosen if paired == chosen else later_first(with_current_fates(reader, paired))[:limit]


def with_current_fates(reader: Reader, hits: list[Hit]) -> list[Hit]:
    """Return the hits with their fates and commits. A Writer first works out any that are outdated."""
    hits, current = fates.with_fates(reader.workspace, [hit for hit in hits if reader.may_quote(hit.entry)])
    if not (hits and isinstance(reader, Writer)) or (current and not fates.fetched_since(reader.workspace)):
        return hits
    from gitmem.features.provenance.linking import update_if_free

    update_if_free(reader)
    return fates.with_fates(at_head(reader.workspace), hits)[0]


def newest(reader: Reader, limit: int, filters: Filters, kind: str | None = "session") -> list[Hit]:
    here = reader.workspace.worktree.name
    entries = reader.with_index(lambda index: index.latest(here, limit, filters, kind))
    return with_current_fates(reader, [as_hit(entry) for entry in entries])


def unknown(wanted: str) -> UnknownIdError:
    return UnknownIdError(
        f"unknown id {wanted!r}; `git mem log` and `git mem recall QUERY` list ids, "
        "and `git mem restore` brings deleted sessions back"
    )


def resolve(reader: Reader, prefix: str) -> Entry:
    if not prefix:
        raise UsageError("the id is empty; `git mem log` lists ids")
    entries = reader.with_index(lambda index: index.resolve(prefix, reader.workspace.worktree.name))
    if not entries and (at_source := reader.with_index(lambda index: index.session_at(prefix))):
        return at_source
    if not entries:
        raise unknown(prefix)
    if len(entries) > 1:
        candidates = [f"{entry.id} · {entry.key} · {entry.title[:60]}" for entry in entries]
        raise AmbiguousIdError(prefix, candidates)
    return entries[0]


def resolve_session(reader: Reader, prefix: str, team: bool = False) -> Entry:
    entry = resolve(reader, prefix.strip().partition(":")[0])
    if not entry.is_session:
        raise UsageError(f"{entry.id} is not a session; `git mem log` lists those")
    if entry.kind == "team" and not team:
        raise GitmemError(f"{entry.id} is {entry.author}'s session, which only their clone can change")
    return entry


def _note(reader: Reader, entry: Entry) -> notes.Note:
    if entry.source not in JOURNALS:
        return notes.read_note(reader.workspace, entry.key)
    from gitmem.stores.bank import journals

    if not (found := journals.read_journal(reader.workspace, entry.source).get(entry.key)):
        raise unknown(entry.id)
    return journals.as_note(reader.workspace, entry.key, found)


def _require_current(reader: Reader, entry: Entry) -> None:
    if not reader.may_quote(entry):
        raise GitmemError(
            f"{entry.id} has changed, and {reader.workspace.state} is read-only here; "
            "run `git mem flush` where it can be written"
        )


def session_of(reader: Reader, entry: Entry) -> Session:
    """Return the stored session, own or a teammate's, unless a hand edit may have taken some of it back."""
    _require_current(reader, entry)
    if not (session := reader.load_any(entry.key, expected=True)):
        raise unknown(entry.id)
    return session


def _texts(reader: Reader, entry: Entry) -> dict[str, Expanded]:
    """Return a document's public text by anchor (the part of an id after `:`), and all of it under ""."""
    if entry.kind == "note":
        _require_current(reader, entry)
        note = _note(reader, entry)
        whole, parts = note.body, [(part, part.body) for part in notes.parts_of(note)]
    else:
        from gitmem.stores.sessions.documents import parts_of

        session = session_of(reader, entry)
        public = session.text.public()
        whole, parts = public.render(), list(parts_of(session, public))
        own = {part.anchor for part, _ in parts}
        parts += [(part, part.body) for part in reader.document(session).parts if part.anchor not in own]
    texts = {}
    for part, text in parts:
        hit = Hit(entry, part.anchor, part.when, (part.request or part.body)[:200], part.superseded)
        texts[part.anchor] = Expanded(hit, text)
    return texts | {"": Expanded(as_hit(entry), whole)}


def text_of(reader: Reader, hit: Hit) -> str:
    with skipped.if_unreadable():
        texts = _texts(reader, hit.entry)
        return texts.get(hit.anchor, texts[""]).text
    return hit.summary  # from the last text that the index could read


def expand(reader: Reader, wanted: str) -> Expanded:
    prefix, _, anchor = wanted.strip().partition(":")
    entry = resolve(reader, prefix)
    texts = _texts(reader, entry)
    # A turn's number is never a prefix: turn 1 may have been removed while turn 12 is there.
    matches = [anchor] if anchor in texts else [a for a in texts if a.startswith(anchor) and not a.isdigit()]
    if not matches:
        raise unknown(wanted)
    if len(matches) > 1:
        raise AmbiguousIdError(wanted, [f"{entry.id}:{match}" for match in matches])
    hit, text = texts[matches[0]]
    return Expanded(with_current_fates(reader, [hit])[0], text)


def commit_lines(reader: Reader, hit: Hit) -> list[str]:
    """Return the lines in which `show` gives a session's fate and commits."""
    lines = [f"commit: {link.commit[:10]} {link.subject}" for link in reader.links_of(hit.entry.key)]
    if hit.fate != "unknown":
        with Links(reader.workspace, read_only=True) as links:
            turn = links.turn_at(hit.entry.key, hit.anchor)
            _, kept, total = links.fate(hit.entry.key, reader.workspace.worktree.name, turn)
        share = f" ({kept} of {count(total, 'line')} in HEAD)" if total else ""
        lines.insert(0, f"fate: {hit.fate}{share}")
    return lines
