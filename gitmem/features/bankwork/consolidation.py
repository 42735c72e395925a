"""Folding old sessions into notes and moving them to the archive; and moving empty ones out of the way."""

import time
from typing import NamedTuple

from gitmem.adapters.clients.table import calling_session
from gitmem.adapters.git.command import Git
from gitmem.base import files, layout
from gitmem.base.records import Document, Part
from gitmem.base.text import count, local_date
from gitmem.features.bankwork.account import Account
from gitmem.features.bankwork.cluster_notes import COMMIT, SESSIONS_LINE, compose
from gitmem.features.bankwork.clusters import cluster, summed, vectors_of
from gitmem.features.bankwork.deferred import bank_lock, write_deferred
from gitmem.features.provenance.linking import update_if_free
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


def _as_told(writer: Writer, found: Document, session: Session, tracked: set[str]) -> Document:
    """Return a session with only what a tracked note may take from it. It names only `tracked` files."""
    account, when = Account(writer.workspace, session), found.entry.when
    if account.may_quote:
        return found
    edited = tuple(path for part in found.parts for path in part.edited if path in tracked)
    parts = [Part("summary", when, account.title, account.summary, edited=edited)]
    parts += [Part(COMMIT, when, body=subject) for subject in account.commits]
    return found._replace(parts=tuple(parts))


def plan(writer: Writer, days: int) -> list[Cluster]:
    cutoff, noted = time.time() - days * 86400, _already_noted(writer)
    sessions = {session.key: session for session in _movable(writer)}
    documents = [found for session in sessions.values() if (found := document(session, "")).parts]
    unfinished = [found.entry.key for found in documents if found.entry.id in noted]
    old = [found for found in documents if found.entry.when < cutoff and found.entry.id not in noted]
    old.sort(key=lambda found: found.entry.when)
    vectors = dict(zip((found.entry.key for found in documents), vectors_of(documents), strict=True))
    clusters = [Cluster("", "", unfinished)] if unfinished else []
    groups = cluster([vectors[found.entry.key] for found in old])
    if groups:
        update_if_free(writer)
    tracked = Git(writer.workspace.worktree).tracked(".") if groups else set()
    for group in groups:
        members = [old[index] for index in group]
        told = [_as_told(writer, member, sessions[member.entry.key], tracked) for member in members]
        title, note = compose(told, summed([vectors[member.entry.key] for member in members]))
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
