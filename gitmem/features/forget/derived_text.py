"""Erasing the text that lingers in caches and refs after it has left the store."""

from gitmem.adapters.git.command import Git
from gitmem.base import layout
from gitmem.features.capture.baselines import drop_what_is_gone
from gitmem.features.provenance.notes_mirror import has_mirror
from gitmem.features.remember.learning import drop_unsupported
from gitmem.features.semantic.vector_cache import drop_unused_vectors
from gitmem.stores.index.index import Index
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile import recent_file
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import leftovers, snapshot


def erase(writer: Writer) -> None:
    leftovers.clear(writer.workspace)
    for copies in writer.copies.values():
        drop_what_is_gone(copies.worktree, set(writer.store.all_keys()))
    recent_file.update(writer)
    snapshot.save(writer.workspace)
    Git(writer.workspace.worktree).empty_reflogs(layout.REFS)
    if has_mirror(writer.workspace):
        writer.queue.hand_over(JobKind.LINK)  # which rebuilds the mirror
    writer.with_index(Index.scrub)
    drop_unused_vectors(writer)
    drop_unsupported(writer)  # last, because it fails while a MEMORY.md is not UTF-8
