"""`recent --rebuild`: the one command that rewrites session/_recent.md even where git tracks it."""

from collections.abc import Iterator
from pathlib import Path

from gitmem.base.records import Entry
from gitmem.features.bankwork.account import Account
from gitmem.stores.reconcile import recent_file
from gitmem.stores.reconcile.writer import Writer


def _for_tracked_file(writer: Writer, entries: list[Entry]) -> Iterator[Entry]:
    for entry in entries:
        if session := writer.load(entry.key):
            account = Account(writer.workspace, session)
            if digest := entry.digest if account.may_quote else account.summary:
                yield entry._replace(digest=digest)


def rebuild_recent(writer: Writer, entries: list[Entry]) -> tuple[Path, list[Entry]]:
    """Write this worktree's file, and return its path and the entries that it holds."""
    copies = writer.copies[writer.workspace.worktree.name]
    if copies.is_tracked(recent_file.NAME):
        entries = list(_for_tracked_file(writer, entries))
    return recent_file.write(copies, entries), entries
