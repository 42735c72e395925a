"""Folding old sessions into notes and moving them to the archive; and moving empty ones out of the way."""

import time
from typing import NamedTuple

from gitmem.adapters.clients.table import calling_session
from gitmem.base import files, layout
from gitmem.base.text import count, local_date
from gitmem.features.bankwork.cluster_notes import SESSIONS_LINE, compose
from gitmem.features.bankwork.clusters import cluster, summed, vectors_of
from gitmem.features.bankwork.deferred import bank_lock, write_deferred
from gitmem.stores.bank import catalog, notes
from gitmem.stores.bank.progress import Progress
from gitmem.stores.reconcile import recent_file
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import snapshot
from gitmem.stores.sessions.chats import OpenChats
from gitmem.stores.sessions.copies import usual_name
from gitmem.stores.sessions.documents import document
from gitmem.stores.sessions.session import ARCHIVED, Session

CONSOLIDATION_POINTER = "(consolidation pointer)"
_NOTE_MARK = "_consolidated-"


class Cluster(NamedTuple):
    stem: str  # empty if an interrupted run has already written the note
    note: str
    keys: list[str]


def _movable(writer: Writer) -> list[Session]:
    """Return the sessions that are not open, not archived, and not tracked in another worktree."""
    here = writer.workspace.worktree.name
    busy = OpenChats(writer.workspace).busy() | {calling_session()}
    found = []
    for key in writer.store.all_keys():
        if key not in busy and (session := writer.load(key)) and not session.is_archived:
            home = writer.copies.get(session.ledger["home"])
            if not (home and home.worktree.name != here and home.is_tracked(session.ledger["name"])):
                found.append(session)
    return found


def _already_noted(writer: Writer) -> set[str]:
    paths = [path for path in notes.note_stamps(writer.workspace.worktree) if _NOTE_MARK in path]
    lines = (note.body.partition(SESSIONS_LINE)[2] for note in notes.read_notes(writer.workspace, paths))
    return {name.strip() for line in lines for name in line.partition("\n")[0].split(",")}


def plan(writer: Writer, days: int) -> list[Cluster]:
    cutoff, noted = time.time() - days * 86400, _already_noted(writer)
    documents = [found for session in _movable(writer) if (found := document(session, "")).parts]
    unfinished = [found.entry.key for found in documents if found.entry.id in noted]
    old = [found for found in documents if found.entry.when < cutoff and found.entry.id not in noted]
    old.sort(key=lambda found: found.entry.when)
    vectors = dict(zip((found.entry.key for found in documents), vectors_of(documents), strict=True))
    clusters = [Cluster("", "", unfinished)] if unfinished else []
    for group in cluster([vectors[found.entry.key] for found in old]):
        members = [old[index] for index in group]
        title, note = compose(members, summed([vectors[member.entry.key] for member in members]))
        stem = f"{local_date(members[-1].entry.when)}{_NOTE_MARK}{notes.slug_of(title)}"
        clusters.append(Cluster(stem, note, [member.entry.key for member in members]))
    return clusters


def apply(writer: Writer, clusters: list[Cluster]) -> None:
    """Write the notes, then archive the sessions. In that order, the next run finishes a killed one."""
    workspace = writer.workspace
    keys = [key for found in clusters for key in found.keys]
    with bank_lock(workspace):
        Progress(workspace.worktree).require()
        write_deferred(writer)
        if not clusters:
            return
        write_deferred(writer, keys)
        for found in clusters:
            if found.stem:
                notes.add_note(workspace.worktree, found.stem, found.note)
        catalog.rebuild(workspace)
        progress = Progress(workspace.worktree)
        if moved := progress.archive_stubs(keys):
            heading = f"## {local_date()} {CONSOLIDATION_POINTER}"
            entry = f"- Moved {count(moved, 'auto-capture stub')} to {layout.PROGRESS_ARCHIVE}"
            progress.file.append([heading, "", entry])
            progress.save()
        archive(writer, keys, ARCHIVED)


def archive(writer: Writer, keys: list[str], folder: str) -> None:
    """Move the sessions' files into `folder`, unchanged. The store treats it like a move made by hand."""
    for key in keys:
        with writer.editing(key) as session:
            if session is None:
                continue
            name = session.ledger["name"] = session.ledger["name"] or usual_name(session)
            copies = writer.copies.get(session.ledger["home"])
            if copies and files.stamp(copies.folder / name):
                session.ledger["name"] = copies.move(key, name, folder)
            else:
                session.ledger["name"] = folder + name
    reconcile(writer)
    recent_file.update(writer)
    snapshot.save(writer.workspace)


def empty_sessions(writer: Writer) -> list[Session]:
    return [session for session in _movable(writer) if not (session.has_content or session.ledger["deleted"])]
