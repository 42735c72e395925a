"""Bringing the store and the index up to date with the files that the user can edit.

Text that an edit removed still lingers in derived places. Reconciling only queues an ERASE job for that,
which features/forget carries out.
"""

import time

from gitmem.base import files, finishing, layout
from gitmem.base.records import Entry
from gitmem.stores.index.index import Index
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.note_index import index_notes
from gitmem.stores.reconcile.writer import Writer

_CHECK_SECONDS = 60  # between two of the worker's checks of a large store


def reconcile(writer: Writer, quick: bool = False) -> None:
    """Take up every hand edit, and index every note and session that has changed.

    A `quick` caller only reads. In a large store it checks the latest files and those that it quotes, and
    leaves the others to the worker.
    """
    finishing.wait(writer.workspace.state, finishing.COMMAND_SECONDS)
    writer.has_checked_all = not (quick and _may_skip_old_files(writer))
    if writer.has_checked_all:
        writer.take_hand_edits()
    else:
        _have_worker_check(writer)
    index_notes(writer)
    if stale := writer.store.stale.all():
        # A session that indexing found damaged has its copy to read.
        for key in [None] if writer.has_checked_all else stale:
            writer.take_hand_edits(key)
        index_sessions(writer, sorted({*stale, *writer.store.stale.all()}))


def _may_skip_old_files(writer: Writer) -> bool:
    manifests = [copies.manifest for copies in writer.copies.values()]
    is_large = writer.workspace.settings.captures and any(manifest.is_long for manifest in manifests)
    return is_large and all(manifest.latest_unchanged() for manifest in manifests)


def _have_worker_check(writer: Writer) -> None:
    stamp = files.stamp(mark := writer.workspace.state / layout.LAST_CHECK)
    if not stamp or abs(time.time() - files.modified_at(stamp)) > _CHECK_SECONDS:
        files.write_atomic(mark, "")
        writer.queue.hand_over(JobKind.RECONCILE)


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
