"""Stubs and auto-notes wait with their session, because a changed bank would block the user's next rebase."""

from contextlib import AbstractContextManager
from typing import NamedTuple

from gitmem.base import files, layout
from gitmem.base.settings import AUTO_CAPTURE
from gitmem.base.text import local_time
from gitmem.base.workspace import Workspace
from gitmem.stores.bank import catalog, notes
from gitmem.stores.bank.progress import Progress
from gitmem.stores.reconcile.writer import Upkeep
from gitmem.stores.sessions.documents import started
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


def bank_lock(workspace: Workspace) -> AbstractContextManager[None]:
    """Held by whoever rewrites this worktree's tracked bank files, and taken before any session's lock."""
    return files.locked(workspace.worktree.state / layout.BANK_LOCK)


def date_of(session: Session) -> str:
    return local_time(started(session), "%Y-%m-%d")


def owe_stub(upkeep: Upkeep, key: str) -> None:
    """For a session that ended without `done`."""
    if upkeep.workspace.settings[AUTO_CAPTURE] in ("defer", "auto"):
        with upkeep.editing(key) as session:
            if session and session.has_turns and not session.ledger["progress"]:
                session.ledger["progress"] = "owed"


def _write_note(upkeep: Upkeep, session: Session, draft: DraftNote) -> str:
    stem = f"{local_time(started(session), '%Y-%m-%d_%H%M')}_{notes.slug_of(draft.title)}"
    text = _NOTE.format(title=draft.title, body=draft.body, session=session.key[:8])
    return notes.add_note(upkeep.workspace.worktree, stem, text)


def write_deferred(upkeep: Upkeep, only: list[str] | None = None) -> Written:
    """Into this worktree's bank: those sessions', or all that began here or whose worktree is gone.

    The caller holds the bank's lock. Each step can be repeated, so a kill doubles nothing.
    """
    workspace, progress = upkeep.workspace, Progress(upkeep.workspace.worktree)
    waiting = [
        s for key in upkeep.store.deferred.all() if (only is None or key in only) and (s := upkeep.load(key))
    ]
    stubs, paths = 0, []
    for found in sorted(waiting, key=started) if progress.file.exists else ():
        home = found.ledger["home"]
        if only is None and home != workspace.worktree.name and home in upkeep.copies:
            continue
        with upkeep.editing(found.key) as session:
            if not (session and session.has_turns):
                continue
            if session.ledger["progress"] == "owed":
                stubs += progress.add_stub(session.key, date_of(session))
                progress.save()
                session.ledger["progress"] = "written"
            if written := [_write_note(upkeep, session, draft) for draft in drafts_in(session.text.public())]:
                mark_emitted(session.text, written)
                paths += written
    if paths:
        catalog.rebuild(workspace)
        upkeep.with_index(upkeep.refresh_notes)
    return Written(stubs, paths)
