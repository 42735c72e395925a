"""Writing what waits for the bank: progress stubs (placeholder entries) and notes drawn by the model.

They wait with their session until the user asks, because a changed bank would block the next rebase.
"""

from contextlib import AbstractContextManager
from typing import NamedTuple

from gitmem.adapters.git.operations import require_no_operation, unfinished_operation
from gitmem.base import files, layout, log
from gitmem.base.errors import EncodingError
from gitmem.base.settings import AUTO_CAPTURE
from gitmem.base.text import local_date, local_time
from gitmem.base.workspace import Workspace
from gitmem.stores.bank import catalog, notes
from gitmem.stores.bank.progress import Progress
from gitmem.stores.reconcile.note_index import index_notes
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.documents import started
from gitmem.stores.sessions.marks import Marks
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.summary import DraftNote, drafts_in, mark_emitted

_NOTE = """\
---
type: note
tags: [session-memory]
importance: medium
source: session-memory
---

# {title}

{body}

---
*Auto-captured by MB session-memory (session {session}).*
"""


class Written(NamedTuple):
    stubs: int
    notes: list[str]


def bank_lock(workspace: Workspace, even_mid_merge: bool = False) -> AbstractContextManager[None]:
    """Return the lock on this worktree's tracked bank files. Take it before any session's lock.

    It is refused during a rebase, a merge or the like, which a changed file would keep from going on.
    """
    if not even_mid_merge:
        require_no_operation(workspace.worktree)
    return files.locked(workspace.worktree.state / layout.BANK_LOCK)


def owe_stub(writer: Writer, key: str) -> None:
    """Record that a session which ended without `done` needs a stub in progress.md."""
    if (
        writer.workspace.settings[AUTO_CAPTURE] in ("defer", "auto")
        and not writer.workspace.worktree.bankless
    ):
        with writer.editing(key) as session:
            if session and session.has_turns and not session.ledger["progress"]:
                session.ledger["progress"] = "owed"


def _write_note(writer: Writer, session: Session, draft: DraftNote) -> str:
    stem = f"{local_time(started(session), '%Y-%m-%d_%H%M')}_{notes.slug_of(draft.title)}"
    text = _NOTE.format(title=draft.title, body=draft.body, session=session.key[:8])
    return notes.add_note(writer.workspace.worktree, stem, text)


def write_deferred(writer: Writer, only: list[str] | None = None) -> Written:
    """Write the waiting stubs and notes of the `only` sessions, or of those that belong to this worktree.

    The caller holds the bank's lock. Each step can be repeated, so a kill doubles nothing.
    """
    workspace, progress = writer.workspace, Progress(writer.workspace.worktree)
    keys = [key for key in writer.store.deferred.all() if only is None or key in only]
    waiting = [session for key in keys if (session := writer.load(key))]
    if not progress.file.exists:
        return Written(0, [])
    stubs, paths = 0, []
    for found in sorted(waiting, key=started):
        home = found.ledger["home"]
        if only is None and home != workspace.worktree.name and home in writer.copies:
            continue
        with writer.editing(found.key) as session:
            if not (session and session.has_turns):
                continue
            if session.ledger["progress"] == "owed":
                stubs += progress.add_stub(session.key, local_date(started(session)))
                progress.save()
                session.ledger["progress"] = "written"
            if written := [_write_note(writer, session, draft) for draft in drafts_in(session.text.public())]:
                mark_emitted(session.text, written)
                paths += written
    if paths:
        catalog.rebuild(workspace)
        index_notes(writer)
    return Written(stubs, paths)


def write_automatically(writer: Writer, key: str = "") -> None:
    """Under MB_AUTO_CAPTURE=auto, write what session `key` has for the bank, once git's work allows it.

    This also writes for the sessions that had to wait before.
    """
    workspace, due = writer.workspace, Marks(writer.workspace.worktree, layout.DUE_FOR_BANK)
    if key and workspace.settings[AUTO_CAPTURE] == "auto":
        due.add(key)
    if not (keys := due.all()) or unfinished_operation(workspace.worktree):
        return
    try:
        with bank_lock(workspace):
            write_deferred(writer, keys)
    except EncodingError as error:  # it must not keep the session from being saved
        log.report(workspace, "auto-capture", error)
    for written in keys:
        due.discard(written)
