"""Writing what waits for the bank: progress entries, stubs (placeholders for them) and auto-notes.

They wait with their session until the user asks, because a changed bank would block the next rebase.
"""

from contextlib import AbstractContextManager
from typing import NamedTuple

from gitmem.adapters.git.operations import require_no_operation, unfinished_operation
from gitmem.base import files, layout, log
from gitmem.base.errors import ChangedError, EncodingError
from gitmem.base.settings import AUTO_CAPTURE
from gitmem.base.text import local_date, local_time
from gitmem.base.workspace import Workspace
from gitmem.features.bankwork.account import Account
from gitmem.stores.bank import catalog, notes
from gitmem.stores.bank.progress import Progress, Topic, session_entry
from gitmem.stores.reconcile.note_index import index_notes
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.documents import started
from gitmem.stores.sessions.marks import Marks
from gitmem.stores.sessions.session import OWED, SKIPPED, STUBBED, WRITTEN
from gitmem.stores.sessions.summary import drafts_in, mark_emitted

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
    entries: int
    stubs: int
    notes: list[str]

    def without(self, topic: Topic) -> "Written":
        return (
            self._replace(stubs=self.stubs - 1) if topic.is_stub else self._replace(entries=self.entries - 1)
        )


def bank_lock(workspace: Workspace, even_mid_merge: bool = False) -> AbstractContextManager[None]:
    """Return the lock on this worktree's tracked bank files. Take it before any session's lock.

    It is refused during a rebase, a merge or the like, which a changed file would keep from going on.
    """
    if not even_mid_merge:
        require_no_operation(workspace.worktree)
    return files.locked(workspace.worktree.state / layout.BANK_LOCK)


def owe_entry(writer: Writer, key: str) -> None:
    """Record that a session which ended without `done` needs an entry, if it changed or decided anything."""
    workspace = writer.workspace
    if workspace.settings[AUTO_CAPTURE] in ("defer", "auto") and not workspace.worktree.bankless:
        with writer.editing(key) as session:
            if session and session.has_turns and session.ledger["progress"] in ("", SKIPPED):
                session.ledger["progress"] = OWED if Account(workspace, session).has_news else SKIPPED


def summary_entry(account: Account) -> list[str]:
    """Return the entry that a session's summary gives, or [] if it has no summary that tells of any work."""
    if not account.outcomes:
        return []
    return session_entry(account.title, account.session.key, account.summary_bullets)


def _write_entry(progress: Progress, account: Account) -> str:
    """Give a session its entry or its stub. Return the ledger's word for what was written, or ""."""
    key, date = account.session.key, local_date(started(account.session))
    if not account.has_news:
        return ""
    if not (lines := summary_entry(account)):
        return STUBBED if progress.add_stub(key, date) else ""
    if stub := progress.stub_of(key):
        progress.replace(stub, lines)
    elif progress.about(key):
        return ""
    else:
        progress.add(date, lines)
    return WRITTEN


def _state_in(progress: Progress, key: str) -> str:
    if progress.stub_of(key):
        return STUBBED
    return WRITTEN if progress.about(key) else SKIPPED


def _write_notes(writer: Writer, account: Account) -> list[str]:
    session, paths = account.session, []
    drafts = drafts_in(session.text.public())
    for draft in drafts:
        title, body = (account.without_quotations(text).strip() for text in draft)
        if title and body:
            stem = f"{local_time(started(session), '%Y-%m-%d_%H%M')}_{notes.slug_of(title)}"
            text = _NOTE.format(title=title, body=body, session=session.key[:8])
            paths.append(notes.add_note(writer.workspace.worktree, stem, text))
    if drafts:
        mark_emitted(session.text, paths)
    return paths


def write_deferred(writer: Writer, only: list[str] | None = None, branch: str = "") -> Written:
    """Write the waiting entries and notes of the `only` sessions, or of those that belong to this worktree.

    The caller holds the bank's lock. Each step can be repeated, so a kill doubles nothing. With a side
    `branch`, index.json is left to the next `update`.
    """
    workspace, progress = writer.workspace, Progress(writer.workspace.worktree, branch)
    keys = [key for key in writer.store.deferred.all() if only is None or key in only]
    waiting = [session for key in keys if (session := writer.load(key))]
    if not progress.file.exists:
        return Written(0, 0, [])
    states, paths = [], []
    for found in sorted(waiting, key=started):
        home = found.ledger["home"]
        if only is None and home != workspace.worktree.name and home in writer.copies:
            continue
        with writer.editing(found.key) as session:
            if not (session and session.has_turns):
                continue
            account = Account(workspace, session)
            if session.ledger["progress"] == OWED:
                states.append(_write_entry(progress, account))
                progress.save()
                session.ledger["progress"] = _state_in(progress, session.key)
            paths += _write_notes(writer, account)
    if paths:
        if not branch:
            catalog.rebuild(workspace)
        index_notes(writer)
    return Written(states.count(WRITTEN), states.count(STUBBED), paths)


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
    # Neither may keep the session from being saved.
    except ChangedError:
        return  # the sessions stay due
    except EncodingError as error:
        log.report(workspace, "auto-capture", error)
    for written in keys:
        due.discard(written)
