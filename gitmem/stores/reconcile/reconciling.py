"""Bringing the store and the index up to date with the files that the user can edit.

Text that an edit removed still lingers in derived places. Reconciling only queues an ERASE job for that,
which features/forget carries out.
"""

from gitmem.base.records import Entry
from gitmem.stores.index.index import Index
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.note_index import index_notes
from gitmem.stores.reconcile.writer import Writer


def reconcile(writer: Writer) -> None:
    """Take up every hand edit, and index every note and session that has changed."""
    writer.take_hand_edits()
    index_notes(writer)
    if stale := writer.store.stale.all():
        writer.take_hand_edits()  # a session that indexing found damaged has its copy to read
        index_sessions(writer, sorted({*stale, *writer.store.stale.all()}))


def reconcile_entries(writer: Writer, entries: list[Entry]) -> None:
    """Reconcile only what a hook is about to quote, and leave any erasure to the worker."""
    keys = [entry.key for entry in entries if entry.kind != "note"]
    for key in keys:
        writer.take_hand_edits(key)
    if len(keys) < len(entries):
        index_notes(writer)
    index_sessions(writer, [key for key in keys if key in writer.store.stale])
    writer.queue.wake_for(JobKind.ERASE)


def index_sessions(writer: Writer, keys: list[str]) -> None:
    """Update the copy and the index entry of each session, and drop the entry of one that is gone."""

    def update(index: Index) -> None:
        for key in keys:
            with writer.store.lock(key, writer.wait):
                if session := writer.load(key):
                    writer.update_copy_and_index(session, index)
                    continue
                index.remove("session", [key])
                if teammates := writer.load_any(key):
                    index.put([writer.document(teammates)])
                else:
                    index.remove("team", [key])
                writer.store.stale.discard(key)

    if keys:
        with writer.links():
            writer.with_index(update)
