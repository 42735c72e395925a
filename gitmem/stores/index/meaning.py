"""Finding the documents that hold the passages nearest to a query in meaning."""

import json
from collections.abc import Sequence

from gitmem.base.records import Neighbour
from gitmem.stores.index.database import BLOCK_BITS, storable
from gitmem.stores.index.index import Filters, Index
from gitmem.stores.index.matching import Hidden, Match

NEAR_DOCUMENTS = 100


def nearest_parts(
    index: Index, neighbours: Sequence[Neighbour], worktree: str, filters: Filters, hidden: Hidden
) -> dict[int, tuple[Match, float]]:
    """Return the nearest passage of each visible document's best block, and its cosine, best first.

    A vector whose text has left the index is ignored.
    """
    if not neighbours:
        return {}
    condition, values = filters.condition()
    # CROSS JOIN keeps the order of the list, and lets the loop stop early.
    select = f"""SELECT near.key, block, parts.time, superseded FROM json_each(?) AS near
        CROSS JOIN blocks ON checksum = json_extract(near.value, '$[0]')
        CROSS JOIN parts ON block = blocks.id AND place = json_extract(near.value, '$[1]')
        CROSS JOIN documents ON number = block >> {BLOCK_BITS}
        WHERE worktree IN ('', ?) AND documents.key != ? AND kind != ? AND {condition}"""
    listed = json.dumps([(neighbour.checksum, neighbour.place) for neighbour in neighbours])
    found: dict[int, tuple[Match, float]] = {}
    bound = (listed, storable(worktree), storable(hidden.key), hidden.kind, *values)
    for at, block, when, superseded in index.db.execute(select, bound):
        if block >> BLOCK_BITS not in found:
            _, place, passage, cosine, score = neighbours[at]
            match = Match(score - neighbours[-1].score, when, block, place, bool(superseded), passage, [])
            found[match.document] = match, cosine
        if len(found) == NEAR_DOCUMENTS:
            break
    return found
