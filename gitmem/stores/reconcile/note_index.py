"""Keeping the index in step with a worktree's notes."""

from gitmem.adapters.git.discovery import worktrees
from gitmem.base import log, skipped
from gitmem.base.errors import EncodingError, GitmemError
from gitmem.base.records import Document
from gitmem.base.workspace import Workspace
from gitmem.stores.bank import notes
from gitmem.stores.index.index import UNTAGGED, WORKTREES, Index, notes_flag, state_of
from gitmem.stores.queue.jobs import JobKind, Queue
from gitmem.stores.reconcile.writer import Writer


def index_notes(writer: Writer) -> None:
    """Index this worktree's changed notes, and drop the notes of worktrees that are gone."""
    writer.with_index(lambda index: _update(writer.workspace, index, writer.hurried))


def _update(workspace: Workspace, index: Index, hurried: bool) -> None:
    worktree, existing = workspace.worktree, worktrees(workspace).keys()
    present, names = notes.note_stamps(worktree), set((index.get(WORKTREES) or "").splitlines())
    for name in names - existing:
        _drop_notes(workspace, index, name, list(index.stamps("note", name)))
        index.set(notes_flag(name), "")
    if (wanted := (names & existing) | {worktree.name}) != names:
        index.set(WORKTREES, "\n".join(sorted(wanted)))
    unreadable_flag = f"unreadable {notes_flag(worktree.name)}"
    try_again = not hurried and index.get(unreadable_flag)  # so that each command names such a note
    if try_again or index.get(notes_flag(worktree.name)) != state_of(present):
        indexed = index.stamps("note", worktree.name)
        if hurried:
            # A hook has no time to load PyYAML. It skips tags, and its stamps make the next run read them.
            present |= {path: stamp + UNTAGGED for path, stamp in present.items() - indexed.items()}
        changed = {p: present[p] for p in present if indexed.get(p) != present[p]}
        # A note that is not UTF-8 keeps its last good text in the index.
        documents, unreadable = _note_documents(workspace, changed)
        outdated = [p for p in indexed if present.get(p) != indexed[p] and p not in unreadable]
        _drop_notes(workspace, index, worktree.name, outdated)
        index.put(documents)
        index.set(notes_flag(worktree.name), state_of(present))
        index.set(unreadable_flag, "yes" if unreadable else "")


def _drop_notes(workspace: Workspace, index: Index, worktree: str, paths: list[str]) -> None:
    if paths:
        Queue(workspace).add(JobKind.ERASE)
        index.remove("note", paths, worktree)


def _note_documents(workspace: Workspace, stamps: dict[str, str]) -> tuple[list[Document], set[str]]:
    """Return the documents of these notes, and the paths of those that are not UTF-8."""
    documents, unreadable = [], set()
    for path, stamp in stamps.items():
        try:
            note = notes.read_note(workspace, path)
            if stamp.endswith(UNTAGGED):
                note = note._replace(header="")
            documents.append(notes.document(note, workspace.worktree, stamp))
        except EncodingError as error:
            skipped.add(error)
            unreadable.add(path)
        except (GitmemError, OSError) as error:
            log.report(workspace, "notes", error)
    return documents, unreadable
