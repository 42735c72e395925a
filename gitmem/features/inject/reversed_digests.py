"""An entry of Recent Sessions starts with the later words that take its decision back, if there are any."""

from gitmem.base.records import Entry, Hit
from gitmem.base.settings import INJECT_TEAM
from gitmem.base.text import clip
from gitmem.base.workspace import Workspace
from gitmem.stores.index.database import BLOCK_BITS, storable
from gitmem.stores.index.index import Index
from gitmem.stores.reconcile.unchanged import is_unchanged

_QUOTED = 160


def with_reversal(workspace: Workspace, index: Index, entry: Entry) -> Entry:
    if not _may_be_reversed(index, entry):
        return entry
    from gitmem.stores.index.reversals import later_words  # it loads the stemmer

    hidden_kind = "" if workspace.settings[INJECT_TEAM] else "team"
    hit = Hit(entry, "", entry.when, entry.digest, superseded=False)
    lines = []
    for later in reversed(later_words(index, hit, workspace.worktree.name, hidden_kind)):
        may_quote = is_unchanged(workspace, index, later.entry)  # a hand edit may have taken the words back
        words = f": {clip(later.summary, _QUOTED)}" if may_quote else ""
        lines.append(f"[reversed later] by {later.id}{words}")
    return entry._replace(digest="\n".join([*lines, entry.digest]))


def _may_be_reversed(index: Index, entry: Entry) -> bool:
    """Tell, by letters alone, whether a later turn has a stance on something that the entry mentions."""
    select = f"""SELECT thing FROM (
            SELECT min(parts.time) AS began FROM documents JOIN parts
            ON block >= number << {BLOCK_BITS} AND block < (number + 1) << {BLOCK_BITS} WHERE id = ?)
        CROSS JOIN documents INDEXED BY documents_by_time ON documents.time >= began
        CROSS JOIN stances ON block >= number << {BLOCK_BITS} AND block < (number + 1) << {BLOCK_BITS}
        CROSS JOIN parts USING (block, place)
        WHERE (id != ?1 AND parts.time >= began OR parts.time > began)"""
    said = f"{entry.title} {entry.digest}".lower().replace("_", "")
    things = (thing.split() for (thing,) in index.db.execute(select, (storable(entry.id),)))
    # A stem's last letter may differ from its word's.
    return any(all(stem[:-1] in said for stem in thing) for thing in things)
