"""An entry of Recent Sessions starts with the later words that take its decision back, if there are any."""

from gitmem.base.records import Entry, Hit
from gitmem.base.settings import INJECT_TEAM
from gitmem.base.text import clip
from gitmem.base.workspace import Workspace
from gitmem.stores.index.index import Index
from gitmem.stores.index.reversals import later_words
from gitmem.stores.reconcile.unchanged import is_unchanged

_QUOTED = 160


def with_reversal(workspace: Workspace, index: Index, entry: Entry) -> Entry:
    hidden_kind = "" if workspace.settings[INJECT_TEAM] else "team"
    hit = Hit(entry, "", entry.when, entry.digest, superseded=False)
    lines = []
    for later in reversed(later_words(index, hit, workspace.worktree.name, hidden_kind)):
        may_quote = is_unchanged(workspace, index, later.entry)  # a hand edit may have taken the words back
        words = f": {clip(later.summary, _QUOTED)}" if may_quote else ""
        lines.append(f"[reversed later] by {later.id}{words}")
    return entry._replace(digest="\n".join([*lines, entry.digest]))
