"""Replacing every place where text lingers after it has left the store."""

from gitmem.memory.learning import drop_unsupported
from gitmem.memory.mirror import has_mirror
from gitmem.memory.upkeep import Upkeep
from gitmem.memory.vector_upkeep import drop_unused_vectors
from gitmem.search.index import Index
from gitmem.sessions import leftovers


def erase(upkeep: Upkeep) -> None:
    leftovers.clear(upkeep.workspace)
    upkeep.update_recent()
    upkeep.save()
    drop_unsupported(upkeep)
    if has_mirror(upkeep.workspace):
        upkeep.hand_over("link")  # which rebuilds the mirror
    upkeep.with_index(Index.scrub)
    drop_unused_vectors(upkeep)
