"""Whether the index still has an entry's present text. The prompt hook asks, so this imports little."""

from gitmem.adapters.git.discovery import worktrees
from gitmem.base import files, layout
from gitmem.base.records import Entry
from gitmem.base.workspace import Workspace
from gitmem.stores.bank.searched import JOURNALS
from gitmem.stores.index.index import UNTAGGED, Index, stamp_flag
from gitmem.stores.sessions.manifest import Manifest
from gitmem.stores.sessions.marks import Marks


def is_unchanged(workspace: Workspace, index: Index, entry: Entry) -> bool:
    if entry.kind == "note":
        in_journal = entry.source in JOURNALS
        indexed = index.get(stamp_flag(entry.worktree, entry.source)) if in_journal else index.stamp_of(entry)
        stamp = files.stamp(workspace.worktree.bank / entry.source)
        return indexed is not None and stamp == indexed.removesuffix(UNTAGGED)
    return is_session_unchanged(workspace, entry.key)


def is_session_unchanged(workspace: Workspace, key: str) -> bool:
    if key in Marks(workspace, layout.STALE):
        return False
    return all(Manifest(worktree).unchanged(key) for worktree in worktrees(workspace).values())
