"""Erasing a session for good."""

from collections.abc import Iterator

from gitmem.base import layout
from gitmem.features.forget.derived_text import bank_mentions, copies_elsewhere
from gitmem.features.forget.pending import reconcile_and_erase
from gitmem.features.provenance import linking
from gitmem.features.provenance.notes_mirror import has_mirror, rebuild_mirror
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.manifest import ManifestEntry
from gitmem.stores.sessions.marks import Marks


def erase_session(writer: Writer, key: str, announce: bool) -> list[str]:
    """Delete a session and its copies, and return the copies that git tracks, which stay.

    The tombstone is written first. With `announce`, `sync` passes it on to teammates.
    """
    tracked = []
    writer.queue.add(JobKind.ERASE)
    with writer.store.lock(key):
        claims = Claims(writer.workspace)
        claims.forget_session(key)
        if announce:
            if session := writer.load(key):
                for turn in session.ledger["turns"]:
                    claims.add_tombstone(turn)
            writer.store.forgotten.add(key)
        for copies in writer.copies.values():
            for name in copies.manifest.entries_of(key):
                if copies.is_tracked(name):
                    tracked.append(str(copies.folder / name))
                elif copies.worktree.in_bank(f"{layout.COPIES}/{name}"):
                    (copies.folder / name).unlink(missing_ok=True)
                copies.manifest.put(ManifestEntry(name))
        writer.store.remove(key)
        writer.team.remove(key)
        for marks in (writer.store.deferred, Marks(writer.workspace, layout.UNSUMMARIZED)):
            marks.discard(key)
    return tracked


def drop_derived_text(writer: Writer) -> None:
    """Erase now, rather than in the worker, all that was made from text that has left the store."""
    reconcile_and_erase(writer)
    linking.update_links(writer)
    if has_mirror(writer.workspace):
        rebuild_mirror(writer)


def forget_session(writer: Writer, key: str) -> Iterator[str]:
    """Erase a session everywhere in this clone, and yield the copies that are out of reach."""
    own = writer.load(key)
    title = writer.document(own).entry.title if own else ""
    tracked = erase_session(writer, key, announce=own is not None)
    drop_derived_text(writer)
    yield from (f"{path}: tracked by git; remove it there" for path in tracked)
    yield from bank_mentions(writer.workspace, key[:8], *([title[:60]] if len(title) > 12 else []))
    if own is None:
        yield "Its owner's copy, and other teammates': it is only hidden in this clone"
        return
    if transcript := own.text.fields.get("transcript"):
        yield f"{transcript}: the client's transcript; gitmem will not read it again"
    yield from copies_elsewhere(writer.workspace)
