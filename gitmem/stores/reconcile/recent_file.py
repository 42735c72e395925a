"""session/_recent.md: the newest sessions as a file, for people and other tools. gitmem never reads it."""

from pathlib import Path

from gitmem.base import files, layout
from gitmem.base.records import Entry
from gitmem.base.settings import RECENT_KEEP
from gitmem.base.text import local_time, one_line
from gitmem.base.workspace import Workspace
from gitmem.stores.index.index import Index
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.copies import Copies

NAME = "_recent.md"


def window(workspace: Workspace, index: Index) -> list[Entry]:
    entries = index.latest(workspace.worktree.name, workspace.settings[RECENT_KEEP], kind="session")
    return [entry for entry in entries if entry.digest]


def render(entries: list[Entry]) -> str:
    return "".join(
        f"## {local_time(entry.when)} ({one_line(entry.branch) or '-'}) — {entry.key[:8]}\n{entry.digest}\n\n"
        for entry in entries
    )


def write(copies: Copies, entries: list[Entry]) -> Path:
    copies.prepare()
    files.write_atomic(copies.folder / NAME, render(entries))
    return copies.folder / NAME


def update(writer: Writer) -> None:
    """Rewrite the file here, and in other worktrees that have one. A tracked or stashed one is left alone."""
    if writer.workspace.worktree.bankless:
        return
    entries = writer.with_index(lambda index: window(writer.workspace, index))
    for name, copies in writer.copies.items():
        wanted = files.stamp(copies.folder / NAME) or (entries and name == writer.workspace.worktree.name)
        if not (wanted and copies.worktree.in_bank(layout.COPIES)):
            continue
        if not (copies.is_tracked(NAME) or copies.is_stashed(NAME)):
            write(copies, entries)
