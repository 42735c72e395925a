"""Keeping the index in step with a worktree's notes."""

from collections.abc import Iterator

from gitmem import journal
from gitmem.bank import notes
from gitmem.errors import GitmemError
from gitmem.git.discovery import worktrees
from gitmem.jobs import ERASE, Queue
from gitmem.memory.flags import WORKTREES, notes_flag, state_of
from gitmem.records import Document
from gitmem.search.index import Index
from gitmem.workspace import Workspace


def refresh_notes(workspace: Workspace, index: Index) -> None:
    worktree, existing = workspace.worktree, worktrees(workspace).keys()
    present, names = notes.note_stamps(worktree), set((index.get(WORKTREES) or "").splitlines())
    for name in names - existing:
        _drop_notes(workspace, index, name, list(index.stamps("note", name)))
        index.set(notes_flag(name), "")
    if (wanted := (names & existing) | {worktree.name}) != names:
        index.set(WORKTREES, "\n".join(sorted(wanted)))
    if index.get(notes_flag(worktree.name)) != state_of(present):
        indexed = index.stamps("note", worktree.name)
        _drop_notes(workspace, index, worktree.name, [p for p in indexed if present.get(p) != indexed[p]])
        index.put(
            _note_documents(workspace, {p: present[p] for p in present if indexed.get(p) != present[p]})
        )
        index.set(notes_flag(worktree.name), state_of(present))


def _drop_notes(workspace: Workspace, index: Index, worktree: str, paths: list[str]) -> None:
    if paths:
        Queue(workspace).add(ERASE)
        index.remove("note", paths, worktree)


def _note_documents(workspace: Workspace, stamps: dict[str, str]) -> Iterator[Document]:
    for path, stamp in stamps.items():
        try:
            yield notes.document(notes.read_note(workspace, path), workspace.worktree, stamp)
        except (GitmemError, OSError) as error:
            journal.report(workspace, "notes", error)
