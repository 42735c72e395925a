"""Replacing every place where text lingers after it has left the store."""

from gitmem.features.provenance.notes_mirror import has_mirror
from gitmem.features.remember.learning import drop_unsupported
from gitmem.features.semantic.vector_cache import drop_unused_vectors
from gitmem.stores.index.index import Index
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.writer import Upkeep
from gitmem.stores.sessions import leftovers


def erase(upkeep: Upkeep) -> None:
    leftovers.clear(upkeep.workspace)
    upkeep.update_recent()
    upkeep.save()
    drop_unsupported(upkeep)
    if has_mirror(upkeep.workspace):
        upkeep.queue.hand_over(JobKind.LINK)  # which rebuilds the mirror
    upkeep.with_index(Index.scrub)
    drop_unused_vectors(upkeep)
